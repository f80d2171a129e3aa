"""Validating files: loading them as a run would, then reading what was loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xgr_suite.authoring.outline import Outline
from xgr_suite.authoring.validation.cases import case_findings
from xgr_suite.authoring.validation.conventions import convention_findings
from xgr_suite.authoring.validation.findings import Finding, raised
from xgr_suite.authoring.validation.graphs import bundle_findings
from xgr_suite.errors import BadInputError, nearest
from xgr_suite.formats.actions import StartSession
from xgr_suite.formats.bundles import Bundle, is_bundle, read_bundles
from xgr_suite.formats.cases import BrokenCase, ChainCase
from xgr_suite.formats.discovery import find_documents, load_noting
from xgr_suite.formats.documents import Place
from xgr_suite.formats.mocks import is_route_file, parse_routes, read_routes
from xgr_suite.formats.notices import Notice
from xgr_suite.settings import Settings


@dataclass(slots=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    cases: int = 0
    bundles: int = 0
    mock_files: int = 0

    def count(self, level: str) -> int:
        return sum(finding.level == level for finding in self.findings)

    def exit_code(self, strict: bool) -> int:
        return 2 if self.count("error") else int(strict and bool(self.findings))


class _Bundles:
    """Many cases share a bundle. It is read once, with every step that they start it at."""

    def __init__(self) -> None:
        self._outlines: dict[str, Outline] = {}
        self.starts: dict[Outline, set[str]] = {}

    def outline(self, bundle: Bundle) -> Outline:
        outline = self._outlines.setdefault(bundle.fingerprint, Outline(bundle))
        self.starts.setdefault(outline, set())
        return outline

    def add_case(self, case: ChainCase) -> None:
        outlines = {key: self.outline(plan.bundle) for key, plan in case.plans.items()}
        for action in case.actions:
            if isinstance(action, StartSession):
                self.starts[outlines[action.plan]].add(action.step_id)


def validate(paths: Sequence[Path], settings: Settings, conventions: bool = False) -> Report:
    """`conventions` adds what only XGR's own tools ask for."""
    report, bundles = Report(), _Bundles()
    findings: list[Finding] = []
    materials = set()
    for document in _materials(paths):
        materials.add(document.file)
        try:
            if is_bundle(document.data):
                for bundle in read_bundles(document):
                    bundles.outline(bundle)
            else:
                report.mock_files += 1
                parse_routes(document)
        except BadInputError as problem:
            findings.append(raised("unreadable", problem, document))
    for path in settings.mocks:
        try:
            read_routes(path)
        except BadInputError as problem:
            findings.append(raised("unreadable", problem, str(path)))
    notices: list[Notice] = []
    for case in load_noting(paths, settings, notices.append):
        if case.file in materials:
            continue
        report.cases += 1
        if isinstance(case, BrokenCase):
            findings.append(raised("unreadable", case.error, str(case.file)))
        elif isinstance(case, ChainCase):
            bundles.add_case(case)
            findings += case_findings(case, bundles.outline)
    findings += (
        Finding("warning", "not-read", notice.place, notice.message, notice.remedy)
        for notice in notices
        if notice.is_warning
    )
    if not report.cases and not materials:
        raise BadInputError(
            "there are no tests, bundles or mocks here",
            place=", ".join(map(str, paths)),
            remedy="\n".join(
                [*map(str, notices), "Name a file, or create examples with: xgr-suite init"]
            ),
        )
    for outline, starts in bundles.starts.items():
        findings += bundle_findings(outline, starts)
        findings += convention_findings(outline) if conventions else ()
    report.bundles = len(bundles.starts)
    # The rows of a table repeat their scenario's findings.
    report.findings = sorted(dict.fromkeys(findings), key=lambda finding: finding.level)
    return report


def _materials(paths: Sequence[Path]) -> Iterator[Place]:
    """Bundles and mock files, which hold no test and which a run therefore does not load."""
    for document, is_named in find_documents(paths):
        if is_bundle(document.data) or (
            is_route_file(document.data) and (is_named or _has_mocks(document))
        ):
            yield document


def _has_mocks(document: Place) -> bool:
    """A web server's settings have `routes` too."""
    routes = (route.data for route in document.at("routes").each())
    return any(isinstance(route, dict) and nearest("responses", route, 0.8) for route in routes)

"""From paths to cases: finding files, and telling each by its content."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from xgr_suite.errors import BadInputError, XgrSuiteError, suggest
from xgr_suite.formats.bundles import Bundle, is_bundle, read_bundles
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase
from xgr_suite.formats.documents import YAML_SUFFIXES, Place, read_document
from xgr_suite.formats.mocks import is_route_file
from xgr_suite.formats.names import check_names
from xgr_suite.formats.session_starts import start_case, start_entries
from xgr_suite.formats.sheets import is_suite, sheet_cases, suite_cases
from xgr_suite.formats.tables import TABLE_SUFFIXES
from xgr_suite.formats.xgr_plans import PlanReader
from xgr_suite.formats.xgr_scenarios import scenario_case
from xgr_suite.settings import Settings

_SUFFIXES = (".json", *YAML_SUFFIXES, *TABLE_SUFFIXES)
_FOREIGN_FOLDERS = {"node_modules", "__pycache__", "site-packages", "artifacts", "cache", "out"}
_XGR_KINDS = {
    "xgr.test-plan": "",
    "xgr.multi-test-plan": "plans",
    "xgr.test-scenario": "",
    "xgr.multi-test-scenario": "scenarios",
}


def find_files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file once, with whether it was named rather than found in a folder."""
    seen = set()
    for path in paths:
        is_named = not path.is_dir()
        for file in [path] if is_named else _files_under(path):
            if (real := os.path.realpath(file)) not in seen:  # `resolve` raises on a loop
                seen.add(real)
                yield file, is_named


def _files_under(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(s for s in subfolders if s[0] != "." and s not in _FOREIGN_FOLDERS)
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and not name.startswith((".", "~$")):
                yield Path(folder, name)


def load_cases(paths: Sequence[Path], settings: Settings) -> list[Case]:
    """Never raises for a bad file or case: that becomes a `BrokenCase` in its place."""
    documents: list[tuple[Place | Path | BrokenCase, bool]] = []
    bundles: list[Bundle] = []
    for file, is_named in find_files(paths):
        if file.suffix.lower() in TABLE_SUFFIXES:
            documents.append((file, is_named))
            continue
        try:
            document = read_document(file)
            if is_named and is_bundle(document.data):
                bundles += read_bundles(document)
            documents.append((document, is_named))
        except BadInputError as error:
            broken = BrokenCase(title=file.name, file=file, error=error, is_whole_file=True)
            documents.append((broken, is_named))
    has_starts = any(named and isinstance(d, Place) and start_entries(d) for d, named in documents)
    claimed = {table for d, _ in documents if isinstance(d, Place) for table in _tables_of(d)}
    cases: list[Case] = []
    for source, is_named in documents:
        if isinstance(source, BrokenCase):
            cases.append(source)
        elif isinstance(source, Path):
            if is_named or source.resolve() not in claimed:
                cases += _numbered(sheet_cases(source, is_named, settings))
        elif is_suite(source.data):
            cases += _numbered(suite_cases(source, settings))
        elif not (has_starts and is_bundle(source.data)):
            cases += _numbered(_cases_in(source, is_named, bundles, settings))
    return cases


def _tables_of(document: Place) -> Iterator[Path]:
    """The tables that are part of this document, and so no tests of their own."""
    for key in ("cases", "conversations"):
        if isinstance(document.data, dict) and isinstance(name := document.data.get(key), str):
            yield (document.file.parent / name.replace("\\", "/").replace("\0", "")).resolve()


def _cases_in(
    document: Place, is_named: bool, bundles: list[Bundle], settings: Settings
) -> list[Case]:
    try:
        entries = _entries(document, is_named, bundles, settings)
    except BadInputError as error:
        return [
            BrokenCase(title=_title(document), file=document.file, error=error, is_whole_file=True)
        ]
    cases: list[Case] = []
    for title, read in entries:
        try:
            case = read()
            check_names(case, settings.variables)
            cases.append(case)
        except XgrSuiteError as error:
            cases.append(BrokenCase(title=title, file=document.file, error=error))
    return cases


def _entries(
    document: Place, is_named: bool, bundles: list[Bundle], settings: Settings
) -> list[tuple[str, Callable[[], ChainCase]]]:
    data = document.data if isinstance(document.data, dict) else {}
    kind = data.get("kind")
    if isinstance(kind, str) and kind in _XGR_KINDS:
        reader = PlanReader()
        read = reader.case if kind.endswith("plan") else partial(scenario_case, reader=reader)
        return [(_title(place), partial(read, place)) for place in _xgr_entries(document, kind)]
    if kind is None and _is_our_scenario(document):
        from xgr_suite.formats.yaml_scenarios import scenario_entries

        return scenario_entries(document, settings)
    if is_named and (starts := start_entries(document)):
        return [(document.file.name, partial(start_case, place, bundles)) for place in starts]
    # A test with a misspelt kind must not vanish from a folder's run.
    looks_like_a_test = bool(
        data.keys() & {"plans", "scenarios", "expectations"}
    ) and not is_result(data)
    if is_named or looks_like_a_test:
        raise _not_a_test(document)
    return []


def is_result(data: object) -> bool:
    return isinstance(data, dict) and str(data.get("kind")).startswith("xgr-suite.")


def _is_our_scenario(document: Place) -> bool:
    data = document.data
    if not isinstance(data, dict) or is_bundle(data):
        return False
    return len(data.keys() & {"title", "bundles", "steps", "actors"}) >= 2


def _xgr_entries(document: Place, kind: str) -> list[Place]:
    if document.data.get("version", 1) not in (1, "1"):
        raise document.at("version").error(
            "only version 1 of this format is known", "Upgrade xgr-suite, or export version 1."
        )
    if not (key := _XGR_KINDS[kind]):
        return [document.at("plan") if kind.endswith("plan") else document]
    if not isinstance(entries := document.data.get(key), list) or not entries:
        raise document.at(key).error(f"the file lists no {key}", "Export it again.")
    return list(document.at(key).each())


def _not_a_test(document: Place) -> BadInputError:
    data = document.data
    if is_bundle(data):
        return document.error(
            "this is a bundle, which holds no test",
            f"Make a scenario for it: xgr-suite plan create {document.file}",
        )
    if is_route_file(data):
        return document.error("this file holds API mocks", f"Pass it as --mocks {document.file}")
    if is_result(data):
        return document.error(
            "this is a result", f"Read it with: xgr-suite analyze {document.file}"
        )
    if isinstance(data, dict) and isinstance(kind := data.get("kind"), str):
        return document.at("kind").error(f"unknown kind {kind!r}", suggest(kind, _XGR_KINDS))
    return document.error(
        "this is not a plan or a scenario",
        "XGR's exports have a `kind`; a YAML scenario has `bundles` and `steps`, and an agent "
        "suite has `conversations`.",
    )


def _title(place: Place) -> str:
    title = place.data.get("title") if isinstance(place.data, dict) else None
    return title if isinstance(title, str) and title else place.file.name


def _numbered(cases: list[Case]) -> list[Case]:
    """Gives each case an id that is unique in its file, even where titles repeat."""
    seen: Counter[str] = Counter()
    for number, case in enumerate(cases, 1):
        name = case.id or case.title
        seen[name] += 1
        case.id, case.number = name if seen[name] == 1 else f"{name} #{seen[name]}", number
    return cases

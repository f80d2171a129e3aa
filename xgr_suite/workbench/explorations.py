"""The searches that the project holds: the workbench's own, and those of `explore --out`."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from xgr_suite import api
from xgr_suite.authoring.drafts import slug
from xgr_suite.checks.verdicts import Status
from xgr_suite.errors import BadInputError
from xgr_suite.files import read_bytes
from xgr_suite.records import Json, Record, first_problem
from xgr_suite.results.html.case_data import case_data
from xgr_suite.results.wording import printable
from xgr_suite.workbench import folder, history
from xgr_suite.workbench.inspection import graph_view

_FOUND = Path("scenarios", "found")


class StoredExploration(Record):
    file: str
    ended_at: str
    tests: list[str]
    status: Status
    faults: int
    notes: int
    runs: int
    branches: int
    branches_reached: int
    seed: int
    is_cut_short: bool


def stored_explorations() -> list[StoredExploration]:
    """Newest first."""
    found = []
    for file in history.stored_files("exploration", folder.EXPLORATIONS):
        with suppress(BadInputError):
            found.append(_summary(history.result_path(file), folder.stamp(file)))
    return sorted(found, key=lambda one: one.ended_at, reverse=True)


def load(name: str | Path) -> api.Exploration:
    path = history.result_path(name)
    try:
        return api.Exploration.model_validate_json(read_bytes(path))
    except ValidationError as error:
        problem = f"this is not an exploration: {first_problem(error)}"
        remedy = "Use a file written by xgr-suite explore --out."
        raise BadInputError(problem, place=str(path), remedy=remedy) from None


def view(name: str) -> Json:
    """For the page, where a finding's run is drawn as any other case is."""
    report, path = load(name), history.result_path(name)

    def finding(found: api.Finding) -> Json:
        if found.result:
            found.result.graphs = report.graphs
        return {
            "title": printable(found.title),
            "process": printable(found.process),
            "detail": printable(found.detail),
            "changes": list(map(printable, found.changes)),
            "case": found.result and case_data(found.result),
            "canBeKept": bool(found.scenario),
        }

    return {
        "summary": _summary(path, folder.stamp(path)),
        "faults": list(map(finding, report.faults)),
        "notes": list(map(finding, report.notes)),
        "bundles": {key: graph_view(key, graph) for key, graph in report.graphs.items()},
    }


def keep(name: str, number: int) -> Path:
    """Gives the scenario that replays a fault, which is written unless the search did that."""
    faults = load(name).faults
    if not 1 <= number <= len(faults) or not (fault := faults[number - 1]).scenario:
        raise BadInputError(f"there is no fault {number} that can be replayed", place=name)
    if fault.saved and folder.editable(fault.saved).is_file():
        return folder.editable(fault.saved)
    path = folder.editable(_FOUND / f"{slug(f'{fault.kind}-{fault.step}')}.yaml")
    if folder.text_of(path) != fault.scenario:
        folder.save(path := folder.unused(path), fault.scenario, "")
    return path


@lru_cache(maxsize=1024)
def _summary(path: Path, _stamp: folder.Stamp) -> StoredExploration:
    report = load(path)
    return StoredExploration(
        file=path.as_posix(),
        ended_at=datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(),
        tests=list(dict.fromkeys(search.file for search in report.searches)),
        status=report.status,
        faults=len(report.faults),
        notes=len(report.notes),
        runs=report.runs,
        branches=report.branches,
        branches_reached=report.branches_reached,
        seed=report.seed,
        is_cut_short=any(search.is_cut_short for search in report.searches),
    )

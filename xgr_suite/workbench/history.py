"""The results that the project holds: the workbench's own, and those of `run --out`."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from xgr_suite import __version__, api
from xgr_suite.checks.conversation_expectations import digest
from xgr_suite.checks.verdicts import Status, worst
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import read_bytes, write_text
from xgr_suite.records import Record
from xgr_suite.results.analysis import tally
from xgr_suite.results.store import journal_of, journalled_cases
from xgr_suite.workbench import folder
from xgr_suite.workbench.catalogue import Kind, entries


class StoredRun(Record, use_attribute_docstrings=True):
    file: str
    started_at: str
    status: Status
    tally: str
    counts: dict[Status, int]
    network: str
    tests: dict[str, Status]
    """How each file fared."""
    agents: list[str]
    scope: Literal["whole", "part", "probe"]


def result_path(name: str | Path) -> Path:
    path = folder.inside(name)
    return path if path.parent in (folder.RUNS, folder.EXPLORATIONS) else folder.editable(path)


def stored_files(kind: Kind, own: Path) -> list[Path]:
    others = [Path(entry.path) for entry in entries() if entry.kind == kind]
    return [*others, *folder.inside(own).glob("*.json")]


def load(name: str) -> api.ResultBundle:
    path = result_path(name)
    return _bundle(path, folder.stamp(path))


def stored_case(name: str, test: str, number: int) -> api.CaseResult:
    """Also of a run that is still under way."""
    path = result_path(name)
    if (journal := folder.inside(journal_of(path))).exists():
        with suppress(BadInputError):  # the run has just ended
            for case in journalled_cases(journal):
                if (case.file, case.number) == (test, number):
                    return case
    if (position := _positions(path, folder.stamp(path)).get((test, number))) is not None:
        return load(name).cases[position]
    raise BadInputError(f"this run did not reach case {number}", place=test, remedy="Run it.")


def stored_runs() -> list[StoredRun]:
    """Newest first."""
    runs = []
    for file in stored_files("result", folder.RUNS):
        with suppress(BadInputError):
            runs.append(_remembered(result_path(file), folder.stamp(file)))
    return sorted(runs, key=lambda run: (run.started_at, run.file), reverse=True)


@lru_cache(maxsize=2)
def _bundle(path: Path, _stamp: folder.Stamp) -> api.ResultBundle:
    return api.read_result(path)


@lru_cache(maxsize=2)
def _positions(path: Path, stamp: folder.Stamp) -> dict[tuple[str, int], int]:
    return {(case.file, case.number): n for n, case in enumerate(_bundle(path, stamp).cases)}


@lru_cache(maxsize=4096)
def _remembered(path: Path, stamp: folder.Stamp) -> StoredRun:
    """Kept on disk too, or each launch would read every large result again."""
    note = folder.own("summaries", f"{digest(__version__, str(path), stamp)}.json")
    with suppress(BadInputError, ValidationError):
        return StoredRun.model_validate_json(read_bytes(note))
    summary = _summary(path, _bundle(path, stamp))
    with suppress(BadInputError):
        write_text(note, summary.model_dump_json(), FileKind.ANY)
    return summary


def _summary(path: Path, run: api.ResultBundle) -> StoredRun:
    by_file: dict[str, list[Status]] = defaultdict(list)
    agents = set()
    for case in run.cases:
        by_file[case.file].append(case.status)
        if case.conversation:
            agents.add(case.conversation.agent.name)
    is_part = (
        run.is_cut_short or path.stem.endswith("-part") or bool(run.scope and run.scope.filters)
    )
    return StoredRun(
        file=path.as_posix(),
        started_at=run.started_at,
        status=run.status,
        tally=tally(run),
        counts=run.counts,
        network=run.network,
        tests={file: worst(seen) for file, seen in by_file.items()},
        agents=sorted(agents),
        scope="probe" if path.stem.endswith("-probe") else "part" if is_part else "whole",
    )

"""How each row of a sheet fared when it last ran, or why it cannot run."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import BrokenCase, Case
from xgr_suite.formats.discovery import load_cases
from xgr_suite.records import Json
from xgr_suite.results.model import Overrides
from xgr_suite.results.store import read_result
from xgr_suite.runner.agent_options import AgentOptions, with_trials
from xgr_suite.runner.fingerprints import Fingerprints
from xgr_suite.runner.selection import as_it_ran
from xgr_suite.settings import Settings
from xgr_suite.workbench import folder, history
from xgr_suite.workbench.job_records import Outcome

_RUNS_SEARCHED = 20


class _Stored(NamedTuple):
    overrides: Overrides
    rows: dict[str, tuple[Json, dict[str, str], str]]
    """By id: each row's outcome, inputs and fingerprint."""


def row_outcomes(suite: Path, settings: Settings) -> dict[int, Json]:
    """By the number of the case. Rows are matched by id, so they may have moved since."""
    outcomes: dict[int, Json] = {}
    unmet: dict[str, Case] = {}
    for case in load_cases([suite], settings):
        if not isinstance(case, BrokenCase):
            unmet[case.id] = case
        elif case.is_whole_file:
            raise case.error
        else:
            why = f"{case.error.message}. {case.error.remedy}"
            outcomes[case.number] = {"status": "error", "cause": why}
    runs = [run.file for run in history.stored_runs() if suite.as_posix() in run.tests]
    for file in runs[:_RUNS_SEARCHED]:
        if not unmet:
            break
        overrides, rows = _rows_of(Path(file), folder.stamp(Path(file)), suite)
        options = AgentOptions(overrides.agent, trials=overrides.trials)
        prints = Fingerprints(as_it_ran(settings, overrides), options)
        for case in with_trials([unmet.pop(i) for i in rows.keys() & unmet.keys()], options.trials):
            outcome, inputs, fingerprint = rows[case.id]
            is_stale = not prints.is_current(case, inputs, fingerprint)
            outcomes[case.number] = outcome | {"result": file, "isStale": is_stale}
    return outcomes


@lru_cache(maxsize=2 * _RUNS_SEARCHED)
def _rows_of(result: Path, _stamp: folder.Stamp, suite: Path) -> _Stored:
    with suppress(BadInputError):
        bundle, name = read_result(result), suite.as_posix()
        rows = {
            case.id: (Outcome.of(case).model_dump(exclude={"title"}), case.inputs, case.fingerprint)
            for case in bundle.cases
            if case.file == name and case.conversation
        }
        return _Stored(bundle.overrides, rows)
    return _Stored(Overrides(), {})

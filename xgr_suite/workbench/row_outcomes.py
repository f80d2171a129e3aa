"""How each row of a sheet fared when it last ran, or why it cannot run."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import BrokenCase, Case
from xgr_suite.formats.discovery import load_cases
from xgr_suite.records import Json
from xgr_suite.results.store import read_result
from xgr_suite.runner.agent_options import AgentOptions
from xgr_suite.runner.agent_runner import AgentRunner
from xgr_suite.runner.resuming import fingerprint
from xgr_suite.settings import Settings
from xgr_suite.workbench import folder, history
from xgr_suite.workbench.job_records import Outcome

_RUNS_SEARCHED = 20


class _Stored(NamedTuple):
    outcome: Json
    agent: str
    fingerprint: str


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
    identities: dict[str, str] = {}
    runs = [run.file for run in history.stored_runs() if suite.as_posix() in run.tests]
    for file in runs[:_RUNS_SEARCHED]:
        stored = _rows_of(Path(file), folder.stamp(Path(file)), suite) if unmet else {}
        for row_id in stored.keys() & unmet.keys():
            case, (outcome, agent, stored_print) = unmet.pop(row_id), stored[row_id]
            if not identities.get(agent):
                identities[agent] = AgentRunner(settings, AgentOptions(agent)).identity(case)
            is_stale = fingerprint(case, "", identities[agent]) != stored_print
            outcomes[case.number] = outcome | {"result": file, "isStale": is_stale}
    return outcomes


@lru_cache(maxsize=2 * _RUNS_SEARCHED)
def _rows_of(result: Path, _stamp: folder.Stamp, suite: Path) -> dict[str, _Stored]:
    rows, name = {}, suite.as_posix()
    with suppress(BadInputError):
        for case in read_result(result).cases:
            if case.file == name and case.conversation:
                outcome = Outcome.of(case).model_dump(exclude={"title"})
                rows[case.id] = _Stored(outcome, case.conversation.agent.name, case.fingerprint)
    return rows

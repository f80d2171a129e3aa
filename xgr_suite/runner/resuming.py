"""Which cases of an earlier run are finished, and still the same test."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from os.path import realpath
from pathlib import Path

from xgr_suite.checks.conversation_expectations import Dialog, digest
from xgr_suite.formats import actions
from xgr_suite.formats.cases import Case, ChainCase, ConversationCase
from xgr_suite.results.model import CaseResult
from xgr_suite.results.store import journal_of, journalled_cases, read_result
from xgr_suite.runner.agent_options import talks
from xgr_suite.runner.subjects import stimulus


def fingerprint(case: Case, network: str, agent: str) -> str:
    if isinstance(case, ConversationCase):
        return digest(agent, _terms(case.dialog), case.trials, case.sandbox, case.faults)
    if isinstance(case, ChainCase):
        # Of a move, `stimulus` has all but its expectations, and leaves out its secrets.
        asked = [
            [getattr(action, key, None) for key in ("refused", "reverts")]
            if isinstance(action, actions.Move)
            else {key: value for key, value in vars(action).items() if key != "place"}
            for action in case.actions
        ]
        talked = [_terms(talk.dialog) for talk in talks(case)]
        planned = [plan.expect for plan in case.plans.values()]
        return digest(network, agent, stimulus(case), repr(asked), planned, talked)
    return ""


def _terms(dialog: Dialog) -> list[object]:
    expected = [dialog.turns, dialog.expect, dialog.evaluators, dialog.rules, dialog.advisory]
    return [dialog.script, dialog.max_turns, *expected]


class Resumption:
    """Results are read from disk twice rather than held, as they may not fit in memory."""

    def __init__(
        self, cases: Sequence[Case], out: Path | None, fingerprint_of: Callable[[Case], str]
    ) -> None:
        self._cases = cases
        self._out = out
        self._fingerprint_of = fingerprint_of
        self.positions = {position for position, _ in self.kept()}

    def kept(self) -> Iterator[tuple[int, CaseResult]]:
        if not (out := self._out):
            return
        journal = journal_of(out)
        has_journal = journal.is_file() and journal.stat().st_size > 0
        if not has_journal and not out.is_file():
            return
        real = cache(realpath)
        unmet = {(real(case.file), case.id): n for n, case in enumerate(self._cases)}
        # A journal is left only by a run that died, and is then newer than any bundle.
        for result in journalled_cases(journal) if has_journal else read_result(out).cases:
            position = unmet.pop((real(result.file), result.id), None)
            if position is None or result.status in ("error", "skipped"):
                continue
            case = self._cases[position]
            is_off = isinstance(case, ConversationCase) and not case.is_on
            if not is_off and result.fingerprint == self._fingerprint_of(case) != "":
                result.title, result.number = case.title, case.number
                result.discipline = case.discipline if isinstance(case, ConversationCase) else ""
                yield position, result

"""What an earlier run at the same `--out` has finished, and need not be run again."""

from collections.abc import Iterator, Sequence
from functools import cache
from os.path import realpath
from pathlib import Path

from xgr_suite.files import is_stream
from xgr_suite.formats.actions import HandOver
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.results.store import journal_of, journalled_cases, read_result
from xgr_suite.runner.agent_options import with_trials
from xgr_suite.runner.blanks import blank_result, outdated, relisted
from xgr_suite.runner.fingerprints import Fingerprints
from xgr_suite.settings import Settings


class Resumption:
    """The chosen cases of a run, together with the others that its `--out` holds already.

    Those others are not run. One whose fingerprint has changed stays, but as `pending`. Results
    are read from disk again rather than held, as they may not fit in memory.
    """

    def __init__(
        self, chosen: Sequence[Case], out: Path, settings: Settings, prints: Fingerprints
    ) -> None:
        self._out, self._prints = out, prints
        self._real = cache(realpath)
        self._chosen = {self._key(case) for case in chosen}
        self.cases = list(chosen)
        if others := {
            self._key(r): r.file for r in self._stored() if self._key(r) not in self._chosen
        }:
            self._add(others, settings)
        self.positions = {position for position, _ in self.kept()}

    def _add(self, others: dict[tuple[str, str], str], settings: Settings) -> None:
        files = [path for path in map(Path, dict.fromkeys(others.values())) if path.is_file()]
        for case in with_trials(load_cases(files, settings), self._prints.trials):
            is_unread = isinstance(case, BrokenCase) and case.is_whole_file
            if self._key(case) not in self._chosen and (self._key(case) in others or is_unread):
                self.cases.append(case)
        stored = (self._real(result.file) for result in self._stored())
        order = list(dict.fromkeys([*stored, *(self._real(case.file) for case in self.cases)]))
        rank = {file: n for n, file in enumerate(order)}
        self.cases.sort(key=lambda case: (rank[self._real(case.file)], case.number))

    def kept(self) -> Iterator[tuple[int, CaseResult]]:
        unmet = {self._key(case): position for position, case in enumerate(self.cases)}
        for result in self._stored():
            if (position := unmet.pop(key := self._key(result), None)) is None:
                continue
            case, is_chosen = self.cases[position], key in self._chosen
            # What a backend does depends on more than any file of ours shows.
            steps = case.actions if isinstance(case, ChainCase) else ()
            has_backend = any(isinstance(step, HandOver) for step in steps)
            if is_chosen and (has_backend or result.status in ("error", "skipped")):
                continue
            if self._prints.is_current(case, result.inputs, result.fingerprint):
                yield position, relisted(result, case)
            elif isinstance(case, BrokenCase) and not is_chosen:
                yield position, blank_result(case, Problem.of(case.error))
            elif not is_chosen:
                yield position, outdated(case, "it has changed since it ran", result)

    def _key(self, case: Case | CaseResult) -> tuple[str, str]:
        return self._real(case.file), case.id

    def _stored(self) -> Iterator[CaseResult]:
        # A journal is left only by a run that died, and is then newer than any bundle.
        journal, out = journal_of(self._out), self._out
        if journal.is_file() and journal.stat().st_size:
            yield from journalled_cases(journal)
        elif out.is_file() and not is_stream(out) and out.stat().st_size > len("{}\n"):
            yield from read_result(out).cases

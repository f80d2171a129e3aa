"""Judging stored evidence again, against the tests as they are now. No chain is started."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from functools import cache
from os.path import realpath
from pathlib import Path

from xgr_suite.checks.masked import HIDDEN
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase, ConversationCase
from xgr_suite.results.model import CaseResult, Problem, ResultBundle, RunHeader, RunSummary, Scope
from xgr_suite.results.store import Journal
from xgr_suite.results.tally import Tally
from xgr_suite.runner import version_1
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.agent_options import AgentOptions, Traffic, campaigns_of, dialogs, with_trials
from xgr_suite.runner.agent_runner import AgentRunner
from xgr_suite.runner.agent_verdicts import conclude_row
from xgr_suite.runner.blanks import blank_result, outdated, relisted
from xgr_suite.runner.chain_runner import conclude
from xgr_suite.runner.fingerprints import Fingerprints
from xgr_suite.runner.secrecy import masked
from xgr_suite.runner.selection import Selection, overrides_of
from xgr_suite.secrets import MASK, Masker, masker_of
from xgr_suite.settings import NetworkSettings, Settings

_MARK_MASKS, _UNMARK = Masker([MASK], HIDDEN), Masker([HIDDEN])


class Recheck:
    """`settings` must have the stored run's own options on top; see `as_it_ran`."""

    def __init__(self, bundle: ResultBundle, paths: Sequence[Path], settings: Settings) -> None:
        self._bundle, self._settings = bundle, settings
        self._options = AgentOptions(bundle.overrides.agent, trials=bundle.overrides.trials)
        self._prints = Fingerprints(settings, self._options)
        real = cache(realpath)
        # Positions rather than results, as a large run's cases stay on disk.
        stored = {(real(result.file), result.id): n for n, result in enumerate(bundle.cases)}
        by_id = {name: n for (_, name), n in stored.items()}
        scope = bundle.scope or Scope(paths=list(dict.fromkeys(r.file for r in bundle.cases)))
        self._selection = selection = Selection.load(
            paths or list(map(Path, scope.paths)), settings
        )
        loaded = {(real(case.file), case.id): case for case in selection.cases}
        is_whole = bundle.scope and not (scope.filters or bundle.is_cut_short)
        if not is_whole and (bundle.scope or not paths):
            # A file in which a case was renamed is taken whole, so that the case does not vanish.
            renamed = {file for file, _ in stored.keys() - loaded.keys()}
            ran = [c for key, c in loaded.items() if key in stored or key[0] in renamed]
            selection.cases = ran or selection.cases
        selection.scope.filters = list(scope.filters)
        if paths and stored.keys() - loaded.keys():
            selection.scope.filters.append(" ".join(["only", *map(str, paths)]))
        elif gone := len(stored.keys() - loaded.keys()):
            selection.scope.notices.append(f"the tests no longer have {gone} of the run's cases")
        self.cases = with_trials(selection.cases, self._options.trials)
        self._found = [stored.get((real(c.file), c.id), by_id.get(c.id)) for c in self.cases]
        self.header = RunHeader(**{key: getattr(bundle, key) for key in RunHeader.model_fields})
        self.header.campaigns = campaigns_of(self.cases)
        self.header.scope = selection.scope if bundle.scope else None
        self.header.overrides = overrides_of(settings, self._options)

    def execute(
        self,
        on_result: Callable[[CaseResult], None],
        out: Path | None,
        password_file: Path | None,
        confirm_traffic: Callable[[Traffic], None],
    ) -> RunSummary:
        """A judge, if the settings name one, is asked what it has not answered yet."""
        began, bundle, tally = time.perf_counter(), self._bundle, Tally(self.header.campaigns)
        pairs = list(zip(self.cases, self._found, strict=True))
        # The judge's answers are added to these, so they are held.
        talked = {id(case): self._stored(case, n) for case, n in pairs if any(dialogs(case))}
        usable = [(c, s[0]) for c in self.cases if (s := talked.get(id(c))) and s[0] and not s[1]]
        agents = AgentRunner(self._settings, AgentOptions(), password_file)
        agents.judge_later(usable, confirm_traffic)
        with closing(Journal(out)) if out else nullcontext() as journal:
            for case, n in pairs:
                result = self._judged(case, *(talked.get(id(case)) or self._stored(case, n)))
                own = case.secrets | agents.secrets
                result = masked(masked(result, masker_of(own)), self._selection.masker)
                tally.add(result)
                on_result(result)
                if journal:
                    journal.append(result)
            rate = bundle.gate.required if bundle.gate else self._settings.sheets.min_pass_rate
            elapsed = round((time.perf_counter() - began) * 1000, 1)
            summary = tally.summary(elapsed, rate, bundle.interrupted, bundle.not_run)
            if journal:
                journal.finish(self.header, summary)
        return summary

    def _stored(self, case: Case, position: int | None) -> tuple[CaseResult | None, str]:
        """The stored result, and why its evidence does not serve the case as it is now."""
        if position is None or isinstance(case, BrokenCase):
            return None, "the stored run does not have this case"
        stored = self._bundle.cases[position].model_copy()
        if changes := self._prints.changes(case, stored):
            what = "what the user says" if isinstance(case, ConversationCase) else _TEST
            named = ", ".join(what if name == "test" else f"its {name}" for name in changes)
            verb = "has" if stored.inputs else "may have"
            return stored, f"this {verb} changed since the run: {named}"
        if stored.status == "skipped" and not (stored.sessions or stored.conversation):
            return stored, "it was not run"
        if not stored.inputs:
            version_1.add_flaws(stored)
        if stored.is_masked or not stored.inputs:  # release 0.1.0 did not say whether it masked
            stored = _MARK_MASKS.record(stored)
        return stored, ""

    def _judged(self, case: Case, stored: CaseResult | None, lack: str) -> CaseResult:
        if isinstance(case, BrokenCase):
            return blank_result(case, Problem.of(case.error))
        if isinstance(case, ConversationCase) and not case.is_on:
            return blank_result(case).model_copy(update={"status": "skipped"})
        if stored and stored.status == "skipped" and isinstance(case, ChainCase) and stored.notes:
            return relisted(stored, case)  # its network cannot run it
        if lack or stored is None:
            return outdated(case, lack, stored)
        result = relisted(stored, case)
        if isinstance(case, ConversationCase) and result.conversation and not result.error:
            conclude_row(result, case, result.conversation)
        elif isinstance(case, ChainCase) and not result.error:
            network = self._settings.networks.get(self._bundle.network, NetworkSettings())
            variables = case.variables | self._settings.variables | network.variables
            book = AddressBook(result.addresses, variables)
            conclude(result, case, book, self._settings.strict_fidelity)
        is_whole = result.inputs and result.status != "pending"
        result.fingerprint = self._prints.verdict(case, result.inputs) if is_whole else ""
        return _UNMARK.record(result)


_TEST = "its bundles, contracts, mocks or actions"

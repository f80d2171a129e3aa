"""A run: choosing cases, getting ready for them, and passing on each result as it arrives."""

import secrets
import time
from collections.abc import Callable, Container, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from xgr_suite import __version__
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import require_replaceable
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase, ConversationCase
from xgr_suite.formats.secrecy import masker_of_run
from xgr_suite.results.model import (
    RESULT_KIND,
    RESULT_VERSION,
    CaseResult,
    Problem,
    RunHeader,
    RunSummary,
    Shard,
)
from xgr_suite.results.store import Journal, journalled_cases
from xgr_suite.results.tally import Tally
from xgr_suite.runner.agent_options import (
    AgentOptions,
    Traffic,
    campaigns_of,
    require_consent,
    require_rows,
    traffic,
    with_trials,
)
from xgr_suite.runner.agent_runner import AgentRunner
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.fingerprints import Fingerprints
from xgr_suite.runner.resuming import Resumption
from xgr_suite.runner.secrecy import masked
from xgr_suite.runner.selection import Selection, overrides_of
from xgr_suite.settings import LOCAL_NETWORK, Settings

if TYPE_CHECKING:
    from xgr_suite.runner.chain_runner import ChainRunner
    from xgr_suite.runner.preflight import Preview


def select_cases(paths: Sequence[Path], settings: Settings, keyword: str = "") -> list[Case]:
    return Selection.load(paths, settings).filter(keyword).cases


@dataclass
class Run:
    """Use as a context manager: entering unlocks the signers, and leaving stops the chain."""

    cases: Sequence[Case]
    settings: Settings
    password_file: Path | None = None
    out: Path | None = None
    resume: bool = False
    """Keep what an earlier run has stored at `out`, and run the rest."""
    agent_options: AgentOptions = field(default_factory=AgentOptions)
    confirm_traffic: Callable[[Traffic], None] | None = None
    """Called before anything is sent to an agent, and raises to call the run off. Without it,
    heavy traffic is refused."""
    network: NetworkChoice = field(default_factory=NetworkChoice)
    allow_commands: bool = False
    record: Path | None = None
    """Where to save the replies of real API calls."""
    jobs: int = 0
    """Worker processes for chain cases; 0 takes as many as the suite pays for."""
    dask: str = ""
    selection: Selection | None = None
    """How `cases` were chosen, which the result records."""
    shard: Shard | None = None
    is_paused: Callable[[], bool] = lambda: False
    """Once this is true no further case begins, and `resume` can run the rest."""
    preview: "Preview | None" = field(default=None, init=False)
    """On a remote network, what `execute` would send. Entering sends nothing."""

    def __enter__(self) -> "Run":
        self._began = time.perf_counter()
        self._chain: ChainRunner | None = None
        require_rows(self.cases, self.agent_options.trials)
        self.cases = with_trials(self.cases, self.agent_options.trials)
        network = "" if self.network.is_embedded else f"{self.network.name} {self.network.rpc_url}"
        self._prints = Fingerprints(self.settings, self.agent_options, network)
        earlier = None
        if self.out and self.resume:
            require_replaceable(self.out, FileKind.RESULT)
            earlier = Resumption(self.cases, self.out, self.settings, self._prints)
            self.cases = earlier.cases
        self._masker = (
            self.selection.masker if self.selection else masker_of_run(self.cases, self.settings)
        )
        self.header = RunHeader(
            kind=RESULT_KIND,
            version=RESULT_VERSION,
            run_id=secrets.token_hex(8),
            started_at=datetime.now(UTC).isoformat(timespec="seconds"),
            tool=f"xgr-suite {__version__}",
            network=LOCAL_NETWORK,
            scope=self.selection.scope_of(self.cases) if self.selection else None,
            overrides=overrides_of(self.settings, self.agent_options),
            shard=self.shard,
            campaigns=campaigns_of(self.cases),
        )
        self._agents = AgentRunner(self.settings, self.agent_options, self.password_file)
        kept = earlier.positions if earlier else ()
        self._to_run = [(n, case) for n, case in enumerate(self.cases) if n not in kept]
        unfinished = [case for _, case in self._to_run]
        if self.out:
            self._prints.read_files(unfinished)
        self._agents.admit(unfinished)
        expected = traffic(unfinished, self._agents.is_judging, self._agents.is_simulating)
        if expected.rows:
            (self.confirm_traffic or partial(require_consent, settings=self.settings))(expected)
        with ExitStack() as resources:
            resources.callback(self._agents.close)
            if chain_cases := [case for case in unfinished if isinstance(case, ChainCase)]:
                self._open_chain(chain_cases, resources)
            self._journal = None
            if self.out:
                self._journal = resources.enter_context(
                    closing(Journal(self.out, earlier.kept() if earlier else ()))
                )
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def execute(
        self, on_result: Callable[[CaseResult], None], fail_fast: bool = False
    ) -> RunSummary:
        """Ctrl-C ends the run early; what had finished is still stored and summed up."""
        tally = Tally(self.header.campaigns)

        def report(result: CaseResult) -> None:
            tally.add(result)
            on_result(result)

        def deliver(position: int, result: CaseResult) -> bool:
            result = masked(result, self._masker)
            if self._journal:
                self._prints.stamp(self.cases[position], result)
                self._journal.append(result, position)
            report(result)
            return not (self.is_paused() or (fail_fast and result.status in ("failed", "error")))

        interrupted = False
        try:
            for kept in journalled_cases(self._journal.path) if self._journal else ():
                report(kept)
            self._run_cases(deliver)
            interrupted = self.is_paused() and len(tally) < len(self.cases)
        except KeyboardInterrupt:
            interrupted = True
        elapsed = round((time.perf_counter() - self._began) * 1000, 1)
        not_run = len(self.cases) - len(tally)
        summary = tally.summary(elapsed, self.settings.sheets.min_pass_rate, interrupted, not_run)
        if self._journal:
            self._journal.finish(self.header, summary)
        return summary

    def one(self, case: Case) -> CaseResult:
        """Runs one of its cases, for a caller that does its own ordering and reporting."""
        return masked(self._result_of(case), self._masker)

    def _result_of(self, case: Case) -> CaseResult:
        if isinstance(case, BrokenCase):
            return blank_result(case, Problem.of(case.error))
        if self.preview and id(case) in self.preview.left_out:
            return self.preview.left_out[id(case)]
        if isinstance(case, ConversationCase):
            return self._agents.one(case)
        assert self._chain
        return self._chain.run(case)

    def _run_cases(self, deliver: Callable[[int, CaseResult], bool]) -> None:
        """`deliver` says whether to go on. Conversations come last, several at a time."""
        conversations = []
        away, results = self._spread()
        with closing(results):
            for position, case in self._to_run:
                if isinstance(case, ConversationCase):
                    conversations.append((position, case))
                elif not deliver(
                    position, next(results) if position in away else self._result_of(case)
                ):
                    return
        if conversations:
            self._agents.run(conversations, deliver)

    def _spread(self) -> tuple[Container[int], Generator[CaseResult, None, None]]:
        """The positions of the cases that run elsewhere, and their results in that order."""
        nowhere: tuple[Container[int], Generator[CaseResult, None, None]] = (
            (),
            (r for r in list[CaseResult]()),
        )
        if not (runner := self._chain) or not self.network.is_embedded or self.record:
            return nowhere
        cases = {n: case for n, case in self._to_run if isinstance(case, ChainCase)}
        from xgr_suite.runner import cluster, workers

        count = min(self.jobs or workers.workers_for(len(cases), self.settings), len(cases))
        if count < 2 and not self.dask:
            return nowhere
        cases = {n: case for n, case in cases.items() if workers.can_travel(case, runner)}
        if not self.dask:
            return cases, workers.on_this_machine(runner, list(cases.values()), count)
        cases = {n: c for n, c in cases.items() if cluster.holds_no_secret(c, runner)}
        return cases, cluster.on_a_cluster(runner, list(cases.values()), self.dask)

    def _open_chain(self, cases: list[ChainCase], resources: ExitStack) -> None:
        # This takes a third of a second to import, and a sheet has no use for it.
        from xgr_suite.runner.connection import open_chain

        self._chain = open_chain(cases, self.settings, self.network, self.password_file, resources)
        self._chain.agents = self._agents
        self._chain.allow_commands = self.allow_commands
        if self.record:
            from xgr_suite.runner.recorder import recording

            resources.enter_context(recording(self._chain, cases, self.record))
        self.header.development_accounts = self._chain.signers.development
        self.header.network = self._chain.target.name
        if not self.network.is_embedded:
            from xgr_suite.runner.preflight import preview

            self.preview = preview(self._chain, cases)

"""A run: choosing cases, getting ready for them, and passing on each result as it arrives."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from xgr_suite import __version__
from xgr_suite.chain.network import Surroundings
from xgr_suite.checks.verdicts import Status
from xgr_suite.devnet.embedded import EmbeddedNetwork
from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.mocks import read_routes
from xgr_suite.formats.names import all_aliases, signing_aliases
from xgr_suite.results.model import (
    RESULT_KIND,
    RESULT_VERSION,
    CaseResult,
    Problem,
    RunHeader,
    RunSummary,
)
from xgr_suite.results.store import Journal
from xgr_suite.runner.chain_runner import ChainRunner, blank_result
from xgr_suite.settings import Settings
from xgr_suite.signers.aliases import unlock_signers
from xgr_suite.signers.keystore import Keystore
from xgr_suite.signers.passwords import Passwords

LOCAL_NETWORK = "local"


def select_cases(
    paths: Sequence[Path], settings: Settings, keyword: str = "", numbers: Sequence[int] = ()
) -> list[Case]:
    """With no paths, the project's `scenarios` folder, else the current one."""
    default = settings.root / "scenarios"
    paths = paths or [default if default.is_dir() else Path()]
    cases = load_cases(paths, settings)
    if not cases:
        raise BadInputError(
            "there are no plans or scenarios here",
            place=", ".join(map(str, paths)),
            remedy="Name a test file, or create examples with: xgr-suite init",
        )

    def is_wanted(case: Case) -> bool:
        matches = keyword.lower() in f"{case.title}\n{case.id}".lower()
        return matches and (not numbers or case.number in numbers)

    # A file that cannot be read might hold a wanted case, so no filter hides it.
    chosen = [c for c in cases if is_wanted(c) or (isinstance(c, BrokenCase) and c.is_whole_file)]
    if not chosen:
        raise BadInputError(
            f"none of the {len(cases)} cases matches the filter",
            remedy="See their titles with: xgr-suite run --list",
        )
    return chosen


@dataclass
class Run:
    """Use as a context manager: entering unlocks the signers, and leaving stops the chain."""

    cases: Sequence[Case]
    settings: Settings
    password_file: Path | None = None
    out: Path | None = None

    def __enter__(self) -> "Run":
        self._began = time.perf_counter()
        self._chain: ChainRunner | None = None
        self.header = RunHeader(
            kind=RESULT_KIND,
            version=RESULT_VERSION,
            run_id=secrets.token_hex(8),
            started_at=datetime.now(UTC).isoformat(timespec="seconds"),
            tool=f"xgr-suite {__version__}",
            network=LOCAL_NETWORK,
        )
        with ExitStack() as resources:
            if chain_cases := [case for case in self.cases if isinstance(case, ChainCase)]:
                self._chain = self._chain_runner(chain_cases, resources)
                self.header.development_accounts = self._chain.signers.development
            self._journal = (
                resources.enter_context(closing(Journal(self.out))) if self.out else None
            )
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def execute(
        self, on_result: Callable[[CaseResult], None], fail_fast: bool = False
    ) -> RunSummary:
        """Ctrl-C ends the run early; what had finished is still stored and summed up."""
        statuses: list[Status] = []
        interrupted = False
        try:
            for result in self._results():
                if self._journal:
                    self._journal.append(result)
                statuses.append(result.status)
                on_result(result)
                if fail_fast and result.status in ("failed", "error"):
                    break
        except KeyboardInterrupt:
            interrupted = True
        elapsed = round((time.perf_counter() - self._began) * 1000, 1)
        summary = RunSummary.of(statuses, elapsed, interrupted)
        if self._journal:
            self._journal.finish(self.header, summary)
        return summary

    def _results(self) -> Iterator[CaseResult]:
        for case in self.cases:
            if isinstance(case, BrokenCase):
                yield blank_result(case, Problem.of(case.error))
            else:
                assert self._chain
                yield self._chain.run(case)

    def _chain_runner(self, cases: list[ChainCase], resources: ExitStack) -> ChainRunner:
        settings = self.settings
        mocks = [route for path in settings.mocks for route in read_routes(path)]
        surroundings = Surroundings(
            mocks, settings.allow_hosts, settings.unreachable, settings.rpcs
        )
        signers = unlock_signers(
            Keystore(settings.signers),
            Passwords(self.password_file),
            aliases=dict.fromkeys(alias for case in cases for alias in all_aliases(case)),
            signing={alias for case in cases for alias in signing_aliases(case)},
            network=LOCAL_NETWORK,
            is_local=True,
        )
        network = resources.enter_context(closing(EmbeddedNetwork(settings.devnet)))
        return ChainRunner(network, settings, signers, surroundings)

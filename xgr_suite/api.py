"""The Python API. What this module exports is what scripts may rely on."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

from xgr_suite.authoring import validation
from xgr_suite.chain import sessions
from xgr_suite.chain.deployment_records import DeployedBundle
from xgr_suite.chain.network import DeployedPlan
from xgr_suite.chain.remote import RemoteNetwork
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.verdicts import Check
from xgr_suite.collector import collecting_rarely
from xgr_suite.devnet.node import Node
from xgr_suite.errors import BadInputError, XgrSuiteError, nearest, suggest
from xgr_suite.explore.model import (
    Exploration,
    Finding,
    Mutant,
    Mutation,
    write_report,
)
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import require_outputs
from xgr_suite.formats.cases import Plan
from xgr_suite.results import explain as explaining
from xgr_suite.results.analysis import analyze
from xgr_suite.results.comparison import compare
from xgr_suite.results.coverage import measure as coverage
from xgr_suite.results.model import CaseResult, ResultBundle
from xgr_suite.results.reports import write_reports
from xgr_suite.results.store import read_result
from xgr_suite.runner import deployments
from xgr_suite.runner.agent_options import require_consent
from xgr_suite.runner.connection import open_chain, surroundings_of
from xgr_suite.runner.operations import Operator
from xgr_suite.runner.selection import Selection
from xgr_suite.runner.suite import Run, select_cases
from xgr_suite.runner.workers import can_fork
from xgr_suite.secrets import refuse_keys
from xgr_suite.settings import Settings, load_settings
from xgr_suite.xdala.process import SessionKey

__all__ = [
    "CaseResult",
    "Check",
    "DeployedBundle",
    "Devnet",
    "Exploration",
    "Finding",
    "Mutant",
    "Mutation",
    "ResultBundle",
    "SessionKey",
    "SessionRecord",
    "Settings",
    "StepRecord",
    "XgrSuiteError",
    "analyze",
    "compare",
    "coverage",
    "explain",
    "explore",
    "load_settings",
    "mutate",
    "read_result",
    "run",
    "validate",
    "write_reports",
]

AnyPath: TypeAlias = str | PathLike[str]
_Report = TypeVar("_Report", Exploration, Mutation)


@collecting_rarely()
def run(
    *paths: AnyPath,
    keyword: str = "",
    mocks: Iterable[AnyPath] = (),
    allow_hosts: Iterable[str] = (),
    allow_commands: bool = False,
    out: AnyPath | None = None,
    password_file: AnyPath | None = None,
    network: str = "",
    rpc_url: str = "",
    explorer_url: str = "",
    yes: bool = False,
    jobs: int = 0,
    settings: Settings | None = None,
) -> ResultBundle:
    """Runs tests as `xgr-suite run` does. It prints nothing, but warns of what it does not read.

    A case that fails or cannot be run is in the result. `XgrSuiteError` is raised only if the run
    cannot begin. Without `yes`, it sends nothing to a chain that is not local, and refuses to send
    agents and models more requests than the setting `confirm_above`.
    """
    settings = _with_mocks(settings, mocks)
    settings.allow_hosts = [*settings.allow_hosts, *allow_hosts]
    selection = Selection.load(list(map(Path, paths)), settings).filter(keyword)
    session = Run(
        selection.cases,
        settings,
        _path(password_file),
        _path(out),
        network=NetworkChoice(network, rpc_url, explorer_url),
        allow_commands=allow_commands,
        selection=selection,
        confirm_traffic=partial(require_consent, settings=settings, yes=yes),
        # A worker that is not forked would run the caller's script again, if it has no guard.
        jobs=jobs or (0 if can_fork() else 1),
    )
    for notice in selection.scope.notices:
        warnings.warn(notice, stacklevel=3)
    results: list[CaseResult] = []
    with session:
        if session.preview and not session.preview.runner.target.is_local:
            session.preview.require_funds()
            if not yes:
                raise BadInputError("this run would spend real coins", remedy="Pass yes=True.")
        summary = session.execute(results.append)
    if summary.interrupted:
        raise KeyboardInterrupt
    order = {(case.file.as_posix(), case.number): n for n, case in enumerate(session.cases)}
    results.sort(key=lambda result: order[result.file, result.number])
    graphs = {key: graph for result in results for key, graph in result.graphs.items()}
    return ResultBundle(**dict(session.header), **dict(summary), graphs=graphs, cases=results)


def validate(*paths: AnyPath, settings: Settings | None = None) -> validation.Report:
    """Finds faults without running, as `xgr-suite validate` does."""
    return validation.validate(list(map(Path, paths)), settings or load_settings())


@collecting_rarely()
def explore(
    *paths: AnyPath,
    keyword: str = "",
    seed: int = 0,
    runs: int | None = None,
    invariants: AnyPath | None = None,
    save: AnyPath | None = None,
    link: bool = False,
    cover: AnyPath | None = None,
    out: AnyPath | None = None,
    mocks: Iterable[AnyPath] = (),
    password_file: AnyPath | None = None,
    settings: Settings | None = None,
    on_progress: Callable[[str, int, int], None] = lambda *_: None,
) -> Exploration:
    """Searches for faults as `xgr-suite explore` does, and prints nothing.

    `on_progress` is told the title of what is being searched, its runs and its faults so far.
    """
    from xgr_suite.explore.exploration import Explorer  # Hypothesis is slow to import
    from xgr_suite.explore.subjects import load_subjects

    settings = _with_mocks(settings, mocks)
    subjects = load_subjects(list(map(Path, paths)), settings, keyword, _path(invariants))
    require_outputs((_path(out), FileKind.EXPLORATION))
    explorer = Explorer(
        settings, seed, runs, _path(save), _path(cover), link, _path(password_file), on_progress
    )
    return _written(explorer.explore(subjects), out)


@collecting_rarely()
def mutate(
    *paths: AnyPath,
    keyword: str = "",
    out: AnyPath | None = None,
    mocks: Iterable[AnyPath] = (),
    password_file: AnyPath | None = None,
    settings: Settings | None = None,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> Mutation:
    """Tries the tests on mutants as `xgr-suite mutate` does, and prints nothing.

    `on_progress` is told how many mutants are done, and of how many.
    """
    from xgr_suite.explore import mutation

    settings = _with_mocks(settings, mocks)
    cases = select_cases(list(map(Path, paths)), settings, keyword)
    require_outputs((_path(out), FileKind.MUTATION))
    return _written(mutation.mutate(cases, settings, _path(password_file), on_progress), out)


def _path(path: AnyPath | None) -> Path | None:
    return Path(path) if path else None


def _with_mocks(settings: Settings | None, mocks: Iterable[AnyPath]) -> Settings:
    settings = (settings or load_settings()).model_copy()
    settings.mocks = [*settings.mocks, *map(Path, mocks)]
    return settings


def _written(report: _Report, out: AnyPath | None) -> _Report:
    if out:
        write_report(report, Path(out))
    if report.interrupted:
        raise KeyboardInterrupt
    return report


def explain(case: CaseResult) -> str:
    """The process trees, the checks that did not pass, and the cause."""
    lines = [explaining.headline(case), *explaining.explain(case, verbose=True)]
    return "\n".join(line.plain for line in lines)


class Devnet:
    """A private `xgr-suite node`, for testing code that talks to XGR. Use as a context manager."""

    def __init__(self, *, mocks: Iterable[AnyPath] = (), settings: Settings | None = None) -> None:
        self._settings = _with_mocks(settings, mocks)
        self._deployed: dict[str, tuple[DeployedPlan, Plan]] = {}
        self._operators: dict[str, Operator] = {}
        self._started: dict[SessionKey, Plan] = {}
        with ExitStack() as resources:
            surroundings = surroundings_of(self._settings)
            self.url = resources.enter_context(Node(self._settings.devnet, surroundings)).url
            """Serves JSON-RPC and the explorer's route."""
            self._choice = NetworkChoice(rpc_url=self.url)
            self._network = resources.enter_context(
                closing(RemoteNetwork(self._choice, self._settings))
            )
            self.chain_id = self._network.chain_id
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def address(self, alias: str) -> str:
        """The alias's account, funded."""
        bundle_id, dot, _ = alias.partition(".")
        if dot and nearest(bundle_id, self._deployed, cutoff=0.8):
            remedy = "Take the addresses of a bundle's contracts from what deploy() returns."
            raise BadInputError(f"{alias!r} names a contract, not an account", remedy=remedy)
        address = self._operator(alias).account.address
        self._network.fund([address])
        return address

    def deploy(
        self, path: AnyPath, *, owner: str = "owner", executors: Iterable[str] = ()
    ) -> dict[str, DeployedBundle]:
        """Deploys a bundle, plan or scenario file. Gives the addresses by bundle id."""
        cases = deployments.deployables([Path(path)], self._settings, owner, list(executors))
        with ExitStack() as resources:
            runner = open_chain(cases, self._settings, self._choice, None, resources)
            assert runner.reuse
            runner.reuse.records = runner.reuse.records.draft()
            for case in cases:
                case = deployments.with_network_contracts(case, runner)
                for key, deployed in deployments.deploy(runner, case).plans.items():
                    self._deployed[case.plans[key].bundle.id] = deployed, case.plans[key]
            return runner.reuse.records.record.bundles

    def start(
        self,
        bundle_id: str,
        payload: Mapping[str, Any] | None = None,
        *,
        by: str = "owner",
        at: str = "",
    ) -> SessionKey:
        """Starts a session, and returns once it has ended or come to wait."""
        if bundle_id not in self._deployed:
            problem = f"no bundle {bundle_id!r} has been deployed"
            raise BadInputError(problem, remedy=suggest(bundle_id, self._deployed))
        deployed, plan = self._deployed[bundle_id]
        at = plan.bundle.graph.start_at(at or plan.step_id, "at=")
        key = self._operator(by).start(deployed, at, dict(payload or {}), 0)
        self._started[key] = plan
        self.advance(0)
        return key

    def wake(
        self, session: SessionKey, step: str, payload: Mapping[str, Any] | None = None, *, by: str
    ) -> int:
        """Says how many processes were woken.

        Raises `XgrSuiteError` if it is denied, or if the session's graph has no such step.
        """
        caller = self._operator(by).account
        woken = sessions.wake_step(self._network, caller, session, step, dict(payload or {}))
        # A session that other code started is taken to be of a bundle that was deployed here.
        own = self._started.get(session)
        plans = [own] if own else [plan for _, plan in self._deployed.values()]
        steps = [name for plan in plans for name in plan.bundle.graph.structure]
        if not woken and steps and step not in steps:
            raise BadInputError(f"unknown step {step!r}", remedy=suggest(step, steps))
        return woken

    def advance(self, seconds: int) -> None:
        """Jumps the clock, running every step that falls due."""
        self._network.once("xgrsuite_advanceTime", seconds)

    def session(self, session: SessionKey) -> SessionRecord:
        """Its steps, once everything that is due has run."""
        self.advance(0)
        owners = {operator.account.address: operator for operator in self._operators.values()}
        if session.owner not in owners:
            raise BadInputError(f"{session.owner} is no alias here", remedy="Call address(alias).")
        return owners[session.owner].observe(session.session_id).sessions[0]

    def _operator(self, alias: str) -> Operator:
        if alias not in self._operators:
            refuse_keys([alias])
            self._operators[alias] = Operator(self._network, self._settings, alias, None)
        return self._operators[alias]

"""`mutate` from end to end: the tests run as they are, and then against each mistake."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.checks.verdicts import Check
from xgr_suite.errors import BadInputError
from xgr_suite.explore.exploration import offline
from xgr_suite.explore.model import LeftOut, Mutation
from xgr_suite.explore.mutants import Mistake, mistakes_in
from xgr_suite.formats import actions
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase
from xgr_suite.results.model import CaseResult
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.runner.connection import open_chain
from xgr_suite.secrets import Masker
from xgr_suite.settings import Settings
from xgr_suite.xdala.trace import OUR_FAULT

_FEWEST_PROCESSES = 200


@dataclass(eq=False)
class _Test:
    case: ChainCase
    steps: set[tuple[str, str]]
    """Those that it evaluates, with the fingerprint of their bundle."""
    bound: int
    """A mutant that makes more processes than this has begun to loop."""


def mutate(
    cases: Sequence[Case],
    settings: Settings,
    password_file: Path | None = None,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> Mutation:
    """`on_progress` is told how many mutants are done, and of how many."""
    for broken in (case for case in cases if isinstance(case, BrokenCase)):
        raise broken.error
    on_chain = [case for case in cases if isinstance(case, ChainCase)]
    report, tests = Mutation(cases=0), []
    settings = offline(settings).model_copy(update={"devnet": settings.devnet.model_copy()})
    with ExitStack() as resources:
        runner = open_chain(on_chain, settings, NetworkChoice(), password_file, resources)
        for case in on_chain:
            if isinstance(test := _as_written(case, runner), _Test):
                tests.append(test)
            else:
                report.left_out.append(test)
        if not tests:
            why = "".join(f"; {case.title}: {case.reason}" for case in report.left_out[:1])
            raise BadInputError(
                f"there is no passing test of a process to try mutants on{why}",
                remedy="Make `xgr-suite run` pass first, with mocks for every API.",
            )
        report.cases, passing = len(tests), [test.case for test in tests]
        # A bundle whose tests were all left out counts too: nothing catches its mutants.
        bundles = {p.bundle.fingerprint: p.bundle for case in on_chain for p in case.plans.values()}
        mistakes = [found for bundle in bundles.values() for found in mistakes_in(bundle, passing)]
        if not mistakes:
            raise BadInputError(
                "no mutant can be made: these processes have no condition, effect, wait or join",
                remedy="Name the tests of a process that has some.",
            )
        try:
            for mistake in mistakes:
                on_progress(len(report.mutants), len(mistakes))
                _judge(mistake, tests, runner)
                report.mutants.append(mistake.mutant)
        except KeyboardInterrupt:
            report.interrupted = True
    return Masker(secret for case in on_chain for secret in case.secrets).record(report)


def _as_written(case: ChainCase, runner: ChainRunner) -> _Test | LeftOut:
    """The test, or why it cannot serve."""
    if any(isinstance(action, actions.HandOver | actions.Converse) for action in case.actions):
        reason = "it would call a backend or an agent for every mutant"
        return LeftOut(title=case.title, file=case.file.as_posix(), reason=reason)
    if (result := runner.run(case)).status != "passed":
        reason = result.error.message if result.error else f"it is {result.status} as it is"
        file = case.file.as_posix()
        return LeftOut(title=case.title, file=file, reason=reason, status=result.status)
    steps = {
        (case.plans[session.plan].bundle.fingerprint, step.step_id)
        for session in result.sessions
        for step in session.steps
        if step.status == "done" or step.rules
    }
    bound = _processes(result) if result.halted else max(_FEWEST_PROCESSES, 4 * _processes(result))
    return _Test(case, steps, bound)


def _processes(result: CaseResult) -> int:
    return sum(len(session.steps) for session in result.sessions)


def _notices(mutated: ChainCase, runner: ChainRunner) -> bool:
    """An error counts if the mutant causes it, and not if anvil was lost or we failed.

    A gap in the test's world, such as a missing mock, is no check. There, another has to fail.
    """
    if (result := runner.run(mutated)).error:
        result = runner.run(mutated)
    if result.error and result.error.remedy == OUR_FAULT:
        return False
    if result.error and result.sessions:
        return any(c.status == "failed" and not _may_come_of_a_gap(c) for c in result.checks)
    return result.status != "passed"


def _may_come_of_a_gap(check: Check) -> bool:
    """Every case fails on a hard error or an endless retry, which an unanswered call brings on."""
    return (check.kind, check.expected) in (("status", "succeeded"), ("final", True))


def _judge(mistake: Mistake, tests: list[_Test], runner: ChainRunner) -> None:
    mutant = mistake.mutant
    where = {(mistake.bundle.fingerprint, step) for step in mistake.steps}
    reaching = [test for test in tests if test.steps & where]
    mutant.status = "survived" if reaching else "unreached"
    for test in reaching:
        runner.settings.devnet.max_processes = test.bound
        if _notices(mistake.make(test.case), runner):
            mutant.status, mutant.caught_by = "caught", test.case.title
            # The test that caught one mutant of a step is likely to catch the next.
            tests.insert(0, tests.pop(tests.index(test)))
            return

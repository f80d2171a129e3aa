"""Choices that one run makes for its conversations, and the traffic that they come to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from xgr_suite.checks.conversation_expectations import Dialog, Trials
from xgr_suite.checks.conversation_questions import questions
from xgr_suite.errors import BadInputError
from xgr_suite.formats.actions import Converse
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase, ConversationCase
from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.formats.sheets_schema import MAX_RUNS
from xgr_suite.results.model import TrialCount
from xgr_suite.settings import Settings


@dataclass(frozen=True, slots=True)
class AgentOptions:
    agent: str = ""
    """The profile to test, whatever the suites name."""
    throttle_ms: int = 0
    capture: bool = False
    """Leave the judge's questions for a recheck."""
    trials: Mapping[TrialCount, int] = field(default_factory=dict)
    """In place of each row's own counts."""


@dataclass(slots=True)
class Traffic:
    """Requests at most, apart from the rounds of a sandbox and the polls of a slow task."""

    rows: int = 0
    conversations: int = 0
    agent: int = 0
    judge: int = 0
    user: int = 0

    @property
    def total(self) -> int:
        return self.agent + self.judge + self.user


def talks(case: Case) -> list[Converse]:
    steps = case.actions if isinstance(case, ChainCase) else ()
    return [step for step in steps if isinstance(step, Converse)]


def dialogs(case: Case) -> Iterator[tuple[str, Dialog, int]]:
    """What the case will say: to which profile, and how many times."""
    if isinstance(case, ConversationCase) and case.is_on:
        yield case.agent, case.dialog, case.trials.count
    for talk in talks(case):
        yield talk.agent, talk.dialog, 1


def traffic(cases: Iterable[Case], is_judging: bool, is_simulating: bool) -> Traffic:
    total = Traffic()
    for _, dialog, runs in (entry for case in cases for entry in dialogs(case)):
        simulated = (dialog.max_turns - len(dialog.turns)) * is_simulating
        total.rows += 1
        total.conversations += runs
        total.agent += runs * (len(dialog.turns) + simulated)
        total.user += runs * simulated
        total.judge += runs * len(list(questions(dialog))) if is_judging else 0
    return total


def require_consent(traffic: Traffic, settings: Settings, yes: bool = False) -> None:
    if not yes and traffic.total > (most := settings.sheets.confirm_above):
        problem = f"a run of over {most} requests needs your consent"
        raise BadInputError(
            problem, remedy="Nothing was sent. Pass yes=True, or --xgr-yes to pytest."
        )


def campaigns_of(cases: Iterable[Case]) -> dict[str, Campaign]:
    plans = {c.file: c.campaign for c in cases if isinstance(c, ConversationCase) and c.campaign}
    return {file.as_posix(): plan for file, plan in plans.items()}


def probed(cases: Sequence[Case]) -> list[Case]:
    """The first row that is switched on, run once."""
    for case in cases:
        if isinstance(case, ConversationCase) and case.is_on:
            return [replace(case, trials=Trials(expected_failure=case.trials.expected_failure))]
        if isinstance(case, BrokenCase):
            return [case]
    raise BadInputError("there is no row to probe", remedy="Name a sheet with a row that is on.")


def require_rows(cases: Sequence[Case], counts: Mapping[TrialCount, int]) -> None:
    """Counts apply to rows. A case that would run once in spite of them must not seem to have."""
    if not counts:
        return
    remedy = "Leave out --repeat, --min-passes, --threads and --requests, or run the suites alone."
    for case in (case for case in cases if talks(case)):
        problem = "a scenario's `talk` step cannot be repeated"
        raise BadInputError(problem, place=str(case.file), remedy=remedy)
    if all(isinstance(case, ChainCase) for case in cases):
        raise BadInputError("only the rows of an agent suite can be repeated", remedy=remedy)


def with_trials(cases: Sequence[Case], counts: Mapping[TrialCount, int]) -> list[Case]:
    """The cases, with these counts in place of each row's own."""

    def changed(case: ConversationCase) -> ConversationCase:
        trials = replace(case.trials, **counts)  # type: ignore[arg-type]
        if not trials.min_passes <= trials.count <= MAX_RUNS:
            raise BadInputError(
                f"case {case.number} would run {trials.count:,} times",
                place=str(case.file),
                remedy=f"That must lie between its minimum of passes and {MAX_RUNS:,}.",
            )
        return replace(case, trials=trials)

    return [changed(c) if counts and isinstance(c, ConversationCase) else c for c in cases]

"""What the conversations of a run add up to: latency, tool calls, intents and flaky rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from xgr_suite.checks.conversation import percentile
from xgr_suite.checks.conversation_evidence import Conversation, Turn
from xgr_suite.checks.verdicts import Status
from xgr_suite.records import Record
from xgr_suite.results import wording
from xgr_suite.results.model import CaseResult


class Latency(Record):
    """The agent's own time for a turn. A turn with no reply has none."""

    turns: int
    median_ms: float
    p95_ms: float
    slowest_ms: float

    def __str__(self) -> str:
        median, p95, slowest = (
            wording.span(ms / 1000) for ms in (self.median_ms, self.p95_ms, self.slowest_ms)
        )
        return f"median {median}, p95 {p95}, slowest {slowest}"


class ToolUse(Record):
    name: str
    calls: int
    errors: int


class FlakyRow(Record):
    position: int
    title: str
    passed: int
    attempts: int


class AgentFigures(Record):
    names: list[str]
    conversations: int
    turns: int
    latency: Latency | None
    tools: list[ToolUse]
    intents: dict[str, dict[Status, int]]
    """The statuses of the rows that allow each intent, most failures first."""
    flaky: list[FlakyRow]

    @property
    def summary(self) -> str:
        counts = {"conversation": self.conversations, "turn": self.turns}
        amounts = ", ".join(wording.plural(count, noun) for noun, count in counts.items())
        return f"{', '.join(self.names)}: {amounts}" + (f"; {self.latency}" if self.latency else "")


def agent_figures(cases: Sequence[tuple[int, CaseResult]]) -> AgentFigures | None:
    """`cases` come with their positions. None if no case talked to an agent."""
    talks = [(position, case, case.conversation) for position, case in cases if case.conversation]
    if not talks:
        return None
    turns = list(turns_of(case for _, case, _ in talks))
    calls = [call for turn in turns for call in turn.tools or ()]
    errors = Counter(call.name for call in calls if call.error)
    intents: dict[str, Counter[Status]] = defaultdict(Counter)
    for _, case, talk in talks:
        for intent in talk.intents:
            intents[intent][case.status] += 1
    return AgentFigures(
        names=list(dict.fromkeys(talk.agent.name for _, _, talk in talks)),
        conversations=sum(len(talk.attempts) for _, _, talk in talks),
        turns=len(turns),
        latency=latency(case for _, case, _ in talks),
        tools=[
            ToolUse(name=name, calls=count, errors=errors[name])
            for name, count in Counter(call.name for call in calls).most_common()
        ],
        intents=dict(sorted(intents.items(), key=lambda intent: -intent[1]["failed"])),
        flaky=[
            FlakyRow(
                position=position,
                title=case.title,
                passed=sum(attempt.status == "passed" for attempt in talk.attempts),
                attempts=len(talk.attempts),
            )
            for position, case, talk in talks
            if talk.is_flaky
        ],
    )


def turns_of(cases: Iterable[CaseResult]) -> Iterator[Turn]:
    for case in cases:
        for attempt in case.conversation.attempts if case.conversation else ():
            yield from attempt.turns


def latency(cases: Iterable[CaseResult]) -> Latency | None:
    times = [turn.agent_ms for turn in turns_of(cases) if not turn.error]
    if not times:
        return None
    median, p95 = percentile(times, 50), percentile(times, 95)
    return Latency(turns=len(times), median_ms=median, p95_ms=p95, slowest_ms=max(times))


def telling_attempt(case: CaseResult) -> Conversation | None:
    """The first attempt that came out as its row did."""
    attempts = case.conversation.attempts if case.conversation else []
    alike = (attempt for attempt in attempts if attempt.status == case.status)
    return next(alike, attempts[0] if attempts else None)

"""What the conversations of a run add up to: latency, tool calls, intents and flaky rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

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


class AgentMeter:
    """Keeps only figures, so that a long run's replies need not be held."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}
        self._conversations = self._turns = 0
        self._times: list[float] = []
        self._calls: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._intents: dict[str, Counter[Status]] = defaultdict(Counter)
        self._flaky: list[FlakyRow] = []

    def add(self, position: int, case: CaseResult) -> None:
        if not (talk := case.conversation):
            return
        self._names[talk.agent.name] = None
        self._conversations += len(talk.attempts)
        self._times += _times([case])
        for turn in turns_of([case]):
            self._turns += 1
            for call in turn.tools or ():
                self._calls[call.name] += 1
                self._errors[call.name] += bool(call.error)
        for intent in talk.intents:
            self._intents[intent][case.status] += 1
        if talk.is_flaky:
            passed = sum(attempt.status == "passed" for attempt in talk.attempts)
            self._flaky.append(
                FlakyRow(
                    position=position, title=case.title, passed=passed, attempts=len(talk.attempts)
                )
            )

    def read(self) -> AgentFigures | None:
        """None if no case talked to an agent."""
        if not self._names:
            return None
        return AgentFigures(
            names=list(self._names),
            conversations=self._conversations,
            turns=self._turns,
            latency=_latency_of(self._times),
            tools=[
                ToolUse(name=name, calls=count, errors=self._errors[name])
                for name, count in self._calls.most_common()
            ],
            intents=dict(sorted(self._intents.items(), key=lambda intent: -intent[1]["failed"])),
            flaky=self._flaky,
        )


def turns_of(cases: Iterable[CaseResult]) -> Iterator[Turn]:
    for case in cases:
        for attempt in case.conversation.attempts if case.conversation else ():
            yield from attempt.turns


def latency(cases: Iterable[CaseResult]) -> Latency | None:
    return _latency_of(_times(cases))


def _times(cases: Iterable[CaseResult]) -> list[float]:
    return [turn.agent_ms for turn in turns_of(cases) if not turn.error]


def _latency_of(times: list[float]) -> Latency | None:
    if not times:
        return None
    median, p95 = percentile(times, 50), percentile(times, 95)
    return Latency(turns=len(times), median_ms=median, p95_ms=p95, slowest_ms=max(times))


def telling_attempt(case: CaseResult) -> Conversation | None:
    """The first attempt that came out as its row did."""
    attempts = case.conversation.attempts if case.conversation else []
    alike = (attempt for attempt in attempts if attempt.status == case.status)
    return next(alike, attempts[0] if attempts else None)

"""A run set against its campaign plan: the readiness gates, and the rows of each discipline."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from pydantic import Field
from rich.text import Text

from xgr_suite.checks.conversation import percentile
from xgr_suite.checks.conversation_evidence import Turn, tokens_in
from xgr_suite.checks.verdicts import Status, worst
from xgr_suite.formats.sheets_campaign import Campaign, Discipline, Levels
from xgr_suite.records import Record
from xgr_suite.results.columns import text_columns
from xgr_suite.results.explain import STATUS_STYLES
from xgr_suite.results.model import CaseResult
from xgr_suite.results.wording import printable

Verdict: TypeAlias = Literal["met", "warning", "exceeded", "unknown"]
_GATES = {
    "instruction_tokens": ("instruction size", " tokens"),
    "tools": ("tool count", ""),
    "context_tokens": ("context size", " tokens"),
    "p95_ms": ("p95 of a turn", " ms"),
    "retries": ("retries in a turn", ""),
}
_LOOKS_LIKE: dict[Verdict, Status] = {
    "met": "passed",
    "warning": "pending",
    "exceeded": "failed",
    "unknown": "skipped",
}
Table: TypeAlias = tuple[Sequence[str], list[tuple[Status, Sequence[str]]]]
"""A heading, and rows with the status whose colour their second cell takes."""


class Reading(Record):
    gate: str
    verdict: Verdict
    actual: float | None
    unit: str
    levels: Levels
    case: str
    """The title of the row in which it was highest, if rows differ in it."""

    @property
    def shortfall(self) -> Status | None:
        """What it makes of the run. A limit that could not be measured has not been kept."""
        if self.verdict == "unknown" and self.levels.max is not None:
            return "pending"
        return "failed" if self.verdict == "exceeded" else None

    @property
    def cells(self) -> list[str]:
        levels = {"warn above": self.levels.warn, "at most": self.levels.max}
        limits = ", ".join(f"{word} {n:,}" for word, n in levels.items() if n is not None)
        actual = "" if self.actual is None else f"{round(self.actual, 1):,.10g}{self.unit}"
        return [self.gate, self.verdict, actual, limits, self.case * (self.verdict != "met")]


class Outcome(Record):
    name: str
    plan: Discipline | None
    """None for a type of row that the plan does not cover."""
    counts: dict[Status, int]

    @property
    def cells(self) -> list[str]:
        ran = ", ".join(f"{self.counts[s]:,} {s}" for s in STATUS_STYLES if s in self.counts)
        if not (plan := self.plan):
            return [self.name, ran, "", "(not in the plan)"]
        idle = "manual" if plan.mode == "manual" else "no row ran"
        return [self.name, ran or idle, plan.owner or "nobody", plan.acceptance]


class Readiness(Record):
    files: list[str]
    gates: list[Reading]
    disciplines: list[Outcome]
    has_run: bool = Field(True, exclude=True)

    @property
    def title(self) -> str:
        return f"Readiness of {', '.join(self.files)}"

    @property
    def tables(self) -> list[Table]:
        """What every report shows."""
        tables: list[Table] = [
            (
                ("Gate", "Verdict", "Measured", "Limit", "Highest in"),
                [(_LOOKS_LIKE[gate.verdict], gate.cells) for gate in self.gates],
            ),
            (
                ("Discipline", "Rows", "Owner", "Acceptance"),
                [(worst(one.counts), one.cells) for one in self.disciplines],
            ),
        ]
        return [table for table in tables if table[1]]


class _Gauges:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.files = campaign, list[str]()
        self._highest: dict[str, tuple[float, str]] = {}
        self._agent_ms = array("d")
        self._rows: dict[str, Counter[Status]] = defaultdict(Counter)

    def add(self, case: CaseResult) -> None:
        if case.status != "skipped":
            self._rows[case.discipline][case.status] += 1
        if not (talk := case.conversation):
            return
        self._note("instruction_tokens", talk.instruction_tokens, "")
        self._note("tools", talk.tool_count, "")
        for attempt in talk.attempts:
            said = sum(map(_tokens_of, attempt.turns))
            self._note("context_tokens", talk.opening_tokens + said, case.title)
            self._note("retries", max(map(_retries, attempt.turns), default=None), case.title)
            self._agent_ms.extend(turn.agent_ms for turn in attempt.turns if not turn.error)

    def _note(self, gate: str, value: float | None, title: str) -> None:
        if value is not None and value > self._highest.get(gate, (-1, ""))[0]:
            self._highest[gate] = value, title

    def readiness(self) -> Readiness:
        self._note("p95_ms", percentile(self._agent_ms, 95) if self._agent_ms else None, "")
        planned = self.campaign.applying
        names = dict.fromkeys([*planned, *sorted(filter(None, self._rows))])
        outcomes = [Outcome(name=n, plan=planned.get(n), counts=self._rows[n]) for n in names]
        if planned and self._rows[""]:
            outcomes.append(Outcome(name="no testType", plan=None, counts=self._rows[""]))
        return Readiness(
            files=self.files,
            gates=list(self._readings()),
            disciplines=outcomes,
            has_run=bool(self._agent_ms),
        )

    def _readings(self) -> Iterator[Reading]:
        for name, (gate, unit) in _GATES.items():
            if levels := getattr(self.campaign.gates, name):
                actual, case = self._highest.get(name, (None, ""))
                verdict = _verdict(actual, levels)
                yield Reading(
                    gate=gate, verdict=verdict, actual=actual, unit=unit, levels=levels, case=case
                )


def _verdict(actual: float | None, levels: Levels) -> Verdict:
    if actual is None:
        return "unknown"
    if levels.max is not None and actual > levels.max:
        return "exceeded"
    return "warning" if levels.warn is not None and actual > levels.warn else "met"


def _tokens_of(turn: Turn) -> int:
    calls = [(call.name, call.arguments, call.result or call.error) for call in turn.tools or ()]
    return tokens_in(turn.user, *turn.texts, calls, [source.text for source in turn.sources or ()])


def _retries(turn: Turn) -> int:
    """Requests that were sent again, and tool calls that the agent repeated after an error."""
    failed, repeats = list[object](), 0
    for call in turn.tools or ():
        repeats += (call.name, call.arguments) in failed
        failed += [(call.name, call.arguments)] * bool(call.error)
    return turn.resends + repeats


class ReadinessMeter:
    """Keeps only figures, so that a long run need not hold its results."""

    def __init__(self, campaigns: Mapping[str, Campaign]) -> None:
        self._by_plan: dict[str, _Gauges] = {}
        self._by_file: dict[str, _Gauges] = {}
        self.follow(campaigns)

    def follow(self, campaigns: Mapping[str, Campaign]) -> None:
        for file, campaign in campaigns.items():  # suites that share a plan are read together
            gauges = self._by_plan.setdefault(campaign.model_dump_json(), _Gauges(campaign))
            gauges.files += [file] * (file not in self._by_file)
            self._by_file[file] = gauges

    def add(self, case: CaseResult) -> None:
        if gauges := self._by_file.get(case.file):
            gauges.add(case)

    def read(self) -> list[Readiness]:
        return [one for gauges in self._by_plan.values() if (one := gauges.readiness()).tables]


def readiness_of(campaigns: Mapping[str, Campaign], cases: Iterable[CaseResult]) -> list[Readiness]:
    meter = ReadinessMeter(campaigns)
    for case in cases if campaigns else ():  # a large run's cases are read from disk
        meter.add(case)
    return meter.read()


def readiness_lines(readings: Sequence[Readiness]) -> Iterator[Text]:
    for readiness in readings:
        yield from (Text(), Text(printable(readiness.title), "bold"))
        for heading, rows in readiness.tables:
            yield from text_columns(heading, [(STATUS_STYLES[s], cells) for s, cells in rows])

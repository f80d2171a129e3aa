"""The result bundle. Its JSON Schema is made from these models."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final, Literal

from pydantic import Field, field_serializer

from xgr_suite.checks.conversation_evidence import ConversationEvidence
from xgr_suite.checks.evidence import ChainEvidence, Graph, SessionRecord
from xgr_suite.checks.verdicts import Check, Status, worst
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.records import Record
from xgr_suite.xdala.fidelity import FidelityNote

RESULT_KIND: Final = "xgr-suite.result"
RESULT_VERSION: Final = 1
_EXIT_CODES: dict[Status, int] = {"passed": 0, "failed": 1, "pending": 1, "error": 2, "skipped": 2}


class Problem(Record):
    """Why a case could not be run."""

    message: str
    place: str = ""
    remedy: str = ""

    @classmethod
    def of(cls, error: XgrSuiteError, place: str = "") -> "Problem":
        return cls(message=error.message, place=error.place or place, remedy=error.remedy)


class CaseResult(ChainEvidence):
    id: str
    """Unique within its file."""
    title: str
    file: str
    number: int
    """Its position in its file, from 1."""
    status: Status
    duration_ms: float
    checks: list[Check]
    sessions: list[SessionRecord]
    conversation: ConversationEvidence | None = None
    """What was said, in a case that talks to an agent."""
    discipline: str = ""
    """The part of a campaign plan that a row belongs to."""
    fingerprint: str = ""
    """A digest of the test and of what it ran against, by which `--resume` knows it again."""
    plan_checks: list[Check] = Field(default_factory=list)
    """The checks of embedded plans that a scenario's own asserts replace. They decide nothing."""
    causes: list[str] = Field(default_factory=list)
    """Why it did not pass, earliest first."""
    error: Problem | None = None
    notes: list[str] = Field(default_factory=list)
    fidelity: list[FidelityNote] = Field(default_factory=list)
    graphs: dict[str, Graph] = Field(default_factory=dict, exclude=True)
    """Stored once for the whole bundle, and given back to each case on reading."""

    @property
    def is_row(self) -> bool:
        """Whether it is a row of an agent suite, rather than a scenario."""
        return self.conversation is not None and not self.observations


def with_graphs(case: CaseResult, graphs: dict[str, Graph]) -> CaseResult:
    case.graphs = {key: graphs[key] for key in graphs.keys() & {s.graph for s in case.sessions}}
    return case


class Shard(Record):
    index: int = Field(ge=1)
    count: int = Field(ge=1, le=999_999)
    suite: str
    """A digest of all the cases that were split."""


class RunHeader(Record):
    kind: Literal["xgr-suite.result"]
    version: Literal[1]
    run_id: str
    started_at: str
    tool: str
    network: str
    development_accounts: list[str] = Field(default_factory=list)
    shard: Shard | None = None
    campaigns: dict[str, Campaign] = Field(default_factory=dict)
    """The plan of each suite that has one, by its file."""


class Gate(Record):
    """The share of conversation rows that had to pass, and the share that did, in percent."""

    required: float
    actual: float
    met: bool


class RunSummary(Record):
    status: Status
    counts: dict[Status, int]
    duration_ms: float
    interrupted: bool = False
    gate: Gate | None = None

    @classmethod
    def of(cls, statuses: Iterable[Status], duration_ms: float, interrupted: bool) -> "RunSummary":
        counts = Counter(statuses)
        # An interrupted run says nothing about the cases that it did not reach.
        status = worst([*counts, "pending"] if interrupted else counts)
        return cls(status=status, counts=counts, duration_ms=duration_ms, interrupted=interrupted)

    def gated(self, required: float | None, rows: Counter[Status]) -> "RunSummary":
        """Forgives failed conversation rows if enough passed, and nothing else."""
        if required is None or not (ran := rows.total() - rows["skipped"]):
            return self
        others = Counter(self.counts)
        if met := rows["passed"] * 100 >= required * ran:
            others -= Counter({"failed": rows["failed"]})
        status = worst([*others, "pending"] if self.interrupted else others)
        gate = Gate(required=required, actual=rows["passed"] * 10_000 // ran / 100, met=met)
        return self.model_copy(update={"status": status, "gate": gate})

    def forgives(self, case: CaseResult) -> bool:
        return bool(self.gate and self.gate.met) and case.is_row and case.status == "failed"

    @property
    def exit_code(self) -> int:
        return 130 if self.interrupted else _EXIT_CODES[self.status]


class ResultBundle(RunSummary, RunHeader):
    graphs: dict[str, Graph]
    cases: Sequence[CaseResult]

    @field_serializer("cases")
    def _as_list(self, cases: Sequence[CaseResult]) -> list[CaseResult]:
        return list(cases)

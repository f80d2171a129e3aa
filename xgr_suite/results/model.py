"""The result bundle. Its JSON Schema is made from these models."""

from collections.abc import Sequence
from typing import Final, Literal, TypeAlias

from pydantic import Field, field_serializer

from xgr_suite.checks.conversation import is_unforgivable
from xgr_suite.checks.conversation_evidence import ConversationEvidence
from xgr_suite.checks.evidence import ChainEvidence, Graph, SessionRecord
from xgr_suite.checks.verdicts import Check, Status
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.records import Record
from xgr_suite.xdala.fidelity import FidelityNote

TrialCount: TypeAlias = Literal["threads", "requests", "repeats", "min_passes"]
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
    inputs: dict[str, str] = Field(default_factory=dict)
    """A digest of each thing that its evidence came from, such as its variables or its agent."""
    fingerprint: str = ""
    """A digest of those and of all that it was held to. The verdict stands while this does."""
    is_masked: bool = False
    """A secret was replaced by `***` somewhere in it."""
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

    @property
    def is_forgivable(self) -> bool:
        """Whether it is a failed row that a minimum pass rate may make up for."""
        is_strict = self.discipline == "safety" or any(map(is_unforgivable, self.checks))
        return self.status == "failed" and self.is_row and not is_strict


def with_graphs(case: CaseResult, graphs: dict[str, Graph]) -> CaseResult:
    case.graphs = {key: graphs[key] for key in graphs.keys() & {s.graph for s in case.sessions}}
    return case


class Shard(Record):
    index: int = Field(ge=1)
    count: int = Field(ge=1, le=999_999)
    suite: str
    """A digest of the fingerprints of all the cases that were split."""


class Scope(Record):
    """Which cases a run was asked for."""

    paths: list[str]
    filters: list[str] = Field(default_factory=list)
    """The options that left some of their cases out, such as `-k refund`."""
    notices: list[str] = Field(default_factory=list)
    """The files and columns there that were not read, each with its reason."""


class Overrides(Record):
    """The options that a run had on top of the project's settings. A recheck has them too."""

    mocks: list[str] = Field(default_factory=list)
    allow_hosts: list[str] = Field(default_factory=list)
    unreachable: list[str] = Field(default_factory=list)
    max_processes: int = 0
    strict_fidelity: bool = False
    agent: str = ""
    judge: str = ""
    trials: dict[TrialCount, int] = Field(default_factory=dict)


class RunHeader(Record):
    kind: Literal["xgr-suite.result"]
    version: Literal[1]
    run_id: str
    started_at: str
    tool: str
    network: str
    development_accounts: list[str] = Field(default_factory=list)
    scope: Scope | None = None
    """None in a result of release 0.1.0, which does not tell."""
    overrides: Overrides = Field(default_factory=Overrides)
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
    not_run: int = 0
    """How many of its cases it did not get to, as after `--fail-fast`."""
    gate: Gate | None = None
    unmet_gates: dict[str, Status] = Field(default_factory=dict)
    """A campaign's limits that were exceeded, which is `failed`, or could not be measured."""

    @property
    def is_cut_short(self) -> bool:
        return self.interrupted or self.not_run > 0

    def forgives(self, case: CaseResult) -> bool:
        return bool(self.gate and self.gate.met) and case.is_forgivable

    @property
    def exit_code(self) -> int:
        return 130 if self.interrupted else _EXIT_CODES[self.status]


class ResultBundle(RunSummary, RunHeader):
    graphs: dict[str, Graph]
    cases: Sequence[CaseResult]

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert` on it can fail."""
        return self.status == "passed"

    @field_serializer("cases")
    def _as_list(self, cases: Sequence[CaseResult]) -> list[CaseResult]:
        return list(cases)

"""The result bundle. Its JSON Schema is made from these models."""

from collections import Counter
from collections.abc import Iterable
from typing import Final, Literal

from pydantic import Field

from xgr_suite.checks.conversation_evidence import ConversationEvidence
from xgr_suite.checks.evidence import ChainEvidence, Graph, SessionRecord
from xgr_suite.checks.verdicts import Check, Status, worst
from xgr_suite.errors import XgrSuiteError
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
    plan_checks: list[Check] = Field(default_factory=list)
    """The checks of embedded plans that a scenario's own asserts replace. They decide nothing."""
    causes: list[str] = Field(default_factory=list)
    """Why it did not pass, earliest first."""
    error: Problem | None = None
    notes: list[str] = Field(default_factory=list)
    fidelity: list[FidelityNote] = Field(default_factory=list)
    graphs: dict[str, Graph] = Field(default_factory=dict, exclude=True)
    """Stored once for the whole bundle, and given back to each case on reading."""


class RunHeader(Record):
    kind: Literal["xgr-suite.result"]
    version: Literal[1]
    run_id: str
    started_at: str
    tool: str
    network: str
    development_accounts: list[str] = Field(default_factory=list)


class RunSummary(Record):
    status: Status
    counts: dict[Status, int]
    duration_ms: float
    interrupted: bool = False

    @classmethod
    def of(cls, statuses: Iterable[Status], duration_ms: float, interrupted: bool) -> "RunSummary":
        counts = Counter(statuses)
        # An interrupted run says nothing about the cases that it did not reach.
        status = worst([*counts, "pending"] if interrupted else counts)
        return cls(status=status, counts=counts, duration_ms=duration_ms, interrupted=interrupted)

    @property
    def exit_code(self) -> int:
        return 130 if self.interrupted else _EXIT_CODES[self.status]


class ResultBundle(RunSummary, RunHeader):
    graphs: dict[str, Graph]
    cases: list[CaseResult]

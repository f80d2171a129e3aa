"""Why a step went as it did. XGR's receipts hold none of this; it is what we add."""

from typing import Any

from pydantic import Field

from xgr_suite.records import Json, Record
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.rule import RuleType


class RuleVerdict(Record):
    expression: str
    type: RuleType = "validate"
    result: bool


class ApiExchange(Record):
    name: str
    method: str
    url: str
    headers: dict[str, str] = Field(default_factory=dict)
    body: str = ""
    status: int | None = None
    error: str = ""


class InnerCall(Record):
    to: str
    function: str = ""
    arguments: list[Any] = Field(default_factory=list)
    value: str = "0"
    gas_limit: int = 0
    reverted: bool = False
    reason: str = ""


class WakeAttempt(Record):
    """One wake-up, recorded on the step that sent it and on each process that it aimed at."""

    caller: str
    sender: str = ""
    """The step that sent it; empty for a wake-up over RPC."""
    owner: str
    session_id: str
    step_id: str
    at: int
    woken: list[str] = Field(default_factory=list)
    problem: str = ""


class Gap(Record):
    """Something that the step reached for and the test's world does not have."""

    message: str
    remedy: str


class Trace(Record):
    causes: list[str] = Field(default_factory=list)
    """Why the step is invalid or aborted."""
    remarks: list[str] = Field(default_factory=list)
    """What else went other than written, such as a default that stood in for a failed call."""
    rules: list[RuleVerdict] = Field(default_factory=list)
    requests: list[ApiExchange] = Field(default_factory=list)
    call: InnerCall | None = None
    wake_ups_sent: list[WakeAttempt] = Field(default_factory=list)
    wake_ups_received: list[WakeAttempt] = Field(default_factory=list)
    output: Json = Field(default_factory=dict)
    gaps: list[Gap] = Field(default_factory=list)
    fidelity: list[FidelityNote] = Field(default_factory=list)

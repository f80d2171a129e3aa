"""Why a step went as it did. XGR's receipts hold none of this; it is what we add."""

import traceback
from pathlib import PurePath
from typing import Any, Self

from pydantic import Field

from xgr_suite.errors import XgrSuiteError
from xgr_suite.records import Json, Record
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.rule import RuleType

OUR_FAULT = "This says nothing about your process. Please report it, with the step's rule."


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
    """Why a step proves nothing: the test's world lacks what it reached for, or we failed in it."""

    message: str
    remedy: str

    @classmethod
    def of_failure(cls, error: Exception) -> Self:
        """It leaves out a foreign exception's text, which may quote a secret."""
        if isinstance(error, XgrSuiteError):
            return cls(message=error.message, remedy=error.remedy or OUR_FAULT)
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "xgr_suite" in frame.filename] or frames
        where = f"{PurePath(own[-1].filename).name}:{own[-1].lineno}"
        message = f"xgr-suite itself failed ({type(error).__name__} at {where})"
        return cls(message=message, remedy=OUR_FAULT)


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

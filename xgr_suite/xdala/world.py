"""What the engine needs from outside. The devnet gives it a chain; tests give it dictionaries."""

from dataclasses import dataclass
from typing import Protocol

from xgr_suite.xdala.receipts import Call, StepTransaction


@dataclass(frozen=True, slots=True)
class HttpRequest:
    method: str
    url: str
    headers: dict[str, str]
    body: str
    timeout_ms: int


@dataclass(frozen=True, slots=True)
class HttpReply:
    status: int = 0
    body: bytes = b""
    elapsed_ms: int = 0
    """Time on the engine's clock, which real calls do not advance."""
    error: str = ""
    """Why there is no answer, if there is none."""
    location: str = ""


@dataclass(frozen=True, slots=True)
class CallOutcome:
    succeeded: bool
    gas_used: int
    reason: str = ""


class Sources(Protocol):
    """What a step may consult. Reads and calls raise `CallFailedError` or its `GapError`."""

    def read(self, to: str, data: bytes, rpc: str = "") -> bytes: ...

    def fetch(self, request: HttpRequest) -> HttpReply: ...

    def require_code(self, address: str) -> None:
        """Raises `GapError` where there is none and the test has not said so."""


class Ledger(Protocol):
    """Where steps take effect."""

    @property
    def gas_price(self) -> int: ...

    def balance(self, address: str) -> int: ...

    def rehearse(self, owner: str, call: Call) -> CallOutcome:
        """What the call would do now. Nothing is changed."""

    def submit(self, transaction: StepTransaction) -> None:
        """Records the step, makes its call and moves its fee."""

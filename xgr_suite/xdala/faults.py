"""The ways in which evaluating a step, or a request to the engine, can go wrong."""

from collections.abc import Iterable

from xgr_suite.errors import ChainError, XgrSuiteError


class HardError(Exception):
    """Aborts the process: no branch, no children, no receipt. No default hides it."""


class EvaluationError(Exception):
    """A value cannot be computed or cast. Hard, except in a read or an extract."""


class MissingKeysError(Exception):
    """Something names a key that has no value. Never hard."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(names)
        listed = ", ".join(f"[{name}]" for name in self.names)
        super().__init__(f"{listed} {'has' if len(self.names) == 1 else 'have'} no value")


class CallFailedError(Exception):
    """A contract read or an API call gave no usable answer."""


class GapError(CallFailedError):
    """The call failed only because the test's world lacks its other end."""

    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message)
        self.remedy = remedy


class ChainLostError(ChainError):
    """The chain itself is gone, so no step can go on. Any other failure ends only its step."""


class RefusedError(XgrSuiteError):
    """The engine turned down a request: a start, a wake-up, a kill or a listing."""

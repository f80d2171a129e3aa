"""The parameters of `xgr_*` calls, read as leniently as XGR's node reads them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xgr_suite.chain.rpc import RpcError
from xgr_suite.records import Json
from xgr_suite.xdala.casts import XrcType, cast, is_absent
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.permits import Permit, fold_keys, verify_permit, whole_number

INVALID_PARAMS = -32602


def invalid(problem: str) -> RpcError:
    return RpcError(INVALID_PARAMS, f"Invalid Params: {problem}")


class Params:
    """Each getter takes a default; without one the parameter is required."""

    def __init__(self, given: Any, positional: tuple[str, ...] = ()) -> None:
        if isinstance(given, list) and not (len(given) == 1 and isinstance(given[0], dict)):
            given = dict(zip(positional, given, strict=False))
        try:
            self._values = fold_keys(given[0] if isinstance(given, list) else given)
        except TypeError:
            raise invalid("params must be a list that holds one object") from None

    def has(self, name: str) -> bool:
        return not is_absent(self._values.get(name.lower()))

    def raw(self, name: str, default: Any = None) -> Any:
        if self.has(name):
            return self._values[name.lower()]
        if default is None:
            raise invalid(f"{name} is missing")
        return default

    def text(self, name: str, default: str | None = None) -> str:
        return str(self._cast(name, "string", default))

    def address(self, name: str, default: str | None = None) -> str:
        return str(self._cast(name, "address", default)).lower()

    def word(self, name: str, default: str | None = None) -> str:
        """32 bytes of hex, with or without 0x."""
        if default is not None and not self.has(name):
            return default
        prefixed = Params({name: "0x" + self.text(name).lower().removeprefix("0x")})
        return str(prefixed._cast(name, "bytes32", None))

    def listing(self, name: str) -> list[Any]:
        if not isinstance(value := self.raw(name, []), list):
            raise invalid(f"{name} must be a list")
        return value

    def flag(self, name: str) -> bool:
        return bool(self._cast(name, "bool", False))

    def number(self, name: str, default: int | None = None) -> int:
        try:
            return whole_number(self.raw(name, default))
        except (EvaluationError, ValueError):
            raise invalid(f"{name} must be a whole number") from None

    def document(self, name: str) -> Json:
        if not isinstance(value := self.raw(name, {}), dict):
            raise invalid(f"{name} must be an object")
        return value

    def _cast(self, name: str, kind: XrcType, default: Any) -> Any:
        if default is not None and not self.has(name):
            return default
        try:
            return cast(self.raw(name), kind)
        except EvaluationError as error:
            raise invalid(f"{name}: {error}") from None


@dataclass(frozen=True, slots=True)
class Gatekeeper:
    chain_id: int
    clock: Callable[[], int]

    def permit(self, params: Params, *kinds: str, name: str = "permit") -> Permit:
        return verify_permit(params.raw(name), kinds, self.chain_id, self.clock())

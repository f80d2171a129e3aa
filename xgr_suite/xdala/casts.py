"""The fourteen XRC types, and what each accepts."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any, Literal, TypeAlias

from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import (
    Address,
    Dec,
    Int256,
    Uint,
    Uint256,
    exact_number,
    in_range,
    is_address,
    is_number,
    show,
    to_text,
)

XrcType: TypeAlias = Literal[
    "string",
    "bool",
    "int64",
    "uint64",
    "timestamp_ms",
    "duration_ms",
    "int256",
    "uint256",
    "double",
    "decimal",
    "uuid",
    "address",
    "bytes",
    "bytes32",
]

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_DOUBLE_DIGITS = 15  # a double gives back any decimal of this many digits unchanged


def cast(value: Any, xrc_type: XrcType) -> Any:
    """`value` as `xrc_type`, in the form that expressions see."""
    try:
        return _CASTS[xrc_type](value)
    except EvaluationError as error:
        raise EvaluationError(f"cannot cast {show(value)} to {xrc_type}: {error}") from None


def is_absent(value: Any) -> bool:
    """Empty values count as not given. Zero and false are values."""
    return value is None or (isinstance(value, str | list | dict) and not value)


def to_integer(value: Any) -> int:
    """A whole number of any size, never rounded."""
    if isinstance(value, str) and _INTEGER.fullmatch(value):
        return int(value)
    if is_number(value) and isinstance(value, int):
        return int(value)
    number = exact_number(value) if is_number(value) else None
    if number is None or not number.is_finite() or number != number.to_integral_value():
        raise EvaluationError("it is not a whole number")
    if isinstance(value, float) and abs(value) >= 2**53 and _digits(number) > _DOUBLE_DIGITS:
        raise EvaluationError("a double this large has lost digits; pass it as a decimal string")
    return int(number)


def _digits(number: Decimal) -> int:
    return len(number.normalize().as_tuple().digits)


def _integer(kind: type[int], value: Any) -> int:
    return in_range(kind, to_integer(value))


def _string(value: Any) -> str:
    if value is None or isinstance(value, list | dict):
        raise EvaluationError("it is not a scalar")
    return to_text(value)


def _bool(value: Any) -> bool:
    if isinstance(value, bool) or is_number(value):
        return bool(value)
    if value in ("true", "false"):
        return bool(value == "true")
    raise EvaluationError('it is not true, false, "true", "false" or a number')


def _number(value: Any) -> Decimal:
    number = exact_number(value)
    if number is None or not number.is_finite():
        has_commas = isinstance(value, str) and exact_number(value.replace(",", "")) is not None
        hint = "; write a decimal point, and no commas" if has_commas else ""
        raise EvaluationError(f"it is not a number{hint}")
    return number


def _double(value: Any) -> float:
    number = float(_number(value))
    if math.isinf(number):
        raise EvaluationError("it overflows double")
    return number


def _decimal(value: Any) -> Dec:
    _number(value)
    return Dec(to_text(value))


def _address(value: Any) -> Address:
    if not is_address(value):
        raise EvaluationError("it is not 0x and 40 hex digits")
    return Address(value)


def _shaped(pattern: str, shape: str) -> Callable[[Any], str]:
    matches = re.compile(pattern).fullmatch

    def check(value: Any) -> str:
        text = to_text(value) if isinstance(value, bytes) else value
        if not isinstance(text, str) or not matches(text):
            raise EvaluationError(f"it is not {shape}")
        return str(text)

    return check


_CASTS: dict[XrcType, Callable[[Any], Any]] = {
    "string": _string,
    "bool": _bool,
    "int64": partial(_integer, int),
    "uint64": partial(_integer, Uint),
    "timestamp_ms": partial(_integer, Uint),
    "duration_ms": partial(_integer, Uint),
    "int256": partial(_integer, Int256),
    "uint256": partial(_integer, Uint256),
    "double": _double,
    "decimal": _decimal,
    "uuid": _shaped(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "a canonical UUID"),
    "address": _address,
    "bytes": _shaped(r"0x(?:[0-9a-fA-F]{2})*", "0x and an even number of hex digits"),
    "bytes32": _shaped(r"0x[0-9a-fA-F]{64}", "0x and 64 hex digits"),
}

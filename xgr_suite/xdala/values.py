"""Values as expressions see them, and their JSON and text forms.

Plain `int` is CEL's int64. The subclasses only tag a value with its type; they never wrap around.
"""

import json
import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Self

from xgr_suite.xdala import limits
from xgr_suite.xdala.faults import EvaluationError

ZERO_ADDRESS = "0x" + "0" * 40
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")
# The exponent is bounded, so that text cannot ask for a number with a billion digits.
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")


class Uint(int):
    """CEL's uint64."""


class Uint256(int):
    """Exact in expressions, a decimal string in JSON."""


class Int256(int):
    """Exact in expressions, a decimal string in JSON."""


class Address(str):
    """Text that equals the same address in any letter case."""


class Dec(Decimal):
    """An exact decimal that remembers how it was spelled."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        value = super().__new__(cls, spelling)
        value.spelling = spelling
        return value


INTEGER_RANGES: dict[type[int], range] = {
    int: range(-(2**63), 2**63),
    Uint: range(2**64),
    Int256: range(-(2**255), 2**255),
    Uint256: range(2**256),
}
NUMBER_TYPES: frozenset[type] = frozenset({*INTEGER_RANGES, float, Dec})
TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "bool",
    int: "int",
    Uint: "uint",
    Int256: "int256",
    Uint256: "uint256",
    float: "double",
    Dec: "decimal",
    str: "string",
    Address: "string",
    bytes: "bytes",
    list: "list",
    dict: "map",
    datetime: "timestamp",
    timedelta: "duration",
}


def is_number(value: Any) -> bool:
    return type(value) in NUMBER_TYPES


def is_address(value: Any) -> bool:
    return isinstance(value, str) and _ADDRESS.fullmatch(value) is not None


def type_name(value: Any) -> str:
    return TYPE_NAMES.get(type(value), "type")


def in_range(kind: type[int], value: int) -> int:
    bounds = INTEGER_RANGES[kind]
    if not bounds.start <= value < bounds.stop:
        raise EvaluationError(f"{int(value)} overflows {TYPE_NAMES[kind]}")
    return kind(value)


def exact_number(value: Any) -> Decimal | None:
    """A number or numeric text as an exact decimal. A double counts as the digits it prints."""
    if type(value) is float:
        return Decimal(repr(value))
    if is_number(value) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return Decimal(value)
    return None


def to_json(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if kind is str or kind is bool or kind is int or value is None:
        return value
    match value:
        case Uint256() | Int256():
            return str(int(value))
        case Uint():
            return int(value)
        case float() if not math.isfinite(value):
            raise EvaluationError(f"the result is {value}, which JSON cannot hold")
        case float():
            return value
        case Dec():
            return value.spelling
        case bytes():
            return "0x" + value.hex()
        case list() | dict() if depth >= limits.VALUE_DEPTH:
            raise EvaluationError(f"the value nests deeper than {limits.VALUE_DEPTH} levels")
        case list():
            return [to_json(item, depth + 1) for item in value]
        case dict():
            return {to_text(key): to_json(item, depth + 1) for key, item in value.items()}
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
        case timedelta():
            return to_text(value.total_seconds()) + "s"
    return str(value)


def to_text(value: Any) -> str:
    """A value as a template prints it: text as it is, anything else as JSON."""
    plain = to_json(value)
    if isinstance(plain, str):
        return plain
    if isinstance(plain, float) and 1e-6 <= abs(plain or 1) < 1e21:
        return format(Decimal(repr(plain)).normalize(), "f")
    return compact_json(plain)


def compact_json(value: Any) -> str:
    return _COMPACT.encode(value)


def show(value: Any) -> str:
    """A value for a message. Text is quoted, so that "5" and 5 can be told apart."""
    if isinstance(value, Dec):
        return value.spelling
    if is_number(value):
        return repr(value) if isinstance(value, float) else str(int(value))
    return _SPACED.encode(value)


def coins(wei: int) -> str:
    return f"{wei / 1e18:,.6f}".rstrip("0").removesuffix(".") + " XGR"


def span(seconds: float) -> str:
    """`3725` as `1h 2m 5s`."""
    if seconds < 1:
        return f"{seconds * 1000:.0f}ms" if seconds else "0s"
    if seconds < 60:
        return f"{seconds:.3g}s"
    parts, rest = [], round(seconds)
    for unit, size in (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, size)
        parts += [f"{count}{unit}"] if count else []
    return " ".join(parts)


_COMPACT = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False)
_SPACED = json.JSONEncoder(ensure_ascii=False, default=to_json)

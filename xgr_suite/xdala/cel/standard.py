"""CEL's standard functions: conversions, sizes and strings."""

import math
import string
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

import re2

from xgr_suite.xdala.casts import cast, to_integer
from xgr_suite.xdala.cel.operators import no_overload
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import Uint, in_range, is_number, show, to_text, type_name

_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_BOOL_SPELLINGS = dict.fromkeys(("1", "t", "true", "TRUE", "True"), True) | dict.fromkeys(
    ("0", "f", "false", "FALSE", "False"), False
)


@dataclass(frozen=True)
class CelType:
    """What `type(x)` gives."""

    name: str


TYPE_CONSTANTS = {
    name: CelType(name.removesuffix("_type"))
    for name in ("int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type")
}


@lru_cache(maxsize=1024)
def regex(pattern: str) -> Callable[[str], Any]:
    """The search function of an RE2 pattern. It runs in linear time, so it cannot hang."""
    options = re2.Options()
    options.log_errors = False
    try:
        search: Callable[[str], Any] = re2.compile(pattern, options).search
    except re2.error as error:
        problem = error.args[0].decode()
        raise EvaluationError(f"{show(pattern)} is not an RE2 pattern: {problem}") from None
    return search


def to_whole(kind: type[int], value: Any) -> int:
    """CEL's `int()` and `uint()`: unlike a cast, they drop a fraction."""
    if isinstance(value, datetime) and kind is int:
        return math.floor(value.timestamp())
    if is_number(value) and math.isfinite(value) and not (kind is Uint and value < 0):
        return in_range(kind, int(value))
    try:
        return in_range(kind, to_integer(value))
    except EvaluationError as error:
        raise EvaluationError(f"cannot convert {show(value)}: {error}") from None


def _bool(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and value in _BOOL_SPELLINGS:
        return _BOOL_SPELLINGS[value]
    raise no_overload("bool()", value)


def _string(value: Any) -> str:
    if value is None or isinstance(value, list | dict | CelType):
        raise no_overload("string()", value)
    try:
        return value.decode() if isinstance(value, bytes) else to_text(value)
    except UnicodeDecodeError:
        raise EvaluationError(f"{show(value)} is not UTF-8") from None


def _bytes(value: Any) -> bytes:
    if not isinstance(value, str | bytes):
        raise no_overload("bytes()", value)
    return value.encode() if isinstance(value, str) else value


def _size(value: Any) -> int:
    if not isinstance(value, str | bytes | list | dict):
        raise no_overload("size()", value)
    return len(value)


def _on_strings(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        if not all(isinstance(argument, str) for argument in arguments):
            raise no_overload(f"{name}()", *arguments)
        return apply(*arguments)

    return call


_matches = _on_strings("matches", lambda text, pattern: regex(pattern)(text) is not None)

# Keyed by name and number of arguments. A method's receiver counts as its first argument.
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("int", 1): partial(to_whole, int),
    ("uint", 1): partial(to_whole, Uint),
    ("double", 1): lambda value: value if type(value) is float else cast(value, "double"),
    ("string", 1): _string,
    ("bool", 1): _bool,
    ("bytes", 1): _bytes,
    ("dyn", 1): lambda value: value,
    ("type", 1): lambda value: CelType(type_name(value)),
    ("size", 1): _size,
    ("matches", 2): _matches,
}
METHODS: dict[tuple[str, int], Callable[..., Any]] = {
    ("size", 1): _size,
    ("matches", 2): _matches,
    ("contains", 2): _on_strings("contains", str.__contains__),
    ("startsWith", 2): _on_strings("startsWith", str.startswith),
    ("endsWith", 2): _on_strings("endsWith", str.endswith),
    ("lowerAscii", 1): _on_strings("lowerAscii", lambda text: text.translate(_LOWER)),
    ("upperAscii", 1): _on_strings("upperAscii", lambda text: text.translate(_UPPER)),
}

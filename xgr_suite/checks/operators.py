"""Comparing an actual value with an expected one."""

import operator
import re
from collections.abc import Callable
from enum import Enum
from typing import Any, Literal, TypeAlias, get_args

from xgr_suite.checks.patterns import matches
from xgr_suite.records import UnknownNameError
from xgr_suite.xdala.casts import is_absent
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import exact_number, is_address, is_number, show, to_text

Operator: TypeAlias = Literal[
    "eq",
    "ne",
    "gt",
    "gte",
    "lt",
    "lte",
    "exists",
    "missing",
    "empty",
    "contains",
    "notContains",
    "startsWith",
    "endsWith",
    "regex",
]


class Absent(Enum):
    """The actual value of a field that is not there, which is not the same as null."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT
UNARY: tuple[Operator, ...] = ("exists", "missing", "empty")
WORDS: dict[Operator, str] = {
    "eq": "=",
    "ne": "!=",
    "gt": ">",
    "gte": ">=",
    "lt": "<",
    "lte": "<=",
    "notContains": "not contains",
    "startsWith": "starts with",
    "endsWith": "ends with",
}
_SPELLINGS: dict[str, Operator] = {
    **{name.lower(): name for name in get_args(Operator)},
    **{word.replace(" ", ""): name for name, word in WORDS.items()},
    "==": "eq",
    "equals": "eq",
    "neq": "ne",
    "notequals": "ne",
    "ge": "gte",
    "le": "lte",
    "notexists": "missing",
    "matches": "regex",
}
NUMERIC_TYPES = re.compile(r"u?int\d*|double|decimal|number|timestamp_ms|duration_ms")
_HEX = re.compile(r"0x[0-9a-fA-F]+")
_PADDED = re.compile(r"[+-]?0\d")
_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_ON_TEXT: dict[str, Callable[[str, str], bool]] = {
    "contains": operator.contains,
    "notContains": lambda text, part: part not in text,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "regex": lambda text, pattern: matches(pattern, text),
}


def operator_named(spelling: str) -> Operator:
    try:
        return _SPELLINGS[re.sub(r"[\s_-]", "", spelling).lower()]
    except KeyError:
        raise UnknownNameError("operator", spelling, get_args(Operator)) from None


def check_operand(op: Operator, expected: Any) -> None:
    """Raises `ValueError` for an expected value that could pass, or never pass, by accident."""
    if op in UNARY:
        return
    if expected is None or expected == "":
        raise ValueError("the expected value is blank; give one, or use the operator `empty`")
    if op in _ORDERINGS and exact_number(expected) is None and not str(expected).startswith("$"):
        raise ValueError(f"`{WORDS[op]}` needs a number, not {show(expected)}")
    if op == "regex":
        try:
            matches(to_text(expected), "")
        except EvaluationError as error:
            raise ValueError(str(error)) from None


def misfit(op: Operator, expected: Any, kind: str) -> str:
    """Why the comparison comes out the same for every value of this type; empty if it does not."""
    if op in UNARY or op == "regex":
        return ""
    text, is_part = to_text(expected), op in _ON_TEXT
    if NUMERIC_TYPES.fullmatch(kind):
        number = exact_number(expected)
        is_whole = op in ("eq", "ne") and "int" in kind
        what = "a whole number" if is_whole else "a number"
        fits = number is not None and not (is_whole and number != number.to_integral_value())
        fits = bool(re.fullmatch(r"[\d.e+-]+", text)) if is_part else fits
    elif kind == "address":
        what = "an address"
        fits = bool(re.fullmatch(r"[\da-fA-Fx]+", text)) if is_part else is_address(text)
    elif sized := re.fullmatch(r"bytes(\d*)", kind):
        digits = 2 * int(sized[1] or 0)
        what = f"0x and {digits or 'pairs of'} hex digits"
        whole = rf"0x[\da-fA-F]{{{digits}}}" if digits else r"0x(?:[\da-fA-F]{2})*"
        fits = bool(re.fullmatch(r"[\da-fA-Fx]+" if is_part else whole, text))
    elif kind == "bool":
        what, fits = "true or false", is_part or text.lower() in ("true", "false")
    else:
        return ""
    return "" if fits else f"the value is {what}, which {show(expected)} is not"


def unlike(op: Operator, actual: Any, expected: Any, value_type: str = "") -> str:
    """As `misfit`, for the type and the shape that the actual value shows."""
    if op in UNARY or actual is None:
        return ""
    if isinstance(actual, list) and op in ("contains", "notContains"):
        reasons = [unlike("eq", item, expected) for item in actual]
        return f"for each item, {reasons[0]}" if reasons and all(reasons) else ""
    if op in _ON_TEXT:
        if isinstance(expected, list | dict) and to_text(expected) not in to_text(actual):
            return f"`{op}` takes one value, which {show(expected)} is not"
    elif isinstance(actual, list) and isinstance(expected, list):
        pairs = zip(actual, expected, strict=True) if len(actual) == len(expected) else ()
        return next(filter(None, (unlike(op, *pair) for pair in pairs if pair[1] is not None)), "")
    # A list may also be written as its JSON text.
    elif _shape(actual) != _shape(expected) and to_text(actual)[:1] != to_text(expected)[:1]:
        return f"the value is {_shape(actual)}, which {show(expected)} is not"
    kind = "address" if is_address(actual) else "number" if is_number(actual) else ""
    return misfit(op, expected, "bool" if isinstance(actual, bool) else kind or value_type)


def _shape(value: Any) -> str:
    if isinstance(value, list):
        return "a list"
    return "a mapping" if isinstance(value, dict) else "a single one"


def holds(op: Operator, actual: Any, expected: Any, value_type: str = "") -> bool:
    """An absent value satisfies only `missing`, so a misspelt field cannot pass `ne`."""
    if actual is ABSENT or op in ("exists", "missing"):
        return op == ("missing" if actual is ABSENT else "exists")
    if op == "empty":
        return is_absent(actual)
    if op in ("eq", "ne"):
        return same(actual, expected, value_type) == (op == "eq")
    if op in _ORDERINGS:
        left, right = exact_number(actual), exact_number(expected)
        return left is not None and right is not None and _ORDERINGS[op](left, right)
    if isinstance(actual, list) and op in ("contains", "notContains"):
        return any(same(item, expected) for item in actual) == (op == "contains")
    return _ON_TEXT[op](to_text(actual), to_text(expected))


def same(actual: Any, expected: Any, value_type: str = "") -> bool:
    """Equality by value: receipts hold 256-bit numbers as text, and addresses in either case."""
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            same(actual[k], expected[k]) for k in actual
        )
    if isinstance(actual, bool) or isinstance(expected, bool):
        return to_text(actual).lower() == to_text(expected).lower()
    # Text with leading zeros is a code, unless a type says that it is a number.
    is_code = any(isinstance(side, str) and _PADDED.match(side) for side in (actual, expected))
    has_number = (is_number(actual) or is_number(expected)) and not is_code
    if (has_number and value_type != "string") or NUMERIC_TYPES.fullmatch(value_type):
        number = exact_number(actual)
        return number is not None and number == exact_number(expected)
    left, right = to_text(actual), to_text(expected)
    return left.lower() == right.lower() if _HEX.fullmatch(left) else left == right

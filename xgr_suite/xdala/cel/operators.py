"""CEL's operators, extended to 256-bit integers, decimals and addresses."""

import math
import operator
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Context, Decimal, DecimalException
from typing import Any

from xgr_suite.xdala import limits
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import (
    INTEGER_RANGES,
    NUMBER_TYPES,
    Address,
    Dec,
    Int256,
    Uint,
    Uint256,
    exact_number,
    in_range,
    is_number,
    show,
    type_name,
)

# XGR's documents call these strings, so they also compare with numeric text.
WIDE_TYPES: frozenset[type] = frozenset({Int256, Uint256, Dec})
_ORDERED: frozenset[type] = frozenset({bool, bytes, datetime, timedelta})
_WIDEST_FIRST: tuple[type[int], ...] = (Int256, Uint256, Uint, int)
_EXACT = Context(prec=200)
_QUOTIENT = Context(prec=34)  # as IEEE 754 decimal128


def no_overload(name: str, *operands: Any) -> EvaluationError:
    listed = " and ".join(f"{type_name(value)} {show(value)}" for value in operands)
    return EvaluationError(f"{name} does not apply to {listed or 'no arguments'}")


def _comparable(left: Any, right: Any) -> tuple[Any, Any] | None:
    """The two values in forms that Python compares as CEL would, if they can be ordered."""
    kinds = {type(left), type(right)}
    if kinds & WIDE_TYPES:
        first, second = exact_number(left), exact_number(right)
        return None if first is None or second is None else (first, second)
    if kinds <= {str, Address}:
        return (left.lower(), right.lower()) if Address in kinds else (left, right)
    if kinds <= NUMBER_TYPES or (len(kinds) == 1 and kinds <= _ORDERED):
        return left, right
    return None


def equal(left: Any, right: Any) -> bool:
    kind = type(left)
    if kind is type(right) and kind is not Address:
        if kind is list:
            return len(left) == len(right) and all(map(equal, left, right))
        if kind is dict:
            return left.keys() == right.keys() and all(equal(left[k], right[k]) for k in left)
        return bool(left == right)
    pair = _comparable(left, right)
    return pair is not None and bool(pair[0] == pair[1])


def _ordering(symbol: str, holds: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        if (pair := _comparable(left, right)) is None:
            raise no_overload(symbol, left, right)
        return holds(*pair)

    return compare


def _truncated_quotient(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _double_quotient(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


_INTEGER: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _truncated_quotient,
    "%": lambda left, right: left - right * _truncated_quotient(left, right),
}
_DOUBLE: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _double_quotient,
}
_DECIMAL: dict[str, Callable[[Any, Any], Decimal]] = {
    "+": _EXACT.add,
    "-": _EXACT.subtract,
    "*": _EXACT.multiply,
    "/": _QUOTIENT.divide,
    "%": _EXACT.remainder,
}
_TIME = {
    ("+", datetime, timedelta),
    ("+", timedelta, datetime),
    ("+", timedelta, timedelta),
    ("-", datetime, datetime),
    ("-", datetime, timedelta),
    ("-", timedelta, timedelta),
}


def not_nan(value: float) -> float:
    """NaN makes every comparison false, which would pass for a verdict."""
    if math.isnan(value):
        raise EvaluationError("the result is not a number (NaN)")
    return value


def arithmetic(symbol: str, left: Any, right: Any) -> Any:
    kinds = {type(left), type(right)}
    try:
        if kinds <= INTEGER_RANGES.keys():
            widest = next(kind for kind in _WIDEST_FIRST if kind in kinds)
            return in_range(widest, _INTEGER[symbol](left, right))
        if kinds == {float} and symbol in _DOUBLE:
            return not_nan(_DOUBLE[symbol](left, right))
        if Dec in kinds and kinds <= NUMBER_TYPES:
            result = _DECIMAL[symbol](exact_number(left), exact_number(right))
            limits.enforce("decimal exponent", abs(result.adjusted()), 999)
            return Dec(format(result, "f"))
        if (symbol, type(left), type(right)) in _TIME:
            return left + right if symbol == "+" else left - right
    except ZeroDivisionError:
        raise EvaluationError("division by zero") from None
    except (DecimalException, OverflowError):
        raise EvaluationError(f"{show(left)} {symbol} {show(right)} is out of range") from None
    if symbol == "+" and (kinds <= {str, Address} or kinds in ({list}, {bytes})):
        limits.enforce("length of a joined value", len(left) + len(right), limits.VALUE_LENGTH)
        return left + right
    error = no_overload(symbol, left, right)
    if float in kinds and len(kinds) == 2 and kinds <= NUMBER_TYPES:
        raise EvaluationError(f"{error}; cast one side with double() or int()")
    raise error


def is_lenient(left: Any, right: Any) -> bool:
    """Whether we allow arithmetic on these although standard CEL does not."""
    return is_number(left) and (type(left) is not type(right) or type(left) in WIDE_TYPES)


def _negate(value: Any) -> Any:
    if type(value) is float:
        return -value
    if type(value) is Uint or not is_number(value):
        raise no_overload("-", value)
    return arithmetic("-", Int256(0) if type(value) is Uint256 else 0, value)


def _not(value: Any) -> bool:
    if type(value) is not bool:
        raise no_overload("!", value)
    return not value


def _contained(item: Any, collection: Any) -> bool:
    if not isinstance(collection, list | dict):
        raise no_overload("in", item, collection)
    return any(equal(item, member) for member in collection)


def index(container: Any, key: Any) -> Any:
    if isinstance(container, list) and is_number(key):
        if not 0 <= key < len(container) or key != int(key):
            raise EvaluationError(f"index {show(key)} is outside a list of {len(container)}")
        return container[int(key)]
    if not isinstance(container, dict):
        raise EvaluationError(f"{type_name(container)} {show(container)} has no key {show(key)}")
    if type(key) is str and key in container:
        return container[key]
    for candidate, value in container.items():
        if equal(candidate, key):
            return value
    present = ", ".join(map(str, list(container)[:12])) or "none"
    raise EvaluationError(f"there is no key {show(key)} (keys: {present})")


ARITHMETIC = {f"_{symbol}_": symbol for symbol in _INTEGER}
OPERATORS: dict[str, Callable[..., Any]] = {
    "_==_": equal,
    "_!=_": lambda left, right: not equal(left, right),
    "_<_": _ordering("<", operator.lt),
    "_<=_": _ordering("<=", operator.le),
    "_>_": _ordering(">", operator.gt),
    "_>=_": _ordering(">=", operator.ge),
    "-_": _negate,
    "!_": _not,
    "@in": _contained,
    "_[_]": index,
}

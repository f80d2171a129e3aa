"""XDaLa's added functions for numbers, lists and casts."""

import math
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from xgr_suite.xdala import limits
from xgr_suite.xdala.casts import cast
from xgr_suite.xdala.cel.operators import equal, no_overload, not_nan
from xgr_suite.xdala.cel.standard import to_whole
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import ZERO_ADDRESS, Uint, is_number, show, to_text

FAR = 1e18  # the distance between values that cannot be compared


def number(function: str, value: Any) -> float:
    if not is_number(value) or not math.isfinite(value):
        raise EvaluationError(f"{function} needs a finite number, not {show(value)}")
    return float(value)


def rel_diff(left: Any, right: Any) -> float:
    a, b = number("relDiff", left), number("relDiff", right)
    if (mean := abs((a + b) / 2)) == 0:
        return 0.0 if a == b else FAR
    return not_nan(abs(a - b) / mean)


def mean(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)


def _pow(base: Any, exponent: Any) -> float:
    if not is_number(base) or not is_number(exponent):
        return 0.0
    try:
        return math.pow(base, exponent)
    except (ValueError, OverflowError):
        raise EvaluationError(f"pow({show(base)}, {show(exponent)}) has no finite value") from None


def _safe_div(numerator: Any, denominator: Any, fallback: Any) -> Any:
    if not is_number(numerator) or not is_number(denominator) or float(denominator) == 0:
        return fallback
    return not_nan(float(numerator) / float(denominator))


def _clamp(value: Any, low: Any, high: Any) -> Any:
    if not all(map(is_number, (value, low, high))):
        return value
    # The middle of the three is the answer whichever way round the bounds are.
    return sorted(map(float, (value, low, high)))[1]


def _stdev(numbers: list[float]) -> float:
    """Welford's method, so that the last digits agree with XGR's."""
    running_mean = squares = 0.0
    for count, value in enumerate(numbers, 1):
        step = value - running_mean
        running_mean += step / count
        squares += step * (value - running_mean)
    return math.sqrt(abs(squares) / len(numbers))


def _cv(numbers: list[float]) -> float:
    return _stdev(numbers) / abs(mean(numbers)) if mean(numbers) else 0.0


def _mad(numbers: list[float]) -> float:
    middle = statistics.median(numbers)
    return statistics.median(abs(value - middle) for value in numbers)


def _statistic(compute: Callable[[list[float]], float], values: Any) -> float:
    if not isinstance(values, list) or not values or not all(map(is_number, values)):
        return 0.0
    return not_nan(compute([float(value) for value in values]))


def _join(values: Any, separator: Any) -> str:
    if not isinstance(values, list) or not isinstance(separator, str):
        raise no_overload("join()", values, separator)
    parts = [to_text(value) for value in values]
    length = sum(map(len, parts)) + len(separator) * len(parts)
    limits.enforce("length of a joined value", length, limits.VALUE_LENGTH)
    return separator.join(parts)


def _unique(values: Any) -> list[Any]:
    if not isinstance(values, list):
        raise no_overload("unique()", values)
    kept: list[Any] = []
    for value in values:
        if not any(equal(value, earlier) for earlier in kept):
            kept.append(value)
    return kept


_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "max": max,
    "min": min,
    "sum": sum,
    "avg": mean,
    "median": statistics.median,
    "stdev": _stdev,
    "cv": _cv,
    "mad": _mad,
}
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    **{(name, 1): partial(_statistic, compute) for name, compute in _STATISTICS.items()},
    ("abs", 1): lambda value: abs(number("abs", value)),
    ("pow", 2): _pow,
    ("relDiff", 2): rel_diff,
    ("safeDiv", 3): _safe_div,
    ("clamp", 3): _clamp,
    ("join", 2): _join,
    ("unique", 1): _unique,
    ("int64", 1): partial(to_whole, int),
    ("uint64", 1): partial(to_whole, Uint),
    ("u256", 1): lambda value: cast(value, "uint256"),
    ("uint256", 1): lambda value: cast(value, "uint256"),
    ("address", 1): lambda value: cast(ZERO_ADDRESS if equal(value, 0) else value, "address"),
}

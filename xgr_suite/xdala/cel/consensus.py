"""XDaLa's functions for agreement between sources: dist, within, quorum and consensus."""

import statistics
from collections.abc import Callable
from typing import Any, TypeAlias

from rapidfuzz.distance import Hamming, Levenshtein

from xgr_suite.xdala.cel.helpers import FAR, mean, number, rel_diff
from xgr_suite.xdala.cel.operators import equal, no_overload
from xgr_suite.xdala.cel.standard import to_whole
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import show

Metric: TypeAlias = Callable[[Any, Any], float]
Nearness: TypeAlias = list[list[bool]]
_LONGEST_EDITED_TEXT = 256


def _absolute(left: Any, right: Any) -> float:
    return abs(number("the abs metric", left) - number("the abs metric", right))


def _equality(left: Any, right: Any) -> float:
    if isinstance(left, list | dict) or isinstance(right, list | dict):
        raise no_overload("the eq metric", left, right)
    return 0.0 if equal(left, right) else 1.0


def _lengths(metric: str, left: Any, right: Any) -> set[int]:
    if not isinstance(left, str) or not isinstance(right, str):
        raise no_overload(f"the {metric} metric", left, right)
    return {len(left), len(right)}


def _hamming(left: Any, right: Any) -> float:
    if len(_lengths("hamming", left, right)) > 1:
        return FAR
    return Hamming.normalized_distance(left, right)


def _levenshtein(left: Any, right: Any) -> float:
    if max(_lengths("levenshtein", left, right)) > _LONGEST_EDITED_TEXT:
        return FAR
    return Levenshtein.normalized_distance(left, right)


def _balls(near: Nearness) -> list[list[int]]:
    return [[member for member, close in enumerate(row) if close] for row in near]


def _cliques(near: Nearness) -> list[list[int]]:
    cliques = []
    for seed in range(len(near)):
        members = [seed]
        for candidate, row in enumerate(near):
            if candidate != seed and all(row[member] for member in members):
                members.append(candidate)
        cliques.append(sorted(members))
    return cliques


def _numbers(members: list[Any]) -> list[float]:
    return [number("this aggregate", member) for member in members]


def _medoid(members: list[Any], metric: Metric) -> Any:
    return min(members, key=lambda centre: sum(metric(centre, other) for other in members))


_METRICS: dict[str, Metric] = {
    **dict.fromkeys(("", "rel", "relative", "reldiff"), rel_diff),
    **dict.fromkeys(("abs", "absolute"), _absolute),
    **dict.fromkeys(("eq", "equal"), _equality),
    **dict.fromkeys(("hamming", "ham"), _hamming),
    **dict.fromkeys(("lev", "levenshtein"), _levenshtein),
}
_MODES = {"ball": _balls, "pairwise": _cliques, "clique": _cliques}
_AGGREGATES: dict[str, Callable[[list[Any], Metric], Any]] = {
    "mean": lambda members, _: mean(_numbers(members)),
    "median": lambda members, _: statistics.median(_numbers(members)),
    "medoid": _medoid,
    # The most frequent value is the one that differs from the fewest others.
    "mode": lambda members, _: _medoid(members, _equality),
}


def _named(kind: str, table: dict[str, Any], name: Any) -> Any:
    if not isinstance(name, str) or name.lower() not in table:
        known = ", ".join(filter(None, table))
        raise EvaluationError(f"{show(name)} is not a known {kind} ({known})")
    return table[name.lower()]


def _tolerance(value: Any) -> float:
    if (tolerance := number("a tolerance", value)) < 0:
        raise EvaluationError(f"the tolerance {show(value)} is negative")
    return tolerance


def _dist(metric: Any, left: Any, right: Any) -> float:
    return float(_named("metric", _METRICS, metric)(left, right))


def _agreeing(values: Any, metric: Any, mode: Any, tolerance: Any, needed: Any) -> list[Any]:
    """The largest subset that agrees, or nothing if it has fewer members than needed."""
    if not isinstance(values, list):
        raise EvaluationError(f"a quorum needs a list, not {show(values)}")
    if (k := to_whole(int, needed)) < 1:
        raise EvaluationError(f"a quorum needs k of at least 1, not {show(needed)}")
    distance, limit = _named("metric", _METRICS, metric), _tolerance(tolerance)
    near = [[distance(left, right) <= limit for right in values] for left in values]
    best: list[int] = max(_named("mode", _MODES, mode)(near), key=len, default=[])
    return [values[member] for member in best] if len(best) >= k else []


def _consensus(values: Any, metric: Any, mode: Any, aggregate: Any, tolerance: Any, k: Any) -> Any:
    combine = _named("aggregate", _AGGREGATES, aggregate)
    members = _agreeing(values, metric, mode, tolerance, k)
    return combine(members, _named("metric", _METRICS, metric)) if members else 0.0


FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("dist", 3): _dist,
    ("within", 4): lambda metric, a, b, tolerance: _dist(metric, a, b) <= _tolerance(tolerance),
    ("quorum", 4): lambda values, metric, *rest: bool(_agreeing(values, metric, "ball", *rest)),
    ("quorum", 5): lambda *arguments: bool(_agreeing(*arguments)),
    ("consensus", 5): lambda values, metric, *rest: _consensus(values, metric, "ball", *rest),
    ("consensus", 6): _consensus,
}

"""Values of the XRC types: the edges of each, and random ones from Hypothesis."""

import re
import string
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import cache
from random import Random
from typing import Any

from hypothesis import HealthCheck, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import InvalidArgument

from xgr_suite.chain.toolchain import cache_folder
from xgr_suite.xdala.casts import XrcType, cast
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import (
    INTEGER_RANGES,
    ZERO_ADDRESS,
    Int256,
    Uint,
    Uint256,
    exact_number,
    to_json,
    to_text,
)

RANGES: dict[XrcType, range] = {
    "int64": INTEGER_RANGES[int],
    "uint64": INTEGER_RANGES[Uint],
    "timestamp_ms": INTEGER_RANGES[Uint],
    "duration_ms": INTEGER_RANGES[Uint],
    "int256": INTEGER_RANGES[Int256],
    "uint256": INTEGER_RANGES[Uint256],
}
NUMERIC: frozenset[XrcType] = frozenset({*RANGES, "double", "decimal"})
# Whatever profile the caller's own tests have loaded must not reach a search.
QUIETLY = settings(
    settings.get_profile("default"),
    database=None,
    deadline=None,
    derandomize=False,
    verbosity=Verbosity.quiet,
    suppress_health_check=list(HealthCheck),
)
_EDGES: dict[XrcType, list[Any]] = {
    "bool": [True, False],
    "string": ["x", 'é "1" & /'],
    "double": [0.0, 0.01, -1.0, 1e6, 1e30],
    "decimal": ["0", "0.01", "-1", "1000000", "1" + "0" * 30],
    "address": [ZERO_ADDRESS],
    "uuid": ["00000000-0000-0000-0000-000000000000"],
    "bytes": ["0x", "0x00"],
    "bytes32": ["0x" + "00" * 32, "0x" + "ff" * 32],
}
_DRAWS = 64
_LARGEST = 10**300


@contextmanager
def hypothesis_at_home() -> Iterator[None]:
    """Keeps Hypothesis from leaving a folder in the user's project."""
    set_hypothesis_home_dir(cache_folder() / "hypothesis")
    try:
        yield
    finally:
        set_hypothesis_home_dir(None)


def edges(kind: XrcType) -> list[Any]:
    if kind not in RANGES:
        return _EDGES[kind]
    bounds = RANGES[kind]
    return [n for n in dict.fromkeys([0, 1, -1, bounds.stop - 1, bounds.start]) if n in bounds]


def unit(kind: XrcType) -> Fraction:
    """The step from a boundary to its neighbour."""
    return Fraction(1, 100) if kind in ("double", "decimal") else Fraction(1)


def number_of(value: Any) -> Fraction | None:
    number = exact_number(value)
    return Fraction(number) if number is not None and number.is_finite() else None


def as_type(value: Any, kind: XrcType) -> Any:
    """As a payload of this type would spell it, or None. A fraction is rounded into the type."""
    if isinstance(value, Fraction):
        if bounds := RANGES.get(kind):
            return min(max(round(value), bounds.start), bounds.stop - 1)
        value = max(min(value, _LARGEST), -_LARGEST)
        rounded = (Decimal(value.numerator) / value.denominator).normalize()
        value = float(f"{rounded:.15g}") if kind == "double" else format(rounded, "f")
    try:
        typed = cast(value, kind)
        return int(typed) if kind in RANGES else to_json(typed)
    except EvaluationError:
        return None


def near(value: Any, kind: XrcType) -> list[Any]:
    """A constant and, for a number, the values on either side of it."""
    number = number_of(value) if kind in NUMERIC else None
    if number is None:
        return [as_type(value, kind)] if isinstance(value, str) else []
    return [as_type(number + offset * unit(kind), kind) for offset in (0, 1, -1)]


@cache
def random_values(kind: XrcType, seed: int) -> list[Any]:
    return [as_type(value, kind) for value in _draw(_strategy(kind), seed, _DRAWS)]


@cache
def matching(pattern: str, seed: int) -> list[str]:
    """Texts that fit a pattern, if Python reads it as RE2 does."""
    printable = st.characters(min_codepoint=32, max_codepoint=126)
    try:
        return _draw(st.from_regex(pattern, fullmatch=True, alphabet=printable), seed, 3)
    except (re.error, InvalidArgument):
        return []


def _strategy(kind: XrcType) -> st.SearchStrategy[Any]:
    if bounds := RANGES.get(kind):
        # Each order of magnitude is as likely as the next, and everyday sizes more so.
        sizes = [size for size in (2, 2, 3, 3, 4, 6, 9, 12, 18, 21, 24, 40) if 10**size in bounds]
        positive = [st.integers(0, 10**size) for size in sizes]
        return st.one_of(*positive, st.integers(max(bounds.start, -1000), 0))
    if kind in NUMERIC:
        cents = [st.decimals(0, 10**size, places=2) for size in (0, 1, 2, 3, 4, 6, 12)]
        return st.one_of(*cents, st.decimals(-1000, 0, places=2)).map(str)
    if kind == "string":
        words = st.text(string.ascii_letters + string.digits + " -_.", min_size=1, max_size=40)
        return words | st.integers(-10, 1000).map(to_text)
    if kind in ("bool", "uuid"):
        return st.booleans() if kind == "bool" else st.uuids().map(str)
    size = {"address": 20, "bytes32": 32}.get(kind)
    return st.binary(min_size=size or 1, max_size=size or 40)


def _draw(strategy: st.SearchStrategy[Any], seed: int, count: int) -> list[Any]:
    """Through Hypothesis's door for fuzzers, where the given bytes alone decide each value."""
    drawn: list[Any] = []

    @QUIETLY
    @given(strategy)
    def keep(value: Any) -> None:
        drawn.append(value)

    entropy, test = Random(seed), keep.hypothesis  # type: ignore[attr-defined]
    for _ in range(count):
        test.fuzz_one_input(entropy.randbytes(1024))
    return drawn

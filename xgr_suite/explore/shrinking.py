"""The smallest variation that still shows something: fewest changes, then plainest values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from random import Random
from typing import Any

from hypothesis import find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from xgr_suite.explore import values
from xgr_suite.explore.knobs import Dial, Knob, Switch, Variation
from xgr_suite.explore.trials import Lab, Trial

_EXACT_UP_TO = 10**9
"""Beyond it, a round number tells more than the very least."""
_TRADES = 200
_ROUND = [digit * Fraction(10) ** power for power in range(-2, 80) for digit in (1, 2, 5)]


def fewest_changes(lab: Lab, variation: Variation, shows: Callable[[Trial], bool]) -> Variation:
    for knob in variation:
        smaller = {other: value for other, value in variation.items() if other is not knob}
        if shows(lab.run(smaller)):
            return fewest_changes(lab, smaller, shows)
    return variation


def _fewer_switches(lab: Lab, variation: Variation, shows: Callable[[Trial], bool]) -> Variation:
    """One longer delay often does what several short ones did."""
    turned = [knob for knob in variation if isinstance(knob, Switch)]
    switches = [knob for knob in lab.knobs if isinstance(knob, Switch)]
    trades = (
        {knob: value for knob, value in variation.items() if knob not in given_up} | {one: option}
        for given_up in (turned, *combinations(turned, 2))
        if len(given_up) > 1
        for one in switches
        for option in range(len(one.options))
    )
    better = next((trade for trade in islice(trades, _TRADES) if shows(lab.run(trade))), None)
    return _fewer_switches(lab, better, shows) if better else variation


def shrink(lab: Lab, variation: Variation, shows: Callable[[Trial], bool]) -> Trial:
    def simplify(knob: Knob, ladder: Sequence[Any]) -> None:
        variation[knob] = _lowest(ladder, lambda value: shows(lab.run(variation | {knob: value})))

    variation = dict(_fewer_switches(lab, fewest_changes(lab, variation, shows), shows))
    for knob, value in variation.items():
        if isinstance(knob, Switch):
            simplify(knob, range(value + 1))
            continue
        simplify(knob, [*_plainer(knob, value), value])
        if type(whole := variation[knob]) is int and abs(whole) <= _EXACT_UP_TO:
            rungs = range(whole + 1) if whole > 0 else range(0, whole - 1, -1)
            if not knob.assumed:
                simplify(knob, rungs)
    return lab.run(fewest_changes(lab, variation, shows))


def _plainer(dial: Dial, value: Any) -> list[Any]:
    """Values that a reader would find simpler, the simplest first."""
    number = values.number_of(value) if dial.kind in values.NUMERIC else None
    if number is None:
        is_text = dial.kind == "string" and isinstance(value, str)
        return dial.fitting(["x", *(value[:n] for n in range(1, len(value)))] if is_text else [])
    sign = -1 if number < 0 else 1
    rungs = [Fraction(0), *(sign * size for size in _ROUND), Fraction(int(number))]
    rungs += filter(None, map(values.number_of, dial.constants))
    return dial.fitting(sorted((n for n in rungs if 0 <= sign * n < sign * number), key=abs))


def _lowest(ladder: Sequence[Any], shows: Callable[[Any], bool]) -> Any:
    """The top of the ladder is known to show it."""
    top = len(ladder) - 1
    if top < 4:
        return next(value for n, value in enumerate(ladder) if n == top or shows(value))
    # Hypothesis shrinks only what it has found itself, so half of what it draws is the top.
    rungs = st.integers(0, 2 * top).map(lambda n: min(n, top))
    with suppress(NoSuchExample):
        terms = settings(values.QUIETLY, max_examples=200)
        top = find(rungs, lambda n: shows(ladder[n]), settings=terms, random=Random(0))
    return ladder[top]

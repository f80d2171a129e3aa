"""Making one comparison come out otherwise, by turning the dials that feed it.

Nothing is solved on paper. Each guess is a run, so the value may pass through any number of steps,
sessions and contracts on its way.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import isqrt
from typing import Any

from xgr_suite.checks.operators import ABSENT
from xgr_suite.explore import values
from xgr_suite.explore.gauges import Gauge, Reading, View
from xgr_suite.explore.knobs import Dial, Variation, Where
from xgr_suite.explore.trials import Lab, Trial

_GUESSES = 40
_MISSES = 4
_REPAIRS = 3
_CANDIDATES = 12
_LONGEST_TEXT = 10_000


@dataclass
class Steering:
    lab: Lab
    run: Callable[[Variation], Trial]
    seed: int

    def turn(
        self, trial: Trial, where: Where, gauge: Gauge, held: frozenset[Dial] = frozenset()
    ) -> Iterator[Trial]:
        """Runs on each side of the gauge's boundary, and on it. The `held` dials stay put."""
        view, names = trial.views[where], gauge.names
        if not (reading := view.readings.get(gauge)):
            return
        for dial in self.lab.knobs:
            if not isinstance(dial, Dial) or dial.is_pinned or dial in held:
                continue
            if not dial.feeds & names:
                continue
            attempt = _Attempt(self, trial, where, gauge, dial, held)
            yield from map(attempt.of, dial.compared[:_CANDIDATES])
            if reading.gap is not None and dial.kind in values.NUMERIC:
                yield from attempt.close_in(reading.gap)
                if gauge.function != "within":
                    continue
            for value in dial.fitting(list(attempt.candidates(reading, view)))[:_CANDIDATES]:
                yield attempt.of(value)

    def stretch(self, good: Trial, dial: Dial, value: Any) -> None:
        """Tries an extreme value, and then to carry it past the guards that stop it."""
        trial = self.run(good.variation | {dial: value})
        self.repaired(good, trial, dial, lambda t: t.branches.keys() >= good.branches.keys())

    def repaired(
        self, good: Trial, trial: Trial, dial: Dial, is_whole: Callable[[Trial], bool]
    ) -> Trial:
        """Turning one dial may upset a comparison that held. Other dials may mend it."""
        for _ in range(_REPAIRS):
            if is_whole(trial) or not (upset := next(_upset(good, trial), None)):
                break
            step, gauge, truth = upset
            attempts = self.turn(trial, step, gauge, frozenset({dial}))
            mended = (t for t in attempts if (r := _reading(t, step, gauge)) and r.truth is truth)
            if not (better := next(mended, None)):
                break
            trial = better
        return trial


def _upset(good: Trial, trial: Trial) -> Iterator[tuple[Where, Gauge, bool]]:
    for where, view in good.views.items():
        for gauge, before in view.readings.items():
            if (now := _reading(trial, where, gauge)) and now.truth is not before.truth:
                yield where, gauge, before.truth


def _reading(trial: Trial, where: Where, gauge: Gauge) -> Reading | None:
    return trial.views[where].readings.get(gauge) if where in trial.views else None


@dataclass
class _Attempt:
    steering: Steering
    base: Trial
    where: Where
    gauge: Gauge
    dial: Dial
    held: frozenset[Dial]

    @property
    def current(self) -> Any:
        value = self.base.variation.get(self.dial, self.dial.usual)
        return self.dial.default if value is ABSENT else value

    def of(self, value: Any) -> Trial:
        trial = self.steering.run(self.base.variation | {self.dial: value})
        if self.held:
            return trial
        return self.steering.repaired(self.base, trial, self.dial, lambda t: self.where in t.views)

    def close_in(self, gap: Fraction) -> Iterator[Trial]:
        """The secant method on the gap, and then a step to either side of the best guess."""
        start, step = values.number_of(self.current) or Fraction(0), values.unit(self.dial.kind)
        gaps = {start: gap}
        tried, misses = {start}, 0
        # Most comparisons are of the dial itself with a constant. The others need a slope.
        openings = [start - gap, start + step, start - step] if gap else []
        for _ in range(_GUESSES):
            guess = _next_guess(gaps)
            if guess is None and not openings:
                break
            value = self.dial.fit(openings.pop(0) if guess is None else guess)
            if (point := values.number_of(value)) is None or point in tried:
                if guess is None:
                    continue
                if (point := _middle(gaps)) is None or (value := self.dial.fit(point)) is None:
                    break
                if (point := values.number_of(value)) is None or point in tried:
                    break
            tried.add(point)
            yield (trial := self.of(value))
            if (reading := _reading(trial, self.where, self.gauge)) and reading.gap is not None:
                gaps[point] = reading.gap
            else:
                misses += 1
            if 0 in gaps.values() or misses > _MISSES:
                break
        best = min(gaps, key=lambda point: abs(gaps[point]))
        if len(set(gaps.values())) > 1 or not gap:
            yield from map(self.of, self.dial.fitting([best + step, best - step]))

    def candidates(self, reading: Reading, view: View) -> Iterator[Any]:
        if self.dial.kind == "bool":
            yield from (True, False)
            return
        text = self.current if isinstance(self.current, str) else ""
        left, right, function = reading.left, reading.right, self.gauge.function
        if reading.gap is not None and self.dial.kind == "string":
            yield from (near for side in (right, left) for near in values.near(side, "int256"))
            yield from (_resized(text, len(text) - int(reading.gap) + n) for n in (0, 1, -1))
        elif function == "matches" and isinstance(right, str):
            yield from values.matching(right, self.steering.seed)
        elif function in ("startsWith", "endsWith", "contains") and isinstance(right, str):
            # In place of what is there, to keep the length; added to it, to keep the rest; alone.
            at = {"startsWith": 0, "endsWith": len(text)}.get(function, len(text) // 2)
            over = max(min(at, len(text) - len(right)), 0)
            yield text[:over] + right + text[over + len(right) :]
            yield from (text[:at] + right + text[at:], right)
        elif isinstance(left, str) and isinstance(right, str):
            yield from (_solved(text, left, right), _solved(text, right, left))
        else:
            yield from (*view.variables.values(), *self.dial.constants)
        yield from values.edges(self.dial.kind)[: 1 if self.dial.kind == "string" else None]


def _next_guess(gaps: dict[Fraction, Fraction]) -> Fraction | None:
    """Where the line through the two latest guesses that differ meets the boundary."""
    *earlier, (last, gap) = gaps.items()
    for point, other in reversed(earlier):
        if other != gap:
            guess = last - gap * (last - point) / (gap - other)
            ends = _bracket(gaps)
            # A curve can throw the line far off, or make it creep; halving the bracket cannot.
            is_wild = ends and (not ends[0] < guess < ends[1] or len(gaps) % 3 == 0)
            return _middle(gaps) if is_wild and len(gaps) > 3 else guess
    return None


def _bracket(gaps: dict[Fraction, Fraction]) -> tuple[Fraction, Fraction] | None:
    crossings = [(a, b) for a, b in pairwise(sorted(gaps)) if (gaps[a] < 0) != (gaps[b] < 0)]
    return min(crossings, key=lambda ends: ends[1] - ends[0], default=None)


def _middle(gaps: dict[Fraction, Fraction]) -> Fraction | None:
    if not (ends := _bracket(gaps)):
        return None
    low, high = ends
    is_vast = low >= 0 and high > 16 * (low + 1)
    return Fraction(isqrt(int((low + 1) * high))) if is_vast else (low + high) / 2


def _solved(text: str, built: str, wanted: str) -> str:
    """What `text` must be for something that is built around it to be `wanted`."""
    before, found, after = built.partition(text) if text else ("", "", "")
    return wanted.removeprefix(before).removesuffix(after) if found else wanted


def _resized(text: str, length: int) -> str:
    """Changed in the middle, since other rules may test how it starts and ends."""
    length = min(max(length, 1), _LONGEST_TEXT)
    kept = min(length, len(text))
    head, tail = text[: (kept + 1) // 2], text[len(text) - kept // 2 :]
    return head + "x" * (length - kept) + tail

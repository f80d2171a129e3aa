"""Choosing what to run next. A run that shows something new is a lead, and leads come first.

From a lead, the search turns each comparison that has a side not yet seen; tries the notable values
and options of whatever feeds a step that went a new way; and combines it with the other leads. Only
then does it change leads at random.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

from xgr_suite.explore import values
from xgr_suite.explore.gauges import Gauge, Goal, View, unmet
from xgr_suite.explore.knobs import Dial, Knob, Switch, Variation, Where
from xgr_suite.explore.steering import Steering
from xgr_suite.explore.symptoms import Cause
from xgr_suite.explore.trials import Branch, Lab, Trial
from xgr_suite.explore.variations import variation_of

MOST_EFFORT = 10_000
_PATIENCE = 500
"""Random runs in a row that may show nothing new."""
_TURNS_A_GAUGE = 4
_TIES_A_GOAL = 8
_PATHS_KEPT = 2000
_REPEATS = 200
"""Random variations in a row that may have been run before, in a process with few."""


class _SpentError(Exception):
    pass


@dataclass
class Search:
    lab: Lab
    seed: int
    runs: int | None = None
    """How many to make. With None, until they stop showing anything new."""
    on_progress: Callable[[], None] = lambda: None
    found: dict[Cause, Variation] = field(default_factory=dict)
    """For each, the variation with the fewest changes so far."""
    paths: dict[frozenset[Branch], tuple[bool, Variation]] = field(default_factory=dict)
    """For each set of branches, the simplest run that took them, and whether it had a fault."""
    branches: set[Branch] = field(default_factory=set)
    judged: set[str] = field(default_factory=set)
    is_cut_short: bool = False

    def __post_init__(self) -> None:
        self._random = Random(self.seed)
        self._steering = Steering(self.lab, self._run, self.seed)
        self._tried: set[int] = set()
        self._viewed: set[View] = set()
        self._marks: set[Hashable] = set()
        self._states: Counter[Gauge] = Counter()
        self._turns: Counter[Hashable] = Counter()
        self._nearest: dict[Goal, int] = {}
        self._leads: list[Variation] = []
        self._milestones: list[Variation] = []
        self._to_turn: deque[tuple[Variation, Where, Gauge]] = deque()
        self._to_sweep: deque[Iterator[Variation]] = deque()
        self._to_combine: deque[Iterator[Variation]] = deque()
        self._last_news = 0

    def go(self) -> None:
        lab = self.lab
        self._to_sweep.append(variation_of(row, lab.subject, lab.knobs) for row in lab.subject.rows)
        self._leads.append({})
        self._note(lab.first)
        self._tried.add(hash(()))
        try:
            repeats = 0
            while repeats < _REPEATS and lab.knobs:
                self._follow_leads()
                if self.runs is None and lab.runs - self._last_news > _PATIENCE:
                    break
                repeats = 0 if self._try(self._at_random()) else repeats + 1
        except _SpentError:
            self.is_cut_short = lab.runs - self._last_news <= _PATIENCE

    def _follow_leads(self) -> None:
        while self._to_turn or self._to_sweep or self._to_combine:
            if self._to_turn:
                variation, where, gauge = self._to_turn.popleft()
                deque(self._steering.turn(self._run(variation), where, gauge), maxlen=0)
            elif (planned := next((queue := self._to_sweep or self._to_combine)[0], None)) is None:
                queue.popleft()
            else:
                self._try(planned)
            self._last_news = self.lab.runs

    def _try(self, variation: Variation) -> bool:
        is_new = hash(self.lab.key(variation)) not in self._tried
        return is_new and bool(self._run(variation))

    def _run(self, variation: Variation) -> Trial:
        lab = self.lab
        if lab.effort >= MOST_EFFORT if self.runs is None else lab.runs >= self.runs:
            raise _SpentError
        trial = lab.run(variation)
        if (key := hash(lab.key(variation))) not in self._tried:
            self._tried.add(key)
            self._note(trial)
            self.on_progress()
        return trial

    def _note(self, trial: Trial) -> None:
        variation, marks = trial.variation, len(self._marks)
        for cause in trial.symptoms:
            self._marks.add(cause)
            if cause not in self.found or len(variation) < len(self.found[cause]):
                self.found[cause] = variation
        is_brief = not trial.is_halted or self.lab.first.is_halted
        self.judged |= trial.judged
        self._marks.update(trial.judged)
        self._marks.update((branch, min(n, 3)) for branch, n in trial.branches.items() if n > 1)
        for where, view in trial.views.items():
            if view not in self._viewed:
                self._read(variation, where, view)
        if new := [branch[:2] for branch in trial.branches if branch not in self.branches]:
            self.branches.update(trial.branches)
            self._to_sweep.append(self._sweep(variation, new))
            self._to_combine.append(other | variation for other in self._milestones * is_brief)
            # A step that is new may race with any other of its run.
            self._to_combine.append(self._switched(variation, list(trial.views) * is_brief))
            # A run that loops is slow, and so is every run that is made from it.
            self._milestones += [variation] * is_brief
        is_new_path = self._keep_path(trial, bool(new))
        if new or len(self._marks) > marks:
            self._last_news = self.lab.runs
        if is_brief and (new or len(self._marks) > marks or is_new_path):
            self._leads.append(variation)

    def _keep_path(self, trial: Trial, has_new_branch: bool) -> bool:
        path = frozenset(trial.branches)
        has_fault = any(cause.is_fault or cause.kind == "gap" for cause in trial.symptoms)
        if known := self.paths.get(path):
            if (has_fault, len(trial.variation)) < (known[0], len(known[1])):
                self.paths[path] = has_fault, trial.variation
        elif len(self.paths) < _PATHS_KEPT or has_new_branch:
            self.paths[path] = has_fault, trial.variation
            return True
        return False

    def _read(self, variation: Variation, where: Where, view: View) -> None:
        if len(self._viewed) > 50_000:
            self._viewed.clear()
        self._viewed.add(view)
        to_turn: list[Gauge] = []
        is_news = False
        for gauge, reading in view.readings.items():
            if (mark := (gauge, reading.state)) not in self._marks:
                self._marks.add(mark)
                self._states[gauge] += 1
                is_news = True
        for gauge, reading in view.readings.items() if is_news else ():
            is_open = self._states[gauge] < (2 if reading.gap is None else 3)
            if is_open and self._turns[gauge] < _TURNS_A_GAUGE:
                self._turns[gauge] += 1
                to_turn.append(gauge)
        for goal in view.panel.goals:
            if self._nearest.get(goal) != 0 and self._is_as_near(goal, view):
                to_turn += unmet(*goal, view.readings)
        self._to_turn += ((variation, where, gauge) for gauge in dict.fromkeys(to_turn))

    def _is_as_near(self, goal: Goal, view: View) -> bool:
        """Conditions joined by && are met in turn, each from the run that met the last."""
        missing = unmet(*goal, view.readings)
        nearest, mark = self._nearest.get(goal, len(missing) + 1), (goal, *missing)
        if len(missing) > nearest or mark in self._marks:
            return False
        self._nearest[goal] = len(missing)
        self._turns[goal] = self._turns[goal] + 1 if len(missing) == nearest else 0
        if self._turns[goal] > _TIES_A_GOAL:
            return False
        self._marks.add(mark)
        return True

    def _sweep(self, variation: Variation, steps: list[Where]) -> Iterator[Variation]:
        rules = [rule for where in steps if (rule := self.lab.subject.rules.get(where))]
        keys = {key for rule in rules for key in (*rule.payload, *rule.api_keys)}
        for knob in self.lab.knobs:
            if isinstance(knob, Dial) and knob.feeds & keys:
                yield from (variation | {knob: value} for value in knob.notable)
                for value in knob.fitting(values.edges(knob.kind)):
                    if knob.kind in values.NUMERIC:
                        self._steering.stretch(self._run(variation), knob, value)
        yield from self._switched(variation, steps)

    def _switched(self, variation: Variation, steps: list[Where]) -> Iterator[Variation]:
        for knob in self.lab.knobs:
            if isinstance(knob, Switch) and not set(knob.steps).isdisjoint(steps):
                yield from (variation | {knob: option} for option in range(len(knob.options)))

    def _at_random(self) -> Variation:
        choose = self._random.choice
        variation = dict(choose(self._leads))
        if self._random.random() < 0.3:
            variation |= choose(self._leads)
        if variation and self._random.random() < 0.3:
            del variation[choose(list(variation))]
        for _ in range(choose((1, 1, 2, 3))):
            knob = choose(self.lab.knobs)
            for value in self._random_value(knob):
                variation[knob] = value
        return variation

    def _random_value(self, knob: Knob) -> list[Any]:
        """One, or none if the dial refuses it."""
        choose = self._random.choice
        if isinstance(knob, Switch):
            return [self._random.randrange(len(knob.options))]
        if known := choose((knob.notable, knob.constants, [], [])):
            return [choose(known)]
        return knob.fitting([choose(values.random_values(knob.kind, self.seed))])

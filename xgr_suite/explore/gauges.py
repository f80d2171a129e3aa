"""The comparisons inside a step, and how each stands in a run. They are what a search steers by."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from xgr_suite.explore.flow import computed, parsed
from xgr_suite.explore.values import number_of
from xgr_suite.xdala.cel import Expression, Scope, part_of
from xgr_suite.xdala.cel.operators import equal
from xgr_suite.xdala.cel.syntax import Node, children, walk
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.rule import Rule
from xgr_suite.xdala.values import is_number

_COMPARISONS = {"_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_"}
_ON_TEXT = {"startsWith", "endsWith", "contains", "matches"}
_CONDITIONS = {*_COMPARISONS, *_ON_TEXT, "_&&_", "_||_", "!_", "@in", "within", "quorum"}
_VIEWS_KEPT = 2000


class Reading(NamedTuple):
    truth: bool
    left: Any = None
    right: Any = None
    gap: Fraction | None = None
    """Left less right, for numbers."""

    @property
    def state(self) -> tuple[bool, int]:
        """A comparison of numbers has three: below, on and above its boundary."""
        return self.truth, (self.gap > 0) - (self.gap < 0) if self.gap else 0


@dataclass(frozen=True, eq=False)
class Gauge:
    function: str
    whole: Expression | None
    """With none, it reads whether its sides are equal, or whether its one side is zero."""
    sides: tuple[Expression, ...]

    @property
    def names(self) -> set[str]:
        return {name for part in (self.whole, *self.sides) if part for name in part.names}

    def read(self, scope: Scope) -> Reading | None:
        try:
            left, right, *_ = (*(side.evaluate(scope) for side in self.sides), 0, 0)
            truth = self.whole.evaluate(scope) is True if self.whole else equal(left, right)
        except (EvaluationError, HardError, MissingKeysError):
            return None
        if not self.sides:
            return Reading(truth)
        if not (is_number(left) or is_number(right)):
            return Reading(truth, left, right)
        first, second = number_of(left), number_of(right)
        gap = None if first is None or second is None else first - second
        return Reading(truth, left, right, gap)


@dataclass(frozen=True, eq=False)
class Compound:
    function: str
    parts: tuple["Condition", ...]


Condition: TypeAlias = Gauge | Compound
Goal: TypeAlias = tuple[Compound, bool]
Readings: TypeAlias = dict[Gauge, Reading]


def unmet(condition: Condition, wanted: bool, readings: Readings) -> list[Gauge]:
    """The fewest gauges that must change for the condition to come out as wanted."""
    if isinstance(condition, Gauge):
        is_met = condition in readings and readings[condition].truth is wanted
        return [] if is_met else [condition]
    if condition.function == "!_":
        return unmet(condition.parts[0], not wanted, readings)
    parts = [unmet(part, wanted, readings) for part in condition.parts]
    if (condition.function == "_&&_") is wanted:
        return [gauge for part in parts for gauge in part]
    return min(parts, key=len, default=[])


def gauges_in(condition: Condition) -> Iterator[Gauge]:
    if isinstance(condition, Gauge):
        yield condition
    else:
        yield from (gauge for part in condition.parts for gauge in gauges_in(part))


@dataclass(frozen=True, eq=False)
class View:
    """One step's gauges, as they stood in one evaluation."""

    panel: "Panel"
    readings: Readings
    variables: dict[str, Any]


class Panel:
    """All the gauges of one step."""

    def __init__(self, rule: Rule) -> None:
        self.gauges: list[Gauge] = []
        self.goals: list[Goal] = []
        self.constants: list[tuple[set[str], list[Any]]] = []
        """For each expression, the keys that it reads and the constants that it holds."""
        self._views: dict[tuple[Any, ...], View] = {}
        gates: list[Condition] = []
        for condition in rule.rules:
            if (expression := parsed(condition.expression)) and expression.names:
                self.constants.append((set(expression.names), constants_in(expression)))
                tree = self._condition(expression, expression.tree)
                gates.append(tree if condition.type == "validate" else Compound("!_", (tree,)))
        if len(gates) > 1:
            self.goals.append((Compound("_&&_", tuple(gates)), True))
        for expression in computed(rule):
            self.constants.append((set(expression.names), constants_in(expression)))
            self._search(expression, expression.tree)
        self._names = sorted({name for gauge in self.gauges for name in gauge.names})

    def view(self, variables: dict[str, Any]) -> View:
        """The same values give the same object, so a search need look at each only once."""
        key = tuple(map(variables.get, self._names))
        if not (view := self._views.get(key)):
            if len(self._views) > _VIEWS_KEPT:
                self._views.clear()
            scope = Scope({name: variables[name] for name in self._names if name in variables})
            readings = {gauge: found for gauge in self.gauges if (found := gauge.read(scope))}
            view = self._views[key] = View(self, readings, scope.variables)
        return view

    def _condition(self, expression: Expression, node: Node) -> Condition:
        function, parts = node.call_expr.function, children(node)
        inner: list[Condition]
        if function in ("_&&_", "_||_", "!_"):
            inner = [self._condition(expression, part) for part in parts]
        elif function == "@in" and parts[1].HasField("list_expr"):
            members = children(parts[1])
            inner = [self._gauge("_==_", expression, None, [parts[0], one]) for one in members]
        else:
            is_pair = function in _COMPARISONS or function in _ON_TEXT
            sides = parts if is_pair else parts[1:3] if function == "within" else []
            gauge = self._gauge(function, expression, node, sides)
            self._search_within(expression, node)
            return gauge
        compound = Compound(function, tuple(inner))
        if function != "!_":
            self.goals.append((compound, function == "_&&_"))
        return compound

    def _search(self, expression: Expression, node: Node) -> None:
        if node.call_expr.function in _CONDITIONS:
            self._condition(expression, node)
        else:
            self._search_within(expression, node)

    def _search_within(self, expression: Expression, node: Node) -> None:
        """Arithmetic has boundaries too: a divisor of zero, and a difference below it."""
        function, parts = node.call_expr.function, children(node)
        if function == "_?_:_":
            guard = self._condition(expression, parts[0])
            for arm, taken in zip(parts[1:], (guard, Compound("!_", (guard,))), strict=True):
                first = len(self.gauges)
                self._search(expression, arm)
                # A boundary in an arm matters only in a run that takes the arm.
                self.goals += [(Compound("_&&_", (taken, g)), True) for g in self.gauges[first:]]
            return
        if function in ("_/_", "_%_", "_-_"):
            self._gauge(function, expression, None, parts if function == "_-_" else parts[1:])
        for part in parts[:1] if node.HasField("comprehension_expr") else parts:
            self._search(expression, part)

    def _gauge(
        self, function: str, expression: Expression, whole: Node | None, sides: list[Node]
    ) -> Gauge:
        gauge = Gauge(
            function,
            None if whole is None else part_of(expression, whole),
            tuple(part_of(expression, side) for side in sides),
        )
        self.gauges.append(gauge)
        return gauge


def constants_in(expression: Expression) -> list[Any]:
    nodes = (node for node in walk(expression.tree) if node.HasField("const_expr"))
    values = (part_of(expression, node).evaluate(Scope({})) for node in nodes)
    return [value for value in values if is_number(value) or (value and isinstance(value, str))]

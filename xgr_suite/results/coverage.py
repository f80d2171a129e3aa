"""How much of each process a run exercised: steps, branches, rule outcomes and joins."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias, get_args

from rich.text import Text

from xgr_suite.checks.evidence import Graph, GraphStep, SessionRecord
from xgr_suite.checks.sessions import outcome
from xgr_suite.records import Record
from xgr_suite.results.columns import columns, more
from xgr_suite.results.model import ResultBundle
from xgr_suite.results.wording import printable
from xgr_suite.xdala.cel import Scope, compile_expression
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.orchestration import JoinRule

GoalKind: TypeAlias = Literal["steps", "branches", "rules", "joins"]
GOAL_KINDS: tuple[GoalKind, ...] = get_args(GoalKind)
_GRAVEST_FIRST = ("steps", "branches", "joins", "rules")
_GAPS_SHOWN = 12


class _Event(NamedTuple):
    kind: GoalKind
    step: str
    subject: str
    outcome: str


class Goal(Record):
    """Something that a thorough suite makes happen at least once."""

    kind: GoalKind
    step: str
    subject: str
    """A rule's expression, or a join as its target and the branch that opens it."""
    outcome: str
    hits: int

    @property
    def gap(self) -> str:
        return {
            "steps": f"{self.step} never ran",
            "branches": f"{self.step} was never {self.outcome}",
            "rules": f"{self.step}: `{self.subject}` was never {self.outcome}",
            "joins": f"{self.step}: its join to {self.subject} was never {self.outcome}",
        }[self.kind]


class Tally(Record):
    covered: int
    total: int
    percent: float
    """Rounded down, so that 100 means everything. With nothing to cover it is 0."""

    def __str__(self) -> str:
        return f"{self.covered}/{self.total}" if self.total else "-"


class Measured(Tally):
    kinds: dict[GoalKind, Tally]

    @property
    def cells(self) -> list[str]:
        return [*map(str, self.kinds.values()), f"{self.percent:g}%"]


class ProcessCoverage(Measured):
    name: str
    graph: str
    """A key of the result bundle's `graphs`."""
    goals: list[Goal]

    @property
    def missed(self) -> list[Goal]:
        """What never happened. A step that never ran stands for all of its goals."""
        missed = [goal for goal in self.goals if not goal.hits]
        unrun = {goal.step for goal in missed if goal.kind == "steps"}
        return [goal for goal in missed if goal.kind == "steps" or goal.step not in unrun]


class Coverage(Measured):
    processes: list[ProcessCoverage]


def measure(bundle: ResultBundle) -> Coverage:
    hits: dict[str, Counter[_Event]] = defaultdict(Counter)
    for case in bundle.cases:
        for session in case.sessions:
            if graph := bundle.graphs.get(session.graph):
                hits[session.graph].update(_events(session, graph))
    names = {key: graph.bundle_id or graph.ostc_id for key, graph in bundle.graphs.items()}
    versions = Counter(names.values())
    processes = []
    for key, graph in bundle.graphs.items():
        wanted = (event for name, step in graph.steps.items() for event in goals_of(name, step))
        goals = [Goal(**event._asdict(), hits=hits[key][event]) for event in dict.fromkeys(wanted)]
        name = names[key] if versions[names[key]] == 1 else f"{names[key]} ({key[:6]})"
        processes.append(ProcessCoverage(name=name, graph=key, goals=goals, **dict(_sum(goals))))
    goals = [goal for process in processes for goal in process.goals]
    return Coverage(processes=processes, **dict(_sum(goals)))


def coverage_lines(coverage: Coverage, *, verbose: bool = False) -> Iterator[Text]:
    """A table of the processes, then what never happened: all of it if `verbose`."""
    if not coverage.total:
        yield Text("No process ran, so there is no coverage to measure.")
        return
    rows = [[process.name, *process.cells] for process in coverage.processes]
    yield from columns(["Coverage", *GOAL_KINDS, "all"], [*rows, ["total", *coverage.cells]])
    missed = [(process, goal) for process in coverage.processes for goal in process.missed]
    missed.sort(key=lambda gap: _GRAVEST_FIRST.index(gap[1].kind))
    gaps = [f"{process.name}: {goal.gap}" for process, goal in missed]
    shown = gaps if verbose else gaps[:_GAPS_SHOWN]
    if gaps:
        yield from (Text(), Text("Not covered", "bold"))
    yield from (Text(f"  {printable(gap)}") for gap in shown)
    yield from more(len(gaps) - len(shown), "xgr-suite coverage RESULT -v lists all")


def shortfall(coverage: Coverage, required: float) -> str:
    """Why the coverage is not enough; empty if it is."""
    if coverage.percent >= required:
        return ""
    return f"Coverage is {coverage.percent:g}%, under the required {required:g}%."


def _sum(goals: list[Goal]) -> Measured:
    kinds = {kind: _tally(goal for goal in goals if goal.kind == kind) for kind in GOAL_KINDS}
    return Measured(kinds=kinds, **dict(_tally(goals)))


def _tally(goals: Iterable[Goal]) -> Tally:
    met = [goal.hits > 0 for goal in goals]
    percent = sum(met) * 1000 // len(met) / 10 if met else 0
    return Tally(covered=sum(met), total=len(met), percent=percent)


def goals_of(name: str, step: GraphStep) -> Iterator[_Event]:
    """Leaves out what no test could make happen, so that 100% can be reached."""
    yield _Event("steps", name, "", "ran")
    gates = {_constant(rule.expression) for rule in step.rules if rule.type == "validate"}
    if False not in gates and (None in gates or step.on_invalid.successors):
        yield from (_Event("branches", name, "", word) for word in ("valid", "invalid"))
    for rule in step.rules:
        if _constant(rule.expression) is None:
            yield from (_Event("rules", name, rule.expression, word) for word in ("true", "false"))
    for branch, edges in (("valid", step.on_valid), ("invalid", step.on_invalid)):
        if edges.join:
            subject = f"{edges.join.joinid} when {branch}"
            yield _Event("joins", name, subject, "met")
            if _can_starve(edges.join):
                yield _Event("joins", name, subject, "given up")


def _constant(expression: str) -> bool | None:
    """The value of a rule that reads nothing, such as `1 == 1`."""
    try:
        return bool(compile_expression(expression).evaluate(Scope({})))
    except (EvaluationError, HardError, MissingKeysError):
        return None


def _can_starve(join: JoinRule) -> bool:
    delivering = (sum(source.accepts(valid) for source in join.sources) for valid in (True, False))
    return bool(join.sources) and min(delivering) < join.needed


def _events(session: SessionRecord, graph: Graph) -> Iterator[_Event]:
    by_pid = {step.pid: step for step in session.steps}
    for step in session.steps:
        name = step.step_id
        has_run = step.status == "done" or bool(step.rules)
        if has_run:
            yield _Event("steps", name, "", "ran")
        if step.valid is not None:
            yield _Event("branches", name, "", outcome(step))
        for verdict in step.rules:
            yield _Event("rules", name, verdict.expression, str(verdict.result).lower())
        if step.valid and not step.rules and name in graph.steps:
            # A receipt names no rules, but a valid one proves that each of them held.
            held = (rule for rule in graph.steps[name].rules if rule.type == "validate")
            yield from (_Event("rules", name, rule.expression, "true") for rule in held)
        if step.join_from_group_id and (opener := by_pid.get(step.parent_pid)):
            subject = f"{name} when {outcome(opener)}"
            if has_run:
                yield _Event("joins", opener.step_id, subject, "met")
            elif "join can no longer be met" in step.reason:
                yield _Event("joins", opener.step_id, subject, "given up")

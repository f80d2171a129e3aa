"""Faults that show in a bundle's graph, whichever test uses it."""

from collections.abc import Iterable, Iterator
from functools import cache

from xgr_suite.authoring.outline import BRANCHES, Fork, Outline
from xgr_suite.authoring.validation.findings import Finding, error, warning
from xgr_suite.authoring.validation.rules import ENGINE_NAMES, rule_findings
from xgr_suite.errors import nearest
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.orchestration import Edges, JoinRule, Orchestration, parse_orchestration
from xgr_suite.xdala.values import ZERO_ADDRESS, is_address

# Beyond this many ways for a join's producers to turn out, all are taken to be possible at once.
_MOST_OUTCOMES = 256


def bundle_findings(outline: Outline, starts: set[str]) -> Iterator[Finding]:
    """`starts` are the steps at which tests start it; there are none for a bare bundle."""
    bundle = outline.bundle
    used = set(bundle.step_rules.values())
    for alias, document in bundle.rules.items():
        yield from rule_findings(document, bundle.rule_places[alias])
        if alias not in used:
            message, remedy = f"no step uses the rule {alias}", "Point a step at it, or remove it."
            yield warning("unused-rule", bundle.rule_places[alias], message, remedy)
    try:
        deployed = dict.fromkeys(bundle.step_rules, ZERO_ADDRESS)
        parse_orchestration(bundle.graph.normal_text(deployed))
    except RefusedError as problem:
        yield error("orchestration", bundle.place, problem.message, "No session of it can start.")
        return
    for step_id, rule in bundle.step_rules.items():
        if is_address(rule) and rule not in bundle.rules:
            message = f"the rule of {step_id} is not in the bundle, so a local chain lacks it"
            remedy = "Add the rule to the bundle, with this address as its `address`."
            yield warning("outside-rule", outline.step_place(step_id).at("rule"), message, remedy)
    starts = starts or {outline.entry}
    yield from _unreachable(outline, starts)
    yield from _unsupplied(outline, starts)
    for fork in outline.forks:
        if fork.edges.join:
            yield from _join_findings(bundle.graph, fork, fork.edges.join)
        if fork.step_id in fork.edges.spawns and not fork.branch.wait_sec:
            message = f"{fork.step_id} spawns itself without waiting"
            remedy = "Make sure that the loop ends, or give the branch a waitSec."
            yield warning("self-spawn", fork.place.at("spawns"), message, remedy)


def _unreachable(outline: Outline, starts: set[str]) -> Iterator[Finding]:
    graph = outline.bundle.graph
    # A test may start in the middle; the steps before its start are not dead for that.
    reaches = [reach for s in graph.structure if (reach := graph.reachable_from(s)) & starts]
    for step_id in graph.structure:
        if not any(step_id in reach for reach in reaches):
            message = f"no path leads from {' or '.join(sorted(starts))} to {step_id}"
            remedy = "Spawn it from another step, start a test at it, or remove it."
            yield warning("unreachable-step", outline.step_place(step_id), message, remedy)


def _unsupplied(outline: Outline, starts: set[str]) -> Iterator[Finding]:
    spawned = {child for fork in outline.forks for child in fork.edges.successors}
    for step_id in outline.rules:
        is_fed_from_outside = step_id in starts or step_id in outline.waiting
        if is_fed_from_outside or step_id not in spawned:
            continue
        if (handed := outline.handed_to(step_id)) is None:
            continue
        for name in outline.required(step_id):
            if name not in handed | ENGINE_NAMES:
                near = nearest(name, sorted(handed), cutoff=0.8)
                remedy = "Add it to an earlier branch's payload, or give it a default."
                yield warning(
                    "input-not-supplied",
                    outline.rule_place(step_id).at("payload", name),
                    f"{step_id} requires [{name}], which no step before it supplies",
                    f"Did you mean [{near}]?" if near else remedy,
                )


def _join_findings(graph: Orchestration, fork: Fork, join: JoinRule) -> Iterator[Finding]:
    place = fork.place.at("join")
    if not join.sources:
        message = f"the join at {join.joinid} has no `from`, so it waits for nothing"
        yield warning("empty-join", place, message, "List the steps that it should wait for.")
        return
    members = _group(graph, fork.edges.spawns)
    strangers = [source.node for source in join.sources if source.node not in members]
    reason = f"this branch never spawns {', '.join(strangers)}" if strangers else ""
    if (most := _most_deliveries(graph, fork.edges.spawns, join)) < join.needed:
        message = f"the join at {join.joinid} needs {join.needed} but at most {most} can deliver"
        reason = reason or "its producers exclude or repeat one another"
        remedy = "Correct `spawns`, `from` or `mode`. As it is, the target is always aborted."
        yield warning("join-never-met", place, f"{message}: {reason}", remedy)
    elif strangers:
        message = f"the join at {join.joinid} lists a step that cannot deliver: {reason}"
        yield warning("join-source", place.at("from"), message, "Spawn it here, or unlist it.")


def _same_group(edges: Edges) -> list[str]:
    """The spawns of a nested join form a group of their own; only its target stays."""
    return [edges.join.joinid] if edges.join else edges.spawns


def _group(graph: Orchestration, first: Iterable[str]) -> set[str]:
    members = list(dict.fromkeys(first))
    for step_id in members:
        for edges in graph.structure[step_id].branches.values():
            members += [child for child in _same_group(edges) if child not in members]
    return set(members)


def _most_deliveries(graph: Orchestration, spawns: list[str], join: JoinRule) -> int:
    """Never too low: each process takes one branch, but a loop may take both."""
    nodes = frozenset(source.node for source in join.sources)

    def together(children: list[str]) -> set[frozenset[str]]:
        ways: set[frozenset[str]] = {frozenset()}
        for child in children:
            ways = {way | more for way in ways for more in outcomes(child)}
            if len(ways) > _MOST_OUTCOMES:
                ways = {frozenset[str]().union(*ways)}
        return ways

    @cache
    def outcomes(step_id: str) -> set[frozenset[str]]:
        step = graph.structure[step_id]
        later = _group(graph, (c for edges in step.branches.values() for c in _same_group(edges)))
        if step_id in later:
            return {nodes & later}
        return {
            way | {s.node for s in join.sources if s.node == step_id and s.accepts(valid)}
            for valid in BRANCHES.values()
            for way in together(_same_group(step.edges(valid)))
        }

    return max(map(len, together(spawns)))

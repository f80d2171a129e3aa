"""A process graph laid out in layers from the top down, and the path of a session through it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from xgr_suite.checks.evidence import Graph, SessionRecord
from xgr_suite.checks.sessions import outcome

_HEIGHT, _LAYER, _GAP, _MARGIN = 30, 68, 18, 10
_CHARACTER = 7.3
"""The width of a 12 px monospace character."""


class Link(NamedTuple):
    source: str
    target: str
    kind: str
    """`valid` or `invalid` for a spawn, `join` from a producer to the join's target."""

    @property
    def key(self) -> str:
        return " ".join(self)


@dataclass(slots=True, eq=False)
class Box:
    """A step, or with no name a place where a long link crosses a layer."""

    name: str
    layer: int
    width: float = 0
    x: float = 0
    join: str = ""
    above: list["Box"] = field(default_factory=list)

    @property
    def y(self) -> float:
        return 2 * _MARGIN + self.layer * _LAYER + _HEIGHT / 2


@dataclass(slots=True)
class Diagram:
    boxes: list[Box]
    curves: dict[Link, str]
    width: int
    height: int


def lay_out(graph: Graph) -> Diagram:
    links = [link for link in dict.fromkeys(_links(graph)) if {*link[:2]} <= graph.steps.keys()]
    loops = _loops(graph, links)
    forward = [link for link in links if link not in loops]
    twins: dict[tuple[str, str], list[Link]] = defaultdict(list)
    for link in forward:
        twins[link.source, link.target].append(link)
    boxes = _boxes(graph, forward)
    bends: dict[tuple[str, str, int], Box] = {}
    routes = {link: _route(link, boxes, bends) for link in forward}
    width = _place([*boxes.values(), *bends.values()])
    curves = {link: _curve(link, route, twins[link[:2]]) for link, route in routes.items()}
    for link in sorted(loops):
        width += _GAP
        curves[link] = _loop(boxes[link.source], boxes[link.target], width)
    height = max((box.y for box in boxes.values()), default=0) + _HEIGHT / 2 + 2 * _MARGIN
    return Diagram(list(boxes.values()), curves, round(width + _MARGIN), round(height))


def links_taken(session: SessionRecord, graph: Graph) -> set[Link]:
    by_pid = {step.pid: step for step in session.steps}
    targets = {step.join_from_group_id: step for step in session.steps if step.join_from_group_id}
    taken = set()
    delivered: dict[str, set[str]] = defaultdict(set)
    for step in sorted(session.steps, key=lambda step: step.updated):
        if parent := by_pid.get(step.parent_pid):
            taken.add(Link(parent.step_id, step.step_id, outcome(parent)))
        target = targets.get(step.join_group_id)
        opener = by_pid.get(target.parent_pid) if target else None
        if not (target and opener and opener.step_id in graph.steps) or step.valid is None:
            continue
        node = graph.steps[opener.step_id]
        join = (node.on_valid if opener.valid else node.on_invalid).join
        if not join or len(delivered[target.pid]) >= join.needed:
            continue
        if any(s.node == step.step_id and s.accepts(step.valid) for s in join.sources):
            delivered[target.pid].add(step.step_id)
            taken.add(Link(step.step_id, target.step_id, "join"))
    return taken


def _links(graph: Graph) -> Iterator[Link]:
    for name, step in graph.steps.items():
        for kind, edges in (("valid", step.on_valid), ("invalid", step.on_invalid)):
            yield from (Link(name, child, kind) for child in edges.spawns)
            if join := edges.join:
                yield from (Link(source.node, join.joinid, "join") for source in join.sources)
                if not join.sources:
                    yield Link(name, join.joinid, kind)


def _loops(graph: Graph, links: list[Link]) -> set[Link]:
    """The links that lead back to a step on the way to them."""
    leaving: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        leaving[link.source].append(link)
    entered = {link.target for link in links}
    loops, seen = set(), set()
    for root in sorted(graph.steps, key=lambda name: name in entered):
        way = {} if root in seen else {root: iter(leaving[root])}
        seen.add(root)
        while way:
            onward = next(way[next(reversed(way))], None)
            if onward is None:
                way.popitem()
            elif onward.target in way:
                loops.add(onward)
            elif onward.target not in seen:
                seen.add(onward.target)
                way[onward.target] = iter(leaving[onward.target])
    return loops


def _boxes(graph: Graph, forward: list[Link]) -> dict[str, Box]:
    before: dict[str, list[str]] = {name: [] for name in graph.steps}
    for link in forward:
        before[link.target].append(link.source)
    boxes = {name: Box(name, 0) for name in graph.steps}
    for name in TopologicalSorter(before).static_order():
        boxes[name].layer = max((boxes[source].layer + 1 for source in before[name]), default=0)
    for step in graph.steps.values():
        for join in (step.on_valid.join, step.on_invalid.join):
            if join and join.sources and join.joinid in boxes:
                boxes[join.joinid].join = f"{join.needed}/{len(join.sources)}"
    for box in boxes.values():
        box.width = len(f"{box.join} {box.name}".strip()) * _CHARACTER + 26
    return boxes


def _route(link: Link, boxes: dict[str, Box], bends: dict[tuple[str, str, int], Box]) -> list[Box]:
    """Like links to one step share their bends, so every way to `reject` runs down one rail."""
    source, target = boxes[link.source], boxes[link.target]
    crossed = range(source.layer + 1, target.layer)
    rail = [bends.setdefault((link.target, link.kind, layer), Box("", layer)) for layer in crossed]
    route = [source, *rail, target]
    for upper, lower in pairwise(route):
        lower.above.append(upper)
    return route


def _place(boxes: list[Box]) -> float:
    """Puts each box as near as it fits to the middle of those above it. Returns the width."""
    layers: dict[int, list[Box]] = defaultdict(list)
    for box in boxes:
        layers[box.layer].append(box)
    for _, layer in sorted(layers.items()):
        wish = {box: _wish(box) for box in layer}
        edge = float("-inf")
        for box in sorted(layer, key=wish.__getitem__):
            box.x = max(wish[box], edge + _GAP + box.width / 2)
            edge = box.x + box.width / 2
        # Steps stay under their parents, and rails give way.
        drift = fmean(box.x - wish[box] for box in layer if box.name)
        for box in layer:
            box.x -= drift
    left = min((box.x - box.width / 2 for box in boxes), default=0) - _MARGIN
    for box in boxes:
        box.x -= left
    return max((box.x + box.width / 2 for box in boxes), default=0)


def _wish(box: Box) -> float:
    """A rail runs straight on if it can, and a step sits under the steps that lead to it."""
    alike = [upper for upper in box.above if bool(upper.name) == bool(box.name)]
    return fmean(upper.x for upper in alike or box.above) if box.above else 0


def _curve(link: Link, route: list[Box], twins: list[Link]) -> str:
    """It is drawn from its end, so that the dashes of links on one rail fall together."""
    # Both branches may lead to the same step, and one line must not hide the other.
    shift = (twins.index(link) - (len(twins) - 1) / 2) * 14
    parts: list[str] = []
    for lower, upper in pairwise(reversed(route)):
        lean = (lower.x - upper.x) / 6
        x1 = upper.x + shift + max(-upper.width / 3, min(upper.width / 3, lean))
        x2 = lower.x + shift - max(-lower.width / 3, min(lower.width / 3, lean))
        y1, y2 = upper.y + _HEIGHT / 2, lower.y - _HEIGHT / 2 - (6 if lower.name else 0)
        middle = (y1 + y2) / 2
        parts.append(
            f"{'L' if parts else 'M'}{x2:.0f} {y2:.0f}"
            f"C{x2:.0f} {middle - 4:.0f} {x1:.0f} {middle:.0f} {x1:.0f} {y1:.0f}"
        )
    return "".join(parts)


def _loop(source: Box, target: Box, lane: float) -> str:
    """Leaves below the source and climbs in a lane of its own, clear of every box."""
    start, below = source.x + source.width / 2 - 8, source.y + _HEIGHT / 2
    end, above = target.x + target.width / 2 - 8, target.y - _HEIGHT / 2
    return f"M{end:.0f} {above - 6:.0f}v-9H{lane:.0f}V{below + 10:.0f}H{start:.0f}v-10"

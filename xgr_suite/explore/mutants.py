"""The small mistakes that `mutate` makes in a bundle, and in the allow lists of its tests."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from xgr_suite.authoring.outline import BRANCHES, Outline
from xgr_suite.checks.operators import ABSENT
from xgr_suite.explore.endpoints import value_at, with_value
from xgr_suite.explore.flow import names_in, parsed
from xgr_suite.explore.model import Mutant, MutationKind
from xgr_suite.formats import actions
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import ChainCase
from xgr_suite.records import Json, KeyPath
from xgr_suite.xdala.cel.syntax import STRING
from xgr_suite.xdala.orchestration import JoinRule
from xgr_suite.xdala.payload import WAKE_UP_KEY
from xgr_suite.xdala.rule import Rule
from xgr_suite.xdala.templates import is_expression
from xgr_suite.xdala.values import span

_OPERATOR = re.compile(rf"{STRING}|(<=|>=|==|!=|<|>|&&|\|\|)")
_NOT_EMPTY = re.compile(r"""\s*\[(\w+)\]\s*!=\s*(?:''|"")\s*""")
_SWAPS: dict[MutationKind, dict[str, str]] = {
    "flip-comparison": {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="},
    "move-boundary": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    "swap-logic": {"&&": "||", "||": "&&"},
}
_Edit: TypeAlias = tuple[MutationKind, str, KeyPath, Any]
"""Its kind, its description, and the value to put at a place in a document."""


@dataclass(frozen=True)
class Mistake:
    mutant: Mutant
    bundle: Bundle
    steps: frozenset[str]
    """A test that gets to none of these cannot notice it."""
    make: Callable[[ChainCase], ChainCase]


def mistakes_in(bundle: Bundle, cases: Sequence[ChainCase]) -> list[Mistake]:
    """In the order of the bundle's steps."""
    outline = Outline(bundle)
    found = [*_in_rules(outline), *_in_joins(outline), *_in_allow_lists(outline, cases)]
    order = [*bundle.graph.structure]
    return sorted(found, key=lambda mistake: order.index(mistake.mutant.step))


def _with_bundle(original: Bundle, changed: Bundle, case: ChainCase) -> ChainCase:
    plans = {
        key: replace(plan, bundle=changed)
        if plan.bundle.fingerprint == original.fingerprint
        else plan
        for key, plan in case.plans.items()
    }
    return replace(case, plans=plans)


def _in_rules(outline: Outline) -> Iterator[Mistake]:
    bundle = outline.bundle
    for alias, document in bundle.rules.items():
        if not (steps := [s for s in outline.rules if bundle.step_rules[s] == alias]):
            continue
        for kind, change, path, value in _rule_edits(outline.rules[steps[0]], document):
            changed = replace(
                bundle, rules=bundle.rules | {alias: with_value(document, path, value)}
            )
            place = str(bundle.rule_places[alias].at(*path))
            mutant = Mutant(kind=kind, process=bundle.id, step=steps[0], change=change, place=place)
            yield Mistake(mutant, bundle, frozenset(steps), partial(_with_bundle, bundle, changed))


def _rule_edits(rule: Rule, document: Json) -> Iterator[_Edit]:
    for index, condition in enumerate(rule.rules):
        source = condition.expression
        if not (expression := parsed(source)) or not expression.names:
            continue
        is_bare = isinstance(document["rules"][index], str)
        path: KeyPath = ("rules", index) if is_bare else ("rules", index, "expression")
        for kind, change, text in _swapped(source):
            yield kind, change, path, text
        if not _is_implied(source, rule):
            yield "drop-rule", f"`{source}` is dropped", ("rules", index), ABSENT
    for name, valid in BRANCHES.items():
        branch = rule.branch(valid)
        for key, value in branch.payload.items():
            is_computed = names_in(value) and is_expression(value)
            for kind, change, text in _swapped(value) if is_computed else ():
                yield kind, f"{name}.{key}: {change}", (name, "payload", key), text
        if branch.execution and branch.execution.to:
            what = branch.execution.function or "transfer"
            yield "drop-effect", f"{name} makes no {what}", (name, "execution"), ABSENT
        for index, wake_up in enumerate(branch.wake_ups):
            change = f"{name} does not wake {wake_up.step_id}"
            yield "drop-effect", change, (name, "wakeUps", index), ABSENT
        if isinstance(wait := branch.wait_sec, int) and wait > 1:
            change = f"{name} waits {span(wait // 2)} in place of {span(wait)}"
            yield "move-boundary", change, (name, "waitSec"), wait // 2


def _swapped(source: str) -> Iterator[tuple[MutationKind, str, str]]:
    """Each change of one operator: its kind, its description and the new expression."""
    tokens = [token for token in _OPERATOR.finditer(source) if token[1]]
    joints = [token for token in tokens if token[1] in _SWAPS["swap-logic"]]
    for token in tokens:
        # Of a long condition, only the clauses next to the operator are quoted.
        start = max((joint.end() for joint in joints if joint.end() <= token.start()), default=0)
        end = min((j.start() for j in joints if j.start() >= token.end()), default=len(source))
        left, right = source[start : token.start()].lstrip(), source[token.end() : end].rstrip()
        left, right = "… " * (start > 0) + left, right + " …" * (end < len(source))
        for kind, swaps in _SWAPS.items():
            if other := swaps.get(token[1]):
                changed = source[: token.start()] + other + source[token.end() :]
                yield kind, f"{token[1]} becomes {other} in `{left}{token[1]}{right}`", changed


def _is_implied(source: str, rule: Rule) -> bool:
    """Empty text counts as missing, so no test could tell whether such a rule is there."""
    typed = rule.payload.get(match[1]) if (match := _NOT_EMPTY.fullmatch(source)) else None
    return typed is not None and typed.default != ""


def _in_joins(outline: Outline) -> Iterator[Mistake]:
    bundle = outline.bundle
    for fork in outline.forks:
        for change, weaker in _weakened(fork.edges.join) if fork.edges.join else ():
            graph = type(bundle.graph).model_validate(bundle.graph.model_dump())
            graph.structure[fork.step_id].edges(fork.valid).join = weaker
            mutant = Mutant(
                kind="weaken-join",
                process=bundle.id,
                step=fork.step_id,
                change=f"its join to {weaker.joinid} {change}",
                place=str(fork.place.at("join")),
            )
            make = partial(_with_bundle, bundle, replace(bundle, graph=graph))
            yield Mistake(mutant, bundle, frozenset({fork.step_id}), make)


def _weakened(join: JoinRule) -> Iterator[tuple[str, JoinRule]]:
    if join.needed > 1:
        fewer = {"mode": "kofn", "k": join.needed - 1}
        yield f"needs {join.needed - 1} in place of {join.needed}", join.model_copy(update=fewer)
    for source in (source for source in join.sources if source.when != "any"):
        lax = source.model_copy(update={"when": "any"})
        sources = [lax if other is source else other for other in join.sources]
        change = f"takes {source.node} even when it is not {source.when}"
        yield change, join.model_copy(update={"sources": sources})
    if join.waitonjoin == "kill" and join.needed < len(join.sources):
        yield "lets stragglers run on", join.model_copy(update={"waitonjoin": "drain"})


def _in_allow_lists(outline: Outline, cases: Sequence[ChainCase]) -> Iterator[Mistake]:
    """An allow list is part of a start, so the same entry is opened in every test that has it."""
    bundle, seen = outline.bundle, set()
    for start in (start for case in cases for start in _starts(bundle, case)):
        for kind, change, path, value in _openings(start.payload.get(WAKE_UP_KEY)):
            step = path[1] if path[0] == "steps" else start.step_id
            if path not in seen and step in bundle.graph.structure:
                seen.add(path)
                mutant = Mutant(
                    kind=kind,
                    process=bundle.id,
                    step=str(step),
                    change=change,
                    place=str(start.place),
                )
                make = partial(_with_allow_list, bundle, (WAKE_UP_KEY, *path), value)
                yield Mistake(mutant, bundle, frozenset(bundle.graph.structure), make)


def _starts(bundle: Bundle, case: ChainCase) -> Iterator[actions.StartSession]:
    for start in case.actions:
        if isinstance(start, actions.StartSession):
            yield from [start] * (case.plans[start.plan].bundle.fingerprint == bundle.fingerprint)


def _openings(allow_list: Any) -> Iterator[_Edit]:
    steps = value_at(allow_list, ("steps",))
    entries: list[KeyPath] = [("steps", step) for step in steps] if isinstance(steps, dict) else []
    for entry in (*entries, ("default",)):
        whose = "its allow list" if entry[0] == "steps" else "the default allow list"
        for path, who in (
            ((*entry, "rpc"), "anyone wake it over RPC"),
            ((*entry, "internal"), "anyone's session wake it"),
            ((*entry, "internal", "allow"), "anyone's session wake it"),
        ):
            if isinstance(listed := value_at(allow_list, path), list) and "*" not in listed:
                yield "open-allow-list", f"{whose} lets {who}", path, ["*"]
        if value_at(allow_list, path := (*entry, "internal", "fromXRC137")) is not ABSENT:
            yield "open-allow-list", f"{whose} lets any rule wake it", path, ABSENT


def _with_allow_list(bundle: Bundle, path: KeyPath, value: Any, case: ChainCase) -> ChainCase:
    opened = {
        id(start): replace(start, payload=with_value(start.payload, path, value))
        for start in _starts(bundle, case)
        if value_at(start.payload, path) is not ABSENT
    }
    return replace(case, actions=[opened.get(id(action), action) for action in case.actions])

"""What a bundle's graph and rules say about a process, without running it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.documents import Place
from xgr_suite.xdala.orchestration import Edges
from xgr_suite.xdala.rule import Branch, Rule

BRANCHES = {"onValid": True, "onInvalid": False}


@dataclass(frozen=True, slots=True)
class Fork:
    """One branch of one step: where it leads, and what its rule does on the way."""

    step_id: str
    valid: bool
    edges: Edges
    branch: Branch
    place: Place


@dataclass(frozen=True, eq=False)
class Outline:
    bundle: Bundle

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """By step. A step whose rule is malformed, or is outside the bundle, has none."""
        parsed = {}
        for alias, document in self.bundle.rules.items():
            with suppress(ValidationError):
                parsed[alias] = Rule.model_validate(document)
        steps = self.bundle.step_rules.items()
        return {step_id: parsed[alias] for step_id, alias in steps if alias in parsed}

    @cached_property
    def forks(self) -> list[Fork]:
        return [
            Fork(
                step_id,
                valid,
                step.edges(valid),
                self.rules.get(step_id, Rule()).branch(valid),
                self.step_place(step_id).at(name),
            )
            for step_id, step in self.bundle.graph.structure.items()
            for name, valid in BRANCHES.items()
        ]

    @cached_property
    def entry(self) -> str:
        """The likeliest start, for a draft or a search: the entry that leads to the most steps."""
        graph = self.bundle.graph
        entries = (step_id for step_id in graph.structure if step_id in graph.entries)
        return max(entries, key=lambda step_id: len(graph.reachable_from(step_id)))

    @cached_property
    def waiting(self) -> set[str]:
        """The steps that a timer holds, which a wake-up can bring data to."""
        return {s for fork in self.forks if fork.branch.wait_sec for s in fork.edges.successors}

    def step_place(self, step_id: str) -> Place:
        return self.bundle.place.at("structure", step_id)

    def rule_place(self, step_id: str) -> Place:
        return self.bundle.rule_places[self.bundle.step_rules[step_id]]

    def required(self, step_id: str) -> list[str]:
        inputs = self.rules.get(step_id, Rule()).payload.items()
        return [name for name, field in inputs if not field.has_default and name[:1] != "_"]

    def handed_to(self, step_id: str) -> set[str] | None:
        """Every key that some path brings to a step, or None if an unseen rule might bring any."""
        keys: set[str] = set()
        for fork in self._upstream(step_id):
            if (rule := self.rules.get(fork.step_id)) is None:
                return None
            keys.update(rule.payload, rule.read_keys, rule.api_keys, fork.branch.payload)
        return keys

    def _upstream(self, step_id: str) -> Iterator[Fork]:
        steps = [step_id]
        for target in steps:
            for fork in self._feeding.get(target, ()):
                yield fork
                if fork.step_id not in steps:
                    steps.append(fork.step_id)

    @cached_property
    def _feeding(self) -> dict[str, list[Fork]]:
        """For each step, the branches that spawn it or deliver to its join."""
        feeding: dict[str, list[Fork]] = {}
        for fork in self.forks:
            for child in fork.edges.successors:
                feeding.setdefault(child, []).append(fork)
            if join := fork.edges.join:
                feeding[join.joinid] += [
                    producer
                    for source in join.sources
                    for producer in self.forks
                    if producer.step_id == source.node and source.accepts(producer.valid)
                ]
        return feeding

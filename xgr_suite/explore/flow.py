"""Where values travel, judged by name: which keys a payload field or an API's answer can reach."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from xgr_suite.xdala.cel import Expression, compile_expression
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.rule import Rule
from xgr_suite.xdala.templates import classify


def parsed(source: str) -> Expression | None:
    """None for what does not compile. The engine reports that when a run gets there."""
    try:
        return compile_expression(source)
    except HardError:
        return None


def names_in(value: Any) -> tuple[str, ...]:
    try:
        return classify(value).names if isinstance(value, str) else ()
    except HardError:
        return ()


def computed(rule: Rule) -> Iterator[Expression]:
    """The expressions of a rule apart from its conditions and extracts."""
    values: list[Any] = [argument.value for read in rule.contract_reads for argument in read.args]
    for branch in (rule.on_valid, rule.on_invalid):
        values += [*branch.payload.values(), branch.wait_sec]
        values += [value for wake_up in branch.wake_ups for value in wake_up.payload.values()]
        if call := branch.execution:
            values += [call.to, *(typed.value for typed in (*call.args, call.value) if typed)]
    for value in filter(names_in, values):
        resolvable = classify(value)
        if isinstance(expression := getattr(resolvable, "expression", resolvable), Expression):
            yield expression


class Flow:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._into: dict[str, set[str]] = defaultdict(set)
        self.runners: set[str] = set()
        """The keys that name the owner of a session to wake."""
        self.session_ids: set[str] = set()
        self.contracts: set[str] = set()
        """The keys that name a contract to read or call."""
        for rule in rules:
            self._add(rule)

    def reach(self, names: Iterable[str]) -> frozenset[str]:
        """These keys, and all that are computed from them."""
        found = list(dict.fromkeys(names))
        for name in found:
            found += self._into[name].difference(found)
        return frozenset(found)

    def is_wiring(self, name: str) -> bool:
        """Whether it says where something is. Another value there only breaks the test's world."""
        return bool(self.reach([name]) & (self.runners | self.session_ids | self.contracts))

    def _link(self, sources: Iterable[str], *targets: str) -> None:
        for source in sources:
            self._into[source].update(targets)

    def _add(self, rule: Rule) -> None:
        for read in rule.contract_reads:
            self.contracts.update(names_in(read.to))
            for argument in read.args:
                self._link(names_in(argument.value), *(slot.key for slot in read.save_as.values()))
        for call in rule.api_calls:
            for alias, extract in call.extract_map.items():
                if expression := parsed(extract.value):
                    self._link(expression.names, alias)
        for branch in (rule.on_valid, rule.on_invalid):
            for payload in (branch.payload, *(wake_up.payload for wake_up in branch.wake_ups)):
                for key, value in payload.items():
                    self._link(names_in(value), key)
            for wake_up in branch.wake_ups:
                self.runners.update(names_in(wake_up.runner))
                self.session_ids.update(names_in(wake_up.session_id))
            if branch.execution and branch.execution.function:
                self.contracts.update(names_in(branch.execution.to))

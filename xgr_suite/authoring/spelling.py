"""How a YAML scenario spells a case's values and expectations: the readers, run backwards."""

import re
from typing import Any

from xgr_suite.checks.expectations import Assertion, SessionExpectation, StepExpectation
from xgr_suite.checks.operators import UNARY
from xgr_suite.formats import references
from xgr_suite.formats.actions import StartSession
from xgr_suite.formats.amounts import coins_as_wei
from xgr_suite.formats.cases import ChainCase
from xgr_suite.records import Json
from xgr_suite.xdala.values import exact_number, is_number, to_text

_SHORT = re.compile(r"[A-Za-z_][\w-]*(?:\.[\w-]+)?")
_DOLLAR = re.compile(r"\$(?=[A-Za-z_{])")
_NUMERIC = re.compile(r"u?int\d*|double|decimal|number|timestamp_ms|duration_ms")
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))


def duration(milliseconds: int) -> str:
    unit, size = next(pair for pair in _UNITS if milliseconds % pair[1] == 0)
    return f"{milliseconds // size}{unit}" if milliseconds else "0s"


class Spelling:
    def __init__(self, case: ChainCase, actors: list[str]) -> None:
        meanings = {alias: references.actor(alias) for alias in actors}
        for plan in case.plans.values():
            meanings |= {c.key: references.setup(c.key) for c in plan.contracts}
        for key, plan in case.plans.items():
            aliases = filter(None, (*plan.bundle.rules, plan.bundle.alias))
            meanings |= {f"{key}.{alias}": references.contract(key, alias) for alias in aliases}
        for start in case.actions:
            if isinstance(start, StartSession):
                meanings[f"{start.session}.id"] = references.session_id(start.session)
                meanings[f"{start.session}.owner"] = references.session_owner(start.session)
        self.meanings = meanings
        self._short = {ref: name for name, ref in meanings.items() if _SHORT.fullmatch(name)}

    def value(self, value: Any) -> Any:
        """References become `$name`, and any other `$` that could be taken for one is doubled."""
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {
                _DOLLAR.sub("$$", key) if "${" in key else key: self.value(item)
                for key, item in value.items()
            }
        if not isinstance(value, str):
            return value
        return f"${self._short[value]}" if value in self._short else _DOLLAR.sub("$$", value)

    def address(self, text: str) -> str:
        return self._short.get(text, text)

    def expect(self, session: str, expect: SessionExpectation) -> Json:
        """An `expect` step, before `value` has been applied to it."""
        steps: Json = {}
        groups: list[list[Json]] = []
        for group in expect.timeline:
            entries = [(_name(step), _checks(step)) for step in group.alternatives]
            if group.mode == "anyOf" and len(entries) > 1:
                groups.append([{name: checks} for name, checks in entries])
                continue
            for name, checks in entries:
                if name in steps:  # a mapping holds a step once, but a group of one must hold too
                    groups.append([{name: checks}])
                steps.setdefault(name, checks)
        statuses = expect.final_statuses
        status = statuses[0] if len(statuses) == 1 else statuses or "any"
        parts = {
            "steps": steps,
            "anyOf": groups,
            "order": expect.order,
            "count": _fields(expect.counts),
            "final": expect.final_step,
            "status": "" if status == ("done" if expect.final_step else "any") else status,
        }
        gas = {"gas": _condition(expect.gas_assertions)} if expect.gas_assertions else {}
        return {"expect": session} | {key: part for key, part in parts.items() if part} | gas


def _name(step: StepExpectation) -> str:
    return step.step_id if step.occurrence == 1 else f"{step.step_id}#{step.occurrence}"


def _checks(step: StepExpectation) -> str | Json:
    if not step.exist:
        return "absent"
    parts = {
        "valid": step.valid,
        "status": step.status,
        "reverts": step.reverts,
        "input": _fields(step.input_assertions) or None,
        "api": _fields(step.api_assertions) or None,
        "read": _fields(step.contract_read_assertions) or None,
        "output": _fields(step.output_assertions) or None,
        "gas": _condition(step.gas_assertions) if step.gas_assertions else None,
    }
    checks = {key: part for key, part in parts.items() if part is not None}
    if checks.keys() == {"valid"}:
        return "valid" if step.valid else "invalid"
    return checks if checks.keys() - {"status"} else step.status or "exists"


def _fields(assertions: list[Assertion]) -> Json:
    names = dict.fromkeys(assertion.field for assertion in assertions)
    return {name: _condition([a for a in assertions if a.field == name]) for name in names}


def _condition(assertions: list[Assertion]) -> Any:
    condition: Json = {}
    for op, operand in map(_operation, assertions):
        # A key cannot be repeated, and the reader ignores underscores in an operator.
        while op in condition:
            op += "_"
        condition[op] = operand
    is_bare = condition.keys() == {"eq"} and not isinstance(condition["eq"], dict)
    return condition["eq"] if is_bare else condition


def _operation(assertion: Assertion) -> tuple[str, Any]:
    """YAML has no `valueType`, so the value takes the type that it would be compared as."""
    op, value = assertion.op, assertion.value
    if op in UNARY:
        return op, True
    if coins_as_wei(value) is not value:
        # The reader would take text such as `5 XGR` for an amount.
        pattern = {"eq": "^{}$", "startsWith": "^{}", "endsWith": "{}$", "contains": "{}"}.get(op)
        if pattern is None:
            raise ValueError(f"`{op}` on the text {value!r}, which would be read as an amount")
        return "regex", pattern.format(value.replace(".", r"\."))
    if op in ("eq", "ne") and assertion.value_type == "string" and is_number(value):
        return op, to_text(value)
    is_numeric = op in ("eq", "ne") and _NUMERIC.fullmatch(assertion.value_type)
    number = exact_number(value) if is_numeric and isinstance(value, str) else None
    if number is not None and number.is_finite() and abs(number.adjusted()) < 100:
        for candidate in (int(number), float(number)):
            if exact_number(candidate) == number:
                return op, candidate
    return op, value

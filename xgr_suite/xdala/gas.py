"""Validation gas: what the engine charges for evaluating a rule, worked out from its text."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from xgr_suite.xdala import limits
from xgr_suite.xdala.cel import syntax
from xgr_suite.xdala.cel.syntax import PLACEHOLDER, Node
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.rule import ApiCall, Branch, ContractRead, Rule, TypedValue, parse_rule
from xgr_suite.xdala.templates import is_expression

_REGEX_GAS = 4000
_ENCRYPTED_LOG_GAS = 2000
_OPERATOR_TOKEN = re.compile(r"&&|\|\||[=!<>]=|[-+*/%<>!?]|\bin\b")
_FUNCTION_TOKEN = re.compile(r"(\w+)\s*\(")


@dataclass(frozen=True, slots=True)
class _Prices:
    operator: int
    function: int
    placeholder: int


_STANDARD = _Prices(operator=600, function=800, placeholder=250)
_EXTRACT = _Prices(operator=500, function=400, placeholder=0)


@dataclass(frozen=True, slots=True)
class RuleGas:
    common: int
    on_valid: int
    on_invalid: int

    def total(self, valid: bool, *, encrypted: bool, wait_sec: int, spawns: int) -> int:
        """The validation gas of one branch, the common part included."""
        branch = self.on_valid if valid else self.on_invalid
        waiting = math.ceil(wait_sec / 3600) * 100 * spawns
        return self.common + branch + waiting + (_ENCRYPTED_LOG_GAS if encrypted else 0)


@lru_cache(maxsize=4096)
def rule_gas(text: str) -> RuleGas:
    rule = parse_rule(text)
    return RuleGas(_common(rule), _branch(rule.on_valid), _branch(rule.on_invalid))


def _common(rule: Rule) -> int:
    return (
        10_000
        + sum(200 if field.has_default else 1000 for field in rule.payload.values())
        + sum(1200 + _expression(condition.expression) for condition in rule.rules)
        + sum(map(_read, rule.contract_reads))
        + sum(map(_api_call, rule.api_calls))
    )


def _read(read: ContractRead) -> int:
    slots = sum(650 if slot.has_default else 400 for slot in read.save_as.values())
    return 6000 + _arguments(600, read.args) + slots


def _api_call(call: ApiCall) -> int:
    placeholders = len(PLACEHOLDER.findall(f"{call.url_template} {call.body_template}"))
    extracts = sum(600 + _expression(item.value, _EXTRACT) for item in call.extract_map.values())
    return 8000 + 200 * placeholders + extracts


def _branch(branch: Branch) -> int:
    gas = 0
    for value in branch.payload.values():
        gas += 400 + _value(value) + (600 if isinstance(value, str) and is_expression(value) else 0)
    if (execution := branch.execution) and execution.to:
        gas += 1200 + _arguments(700, execution.args)
        gas += _arguments(800, [execution.value] if execution.value else [])
    return gas


def _arguments(each: int, arguments: Iterable[TypedValue]) -> int:
    return sum(each + _value(argument.value) for argument in arguments)


def _value(value: Any) -> int:
    if not isinstance(value, str):
        return 0
    if is_expression(value):
        return _expression(value)
    return _STANDARD.placeholder * len(PLACEHOLDER.findall(value))


def _expression(source: str, prices: _Prices = _STANDARD) -> int:
    placeholders = syntax.placeholders(source)
    bare = re.sub(syntax.STRING, "''", source)
    functions = _FUNCTION_TOKEN.findall(bare)
    try:
        gas = _node(syntax.parse(source), prices, set(placeholders))
    except HardError:
        gas = (
            prices.operator * len(_OPERATOR_TOKEN.findall(bare))
            + prices.function * len(functions)
            + prices.placeholder * len(placeholders)
        )
    return gas + (_REGEX_GAS if "matches" in functions else 0)


def _node(node: Node, prices: _Prices, placeholders: set[str]) -> int:
    if node.HasField("ident_expr"):
        return prices.placeholder if node.ident_expr.name in placeholders else 0
    if node.HasField("comprehension_expr"):
        source, body = node.comprehension_expr.iter_range, node.comprehension_expr.loop_step
        is_literal = source.HasField("list_expr")
        turns = len(source.list_expr.elements) if is_literal else limits.INPUT_LIST_ELEMENTS
        each_turn = _node(body, prices, placeholders)
        return _node(source, prices, placeholders) + prices.function + turns * each_turn
    parts = syntax.children(node)
    gas = sum(_node(part, prices, placeholders) for part in parts)
    # A call on the accumulator is the parser's expansion of a macro, not the author's text.
    if node.HasField("call_expr") and not any(p.ident_expr.name == "@result" for p in parts):
        gas += prices.function if node.call_expr.function[0].isalpha() else prices.operator
    return gas

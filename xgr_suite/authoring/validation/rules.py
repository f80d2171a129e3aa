"""Faults inside one rule document."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from xgr_suite.authoring.outline import BRANCHES
from xgr_suite.authoring.validation.findings import Finding, error, raised, warning
from xgr_suite.errors import BadInputError, nearest, suggest
from xgr_suite.formats import references
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.results.wording import plural
from xgr_suite.xdala import abi
from xgr_suite.xdala.casts import cast
from xgr_suite.xdala.cel import (
    Expression,
    compile_expression,
    syntax,
)
from xgr_suite.xdala.cel.expression import FUNCTIONS, METHODS
from xgr_suite.xdala.faults import EvaluationError, HardError
from xgr_suite.xdala.rule import Branch, ContractRead, Execution, Extract, Rule, Typed, parse_rule
from xgr_suite.xdala.templates import Resolvable, classify, template
from xgr_suite.xdala.values import ZERO_ADDRESS, compact_json

ENGINE_NAMES = {"from", "pid"}
_ABORTS = "A process aborts on this. Correct the rule."
_FOREIGN_SYNTAX = re.compile(r"\$(?:input|api)\.|\$\{")


@dataclass(frozen=True, slots=True)
class _Text:
    """A string that the engine resolves, with the names that have a value by then."""

    place: Place
    source: Any
    known: set[str] | None
    """None where a default stands in for a name that has no value."""
    read: Callable[[str], Resolvable] = classify


def rule_findings(document: Json, place: Place) -> Iterator[Finding]:
    try:
        rule = place.parse(Rule)
        parse_rule(compact_json(document))
    except BadInputError as problem:
        yield raised("rule-schema", problem, place)
        return
    except HardError as problem:
        yield error("rule-limit", place, str(problem), _ABORTS)
        return
    for key in document:
        if key not in Rule.known_keys() and nearest(key, Rule.known_keys(), cutoff=0.8):
            message = f"the engine ignores the key {key!r}"
            yield warning("ignored-key", place.at(key), message, suggest(key, Rule.known_keys()))
    for text in _texts(rule, place):
        yield from _text_findings(text)
    yield from _default_findings(rule, place)
    for index, read in enumerate(rule.contract_reads):
        yield from _call_findings(read, place.at("contractReads", index))
    for name, valid in BRANCHES.items():
        yield from _branch_findings(rule.branch(valid), place.at(name))


def _texts(rule: Rule, place: Place) -> Iterator[_Text]:
    known = {*rule.payload, *ENGINE_NAMES}
    for index, read in enumerate(rule.contract_reads):
        yield from _call_texts(read, place.at("contractReads", index), known)
        known = known | {slot.key for slot in read.save_as.values()}
    for index, call in enumerate(rule.api_calls):
        at = place.at("apiCalls", index)
        yield _Text(at.at("urlTemplate"), call.url_template, known, template)
        yield _Text(at.at("bodyTemplate"), call.body_template, known, template)
        for name, header in call.headers.items():
            yield _Text(at.at("headers", name), header, known, template)
        known = known | call.extract_map.keys()
        for alias, extract in call.extract_map.items():
            visible = known | {"resp"} if extract.default is None else None
            yield _Text(at.at("extractMap", alias), extract.value, visible, compile_expression)
    for index, condition in enumerate(rule.rules):
        yield _Text(place.at("rules", index), condition.expression, known, compile_expression)
    for name, valid in BRANCHES.items():
        yield from _branch_texts(rule.branch(valid), place.at(name), known)


def _branch_texts(branch: Branch, place: Place, known: set[str]) -> Iterator[_Text]:
    for key, source in branch.payload.items():
        yield _Text(place.at("payload", key), source, known)
    known = known | branch.payload.keys()
    yield _Text(place.at("waitSec"), branch.wait_sec, known)
    yield _Text(place.at("logExpireDays"), branch.log_expire_days, known)
    if execution := branch.execution:
        yield from _call_texts(execution, place.at("execution"), known)
        if value := execution.value:
            visible = None if value.has_default else known
            yield _Text(place.at("execution", "value"), value.value, visible)
    for index, wake_up in enumerate(branch.wake_ups):
        for source in (wake_up.runner, wake_up.session_id, *wake_up.payload.values()):
            yield _Text(place.at("wakeUps", index), source, known)
    for index, grant in enumerate(branch.grants):
        for source in (grant.address, grant.expire_days):
            yield _Text(place.at("grants", index), source, known)


def _call_texts(call: ContractRead | Execution, place: Place, known: set[str]) -> Iterator[_Text]:
    yield _Text(place.at("to"), call.to, known)
    for index, argument in enumerate(call.args):
        visible = None if argument.has_default else known
        yield _Text(place.at("args", index), argument.value, visible)


def _text_findings(text: _Text) -> Iterator[Finding]:
    if not isinstance(text.source, str):
        return
    # A variable may stand for anything, so the text around it cannot be judged yet.
    if references.variable("")[:-1] in text.source:
        return
    source = references.fill(text.source, lambda _: ZERO_ADDRESS)
    if foreign := _FOREIGN_SYNTAX.search(source):
        message = f"XDaLa does not fill in {foreign[0]}"
        yield warning("foreign-placeholder", text.place, message, "Write a placeholder as [name].")
    try:
        parsed = text.read(source)
    except HardError as problem:
        yield error("expression", text.place, str(problem), _ABORTS)
        return
    if isinstance(parsed, Expression):
        yield from _function_findings(parsed, text.place)
    for name in parsed.names:
        if text.known is not None and name not in text.known and not name.startswith("_"):
            near = nearest(name, sorted(text.known - ENGINE_NAMES))
            remedy = f"Did you mean [{near}]?" if near else "Declare it in the rule's `payload`."
            message = f"[{name}] is not an input, and no earlier read or API call saves it"
            yield warning("unknown-placeholder", text.place, message, remedy)


def _function_findings(expression: Expression, place: Place) -> Iterator[Finding]:
    for call in (n.call_expr for n in syntax.walk(expression.tree) if n.HasField("call_expr")):
        is_method = call.HasField("target")
        name, table = call.function, METHODS if is_method else FUNCTIONS
        # Operators are calls too, with names such as `_+_` and `@in`.
        if name[0].isalpha() and (name, len(call.args) + is_method) not in table:
            known = [known for known, _ in table]
            kind = "method" if is_method else "function"
            message = f"there is no {kind} {name}() of {plural(len(call.args), 'argument')}"
            remedy = "Check its arguments." if name in known else suggest(name, known)
            yield warning("unknown-function", place, message, remedy)


def _default_findings(rule: Rule, place: Place) -> Iterator[Finding]:
    # The engine reads an input's empty default as "optional", whatever the type.
    fields: list[tuple[str, Typed | Extract, Place]] = [
        (name, field, place.at("payload", name))
        for name, field in rule.payload.items()
        if field.default != ""
    ]
    for index, read in enumerate(rule.contract_reads):
        at = place.at("contractReads", index, "saveAs")
        fields += [(slot.key, slot, at.at(str(key))) for key, slot in read.save_as.items()]
    for index, call in enumerate(rule.api_calls):
        at = place.at("apiCalls", index, "extractMap")
        fields += [(alias, extract, at.at(alias)) for alias, extract in call.extract_map.items()]
    for name, field, at in fields:
        if field.type and field.default is not None and not fits(field.default, field):
            message = f"the default of [{name}] is not a valid {field.type}"
            yield error("default-type", at.at("default"), message, _ABORTS)


def fits(value: Any, field: Typed | Extract) -> bool:
    """A reference is taken to fit, since its value is known only at run time."""
    try:
        if field.type and not any(references.references_in(value)):
            cast(value, field.type)
    except EvaluationError:
        return False
    return True


def _call_findings(call: ContractRead | Execution, place: Place) -> Iterator[Finding]:
    if isinstance(call, Execution) and not call.function:
        return
    try:
        function = abi.signature(call.function)
    except EvaluationError as problem:
        yield error("signature", place.at("function"), str(problem), _ABORTS)
        return
    if len(function.inputs) != len(call.args):
        message = f"{function} takes {len(function.inputs)} arguments but has {len(call.args)}"
        yield error("signature", place.at("args"), message, _ABORTS)
    if isinstance(call, ContractRead) and function.outputs is not None:
        for index in call.save_as:
            if index >= len(function.outputs):
                message = f"{function} has no return value {index}"
                at = place.at("saveAs", str(index))
                yield warning("return-value", at, message, "Return values count from 0.")


def _branch_findings(branch: Branch, place: Place) -> Iterator[Finding]:
    for key, value in branch.payload.items():
        if isinstance(value, dict) and "type" in value and value.keys() <= {"type", "default"}:
            message = f"the output {key} is shaped like the declaration of an input"
            remedy = f'Give its value, as in "[{key}]".'
            yield warning("output-shape", place.at("payload", key), message, remedy)
    if branch.execution:
        yield from _call_findings(branch.execution, place.at("execution"))

"""Evaluating one step: inputs, reads, calls and rules, up to the choice of a branch."""

from dataclasses import dataclass
from typing import Any

from xgr_suite.errors import nearest
from xgr_suite.records import Json
from xgr_suite.xdala.casts import cast, is_absent
from xgr_suite.xdala.cel import Expression, Scope, compile_expression
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.lookups import Lookups, hard_cast
from xgr_suite.xdala.payload import SECRET_PREFIX, Payload
from xgr_suite.xdala.rule import Condition, Rule, RuleType, Typed
from xgr_suite.xdala.trace import RuleVerdict, Trace
from xgr_suite.xdala.values import show, to_json
from xgr_suite.xdala.world import Sources

_INTERRUPTS: tuple[RuleType, ...] = ("cancelSession", "abortStep")  # the first outranks


@dataclass(frozen=True, slots=True)
class Evaluation:
    rule: Rule
    inputs: Json
    lookups: Lookups
    valid: bool
    interrupt: RuleType | None
    """`abortStep` or `cancelSession`, if such a rule was true."""


def evaluate(
    rule: Rule, payload: Payload, meta: Json, sources: Sources, trace: Trace
) -> Evaluation:
    """Fills `trace` as it goes, so that a `HardError` leaves what was learned up to then."""
    scope = Scope(meta | payload.secrets)
    inputs = _inputs(rule, payload, scope, trace)
    lookups = Lookups(sources, scope, trace)
    if trace.causes:
        return Evaluation(rule, inputs, lookups, valid=False, interrupt=None)
    for read in rule.contract_reads:
        lookups.read(read)
    for call in rule.api_calls:
        lookups.call(call)
    raised = {item.type for item in rule.rules if _holds(item, rule, payload, scope, trace)}
    interrupt = next((kind for kind in _INTERRUPTS if kind in raised), None)
    return Evaluation(rule, inputs, lookups, valid=not trace.causes, interrupt=interrupt)


def _inputs(rule: Rule, payload: Payload, scope: Scope, trace: Trace) -> Json:
    inputs, missing, inherited = {}, [], []
    for name, field in rule.payload.items():
        given = payload.values.get(name, scope.variables.get(name))
        if not is_absent(given):
            value = hard_cast(given, field.type, f"input [{name}]")
            if name in payload.values and _would_differ(
                field, given, payload.handed_over.get(name)
            ):
                inherited.append(name)
        elif field.has_default:
            # An empty default is how authors write "optional", whatever the type.
            empty = field.default == ""
            value = "" if empty else hard_cast(field.default, field.type, f"default of [{name}]")
        else:
            missing.append(name)
            continue
        scope.variables[name] = value
        if not name.startswith("_"):
            inputs[name] = to_json(value)
    if missing:
        trace.causes.append(_missing_inputs(missing, rule, payload))
    if inherited:
        detail = f"{', '.join(inherited)} came from an earlier step that did not hand it over"
        trace.fidelity.append(FidelityNote(inference="inherited-input", detail=detail))
    return inputs


def _would_differ(field: Typed, given: Any, handed_over: Any) -> bool:
    if given is handed_over:
        return False
    otherwise = field.default if is_absent(handed_over) else handed_over
    try:
        return bool(cast(otherwise, field.type) != cast(given, field.type))
    except EvaluationError:
        return True


def _missing_inputs(names: list[str], rule: Rule, payload: Payload) -> str:
    listed = ", ".join(f"[{name}]" for name in names)
    if len(names) > 1:
        return f"required inputs {listed} are missing"
    if names[0] in payload.values:
        return (
            f"required input {listed} is {show(payload.values[names[0]])}, which counts as missing"
        )
    near = nearest(names[0], sorted(payload.values.keys() - rule.payload.keys()), cutoff=0.8)
    return f"required input {listed} is missing" + (f" (it was given {near!r})" if near else "")


def _holds(condition: Condition, rule: Rule, payload: Payload, scope: Scope, trace: Trace) -> bool:
    expression = compile_expression(condition.expression)
    label = f"{'' if condition.type == 'validate' else condition.type + ' '}rule"
    label += f" `{condition.expression}`"
    try:
        result = expression.evaluate(scope)
        if not isinstance(result, bool):
            raise EvaluationError(f"it gave {show(result)}, not true or false")
        if result is not (condition.type == "validate"):
            trace.causes.append(f"{label} is {show(result)}{_with_values(expression, scope)}")
    except MissingKeysError as error:
        result = False
        undeclared = [n for n in error.names if n in payload.values and n not in rule.payload]
        hint = (
            f"; [{undeclared[0]}] is given, but the rule does not declare it" if undeclared else ""
        )
        notes = trace.causes if condition.type == "validate" else trace.remarks
        notes.append(f"{label} is false because {error}{hint}")
    except EvaluationError as error:
        raise HardError(f"{label} failed{_with_values(expression, scope)}: {error}") from None
    trace.rules.append(
        RuleVerdict(expression=condition.expression, type=condition.type, result=result)
    )
    return result


def _with_values(expression: Expression, scope: Scope) -> str:
    values = [
        f"{name} = {'***' if name.startswith(SECRET_PREFIX) else show(scope.variables[name])}"
        for name in expression.names
    ]
    return f" with {', '.join(values)}" if values else ""

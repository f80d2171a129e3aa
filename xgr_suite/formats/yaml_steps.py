"""From the steps of a YAML scenario to actions."""

import math
import re
import shlex
from typing import Any

from xgr_suite.checks.expectations import (
    Assertion,
    SessionExpectation,
    StepExpectation,
    TimelineGroup,
)
from xgr_suite.errors import BadInputError
from xgr_suite.formats import actions
from xgr_suite.formats import yaml_schema as schema
from xgr_suite.formats.cases import Plan
from xgr_suite.formats.documents import Place
from xgr_suite.formats.yaml_blanks import NOT_IN_THIS_ROW, refuse_blanks
from xgr_suite.formats.yaml_conditions import conditions, field_conditions
from xgr_suite.formats.yaml_names import Names
from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.events import event
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.payload import WAKE_UP_KEY

_OCCURRENCE = re.compile(r"(.*?)\s*(?:#([1-9]\d{0,8}))?")
_ROUTE = re.compile(r"(?:((?i:GET|POST|PUT|PATCH))\s+)?(?:https?://)?([^/\s:]*)(?::\d+)?(/[^\s?]*)")
_OUTCOMES: dict[str, Json] = {
    "valid": {"valid": True},
    "invalid": {"valid": False},
    "exists": {},
    "absent": {"exists": False},
}
_AT_LEAST_ONE = [Assertion(op="gte", value=1)]


def route_of(text: str, place: Place) -> tuple[str, str, str]:
    """The method, host and path of `POST api.example/score`. Only the path is required."""
    if not (route := _ROUTE.fullmatch(text.strip())):
        raise place.error(
            f"{text!r} is not a route",
            "Write GET, POST, PUT or PATCH and a path with no query, as in GET /fx/latest.",
        )
    return (route[1] or "GET").upper(), route[2].lower(), route[3]


def read_action(place: Place, plans: dict[str, Plan], names: Names) -> actions.Action:
    verb = next((key for key in place.data if key in schema.STEP_MODELS), None)
    if verb is None:
        raise place.unknown("step", next(iter(place.data), ""), schema.STEP_MODELS)
    refuse_blanks(place, but=NOT_IN_THIS_ROW)
    step = place.parse(schema.STEP_MODELS[verb])
    match step:
        case schema.Start():
            return _start(step, place, plans, names)
        case schema.Wait():
            return actions.WaitForStep(
                place=place,
                session=step.wait,
                step_id=step.step,
                status=step.status,
                occurrence=step.occurrence,
                optional=step.optional,
                timeout_ms=step.timeout,
            )
        case schema.Wake():
            return actions.WakeUp(
                place=place,
                session=step.wake,
                step_id=step.at,
                caller=step.by,
                payload=step.payload,
                refused=step.refused,
                timeout_ms=step.timeout,
                optional=step.optional,
            )
        case schema.Backend():
            return _hand_over(step, place)
        case schema.Kill():
            return actions.KillSession(place=place, session=step.kill)
        case schema.Advance():
            return actions.AdvanceTime(place=place, seconds=math.ceil(step.advance / 1000))
        case schema.Send():
            _require_signature(step.call, step.args, place)
            return actions.SendTransaction(
                place=place,
                sender=step.by,
                to=names.address(step.send, place),
                function=step.call,
                arguments=step.args,
                value=step.value,
                reverts=step.reverts,
            )
        case schema.Expect():
            expect = _expectation(step, place)
            return actions.AssertSession(place=place, session=step.expect, expect=expect)
        case schema.Read() | schema.Balance():
            return _state(step, place, names)
        case schema.Event():
            return _events(step, place, names)
    assert isinstance(step, schema.Request)
    return _requests(step, place)


def _start(
    step: schema.Start, place: Place, plans: dict[str, Plan], names: Names
) -> actions.StartSession:
    if step.start not in plans:
        raise place.unknown("bundle", step.start, plans)
    plan, payload = plans[step.start], step.payload
    steps = plan.bundle.graph.structure
    try:
        step_id = plan.bundle.graph.start_at(step.at, "`at`")
    except BadInputError as error:
        raise place.error(error.message, error.remedy) from None
    entries = {name: _permission(entry, place, names) for name, entry in step.allow.items()}
    for name in entries.keys() - {*steps, "default"}:
        raise place.at("allow").unknown("step", name, steps)
    if entries:
        default = {"default": entries.pop("default")} if "default" in entries else {}
        payload = payload | {WAKE_UP_KEY: default | ({"steps": entries} if entries else {})}
    return actions.StartSession(
        place=place,
        session=step.name or plan.key,
        plan=plan.key,
        starter=step.by or plan.starter,
        step_id=step_id,
        payload=payload,
        max_total_gas=step.max_total_gas,
        refused=step.refused,
    )


def _hand_over(step: schema.Backend, place: Place) -> actions.HandOver:
    try:
        command = shlex.split(step.run) if isinstance(step.run, str) else step.run
    except ValueError:
        raise place.at("run").error("a quote is not closed", "Close it, or use a list.") from None
    if bool(command) == bool(step.webhook):
        raise place.error("this does not say how to reach it", "Give either `run` or `webhook`.")
    return actions.HandOver(
        place=place,
        session=step.backend,
        step_id=step.at,
        command=command,
        webhook=step.webhook,
        caller=step.by,
        timeout_ms=step.timeout,
    )


def _permission(permission: schema.Permission, place: Place, names: Names) -> Json:
    def addresses(listed: list[str]) -> list[str]:
        return [name if name == "*" else names.address(name, place) for name in listed]

    entry: Json = {}
    if permission.rpc is not None:
        entry["rpc"] = addresses(permission.rpc)
    if permission.from_rules is not None:
        allowed = addresses(permission.internal or [])
        entry["internal"] = {"allow": allowed, "fromXRC137": addresses(permission.from_rules)}
    elif permission.internal is not None:
        entry["internal"] = addresses(permission.internal)
    return entry


def _expectation(step: schema.Expect, place: Place) -> SessionExpectation:
    timeline = [
        TimelineGroup(alternatives=[_step_expectation(name, checks, place.at("steps", name))])
        for name, checks in step.steps.items()
    ]
    for index, group in enumerate(step.any_of):
        at = place.at("anyOf", index)
        if not group or any(len(alternative) != 1 for alternative in group):
            raise at.error("each alternative names one step", "Write [{a: valid}, {b: valid}].")
        alternatives = [
            _step_expectation(name, checks, at.at(position, name))
            for position, alternative in enumerate(group)
            for name, checks in alternative.items()
        ]
        timeline.append(TimelineGroup(mode="anyOf", alternatives=alternatives))
    status = step.status or ("done" if step.final else [])
    return SessionExpectation.model_validate(
        {
            "timeline": timeline,
            "finalStep": step.final,
            "finalStatuses": status if isinstance(status, list) else [status],
            "order": step.order,
            "counts": field_conditions(place, "count"),
            "gasAssertions": conditions(place, "gas"),
        }
    )


def _step_expectation(
    name: str, checks: schema.Outcome | schema.StepChecks, place: Place
) -> StepExpectation:
    if isinstance(checks, str):
        checks = schema.StepChecks.model_validate(_OUTCOMES.get(checks, {"status": checks}))
    if not checks.exists and (ignored := checks.model_fields_set - {"exists"}):
        raise place.error(f"a step that is absent has no `{min(ignored)}`", "Keep one of the two.")
    named = _OCCURRENCE.fullmatch(name)
    expect = StepExpectation(
        step_id=named[1] if named else name,
        exist=checks.exists,
        valid=checks.valid,
        status=checks.status,
        reverts=None if checks.reverts == "" else checks.reverts,
        input_assertions=field_conditions(place, "input"),
        api_assertions=field_conditions(place, "api"),
        contract_read_assertions=field_conditions(place, "read"),
        output_assertions=field_conditions(place, "output"),
        gas_assertions=conditions(place, "gas"),
    )
    if named and named[2]:  # an invariant asks whether it was set
        expect.occurrence = int(named[2])
    return expect


def _state(step: schema.Read | schema.Balance, place: Place, names: Names) -> actions.AssertState:
    value, change = conditions(place, "is"), conditions(place, "change")
    if not value and not change:
        raise place.error("this step checks nothing", "Add `is` or `change`.")
    if isinstance(step, schema.Read):
        if not _require_signature(step.call, step.args, place).outputs:
            raise place.at("call").error(
                "the return type is missing", "Write it as in balanceOf(address)(uint256)."
            )
        to, function, arguments = step.read, step.call, step.args
    elif step.token:
        to, function = step.token, "balanceOf(address)(uint256)"
        arguments = [names.address(step.balance, place)]
    else:
        to, function, arguments = step.balance, "", []
    for assertion in (*value, *change):
        assertion.value_type = assertion.value_type or _numeric_type(function)
    return actions.AssertState(
        place=place,
        to=names.address(to, place),
        function=function,
        arguments=arguments,
        value=value,
        change=change,
    )


def _numeric_type(function: str) -> str:
    outputs = abi.signature(function).outputs if function else ("uint256",)
    return outputs[0] if outputs and re.fullmatch(r"u?int\d+", ",".join(outputs)) else ""


def _events(step: schema.Event, place: Place, names: Names) -> actions.AssertEvents:
    try:
        declared = event(step.event)
    except EvaluationError as error:
        raise place.at("event").error(str(error), "Copy it from the contract.") from None
    for name in step.args:
        if name.partition(".")[0] not in declared.names:
            raise place.at("args").unknown("argument", name, declared.names)
    return actions.AssertEvents(
        place=place,
        emitter=names.address(step.emitter, place),
        event=step.event,
        where=field_conditions(place, "args"),
        count=conditions(place, "count") or _AT_LEAST_ONE,
    )


def _requests(step: schema.Request, place: Place) -> actions.AssertRequests:
    method, host, path = route_of(step.request, place.at("request"))
    where = []
    for part in ("query", "headers", "body"):
        for assertion in field_conditions(place, part):
            name = assertion.field.lower() if part == "headers" else assertion.field
            where.append(assertion.model_copy(update={"field": f"{part}.{name}"}))
    count = conditions(place, "count") or _AT_LEAST_ONE
    return actions.AssertRequests(
        place=place, method=method, host=host, path=path, where=where, count=count
    )


def _require_signature(text: str, arguments: list[Any], place: Place) -> abi.Signature:
    try:
        function = abi.signature(text or "plainTransfer()")
    except EvaluationError as error:
        raise place.at("call").error(str(error), "Correct the signature.") from None
    if len(arguments) != len(function.inputs):
        problem = f"the call takes {len(function.inputs)} arguments but has {len(arguments)}"
        raise place.at("args").error(problem, "List one value for each in `args`.")
    return function

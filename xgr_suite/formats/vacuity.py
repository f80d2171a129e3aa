"""Refusing checks that would hold whatever the process did."""

import re
from collections.abc import Iterable

from xgr_suite.checks.expectations import Assertion, StepExpectation
from xgr_suite.errors import suggest
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase, Plan
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.rule import Rule, parse_rule
from xgr_suite.xdala.values import compact_json

_ORIGIN = re.compile(r"\w+://[^/?]*")
_FILLED_IN = re.compile(r"\$\{[^{}]*\}|\[[^\[\]]*\]")


def refuse_vacuous_checks(case: ChainCase) -> None:
    """The case's names must have been checked."""
    _refuse_early_looks(case.actions)
    starts = [a for a in case.actions if isinstance(a, actions.StartSession)]
    plans = {start.session: case.plans[start.plan] for start in starts}
    # A `never` is kept, and an `if` skipped, when its look fails, as one at nothing always does.
    premises = [look for invariant in case.invariants for look in invariant.premise]
    for look in premises:
        if isinstance(look, actions.AssertSession):
            for step in look.expect.steps:
                _require_fields(step, plans[look.session], look.place)
    for action in (*case.actions, *case.invariant_looks):
        if isinstance(action, actions.AssertRequests):
            holds_for_none = all(count.holds_for(0) for count in action.count)
            if holds_for_none or any(action is look for look in premises):
                _require_caller(action, case.plans.values())


def _refuse_early_looks(steps: Iterable[actions.Action]) -> None:
    """A start or a wake-up only queues work, so a look straight after it sees none of that."""
    queued: set[str] = set()
    ended: set[str] = set()
    has_acted = False
    for step in steps:
        match step:
            case actions.StartSession() | actions.WakeUp() if not step.refused:
                queued.add(step.session)
            case actions.HandOver():
                queued.add(step.session)
            case actions.Converse():
                queued.update(wake.session for wake in step.wake_ups.values())
            case actions.KillSession():
                queued.discard(step.session)
            case actions.AdvanceTime() if step.seconds:
                queued.clear()
            case actions.AssertSession() | actions.WaitForStep() if step.session not in ended:
                queued.clear()
                if isinstance(step, actions.AssertSession) and not step.expect.accepts_live_session:
                    ended.add(step.session)
            case actions.AssertState() | actions.AssertEvents() | actions.AssertRequests():
                if queued:
                    raise step.place.error(
                        f"this looks at the world before {min(queued)} has run",
                        f"Put {{expect: {min(queued)}}} or a `wait` before it.",
                    )
                if not has_acted and (not isinstance(step, actions.AssertState) or step.change):
                    problem = "this looks for what has happened before anything has"
                    raise step.place.error(problem, "Move it after the steps that act.")
        has_acted |= isinstance(step, actions.Move)


def _rule_of(plan: Plan, step_id: str) -> Rule | None:
    """None for one that is malformed, or is outside the bundle."""
    try:
        return parse_rule(compact_json(plan.bundle.rules[plan.bundle.step_rules[step_id]]))
    except (HardError, KeyError):
        return None


def _require_fields(step: StepExpectation, plan: Plan, place: Place) -> None:
    if (rule := _rule_of(plan, step.step_id)) is None:
        return
    for kind, assertions, known in (
        ("input", step.input_assertions, list(rule.payload)),
        ("API value", step.api_assertions, rule.saved_api_keys),
        ("read", step.contract_read_assertions, rule.read_keys),
        ("output", step.output_assertions, [*rule.on_valid.payload, *rule.on_invalid.payload]),
    ):
        for name in (assertion.field for assertion in assertions):
            if name not in known and name.partition(".")[0] not in known:
                problem = f"{step.step_id} has no {kind} {name!r}"
                raise place.find(name).error(problem, suggest(name, known))


def _require_caller(look: actions.AssertRequests, plans: Iterable[Plan]) -> None:
    if any(alias not in p.bundle.rules for p in plans for alias in p.bundle.step_rules.values()):
        return  # a rule that is outside its bundle may call anything
    rules = [_rule_of(plan, step_id) for plan in plans for step_id in plan.bundle.step_rules]
    calls = [call.model_dump() for rule in rules if rule for call in rule.api_calls]
    if not (fitting := [call for call in calls if _may_be(look, call)]):
        route = f"{look.method} {look.host}{look.path}"
        known = (f"{call['method']} {_path(call)}" for call in calls)
        problem = f"no rule calls {route}, so this could never fail"
        raise look.place.at("request").error(problem, suggest(route, known))
    for assertion in look.where:
        if not any(_may_send(assertion, call) for call in fitting):
            part, _, name = assertion.field.partition(".")
            problem = f"no rule sends {name!r} in the {part} of this request"
            raise look.place.find(name).error(problem, "Spell it as the rule does.")


def _path(call: Json) -> str:
    return _ORIGIN.sub("", call["urlTemplate"], count=1).partition("?")[0] or "/"


def _may_be(look: actions.AssertRequests, call: Json) -> bool:
    url = call["urlTemplate"]
    pattern = ".*".join(map(re.escape, _FILLED_IN.split(_path(call))))
    is_host = look.host in url.lower() or bool(_FILLED_IN.search(url))
    is_path = "%" in url or re.fullmatch(pattern, look.path)
    return call["method"] == look.method and is_host and bool(is_path)


def _may_send(assertion: Assertion, call: Json) -> bool:
    part, name, *_ = assertion.field.split(".")
    if part == "headers":
        return any(header.lower().startswith(name) for header in call["headers"])
    text = call["urlTemplate" if part == "query" else "bodyTemplate"]
    return bool(re.search(rf"\b{re.escape(name)}\b|^\s*\[|\$\{{", text) or name.isdigit())

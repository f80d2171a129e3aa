"""Refusing checks that would hold whatever the process did."""

from collections.abc import Iterable

from xgr_suite.checks.expectations import Assertion, StepExpectation
from xgr_suite.errors import nearest, suggest
from xgr_suite.formats import actions
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.documents import Place
from xgr_suite.formats.operands import assertions_by_kind, require_fitting_operands
from xgr_suite.formats.rule_facts import (
    body_may_hold,
    endpoints_of,
    fields_of,
    output_may_hold,
    query_may_hold,
)
from xgr_suite.formats.slips import refuse_slips
from xgr_suite.xdala.rule import ApiCall


def refuse_vacuous_checks(case: ChainCase) -> None:
    """The case's names must have been checked."""
    _refuse_early_looks(case.actions)
    starts = [a for a in case.actions if isinstance(a, actions.StartSession)]
    bundles = {start.session: case.plans[start.plan].bundle for start in starts}
    refuse_slips(case, bundles)
    looks = [a for a in (*case.actions, *case.invariant_looks) if isinstance(a, actions.Look)]
    for start in starts:
        if not (plan := case.plans[start.plan]).expect.is_empty:
            place = plan.place.at("expectations")
            looks += [actions.AssertSession(place=place, session=start.session, expect=plan.expect)]
    # A `never` is kept, and an `if` skipped, when its look fails, as one at nothing always does.
    premises = {id(look) for invariant in case.invariants for look in invariant.premise}
    for look in looks:
        require_fitting_operands(look, bundles)
        is_premise = id(look) in premises
        if isinstance(look, actions.AssertSession):
            for step in (step for step in look.expect.steps if step.exist):
                _require_fields(step, bundles[look.session], look.place, is_premise)
        elif isinstance(look, actions.AssertRequests) and (
            is_premise or all(count.holds_for(0) for count in look.count)
        ):
            _require_caller(look, [plan.bundle for plan in case.plans.values()])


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


def _require_fields(step: StepExpectation, bundle: Bundle, place: Place, is_premise: bool) -> None:
    for kind, assertions in assertions_by_kind(step).items():
        for assertion in assertions:
            name, fields = assertion.field, fields_of(bundle, step.step_id)
            homes = [k for k, known in fields.items() if {name, name.partition(".")[0]} & {*known}]
            if is_premise and kind in homes and name not in fields[kind]:
                path = name.split(".")
                is_open = kind != "output" or output_may_hold(bundle, step.step_id, path)
                if fields[kind][path[0]] or not is_open:  # a declared type has no parts
                    problem = f"{step.step_id} has no {kind} {name!r}"
                    raise place.find(name).error(problem, "Spell it as the rule does.")
            if not fields or kind in homes:
                continue
            # That an input is not handed on is a real check, so outputs are left out of this.
            sources = [home for home in homes if "output" not in (home, kind)]
            if is_premise or (sources and assertion.op == "missing"):
                remedy = f"It is among its {homes[0]}s." if homes else suggest(name, fields[kind])
                remedy += " To guard that it stays away, expect `missing: true`." * (not homes)
                raise place.find(name).error(f"{step.step_id} has no {kind} {name!r}", remedy)


def _require_caller(look: actions.AssertRequests, bundles: list[Bundle]) -> None:
    if (endpoints := endpoints_of(bundles)) is None:
        return
    fitting = [e.call for e in endpoints if e.may_match(look.method, look.host, look.path)]
    if not fitting:
        if not any(_is_akin(look.path, endpoint.path) for endpoint in endpoints):
            return  # no slip, but a guard against a call that a later rule might make
        route = f"{look.method} {look.host}{look.path}"
        known = (endpoint.route(bool(look.host)) for endpoint in endpoints)
        problem = f"no rule calls {route}, so this could never fail"
        raise look.place.at("request").error(problem, suggest(route, known))
    for assertion in look.where:
        if not any(_may_send(assertion, call) for call in fitting):
            part, _, name = assertion.field.partition(".")
            problem = f"no rule sends {name!r} in the {part} of this request"
            remedy = "Spell it as the rule does, with its whole path, as in items.0.sku."
            remedy += " To guard that it stays away, expect the request with `missing: true` there."
            raise look.place.find(name).error(problem, remedy)


def _is_akin(path: str, other: str) -> bool:
    shared = set(filter(None, path.lower().split("/"))) & set(other.lower().split("/"))
    is_filled_in = not any(map(str.isalpha, other))
    return bool(shared or is_filled_in or nearest(path, [other]))


def _may_send(assertion: Assertion, call: ApiCall) -> bool:
    part, name, *inner = assertion.field.split(".")
    if part == "headers":
        return any(header.lower().startswith(name) for header in call.headers)
    if part == "query":
        return query_may_hold(call, name) or query_may_hold(call, ".".join([name, *inner]))
    return body_may_hold(call, [name, *inner])

"""Faults in what one test starts and expects, given the bundles that it runs."""

import re
from collections.abc import Callable, Iterator

from xgr_suite.authoring.outline import Outline
from xgr_suite.authoring.validation.findings import Finding, error, warning
from xgr_suite.authoring.validation.rules import ENGINE_NAMES, fits
from xgr_suite.authoring.validation.wake_ups import Session, wake_up_findings
from xgr_suite.checks.expectations import SessionExpectation, StepExpectation
from xgr_suite.errors import nearest, suggest
from xgr_suite.formats import actions
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import ChainCase, Plan
from xgr_suite.formats.documents import Place
from xgr_suite.formats.names import ANYONE
from xgr_suite.runner.subjects import agenda
from xgr_suite.xdala.abi import bytes_of
from xgr_suite.xdala.casts import is_absent
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.orchestration import accepted_hashes
from xgr_suite.xdala.payload import check_start_payload
from xgr_suite.xdala.rule import Rule
from xgr_suite.xdala.values import is_address


def case_findings(case: ChainCase, outline_of: Callable[[Bundle], Outline]) -> Iterator[Finding]:
    counted = [action for _, action, counts in agenda(case) if counts]
    asserts = [action for action in counted if isinstance(action, actions.AssertSession)]
    sessions = {
        start.session: Session(
            start,
            outline_of(case.plans[start.plan].bundle),
            [e for a in asserts if a.session == start.session for e in _required(a.expect)],
        )
        for start in counted
        if isinstance(start, actions.StartSession) and not start.refused
    }
    if not any(map(_checks_something, counted)):
        message = "this case checks nothing, so it cannot pass"
        yield warning("no-checks", case.place, message, "Add one, or see: xgr-suite plan propose")
    for plan in case.plans.values():
        yield from _hash_findings(plan)
    for session in sessions.values():
        yield from _authority_findings(session.start, case.plans[session.start.plan])
        yield from _payload_findings(session)
    for action in counted:
        if isinstance(action, actions.AssertSession) and action.session in sessions:
            yield from _expectation_findings(action, sessions[action.session])
        elif isinstance(action, actions.WaitForStep) and action.session in sessions:
            yield from _out_of_reach([action.step_id], sessions[action.session], action.place)
    yield from wake_up_findings(case, sessions)


def _required(expect: SessionExpectation) -> Iterator[StepExpectation]:
    for group in expect.timeline:
        if group.mode == "allOf" or len(group.alternatives) == 1:
            yield from group.alternatives


def _checks_something(action: actions.Action) -> bool:
    match action:
        case actions.StartSession():
            return bool(action.refused)
        case actions.SendTransaction():
            return bool(action.reverts)
        case actions.AssertSession():
            return not action.expect.is_empty
    return not isinstance(action, actions.AdvanceTime | actions.KillSession)


def _hash_findings(plan: Plan) -> Iterator[Finding]:
    for place in (plan.place.at("runtime", "ostcHash"), plan.place.at("ostcHash")):
        if place.path[-1:] != ("ostcHash",) or not place.data:
            continue
        try:
            accepted = accepted_hashes(plan.bundle.graph.normal_text())
        except RefusedError:
            return  # the bundle's own findings say why
        is_hash = re.fullmatch(r"0x[0-9a-fA-F]{64}", str(place.data))
        if not is_hash or bytes_of(place.data) not in accepted:
            message = "this is not the hash of the bundle's orchestration"
            remedy = "Export the plan again. A local run computes its own hash, but XGR does not."
            yield warning("ostc-hash", place, message, remedy)


def _authority_findings(start: actions.StartSession, plan: Plan) -> Iterator[Finding]:
    used = [alias for alias in plan.bundle.rules if alias in plan.bundle.step_rules.values()]
    lists = {"the orchestration": plan.executors}
    lists |= {f"the rule {alias}": plan.rule_executors.get(alias, []) for alias in used}
    for contract, executors in lists.items():
        allowed = {plan.owner, *executors}
        if not allowed & {start.starter, ANYONE} and not any(map(is_address, allowed)):
            message = f"{start.starter} is neither the owner nor an executor of {contract}"
            remedy = "List the starter as an executor, or expect the start to be refused."
            yield warning("start-refused", start.place, message, remedy)
            return


def _payload_findings(session: Session) -> Iterator[Finding]:
    start, outline = session.start, session.outline
    place = start.place.at("payload")
    try:
        check_start_payload(start.payload)
    except RefusedError as problem:
        yield error("start-payload", place, problem.message, "The engine refuses such a start.")
    first = [e for e in session.required if e.step_id == start.step_id and e.occurrence == 1]
    if any(e.valid is False or e.status == "aborted" for e in first):
        return  # a bad payload is the point of this test
    inputs = outline.rules.get(start.step_id, Rule()).payload
    unused = [key for key in start.payload if key not in inputs]
    for name, field in inputs.items():
        value = start.payload.get(name)
        if not is_absent(value):
            if not fits(value, field):
                message = f"[{name}] is not a valid {field.type}, so {start.step_id} will abort"
                yield warning("input-type", place.at(name), message, "Correct this value.")
        elif near := nearest(name, unused, cutoff=0.8):
            message = f"{start.step_id} has no input [{near}]"
            yield warning("unknown-input", place.at(near), message, f"Did you mean [{name}]?")
        elif name in outline.required(start.step_id) and name not in ENGINE_NAMES:
            message = f"{start.step_id} requires [{name}], which the start payload does not supply"
            remedy = "Add it, or expect the step to be invalid."
            yield warning("input-not-supplied", place, message, remedy)


def _expectation_findings(action: actions.AssertSession, session: Session) -> Iterator[Finding]:
    expect, place = action.expect, action.place.at("expectations")
    wanted = [step.step_id for step in _required(expect) if step.exist]
    yield from _out_of_reach([*wanted, *expect.order, expect.final_step], session, place)
    for step in expect.steps:
        if rule := session.outline.rules.get(step.step_id):
            yield from _field_findings(step, rule, place)


def _out_of_reach(step_ids: list[str], session: Session, place: Place) -> Iterator[Finding]:
    first = session.start.step_id
    reach = session.outline.bundle.graph.reachable_from(first)
    for step_id in dict.fromkeys(filter(None, step_ids)):
        if step_id not in reach:
            message = f"the test expects {step_id}, but no path leads there from {first}"
            remedy = "Start the session at another step, or drop the check."
            yield warning("check-out-of-reach", place.find(step_id), message, remedy)


def _field_findings(step: StepExpectation, rule: Rule, place: Place) -> Iterator[Finding]:
    taken = [rule.branch(valid) for valid in (True, False) if step.valid in (None, valid)]
    for kind, assertions, known in (
        ("input", step.input_assertions, list(rule.payload)),
        ("saved API value", step.api_assertions, rule.saved_api_keys),
        ("saved read", step.contract_read_assertions, rule.read_keys),
        ("output", step.output_assertions, [key for branch in taken for key in branch.payload]),
    ):
        for assertion in assertions:
            name = assertion.field
            if name not in known and name.partition(".")[0] not in known:
                message = f"{step.step_id} has no {kind} {name!r} to check"
                yield warning("unknown-field", place.find(name), message, suggest(name, known))

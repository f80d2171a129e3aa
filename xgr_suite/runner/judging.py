"""A case's checks, from its expectations and its evidence. It needs no network."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from xgr_suite.checks.conversation import judge_conversation
from xgr_suite.checks.conversation_evidence import Conversation
from xgr_suite.checks.evidence import ChainEvidence, Graph, Observation, SessionRecord
from xgr_suite.checks.expectations import Assertion, SessionExpectation
from xgr_suite.checks.faults import Fault, fault_checks, find_faults
from xgr_suite.checks.invariants import invariant_check, step_values
from xgr_suite.checks.masked import unless_hidden
from xgr_suite.checks.operators import holds, operator_named
from xgr_suite.checks.sessions import Role, cut_short, judge_session
from xgr_suite.checks.values import Unknown, chain_checks, count_checks, unjudged_checks
from xgr_suite.checks.verdicts import Check, Status, verdict
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.references import STEP_VALUE, actor, step_value, strings_in
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.entries import comparable
from xgr_suite.runner.mishaps import unexpected_mishaps
from xgr_suite.runner.subjects import LAST_MOMENT, Terms, agenda, subject
from xgr_suite.xdala.process import LIVE
from xgr_suite.xdala.values import exact_number


@dataclass(slots=True)
class Judgement:
    checks: list[Check]
    plan_checks: list[Check]


def move_status(action: actions.Move, seen: Observation) -> Status:
    word, part = _expected_of(action)
    return verdict(_is_optional(action) or (seen.value == word and part in seen.problem))


def _is_optional(action: actions.Move) -> bool:
    return isinstance(action, actions.WaitForStep | actions.WakeUp) and action.optional


def _expected_of(action: actions.Move) -> tuple[str, str]:
    """What the move should come to, and part of the reason if the test names one."""
    match action:
        case actions.WaitForStep():
            return action.status, ""
        case actions.StartSession() | actions.WakeUp() if action.refused:
            return "refused", "" if action.refused is True else action.refused
        case actions.SendTransaction() if action.reverts:
            return "reverted", "" if action.reverts is True else action.reverts
    return "accepted", ""


def judge(
    case: ChainCase,
    evidence: ChainEvidence,
    graphs: Mapping[str, Graph],
    book: AddressBook,
    conversation: Conversation | None = None,
) -> Judgement:
    found: dict[tuple[int, str], deque[Observation]] = defaultdict(deque)
    for observation in evidence.observations:
        found[observation.moment, observation.subject].append(observation)
    sessions = {session.name: session for session in evidence.sessions}
    result, derailed = Judgement([], []), False
    terms, was_stopped = Terms(), False
    judged: list[tuple[SessionExpectation, SessionRecord]] = []
    for moment, action, counts in agenda(case):
        label, wanted = subject(action), terms.of(moment, action, counts)
        fitting = (s for s in found[moment, label] if s.terms in ("", wanted))
        if seen := next(fitting, None):
            found[moment, label].remove(seen)
        into = result.checks if counts else result.plan_checks
        if isinstance(action, actions.AssertSession) and _is_seen(action, seen, sessions):
            session = sessions[action.session].as_of(seen.snapshot if seen else None)
            expect = _resolved(action.expect, book, session.plan)
            is_stopped = bool(evidence.halted) and not expect.accepts_live_session
            ahead = _steps_ahead(case, session) if is_stopped else set()
            was_stopped |= counts and bool(ahead)
            into += judge_session(expect, session, graphs.get(session.graph), ahead=ahead)
            judged += [(expect, session)] * counts
            is_alive = any(step.status in LIVE for step in session.steps)
            may_live = expect.accepts_live_session or case.schedule.stop_after
            if counts and evidence.halted and is_alive and not may_live:
                into.append(_never_ended(session.name, evidence.halted))
        elif seen is None or isinstance(action, actions.AssertSession):
            status: Status = "skipped" if derailed else "pending"
            reason = "an earlier step failed" if derailed else "the run did not look at this"
            into.append(undecided(label, status, reason))
        elif isinstance(action, actions.Move):
            into += _move_checks(action, seen, label)
            if isinstance(action, actions.Converse) and conversation:
                dialog = book.resolved_talk(action).dialog
                into += judge_conversation(dialog, conversation, is_alone=False)
            derailed = move_status(action, seen) == "failed"
        else:
            for check in _look_checks(action, seen, label, book):
                into.append(cut_short(check) if was_stopped and _is_ban(check) else check)
    result.checks += unexpected_mishaps(case, evidence, result.checks, judged)
    result.checks += _whole_run_checks(case, evidence, graphs, book)
    if all(check.status == "skipped" for check in result.checks):
        reason = "this case checks nothing; add an expectation"
        result.checks.append(undecided("a check", "pending", reason))
    return result


def _whole_run_checks(
    case: ChainCase, evidence: ChainEvidence, graphs: Mapping[str, Graph], book: AddressBook
) -> Iterator[Check]:
    stopped = [(s, _steps_ahead(case, s)) for s in evidence.sessions if evidence.halted]
    if case.forbid:
        # An endless loop has shown its faults once all its steps have run.
        unseen = any(
            ahead - {step.step_id for step in session.steps if step.status == "done"}
            for session, ahead in stopped
        )
        checks = fault_checks(case.forbid, faults_of(case, evidence))
        yield from map(cut_short, checks) if unseen else checks
    invariants = judge_invariants(case, evidence, graphs, book)
    yield from map(cut_short, invariants) if any(ahead for _, ahead in stopped) else invariants


def _steps_ahead(case: ChainCase, session: SessionRecord) -> set[str]:
    """The steps of its live processes, and those that they may lead to."""
    live = {step.step_id for step in session.steps if step.status in LIVE}
    return live.union(*map(case.plans[session.plan].bundle.graph.reachable_from, live))


def _is_ban(check: Check) -> bool:
    """Whether the check is met by nothing happening, as `count: 0` and `change: 0` are."""
    return holds(operator_named(check.operator), 0, check.expected)


def _is_seen(
    action: actions.AssertSession, seen: Observation | None, sessions: Mapping[str, SessionRecord]
) -> bool:
    """A session that has ended is the same whenever it is looked at. A live one is not."""
    if (session := sessions.get(action.session)) is None:
        return False
    is_alive = any(step.status in LIVE for step in session.steps)
    return seen is not None or not (is_alive or action.expect.accepts_live_session)


def faults_of(case: ChainCase, evidence: ChainEvidence) -> list[Fault]:
    """Without those that the case declares as intended, or provokes with a refused wake-up."""
    provoked = {
        (action.step_id, evidence.addresses.get(actor(action.caller)))
        for action in case.actions
        if isinstance(action, actions.WakeUp) and action.refused
    }
    return [
        fault
        for fault in find_faults(evidence.sessions)
        if fault.step_id not in case.intended.get(fault.kind, ())
        and (fault.step_id, fault.caller) not in provoked
    ]


def judge_invariants(
    case: ChainCase, evidence: ChainEvidence, graphs: Mapping[str, Graph], book: AddressBook
) -> list[Check]:
    """One check for each invariant, in their order."""
    if not case.invariants:
        return []
    sessions = {session.name: session for session in evidence.sessions}
    # A look with `change` has an opening value that its namesake without one lacks.
    last = [seen for seen in evidence.observations if seen.moment == LAST_MOMENT]
    last.sort(key=lambda seen: isinstance(seen.value, dict) and seen.value["before"] is not None)
    found = {(seen.subject, seen.terms): seen for seen in last}
    book = _BookWithStepValues(book, evidence.sessions)

    def checks(looks: list[actions.Look], role: Role) -> Iterator[Check]:
        for look in looks:
            label = subject(look)
            if isinstance(look, actions.AssertSession):
                if session := sessions.get(look.session):
                    expect = _resolved(look.expect, book, session.plan)
                    yield from judge_session(expect, session, graphs.get(session.graph), role)
                else:
                    yield undecided(label, "pending", "the session was never started")
            elif seen := found.get((label, Terms().of(LAST_MOMENT, look))) or found.get(
                (label, "")
            ):
                for check in _look_checks(look, seen, label, book, role):
                    # A look that found nothing has not shown that a `never` is kept.
                    yield check.model_copy(update={"status": "pending"}) if seen.problem else check
            else:
                yield undecided(label, "pending", "the run did not look at this")

    return [
        invariant_check(
            invariant.name,
            checks(invariant.premise, "premise"),
            None if invariant.conclusion is None else checks(invariant.conclusion, "conclusion"),
        )
        for invariant in case.invariants
    ]


class _BookWithStepValues(AddressBook):
    """Also resolves `$STEP.KEY`, where the step's processes agree on one value."""

    def __init__(self, book: AddressBook, sessions: list[SessionRecord]) -> None:
        super().__init__(book.known, {})
        self._values = {step_value(*where): texts for where, texts in step_values(sessions).items()}
        self.entries |= {name: min(ts) for name, ts in self._values.items() if len(ts) == 1}

    def resolve(self, value: Any, plan: str = "") -> Any:
        resolved = super().resolve(value, plan)
        for reference in (text for text in strings_in(resolved) if text.startswith(STEP_VALUE)):
            unknown = Unknown(f"${reference.rpartition(':')[2]}")
            count = len(self._values.get(reference, ()))
            unknown.reason = f"{unknown} has {f'{count} values' if count > 1 else 'no value'}"
            unknown.reason += " in this run"
            return unknown
        return resolved


def undecided(label: str, status: Status, reason: str) -> Check:
    return Check(
        label=label,
        status=status,
        kind="action",
        operator="exists",
        expected=None,
        actual=None,
        reason=reason,
    )


def _move_checks(action: actions.Move, seen: Observation, label: str) -> Iterator[Check]:
    status, (word, part) = move_status(action, seen), _expected_of(action)
    # A start or a payment that merely went through proves nothing, so it cannot make a case pass.
    is_routine = word == "accepted" and not isinstance(action, actions.WakeUp | actions.HandOver)
    if _is_optional(action) or (status == "passed" and is_routine):
        return
    kind = "wait" if isinstance(action, actions.WaitForStep) else "action"
    check = Check(label=label, status=status, kind=kind, expected=word, actual=seen.value)
    check.reason = seen.problem
    if part and seen.value == word:
        check.operator, check.expected, check.actual = "contains", part, seen.problem
    yield unless_hidden(check, part and seen.problem)


def _look_checks(
    action: actions.AssertState | actions.AssertEvents | actions.AssertRequests,
    seen: Observation,
    label: str,
    book: AddressBook,
    role: Role = "step",
) -> Iterator[Check]:
    is_state = isinstance(action, actions.AssertState)
    kind = (
        "state" if is_state else "event" if isinstance(action, actions.AssertEvents) else "request"
    )
    if seen.value is None:
        asked = (
            action.value + action.change
            if isinstance(action, actions.AssertState)
            else action.count
        )
        # With a snapshot, the look came too early to tell anything.
        status: Status = "failed" if seen.problem and not seen.snapshot else "pending"
        reason = seen.problem or "this network does not show the requests that rules make"
        yield from unjudged_checks(label, kind, asked, status, reason)
    elif isinstance(action, actions.AssertState):
        value_checks = partial(chain_checks, is_premise=role == "premise")
        yield from value_checks(label, kind, _filled(action.value, book), seen.value["now"])
        label, change = f"change in {label}", _filled(action.change, book)
        before, now = exact_number(seen.value["before"]), exact_number(seen.value["now"])
        if before is None or now is None:
            reason = "there is no number from before the first step to compare with"
            yield from unjudged_checks(label, kind, change, "pending", reason)
        else:
            yield from value_checks(label, kind, change, str(int(now) - int(before)))
    else:
        label, where = f"count of {label}", _filled(action.where, book)
        count = _filled(action.count, book)
        entries = comparable(action, seen.value, where)
        yield from count_checks(label, kind, entries, where, count, role != "step")


def _filled(assertions: list[Assertion], book: AddressBook, plan: str = "") -> list[Assertion]:
    return [a.model_copy(update={"value": book.resolve(a.value, plan)}) for a in assertions]


def _resolved(expect: SessionExpectation, book: AddressBook, plan: str) -> SessionExpectation:
    values = [assertion.value for step in expect.steps for assertion in step.assertions]
    if not any("$" in text or text.startswith("0x") for text in strings_in(values)):
        return expect
    expect = expect.model_copy(deep=True)
    for step in expect.steps:
        for assertion in step.assertions:
            assertion.value = book.resolve(assertion.value, plan)
    return expect


def _never_ended(session: str, halted: str) -> Check:
    remedy = "expect the status `waiting` if it is meant to go on, or raise the limit"
    return Check(
        label="session ends",
        status="failed",
        kind="final",
        expected=True,
        actual=False,
        reason=f"{halted}; {remedy}",
        session=session,
    )

"""Wake-ups that a test's allow lists will refuse, and waiting steps that nothing feeds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xgr_suite.authoring.outline import Fork, Outline
from xgr_suite.authoring.validation.findings import Finding, warning
from xgr_suite.checks.expectations import StepExpectation
from xgr_suite.errors import nearest, suggest
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import ChainCase
from xgr_suite.xdala import rule
from xgr_suite.xdala.allow_list import refusal
from xgr_suite.xdala.payload import WAKE_UP_KEY
from xgr_suite.xdala.values import ZERO_ADDRESS, is_address

# Any other kind of action may reach outside the test, and wake a step from there.
_SELF_CONTAINED = (
    *(actions.StartSession, actions.WaitForStep, actions.WakeUp, actions.KillSession),
    *(actions.AdvanceTime, actions.SendTransaction, actions.AssertSession, actions.AssertState),
    *(actions.AssertEvents, actions.AssertRequests),
)


@dataclass(frozen=True, slots=True)
class Session:
    """A session as a test plans it."""

    start: actions.StartSession
    outline: Outline
    required: list[StepExpectation]
    """What the test demands of its steps, without the alternatives of `anyOf` groups."""

    def sends(self) -> Iterator[tuple[Fork, rule.WakeUp]]:
        """The wake-ups of each step that can run, but for branches that the test rules out."""
        steps = self.outline.bundle.graph.reachable_from(self.start.step_id)
        for fork in self.outline.forks:
            first = [e for e in self.required if e.step_id == fork.step_id and e.occurrence == 1]
            is_ruled_out = any(not e.exist or e.valid is (not fork.valid) for e in first)
            if fork.step_id in steps and not is_ruled_out:
                yield from ((fork, wake_up) for wake_up in fork.branch.wake_ups)


def wake_up_findings(case: ChainCase, sessions: dict[str, Session]) -> Iterator[Finding]:
    names = _names(case, sessions)
    for action in case.actions:
        if isinstance(action, actions.WakeUp) and action.session in sessions and not action.refused:
            target = sessions[action.session]
            caller = action.caller or target.start.starter
            if reason := _refusal(target, action.step_id, caller, None, names):
                message = f"the wake-up of {action.step_id} will be refused: {reason}"
                remedy = "Allow the caller where the session starts, or add `refused: true`."
                yield warning("wake-up-refused", action.place, message, remedy)
    for session in sessions.values():
        yield from _internal(session, sessions, names)
        yield from _misspelt_steps(session)
        if all(isinstance(action, _SELF_CONTAINED) for action in case.actions):
            yield from _unfed(session, case, sessions)


def _internal(
    sender: Session, sessions: dict[str, Session], names: dict[str, str]
) -> Iterator[Finding]:
    steps = {s for session in sessions.values() for s in session.outline.bundle.graph.structure}
    for fork, wake_up in sender.sends():
        step_id, outline = wake_up.step_id, sender.outline
        if step_id not in steps and nearest(step_id, sorted(steps), cutoff=0.9):
            message = f"{fork.step_id} wakes {step_id!r}, which no session of this test has"
            place = outline.rule_place(fork.step_id).find(step_id)
            yield warning("unknown-wake-step", place, message, suggest(step_id, sorted(steps)))
        # Which session it names is known only at run time, so every candidate must refuse.
        targets = [s for s in sessions.values() if step_id in s.outline.bundle.graph.structure]
        source = f"{sender.start.plan}.{outline.bundle.step_rules[fork.step_id]}"
        reasons = [_refusal(t, step_id, sender.start.starter, source, names) for t in targets]
        if reasons and all(reasons):
            message = f"the wake-up of {step_id} by {fork.step_id} will be refused: {reasons[0]}"
            remedy = "Allow its caller and its rule where this session starts."
            yield warning("wake-up-refused", targets[0].start.place, message, remedy)


def _names(case: ChainCase, sessions: dict[str, Session]) -> dict[str, str]:
    """One name for each account and rule, however an allow list spells it."""
    names = {references.session_owner(name): s.start.starter for name, s in sessions.items()}
    for key, plan in case.plans.items():
        names |= {references.contract(key, alias): f"{key}.{alias}" for alias in plan.bundle.rules}
        names |= {old: f"{key}.{alias}" for old, alias in plan.bundle.exported.items()}
    return names


def _refusal(
    target: Session, step_id: str, caller: str, source: str | None, names: dict[str, str]
) -> str:
    if caller == target.start.starter:
        return ""

    def named(text: str) -> str:
        # Only a run can tell whether a literal address or a variable is the caller's.
        name = names.get(text) or names.get(text.lower())
        is_open = (is_address(text) and text != ZERO_ADDRESS) or text.startswith("${var:")
        return name or (caller if is_open else text.removeprefix(references.actor("")))

    allow_list = target.start.payload.get(WAKE_UP_KEY)
    if source and references.variable("")[:-1] in str(allow_list):
        return ""
    allow_list = references.map_strings(allow_list, named)
    return refusal(allow_list, step_id, caller.lower(), source and source.lower())


def _misspelt_steps(session: Session) -> Iterator[Finding]:
    allow_list: Any = session.start.payload.get(WAKE_UP_KEY)
    listed = allow_list.get("steps") if isinstance(allow_list, dict) else None
    steps = session.outline.bundle.graph.structure
    for step_id in listed if isinstance(listed, dict) else ():
        if step_id not in steps:
            message = f"the allow list names the unknown step {step_id!r}"
            place = session.start.place.find(step_id)
            yield warning("unknown-wake-step", place, message, suggest(step_id, steps))


def _unfed(session: Session, case: ChainCase, sessions: dict[str, Session]) -> Iterator[Finding]:
    """A wait may be meant to time out, so only a step that must be valid needs its inputs."""
    outline = session.outline
    if any(s.outline.rules.keys() != s.outline.bundle.step_rules.keys() for s in sessions.values()):
        return
    waiting = outline.waiting - {session.start.step_id}
    for step_id in sorted(waiting & {e.step_id for e in session.required if e.valid}):
        keys = outline.handed_to(step_id) or set()
        for action in case.actions:
            if isinstance(action, actions.WakeUp) and action.step_id == step_id:
                keys |= action.payload.keys()
        for sender in sessions.values():
            for fork in sender.outline.forks:
                for wake_up in fork.branch.wake_ups:
                    if wake_up.step_id == step_id:
                        keys.update(fork.branch.payload, wake_up.payload)
        if missing := [f"[{name}]" for name in outline.required(step_id) if name not in keys]:
            message = f"{step_id} requires {', '.join(missing)}, which no step or wake-up supplies"
            remedy = "Wake the step with that payload, or expect it to be invalid."
            yield warning("input-not-supplied", session.start.place, message, remedy)

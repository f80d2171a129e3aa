"""What no process should do, whatever its test expects."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.verdicts import Check, verdict
from xgr_suite.xdala.values import show

FaultKind: TypeAlias = Literal["hard-error", "reverted-call", "denied-wake-up", "repeated-effect"]
FAULT_KINDS: tuple[FaultKind, ...] = get_args(FaultKind)
_HARD_ERROR = "hard error: "
_VALUE = re.compile(r"\b\d\w*")
_UNSAFE_TO_REPEAT = ("POST", "PATCH")


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    session: str
    step_id: str
    pid: str
    detail: str
    cause: str
    """The detail without the values of one run, so that like faults can be grouped."""
    caller: str = ""
    """Who sent a wake-up over RPC."""


def find_faults(sessions: Iterable[SessionRecord]) -> Iterator[Fault]:
    for session in sessions:
        for step in session.steps:
            yield from _of_step(session, step)
        yield from _repeated_effects(session)


def fault_checks(kinds: Iterable[FaultKind], faults: list[Fault]) -> Iterator[Check]:
    for kind in dict.fromkeys(kinds):
        found = [fault for fault in faults if fault.kind == kind]
        check = Check(
            label=f"count of {kind} faults",
            status=verdict(not found),
            kind="fault",
            expected=0,
            actual=len(found),
        )
        if found:
            check.reason = f"{found[0].step_id}: {found[0].detail}"
            check.session, check.pid = found[0].session, found[0].pid
        yield check


def has_hard_error(step: StepRecord) -> bool:
    return step.status == "aborted" and _HARD_ERROR in step.reason


def _of_step(session: SessionRecord, step: StepRecord) -> Iterator[Fault]:
    where = (session.name, step.step_id, step.pid)
    if has_hard_error(step):
        detail = step.reason.partition(_HARD_ERROR)[2]
        # Such a message names its place first, perhaps with an expression, and then the values.
        place = re.split(r"(?<=`) |: (?=(?:[^`]*`[^`]*`)*[^`]*$)", detail)[0]
        yield Fault("hard-error", *where, detail, place if "`" in place else _VALUE.sub("", place))
    if (call := step.call) and call.reverted:
        detail = f"{call.function or f'the transfer of {call.value} wei'} reverted: {call.reason}"
        yield Fault("reverted-call", *where, detail, _VALUE.sub("", call.reason.partition("(")[0]))
    for attempt in step.wake_ups_received:
        if attempt.problem.startswith("was denied"):
            source = f"from {attempt.sender}" if attempt.sender else "over RPC"
            detail, caller = f"a wake-up {source} {attempt.problem}", attempt.caller
            yield Fault("denied-wake-up", *where, detail, source, "" if attempt.sender else caller)


def _effects(step: StepRecord) -> Iterator[tuple[str, str]]:
    """What each side effect is, and what it carries."""
    if (call := step.call) and not call.reverted and step.status == "done":
        terms = f"{call.to} {show(call.arguments)} {call.value}"
        yield f"the call {call.function}" if call.function else "the transfer", terms
    for request in step.requests:
        if request.method in _UNSAFE_TO_REPEAT and not request.error:
            yield f"the {request.method} of API call {request.name}", request.url + request.body


def _repeated_effects(session: SessionRecord) -> Iterator[Fault]:
    latest: dict[tuple[str, str, str], StepRecord] = {}
    for step in session.steps:
        for what, terms in _effects(step):
            earlier = latest.get((step.step_id, what, terms))
            if earlier and not _is_next_turn(earlier, step, session.steps):
                detail = f"{what} was made twice, alike, by {earlier.pid} and {step.pid}"
                yield Fault("repeated-effect", session.name, step.step_id, step.pid, detail, what)
            latest[step.step_id, what, terms] = step


def _is_next_turn(earlier: StepRecord, later: StepRecord, steps: list[StepRecord]) -> bool:
    """A loop repeats its effect by design, unless it is answering the same wake-up again."""
    step = later
    while step.iteration > earlier.iteration and step.parent_pid:
        if _was_woken(step) and any(
            (other.step_id, other.input) == (step.step_id, step.input) and _was_woken(other)
            for other in steps[: earlier.iteration]
        ):
            return False
        step = steps[int(step.parent_pid.partition(":")[2]) - 1]
    return step is earlier


def _was_woken(step: StepRecord) -> bool:
    return any(step.pid in attempt.woken for attempt in step.wake_ups_received)

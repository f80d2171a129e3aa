"""Why a case failed: what went wrong in any of its sessions, in the order that it happened."""

from collections.abc import Iterator

from xgr_suite.checks.evidence import SessionRecord
from xgr_suite.checks.sessions import outcome
from xgr_suite.checks.verdicts import Check
from xgr_suite.results import wording
from xgr_suite.xdala.process import LIVE

_MOST = 4
_ABOUT_THE_PATH = ("timeline", "status", "final", "wait", "order", "count", "call")


def causes(sessions: list[SessionRecord], checks: list[Check]) -> list[str]:
    failed = [check for check in checks if check.status == "failed"]
    # A wrong value on a path that went as expected is not explained by what happened elsewhere.
    if any(_left_the_path(check) for check in failed):
        foreseen = {(c.session, c.pid) for c in checks if c.status == "passed" and _foresees(c)}
        mishaps = [m for s in sessions for m in _mishaps(s, foreseen)]
        if mishaps:
            refusals = [_of_check(check) for check in failed if check.kind == "action"]
            ordered = [text for _, text in sorted(mishaps, key=lambda mishap: mishap[0])]
            return list(dict.fromkeys([*refusals, *ordered]))[:_MOST]
    return [_of_check(check) for check in failed[:1]]


def _left_the_path(check: Check) -> bool:
    was_valid = check.label.endswith(" valid") and check.actual is True
    return check.kind in _ABOUT_THE_PATH and not was_valid


def _foresees(check: Check) -> bool:
    return check.kind in _ABOUT_THE_PATH and check.actual in (False, "aborted", *LIVE)


def _of_check(check: Check) -> str:
    if check.kind == "wait":
        return f"{check.label}: {check.reason}"
    summary = f"{wording.title(check)} is {wording.actual(check)}"
    return (
        f"{summary}: {check.reason}"
        if check.reason
        else f"{summary}, not {wording.expected(check)}"
    )


def _mishaps(
    session: SessionRecord, foreseen: set[tuple[str, str]]
) -> Iterator[tuple[tuple[bool, int, bool], str]]:
    for step in session.steps:
        name = f"{session.name}: {step.step_id} ({step.pid})"
        is_live = step.status in LIVE
        if step.valid is not True and step.reason and (session.name, step.pid) not in foreseen:
            state = "is" if is_live else f"was {outcome(step)}:"
            # What never ran was ended by something that did, in the same tick.
            is_consequence = step.status == "aborted" and not step.reason.startswith("hard error")
            yield (is_live, step.updated, is_consequence), f"{name} {state} {step.reason}"
        for attempt in step.wake_ups_sent:
            if not attempt.woken:
                text = f"{name} sent a wake-up to {attempt.step_id} that {attempt.problem}"
                yield (False, attempt.at, False), text
        for remark in step.remarks:
            if "was not sent" in remark or ("took its default" in remark and step.valid is False):
                yield (False, step.updated - 1, False), f"{name}: {remark}"

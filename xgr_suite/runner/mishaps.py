"""Reverted calls and hard errors. Each fails its case unless the test expects that very one."""

from collections.abc import Iterator, Sequence

from xgr_suite.checks.evidence import ChainEvidence, SessionRecord, StepRecord
from xgr_suite.checks.expectations import SessionExpectation, StepExpectation, TimelineGroup
from xgr_suite.checks.faults import FaultKind, has_hard_error
from xgr_suite.checks.sessions import judge_session
from xgr_suite.checks.verdicts import Check, worst
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase


def unexpected_mishaps(
    case: ChainCase,
    evidence: ChainEvidence,
    checks: Sequence[Check],
    judged: Sequence[tuple[SessionExpectation, SessionRecord]],
) -> Iterator[Check]:
    """`judged` holds each expectation that counts, with its session as it was then."""
    for session in evidence.sessions:
        turns: dict[str, int] = {}
        for step in session.steps:
            turn = turns[step.step_id] = turns.get(step.step_id, 0) + 1
            if not (kind := _mishap(step)) or kind in case.forbid:
                continue
            is_last = any(
                (c.session, c.pid, c.kind, c.actual) == (session.name, step.pid, "final", "aborted")
                for c in checks
                if c.status == "passed"
            )
            is_intended = step.step_id in case.intended.get(kind, ())
            is_awaited = kind == "hard-error" and _is_awaited(case, session.name, step)
            is_foreseen = any(
                _is_foreseen(kind, group, then, step, turn)
                for expect, then in judged
                if then.name == session.name
                for group in expect.timeline
            )
            if is_last or is_intended or is_awaited or is_foreseen:
                continue
            is_revert = kind == "reverted-call"
            yield Check(
                label=f"{step.step_id} {'inner call' if is_revert else 'evaluation'}",
                status="failed",
                kind="call" if is_revert else "status",
                expected="succeeded",
                actual="reverted" if is_revert else "aborted",
                reason=step.reason,
                session=session.name,
                pid=step.pid,
            )


def _mishap(step: StepRecord) -> FaultKind | None:
    if step.call and step.call.reverted:
        return "reverted-call"
    return "hard-error" if has_hard_error(step) else None


def _is_awaited(case: ChainCase, session: str, step: StepRecord) -> bool:
    return any(
        (wait.session, wait.step_id, wait.status, wait.optional)
        == (session, step.step_id, "aborted", False)
        for wait in case.actions
        if isinstance(wait, actions.WaitForStep)
    )


def _is_foreseen(
    kind: FaultKind, group: TimelineGroup, session: SessionRecord, step: StepRecord, turn: int
) -> bool:
    """An alternative foresees it only if its group would fail without that alternative."""

    def tells(expect: StepExpectation) -> bool:
        is_revert = expect.valid is False or expect.reverts is not None
        is_told = is_revert if kind == "reverted-call" else expect.status == "aborted"
        return (
            is_told and expect.exist and (expect.step_id, expect.occurrence) == (step.step_id, turn)
        )

    others = [expect for expect in group.alternatives if not tells(expect)]
    if len(others) == len(group.alternatives):
        return False
    if group.mode == "allOf" or not others:
        return True
    rest = SessionExpectation(timeline=[TimelineGroup(mode="anyOf", alternatives=others)])
    return worst(check.status for check in judge_session(rest, session)) != "passed"

"""Reverted calls and hard errors. Each fails its case unless the test expects that very one."""

from collections.abc import Iterator, Sequence

from xgr_suite.checks.evidence import ChainEvidence, StepRecord
from xgr_suite.checks.faults import FaultKind, has_hard_error
from xgr_suite.checks.verdicts import Check
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase
from xgr_suite.runner.subjects import agenda


def unexpected_mishaps(
    case: ChainCase, evidence: ChainEvidence, checks: Sequence[Check]
) -> Iterator[Check]:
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
            if is_last or is_intended or _is_foreseen(kind, case, session.name, step, turn):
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


def _is_foreseen(
    kind: FaultKind, case: ChainCase, session: str, step: StepRecord, turn: int
) -> bool:
    for _, action, counts in agenda(case):
        if isinstance(action, actions.WaitForStep) and kind == "hard-error":
            waited = (action.session, action.step_id, action.status, action.optional)
            if waited == (session, step.step_id, "aborted", False):
                return True
        elif isinstance(action, actions.AssertSession) and counts and action.session == session:
            for expect in action.expect.steps:
                is_revert = expect.valid is False or expect.reverts is not None
                is_told = is_revert if kind == "reverted-call" else expect.status == "aborted"
                if is_told and (expect.step_id, expect.occurrence) == (step.step_id, turn):
                    return True
    return False

"""Waking a waiting process, from another step or over RPC."""

from xgr_suite.errors import suggest
from xgr_suite.records import Json
from xgr_suite.xdala import allow_list
from xgr_suite.xdala.agenda import Agenda
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.payload import Payload, without_meta
from xgr_suite.xdala.session import Process, Session
from xgr_suite.xdala.trace import WakeAttempt


def deliver(
    attempt: WakeAttempt,
    session: Session | None,
    data: Json,
    agenda: Agenda,
    *,
    source_rule: str | None = None,
    iteration: int | None = None,
) -> bool:
    """Wakes whom it may and notes the outcome on `attempt`. False if the caller was denied."""
    live = session.table.live.values() if session else ()
    targets = [
        process
        for process in live
        if process.status == "waiting"
        and process.step_id == attempt.step_id
        and iteration in (None, process.iteration)
    ]
    if not targets:
        attempt.problem = f"found nobody: {_why_nobody(attempt, session)}"
        return True
    for process in targets:
        process.trace.wake_ups_received.append(attempt)
        if denial := allow_list.denial(process, attempt.caller, source_rule):
            attempt.problem = f"was denied: {denial}"
            continue
        if source_rule is None and allow_list.needs_rpc_wildcard(process, attempt.caller):
            detail = "only a wildcard in the `rpc` list allowed its wake-up"
            process.trace.fidelity.append(FidelityNote(inference="rpc-wildcard", detail=detail))
        _wake(process, data, attempt.at, agenda)
        attempt.woken.append(process.pid)
    return bool(attempt.woken)


def _wake(process: Process, data: Json, now: int, agenda: Agenda) -> None:
    process.payload = process.payload.overlaid(Payload.of(without_meta(data)))
    process.updated = now
    if process.due > now:
        agenda.schedule(process, now)


def _why_nobody(attempt: WakeAttempt, session: Session | None) -> str:
    step_id = attempt.step_id
    if session is None:
        return f"{attempt.owner} has no session {attempt.session_id}"
    if step_id not in session.graph.structure:
        return f"the session has no such step. {suggest(step_id, session.graph.structure)}"
    if earlier := session.table.by_step.get(step_id):
        return f"{step_id} ({earlier[-1].pid}) was already {earlier[-1].status}"
    if not session.table.live:
        return f"the session had ended without reaching {step_id}"
    return f"the session had not reached {step_id} yet, and wake-ups are not queued"

"""What our engine can say about a process beyond its row and its receipt."""

from xgr_suite.records import Record
from xgr_suite.xdala.process import LIVE
from xgr_suite.xdala.session import Process
from xgr_suite.xdala.trace import Trace
from xgr_suite.xdala.values import span


class Reasons(Record):
    reason: str = ""
    created: int | None = None
    gas: int | None = None
    trace: Trace | None = None


def reasons_of(process: Process, now: int) -> Reasons:
    trace = process.trace
    causes = [process.waiting_for(now)] if process.status in LIVE else list(trace.causes)
    was_woken = any(process.pid in attempt.woken for attempt in trace.wake_ups_received)
    timed_out = "waiting" in process.history and not process.awaits and not was_woken
    if process.valid is False and timed_out:
        causes.insert(0, f"its wait of {span(process.due - process.created)} ran out unwoken")
    gas = process.billed_gas or None
    return Reasons(reason="; ".join(causes), created=process.created, gas=gas, trace=trace)

"""From a network's rows and receipts to evidence. Validity and values come only from receipts."""

from dataclasses import dataclass
from functools import lru_cache

from xgr_suite.chain.network import Network
from xgr_suite.checks.evidence import (
    Graph,
    GraphRule,
    GraphStep,
    LiveProcess,
    SessionRecord,
    Snapshot,
    StepRecord,
)
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import Plan
from xgr_suite.results.wording import span
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.abi import text_hash
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.process import LIVE, ProcessTable, Row, SessionKey
from xgr_suite.xdala.receipts import StepReceipt, decode_receipt
from xgr_suite.xdala.rule import parse_rule
from xgr_suite.xdala.session import Process
from xgr_suite.xdala.trace import InnerCall, WakeAttempt
from xgr_suite.xdala.values import ZERO_ADDRESS, compact_json


@dataclass(frozen=True, slots=True)
class StartedSession:
    name: str
    plan: Plan
    owner: Account
    key: SessionKey

    def table(self, network: Network) -> ProcessTable[Row]:
        return network.processes(self.owner, self.key.session_id)


@lru_cache(maxsize=256)
def graph_of(bundle: Bundle) -> tuple[str, Graph]:
    steps = {}
    for step_id, step in bundle.graph.structure.items():
        alias = bundle.step_rules[step_id]
        try:
            conditions = parse_rule(compact_json(bundle.rules.get(alias, {}))).rules
        except HardError:
            conditions = []
        rules = [GraphRule(expression=rule.expression, type=rule.type) for rule in conditions]
        steps[step_id] = GraphStep(
            rule=alias, rules=rules, on_valid=step.on_valid, on_invalid=step.on_invalid
        )
    graph = Graph(bundle_id=bundle.id, ostc_id=bundle.graph.id, steps=steps)
    return text_hash(graph.model_dump_json())[:8].hex(), graph


def record_session(session: StartedSession, network: Network, book: AddressBook) -> SessionRecord:
    rows = session.table(network).rows
    decoded = filter(None, map(decode_receipt, network.receipts(session.key)))
    receipts = {receipt.iteration: receipt for receipt in decoded}
    now = network.now()
    return SessionRecord(
        name=session.name,
        plan=session.plan.key,
        graph=graph_of(session.plan.bundle)[0],
        owner=session.key.owner,
        session_id=str(session.key.session_id),
        steps=[_step(row, receipts.get(row.iteration), now, book) for row in rows],
    )


def _step(row: Row, receipt: StepReceipt | None, now: int, book: AddressBook) -> StepRecord:
    step = StepRecord(
        pid=row.pid,
        step_id=row.step_id,
        status=row.status,
        valid=receipt.valid if receipt else None,
        reason="",
        input=receipt.payload if receipt else {},
        output=None,
        api_saves=receipt.api_saves if receipt else {},
        contract_saves=receipt.contract_saves if receipt else {},
        tx_hash=receipt.tx_hash if receipt else None,
        parent_pid=row.parent_pid,
        join_group_id=row.join_group_id,
        join_from_group_id=row.join_from_group_id,
        updated=row.updated,
        unreadable="its receipt was not found" if row.status == "done" and not receipt else "",
    )
    if isinstance(row, Process):
        return step.model_copy(update=_reasons(row, now, book))
    if receipt and receipt.exec_contract != ZERO_ADDRESS:
        step.call = InnerCall(to=receipt.exec_contract, reverted=not receipt.exec_result)
    return step


def _reasons(process: Process, now: int, book: AddressBook) -> dict[str, object]:
    trace = process.trace

    def named(attempts: list[WakeAttempt]) -> list[WakeAttempt]:
        return [a.model_copy(update={"problem": book.annotate(a.problem)}) for a in attempts]

    causes = [_waiting_for(process, now)] if process.status in LIVE else list(trace.causes)
    was_woken = any(process.pid in attempt.woken for attempt in trace.wake_ups_received)
    timed_out = "waiting" in process.history and not process.awaits and not was_woken
    if process.valid is False and timed_out:
        causes.insert(0, f"its wait of {span(process.due - process.created)} ran out unwoken")
    return {
        "reason": book.annotate("; ".join(causes)),
        "output": trace.output,
        "created": process.created,
        "gas": process.billed_gas or None,
        "remarks": [book.annotate(remark) for remark in trace.remarks],
        "rules": trace.rules,
        "requests": trace.requests,
        "call": trace.call,
        "wake_ups_sent": named(trace.wake_ups_sent),
        "wake_ups_received": named(trace.wake_ups_received),
    }


def _waiting_for(row: Row, now: int) -> str:
    if not isinstance(row, Process):
        return ""
    if row.awaits and row.held_by_join:
        return f"waiting for its join: {row.awaits.shortfall()}"
    if row.status == "running":
        return "waiting for an API call to answer"
    if row.held:
        return f"waiting for a wake-up, or for its timer in {span(max(row.due - now, 0))}"
    return "due to run"


def snapshot(table: ProcessTable[Row], now: int) -> Snapshot | None:
    """None for a session that has ended, since nothing can change it."""
    live = [
        LiveProcess(
            pid=row.pid, status=row.status, updated=row.updated, reason=_waiting_for(row, now)
        )
        for row in table.live.values()
    ]
    return Snapshot(processes=len(table.rows), live=live) if live else None


def state_of(table: ProcessTable[Row], now: int) -> str:
    """What a session is doing, in a clause."""
    live = list(table.live.values())
    parts = [
        f"{row.step_id} ({row.pid}) is {_waiting_for(row, now) or row.status}" for row in live[:3]
    ]
    return "; ".join(parts) + ("; …" if len(live) > 3 else "") if live else "the session has ended"

"""From a network's rows and receipts to evidence. Validity and values come only from receipts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from xgr_suite.chain.network import Network
from xgr_suite.chain.read_keys import open_log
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
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.abi import text_hash
from xgr_suite.xdala.envelopes import EnvelopeError
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.process import ProcessTable, Row, SessionKey
from xgr_suite.xdala.reasons import Reasons
from xgr_suite.xdala.receipts import StepReceipt, decode_receipt
from xgr_suite.xdala.rule import parse_rule
from xgr_suite.xdala.trace import InnerCall, Trace, WakeAttempt
from xgr_suite.xdala.values import ZERO_ADDRESS, compact_json

_NO_TRACE, _NO_REASONS = Trace(), Reasons()


@dataclass(frozen=True, slots=True)
class StartedSession:
    name: str
    owner: Account
    key: SessionKey
    plan_key: str = ""
    graph: str = ""

    def table(self, network: Network) -> ProcessTable[Row]:
        return network.processes(self.owner, self.key.session_id)

    def record(self, steps: list[StepRecord]) -> SessionRecord:
        return SessionRecord(
            name=self.name,
            plan=self.plan_key,
            graph=self.graph,
            owner=self.key.owner,
            session_id=str(self.key.session_id),
            steps=steps,
        )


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


def record_session(
    session: StartedSession, network: Network, book: AddressBook, readers: Iterable[Account] = ()
) -> tuple[SessionRecord, dict[int, Reasons]]:
    """`readers` may open an encrypted receipt that the session's owner cannot."""
    rows = session.table(network).rows
    decoded = filter(None, map(decode_receipt, network.receipts(session.key)))
    receipts = {receipt.iteration: receipt for receipt in decoded}
    reasons = network.reasons(session.key)
    steps = []
    for row in rows:
        receipt = receipts.get(row.iteration) if row.status == "done" else None
        unreadable = "its receipt was not found" if row.status == "done" and not receipt else ""
        if receipt and receipt.envelope:
            receipt, unreadable = _opened(receipt, network, [session.owner, *readers])
        steps.append(
            step_record(row, receipt, reasons.get(row.iteration, _NO_REASONS), book.annotate)
        )
        steps[-1].unreadable = unreadable
    return session.record(steps), reasons


def _opened(
    receipt: StepReceipt, network: Network, readers: list[Account]
) -> tuple[StepReceipt, str]:
    problems = []
    for reader in dict.fromkeys(readers):
        try:
            return open_log(network, reader, receipt), ""
        except EnvelopeError as error:
            problems.append(str(error))
    return receipt, f"its receipt is encrypted, and {problems[0]}"


def step_record(
    row: Row, receipt: StepReceipt | None, reasons: Reasons, annotate: Callable[[str], str]
) -> StepRecord:
    def named(attempts: list[WakeAttempt]) -> list[WakeAttempt]:
        return [a.model_copy(update={"problem": annotate(a.problem)}) for a in attempts]

    trace = reasons.trace or _NO_TRACE
    call = trace.call
    if receipt and not call and receipt.exec_contract != ZERO_ADDRESS:
        call = InnerCall(to=receipt.exec_contract, reverted=not receipt.exec_result)
    return StepRecord(
        pid=row.pid,
        step_id=row.step_id,
        status=row.status,
        valid=receipt.valid if receipt else None,
        reason=annotate(reasons.reason),
        input=receipt.payload if receipt else {},
        output=trace.output if reasons.trace else None,
        api_saves=receipt.api_saves if receipt else {},
        contract_saves=receipt.contract_saves if receipt else {},
        tx_hash=receipt.tx_hash if receipt else None,
        parent_pid=row.parent_pid,
        join_group_id=row.join_group_id,
        join_from_group_id=row.join_from_group_id,
        created=reasons.created,
        updated=row.updated,
        tick=row.tick,
        gas=reasons.gas,
        remarks=[annotate(remark) for remark in trace.remarks],
        rules=trace.rules,
        requests=trace.requests,
        call=call,
        wake_ups_sent=named(trace.wake_ups_sent),
        wake_ups_received=named(trace.wake_ups_received),
    )


def snapshot(table: ProcessTable[Row], now: int) -> Snapshot | None:
    """None for a session that has ended, since nothing can change it."""
    live = [
        LiveProcess(
            pid=row.pid, status=row.status, updated=row.updated, reason=row.waiting_for(now)
        )
        for row in table.live.values()
    ]
    return Snapshot(processes=len(table.rows), live=live) if live else None


def state_of(table: ProcessTable[Row], now: int) -> str:
    """What a session is doing, in a clause."""
    live = list(table.live.values())
    parts = [
        f"{row.step_id} ({row.pid}) is {row.waiting_for(now) or row.status}" for row in live[:3]
    ]
    return "; ".join(parts) + ("; …" if len(live) > 3 else "") if live else "the session has ended"

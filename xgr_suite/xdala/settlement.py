"""A step's one transaction: its inner call, its fee and its receipt."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from xgr_suite.xdala.branch import Outcome, PlannedCall, branch_after_revert, choose_branch
from xgr_suite.xdala.envelopes import LOG_SCOPE
from xgr_suite.xdala.faults import GapError, HardError
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.gas import rule_gas
from xgr_suite.xdala.receipts import Call, StepTransaction
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.session import Process, StoredRule
from xgr_suite.xdala.step import Evaluation
from xgr_suite.xdala.trace import Gap, Trace
from xgr_suite.xdala.values import compact_json
from xgr_suite.xdala.vault import ALL_RIGHTS, GRANT_FEE_PER_YEAR, Grant, Reader
from xgr_suite.xdala.world import Ledger, Sources

BLOCK_GAS_LIMIT = 60_000_000  # XGR's


@dataclass(frozen=True, slots=True)
class Settlement:
    ledger: Ledger
    engine_account: str
    registry: Registry
    clock: Callable[[], int]

    def settle(
        self, process: Process, stored: StoredRule, evaluation: Evaluation, sources: Sources
    ) -> Outcome:
        """Sends the step's transaction and returns the branch that the process then follows."""
        trace, grant = process.trace, process.session.grant
        outcome = choose_branch(evaluation, trace)
        planned, call = outcome.call, Call()
        edges = process.session.graph.structure[process.step_id].edges(outcome.valid)
        chosen = outcome
        encrypted = stored.encrypted if chosen.encrypt_logs is None else chosen.encrypt_logs
        # The branch that was chosen is billed, even if its call then reverts.
        validation_gas = rule_gas(stored.text).total(
            outcome.valid, encrypted=encrypted, wait_sec=outcome.wait_sec, spawns=len(edges.spawns)
        )
        if planned:
            try:
                if planned.call.data:
                    sources.require_code(planned.call.to)
            except GapError as error:
                trace.gaps.append(Gap(message=str(error), remedy=error.remedy))
            call = self._rehearsed(grant.owner, planned, trace)
            if planned.record.reverted and outcome.valid:
                outcome = branch_after_revert(evaluation, trace)
        extras = planned.extras if planned else {}
        transaction = StepTransaction(
            grant,
            self.engine_account,
            process.iteration,
            process.step_id,
            stored.address,
            stored.hash,
            evaluation.inputs,
            evaluation.lookups.api_saves,
            evaluation.lookups.contract_saves,
            extras | {"valid": outcome.valid, "from": grant.owner},
            validation_gas,
            call,
        )
        grants: list[Grant] = []
        if encrypted:
            transaction, grants = self._encrypted(transaction, chosen, trace)
        self._require_funds(process, transaction)
        self.ledger.submit(transaction)
        self.registry.vault.add(grants)
        process.billed_gas = transaction.billed_gas
        process.session.billed_gas += transaction.billed_gas
        return outcome

    def _encrypted(
        self, plain: StepTransaction, outcome: Outcome, trace: Trace
    ) -> tuple[StepTransaction, list[Grant]]:
        owner, now = plain.grant.owner, self.clock()
        readers = [Reader(owner, ALL_RIGHTS, now + outcome.log_days * 86_400)]
        for named in outcome.grants:
            if named.address != owner:
                readers.append(Reader(named.address, named.rights, now + named.days * 86_400))
        log = {"payload": plain.payload, "apiSaves": plain.api_saves}
        text = compact_json(log | {"contractSaves": plain.contract_saves})
        vault, key_of = self.registry.vault, self.registry.read_key
        sealed, grants, problems = vault.seal(text, LOG_SCOPE, readers, key_of)
        trace.remarks += problems
        for grant in grants:
            grant.ref_address, grant.iteration = plain.rule_address, plain.iteration
            grant.session_id = plain.grant.session_id
        return replace(
            plain,
            payload=None,
            api_saves=None,
            contract_saves=None,
            extras=(plain.extras or {}) | {"engineEncrypted": sealed.envelope},
            grant_seconds=min(sum(grant.expires_at - now for grant in grants), 2**64 - 1),
            grant_fee_per_year=GRANT_FEE_PER_YEAR,
        ), grants

    def _rehearsed(self, owner: str, planned: PlannedCall, trace: Trace) -> Call:
        """Tries the call first, since the receipt that it shares must say how it went."""
        call, record = planned.call, planned.record
        trace.call = record
        if call.gas_limit > BLOCK_GAS_LIMIT:
            raise HardError(f"gas.limit {call.gas_limit} exceeds XGR's {BLOCK_GAS_LIMIT} a block")
        trial = replace(call, gas_limit=call.gas_limit or BLOCK_GAS_LIMIT)
        result = self.ledger.rehearse(owner, trial)
        if not call.gas_limit:
            # Each nested call keeps back 1/64 of its gas, so what was used is not enough.
            record.gas_limit = min(result.gas_used * 3 // 2 + 10_000, BLOCK_GAS_LIMIT)
            detail = f"the inner call has no gas.limit, so {record.gas_limit} was estimated"
            trace.fidelity.append(FidelityNote(inference="estimated-gas-limit", detail=detail))
            call = replace(call, gas_limit=record.gas_limit)
            result = self.ledger.rehearse(owner, call) if result.succeeded else result
        if not result.succeeded:
            record.reverted, record.reason = True, result.reason
            what = record.function or f"transfer of {record.value} wei"
            trace.causes.append(f"the inner call {what} to {record.to} reverted: {result.reason}")
        return call

    def _require_funds(self, process: Process, transaction: StepTransaction) -> None:
        session = process.session
        total, cap = session.billed_gas + transaction.billed_gas, session.grant.max_total_gas
        cost = transaction.fee(self.ledger.gas_price) + transaction.call.value
        problem = ""
        if cap and total > cap:
            problem = f"this step would bring the session to {total} gas; maxTotalGas is {cap}"
        elif cost > (balance := self.ledger.balance(session.grant.owner)):
            problem = f"the owner has {balance} wei, but fees and value come to {cost}"
        if problem:
            # Nothing is sent, so the rehearsal says nothing about what happened.
            if process.trace.call and process.trace.call.reverted:
                process.trace.causes.pop()
            process.trace.call = None
            raise HardError(problem)

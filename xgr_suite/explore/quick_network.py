"""The network of a search: the engine of `run`, over a ledger that seldom needs the chain."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from xgr_suite.chain.network import Deployment, Surroundings
from xgr_suite.chain.transactions import Transaction
from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.devnet.embedded import EmbeddedNetwork
from xgr_suite.devnet.gateway import Gateway
from xgr_suite.devnet.ledger import ENGINE_ACCOUNT, AnvilLedger
from xgr_suite.devnet.session_api import SessionApi
from xgr_suite.devnet.simulated import SimulatedNetwork
from xgr_suite.explore.lazy_ledger import ChainMemory, LazyLedger
from xgr_suite.explore.shortcuts import FreeSettlement, Recall, RecallingEngine, RecallingGatekeeper
from xgr_suite.records import Json
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.recording import StartedSession, step_record
from xgr_suite.settings import DevnetSettings
from xgr_suite.xdala.abi import bytes_of
from xgr_suite.xdala.engine import Engine
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.reasons import reasons_of
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.session import Process
from xgr_suite.xdala.settlement import Settlement
from xgr_suite.xdala.step import Evaluation


class _NotingGateway(Gateway):
    """Notes each address and `rpc` at which a rule expects a contract."""

    sought: set[str]

    def read(self, to: str, data: bytes, rpc: str = "") -> bytes:
        self.sought |= {to, rpc}
        return super().read(to, data, rpc)

    def require_code(self, address: str) -> None:
        self.sought.add(address)
        super().require_code(address)


class QuickNetwork(SimulatedNetwork):
    """It serves one deployment, which its first case makes."""

    def __init__(self, settings: DevnetSettings, real: EmbeddedNetwork, is_free: bool) -> None:
        super().__init__(settings)
        self._real = real
        self._is_free = is_free
        self._recall = Recall()
        self._deployment: Deployment | None = None
        self.evaluations: dict[Process, Evaluation] = {}
        """Of the present case, in the order in which they were made."""
        self.sought: set[str] = set()
        """Of all cases: the addresses and `rpc` names at which rules expected a contract."""

    def open_case(
        self,
        key: Hashable,
        accounts: Sequence[str],
        surroundings: Surroundings,
        deploy: Callable[[], Deployment],
    ) -> Deployment:
        def rewind() -> AnvilLedger:
            self._deployment = self._real.open_case(key, accounts, Surroundings(), deploy)
            return self._real.host.ledger

        if self._deployment is None:
            rewind()
            self.memory, self._vault = ChainMemory(rewind), self._real.host.vault
        self.memory.tidy()
        self._recall.tidy()
        self._now, self.halted, self.evaluations = self._start_time, "", {}
        self._ledger = LazyLedger(self.memory, self.now)
        registry = Registry(self._ledger.read_document, replace(self._vault, grants={}))
        gateway = _NotingGateway(self._ledger, surroundings, nullcontext)
        gateway.sought = self.sought
        books = (self._ledger, ENGINE_ACCOUNT.address, registry, self.now)
        engine: Engine
        if self._is_free:
            free = FreeSettlement(*books, self._recall)
            engine = RecallingEngine(registry, lambda _: gateway, free, self.now)
            engine.recall = self._recall
        else:
            engine = Engine(registry, lambda _: gateway, Settlement(*books), self.now)
        engine.on_evaluated = self.evaluations.__setitem__
        methods = SessionApi(
            engine, RecallingGatekeeper(self.chain_id, self.now, self._recall)
        ).methods()
        self._drive(engine, methods, surroundings.schedule)
        assert self._deployment
        return self._deployment

    def transact(self, transactions: Sequence[Transaction]) -> list[Json]:
        return self._ledger.transact(transactions)

    def call(self, call: Json) -> bytes:
        return self._ledger.call(call)

    def code(self, address: str) -> bytes:
        return bytes_of(self._ledger.code(address))

    def balance(self, address: str) -> int:
        return self._ledger.balance(address)

    def receipts(self, session: SessionKey) -> list[Json]:
        return self._ledger.receipts(session)

    def served(self) -> AbstractContextManager[tuple[str, str]]:
        raise AssertionError("a search sends a backend's wake-ups itself")

    def close(self) -> None:
        """The chain is the real network's to close."""

    def recorder(self, session: StartedSession, book: AddressBook) -> Callable[[], SessionRecord]:
        """As `record_session`, but later if at all, and with the engine's word for receipts."""
        rows, evaluations, now = (
            self.engine.sessions[session.key].table.rows,
            self.evaluations,
            self._now,
        )

        def step(process: Process) -> StepRecord:
            record = step_record(process, None, reasons_of(process, now), book.annotate)
            if process.status != "done":
                return record
            inputs, saves = evaluations[process].inputs, evaluations[process].lookups
            facts = {"valid": process.valid, "input": inputs, "api_saves": saves.api_saves}
            return record.model_copy(update=facts | {"contract_saves": saves.contract_saves})

        return lambda: session.record(list(map(step, rows)))

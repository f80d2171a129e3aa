"""The devnet inside the test process: anvil, the engine, and a clock that skips idle time."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from random import Random
from typing import Any

from xgr_suite.chain.network import OPENING_BALANCE, Deployment, Surroundings
from xgr_suite.chain.rpc import RpcCall
from xgr_suite.chain.transactions import Transaction
from xgr_suite.devnet.anvil import Anvil, find_anvil
from xgr_suite.devnet.anvil_connection import AnvilLostError
from xgr_suite.devnet.host import EngineHost
from xgr_suite.devnet.ledger import install_engine
from xgr_suite.devnet.simulated import SimulatedNetwork
from xgr_suite.errors import ChainError
from xgr_suite.records import Json
from xgr_suite.settings import DevnetSettings
from xgr_suite.xdala.abi import bytes_of
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.vault import Vault


@dataclass
class _Checkpoint:
    key: Hashable
    deployment: Deployment
    snapshot: str
    vault: Vault
    facts: dict[RpcCall, Any] = field(default_factory=dict)


class EmbeddedNetwork(SimulatedNetwork):
    """Starts anvil at the first case, and again after a case in which it was lost."""

    _host: EngineHost

    def __init__(self, settings: DevnetSettings) -> None:
        super().__init__(settings)
        self._program = find_anvil(settings.anvil)
        self._anvil: Anvil | None = None
        self._genesis = ""
        self._checkpoint: _Checkpoint | None = None

    @property
    def host(self) -> EngineHost:
        """That of the case that was opened last."""
        return self._host

    def open_case(
        self,
        key: Hashable,
        accounts: Sequence[str],
        surroundings: Surroundings,
        deploy: Callable[[], Deployment],
    ) -> Deployment:
        self._now, self.halted = self._start_time, ""
        key = (key, *accounts)
        if self._anvil:
            try:
                self._rewind(self._anvil, key)
            except AnvilLostError:
                self.close()
        anvil = self._anvil or self._launch()
        if self._checkpoint is None:
            vault = Vault(Random(0).randbytes)
            self._install(anvil, surroundings, vault)
            anvil.rpc.batch([("anvil_setBalance", a, hex(OPENING_BALANCE)) for a in accounts])
            self._checkpoint = _Checkpoint(key, deploy(), anvil.rpc.call("evm_snapshot"), vault)
        # Seeded, so that encrypted steps too have the same transactions in every run.
        deployed = self._checkpoint.vault
        vault = Vault(Random(1).randbytes, dict(deployed.rule_keys), deepcopy(deployed.grants))
        self._install(anvil, surroundings, vault)
        self._host.ledger.facts = self._checkpoint.facts
        self._host.ledger.errors = self._checkpoint.deployment.errors
        return self._checkpoint.deployment

    def _install(self, anvil: Anvil, surroundings: Surroundings, vault: Vault) -> None:
        self._host = EngineHost(anvil.rpc, surroundings, self.now, vault)
        self._drive(self._host.engine, self._host.methods(self.now), surroundings.schedule)

    def _launch(self) -> Anvil:
        self._anvil = Anvil(self._program, self._start_time)
        install_engine(self._anvil.rpc)
        self._genesis = self._anvil.rpc.call("evm_snapshot")
        return self._anvil

    def _rewind(self, anvil: Anvil, key: Hashable) -> None:
        """Back to this deployment if it is the one we hold, else to genesis."""
        if self._checkpoint and self._checkpoint.key != key:
            self._checkpoint = None
        snapshot = self._checkpoint.snapshot if self._checkpoint else self._genesis
        # A revert keeps the pool, and uses up its snapshot.
        if not anvil.rpc.batch([("anvil_dropAllTransactions",), ("evm_revert", snapshot)])[1]:
            raise ChainError("anvil has lost the snapshot that isolates cases")
        if self._checkpoint:
            self._checkpoint.snapshot = anvil.rpc.call("evm_snapshot")
        else:
            self._genesis = anvil.rpc.call("evm_snapshot")

    def transact(self, transactions: Sequence[Transaction]) -> list[Json]:
        return self._host.ledger.transact(transactions)

    def call(self, call: Json) -> bytes:
        self._host.ledger.flush()
        return self._host.ledger.call(call)

    def code(self, address: str) -> bytes:
        return bytes_of(self._host.ledger.code(address))

    def balance(self, address: str) -> int:
        return self._host.ledger.balance(address)

    def receipts(self, session: SessionKey) -> list[Json]:
        return list(self._host.ledger.receipts(session).values())

    @contextmanager
    def served(self) -> Iterator[tuple[str, str]]:
        from xgr_suite.devnet.server import Server  # slow to import
        from xgr_suite.devnet.service import Service

        # An outside client dates its permits by the wall clock.
        methods = self._host.methods(lambda: int(time.time()))
        prefixed = {f"xgr_{name}": call for name, call in methods.items()}
        turn = threading.Condition()
        service = Service(self._host, prefixed, self.hold_still, turn)
        with closing(Server(lambda _: service)) as server:
            yield server.url, server.url
        with turn:  # a last request may still be at work
            pass

    def close(self) -> None:
        if self._anvil:
            self._anvil.stop()
        self._anvil = self._checkpoint = None

"""An engine wired to a chain, its surroundings and its `xgr_*` methods."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

from xgr_suite.chain.network import Surroundings
from xgr_suite.chain.rpc import JsonRpc
from xgr_suite.chain.targets import LOCAL_CHAIN_ID
from xgr_suite.devnet.gateway import Gateway
from xgr_suite.devnet.grant_api import GrantApi
from xgr_suite.devnet.info_api import InfoApi
from xgr_suite.devnet.ledger import ENGINE_ACCOUNT, AnvilLedger
from xgr_suite.devnet.params import Gatekeeper
from xgr_suite.devnet.session_api import SessionApi
from xgr_suite.xdala.engine import Engine
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.session import Process
from xgr_suite.xdala.settlement import Settlement
from xgr_suite.xdala.vault import Vault

Methods: TypeAlias = dict[str, Callable[[Any], Any]]


class EngineHost:
    def __init__(
        self,
        rpc: JsonRpc,
        surroundings: Surroundings,
        clock: Callable[[], int],
        vault: Vault,
        *,
        chain_id: int = LOCAL_CHAIN_ID,
        on_end: Callable[[Process], None] = lambda _: None,
        while_outside: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """`while_outside` is entered around each real HTTP call."""
        self.clock = clock
        self.surroundings = surroundings
        self.vault = vault
        self.ledger = AnvilLedger(rpc, clock, chain_id)
        self.gateways: dict[SessionKey, Gateway] = {}
        """For sessions whose client has brought its own mocks."""
        self._while_outside = while_outside
        shared = self.gateway(surroundings)
        registry = Registry(self.ledger.read_document, vault)
        self.engine = Engine(
            registry,
            lambda key: self.gateways.get(key, shared),
            Settlement(self.ledger, ENGINE_ACCOUNT.address, registry, clock),
            clock,
            on_end,
        )

    def gateway(self, surroundings: Surroundings) -> Gateway:
        return Gateway(self.ledger, surroundings, self._while_outside)

    def methods(self, permit_clock: Callable[[], int]) -> Methods:
        """The `xgr_*` methods, without that prefix."""
        gatekeeper = Gatekeeper(self.ledger.chain_id, permit_clock)
        return (
            SessionApi(self.engine, gatekeeper).methods()
            | GrantApi(self.engine.registry, self.ledger, gatekeeper).methods()
            | InfoApi(self.ledger).methods()
        )

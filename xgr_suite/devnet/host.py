"""An engine wired to a chain, its surroundings and its `xgr_*` methods."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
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
_CLOCK_IN_FORCE: ContextVar[Callable[[], int]] = ContextVar("clock in force")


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
        self._own_clock = clock
        self.surroundings = surroundings
        self.vault = vault
        self.ledger = AnvilLedger(rpc, self.clock, chain_id)
        self.gateways: dict[SessionKey, Gateway] = {}
        """For sessions whose client has brought its own mocks."""
        self.scopes: dict[str, Gateway] = {}
        """The same gateways, by the name under which a client's sessions share one."""
        self._while_outside = while_outside
        self._shared = self.gateway(surroundings)
        registry = Registry(self.ledger.read_document, vault)
        self.engine = Engine(
            registry,
            self.sources,
            Settlement(self.ledger, ENGINE_ACCOUNT.address, registry, self.clock),
            clock,
            on_end,
        )

    def clock(self) -> int:
        """The time that blocks, reads and grants bear."""
        return _CLOCK_IN_FORCE.get(self._own_clock)()

    @contextmanager
    def on_the_clock(self, clock: Callable[[], int]) -> Iterator[None]:
        """Puts another clock in force, for this thread only."""
        token = _CLOCK_IN_FORCE.set(clock)
        try:
            yield
        finally:
            _CLOCK_IN_FORCE.reset(token)

    def sources(self, key: SessionKey, scope: str = "") -> Gateway:
        return self.gateways.get(key) or self.scopes.get(scope) or self._shared

    def gateway(self, surroundings: Surroundings) -> Gateway:
        return Gateway(self.ledger, surroundings, self._while_outside)

    def methods(self, permit_clock: Callable[[], int], engine: Engine | None = None) -> Methods:
        """The `xgr_*` methods, without that prefix."""
        gatekeeper = Gatekeeper(self.ledger.chain_id, permit_clock)
        return (
            SessionApi(engine or self.engine, gatekeeper).methods()
            | GrantApi(self.engine.registry, self.ledger, gatekeeper).methods()
            | InfoApi(self.ledger).methods()
        )

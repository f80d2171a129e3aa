"""An engine wired to a chain, its surroundings and its `xgr_*` methods."""

from collections.abc import Callable

from xgr_suite.chain.network import Surroundings
from xgr_suite.chain.rpc import JsonRpc
from xgr_suite.devnet.gateway import Gateway
from xgr_suite.devnet.ledger import ENGINE_ACCOUNT, AnvilLedger
from xgr_suite.devnet.session_api import SessionApi
from xgr_suite.xdala.engine import Engine
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.settlement import Settlement


class EngineHost:
    def __init__(self, rpc: JsonRpc, surroundings: Surroundings, clock: Callable[[], int]) -> None:
        unreachable = frozenset(name.lower() for name in surroundings.unreachable)
        self.ledger = AnvilLedger(rpc, clock, unreachable=unreachable)
        self.engine = Engine(
            Registry(self.ledger.read_document),
            Gateway(self.ledger, surroundings),
            Settlement(self.ledger, ENGINE_ACCOUNT.address),
            clock,
        )
        self.methods = SessionApi(self.engine, clock).methods()

"""Passing `eth_*` and `anvil_*` on to anvil without letting chain and engine drift apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xgr_suite.chain.rpc import RpcError
from xgr_suite.devnet.ledger import AnvilLedger
from xgr_suite.devnet.params import Params, invalid

UNSUPPORTED = -32004
_NAMESPACES = re.compile(r"(eth|net|web3|anvil|evm|hardhat|debug|trace|txpool|ots)_(\w+)")
_REFUSED = re.compile(
    r"snapshot|revert|reset|rollback|reorg|loadState|setRpcUrl|setChainId|setAutomine"
    r"|setIntervalMining|(set|remove)BlockTimestampInterval|setNextBlockBaseFeePerGas"
    r"|setMinGasPrice|setBlockGasLimit|setLoggingEnabled|mine_detailed|deal\w+|setERC20\w+"
)
_SENDS = re.compile(r"send(Raw|Unsigned)?Transaction")
_SEES_THE_HEAD = {"blockNumber", "getBlockByNumber", "call", "estimateGas", "getFilterChanges"}
_MOST_BLOCKS = 1000


def method_not_found(method: str) -> RpcError:
    return RpcError(-32601, f"the method {method} does not exist/is not available")


@dataclass
class Passthrough:
    ledger: AnvilLedger
    jump_to: Callable[[int], None]

    def call(self, method: str, params: Any) -> Any:
        if not (named := _NAMESPACES.fullmatch(method)):
            raise method_not_found(method)
        namespace, name = named.groups()
        is_cheat = namespace in ("anvil", "evm", "hardhat")
        if not isinstance(params, list):
            raise invalid("params must be a list")
        if (is_cheat and _REFUSED.fullmatch(name)) or name.endswith("Sync"):
            problem = "the engine's sessions and clock could not follow it"
            raise RpcError(
                UNSUPPORTED, f"{method} is refused: {problem}. Restart the node instead."
            )
        ledger = self.ledger
        ledger.flush()
        if method == "eth_gasPrice":
            return hex(ledger.gas_price)
        if is_cheat and name in ("increaseTime", "setTime", "setNextBlockTimestamp", "mine"):
            return self._move_time(namespace, name, params)
        # Blocks are mined when someone looks, so an idle node does not grow.
        if name in _SEES_THE_HEAD and ledger.clock() != ledger.head_time:
            ledger.mine()
        answer = ledger.rpc.call(method, *params)
        if _SENDS.fullmatch(name):
            ledger.mine()
        if is_cheat or _SENDS.fullmatch(name):
            ledger.forget()
        return answer

    def _move_time(self, namespace: str, name: str, params: list[Any]) -> Any:
        now = self.ledger.clock()
        if name == "mine" and namespace != "evm":
            given = Params(params, ("blocks", "interval"))
            if (blocks := given.number("blocks", 1)) > _MOST_BLOCKS:
                raise invalid(f"at most {_MOST_BLOCKS} blocks can be mined at once")
            for _ in range(blocks):
                self.jump_to(self.ledger.clock() + given.number("interval", 0))
                self.ledger.mine()
            return None
        amount = Params(params, ("timestamp",)).number("timestamp", now if name == "mine" else None)
        moment = now + amount if name == "increaseTime" else amount
        if moment < now:
            raise invalid(f"the clock is at {now} and cannot go back")
        self.jump_to(moment)
        self.ledger.mine()
        return (
            "0x0" if name == "mine" else None if name == "setNextBlockTimestamp" else moment - now
        )

"""The EVM half of a remote network: reading state, and sending each transaction exactly once."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from eth_hash.auto import keccak

from xgr_suite.chain.rpc import JsonRpc, RpcError
from xgr_suite.chain.targets import NetworkChoice, chosen_network, identify
from xgr_suite.chain.transactions import Transaction
from xgr_suite.chain.transport import Endpoint, TransientError, persist
from xgr_suite.errors import ChainError
from xgr_suite.records import Json
from xgr_suite.settings import Settings
from xgr_suite.xdala.abi import bytes_of, hex_of
from xgr_suite.xdala.settlement import BLOCK_GAS_LIMIT

_T = TypeVar("_T")
_RATE_LIMITED = (-32005, 429)
_MINING_SECONDS = 120


def poll(look: Callable[[], _T | None], seconds: float) -> _T | None:
    """Quickly at first, for a local node, and then once a second."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while (found := look()) is None and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 1)
    return found


class RemoteChain:
    def __init__(self, choice: NetworkChoice, settings: Settings) -> None:
        chosen = chosen_network(choice, settings)
        self._node = Endpoint(chosen.rpc_url, chosen.request_timeout)
        self._rpc = JsonRpc(self._node.post)
        self.chain_id = int(self.request("eth_chainId"), 16)
        self.target = identify(choice, settings, chosen.rpc_url, self.chain_id)

    def once(self, method: str, *params: Any) -> Any:
        try:
            return self._rpc.call(method, *params)
        except RpcError as error:
            if error.code in _RATE_LIMITED:
                raise TransientError(self._node.url, "it is limiting requests") from None
            raise

    def request(self, method: str, *params: Any) -> Any:
        """For calls that are harmless to repeat."""
        return persist(lambda: self.once(method, *params))

    def call(self, call: Json) -> bytes:
        return bytes_of(self.request("eth_call", call, "latest"))

    def code(self, address: str) -> bytes:
        return bytes_of(self.request("eth_getCode", address, "latest"))

    def balance(self, address: str) -> int:
        return int(self.request("eth_getBalance", address, "latest"), 16)

    def gas_price(self) -> int:
        return int(self.request("eth_gasPrice"), 16)

    def genesis(self) -> str:
        """Tells a restarted node from the one that was there before."""
        return str((self.request("eth_getBlockByNumber", "0x0", False) or {}).get("hash"))

    def estimate(self, transaction: Transaction) -> int:
        return int(self.request("eth_estimateGas", transaction.as_call()), 16)

    def gas_for(self, transaction: Transaction) -> int | None:
        """The limit to send it with, or None if it would revert."""
        try:
            needed = self.estimate(transaction)
        except RpcError:
            return None
        return max(needed, min(needed * 5 // 4, BLOCK_GAS_LIMIT))

    def nonce(self, address: str) -> int:
        """The next one, once whatever an interrupted run left in the pool has been mined."""

        def count(block: str) -> int:
            return int(self.request("eth_getTransactionCount", address, block), 16)

        pending = count("pending")
        poll(lambda: count("latest") >= pending or None, _MINING_SECONDS)
        return pending

    def transact(self, transactions: Sequence[Transaction]) -> list[Json]:
        """A transaction that would revert is not sent; its receipt has only a status."""
        nonces: dict[str, int] = {}
        hashes: list[str | None] = []
        price = self.gas_price()
        for transaction in transactions:
            if (gas := self.gas_for(transaction)) is None:
                hashes.append(None)
                continue
            sender = transaction.sender.address
            nonce = nonces[sender] = nonces[sender] + 1 if sender in nonces else self.nonce(sender)
            raw = transaction.signed(nonce=nonce, gas=gas, gas_price=price, chain_id=self.chain_id)
            hashes.append(self._broadcast(raw))
        return [self._receipt(sent) if sent else {"status": "0x0", "logs": []} for sent in hashes]

    def close(self) -> None:
        self._node.close()

    def _broadcast(self, raw: bytes) -> str:
        tx_hash = hex_of(keccak(raw))

        def arrived() -> Any:
            return self.request("eth_getTransactionByHash", tx_hash)

        try:
            persist(lambda: self.once("eth_sendRawTransaction", hex_of(raw)), arrived)
        except RpcError as error:
            # "Already known" and "nonce too low" are good news if an earlier try got through.
            if arrived() is None:
                remedy = "Check the sender's balance, and that nothing else is using its key."
                raise ChainError(
                    f"the node refused a transaction: {error}", remedy=remedy
                ) from None
        return tx_hash

    def _receipt(self, tx_hash: str) -> Json:
        receipt = poll(lambda: self.request("eth_getTransactionReceipt", tx_hash), _MINING_SECONDS)
        if receipt is None:
            raise ChainError(
                f"the transaction {tx_hash} was sent but not mined in {_MINING_SECONDS} s",
                remedy="Run the command again; it goes on from what is on the chain.",
            )
        return dict(receipt)

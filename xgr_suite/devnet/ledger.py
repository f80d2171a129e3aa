"""The engine's hands on anvil: reading contracts, and turning steps into transactions.

anvil's cost is per block. So steps that only leave a receipt queue up and share one, and the queue
is flushed before anything that could notice them: a read, an inner call, or a look at receipts.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from xgr_suite.chain.network import ample_gas
from xgr_suite.chain.rpc import JsonRpc, RpcCall, RpcError
from xgr_suite.chain.transactions import Transaction, revert_data, succeeded
from xgr_suite.errors import ChainError
from xgr_suite.formats.artifacts import shipped_artifact
from xgr_suite.records import Json
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala import abi
from xgr_suite.xdala.faults import CallFailedError, RefusedError
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.receipts import ENGINE_ADDRESS, Call, StepTransaction, grant_fee
from xgr_suite.xdala.settlement import BLOCK_GAS_LIMIT
from xgr_suite.xdala.vault import GRANT_FEE_PER_YEAR, READ_KEYS_ADDRESS
from xgr_suite.xdala.world import CallOutcome

GAS_PRICE = 100 * 10**9  # XGR's minimum base fee
ENGINE_ACCOUNT = Account("engine", abi.text_hash("xgr-suite engine"))
_STEPS_PER_BLOCK = 256
_BILL = abi.signature("BILL_GRANTS_ONLY(address,uint64,uint256)")
_CALL_AS = abi.signature("callAs(address,address,uint256,uint256,bytes)(bool,uint256,bytes)")


def install_engine(rpc: JsonRpc) -> None:
    def runtime(name: str) -> str:
        return abi.hex_of(shipped_artifact(name).runtime_code)

    account = ENGINE_ACCOUNT.address
    rpc.batch(
        [
            ("anvil_setCode", ENGINE_ADDRESS, runtime("EngineStandIn")),
            ("anvil_setStorageAt", ENGINE_ADDRESS, "0x0", f"0x{account[2:]:0>64}"),
            ("anvil_setCode", READ_KEYS_ADDRESS, runtime("XRC563")),
            ("anvil_setBalance", account, hex(10**36)),
        ]
    )


@dataclass
class AnvilLedger:
    rpc: JsonRpc
    clock: Callable[[], int]
    chain_id: int
    facts: dict[RpcCall, Any] = field(default_factory=dict)
    """Answers that hold until some transaction other than a bare receipt is mined."""
    errors: dict[bytes, abi.Signature] = field(default_factory=dict)
    head_time: int = 0
    gas_price: int = GAS_PRICE
    _queue: list[StepTransaction] = field(default_factory=list)
    _balances: dict[str, int] = field(default_factory=dict)
    _sent: int = 0
    _receipts: dict[SessionKey, dict[int, Json]] = field(default_factory=lambda: defaultdict(dict))

    def forget(self) -> None:
        """Call after anything that may have changed state, with nothing queued."""
        self.facts, self._balances, self._sent = {}, {}, 0

    def balance(self, address: str) -> int:
        if address not in self._balances:
            self._balances[address] = int(self._fact("eth_getBalance", address, "latest"), 16)
        return self._balances[address]

    def code(self, address: str) -> str:
        return str(self._fact("eth_getCode", address, "latest"))

    def read_document(self, to: str, data: bytes) -> bytes:
        """A read of a rule or orchestration contract, which neither receipts nor time affect."""
        key = ("read", to, data)
        if key not in self.facts:
            self.facts[key] = self._read(to, data)
        answer: bytes = self.facts[key]
        return answer

    def read(self, to: str, data: bytes) -> bytes:
        self.flush()
        return self._read(to, data)

    def call(self, call: Json, overrides: Json | None = None) -> bytes:
        """`eth_call` at the clock's time, which the latest block may be far behind."""
        call, block = {"gas": hex(BLOCK_GAS_LIMIT)} | call, {"time": hex(self.clock())}
        return abi.bytes_of(self.rpc.call("eth_call", call, "latest", overrides or {}, block))

    def rehearse(self, owner: str, call: Call) -> CallOutcome:
        self.flush()
        data = _CALL_AS.calldata(owner, call.to, call.value, call.gas_limit, call.data)
        request = {"from": ENGINE_ACCOUNT.address, "to": ENGINE_ADDRESS, "data": abi.hex_of(data)}
        request["gas"] = hex(_gas_for(data, call))
        report = self.call(request, {owner: {"code": _owner_stand_in()}})
        worked, gas_used, answer = abi.decode_values(_CALL_AS.outputs or (), report)
        if worked:
            return CallOutcome(True, int(gas_used))
        if answer == "0x" and gas_used >= call.gas_limit:
            return CallOutcome(False, int(gas_used), f"out of gas (gas.limit is {call.gas_limit})")
        return CallOutcome(
            False, int(gas_used), abi.revert_reason(abi.bytes_of(answer), self.errors)
        )

    def submit(self, transaction: StepTransaction) -> None:
        owner = transaction.grant.owner
        self._balances[owner] = self.balance(owner) - transaction.fee(self.gas_price)
        self._queue.append(transaction)
        if transaction.call.gas_limit:
            own_code = self.code(owner)
            self.flush(("anvil_setCode", owner, _owner_stand_in()))
            self.rpc.call("anvil_setCode", owner, own_code)
            self.forget()
        elif len(self._queue) >= _STEPS_PER_BLOCK:
            self.flush()

    def flush(self, *beforehand: RpcCall) -> None:
        if not self._queue:
            return
        steps, self._queue = self._queue, []
        owners = dict.fromkeys(step.grant.owner for step in steps)
        fees = [("anvil_setBalance", owner, hex(self._balances[owner])) for owner in owners]
        raw = [self._signed_by_engine(step.calldata, step.call) for step in steps]
        for step, receipt in zip(steps, self._mine([*beforehand, *fees], raw), strict=True):
            if not succeeded(receipt):
                raise ChainError(f"anvil reverted the transaction of step {step.step_id}")
            self._receipts[SessionKey(step.grant.owner, step.grant.session_id)][step.iteration] = (
                receipt
            )

    def receipts(self, session: SessionKey) -> dict[int, Json]:
        """By iteration."""
        self.flush()
        return self._receipts.get(session, {})

    def bill_grants(self, payer: str, seconds: int) -> None:
        if not seconds:
            return
        self.flush()
        if (left := self.balance(payer) - grant_fee(seconds, GRANT_FEE_PER_YEAR)) < 0:
            raise RefusedError(f"{payer} lacks {-left} wei for these grants")
        bill = self._signed_by_engine(_BILL.calldata(payer, seconds, GRANT_FEE_PER_YEAR), Call())
        self._mine([("anvil_setBalance", payer, hex(left))], [bill])
        self.forget()

    def mine(self) -> None:
        earlier, self.head_time = self.head_time, self.clock()
        if self.head_time < earlier:  # on the node, each case has a clock of its own
            self.rpc.call("evm_setTime", self.head_time)
        self.rpc.call("evm_mine", self.head_time)

    def transact(self, transactions: Sequence[Transaction]) -> list[Json]:
        self.flush()
        senders = list(dict.fromkeys(transaction.sender.address for transaction in transactions))
        counts = self.rpc.batch([("eth_getTransactionCount", s, "latest") for s in senders])
        nonces = {sender: int(count, 16) for sender, count in zip(senders, counts, strict=True)}
        raw = []
        for transaction in transactions:
            gas = ample_gas(transaction)
            raw.append(self._signed(transaction, nonces[transaction.sender.address], gas))
            nonces[transaction.sender.address] += 1
        self.forget()
        return self._mine([], raw)

    def _mine(self, preparations: list[RpcCall], raw: list[str]) -> list[Json]:
        sends = [("eth_sendRawTransaction", transaction) for transaction in raw]
        hashes = self.rpc.batch([*preparations, *sends])[len(preparations) :]
        self.mine()
        mined = {r["transactionHash"]: r for r in self.rpc.call("eth_getBlockReceipts", "latest")}
        if not mined.keys() >= set(hashes):
            raise ChainError("anvil left a transaction out of its block")
        return [mined[tx_hash] for tx_hash in hashes]

    def _signed_by_engine(self, data: bytes, call: Call) -> str:
        nonce = int(self._fact("eth_getTransactionCount", ENGINE_ACCOUNT.address, "latest"), 16)
        self._sent += 1
        transaction = Transaction(ENGINE_ACCOUNT, ENGINE_ADDRESS, data)
        return self._signed(transaction, nonce + self._sent - 1, _gas_for(data, call))

    def _signed(self, transaction: Transaction, nonce: int, gas: int) -> str:
        terms = {
            "nonce": nonce,
            "gas": gas,
            "gas_price": self.gas_price,
            "chain_id": self.chain_id,
        }
        return abi.hex_of(transaction.signed(**terms))

    def _read(self, to: str, data: bytes) -> bytes:
        try:
            return self.call({"to": to, "data": abi.hex_of(data)})
        except RpcError as error:
            reason = abi.revert_reason(revert_data(error), self.errors)
            raise CallFailedError(f"it reverted: {reason}") from None

    def _fact(self, *call: Any) -> Any:
        if call not in self.facts:
            self.facts[call] = self.rpc.call(*call)
        return self.facts[call]


def _owner_stand_in() -> str:
    return abi.hex_of(shipped_artifact("OwnerStandIn").runtime_code)


def _gas_for(data: bytes, call: Call) -> int:
    """Ample for the stand-ins' own work, so that only the step's gas.limit binds its call."""
    return 2_000_000 + 100 * len(data) + len(data) ** 2 // 50_000 + 2 * call.gas_limit

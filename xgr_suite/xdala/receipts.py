"""A step on the chain: the transaction that the engine sends, and the receipt that it leaves."""

from dataclasses import dataclass, field
from functools import cached_property

import eth_abi
import jiter

from xgr_suite.errors import ChainError
from xgr_suite.records import Json
from xgr_suite.xdala import words
from xgr_suite.xdala.abi import bytes_of, hex_of, signature, text_hash
from xgr_suite.xdala.values import ZERO_ADDRESS, compact_json

ENGINE_ADDRESS = "0x00000000000000000000000000000000000000e1"
SECONDS_PER_YEAR = 31_536_000

EXECUTE = signature(
    "ENGINE_EXECUTE("
    "(address,address,address,string,bytes32,uint256,uint256,uint256,uint256,uint256),"
    "(address,bytes,uint256,uint64,uint64,uint256,uint64,uint64,uint256),"
    "(uint64,string,address,bytes32,bytes,bytes,bytes,bytes))"
)
_META = signature(
    "EngineMeta(uint256,uint64,address,string,bytes32,string,address,bytes32,address,bool,"
    "bytes,bytes,bytes)"
)
_EXTRAS = signature("EngineExtrasV2(uint256,bytes)")
META_TOPIC = hex_of(text_hash(str(_META)))
EXTRAS_TOPIC = hex_of(text_hash(str(_EXTRAS)))


@dataclass(frozen=True, slots=True)
class Call:
    to: str = ZERO_ADDRESS
    data: bytes = b""
    value: int = 0
    gas_limit: int = 0


@dataclass(frozen=True, slots=True)
class SessionGrant:
    """What the owner signed for; every step of the session carries it."""

    owner: str
    session_id: int
    orchestration: str
    ostc_id: str
    ostc_hash: bytes
    max_total_gas: int
    expiry: int
    chain_id: int


@dataclass(frozen=True)
class StepTransaction:
    grant: SessionGrant
    engine_account: str
    iteration: int
    step_id: str
    rule_address: str
    rule_hash: bytes
    payload: Json | None
    api_saves: Json | None
    contract_saves: Json | None
    extras: Json | None
    validation_gas: int
    call: Call = field(default_factory=Call)
    grant_seconds: int = 0
    grant_fee_per_year: int = 0

    @cached_property
    def _documents(self) -> list[bytes]:
        parts = (self.payload, self.api_saves, self.contract_saves, self.extras)
        return [b"" if part is None else compact_json(part).encode() for part in parts]

    @cached_property
    def calldata(self) -> bytes:
        grant, call = self.grant, self.call
        parties = [int(a, 16) for a in (grant.owner, self.engine_account, grant.orchestration)]
        ostc = (grant.ostc_id.encode(), int.from_bytes(grant.ostc_hash))
        terms = (grant.session_id, grant.max_total_gas, grant.expiry, grant.session_id)
        inner = (int(call.to, 16), call.data, call.value, call.gas_limit)
        rule = (int(self.rule_address, 16), int.from_bytes(self.rule_hash))
        return EXECUTE.selector + words.pack_tuples(
            [
                (*parties, *ostc, *terms, grant.chain_id),
                (*inner, self.validation_gas, 0, 0, self.grant_seconds, self.grant_fee_per_year),
                (self.iteration, self.step_id.encode(), *rule, *self._documents),
            ]
        )

    @cached_property
    def billed_gas(self) -> int:
        texts = [self.grant.ostc_id.encode(), self.step_id.encode(), *self._documents]
        return _evm_gas(self.calldata, texts, self.call) + self.validation_gas

    def fee(self, gas_price: int) -> int:
        return self.billed_gas * gas_price + grant_fee(self.grant_seconds, self.grant_fee_per_year)


def grant_fee(seconds: int, per_year: int) -> int:
    return -(-per_year * seconds // SECONDS_PER_YEAR)


def call_gas(call: Call) -> int:
    """The whole gas limit is billed, whatever the call uses."""
    return 3300 + 3 * _words(call.data) + call.gas_limit if call.gas_limit else 0


def billed_gas_of(calldata: bytes) -> int:
    """What a step's transaction billed, worked out from its input."""
    grant, call, meta = eth_abi.decode(EXECUTE.inputs, calldata[4:])
    texts = [grant[3].encode(), meta[1].encode(), *meta[4:]]
    return _evm_gas(calldata, texts, Call(*call[:4])) + int(call[4])


def _evm_gas(calldata: bytes, logged: list[bytes], call: Call) -> int:
    zeros = calldata.count(0)
    size = len(_META.inputs) + len(_EXTRAS.inputs) + sum(1 + _words(text) for text in logged)
    logs = 2 * 750 + 8 * 32 * size
    return 21_000 + 4 * zeros + 16 * (len(calldata) - zeros) + logs + call_gas(call)


def _words(data: bytes) -> int:
    return (len(data) + 31) // 32


@dataclass(frozen=True, slots=True)
class StepReceipt:
    tx_hash: str
    session_id: int
    iteration: int
    orchestration: str
    ostc_id: str
    ostc_hash: bytes
    step_id: str
    rule_address: str
    rule_hash: bytes
    exec_contract: str
    exec_result: bool
    payload: Json
    api_saves: Json
    contract_saves: Json
    call_gas_used: int
    extras: Json

    @property
    def valid(self) -> bool:
        return self.extras.get("valid", self.exec_result) in (True, "true")

    @property
    def envelope(self) -> str:
        """Holds the payload and the saves, if the step's log is encrypted."""
        return str(self.extras.get("engineEncrypted") or "")


def decode_receipt(receipt: Json) -> StepReceipt | None:
    """The step in an Ethereum receipt, or None if the engine logged nothing there."""
    # Any contract can log these topics, so only the engine's address counts.
    logs = {
        log["topics"][0]: bytes_of(log["data"])
        for log in receipt["logs"]
        if log["topics"] and log["address"].lower() == ENGINE_ADDRESS
    }
    if META_TOPIC not in logs:
        return None
    meta, extras = logs[META_TOPIC], logs.get(EXTRAS_TOPIC) or words.pack([0, b""])
    try:
        return StepReceipt(
            tx_hash=receipt["transactionHash"],
            session_id=words.number(meta, 0),
            iteration=words.number(meta, 1),
            orchestration=hex_of(words.word(meta, 2)[12:]),
            ostc_id=words.blob(meta, 3).decode(),
            ostc_hash=words.word(meta, 4),
            step_id=words.blob(meta, 5).decode(),
            rule_address=hex_of(words.word(meta, 6)[12:]),
            rule_hash=words.word(meta, 7),
            exec_contract=hex_of(words.word(meta, 8)[12:]),
            exec_result=bool(words.number(meta, 9)),
            payload=_document(words.blob(meta, 10)),
            api_saves=_document(words.blob(meta, 11)),
            contract_saves=_document(words.blob(meta, 12)),
            call_gas_used=words.number(extras, 0),
            extras=_document(words.blob(extras, 1)),
        )
    except ValueError as error:
        problem = f"the receipt of {receipt['transactionHash']} cannot be decoded: {error}"
        raise ChainError(problem, remedy="Check that the explorer is that of this chain.") from None


def _document(data: bytes) -> Json:
    if not isinstance(document := (jiter.from_json(data) if data else None) or {}, dict):
        raise ValueError("one of its documents is not an object")
    return document

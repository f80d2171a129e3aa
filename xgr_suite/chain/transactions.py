"""Transactions, and signing them. Legacy ones serve: XGR's and the devnet's gas price is flat."""

from dataclasses import dataclass

from eth_hash.auto import keccak

from xgr_suite.chain.rpc import RpcError
from xgr_suite.records import Json
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.abi import bytes_of, hex_of


@dataclass(frozen=True, slots=True)
class Transaction:
    sender: Account
    to: str | None
    """None deploys `data`."""
    data: bytes = b""
    value: int = 0

    def as_call(self) -> Json:
        call = {"from": self.sender.address, "data": hex_of(self.data), "value": hex(self.value)}
        return call | {"to": self.to} if self.to else call

    def signed(self, *, nonce: int, gas: int, gas_price: int, chain_id: int) -> bytes:
        fields: list[int | bytes] = [
            nonce,
            gas_price,
            gas,
            bytes_of(self.to or ""),
            self.value,
            self.data,
        ]
        signature = self.sender.sign(keccak(_rlp([*fields, chain_id, 0, 0])))
        r, s = int.from_bytes(signature[:32]), int.from_bytes(signature[32:64])
        return _rlp([*fields, signature[64] + 35 + 2 * chain_id, r, s])


def _rlp(fields: list[int | bytes]) -> bytes:
    """A flat list only. The rlp package takes longer over it than signing does."""
    items = [_minimal(field) if isinstance(field, int) else field for field in fields]
    return _framed(
        b"".join(i if len(i) == 1 and i[0] < 0x80 else _framed(i, 0x80) for i in items), 0xC0
    )


def _framed(body: bytes, base: int) -> bytes:
    if len(body) < 56:
        return bytes([base + len(body)]) + body
    length = _minimal(len(body))
    return bytes([base + 55 + len(length)]) + length + body


def _minimal(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)


def created_address(sender: str, nonce: int) -> str:
    return hex_of(keccak(_rlp([bytes_of(sender), nonce]))[12:])


def succeeded(receipt: Json) -> bool:
    return int(receipt["status"], 16) == 1


def revert_data(error: RpcError) -> bytes:
    data = error.data
    return bytes_of(data) if isinstance(data, str) and data.startswith("0x") else b""

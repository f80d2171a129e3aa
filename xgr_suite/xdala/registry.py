"""Reading rules, orchestrations and authority from XRC-137 and XRC-729 contracts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from xgr_suite.errors import suggest
from xgr_suite.xdala import abi
from xgr_suite.xdala.envelopes import ENVELOPE_PREFIX
from xgr_suite.xdala.faults import CallFailedError, EvaluationError, HardError, RefusedError
from xgr_suite.xdala.session import StoredRule
from xgr_suite.xdala.values import ZERO_ADDRESS, is_address
from xgr_suite.xdala.vault import READ_KEYS_ADDRESS, Vault


@dataclass(frozen=True, slots=True)
class Registry:
    read: Callable[[str, bytes], bytes]
    vault: Vault

    def rule(self, address: str) -> StoredRule:
        stored = self.stored_text(address)
        if stored.startswith(ENVELOPE_PREFIX):
            return StoredRule(address, self.vault.open_rule(stored), _hash(stored), encrypted=True)
        return StoredRule(address, stored, _hash(stored))

    def stored_text(self, address: str) -> str:
        try:
            return str(self._call(address, "getRule()(string)"))
        except CallFailedError as error:
            raise HardError(f"cannot read the rule at {address}: {error}") from None

    def read_key(self, account: str) -> bytes:
        """The public key that the account has registered, or nothing."""
        return abi.bytes_of(self._call(READ_KEYS_ADDRESS, "getReadKey(address)(bytes)", account))

    def orchestration_text(self, address: str, ostc_id: str) -> str:
        try:
            return str(self._call(address, "getOSTC(string)(string)", ostc_id))
        except CallFailedError:
            known = self._optional(address, "getAllOSTC()(string[])")
            raise RefusedError(
                f"the contract {address} has no orchestration {ostc_id!r}",
                remedy=suggest(ostc_id, known),
            ) from None

    def require_authority(self, signer: str, address: str, what: str) -> None:
        """The signer must own the contract, or be one of its executors."""
        if not is_address(address):
            raise RefusedError(f"{what} is {address!r}, which is not an address")
        try:
            owner = self._call(address.lower(), "owner()(address)").lower()
        except CallFailedError as error:
            raise RefusedError(f"cannot read {what}: {error}") from None
        if signer == owner:
            return
        executors = self._optional(address.lower(), "getExecutorList()(address[])")
        if not {signer, ZERO_ADDRESS} & {executor.lower() for executor in executors}:
            raise RefusedError(f"{signer} is not an executor of {what}, which belongs to {owner}")

    def _optional(self, address: str, function: str) -> Any:
        try:
            return self._call(address, function)
        except CallFailedError:
            return []

    def _call(self, address: str, function: str, *arguments: str) -> Any:
        try:
            if not (answer := self.read(address, _calldata(function, *arguments))):
                raise CallFailedError(f"there is no such contract at {address}")
            return _decoded(function, answer)
        except EvaluationError as error:
            raise CallFailedError(f"{function}: {error}") from None


# The same few documents are read for every step of every case.
_hash = lru_cache(maxsize=4096)(abi.text_hash)


@lru_cache(maxsize=1024)
def _calldata(function: str, *arguments: str) -> bytes:
    return abi.signature(function).calldata(*arguments)


@lru_cache(maxsize=4096)
def _decoded(function: str, data: bytes) -> Any:
    return abi.decode_values(abi.signature(function).outputs or (), data)[0]

"""Creating contracts: for real or as a rehearsal, and reusing those that are already there."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from xgr_suite.chain.deployment_records import DeploymentRecords
from xgr_suite.chain.network import Deployment, Network
from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.transactions import Transaction, created_address, revert_data, succeeded
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.settlement import BLOCK_GAS_LIMIT


def failure_reason(
    network: Network, transaction: Transaction, errors: Mapping[bytes, abi.Signature]
) -> str:
    """A receipt does not say why a transaction reverted, but trying it again does."""
    try:
        network.call(transaction.as_call())
    except RpcError as error:
        data = revert_data(error)
        return abi.revert_reason(data, errors) if data else error.message
    return "it ran out of gas"


class SharedChain(Protocol):
    def nonce(self, address: str) -> int: ...

    def estimate(self, transaction: Transaction) -> int: ...

    def code(self, address: str) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Creation:
    what: str
    transaction: Transaction
    identity: str
    """Besides the transaction, what makes it this contract and not its twin."""
    matches: Callable[[str], bool] | None
    """Whether the contract at an address would do. None if it is always deployed anew."""
    exported: Sequence[str] = ()

    @property
    def digest(self) -> str:
        sender, data = self.transaction.sender.address, self.transaction.data
        return abi.text_hash(f"{self.identity} {sender} {data.hex()}")[:16].hex()


@dataclass
class Rehearsal:
    """Stands in for sending: it counts gas and predicts addresses."""

    chain: SharedChain
    planned: list[tuple[str, Transaction, int]] = field(default_factory=list)
    imagined: set[str] = field(default_factory=set)
    _sent: Counter[str] = field(default_factory=Counter)

    def receipt(self, what: str, transaction: Transaction) -> Json:
        sender = transaction.sender.address
        address = created_address(sender, self.chain.nonce(sender) + self._sent[sender])
        self._sent[sender] += 1
        gas = 100_000 + 700 * len(transaction.data)  # enough to store every byte
        try:
            if transaction.to not in self.imagined:
                gas = self.chain.estimate(transaction)
        except RpcError:  # it may need a contract that so far is only imagined
            pass
        if transaction.to is None:
            self.imagined.add(address)
        self.planned.append((what, transaction, gas))
        return {"status": "0x1", "gasUsed": hex(gas), "contractAddress": address}


@dataclass
class Reuse:
    """How to find, on a shared network, what an earlier run deployed."""

    chain: SharedChain
    records: DeploymentRecords
    rehearsal: Rehearsal | None = None
    everything: bool = False
    """Also reuse the setup contracts that a test would deploy anew."""


@dataclass
class Creator:
    network: Network
    result: Deployment
    reuse: Reuse | None

    def is_imagined(self, address: str) -> bool:
        return bool(
            self.reuse and self.reuse.rehearsal and address in self.reuse.rehearsal.imagined
        )

    def create(self, creations: Sequence[Creation], place: Place) -> list[tuple[str, bool]]:
        """Each contract's address, and whether it is new. All must have one sender."""
        found = self._existing(creations)
        missing = [creation for creation, at in zip(creations, found, strict=True) if not at]
        if missing and self.reuse and not self.reuse.rehearsal:
            # Noted before sending, so that a run that is cut off can find what did arrive.
            sender = missing[0].transaction.sender.address
            nonces = range(first := self.reuse.chain.nonce(sender), first + len(missing))
            self._note(missing, [created_address(sender, nonce) for nonce in nonces])
        receipts = self.send([(creation.what, creation.transaction) for creation in missing], place)
        created = [receipt["contractAddress"].lower() for receipt in receipts]
        self._note(missing, created)
        new = iter(created)
        return [(address, False) if address else (next(new), True) for address in found]

    def send(self, transactions: Sequence[tuple[str, Transaction]], place: Place) -> list[Json]:
        if self.reuse and self.reuse.rehearsal:
            receipts = [self.reuse.rehearsal.receipt(*planned) for planned in transactions]
        else:
            receipts = self.network.transact([tx for _, tx in transactions]) if transactions else []
        for (what, transaction), receipt in zip(transactions, receipts, strict=True):
            if not succeeded(receipt):
                reason = failure_reason(self.network, transaction, self.result.errors)
                raise place.error(f"{what} failed to deploy: {reason}", "Check its arguments.")
            if (gas := int(receipt["gasUsed"], 16)) > BLOCK_GAS_LIMIT:
                size = f"{gas} gas to deploy, against {BLOCK_GAS_LIMIT} in a block"
                self.result.notes.append(f"{what} would not fit on XGR: {size}")
        return receipts

    def _existing(self, creations: Sequence[Creation]) -> list[str]:
        if self.reuse is None or not creations:
            return [""] * len(creations)
        self.reuse.chain.nonce(creations[0].transaction.sender.address)  # waits for stragglers
        recorded = self.reuse.records.record.creations

        def find(creation: Creation) -> str:
            for address in filter(None, (recorded.get(creation.digest), *creation.exported)):
                if creation.matches and (self.is_imagined(address) or creation.matches(address)):
                    return address
            return ""

        return [find(creation) for creation in creations]

    def _note(self, creations: Sequence[Creation], addresses: Sequence[str]) -> None:
        if self.reuse and creations:
            pairs = zip(creations, addresses, strict=True)
            self.reuse.records.record.creations |= {c.digest: address for c, address in pairs}
            self.reuse.records.save()

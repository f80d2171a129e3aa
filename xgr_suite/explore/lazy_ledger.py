"""A ledger that goes to anvil only for what it has not been asked before.

Receipts are never mined. Inner calls and a scenario's transactions form a history, and an answer
is remembered under the history that preceded it. Fees are kept here, so that runs which differ
only in their payloads share answers; a contract that reads its caller's balance sees it without.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.transactions import Transaction
from xgr_suite.devnet.ledger import GAS_PRICE, AnvilLedger
from xgr_suite.records import Json
from xgr_suite.xdala.faults import CallFailedError
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.receipts import Call, StepTransaction
from xgr_suite.xdala.world import CallOutcome

_T = TypeVar("_T")
_ANSWERS_KEPT = 50_000


@dataclass(frozen=True, slots=True)
class _Change:
    state: int
    """Names the whole history up to here."""
    at: int
    content: StepTransaction | Sequence[Transaction]


class ChainMemory:
    """What anvil has said since one deployment."""

    def __init__(self, rewind: Callable[[], AnvilLedger]) -> None:
        self._rewind = rewind
        self._states: dict[Hashable, int] = {}
        self._answers: dict[Hashable, Any] = {}
        self._mined: list[int] | None = None
        self._time = 0
        self.fees: Counter[str] = Counter()
        """What the mined history has cost each owner."""
        self.sent: list[Json] = []
        """The receipts of the latest transactions of the scenario that were mined."""
        self.trips = 0

    def tidy(self) -> None:
        """Call between runs."""
        if len(self._answers) + len(self._states) > _ANSWERS_KEPT:
            self._states, self._answers, self._mined = {}, {}, None

    def lose_track(self) -> None:
        """Call after someone else has used the chain."""
        self._mined = None

    def state_after(self, history: Sequence[_Change], change: Hashable) -> int:
        return self._states.setdefault((_state(history), change), len(self._states) + 1)

    def ask(
        self,
        history: Sequence[_Change],
        question: Hashable,
        answer: Callable[[AnvilLedger], _T],
        at: int = 0,
    ) -> _T:
        """`at` is the time, if the answer depends on it."""
        key = (_state(history), question, at)
        if key not in self._answers:
            try:
                self._catch_up(history)
                self._time = at or self._time
                self.trips += 1
                self._answers[key] = answer(self._ledger)
            except (CallFailedError, RpcError) as refusal:
                self._answers[key] = refusal
        known: _T = self._answers[key]
        if isinstance(known, Exception):
            raise known.with_traceback(None)
        return known

    def _catch_up(self, history: Sequence[_Change]) -> None:
        mined, self._mined = self._mined, None
        states = [change.state for change in history]
        if mined is None or mined != states[: len(mined)]:
            self._ledger, mined, self.fees = self._rewind(), [], Counter()
            self._time = self._ledger.clock()
            self._ledger.clock = lambda: self._time
            self.trips += 1
        for change in history[len(mined) :]:
            self._time = change.at
            self.trips += 3
            if isinstance(step := change.content, StepTransaction):
                self._ledger.submit(step)
                self.fees[step.grant.owner] += step.fee(GAS_PRICE)
            else:
                self.sent = self._ledger.transact(step)
        self._mined = states


def _state(history: Sequence[_Change]) -> int:
    return history[-1].state if history else 0


class LazyLedger:
    """The ledger of one run."""

    gas_price = GAS_PRICE

    def __init__(self, memory: ChainMemory, clock: Callable[[], int]) -> None:
        self._memory = memory
        self._clock = clock
        self._history: list[_Change] = []
        self._called: set[str | None] = set()
        self._fees: Counter[str] = Counter()

    def balance(self, address: str) -> int:
        def before_fees(ledger: AnvilLedger) -> int:
            return ledger.balance(address) + self._memory.fees[address]

        known = self._memory.ask(self._history, ("balance", address), before_fees)
        return known - self._fees[address]

    def code(self, address: str) -> str:
        def after(history: Sequence[_Change]) -> str:
            return self._memory.ask(history, ("code", address), lambda chain: chain.code(address))

        deployed = after(())
        return after(self._history) if deployed == "0x" else deployed

    def read_document(self, to: str, data: bytes) -> bytes:
        history = self._history if to in self._called else ()
        return self._memory.ask(history, (to, data), lambda chain: chain.read_document(to, data))

    def read(self, to: str, data: bytes) -> bytes:
        return self._ask_now(("read", to, data), lambda ledger: ledger.read(to, data))

    def call(self, call: Json) -> bytes:
        return self._ask_now(("call", *call.items()), lambda ledger: ledger.call(call))

    def rehearse(self, owner: str, call: Call) -> CallOutcome:
        return self._ask_now((owner, call), lambda ledger: ledger.rehearse(owner, call))

    def submit(self, transaction: StepTransaction) -> None:
        owner, call = transaction.grant.owner, transaction.call
        self._fees[owner] += transaction.fee(self.gas_price)
        if call.gas_limit:
            self._called.add(call.to)
            self._append((owner, transaction.grant.session_id, call), transaction)

    def transact(self, transactions: Sequence[Transaction]) -> list[Json]:
        self._called.update(transaction.to for transaction in transactions)
        self._append(repr(transactions), transactions)
        return self._memory.ask(self._history, "sent", lambda _: self._memory.sent)

    def receipts(self, session: SessionKey) -> list[Json]:
        """Only those of steps with an inner call, since no other can hold a contract's log."""
        return self._memory.ask(
            self._history, session, lambda ledger: list(ledger.receipts(session).values())
        )

    def _append(self, identity: Hashable, content: StepTransaction | Sequence[Transaction]) -> None:
        now = self._clock()
        state = self._memory.state_after(self._history, (identity, now))
        self._history.append(_Change(state, now, content))

    def _ask_now(self, question: Hashable, answer: Callable[[AnvilLedger], _T]) -> _T:
        return self._memory.ask(self._history, question, answer, self._clock())

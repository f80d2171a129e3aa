"""Cases that a run plays on the node. Each has the clock and the ticks that it has embedded.

The node's own ticker never touches their sessions, so no verdict depends on real time, and other
clients keep their quick ticks. A request belongs to a case if its URL names one.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pydantic import ValidationError

from xgr_suite.devnet.host import EngineHost, Methods
from xgr_suite.devnet.params import Params, invalid
from xgr_suite.devnet.service import Service
from xgr_suite.devnet.simulated import SimulatedNetwork
from xgr_suite.formats.cases import Schedule
from xgr_suite.records import Json, first_problem
from xgr_suite.settings import DevnetSettings

_LEAST_LEASE_SECONDS = 600


class HostedCase(SimulatedNetwork):
    service: Service

    def __init__(self, host: EngineHost, name: str, params: Params) -> None:
        try:
            super().__init__(DevnetSettings.model_validate(params.document("devnet")))
        except ValidationError as error:
            raise invalid(f"devnet.{first_problem(error)}") from None
        late = {step: Params({"late": lag}) for step, lag in params.document("late").items()}
        lags = {step: lag.number("late") for step, lag in late.items()}
        engine = host.engine.beside(lambda key: host.sources(key, name), self.now)
        self._drive(engine, {}, Schedule(lags, params.number("stopAfter", 0)))
        self._host, self._name = host, name
        self._lease = max(params.number("lease", 0), _LEAST_LEASE_SECONDS)
        self._used_at = time.monotonic()
        self._sealed: list[tuple[str, int]] = []
        self._last: tuple[int, Json] = (0, {})
        self._requests_at_work = 0

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Within it, this thread's reads, transactions and grants bear the case's time."""
        self._host.ledger.flush()  # other sessions' steps keep their own time
        grants = self._host.vault.grants
        known = len(grants)
        self._requests_at_work += 1
        try:
            with self._host.on_the_clock(self.now):
                yield
        finally:
            self._requests_at_work -= 1
            self._sealed += islice(reversed(grants), len(grants) - known)
            self._used_at = time.monotonic()

    def take_turn(self, number: int, deadline: int | None) -> Json:
        """A turn that is asked for again, because its answer was lost, is not taken again."""
        if number != self._last[0]:
            moved = self.advance(deadline)
            self._last = number, {"moved": moved, "now": self._now, "halted": self.halted}
        return self._last[1]

    def is_at_rest(self) -> bool:
        return not self._requests_at_work

    def is_abandoned(self) -> bool:
        return self.is_at_rest() and time.monotonic() - self._used_at > self._lease

    def hand_back(self, now: int) -> None:
        """Its sessions and grants go on by the node's clock, with the time that they had left."""
        host, shift = self._host, now - self._now
        for key in host.engine.adopt(self.engine, shift):
            host.gateways[key] = host.sources(key, self._name)
        for envelope in self._sealed:
            for grant in host.vault.grants.get(envelope, {}).values():
                grant.expires_at += shift if grant.expires_at else 0


class HostedCases:
    """Call with the node's turn held, but for `service_of`."""

    def __init__(
        self,
        host: EngineHost,
        now: Callable[[], int],
        turn: threading.Condition,
        serve: Callable[[HostedCase], Service],
    ) -> None:
        self._host, self._now, self._turn, self._serve = host, now, turn, serve
        self._open: dict[str, HostedCase] = {}

    def methods(self) -> Methods:
        return {"openCase": self._open_case, "closeCases": self._close_cases}

    def methods_of(self, case: HostedCase) -> Methods:
        """Those that only the case's own URL serves."""
        is_ticking = False

        def advance(given: Any) -> Json:
            nonlocal is_ticking
            params = Params(given)
            deadline = params.number("deadline") if params.has("deadline") else None
            # A tick lets go of the turn during a real API call, and a repeat may arrive then.
            self._turn.wait_for(lambda: not is_ticking)
            is_ticking = True
            try:
                return case.take_turn(params.number("turn"), deadline)
            finally:
                is_ticking = False
                self._turn.notify_all()

        return {"advanceCase": advance}

    def service_of(self, name: str) -> Service | None:
        return case.service if (case := self._open.get(name)) else None

    def close_abandoned(self) -> None:
        """For runs that were killed before they could close their cases."""
        for name in [name for name, case in self._open.items() if case.is_abandoned()]:
            self._open.pop(name).hand_back(self._now())

    def _open_case(self, given: Any) -> Json:
        params = Params(given)
        if (name := params.text("case")) not in self._open:
            case = HostedCase(self._host, name, params)
            if case.now() < 0:
                raise invalid("devnet.start_time is before 1970")
            case.service = self._serve(case)
            self._open[name] = case
        return {"now": self._open[name].now()}

    def _close_cases(self, given: Any) -> bool:
        for name in map(str, Params(given).listing("cases")):
            if case := self._open.pop(name, None):
                self._turn.wait_for(case.is_at_rest)
                case.hand_back(self._now())
        return True

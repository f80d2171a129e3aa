"""A network whose engine is in this process, on a clock that skips idle time."""

from typing import Any

from xgr_suite.chain.targets import LOCAL_CHAIN_ID
from xgr_suite.devnet.host import Methods
from xgr_suite.formats.cases import Schedule
from xgr_suite.records import Json
from xgr_suite.settings import DevnetSettings
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.engine import TICK_SECONDS, Engine
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.process import ProcessTable, Row, SessionKey
from xgr_suite.xdala.reasons import Reasons, reasons_of

_LAST_SECOND = 2**63  # a block's time has 64 bits, and so has a wait


class SimulatedNetwork:
    """The part of `Network` that needs no chain."""

    chain_id = LOCAL_CHAIN_ID

    def __init__(self, settings: DevnetSettings) -> None:
        self._settings = settings
        self._start_time = self._now = int(settings.start_time.timestamp())
        self.halted = ""

    def _drive(self, engine: Engine, methods: Methods, schedule: Schedule) -> None:
        self.engine, self._methods = engine, methods
        self._bound = schedule.stop_after or self._settings.max_processes
        engine.hold_back(schedule.late)

    def now(self) -> int:
        return self._now

    def permit_time(self) -> int:
        return self._now

    def advance(self, deadline: int | None) -> bool:
        engine, bound = self.engine, self._bound
        due = engine.next_due()
        if due is None or (deadline is not None and max(due, self._now) > deadline):
            self._now = max(self._now, min(deadline or 0, _LAST_SECOND))
            return False
        if engine.processes_created > bound:
            self.halted = (
                f"the case was stopped at its bound of {bound} processes (--max-processes)"
            )
            return False
        if due > _LAST_SECOND:
            self.halted = "its next timer runs out later than a chain's clock can tell"
            return False
        self._now = max(due, self._now)
        engine.tick(bound)
        self._now += TICK_SECONDS
        return True

    def pass_time(self, seconds: int) -> None:
        deadline = self._now + seconds
        while self.advance(deadline):
            pass

    def hold_still(self, moment: int) -> None:
        """Answers an outside client that would move the clock."""
        if moment > self._now:
            raise RefusedError("the clock belongs to the test that is running")

    def starting(self, owner: Account, session_id: int) -> None:
        """The engine is here, so there is nothing to prepare."""

    def xgr(self, method: str, params: Json) -> Any:
        return self._methods[method]([params])

    def processes(self, owner: Account, session_id: int) -> ProcessTable[Row]:
        return self.engine.sessions[SessionKey(owner.address, session_id)].table

    def reasons(self, session: SessionKey) -> dict[int, Reasons]:
        rows = self.engine.sessions[session].table.rows
        return {process.iteration: reasons_of(process, self._now) for process in rows}

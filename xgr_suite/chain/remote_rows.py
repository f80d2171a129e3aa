"""A remote session's process table, built up from the rows that each poll brings."""

import time
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from xgr_suite.errors import ChainError
from xgr_suite.records import LenientRecord, first_problem
from xgr_suite.xdala.engine import TICK_SECONDS
from xgr_suite.xdala.process import ProcessStatus, ProcessTable, Row

_HELD_AFTER_SECONDS = 2.5 * TICK_SECONDS


class _WireRow(LenientRecord):
    session_id: int
    iteration_step: int
    step: str
    status: ProcessStatus
    updated: int
    parent_pid: str = ""
    join_group_id: str = ""
    join_from_group_id: str = ""
    # Only our own node sends these.
    history: set[ProcessStatus] | None = None
    held: bool | None = None
    tick: int = 0
    waiting_for: str = ""


@dataclass(slots=True, eq=False, kw_only=True)
class RemoteRow(Row):
    is_held: bool | None = None
    note: str = ""
    first_seen: float = field(default_factory=time.monotonic)

    @property
    def held(self) -> bool:
        """XGR does not say, but a process that nothing holds leaves within a block or two."""
        if self.is_held is not None:
            return self.is_held
        is_old = time.monotonic() - self.first_seen > _HELD_AFTER_SECONDS
        return self.status == "waiting" and is_old

    def waiting_for(self, now: int) -> str:
        return self.note


def absorb(table: ProcessTable[RemoteRow], listed: list[Any]) -> None:
    try:
        rows = sorted(map(_WireRow.model_validate, listed), key=lambda row: row.iteration_step)
    except ValidationError as error:
        raise ChainError(f"the node sent a malformed row: {first_problem(error)}") from None
    for wire in rows:
        if wire.iteration_step > len(table.rows) + 1:
            break  # a row in between has not been written yet
        if wire.iteration_step > len(table.rows):
            table.add(_row(wire))
        row = table.rows[wire.iteration_step - 1]
        table.move(row, wire.status, wire.updated)
        row.is_held, row.note, row.tick = wire.held, wire.waiting_for, wire.tick
        if wire.history is not None:
            row.history = wire.history
        else:
            # Polling misses short statuses, so count those that every such process has had.
            row.history |= {"waiting", "running"} if wire.status == "done" else {"waiting"}


def _row(wire: _WireRow) -> RemoteRow:
    parent = wire.parent_pid
    return RemoteRow(
        session_id=wire.session_id,
        iteration=wire.iteration_step,
        step_id=wire.step,
        parent_pid=f"{wire.session_id}:{parent}" if parent and ":" not in parent else parent,
        updated=wire.updated,
        join_group_id=wire.join_group_id,
        join_from_group_id=wire.join_from_group_id,
    )

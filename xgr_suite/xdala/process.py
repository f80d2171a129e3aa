"""Sessions and their processes, as any network shows them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

ProcessStatus: TypeAlias = Literal["waiting", "running", "done", "aborted"]
LIVE: tuple[ProcessStatus, ...] = ("waiting", "running")


class SessionKey(NamedTuple):
    """Session ids count per owner, so the id alone names nothing."""

    owner: str
    session_id: int


@dataclass(slots=True, eq=False, kw_only=True)
class Row:
    """One evaluation of one step."""

    session_id: int
    iteration: int
    step_id: str
    parent_pid: str = ""
    status: ProcessStatus = "waiting"
    updated: int
    tick: int = 0
    """Orders changes within one second, on a node that runs many ticks in it."""
    join_group_id: str = ""
    join_from_group_id: str = ""
    history: set[ProcessStatus] = field(default_factory=set)
    """Every status it has had. `waiting` counts only if a timer or an open join held it."""

    @property
    def pid(self) -> str:
        return f"{self.session_id}:{self.iteration}"

    @property
    def held(self) -> bool:
        """Whether a timer or an open join keeps it from running."""
        return self.status == "waiting" and "waiting" in self.history

    def waiting_for(self, now: int) -> str:
        """What a live process is doing, where the network tells."""
        return ""


class _Ranked(Protocol):
    @property
    def iteration(self) -> int: ...

    status: ProcessStatus
    updated: int
    tick: int
    join_from_group_id: str


def finality(row: _Ranked) -> tuple[bool, int, int, bool, int]:
    """Orders a session's rows so that the last is its "final step".

    That is the live process, else the one that changed last. Times are whole seconds, so a tie
    goes to a join target that was given up, which ends after its producers, then to the newest.
    """
    given_up = row.status == "aborted" and bool(row.join_from_group_id)
    return row.status in LIVE, row.updated, row.tick, given_up, row.iteration


_R_co = TypeVar("_R_co", bound=Row, covariant=True)


class ProcessTable(Generic[_R_co]):
    """A session's rows, indexed so that watching a long loop costs the same at every turn."""

    def __init__(self) -> None:
        self.rows: list[_R_co] = []
        self.by_step: dict[str, list[_R_co]] = defaultdict(list)
        self.live: dict[int, _R_co] = {}
        self.changes = 0

    def add(self, row: _R_co) -> None:  # type: ignore[misc]
        self.rows.append(row)
        self.by_step[row.step_id].append(row)
        if row.status in LIVE:
            self.live[row.iteration] = row

    def move(self, row: Row, status: ProcessStatus, now: int) -> None:
        row.status, row.updated = status, now
        row.history.add(status)
        self.changes += 1
        if status not in LIVE:
            self.live.pop(row.iteration, None)

"""Which processes are due, and in what order they run."""

import heapq
from collections.abc import Mapping
from itertools import count

from xgr_suite.xdala.process import LIVE
from xgr_suite.xdala.session import Process


class Agenda:
    """A heap of timers. An entry is dropped once its process has ended or been rescheduled."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Process]] = []
        self._arrivals = count()
        self.lags: Mapping[str, int] = {}
        """By step: the seconds for which a due process stays in the queue, as on a busy node."""
        self._lagged: set[Process] = set()

    def schedule(self, process: Process, due: int) -> None:
        process.due = due
        if not process.held_by_join:
            heapq.heappush(self._heap, (due, next(self._arrivals), process))

    def next_due(self) -> int | None:
        while self._heap:
            due, _, process = self._heap[0]
            if process.status in LIVE and process.due == due:
                return due
            heapq.heappop(self._heap)
        return None

    def take_due(self, now: int) -> list[Process]:
        """Everything that is due: sessions in start order, processes in pid order."""
        taken = set()
        while (due := self.next_due()) is not None and due <= now:
            process = heapq.heappop(self._heap)[2]
            if (lag := self.lags.get(process.step_id)) and process not in self._lagged:
                self._lagged.add(process)
                self.schedule(process, now + lag)
            else:
                taken.add(process)
        return sorted(taken, key=lambda process: (process.session.order, process.iteration))

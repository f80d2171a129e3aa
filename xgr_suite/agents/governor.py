"""One limit on outbound calls for the agent, the judge and the simulated user together."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from xgr_suite.checks.conversation_evidence import Turn


class Governor:
    def __init__(self, limit: int) -> None:
        self._slots = asyncio.Semaphore(limit)
        self._resume_at = 0.0

    def hold(self, seconds: float) -> None:
        """A server asked for a pause. Every call keeps it, or the others would be refused next."""
        self._resume_at = max(self._resume_at, time.perf_counter() + seconds)

    @asynccontextmanager
    async def slot(self, turn: Turn | None) -> AsyncIterator[None]:
        """Books the wait as the turn's queue time, and the time inside as the agent's."""
        asked = time.perf_counter()
        async with self._slots:
            while (pause := self._resume_at - time.perf_counter()) > 0:
                await asyncio.sleep(pause)
            began = time.perf_counter()
            try:
                yield
            finally:
                if turn:
                    turn.queue_ms = round(turn.queue_ms + (began - asked) * 1000, 2)
                    turn.agent_ms = round(turn.agent_ms + (time.perf_counter() - began) * 1000, 2)

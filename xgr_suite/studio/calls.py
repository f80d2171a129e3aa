"""Calls of an agent or a model, from code that has no event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from xgr_suite.agents.transport import understood
from xgr_suite.agents.wire import AgentError, Wire
from xgr_suite.secrets import Masker

_T = TypeVar("_T")


def on_wire(secrets: set[str], job: Callable[[Wire], Awaitable[_T]]) -> _T:
    async def main() -> _T:
        wire = Wire(1, secrets)
        try:
            with understood():
                return await job(wire)
        except AgentError as error:
            raise AgentError(Masker(secrets).text(error.message), remedy=error.remedy) from None
        finally:
            await wire.close()

    return asyncio.run(main())

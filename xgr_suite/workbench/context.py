"""What lives as long as the workbench does. Everything else is in the project's files."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from xgr_suite.studio.playground import Playground
from xgr_suite.workbench.by_hand import HandChain
from xgr_suite.workbench.jobs import Jobs


class Context:
    def __init__(self, password_file: Path | None) -> None:
        self.password_file = password_file
        self.jobs = Jobs(password_file)
        self.hand = HandChain(password_file)
        self.playgrounds: dict[str, Playground] = {}

    def close(self) -> None:
        self.hand.close()
        self.jobs.close()


def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


TheContext = Annotated[Context, Depends(_context)]

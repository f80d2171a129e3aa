"""The `xgr-suite agent` commands that build and review suites."""

from functools import cached_property
from typing import Any

from typer import Typer
from typer.core import TyperGroup
from typer.main import get_group


class WithStudio(TyperGroup):
    """Gains those commands when it is asked for one, as building them would slow every start."""

    def list_commands(self, ctx: Any) -> list[str]:
        self.commands.update(self._studio.commands)
        return super().list_commands(ctx)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        self.commands.update(self._studio.commands)
        return super().get_command(ctx, cmd_name)

    @cached_property
    def _studio(self) -> TyperGroup:
        from xgr_suite.cli import (
            studio_chat,
            studio_exchange,
            studio_generate,
            studio_inspect,
            studio_sheets,
        )

        app = Typer(rich_markup_mode=None)
        app.command()(studio_chat.chat)
        app.command()(studio_inspect.inspect)
        for command in (studio_sheets.enable, studio_sheets.merge, studio_sheets.clean):
            app.command()(command)
        app.add_typer(studio_generate.app, name="generate")
        app.add_typer(studio_exchange.ibm, name="ibm")
        app.add_typer(studio_exchange.langfuse, name="langfuse")
        return get_group(app)

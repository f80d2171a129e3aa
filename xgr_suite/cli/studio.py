"""The `xgr-suite agent` commands that build and review suites."""

from typer import Typer

from xgr_suite.cli import (
    studio_chat,
    studio_exchange,
    studio_generate,
    studio_inspect,
    studio_sheets,
)


def register(app: Typer) -> None:
    """Adds this module's commands."""
    app.command()(studio_chat.chat)
    app.command()(studio_inspect.inspect)
    for command in (studio_sheets.enable, studio_sheets.merge, studio_sheets.clean):
        app.command()(command)
    app.add_typer(studio_generate.app, name="generate")
    app.add_typer(studio_exchange.ibm, name="ibm")
    app.add_typer(studio_exchange.langfuse, name="langfuse")

"""The `xgr-suite agent` commands that build and review suites."""

from typer import Typer

from xgr_suite.cli import studio_chat


def register(app: Typer) -> None:
    """Adds this module's commands."""
    app.command()(studio_chat.chat)

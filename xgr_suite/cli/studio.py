"""The `xgr-suite agent` commands that build and review suites."""

from typer import Typer


def register(app: Typer) -> None:
    """Adds this module's commands."""

"""`xgr-suite validate`, `plan` and `schema`."""

from typer import Typer


def register(app: Typer) -> None:
    """Adds this module's commands."""

"""`xgr-suite ui`."""

from typer import Typer


def register(app: Typer) -> None:
    """Adds this module's commands."""

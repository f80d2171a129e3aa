"""`xgr-suite explore` and `mutate`."""

from typer import Typer


def register(app: Typer) -> None:
    """Adds this module's commands."""

"""`xgr-suite analyze`, `compare` and `report`."""

from typer import Typer


def register(app: Typer) -> None:
    """Adds this module's commands."""

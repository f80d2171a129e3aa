"""`xgr-suite ui`."""

import os
import sys
from importlib.util import find_spec
from typing import Annotated

from typer import Option, Typer

from xgr_suite.cli import options
from xgr_suite.errors import ToolchainError


def register(app: Typer) -> None:
    app.command()(ui)


def ui(
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 takes a free one.")
    ] = 0,
    password_file: options.PasswordFile = None,
) -> None:
    """Serve the workbench for this project, and print the address to open."""
    if not all(map(find_spec, ("fastapi", "tomlkit", "uvicorn"))):
        remedy = "Install it with: pip install 'xgr-suite[ui]'"
        raise ToolchainError("the workbench is not installed", remedy=remedy)
    from xgr_suite.cli.terminal import err
    from xgr_suite.settings import load_settings
    from xgr_suite.workbench.server import Server

    password_file = password_file and password_file.resolve()
    os.chdir(load_settings().root)
    # A locked key must be an error in the browser, not a prompt on a terminal that nobody watches.
    sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115
    server = Server(port, password_file)
    print(server.link, flush=True)
    err.print("Open this address in a browser. Ctrl-C stops the workbench.", style="dim")
    server.serve()

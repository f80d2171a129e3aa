"""The command line. Commands import what they need when they run, so that --help is instant."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from xgr_suite import __version__
from xgr_suite.cli import (
    agent,
    authoring,
    deploy,
    explore,
    gas,
    init,
    merge,
    node,
    recheck,
    results,
    run,
    session,
    signer,
    ui,
)
from xgr_suite.cli.repeats import Root
from xgr_suite.collector import collecting_rarely
from xgr_suite.errors import XgrSuiteError

app = typer.Typer(
    name="xgr-suite",
    cls=Root,
    no_args_is_help=True,
    # Rich would print local variables, keys among them, and triples the time of --help.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"xgr-suite {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Test XDaLa processes on a local chain and AI agents, and see why a check failed."""


app.command()(run.run)
app.command()(init.init)
app.command()(recheck.recheck)
app.command()(merge.merge)
authoring.register(app)
explore.register(app)
results.register(app)
ui.register(app)
for command in (gas.gas, node.node, node.advance, deploy.deploy, deploy.verify, deploy.rebind):
    app.command()(command)
app.add_typer(session.app, name="session")
app.add_typer(signer.app, name="signer")
app.add_typer(agent.app, name="agent")


@collecting_rarely()
def main() -> None:
    atexit.register(gc.freeze)  # spares a last walk over everything
    try:
        app(prog_name="xgr-suite")
    except XgrSuiteError as error:
        from xgr_suite.cli.terminal import show_error

        show_error(error)
        sys.exit(2)

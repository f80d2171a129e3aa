"""`xgr-suite agent ibm` and `xgr-suite agent langfuse`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.cli import options, results
from xgr_suite.cli import studio_options as studio
from xgr_suite.cli.plan import Folder, Force, say
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind

ibm = Typer(no_args_is_help=True, help="Exchange rows with IBM's ground-truth dataset.")
langfuse = Typer(no_args_is_help=True, help="Send a run to Langfuse, or write its dataset items.")
_KEYS = ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")


@ibm.command()
def export(
    suite: studio.Suite,
    out: Folder,
    agent: Annotated[
        str, Option(metavar="NAME", help="A profile, or the agent's name at IBM.")
    ] = "",
    force: Force = False,
) -> None:
    """Write a file for each enabled row. Exits 1 if the dataset cannot hold all that they check."""
    from xgr_suite.results.wording import plural
    from xgr_suite.studio.ibm_export import dataset_of

    file = studio.suite_at(suite)
    drafts, losses = dataset_of(file, agent, out)
    drafts.write(force)
    say(f"Wrote {plural(len(drafts.texts), 'file')} to {out}.")
    if file.suite.sandbox:
        say("The stubs stay here: IBM's framework calls the real tools.", is_result=False)
    _end(losses)


@ibm.command("import")
def import_(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="JSON files, or folders.")],
    out: Annotated[Path, Option(metavar="SUITE", help="Takes the rows; it may be new.")],
) -> None:
    """Add a row for each file. Exits 1 if one had to be switched off, as it is not the same."""
    from xgr_suite.results.wording import plural
    from xgr_suite.studio.ibm_import import rows_of
    from xgr_suite.studio.suites import SuiteFile

    rows, losses = rows_of(paths)
    new = SuiteFile(out, options.settings_with()).add_new(rows)
    known = f"; it had the ids of {len(rows) - len(new)} already" * (len(new) < len(rows))
    say(f"Added {plural(len(new), 'row')} to {out}{known}.")
    _end(losses)


def _end(losses: list[str]) -> None:
    for loss in losses:
        say(loss, is_result=False)
    raise Exit(int(bool(losses)))


@langfuse.command()
def send(
    result: results.Result,
    host: Annotated[
        str, Option(metavar="URL", envvar="LANGFUSE_HOST", help="The server; there is no default.")
    ],
) -> None:
    """Send a run as OTLP traces and scores.

    The keys come from LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY.
    """
    from xgr_suite.agents.wire import is_url, shown
    from xgr_suite.results.store import read_result
    from xgr_suite.results.wording import plural
    from xgr_suite.studio.langfuse import publish, traces

    if not is_url(host):
        raise BadInputError("the host is not a URL", remedy="Write it as in http://localhost:3000.")
    public_key, secret_key = (os.environ.get(name, "").strip() for name in _KEYS)
    if not (public_key and secret_key):
        raise BadInputError("there is no key for Langfuse", remedy=f"Set {' and '.join(_KEYS)}.")
    if not (sent := list(traces(read_result(result)))):
        remedy = "Name the result of an agent suite."
        raise BadInputError("the run has no conversation", place=str(result), remedy=remedy)
    publish(sent, host, public_key, secret_key)
    scores = sum(len(trace.scores) for trace in sent)
    say(f"Sent {plural(len(sent), 'trace')} and {plural(scores, 'score')} to {shown(host)}.")


@langfuse.command()
def dataset(
    suite: studio.Suite,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the JSON lines.")],
    name: Annotated[str, Option(help="The dataset's.  [default: the suite's]")] = "",
    force: Force = False,
) -> None:
    """Write each enabled row as a dataset item."""
    from xgr_suite.files import write_text
    from xgr_suite.results.wording import plural
    from xgr_suite.studio.langfuse import dataset_lines
    from xgr_suite.studio.suites import require_new

    file = studio.suite_at(suite)
    require_new(out, FileKind.DATASET, force)
    lines = dataset_lines(file, name or suite.stem)
    write_text(out, "".join(lines), FileKind.DATASET)
    say(f"Wrote {plural(len(lines), 'item')} to {out}.")

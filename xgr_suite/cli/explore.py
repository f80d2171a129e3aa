"""`xgr-suite explore` and `mutate`."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.cli import options
from xgr_suite.file_kinds import FileKind

if TYPE_CHECKING:
    from rich.text import Text

    from xgr_suite.explore.model import Exploration, Mutation

Keyword = Annotated[
    str, Option("-k", metavar="TEXT", help="Only cases whose title or id holds this text.")
]
Out = Annotated[Path | None, Option("--out", metavar="FILE", help="Write the report as JSON.")]
AsJson = Annotated[bool, Option("--json", help="Print the report as one JSON object.")]


def register(app: Typer) -> None:
    """Adds this module's commands."""
    app.command()(explore)
    app.command()(mutate)


def explore(
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="[PATH]...", help="Bundles, plans, scenarios or folders.  [default: scenarios]"
        ),
    ] = None,
    keyword: Keyword = "",
    seed: Annotated[int, Option(metavar="N", help="The same seed repeats a search.")] = 0,
    runs: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Runs in each search.  [default: until nothing is new]"),
    ] = None,
    invariants: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add the `invariants`, `intended` and `assume` of this file."),
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="DIR", help="Save each fault as a scenario that replays it.")
    ] = None,
    link: Annotated[
        bool, Option("--link", help="Let saved faults name your bundles, so a fix shows in them.")
    ] = False,
    cover: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write the fewest scenarios that cover the branches reached."),
    ] = None,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show each fault's process tree, and every note.")
    ] = False,
    out: Out = None,
    as_json: AsJson = False,
    mocks: options.Mocks = None,
    unreachable: options.Unreachable = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Vary payloads, API replies and schedules in search of faults."""
    from xgr_suite.explore.exploration import Explorer
    from xgr_suite.explore.lines import exploration_lines
    from xgr_suite.explore.subjects import load_subjects
    from xgr_suite.files import require_outputs

    settings = options.settings_with(signers, mocks, None, unreachable)
    subjects = load_subjects(paths or [], settings, keyword, invariants)
    require_outputs((out, FileKind.EXPLORATION))
    explorer = Explorer(settings, seed, runs, save, cover, link, password_file)
    with _progress() as show:
        explorer.on_progress = lambda title, made, faults: show(
            f"{made:,} runs, {faults} faults so far: {title}"
        )
        report = explorer.explore(subjects)
    _present(report, exploration_lines(report, verbose=verbose), out, as_json)
    raise Exit(report.exit_code)


def mutate(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Test files, or folders of them.  [default: scenarios]"),
    ] = None,
    keyword: Keyword = "",
    fail_under: Annotated[
        float, Option(metavar="PERCENT", min=0, max=100, help="Exit 1 if fewer are caught.")
    ] = 100,
    verbose: Annotated[bool, Option("--verbose", "-v", help="List every survivor.")] = False,
    out: Out = None,
    as_json: AsJson = False,
    mocks: options.Mocks = None,
    unreachable: options.Unreachable = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Make small mistakes in a process, and list those that its tests miss."""
    from xgr_suite.explore import mutation
    from xgr_suite.explore.lines import mutation_lines
    from xgr_suite.files import require_outputs
    from xgr_suite.runner.suite import select_cases

    settings = options.settings_with(signers, mocks, None, unreachable)
    cases = select_cases(paths or [], settings, keyword)
    require_outputs((out, FileKind.MUTATION))
    with _progress() as show:
        report = mutation.mutate(
            cases, settings, password_file, lambda done, all_: show(f"Mutant {done + 1} of {all_}")
        )
    _present(report, mutation_lines(report, verbose=verbose), out, as_json)
    raise Exit(report.exit_code(fail_under))


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """One line on a terminal, which is gone when the work is done."""
    from rich.live import Live
    from rich.text import Text

    from xgr_suite.cli.terminal import err
    from xgr_suite.results.wording import printable

    drawn_at = 0.0

    def show(text: str) -> None:
        nonlocal drawn_at
        if time.monotonic() > drawn_at + 0.1:
            drawn_at = time.monotonic()
            live.update(Text(printable(text), "dim", no_wrap=True), refresh=True)

    if not err.is_terminal:
        yield lambda _: None
        return
    with Live(console=err, transient=True, auto_refresh=False) as live:
        yield show


def _present(
    report: "Exploration | Mutation", lines: Iterable["Text"], out: Path | None, as_json: bool
) -> None:
    from xgr_suite.cli import terminal
    from xgr_suite.explore.model import report_text, write_report

    if as_json:
        print(report_text(report), end="")
    for line in () if as_json else lines:
        terminal.out.print(line)
    if out:
        write_report(report, out)

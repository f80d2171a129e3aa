"""`xgr-suite analyze`, `compare`, `coverage` and `report`."""

import gc
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.errors import BadInputError

if TYPE_CHECKING:
    from rich.text import Text

    from xgr_suite.records import Record
    from xgr_suite.results.model import ResultBundle

Result = Annotated[Path, Argument(metavar="RESULT", help="A file written by xgr-suite run --out.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object, with nothing left out.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Cut no list short.")]


def register(app: Typer) -> None:
    """Adds this module's commands."""
    for command in (analyze, compare, coverage, report):
        app.command()(command)


def analyze(
    result: Result,
    status: Annotated[
        str,
        Option("--status", metavar="STATUS", help="all, problems, or one status such as failed."),
    ] = "all",
    category: Annotated[
        str, Option(metavar="NAME", help="Only cases with a finding of this category.")
    ] = "",
    finding: Annotated[
        str, Option(metavar="TEXT", help="Only cases with a finding that holds this text.")
    ] = "",
    search: Annotated[
        str,
        Option("--search", "-k", metavar="TEXT", help="Words of a title, file, step or cause."),
    ] = "",
    case: Annotated[
        int | None, Option(metavar="N", min=1, help="Explain the Nth case of the bundle in full.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="The length of each list.")] = 15,
    as_json: AsJson = False,
) -> None:
    """Sum up a stored run, or explain one of its cases."""
    from xgr_suite.results import analysis
    from xgr_suite.results.analysis_lines import analysis_lines, case_lines

    only = analysis.CaseFilter(status, category, finding, search)
    bundle = _read(result)
    if case:
        chosen = analysis.case_at(bundle, case)
        show(chosen, as_json, case_lines(chosen))
    else:
        summary = analysis.analyze(bundle, only)
        show(summary, as_json, analysis_lines(bundle, summary, top))


def compare(
    baseline: Annotated[Path, Argument(metavar="BASELINE", help="The run that you trust.")],
    candidates: Annotated[
        list[Path], Argument(metavar="CANDIDATE...", help="Up to 11 later runs, oldest first.")
    ],
    strict: Annotated[
        bool, Option("--strict", help="Exit 1 for a changed, fixed, missing or added case too.")
    ] = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Show how runs differ from a baseline. Exits 1 on a regression."""
    from xgr_suite.results import comparison
    from xgr_suite.results.comparison_lines import comparison_lines

    paths = [baseline, *candidates]
    if len(paths) > comparison.MOST_RUNS:
        raise BadInputError(
            f"at most {comparison.MOST_RUNS} runs can be compared, and {len(paths)} were given",
            remedy="Leave out the oldest candidates.",
        )
    found = comparison.compare([(str(path), _read(path)) for path in paths])
    show(found, as_json, comparison_lines(found, verbose=verbose))
    raise Exit(1 if found.regressions or (strict and found.has_changes) else 0)


def coverage(
    result: Result,
    fail_under: Annotated[
        float, Option(metavar="PERCENT", min=0, max=100, help="Exit 1 if coverage is lower.")
    ] = 0,
    verbose: Verbose = False,
    as_json: AsJson = False,
) -> None:
    """Show which steps, branches, rule outcomes and joins a stored run exercised."""
    from xgr_suite.cli.terminal import err
    from xgr_suite.results.coverage import coverage_lines, measure, shortfall

    measured = measure(_read(result))
    show(measured, as_json, coverage_lines(measured, verbose=verbose))
    if message := shortfall(measured, fail_under):
        err.print(message, style="bold red")
        raise Exit(1)


def report(
    result: Result,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write one page that opens offline.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write Markdown.")] = None,
    pdf: Annotated[Path | None, Option(metavar="FILE", help="Write a PDF.")] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="RESULT", help="Add a comparison with this run, except to JUnit."),
    ] = None,
) -> None:
    """Write reports of a stored run."""
    from xgr_suite.cli.terminal import err
    from xgr_suite.results import comparison
    from xgr_suite.results.reports import write_reports
    from xgr_suite.results.wording import printable

    if not (outputs := [path for path in (html, junit, markdown, pdf) if path]):
        raise BadInputError(
            "no report was asked for", remedy="Add --html FILE, --junit, --markdown or --pdf."
        )
    bundle, compared = _read(result), None
    if baseline:
        compared = comparison.compare([(str(baseline), _read(baseline)), (str(result), bundle)])
    write_reports(bundle, html=html, junit=junit, markdown=markdown, pdf=pdf, comparison=compared)
    for path in outputs:
        err.print(printable(f"Wrote {path}"), style="dim")


def _read(path: Path) -> "ResultBundle":
    from xgr_suite.results.store import read_result

    # A bundle is millions of objects with no cycles, which the collector would walk again and
    # again. These commands end soon, so it stays off.
    gc.disable()
    return read_result(path)


def show(record: "Record", as_json: bool, lines: "Iterable[Text]") -> None:
    import json

    from xgr_suite.cli.terminal import out

    if as_json:
        # ASCII, so that no code page can spoil it and no control character reaches a terminal.
        print(json.dumps(record.model_dump(mode="json")))
    else:
        for line in lines:
            out.print(line)

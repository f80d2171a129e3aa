"""`xgr-suite recheck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import options


def recheck(
    result: Annotated[Path, Argument(metavar="RESULT", help="A bundle from run --out.")],
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="The edited tests.  [default: the files of the run]"),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the new result.")] = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Explain passing cases too.")] = False,
) -> None:
    """Judge a stored run against edited expectations, without running it."""
    import time

    from xgr_suite.cli.reporter import Reporter
    from xgr_suite.errors import BadInputError
    from xgr_suite.results.model import RunHeader, RunSummary
    from xgr_suite.results.store import Journal, read_result
    from xgr_suite.runner import recheck as stored_runs

    began, settings, bundle = time.perf_counter(), options.settings_with(), read_result(result)
    cases = stored_runs.cases_to_recheck(bundle, paths or [], settings)
    if not cases:
        raise BadInputError("there are no cases to judge", remedy="Name the test files.")
    reporter, journal = Reporter(cases, [], verbose), Journal(out) if out else None
    statuses = []
    for judged in stored_runs.recheck(bundle, cases, settings):
        statuses.append(judged.status)
        reporter.case(judged)
        if journal:
            journal.append(judged)
    summary = RunSummary.of(statuses, round((time.perf_counter() - began) * 1000, 1), False)
    if journal:
        journal.finish(
            RunHeader(**{key: getattr(bundle, key) for key in RunHeader.model_fields}), summary
        )
    reporter.end(summary)
    raise Exit(summary.exit_code)

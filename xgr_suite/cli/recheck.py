"""`xgr-suite recheck`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import agent_options as agents
from xgr_suite.cli import options


def recheck(
    result: Annotated[Path, Argument(metavar="RESULT", help="A bundle from run --out.")],
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="The edited tests.  [default: the files of the run]"),
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the new result.")] = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Explain passing cases too.")] = False,
    judge: agents.Judge = "",
    judge_url: agents.JudgeUrl = "",
    judge_model: agents.JudgeModel = "",
    concurrency: agents.Concurrency = None,
    yes: options.Yes = False,
    password_file: options.PasswordFile = None,
) -> None:
    """Judge a stored run against edited expectations, without running it."""
    import time
    from collections import Counter

    from xgr_suite.checks.verdicts import Status
    from xgr_suite.cli.reporter import Reporter
    from xgr_suite.errors import BadInputError
    from xgr_suite.results.model import RunHeader, RunSummary
    from xgr_suite.results.store import Journal, read_result
    from xgr_suite.runner import recheck as stored_runs
    from xgr_suite.runner.agent_options import campaigns_of

    began, settings, bundle = time.perf_counter(), options.settings_with(), read_result(result)
    chosen = agents.AgentChoice(judge=judge, judge_url=judge_url, judge_model=judge_model)
    chosen.apply(settings, concurrency)
    cases = stored_runs.cases_to_recheck(bundle, paths or [], settings)
    if not cases:
        raise BadInputError("there are no cases to judge", remedy="Name the test files.")
    reporter, journal = Reporter(cases, [], verbose), Journal(out) if out else None
    statuses = []
    rows: Counter[Status] = Counter()
    confirm = agents.traffic_question(settings, yes)
    for judged in stored_runs.recheck(bundle, cases, settings, password_file, confirm):
        statuses.append(judged.status)
        rows[judged.status] += judged.is_row
        reporter.case(judged)
        if journal:
            journal.append(judged)
    summary = RunSummary.of(statuses, round((time.perf_counter() - began) * 1000, 1), False)
    summary = summary.gated(settings.sheets.min_pass_rate, rows)
    if journal:
        bundle.campaigns = campaigns_of(cases)
        journal.finish(
            RunHeader(**{key: getattr(bundle, key) for key in RunHeader.model_fields}), summary
        )
    reporter.end(summary)
    raise Exit(summary.exit_code)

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
    from xgr_suite.cli.reporter import Reporter, show_notices
    from xgr_suite.file_kinds import FileKind
    from xgr_suite.files import require_outputs
    from xgr_suite.results.store import read_result
    from xgr_suite.runner.recheck import Recheck
    from xgr_suite.runner.selection import as_it_ran

    require_outputs((out, FileKind.RESULT))
    bundle = read_result(result)
    settings = as_it_ran(options.settings_with(), bundle.overrides)
    chosen = agents.AgentChoice(judge=judge, judge_url=judge_url, judge_model=judge_model)
    chosen.apply(settings, concurrency)
    session = Recheck(bundle, paths or [], settings)
    reporter = Reporter(session.cases, [], verbose)
    show_notices(session.header.scope)
    confirm = agents.traffic_question(settings, yes)
    summary = session.execute(reporter.case, out, password_file, confirm)
    reporter.end(summary, session.header)
    raise Exit(summary.exit_code)

"""`xgr-suite run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import agent_options as agents
from xgr_suite.cli import options


def run(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Test files, or folders of them.  [default: scenarios]"),
    ] = None,
    keyword: Annotated[
        str, Option("-k", metavar="TEXT", help="Only cases whose title or id holds this text.")
    ] = "",
    case: Annotated[
        list[int] | None, Option(metavar="N", help="Only the Nth case of each file.")
    ] = None,
    list_only: Annotated[bool, Option("--list", help="List the cases without running.")] = False,
    fail_fast: Annotated[
        bool, Option("--fail-fast", "-x", help="Stop at the first failure.")
    ] = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show the process tree of passing cases too.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the result bundle; gzip for .gz.")
    ] = None,
    mocks: options.Mocks = None,
    allow_host: options.AllowHosts = None,
    unreachable: options.Unreachable = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
    max_processes: Annotated[
        int | None, Option(metavar="N", min=1, help="Stop a case at this many.  [default: 20000]")
    ] = None,
    strict_fidelity: Annotated[
        bool, Option("--strict-fidelity", help="Fail a case that relies on inferred behaviour.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Keep the cases that --out already holds, and run the rest.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Answer every confirmation.")] = False,
    rows: agents.Rows = "",
    agent: agents.Agent = "",
    agent_url: agents.AgentUrl = "",
    model: agents.Model = "",
    judge: agents.Judge = "",
    judge_url: agents.JudgeUrl = "",
    judge_model: agents.JudgeModel = "",
    user: agents.User = "",
    concurrency: agents.Concurrency = None,
    throttle: agents.Throttle = 0,
    probe: agents.Probe = False,
    capture: agents.Capture = False,
    repeat: agents.Repeat = None,
    min_passes: agents.MinPasses = None,
    threads: agents.Threads = None,
    requests: agents.Requests = None,
    min_pass_rate: agents.MinPassRate = None,
) -> None:
    """Run plans, scenarios and agent suites."""
    from xgr_suite.cli import terminal
    from xgr_suite.cli.reporter import Reporter
    from xgr_suite.errors import BadInputError
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.agent_options import probed, with_trials
    from xgr_suite.runner.suite import Run, select_cases

    settings = options.settings_with(signers, mocks, allow_host, unreachable)
    settings.strict_fidelity |= strict_fidelity
    settings.devnet.max_processes = max_processes or settings.devnet.max_processes
    settings.sheets.min_pass_rate = min_pass_rate or settings.sheets.min_pass_rate
    chosen = agents.AgentChoice(agent, agent_url, model, judge, judge_url, judge_model, user)
    agent_options = chosen.apply(settings, concurrency, throttle, capture)
    if resume and not out:
        raise BadInputError("there is nothing to resume", remedy="Name the earlier run: --out FILE")
    cases = select_cases(paths or [], settings, keyword, agents.numbers(case or [], rows))
    cases = probed(cases) if probe else with_trials(cases, threads, requests, repeat, min_passes)
    if list_only:
        for listed in cases:
            terminal.out.print(printable(f"{listed.file} --case {listed.number}  {listed.title}"))
        return
    repeated = {
        "--mocks": mocks,
        "--allow-host": allow_host,
        "--unreachable": unreachable,
        "--signers": [signers],
        "--password-file": [password_file],
        "--max-processes": [max_processes],
        **chosen.flags(),
    }
    rerun = [
        w for flag, values in repeated.items() for v in values or [] if v for w in (flag, str(v))
    ]
    reporter = Reporter(cases, rerun + ["--strict-fidelity"] * strict_fidelity, verbose or probe)
    session = Run(cases, settings, password_file, out, resume=resume, agent_options=agent_options)
    session.confirm_traffic = agents.traffic_question(settings, yes)
    with session:
        reporter.begin(session.header)
        summary = session.execute(reporter.case, fail_fast)
    reporter.end(summary)
    raise Exit(summary.exit_code)

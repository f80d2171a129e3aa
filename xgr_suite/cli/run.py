"""`xgr-suite run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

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
) -> None:
    """Run plans and scenarios."""
    from xgr_suite.cli import terminal
    from xgr_suite.cli.reporter import Reporter
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.suite import Run, select_cases

    settings = options.settings_with(signers, mocks, allow_host, unreachable)
    settings.strict_fidelity |= strict_fidelity
    settings.devnet.max_processes = max_processes or settings.devnet.max_processes
    cases = select_cases(paths or [], settings, keyword, case or [])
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
    }
    rerun = [
        w for flag, values in repeated.items() for v in values or [] if v for w in (flag, str(v))
    ]
    reporter = Reporter(cases, rerun + ["--strict-fidelity"] * strict_fidelity, verbose)
    with Run(cases, settings, password_file, out) as session:
        reporter.begin(session.header)
        summary = session.execute(reporter.case, fail_fast)
    reporter.end(summary)
    raise Exit(summary.exit_code)

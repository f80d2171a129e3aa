"""`xgr-suite run`."""

from dataclasses import replace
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
    last_failed: Annotated[
        bool, Option("--last-failed", "--lf", help="Only the cases that failed last time, if any.")
    ] = False,
    watch: Annotated[bool, Option("--watch", "-w", help="Run again when a file changes.")] = False,
    verbose: Annotated[
        bool, Option("--verbose", "-v", help="Show the process tree of passing cases too.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the result bundle; gzip for .gz.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the HTML report.")] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write a Markdown summary.")
    ] = None,
    pdf: Annotated[Path | None, Option(metavar="FILE", help="Write the report as a PDF.")] = None,
    coverage: Annotated[bool, Option("--coverage", help="Show what the run covered.")] = False,
    fail_under: Annotated[
        float | None, Option(metavar="PERCENT", min=0, max=100, help="Exit 1 below this coverage.")
    ] = None,
    jobs: Annotated[
        int,
        Option("--jobs", "-j", metavar="N", min=0, max=1024, help="Workers; 0 decides by size."),
    ] = 0,
    shard: Annotated[str, Option(metavar="I/N", help="Run the Ith of N parts; see merge.")] = "",
    dask: Annotated[str, Option(metavar="ADDRESS", help="Spread cases over a Dask cluster.")] = "",
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    explorer_url: options.ExplorerUrl = "",
    timeout: Annotated[
        str, Option(metavar="DURATION", help="How long a remote case may take.  [default: 10m]")
    ] = "",
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    mocks: options.Mocks = None,
    allow_host: options.AllowHosts = None,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Save real API replies as a file for --mocks.")
    ] = None,
    allow_commands: Annotated[
        bool, Option("--allow-commands", help="Let `backend` steps run their commands.")
    ] = False,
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
    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.cli import terminal
    from xgr_suite.cli.outputs import Outputs
    from xgr_suite.cli.reporter import Reporter, show_notices
    from xgr_suite.errors import BadInputError
    from xgr_suite.files import require_outputs
    from xgr_suite.results.model import CaseResult, TrialCount
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.agent_options import probed
    from xgr_suite.runner.fingerprints import Fingerprints
    from xgr_suite.runner.last_failed import LastFailed
    from xgr_suite.runner.selection import Selection
    from xgr_suite.runner.shards import take_shard
    from xgr_suite.runner.suite import Run

    choice = NetworkChoice(
        network, rpc_url, explorer_url, options.seconds_of(timeout) if timeout else 0
    )
    outputs = Outputs(
        None if dry_run else out, record, html, junit, markdown, coverage, fail_under, pdf
    )
    if choice.is_embedded and (dry_run or explorer_url):
        remedy = "Add --network or --rpc-url."
        raise BadInputError("--dry-run and --explorer-url are for remote networks", remedy=remedy)
    if (dask or jobs > 1) and (record or not choice.is_embedded):
        problem = "--jobs and --dask give each worker a chain of its own"
        raise BadInputError(problem, remedy="Leave them out with --record and remote networks.")
    if resume and not out:
        raise BadInputError("there is nothing to resume", remedy="Name the earlier run: --out FILE")
    counts: dict[TrialCount, int | None] = {"threads": threads, "requests": requests}
    counts |= {"repeats": repeat, "min_passes": min_passes}
    trials = {name: count for name, count in counts.items() if count and not probe}
    chosen = agents.AgentChoice(agent, agent_url, model, judge, judge_url, judge_model, user)
    repeated = {
        "--mocks": mocks,
        "--allow-host": allow_host,
        "--unreachable": unreachable,
        "--signers": [signers],
        "--password-file": [password_file],
        "--max-processes": [max_processes],
        **chosen.flags(),
        "--timeout": [timeout],
    }
    rerun = [
        w for flag, values in repeated.items() for v in values or [] if v for w in (flag, str(v))
    ]
    rerun += ["--strict-fidelity"] * strict_fidelity + choice.flags()
    rerun += ["--allow-commands"] * allow_commands

    def once() -> int:
        settings = options.settings_with(signers, mocks, allow_host, unreachable)
        settings.strict_fidelity |= strict_fidelity
        settings.devnet.max_processes = max_processes or settings.devnet.max_processes
        settings.sheets.min_pass_rate = min_pass_rate or settings.sheets.min_pass_rate
        agent_options = chosen.apply(settings, concurrency, throttle, capture)
        agent_options = replace(agent_options, trials=trials)
        history = LastFailed(settings.root)
        selection = Selection.load(paths or [], settings)
        selection.filter(keyword, agents.numbers(case or [], rows))
        part = None
        if shard:
            share, part = take_shard(selection.cases, shard, Fingerprints(settings, agent_options))
            selection.narrow(share, f"--shard {part.index}/{part.count}")
        if last_failed:
            selection.narrow(history.narrow(selection.cases), "--last-failed")
        if probe:
            selection.narrow(probed(selection.cases), "--probe")
        cases = selection.cases
        if list_only:
            show_notices(selection.scope)
            for one in cases:
                terminal.out.print(printable(f"{one.file} --case {one.number}  {one.title}"))
            return 0
        require_outputs(*outputs.files)

        def report(result: CaseResult) -> None:
            history.note(result)
            reporter.case(result)

        with outputs.bundle_path() as stored:
            session = Run(
                cases, settings, password_file, stored, resume, agent_options, network=choice
            )
            session.allow_commands, session.record = allow_commands, record
            session.jobs, session.dask, session.shard = jobs, dask, part
            session.selection = selection
            session.confirm_traffic = agents.traffic_question(settings, yes)
            with session:
                if session.preview:
                    from xgr_suite.cli import remote

                    if not remote.approve(session.preview, yes=yes, dry_run=dry_run):
                        return 0
                reporter = Reporter(session.cases, rerun, verbose or probe)
                reporter.begin(session.header)
                summary = session.execute(report, fail_fast)
                reporter.end(summary, session.header)
                if summary.interrupted and out:
                    terminal.err.print("Add --resume to the same command to finish the rest.")
                history.save()
                if session.preview:
                    remote.offer_to_kill(session.preview.network, choice, yes)
            is_covered = outputs.write_views(stored)
        return summary.exit_code or int(not is_covered)

    if not watch:
        raise Exit(once())
    from xgr_suite.cli import watch as watching

    settings = options.settings_with(signers, mocks)
    inputs = [settings.root, *(paths or []), *settings.mocks]
    watching.watch(once, inputs, [*(path for path, _ in outputs.files), settings.deployments])

"""`xgr-suite agent`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.cli import options
from xgr_suite.cli.studio import WithStudio
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.file_kinds import FileKind

app = Typer(
    cls=WithStudio, no_args_is_help=True, help="Build and review agent suites, and manage profiles."
)

Profile = Annotated[str, Argument(metavar="PROFILE", help="An [agents.NAME] of xgr-suite.toml.")]


@app.command("list")
def list_(signers: options.SignersFolder = None) -> None:
    """List the profiles, and where each gets its key."""
    from xgr_suite.agents.profiles import Profiles
    from xgr_suite.agents.wire import shown
    from xgr_suite.results.wording import printable

    profiles = Profiles(options.settings_with(signers))
    width = max(map(len, profiles.known))
    for name, profile in profiles.known.items():
        keys = [f"${profile.key_env}"] * bool(profile.key_env)
        keys += ["the keystore"] * profiles.key_path(name).is_file()
        about = (
            profile.function or shown(profile.url),
            *(profile.model, profile.agent, profile.environment),
            f"key from {', else '.join(keys)}" if keys else "no key",
        )
        print(printable(f"{name:<{width}}  {profile.kind:<7}  {'  '.join(filter(None, about))}"))


@app.command()
def key(
    name: Profile, signers: options.SignersFolder = None, password_file: options.PasswordFile = None
) -> None:
    """Store a profile's API key, encrypted.

    It is read from standard input or at a hidden prompt; never from an argument.
    """
    from xgr_suite.agents.profiles import Profiles
    from xgr_suite.signers.api_keys import ApiKeyFile
    from xgr_suite.signers.keystore import Keystore
    from xgr_suite.signers.passwords import Passwords, ask_hidden

    settings = options.settings_with(signers)
    profiles = Profiles(settings)
    profiles.profile(name)
    problem, remedy = "no key was given", "Type it at the prompt, or pipe it in."
    is_piped = sys.stdin and not sys.stdin.isatty()
    typed = sys.stdin.read(2**16) if is_piped else ask_hidden("API key: ", problem, remedy)
    if not typed.strip():
        raise BadInputError(problem, remedy=remedy)
    file = ApiKeyFile(name, profiles.key_path(name))
    file.store(Keystore(settings.signers), typed.strip(), Passwords(password_file).choose(name))
    print(f"{name}  {file.path}")


@app.command()
def discover(
    name: Profile, signers: options.SignersFolder = None, password_file: options.PasswordFile = None
) -> None:
    """List the agents of a watsonx Orchestrate instance."""
    import asyncio

    from xgr_suite.agents.profiles import Profiles
    from xgr_suite.agents.transport import understood
    from xgr_suite.agents.watsonx import Watsonx
    from xgr_suite.agents.wire import Wire
    from xgr_suite.results.wording import printable

    instance = Profiles(options.settings_with(signers), password_file).open(name)
    if not isinstance(instance, Watsonx):
        raise BadInputError(f"{name} is not a watsonx profile", remedy="Only those list agents.")

    async def show() -> None:
        wire = Wire(1, {instance.key})
        try:
            for agent in await instance.agents(wire):
                about = (agent.get(key) for key in ("id", "name", "display_name", "llm"))
                print(printable("  ".join(map(str, filter(None, about)))))
        finally:
            await wire.close()

    with understood():
        asyncio.run(show())


@app.command()
def calibrate(
    name: Profile, signers: options.SignersFolder = None, password_file: options.PasswordFile = None
) -> None:
    """Try a judge on replies whose verdicts are plain. Exits 1 if it gets one wrong."""
    import asyncio

    from xgr_suite.agents.calibration import calibrate as ask_all
    from xgr_suite.agents.profiles import Profiles
    from xgr_suite.results.wording import printable

    judge = Profiles(options.settings_with(signers), password_file).model(name, "judge", [])
    outcomes = asyncio.run(ask_all(judge))
    for about, is_right, said in outcomes:
        print(printable(f"{'right' if is_right else 'WRONG'}  {about}: {said}", limit=200))
    right = sum(is_right for _, is_right, _ in outcomes)
    print(f"\n{right} of {len(outcomes)} right")
    raise Exit(int(right < len(outcomes)))


@app.command()
def export(
    result: Annotated[Path, Argument(metavar="RESULT", help="A bundle from run --out.")],
    snapshot: Annotated[
        Path | None, Option(metavar="FILE", help="One row for each case; .csv or .xlsx.")
    ] = None,
    responses: Annotated[
        Path | None, Option(metavar="FILE", help="One row for each reply; .csv or .xlsx.")
    ] = None,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="The suite's own sheet, with the outcome added.")
    ] = None,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="The suite for --sheet, if the run had several.")
    ] = None,
    status: Annotated[
        list[str] | None,
        Option(
            "--status", metavar="STATUS", help="Only such cases, for --snapshot and --responses."
        ),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace a --sheet that has been edited.")
    ] = False,
) -> None:
    """Write the results of a run as CSV files or workbooks."""
    from typing import get_args

    from xgr_suite.checks.verdicts import Status
    from xgr_suite.files import require_outputs
    from xgr_suite.results import exports
    from xgr_suite.results.round_trip import write_round_trip
    from xgr_suite.results.store import read_result

    if not (outputs := [path for path in (snapshot, responses, sheet) if path]):
        remedy = "Add --snapshot FILE, --responses FILE or --sheet FILE."
        raise BadInputError("no export was asked for", remedy=remedy)
    for word in set(status or ()).difference(get_args(Status)):
        raise BadInputError(f"unknown status {word!r}", remedy=suggest(word, get_args(Status)))
    require_outputs(
        (snapshot, FileKind.SNAPSHOT),
        (responses, FileKind.RESPONSES),
        (sheet, FileKind.SHEET_WITH_OUTCOMES),
    )
    stored = read_result(result).cases
    views = (
        ("Snapshot", snapshot, exports.snapshot_rows, FileKind.SNAPSHOT),
        ("Responses", responses, exports.response_rows, FileKind.RESPONSES),
    )
    for title, path, rows, kind in views:
        if path:
            cases = (case for case in stored if not status or case.status in status)
            exports.write_sheets(path, [(title, rows(cases))], kind)
    if sheet and (off := write_round_trip(sheet, stored, options.settings_with(), suite, force)):
        print(f"Secrets are masked in {sheet}, so {off} of its rows are off.", file=sys.stderr)
    print("\n".join(f"wrote {path}" for path in outputs))

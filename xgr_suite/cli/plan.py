"""`xgr-suite plan` and its subcommands."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.cli import options

if TYPE_CHECKING:
    from xgr_suite.authoring.conversion.losses import Loss
    from xgr_suite.authoring.drafts import Drafts

app = Typer(
    help="Create, convert and rearrange plans and scenarios.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Files, or folders of them.")]
Force = Annotated[bool, Option("--force", help="Replace files of the same kind.")]
Folder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]


class Format(StrEnum):
    YAML = "yaml"
    XGR = "xgr"


def say(line: str, is_result: bool = True) -> None:
    from xgr_suite.cli import terminal
    from xgr_suite.results.wording import printable

    (terminal.out if is_result else terminal.err).print(printable(line, limit=2000))


def _write(drafts: "Drafts", force: bool, losses: "list[Loss] | None" = None) -> None:
    written = set(drafts.write(force))
    for path in drafts.texts:
        say(f"{'wrote    ' if path in written else 'unchanged'} {path}")
    for loss in losses or ():
        say(f"{loss.place}: XGR's format cannot hold {loss.what}", is_result=False)
    if losses:
        say("The file that was written is therefore not the same test.", is_result=False)
        raise Exit(1)


@app.command()
def summary(paths: Paths) -> None:
    """Show the steps, inputs, rules and calls of bundles, or of those that tests use."""
    from xgr_suite.authoring.loading import bundles_in
    from xgr_suite.authoring.summary import summary_lines

    settings = options.settings_with()
    for number, bundle in enumerate(b for path in paths for b in bundles_in(path, settings)):
        for line in [""] * bool(number) + list(summary_lines(bundle)):
            say(line)


@app.command()
def create(
    bundles: Annotated[list[Path], Argument(metavar="BUNDLE...", help="Bundle files.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write to.  [default: scenarios]")
    ] = None,
    bundle_id: Annotated[str, Option("--bundle", metavar="ID", help="Only this bundle.")] = "",
    start: Annotated[str, Option(metavar="STEP", help="The step to start at.")] = "",
    form: Annotated[
        Format, Option("--format", help="A YAML scenario, or one of XGR's plans.")
    ] = Format.YAML,
    force: Force = False,
) -> None:
    """Write a first test for each bundle."""
    from xgr_suite.authoring.conversion import to_xgr
    from xgr_suite.authoring.drafts import Drafts
    from xgr_suite.authoring.starters import starters

    settings, drafts, losses = options.settings_with(), Drafts(), []
    folder = out or settings.root / "scenarios"
    for starter in starters(bundles, bundle_id, start):
        name = starter.outline.bundle.id
        if form is Format.YAML:
            drafts.add_named(folder, name, ".yaml", starter.yaml(folder))
        else:
            path = drafts.add_named(folder, name, ".json", "")
            losses += to_xgr([starter.case(settings)], path, drafts)
    _write(drafts, force, losses)


@app.command("list")
def list_cases(paths: Paths) -> None:
    """List the plans and scenarios in files, with where their sessions start."""
    from xgr_suite.authoring.loading import chain_cases
    from xgr_suite.formats.actions import StartSession

    file = None
    for case in chain_cases(paths, options.settings_with()):
        if case.file != file:
            say(str(file := case.file))
        starts = ", ".join(
            f"{case.plans[start.plan].bundle.id} at {start.step_id} by {start.starter}"
            for start in case.actions
            if isinstance(start, StartSession)
        )
        say(f"{case.number:>4}  {case.title}{'' if case.id == case.title else f' [{case.id}]'}")
        say(f"      {starts}")


@app.command()
def merge(
    paths: Paths,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    force: Force = False,
) -> None:
    """Put XGR's plans, or its scenarios, from several files into one."""
    from xgr_suite.authoring import packs
    from xgr_suite.authoring.drafts import Drafts
    from xgr_suite.authoring.loading import chain_cases

    drafts = Drafts()
    for remark in packs.merge(chain_cases(paths, options.settings_with()), out, drafts):
        say(remark, is_result=False)
    _write(drafts, force)


@app.command()
def split(paths: Paths, out: Folder, force: Force = False) -> None:
    """Write each of XGR's plans or scenarios to a file of its own."""
    from xgr_suite.authoring import packs
    from xgr_suite.authoring.drafts import Drafts
    from xgr_suite.authoring.loading import chain_cases

    packs.split(chain_cases(paths, options.settings_with()), out, drafts := Drafts())
    _write(drafts, force)


@app.command()
def extract(paths: Paths, out: Folder = Path("bundles"), force: Force = False) -> None:
    """Write the bundles that plans and scenarios embed to files of their own."""
    from xgr_suite.authoring import packs
    from xgr_suite.authoring.drafts import Drafts
    from xgr_suite.authoring.loading import bundles_in

    settings, drafts = options.settings_with(), Drafts()
    for bundle in (bundle for path in paths for bundle in bundles_in(path, settings)):
        packs.extract(bundle, out, drafts)
    _write(drafts, force)


@app.command()
def convert(
    paths: Paths,
    out: Annotated[
        Path,
        Option(metavar="PATH", help="A .json file for XGR's format; a folder or .yaml for YAML."),
    ],
    force: Force = False,
) -> None:
    """Convert XGR's exports to YAML, or YAML to XGR's format. Exits 1 if something is lost."""
    from xgr_suite.authoring import conversion
    from xgr_suite.authoring.drafts import Drafts
    from xgr_suite.authoring.loading import chain_cases

    cases = chain_cases(paths, options.settings_with())
    losses = conversion.convert(cases, out, drafts := Drafts())
    _write(drafts, force, losses)


@app.command()
def propose(
    file: Annotated[Path, Argument(metavar="FILE", help="A scenario or a plan.")],
    accept: Annotated[bool, Option("--accept", help="Add every proposal to the file.")] = False,
    pick: Annotated[str, Option(metavar="1,3-5", help="Add these proposals to the file.")] = "",
    allow_commands: Annotated[
        bool, Option("--allow-commands", help="Let `backend` steps run their commands.")
    ] = False,
    mocks: options.Mocks = None,
    allow_host: options.AllowHosts = None,
    unreachable: options.Unreachable = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Run a test on the local chain, and propose checks for what happened."""
    from xgr_suite.authoring import proposals
    from xgr_suite.results.wording import plural

    settings = options.settings_with(signers, mocks, allow_host, unreachable)
    cases = proposals.cases_of(file, settings, to_edit=accept or bool(pick))
    results = proposals.trial(cases, settings, password_file, allow_commands)
    if any(result.status == "failed" for result in results):
        say("The test fails as it is, so read these proposals with care.", is_result=False)
    found = proposals.propose(cases, results)
    chosen = proposals.picked(found, pick) if pick else found
    for number, proposal in enumerate(found, 1):
        if proposal in chosen:
            say(f"{number:>4}  {proposal}")
    if not found:
        say("There is nothing to propose that the test does not check already.")
    elif accept or pick:
        proposals.accept(cases[0], chosen)
        say(f"added {plural(len(chosen), 'check')} to {file}")
    else:
        say("Add them all with --accept, or some with --pick 1,3-5.", is_result=False)

"""`xgr-suite agent generate`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from xgr_suite.cli import agent_options as agents
from xgr_suite.cli import options
from xgr_suite.cli import studio_options as studio
from xgr_suite.cli.plan import Force, say
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind

if TYPE_CHECKING:
    from xgr_suite.records import Json
    from xgr_suite.studio.suites import SuiteFile

app = Typer(no_args_is_help=True, help="Draft rows, stubs and a campaign. Drafts are switched off.")
Out = Annotated[Path | None, Option(metavar="FILE", help="Add the drafts to this suite instead.")]
_MODEL_ROWS = 10
_LISTED = 30


class Style(StrEnum):
    INTENT = "intent"
    SEMANTIC = "semantic"


@app.command()
def rows(
    suite: Annotated[Path, Argument(metavar="SUITE", help="Takes the drafts; it may be new.")],
    about: Annotated[
        str, Option(metavar="TEXT", help="Topics, with commas between. Without it: the tools.")
    ] = "",
    count: Annotated[int | None, Option(metavar="N", min=1, max=500, help="At most.")] = None,
    style: Annotated[
        Style | None, Option(help="What the scaffold expects. It implies --scaffold.")
    ] = None,
    scaffold: Annotated[bool, Option("--scaffold", help="Ask no model.")] = False,
    agent: studio.Agent = "",
    instructions: studio.Instructions = None,
    tools: studio.Tools = None,
    judge: studio.Writer = "",
    judge_url: agents.JudgeUrl = "",
    judge_model: agents.JudgeModel = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Draft rows from topics or tools.

    The judge's model writes them if there is one, else a scaffold does.
    """
    from xgr_suite.runner.agent_cast import Cast
    from xgr_suite.studio import drafts
    from xgr_suite.studio.facts import facts_of
    from xgr_suite.studio.suites import SuiteFile
    from xgr_suite.studio.writer import Writer

    settings = options.settings_with(signers)
    agents.AgentChoice(judge=judge, judge_url=judge_url, judge_model=judge_model).apply(settings, 1)
    file, cast = SuiteFile(suite, settings, {"agent": agent}), Cast(settings, password_file)
    file.require_writable()
    titles = [case.title for case in file.cases()] if suite.exists() else []
    facts = facts_of(cast, agent, file.suite, instructions, tools)
    writer = None if scaffold or style else Writer.of(cast)
    if not (about.strip(" ,;.\n") or facts.tools or (writer and facts.instructions)):
        remedy = 'Pass --about "claim status, refunds", or --tools FILE.'
        raise BadInputError("there is nothing to draft from", remedy=remedy)
    drafted: list[Json] = []
    if writer:
        count = count or _MODEL_ROWS
        try:
            for row in drafts.modelled(writer, about, facts, count, titles):
                drafted.append(row)
        finally:  # what earlier requests brought is not lost with a later one
            if drafted:
                _add(file, drafted)
    else:
        intents = file.suite.style.intents or ()
        chosen = style or (Style.INTENT if intents else Style.SEMANTIC)
        called = (facts.tools or []) if tools or not about else []
        _add(file, drafted := drafts.scaffold(about, called, count, chosen.value, intents))
    if count and len(drafted) < count:
        say(f"Only {len(drafted)} of {count} came of it; name more topics.", is_result=False)


@app.command()
def resilience(
    suite: studio.Suite,
    row: Annotated[str, Argument(metavar="ROW", help="Its id, title or number.")],
    out: Out = None,
    agent: studio.Agent = "",
    tools: studio.Tools = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Draft hard users, attacks and tool faults for a row."""
    from xgr_suite.runner.agent_cast import Cast
    from xgr_suite.studio.facts import tools_of
    from xgr_suite.studio.resilience import resilience_set

    file = studio.suite_at(suite, signers)
    case = file.case(row)
    [written] = file.written([case])
    known = tools_of(Cast(file.settings, password_file), agent, file.suite, tools)
    drafted = resilience_set(case, written, [tool.name for tool in known])
    _add(file.beside(out) if out else file, drafted)
    if not case.sandbox:
        warning = (
            "The suite has no `sandbox`: tool faults are left out, and attacks meet real tools."
        )
        say(warning, is_result=False)


@app.command()
def stubs(
    out: Annotated[Path, Argument(metavar="FILE", help="The .yaml file to write.")],
    agent: studio.Agent = "",
    tools: studio.Tools = None,
    force: Force = False,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Write a sandbox with a stub for each tool schema."""
    from xgr_suite.files import write_text
    from xgr_suite.results.wording import plural
    from xgr_suite.runner.agent_cast import Cast
    from xgr_suite.studio.facts import tools_of
    from xgr_suite.studio.suites import require_new_yaml
    from xgr_suite.studio.tools import stubs_text

    require_new_yaml(out, FileKind.STUBS, force, filter(None, [tools]))
    cast = Cast(options.settings_with(signers), password_file)
    if not (known := tools_of(cast, agent, None, tools)):
        remedy = "Pass --tools FILE, or --agent with a watsonx profile."
        raise BadInputError("no tool is known", remedy=remedy)
    write_text(out, stubs_text(known), FileKind.STUBS)
    say(f"Wrote {plural(len(known), 'stub')} to {out}. Name it in a suite as `sandbox`.")


@app.command()
def campaign(
    out: Annotated[Path, Argument(metavar="[FILE]", help="Where to.")] = Path("campaign.yaml"),
    force: Force = False,
) -> None:
    """Write a campaign plan to fill in."""
    from xgr_suite.files import write_text
    from xgr_suite.studio.campaigns import STARTER
    from xgr_suite.studio.suites import require_new_yaml

    require_new_yaml(out, FileKind.CAMPAIGN, force)
    write_text(out, STARTER, FileKind.CAMPAIGN)
    say(f"Wrote {out}. Name it in a suite as `campaign`.")


@app.command()
def matrix(suite: studio.Suite, out: Out = None) -> None:
    """Draft a row for each discipline of the suite's campaign plan."""
    from xgr_suite.studio import campaigns
    from xgr_suite.studio.suites import SuiteFile

    file = SuiteFile(suite, options.settings_with())
    if not (plan := file.suite.campaign) or not plan.applying:
        raise BadInputError(
            "the suite has no campaign plan with a discipline that applies",
            place=str(suite),
            remedy="Run: xgr-suite agent generate campaign. Then set `campaign` in the suite, "
            "or under [sheets] in xgr-suite.toml.",
        )
    _add(file.beside(out) if out else file, campaigns.matrix(plan))


def _add(file: "SuiteFile", drafted: "list[Json]") -> None:
    from xgr_suite.results.wording import plural

    new = file.add_new(drafted)
    for row in new[:_LISTED]:
        say(f"  {row['id']}  {row['title']}")
    if len(new) > _LISTED:
        say(f"  … and {len(new) - _LISTED} more")
    known = f"; it had {len(drafted) - len(new)} already" * (len(new) < len(drafted))
    say(f"Added {plural(len(new), 'draft')} to {file.sheet or file.path}{known}.")
    if new:
        command = f"xgr-suite agent enable {shlex.quote(str(file.path))} ID..."
        say(f"They are switched off. Review them, then: {command}", is_result=False)

"""`xgr-suite agent inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import agent_options as agents
from xgr_suite.cli import options, results
from xgr_suite.cli import studio_options as studio
from xgr_suite.cli.plan import Force, say
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind


def inspect(
    suite: Annotated[Path | None, Argument(metavar="[SUITE]", help="The agent's tests.")] = None,
    result: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An earlier run; give it for each.")
    ] = None,
    agent: studio.Agent = "",
    instructions: studio.Instructions = None,
    tools: studio.Tools = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if there is a finding.")] = False,
    verbose: results.Verbose = False,
    as_json: results.AsJson = False,
    rewrite: Annotated[
        Path | None, Option(metavar="FILE", help="Have a model draft new instructions into it.")
    ] = None,
    force: Force = False,
    judge: studio.Writer = "",
    judge_url: agents.JudgeUrl = "",
    judge_model: agents.JudgeModel = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Review an agent's instructions, tools, suite and results. It never changes the agent."""
    from xgr_suite.files import write_text
    from xgr_suite.results.store import read_result
    from xgr_suite.runner.agent_cast import Cast
    from xgr_suite.studio import inspector
    from xgr_suite.studio.facts import facts_of
    from xgr_suite.studio.inspection_lines import inspection_lines
    from xgr_suite.studio.suites import require_new
    from xgr_suite.studio.writer import Writer

    settings = options.settings_with(signers)
    agents.AgentChoice(judge=judge, judge_url=judge_url, judge_model=judge_model).apply(settings, 1)
    cast, file = Cast(settings, password_file), studio.suite_at(suite, signers) if suite else None
    name = agent or (file.suite.agent if file else settings.sheets.agent)
    facts = facts_of(cast, name, file.suite if file else None, instructions, tools)
    if not (file or result or facts.instructions or facts.tools):
        remedy = "Name a suite, or pass --instructions, --tools or --result FILE."
        raise BadInputError("there is nothing to inspect", remedy=remedy)
    writer = Writer.of(cast) if rewrite else None
    if rewrite:
        require_new(rewrite, FileKind.TEXT, force, filter(None, [instructions]))
        if not (writer and facts.instructions):
            lack = "--instructions FILE" if writer else "--judge PROFILE or --judge-url URL"
            problem = "a rewrite needs a model and the instructions"
            raise BadInputError(problem, remedy=f"Pass {lack}.")
    runs = {str(path): read_result(path) for path in result or ()}
    found = inspector.inspect(facts, file.cases() if file else [], runs)
    results.show(found, as_json, inspection_lines(found, verbose))
    if rewrite and writer:
        draft = inspector.rewrite(writer, facts, found)
        write_text(rewrite, f"{draft.instructions}\n", FileKind.TEXT)
        say(f"{writer.name} drafted {rewrite}. The agent is unchanged.", is_result=False)
        for change in draft.changes:
            say(f"  - {change}", is_result=False)
    raise Exit(int(strict and bool(found.findings)))

"""`xgr-suite agent chat`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import agent_options as agents
from xgr_suite.cli import options
from xgr_suite.cli.studio_options import picked
from xgr_suite.errors import BadInputError, XgrSuiteError, suggest

if TYPE_CHECKING:
    from xgr_suite.checks.conversation_evidence import Turn
    from xgr_suite.studio.playground import Playground
    from xgr_suite.studio.suggestions import Suggestion

_COMMANDS = {
    "/pick": "N or LABEL  take an option that was offered",
    "/good": "[NOTE]      flag the last reply",
    "/bad": "[NOTE]      flag it, so that the case will refuse it",
    "/save": "[TITLE]     choose checks, and save the conversation as a case",
    "/new": "            start again",
    "/quit": "            leave",
    "/help": "            show this; start a message with // to send a slash",
}


def chat(
    suite: Annotated[
        Path, Argument(metavar="[SUITE]", help="Gives the agent and stubs, and takes saved cases.")
    ] = Path("playground.yaml"),
    agent: agents.Agent = "",
    agent_url: agents.AgentUrl = "",
    model: agents.Model = "",
    sandbox: Annotated[
        Path | None, Option(metavar="FILE", help="Tool stubs, for a new YAML suite.")
    ] = None,
    context: Annotated[
        Path | None, Option(metavar="FILE", help="The starting context, as JSON or YAML.")
    ] = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Talk to an agent, and save the conversation as a case."""
    from xgr_suite.authoring.drafts import relative
    from xgr_suite.cli.terminal import err, show_error
    from xgr_suite.formats.documents import YAML_SUFFIXES, read_document
    from xgr_suite.results.wording import printable
    from xgr_suite.studio.playground import Playground
    from xgr_suite.studio.suites import SuiteFile

    if sandbox and (suite.exists() or suite.suffix.lower() not in YAML_SUFFIXES):
        remedy = "Set `sandbox` in the suite, or under [sheets] in xgr-suite.toml."
        raise BadInputError("--sandbox is for a new YAML suite", place=str(suite), remedy=remedy)
    start = read_document(context) if context else None
    if start and not isinstance(start.data, dict):
        raise start.error("this is not a mapping", 'Write it as in {"role": "manager"}.')
    settings = options.settings_with(signers)
    name = agents.AgentChoice(agent, agent_url, model).apply(settings, None).agent
    new = {"agent": agent, "sandbox": sandbox and relative(sandbox, suite.parent)}
    file = SuiteFile(suite, settings, new)
    # Before the conversation, which would otherwise be had for nothing.
    file.require_writable()
    file.ids()
    playground = Playground(file, name, start.data if start else None, password_file)
    tools = "Its tools are stubs." if file.suite.sandbox else "Any tool that it runs is real."
    err.print(printable(f"Talking to {playground.info.name}. {tools} /help lists commands."))
    if _is_typed():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and history)
    has_failed = False
    with suppress(EOFError):
        while (line := _ask("you> ")) != "/quit":
            try:
                _obey(playground, line)
            except XgrSuiteError as error:
                show_error(error)
                has_failed = True
    # A person has seen the error and gone on. A script has not.
    raise Exit(2 if has_failed and not _is_typed() else 0)


def _is_typed() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _ask(prompt: str) -> str:
    if _is_typed():
        return input(prompt).strip()
    if not (line := sys.stdin.readline() if sys.stdin else ""):
        raise EOFError
    if not prompt.startswith("you"):  # the turn shows the message, with secrets masked
        print(prompt, file=sys.stderr)
    return line.strip()


def _obey(playground: "Playground", line: str) -> None:
    command, _, rest = line.partition(" ")
    rest = rest.strip()
    if not line:
        return
    if line.startswith("//") or not line.startswith("/"):
        _show(playground.say(line.removeprefix("/")))
    elif command == "/pick":
        _show(playground.pick(int(rest) if rest.isdecimal() and len(rest) < 4 else rest))
    elif command in ("/good", "/bad"):
        playground.flag(command == "/good", rest)
        print(f"  flagged {command[1:]}")
    elif command == "/save":
        _save(playground, rest)
    elif command == "/new":
        playground.restart()
        print("A new conversation begins.")
    elif command == "/help":
        print("\n".join(f"  {name:<6}{text}" for name, text in _COMMANDS.items()))
    else:
        raise BadInputError(f"unknown command {command!r}", remedy=suggest(command, _COMMANDS))


def _show(turn: "Turn") -> None:
    from rich.text import Text

    from xgr_suite.agents.wire import AgentError
    from xgr_suite.cli.terminal import out
    from xgr_suite.results.transcript import turn_lines
    from xgr_suite.results.wording import printable, span

    for speaker, words in turn_lines(turn):
        if speaker == "user" and _is_typed():
            continue
        if speaker == "agent":  # whole, where a report cuts it short
            words = f"{turn.reply.strip()}  ({span(turn.agent_ms / 1000)})"
        for number, line in enumerate(words.splitlines()):
            label = (f"  {'' if number else speaker:<7}", "dim")
            out.print(Text.assemble(label, printable(line, 20_000 if speaker == "agent" else 600)))
    if turn.error:
        message, _, remedy = turn.error.partition("\n")
        raise AgentError(message, remedy=f"{remedy} Then start again with /new.".strip())


def _save(playground: "Playground", title: str) -> None:
    from xgr_suite.results.wording import plural, printable

    offered = playground.suggestions()
    for number, one in enumerate(offered, 1):
        scope = f"turn {one.turn}" if one.turn else "overall"
        print(printable(f"  {number:>2} [{'x' if one.is_advised else ' '}] {scope}: {one.text}"))
    chosen = _chosen(offered, _ask("Checks to keep (Enter for those marked; all; or 1,3-5): "))
    saved = playground.save(title or _ask("Title (Enter for the first message): "), chosen)
    result, checks = saved.result, plural(len(chosen), "check")
    print(printable(f"Saved {result.id} with {checks} in {result.file}; {result.status} here."))
    for line in (*result.notes, f"its trace is in {saved.baseline}"):
        print(printable(f"  {line}"))


def _chosen(offered: "list[Suggestion]", answer: str) -> "list[Suggestion]":
    if not answer:
        return [one for one in offered if one.is_advised]
    remedy = f"Nothing was saved. Type /save again, and give numbers from 1 to {len(offered)}."
    return picked(offered, answer, "check", remedy)

"""What the commands that build and review suites share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from xgr_suite.cli import agent_options as agents
from xgr_suite.cli import options
from xgr_suite.errors import BadInputError

if TYPE_CHECKING:
    from xgr_suite.studio.suites import SuiteFile

_T = TypeVar("_T")
Suite = Annotated[Path, Argument(metavar="SUITE", help="A .yaml, .csv or .xlsx file.")]
Agent = Annotated[
    str, Option("--agent", metavar="PROFILE", help="Read its instructions and tools.")
]
Instructions = Annotated[Path | None, Option(metavar="FILE", help="The agent's instructions.")]
Tools = Annotated[
    Path | None, Option(metavar="FILE", help="Tool schemas: OpenAI's, MCP's or watsonx's list.")
]
Writer = Annotated[
    str, Option("--judge", metavar="PROFILE", help="The model that writes.  [default: the judge]")
]


def suite_at(path: Path, signers: Path | None = None) -> "SuiteFile":
    """One that exists."""
    from xgr_suite.studio.suites import SuiteFile

    file = SuiteFile(path, options.settings_with(signers))
    file.require_present()
    return file


def picked(offered: Sequence[_T], answer: str, noun: str, remedy: str) -> list[_T]:
    """`answer` is `all`, or numbers and ranges that count from 1."""
    if answer.lower() == "all":
        return list(offered)
    parts = answer.replace(",", " ").split()
    try:
        wanted = [span for part in parts for span in agents.numbers([], part)]
    except BadInputError as error:
        raise BadInputError(error.message, remedy=remedy) from None
    numbers = range(1, len(offered) + 1)
    for part, span in zip(parts, wanted, strict=True):
        if not any(number in span for number in numbers):
            raise BadInputError(f"there is no {noun} {part}", remedy=remedy)
    return [offered[n - 1] for n in numbers if any(n in span for span in wanted)]

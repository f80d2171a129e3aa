"""Results go to standard output; progress and diagnostics go to standard error."""

import io
import sys

from rich.console import Console

from xgr_suite.errors import XgrSuiteError
from xgr_suite.results.explain import problem_lines
from xgr_suite.results.model import Problem

if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="replace")  # a legacy code page lacks the tree's lines

# No markup: what is printed holds users' text, and [brackets] are everywhere in rules.
out = Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
err = Console(soft_wrap=True, markup=False, highlight=False, emoji=False, stderr=True)


def show_error(error: XgrSuiteError) -> None:
    for line in problem_lines(Problem.of(error)):
        err.print(line)


def agrees(question: str, yes: bool) -> bool:
    """With no terminal to ask on, the answer is no."""
    if yes or not (sys.stdin and sys.stdin.isatty()):
        return yes
    err.print(f"{question} [y/N] ", end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")

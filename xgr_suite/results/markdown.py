"""A run as Markdown, short enough for a pull request comment or a CI job's summary."""

import re
from textwrap import dedent

from xgr_suite.results.comparison import Comparison
from xgr_suite.results.model import ResultBundle
from xgr_suite.results.outline import Block, Heading, Paragraph, Table, outline
from xgr_suite.results.wording import printable

_CASES_EXPLAINED = 20
_ROWS = 50
# Besides markup: `@` mentions people, `$` starts a formula, `:` a link or an emoji.
_MARKUP = re.compile(r"[\\`*_\[\]|~#!$@]|:(?=[A-Za-z/+-])|(?<=www)\.")


def markdown_report(bundle: ResultBundle, comparison: Comparison | None = None) -> str:
    return "\n\n".join(map(_written, outline(bundle, comparison, _ROWS, _CASES_EXPLAINED))) + "\n"


def _written(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {_text(block.text)}"
    if isinstance(block, Paragraph):
        return (block.lead and f"**{_text(block.lead)}**") + _text(block.text)
    if isinstance(block, Table):
        rows = ([_text(str(cell)) for cell in row] for row in block.rows)
        lines = [block.heading, ["---"] * len(block.heading), *rows]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    text = dedent("\n".join(line.plain for line in block.lines)).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text, 200))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

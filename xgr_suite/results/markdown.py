"""A run as Markdown, short enough for a pull request comment or a CI job's summary."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import dedent

from rich.text import Text

from xgr_suite.results import wording
from xgr_suite.results.analysis import PROBLEMS, analyze, tally
from xgr_suite.results.comparison import Comparison
from xgr_suite.results.comparison_lines import comparison_lines, conclusion
from xgr_suite.results.coverage import GOAL_KINDS, measure
from xgr_suite.results.explain import explain
from xgr_suite.results.model import ResultBundle

_CASES_EXPLAINED = 20
_ROWS = 50
_FINDINGS = 10
# Besides markup: `@` mentions people, `$` starts a formula, `:` a link or an emoji.
_MARKUP = re.compile(r"[\\`*_\[\]|~#!$@]|:(?=[A-Za-z/+-])|(?<=www)\.")


def markdown_report(bundle: ResultBundle, comparison: Comparison | None = None) -> str:
    return "\n\n".join(_blocks(bundle, comparison)) + "\n"


def _blocks(bundle: ResultBundle, comparison: Comparison | None) -> Iterator[str]:
    analysis = analyze(bundle)
    yield f"# xgr-suite: {bundle.status}"
    yield f"**{tally(bundle)}** on {_text(bundle.network)}, started {_text(bundle.started_at)}."
    if comparison:
        yield f"## {conclusion(comparison)}"
        yield _fenced(comparison_lines(comparison))
    if agents := analysis.agents:
        yield "## Conversations"
        yield _text(agents.summary)
        if agents.tools:
            tools = [[tool.name, str(tool.calls), str(tool.errors)] for tool in agents.tools]
            yield _table(["Tool", "Calls", "Errors"], tools)
        if agents.flaky:
            flaky = [[row.title, f"{row.passed} of {row.attempts}"] for row in agents.flaky]
            yield _table(["Flaky row", "Attempts that passed"], flaky)
    if analysis.findings:
        yield "## Top findings"
        findings = [[str(len(f.cases)), f.category, f.label, f.example] for f in analysis.findings]
        yield _table(["Cases", "Category", "Finding", "For example"], findings[:_FINDINGS])
    yield "## Cases"
    rows = [
        [row.status, row.title, f"{row.checks_passed}/{row.checks_counted}", row.file]
        for row in sorted(analysis.cases, key=lambda row: row.status not in PROBLEMS)
    ]
    yield _table(["Status", "Case", "Checks", "File"], rows)
    problems = [case for case in bundle.cases if case.status in PROBLEMS]
    for case in problems[:_CASES_EXPLAINED]:
        yield f"### {case.status.capitalize()}: {_text(case.title)}"
        yield _fenced(explain(case))
    if len(problems) > _CASES_EXPLAINED:
        yield f"Only the first {_CASES_EXPLAINED} of {len(problems):,} problems are explained."
    if (coverage := measure(bundle)).total:
        yield f"## Coverage: {coverage.percent:g}%"
        rows = [[process.name, *process.cells] for process in coverage.processes]
        yield _table(["Process", *map(str.capitalize, GOAL_KINDS), "All"], rows)


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", wording.printable(text, 200))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *(list(map(_text, row)) for row in rows[:_ROWS])]
    more = f"\n\n… and {len(rows) - _ROWS:,} more." if len(rows) > _ROWS else ""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + more


def _fenced(lines: Iterable[Text]) -> str:
    text = dedent("\n".join(line.plain for line in lines)).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"

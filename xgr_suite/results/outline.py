"""What a written report of a run says, whether it becomes Markdown or a PDF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rich.text import Text

from xgr_suite.checks.verdicts import Status
from xgr_suite.results.agent_figures import AgentFigures
from xgr_suite.results.analysis import PROBLEMS, analyze, tally
from xgr_suite.results.comparison import Comparison
from xgr_suite.results.comparison_lines import comparison_lines, conclusion
from xgr_suite.results.coverage import GOAL_KINDS, measure
from xgr_suite.results.explain import STATUS_STYLES, explain
from xgr_suite.results.model import ResultBundle

_FINDINGS = 10


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    lead: str = ""
    """Stressed words that come first."""


@dataclass(frozen=True, slots=True)
class Table:
    heading: Sequence[str]
    rows: Sequence[Sequence[str | Text]]


@dataclass(frozen=True, slots=True)
class Listing:
    """Lines as the terminal shows them."""

    lines: Sequence[Text]


Block: TypeAlias = Heading | Paragraph | Table | Listing


def outline(
    bundle: ResultBundle, comparison: Comparison | None, most_rows: int, most_explained: int
) -> Iterator[Block]:
    for block in _blocks(bundle, comparison, most_explained):
        if isinstance(block, Table) and (hidden := len(block.rows) - most_rows) > 0:
            yield Table(block.heading, block.rows[:most_rows])
            yield Paragraph(f"… and {hidden:,} more.")
        else:
            yield block


def _blocks(bundle: ResultBundle, comparison: Comparison | None, explained: int) -> Iterator[Block]:
    analysis = analyze(bundle)
    yield Heading(1, f"xgr-suite: {bundle.status}")
    yield Paragraph(f" on {bundle.network}, started {bundle.started_at}.", tally(bundle))
    for notice in bundle.scope.notices[:_FINDINGS] if bundle.scope else ():
        yield Paragraph(f" {notice}", "Not read:")
    if comparison:
        yield Heading(2, conclusion(comparison))
        yield Listing(list(comparison_lines(comparison)))
    if analysis.agents:
        yield from _conversations(bundle, analysis.agents)
    for readiness in analysis.readiness:
        yield Heading(2, readiness.title)
        for heading, toned in readiness.tables:
            yield Table(heading, [[a, _toned(b, tone), *rest] for tone, (a, b, *rest) in toned])
    if analysis.findings:
        yield Heading(2, "Top findings")
        findings = [[str(len(f.cases)), f.category, f.label, f.example] for f in analysis.findings]
        yield Table(["Cases", "Category", "Finding", "For example"], findings[:_FINDINGS])
    yield Heading(2, "Cases")
    rows: list[Sequence[str | Text]] = [
        [_toned(r.status, r.status), r.title, f"{r.checks_passed}/{r.checks_counted}", r.file]
        for r in sorted(analysis.cases, key=lambda row: row.status not in PROBLEMS)
    ]
    yield Table(["Status", "Case", "Checks", "File"], rows)
    problems = [row.position for row in analysis.cases if row.status in PROBLEMS]
    for case in (bundle.cases[position - 1] for position in problems[:explained]):
        yield Heading(3, f"{case.status.capitalize()}: {case.title}")
        yield Listing(list(explain(case)))
    if len(problems) > explained:
        yield Paragraph(f"Only the first {explained} of {len(problems):,} problems are explained.")
    if (coverage := measure(bundle)).total:
        yield Heading(2, f"Coverage: {coverage.percent:g}%")
        rows = [[process.name, *process.cells] for process in coverage.processes]
        yield Table(["Process", *map(str.capitalize, GOAL_KINDS), "All"], rows)


def _conversations(bundle: ResultBundle, agents: AgentFigures) -> Iterator[Block]:
    yield Heading(2, "Conversations")
    yield Paragraph(agents.summary)
    verdicts: dict[tuple[str, str], list[bool]] = {}
    judges: dict[str, None] = {}
    for case in bundle.cases:
        if talk := case.conversation:
            about = ", ".join(dict.fromkeys(filter(None, (talk.agent.model, talk.agent.version))))
            verdicts.setdefault((talk.agent.name, about), []).append(case.status == "passed")
            judges[talk.judge] = None
    rates = [
        [*who, f"{sum(v):,} of {len(v):,} ({100 * sum(v) // len(v)}%)"]
        for who, v in verdicts.items()
    ]
    yield Table(["Agent", "Model and version", "Cases that passed"], rates)
    if named := ", ".join(filter(None, judges)):
        yield Paragraph(f"Judged by {named}.")
    if agents.tools:
        tools = [[tool.name, str(tool.calls), str(tool.errors)] for tool in agents.tools]
        yield Table(["Tool", "Calls", "Errors"], tools)
    if agents.flaky:
        flaky = [[row.title, f"{row.passed} of {row.attempts}"] for row in agents.flaky]
        yield Table(["Flaky row", "Attempts that passed"], flaky)


def _toned(text: str, status: Status) -> Text:
    return Text(text, STATUS_STYLES[status])

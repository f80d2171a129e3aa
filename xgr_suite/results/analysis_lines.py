"""An analysis as the terminal shows it."""

from collections.abc import Iterator

from rich.text import Text

from xgr_suite.checks.verdicts import Status
from xgr_suite.results import wording
from xgr_suite.results.agent_figures import AgentFigures
from xgr_suite.results.analysis import PROBLEMS, Analysis, CaseRow, tally
from xgr_suite.results.columns import columns, more
from xgr_suite.results.explain import STATUS_STYLES, explain, headline
from xgr_suite.results.model import CaseResult, ResultBundle
from xgr_suite.results.readiness import readiness_lines
from xgr_suite.results.wording import printable

_VERDICTS: tuple[Status, ...] = ("passed", "failed", "pending")


def analysis_lines(bundle: ResultBundle, analysis: Analysis, top: int) -> Iterator[Text]:
    """Each list stops after `top` entries."""
    yield _badge(bundle.status) + Text(tally(bundle))
    yield Text(printable(f"{'':8}on {bundle.network}, started {bundle.started_at}"), "dim")
    for notice in bundle.scope.notices if bundle.scope else ():
        yield Text(printable(f"{'':8}note: {notice}"), "yellow")
    if len(analysis.cases) < len(bundle.cases):
        yield Text(f"{'':8}{len(analysis.cases):,} of {len(bundle.cases):,} cases match")
    if analysis.categories:
        yield Text()
        counted = [*analysis.categories.items(), ("total", analysis.checks)]
        yield from columns(["Checks", *_VERDICTS], [[name, *_counts(c)] for name, c in counted])
    if analysis.agents:
        yield from _agents(analysis.agents, top)
    yield from readiness_lines(analysis.readiness)
    if analysis.findings:
        yield from (Text(), Text("Top findings", "bold"))
    for finding in analysis.findings[:top]:
        yield Text.assemble(
            (f"{len(finding.cases):>7,}  ", STATUS_STYLES[finding.status]),
            printable(finding.label, 200),
            (f"  [{printable(finding.category)}]", "dim"),
        )
        if finding.example:
            yield Text(f"{'':9}{printable(finding.example, 200)}", "dim")
    yield from more(len(analysis.findings) - top, "--top N lists more")
    rows = sorted(analysis.cases, key=lambda row: row.status not in PROBLEMS)
    if rows:
        yield from (Text(), Text.assemble(("Cases", "bold"), ("  (--case N explains one)", "dim")))
    for row in rows[:top]:
        yield from _row(row)
    yield from more(len(rows) - top, "--top N lists more")


def case_lines(case: CaseResult) -> Iterator[Text]:
    """Everything about a case, with expected against actual for the checks that passed too."""
    yield headline(case)
    yield Text(printable(f"{'':8}{case.file}, case {case.number}"), "dim")
    yield from explain(case, verbose=True)
    if passed := [check for check in case.checks if check.status == "passed"]:
        yield Text()
    for check in passed:
        compared = f": expected {wording.expected(check)}, got {wording.actual(check)}"
        yield Text.assemble(
            ("  ✓ ", "green"), printable(wording.title(check)), (printable(compared), "dim")
        )


def _badge(status: Status) -> Text:
    return Text.assemble((f"{status.upper():<8}", f"bold {STATUS_STYLES[status]}"))


def _counts(counts: dict[Status, int]) -> list[str]:
    return [f"{counts.get(status, 0):,}" for status in _VERDICTS]


def _row(row: CaseRow) -> Iterator[Text]:
    facts = [f"{row.checks_passed}/{row.checks_counted} checks"] if row.checks_counted else []
    facts += filter(None, [row.ending, "flaky" if row.flaky else ""])
    yield Text.assemble(
        f"{row.position:>7}  ",
        _badge(row.status),
        printable(row.title, 200),
        (f"  ({printable('; '.join(facts), 200)})" if facts else "", "dim"),
    )
    if row.cause:
        yield Text(f"{'':17}{printable(row.cause, 300)}", "dim")


def _agents(figures: AgentFigures, top: int) -> Iterator[Text]:
    tables = {
        ("Tools", "calls", "errors"): [
            [tool.name, f"{tool.calls:,}", f"{tool.errors:,}"] for tool in figures.tools
        ],
        ("Intents", *_VERDICTS): [[name, *_counts(c)] for name, c in figures.intents.items()],
        ("Flaky rows", "case", "passed"): [
            [row.title, str(row.position), f"{row.passed}/{row.attempts}"] for row in figures.flaky
        ],
    }
    yield from (Text(), Text.assemble(("Agent ", "bold"), printable(figures.summary)))
    for heading, rows in tables.items():
        if rows:
            yield from (Text(), *columns(heading, rows[:top]))
            yield from more(len(rows) - top, "--top N lists more")

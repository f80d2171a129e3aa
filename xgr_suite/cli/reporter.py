"""What `run` prints: progress, each case as it ends, and the summary."""

import shlex
import time
from collections import defaultdict
from collections.abc import Sequence

from rich.text import Text

from xgr_suite.cli.terminal import err, out
from xgr_suite.formats.cases import Case, ConversationCase
from xgr_suite.results import wording
from xgr_suite.results.analysis import partial_mark, unmet_gates
from xgr_suite.results.explain import STATUS_STYLES, explain, headline
from xgr_suite.results.model import CaseResult, RunHeader, RunSummary, Scope
from xgr_suite.results.readiness import ReadinessMeter, readiness_lines
from xgr_suite.results.transcript import Stopwatch
from xgr_suite.results.wording import printable
from xgr_suite.runner.agent_options import campaigns_of

_FAILURES_EXPLAINED = 25
_RERUNS_LISTED = 10
_PASSES_LISTED_UP_TO = 500
_REDRAW_SECONDS = 0.1
_ERASE_LINE = "\r\x1b[2K"


def show_notices(scope: Scope | None) -> None:
    for notice in scope.notices if scope else ():
        err.print(printable(f"note: {notice}", limit=2000), style="yellow")


class Reporter:
    def __init__(self, cases: Sequence[Case], rerun_options: list[str], verbose: bool) -> None:
        self._cases = cases
        self._rerun_options = rerun_options
        self._verbose = verbose
        self._finished = 0
        self._failures: dict[str, list[int]] = defaultdict(list)
        self._explained = 0
        self._is_spaced = True
        self._is_live = err.is_terminal and not err.is_dumb_terminal
        self._stopwatch = Stopwatch()
        self._readiness = ReadinessMeter(campaigns_of(cases))
        self._drawn_at = 0.0
        self._is_crowded = len(cases) > _PASSES_LISTED_UP_TO
        self._rows = sum(isinstance(case, ConversationCase) for case in cases)

    def begin(self, header: RunHeader) -> None:
        line = f"Running {wording.plural(len(self._cases), 'case')}"
        line += f" on {header.network}" if self._rows < len(self._cases) else ""
        if header.development_accounts:
            line += f", with development accounts for {', '.join(header.development_accounts)}"
        err.print(printable(line), style="dim")
        show_notices(header.scope)
        self._progress()

    def case(self, result: CaseResult) -> None:
        self._finished += 1
        is_failure = result.status not in ("passed", "skipped")
        self._explained += is_failure
        self._stopwatch.add(result.conversation)
        self._readiness.add(result)
        # Thousands of lines that say PASSED would only bury the others.
        is_notable = is_failure or result.notes or result.fidelity
        if self._is_crowded and not (is_notable or self._verbose):
            if time.monotonic() > self._drawn_at + _REDRAW_SECONDS:
                self._erase()
                self._progress()
            return
        lines = [headline(result)]
        if self._verbose or not is_failure or self._explained <= _FAILURES_EXPLAINED:
            lines += explain(result, verbose=self._verbose)
        if is_failure:
            self._failures[result.file].append(result.number)
        self._is_spaced = len(lines) > 1 and (is_failure or self._verbose)
        if self._is_spaced:
            lines.append(Text())
        self._erase()
        out.print(Text("\n").join(lines))
        self._progress()

    def end(self, summary: RunSummary, header: RunHeader) -> None:
        self._erase()
        tallies = [
            Text(f"{summary.counts[status]} {status}", style)
            for status, style in STATUS_STYLES.items()
            if status in summary.counts
        ]
        if not_run := summary.not_run:
            tallies.append(Text(f"{not_run} not run", "yellow"))
        ending = printable(partial_mark(summary, header.scope))
        elapsed = f" in {wording.span(summary.duration_ms / 1000)}{ending}"
        out.print(Text("" if self._is_spaced else "\n") + Text(", ").join(tallies) + Text(elapsed))
        for line in self._stopwatch.lines():
            out.print(line, style="dim")
        if gate := summary.gate:
            out.print(f"{gate.actual:g}% of the rows passed; {gate.required:g}% must.")
        for row in readiness_lines(self._readiness.read()):
            out.print(row)
        for unmet in unmet_gates(summary):
            out.print(printable(f"The run does not pass: {unmet}."), style="bold red")
        if self._explained > _FAILURES_EXPLAINED and not self._verbose:
            out.print(f"Only the first {_FAILURES_EXPLAINED} were explained; -v explains all.")
        reruns = [(file, number) for file, numbers in self._failures.items() for number in numbers]
        if reruns:
            out.print("\nTo run again:", style="bold")
        for file, number in reruns[:_RERUNS_LISTED]:
            words = ["xgr-suite", "run", file, "--case", str(number), *self._rerun_options]
            out.print(f"  {printable(shlex.join(words), limit=4000)}")
        if len(reruns) > _RERUNS_LISTED:
            out.print(f"  … and {len(reruns) - _RERUNS_LISTED} more", style="dim")

    def _progress(self) -> None:
        self._drawn_at = time.monotonic()
        if self._is_live and self._finished < len(self._cases):
            title = printable(self._cases[self._finished].title)
            line = Text(f"[{self._finished + 1}/{len(self._cases)}] {title}", "dim")
            line.truncate(err.width - 1, overflow="ellipsis")
            err.print(line, end="")

    def _erase(self) -> None:
        if self._is_live:
            err.file.write(_ERASE_LINE)
            err.file.flush()

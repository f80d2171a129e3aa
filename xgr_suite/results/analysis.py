"""One run summed up: what kinds of check went wrong, which most often, and in which cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

from xgr_suite.checks.verdicts import Status
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.records import Record
from xgr_suite.results import wording
from xgr_suite.results.agent_figures import AgentFigures, AgentMeter, telling_attempt, turns_of
from xgr_suite.results.explain import STATUS_STYLES
from xgr_suite.results.model import CaseResult, ResultBundle, RunHeader, RunSummary, Scope
from xgr_suite.results.readiness import Readiness, readiness_of
from xgr_suite.xdala.process import finality

PROBLEMS: Final[tuple[Status, ...]] = ("failed", "pending", "error")
_STATUS_FILTERS: dict[str, tuple[Status, ...]] = {
    "all": tuple(STATUS_STYLES),
    "problems": PROBLEMS,
    **{status: (status,) for status in STATUS_STYLES},
}


class Finding(Record):
    """One way in which cases went wrong."""

    category: str
    label: str
    status: Status
    example: str
    cases: list[int]


class CaseRow(Record):
    position: int
    """Its place in the bundle, from 1."""
    id: str
    title: str
    file: str
    status: Status
    checks_passed: int
    checks_counted: int
    duration_ms: float
    ending: str
    """Where its sessions ended, or how many turns its conversation had."""
    cause: str
    flaky: bool


class Analysis(Record):
    kind: str = "xgr-suite.analysis"
    status: Status
    counts: dict[Status, int]
    """Of the whole run. What follows is of the cases that match the filter."""
    checks: dict[Status, int]
    categories: dict[str, dict[Status, int]]
    findings: list[Finding]
    agents: AgentFigures | None
    readiness: list[Readiness]
    """Of the whole run, like the counts."""
    cases: list[CaseRow]


@dataclass(frozen=True, slots=True)
class CaseFilter:
    status: str = "all"
    category: str = ""
    finding: str = ""
    search: str = ""

    def __post_init__(self) -> None:
        if self.status not in _STATUS_FILTERS:
            remedy = suggest(self.status, _STATUS_FILTERS)
            raise BadInputError(f"unknown status {self.status!r}", place="--status", remedy=remedy)

    def admits(self, case: CaseResult) -> bool:
        if case.status not in _STATUS_FILTERS[self.status]:
            return False
        if (self.category or self.finding) and not any(
            self.category in ("", category) and self.finding.casefold() in label.casefold()
            for category, label, _, _ in _faults(case)
        ):
            return False
        text = searchable(case).casefold() if self.search else ""
        return all(word in text for word in self.search.casefold().split())

    def refuse_if_mistaken(self, bundle: ResultBundle) -> None:
        """For a filter that admits nothing. That no case has some status is a fair answer."""
        if not (self.category or self.finding or self.search):
            return
        known = [category for case in bundle.cases for category, *_ in _faults(case)]
        is_misspelt = known and self.category and self.category not in known
        raise BadInputError(
            f"none of the {len(bundle.cases)} cases matches the filter",
            remedy=suggest(self.category, known) if is_misspelt else "Leave it out to see them.",
        )


def analyze(bundle: ResultBundle, only: CaseFilter | None = None) -> Analysis:
    categories: dict[str, Counter[Status]] = defaultdict(Counter)
    findings: dict[tuple[str, str, Status], Finding] = {}
    ranks: dict[tuple[str, str, Status], int] = {}
    rows, agents = [], AgentMeter()
    for position, case in enumerate(bundle.cases, 1):
        if only and not only.admits(case):
            continue
        rows.append(_row(position, case))
        agents.add(position, case)
        for check in case.checks:
            categories[check.kind][check.status] += 1
        for rank, (category, label, status, example) in enumerate(_faults(case)):
            ranks.setdefault((category, label, status), rank)
            if (finding := findings.get((category, label, status))) is None:
                finding = findings[category, label, status] = Finding(
                    category=category, label=label, status=status, example=example, cases=[]
                )
            if position not in finding.cases[-1:]:
                finding.cases.append(position)
    if only and not rows:
        only.refuse_if_mistaken(bundle)
    worst_first = sorted(categories.items(), key=lambda c: (-c[1]["failed"], -c[1]["pending"]))
    # Among equals, the first fault of each case goes before what followed from it.
    top = sorted(findings, key=lambda key: (-len(findings[key].cases), ranks[key]))
    return Analysis(
        status=bundle.status,
        counts=bundle.counts,
        checks=sum(categories.values(), Counter()),
        categories=dict(worst_first),
        findings=[findings[key] for key in top],
        agents=agents.read(),
        readiness=readiness_of(bundle.campaigns, bundle.cases),
        cases=rows,
    )


def case_at(bundle: ResultBundle, position: int) -> CaseResult:
    if not 1 <= position <= len(bundle.cases):
        raise BadInputError(
            f"there is no case {position} among {wording.plural(len(bundle.cases), 'case')}",
            place="--case",
            remedy="Leave out --case to see their numbers.",
        )
    return bundle.cases[position - 1]


def _row(position: int, case: CaseResult) -> CaseRow:
    statuses = [check.status for check in case.checks if check.status != "skipped"]
    return CaseRow(
        position=position,
        id=case.id,
        title=case.title,
        file=case.file,
        status=case.status,
        checks_passed=statuses.count("passed"),
        checks_counted=len(statuses),
        duration_ms=case.duration_ms,
        ending=_ending(case),
        cause=cause(case),
        flaky=bool(case.conversation and case.conversation.is_flaky),
    )


def cause(case: CaseResult) -> str:
    """The first reason why a case did not pass; empty if it did."""
    if case.status not in PROBLEMS:
        return ""
    if case.error:
        return case.error.message
    if case.causes:
        return case.causes[0]
    check = next((check for check in case.checks if check.status in PROBLEMS), None)
    return wording.shortfall(check) if check else ""


def tally(run: RunSummary) -> str:
    """Such as `9 passed, 2 failed in 1.5s`."""
    counts = [
        f"{run.counts[status]:,} {status}" for status in STATUS_STYLES if status in run.counts
    ]
    counts += [f"{run.not_run:,} not run"] * bool(run.not_run)
    ending = partial_mark(run, run.scope if isinstance(run, RunHeader) else None)
    if gate := run.gate:
        ending += f"; {gate.actual:g}% of rows passed, {gate.required:g}% required"
    ending += "".join(f"; {line}" for line in unmet_gates(run))
    return f"{', '.join(counts) or 'no cases'} in {wording.span(run.duration_ms / 1000)}{ending}"


def partial_mark(run: RunSummary, scope: Scope | None) -> str:
    """What to put after the name or the tally of a run that did not cover all of its tests."""
    marks = ["interrupted"] * run.interrupted + (scope.filters if scope else [])
    return f" ({'; '.join(marks)})" if marks else ""


def unmet_gates(run: RunSummary) -> list[str]:
    return [
        f"the gate on {gate} {'is exceeded' if status == 'failed' else 'could not be measured'}"
        for gate, status in run.unmet_gates.items()
    ]


def searchable(case: CaseResult) -> str:
    words = [case.title, case.id, case.file, cause(case), *case.causes]
    for session in case.sessions:
        graph = case.graphs.get(session.graph)
        words += [session.name, session.session_id, graph.bundle_id if graph else ""]
        words += [word for step in session.steps for word in (step.step_id, step.status)]
    if talk := case.conversation:
        words += [talk.agent.name, *talk.intents, "flaky" if talk.is_flaky else ""]
        for turn in turns_of([case]):
            words += [turn.user[:200], turn.agent, *(call.name for call in turn.tools or ())]
    return " ".join(dict.fromkeys(words))


def _ending(case: CaseResult) -> str:
    finals = (max(session.steps, key=finality) for session in case.sessions if session.steps)
    turns = (
        [wording.plural(len(attempt.turns), "turn")] if (attempt := telling_attempt(case)) else []
    )
    return ", ".join([*(f"{step.step_id} {step.status}" for step in finals), *turns])


def _faults(case: CaseResult) -> Iterator[tuple[str, str, Status, str]]:
    """The category, label, status and details of each thing that went wrong."""
    if case.error:
        yield "error", case.error.message, "error", case.error.remedy
    for check in case.checks:
        if check.status in PROBLEMS:
            yield check.kind, wording.title(check), check.status, wording.mismatch(check)

"""Runs side by side: each candidate against the baseline, and each case across all of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, TypeAlias, get_args

from xgr_suite.checks.verdicts import Status, worst
from xgr_suite.records import Record
from xgr_suite.results.analysis import PROBLEMS, cause
from xgr_suite.results.differences import Difference, Differences, differences
from xgr_suite.results.model import CaseResult, ResultBundle
from xgr_suite.results.pairing import case_partners

Change: TypeAlias = Literal[
    "regressed", "fixed", "changed", "missing", "added", "reworded", "unchanged"
]
CHANGES: tuple[Change, ...] = get_args(Change)
MOST_RUNS = 12


class CaseChange(Differences):
    change: Change
    title: str
    file: str
    position: int | None
    """Its place in the candidate, from 1."""
    before: Status | None
    after: Status | None
    cause: str = ""

    @property
    def groups(self) -> dict[str, list[Difference]]:
        """The differences under their headings, for a view."""
        groups = {
            "expectation": self.expectations,
            "behaviour": self.behaviour,
            "wording": self.replies,
            "cost": [cost.worded for cost in self.costs],
        }
        return {heading: group for heading, group in groups.items() if group}


class Candidate(Record):
    name: str
    interrupted: bool
    counts: dict[Change, int]
    cases: list[CaseChange]
    """Those that differ in any way, regressions first."""

    @property
    def tally(self) -> str:
        return ", ".join(f"{count:,} {change}" for change, count in self.counts.items())


class History(Record):
    title: str
    file: str
    statuses: list[Status | None]
    """One for each run; None where the run lacks the case."""


class Comparison(Record):
    kind: str = "xgr-suite.comparison"
    baseline: str
    regressions: int
    candidates: list[Candidate]
    flaky: list[History]
    repeatedly_failing: list[History]

    @property
    def has_changes(self) -> bool:
        """Costs and an agent's wording aside."""
        return any(c.counts.keys() - {"reworded", "unchanged"} for c in self.candidates)

    @property
    def histories(self) -> dict[str, list[History]]:
        """The lists under their headings, for a view."""
        lists = {"Flaky": self.flaky, "Repeatedly failing": self.repeatedly_failing}
        return {heading: cases for heading, cases in lists.items() if cases}


def compare(runs: Sequence[tuple[str, ResultBundle]]) -> Comparison:
    """`runs` are names with their bundles: the baseline, then candidates from old to new."""
    (name, baseline), *others = runs
    candidates = [_candidate(baseline, *other) for other in others]
    flaky, failing = [], []
    for cases in _across([bundle for _, bundle in runs]):
        seen = [case for case in cases if case and case.status != "skipped"]
        fails = [case.status in PROBLEMS for case in seen]
        # One flip is a regression or a fix. Only a flip back shows that the verdict is unsteady.
        is_flaky = sum(first != second for first, second in pairwise(fails)) > 1
        if is_flaky or any(case.conversation and case.conversation.is_flaky for case in seen):
            flaky.append(_history(seen[-1], cases))
        if fails[-2:] == [True, True]:
            failing.append(_history(seen[-1], cases))
    return Comparison(
        baseline=name,
        regressions=sum(candidate.counts.get("regressed", 0) for candidate in candidates),
        candidates=candidates,
        flaky=flaky,
        repeatedly_failing=failing,
    )


def _candidate(baseline: ResultBundle, name: str, bundle: ResultBundle) -> Candidate:
    changes = sorted(_changes(baseline.cases, bundle.cases), key=lambda c: CHANGES.index(c.change))
    return Candidate(
        name=name,
        interrupted=bundle.interrupted,
        counts=Counter(change.change for change in changes),
        cases=[change for change in changes if change.change != "unchanged" or change.costs],
    )


def _changes(olds: list[CaseResult], news: list[CaseResult]) -> Iterator[CaseChange]:
    found = case_partners(olds, news)
    for index, new in enumerate(news):
        old = olds[found[index]] if index in found else None
        differing = differences(old, new) if old else Differences()
        yield CaseChange(
            change=_change(old.status, new.status, differing) if old else "added",
            title=new.title,
            file=new.file,
            position=index + 1,
            before=old.status if old else None,
            after=new.status,
            cause=cause(new),
            **vars(differing),
        )
    for index in sorted(set(range(len(olds))) - set(found.values())):
        old = olds[index]
        yield CaseChange(
            change="missing",
            title=old.title,
            file=old.file,
            position=None,
            before=old.status,
            after=None,
        )


def _change(before: Status, after: Status, differing: Differences) -> Change:
    is_worse = before not in (after, "skipped") and worst([before, after]) == after
    if is_worse or differing.broken_checks:
        return "regressed"
    if before in PROBLEMS and after == "passed":
        return "fixed"
    if before != after or differing.expectations or differing.behaviour:
        return "changed"
    return "reworded" if differing.replies else "unchanged"


def _across(bundles: list[ResultBundle]) -> list[list[CaseResult | None]]:
    """A row for each case, with its result in each run."""
    rows: list[list[CaseResult | None]] = []
    latest: list[CaseResult] = []
    for number, bundle in enumerate(bundles):
        found = case_partners(latest, bundle.cases)
        for index, case in enumerate(bundle.cases):
            if (row := found.get(index, len(rows))) == len(rows):
                rows.append([None] * len(bundles))
                latest.append(case)
            rows[row][number] = latest[row] = case
    return rows


def _history(latest: CaseResult, cases: list[CaseResult | None]) -> History:
    statuses = [case.status if case else None for case in cases]
    return History(title=latest.title, file=latest.file, statuses=statuses)

"""Runs side by side: each candidate against the baseline, and each case across all of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias, get_args

from xgr_suite.checks.verdicts import Status, worst
from xgr_suite.records import Record
from xgr_suite.results.analysis import PROBLEMS, cause, partial_mark
from xgr_suite.results.differences import Difference, Differences, differences
from xgr_suite.results.model import ResultBundle
from xgr_suite.results.pairing import Entry, case_partners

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
    mark: str = ""
    """Says that it was cut short or filtered, if it was."""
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
    baseline_mark: str = ""
    regressions: int
    gone: int = 0
    """Cases of the baseline that a candidate lacks."""
    new_problems: int = 0
    """Cases that are new in a candidate and do not pass."""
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


class _Run(NamedTuple):
    name: str
    bundle: ResultBundle
    entries: list[Entry]


def compare(runs: Sequence[tuple[str, ResultBundle]]) -> Comparison:
    """`runs` are names with their bundles: the baseline, then candidates from old to new."""
    baseline, *others = (
        _Run(name, bundle, list(map(Entry.of, bundle.cases))) for name, bundle in runs
    )
    candidates = [_candidate(baseline, other) for other in others]
    flaky, failing = [], []
    for cases in _across([baseline, *others]):
        seen = [case for case in cases if case and case.status != "skipped"]
        fails = [case.status in PROBLEMS for case in seen]
        # One flip is a regression or a fix. Only a flip back shows that the verdict is unsteady.
        is_flaky = sum(first != second for first, second in pairwise(fails)) > 1
        if is_flaky or any(case.is_flaky for case in seen):
            flaky.append(_history(seen[-1], cases))
        if fails[-2:] == [True, True]:
            failing.append(_history(seen[-1], cases))
    changes = [case for candidate in candidates for case in candidate.cases]
    return Comparison(
        baseline=baseline.name,
        regressions=sum(candidate.counts.get("regressed", 0) for candidate in candidates),
        baseline_mark=partial_mark(baseline.bundle, baseline.bundle.scope),
        gone=sum(case.after is None for case in changes),
        new_problems=sum(case.before is None and case.after in PROBLEMS for case in changes),
        candidates=candidates,
        flaky=flaky,
        repeatedly_failing=failing,
    )


def _candidate(baseline: _Run, run: _Run) -> Candidate:
    changes = sorted(_changes(baseline, run), key=lambda c: CHANGES.index(c.change))
    return Candidate(
        name=run.name,
        interrupted=run.bundle.interrupted,
        mark=partial_mark(run.bundle, run.bundle.scope),
        counts=Counter(change.change for change in changes),
        cases=[change for change in changes if change.change != "unchanged" or change.costs],
    )


def _changes(baseline: _Run, run: _Run) -> Iterator[CaseChange]:
    found = case_partners(baseline.entries, run.entries)
    for index, new in enumerate(run.bundle.cases):
        old = baseline.bundle.cases[found[index]] if index in found else None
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
    added = (entry for index, entry in enumerate(run.entries) if index not in found)
    # By name, as two runs may spell one file's path differently.
    troubled = {PurePath(entry.file).name: entry for entry in added if entry.status in PROBLEMS}
    for index in sorted(set(range(len(baseline.entries))) - set(found.values())):
        lost = baseline.entries[index]
        why = _why_lost(lost, run.bundle, troubled.get(PurePath(lost.file).name))
        yield CaseChange(
            change="regressed" if why else "missing",
            cause=why,
            title=lost.title,
            file=lost.file,
            position=None,
            before=lost.status,
            after=None,
        )
    for gate, status in run.bundle.unmet_gates.items():
        if gate not in baseline.bundle.unmet_gates:
            title = f"the gate on {gate}"
            yield CaseChange(
                change="regressed",
                title=title,
                file="",
                position=None,
                before="passed",
                after=status,
            )


def _why_lost(lost: Entry, run: ResultBundle, successor: Entry | None) -> str:
    """Why a case that passed and is now absent was not simply deleted or filtered out."""
    if lost.status != "passed":
        return ""
    if successor and successor.status == "error":
        return "its file no longer loads whole"
    if successor:
        return f"its file has a new case that does not pass: {successor.title}"
    return "the run was cut short before it" if run.is_cut_short else ""


def _change(before: Status, after: Status, differing: Differences) -> Change:
    is_worse = before not in (after, "skipped") and worst([before, after]) == after
    if is_worse or differing.broken_checks:
        return "regressed"
    if before in PROBLEMS and after == "passed":
        return "fixed"
    if before != after or differing.expectations or differing.behaviour:
        return "changed"
    return "reworded" if differing.replies else "unchanged"


def _across(runs: list[_Run]) -> list[list[Entry | None]]:
    """A row for each case, with its result in each run."""
    rows: list[list[Entry | None]] = []
    latest: list[Entry] = []
    for number, run in enumerate(runs):
        found = case_partners(latest, run.entries)
        for index, case in enumerate(run.entries):
            if (row := found.get(index, len(rows))) == len(rows):
                rows.append([None] * len(runs))
                latest.append(case)
            rows[row][number] = latest[row] = case
    return rows


def _history(latest: Entry, cases: list[Entry | None]) -> History:
    statuses = [case.status if case else None for case in cases]
    return History(title=latest.title, file=latest.file, statuses=statuses)

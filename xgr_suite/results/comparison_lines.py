"""A comparison as the terminal shows it."""

from collections.abc import Iterator

from rapidfuzz.distance import Prefix
from rich.text import Text

from xgr_suite.results import wording
from xgr_suite.results.columns import more
from xgr_suite.results.comparison import Candidate, CaseChange, Change, Comparison
from xgr_suite.results.differences import Difference
from xgr_suite.results.explain import STATUS_STYLES
from xgr_suite.results.wording import printable

CASES_SHOWN, DIFFERENCES_SHOWN = 25, 6
_STYLES: dict[Change, str] = {"regressed": "red", "fixed": "green", "missing": "yellow"}
_LEAD_IN = 30


def comparison_lines(comparison: Comparison, *, verbose: bool = False) -> Iterator[Text]:
    for candidate in comparison.candidates:
        yield from _candidate(comparison.baseline + comparison.baseline_mark, candidate, verbose)
    for heading, histories in comparison.histories.items():
        shown = histories if verbose else histories[:CASES_SHOWN]
        yield Text(heading, "bold")
        for history in shown:
            cells = [(f"{s or '-':<8}", STATUS_STYLES[s or "skipped"]) for s in history.statuses]
            yield Text.assemble("  ", *cells, " ", printable(history.title, 200))
        yield from more(len(histories) - len(shown), "-v lists all")
        yield Text()
    is_clean = not (comparison.gone or comparison.new_problems)
    tone = "red" if comparison.regressions else "green" if is_clean else "yellow"
    yield Text(conclusion(comparison), f"bold {tone}")


def conclusion(comparison: Comparison) -> str:
    count = comparison.regressions
    parts = [wording.plural(count, "regression") if count else "No regression"]
    if gone := comparison.gone:
        parts.append(f"{wording.plural(gone, 'case')} gone")
    if new := comparison.new_problems:
        parts.append(f"{wording.plural(new, 'new case')} failing")
    return "; ".join(parts)


def sides(difference: Difference, limit: int = 160) -> tuple[str, str]:
    """Before and after as printable text. Long ones start near where they part."""
    before, after = difference.before, difference.after
    skip = Prefix.similarity(before, after) - _LEAD_IN
    if skip > 0 and max(len(before), len(after)) > limit:
        before, after = f"…{before[skip:]}", f"…{after[skip:]}"
    return printable(before, limit), printable(after, limit)


def _candidate(baseline: str, candidate: Candidate, verbose: bool) -> Iterator[Text]:
    names = printable(f"{baseline} → {candidate.name}{candidate.mark}")
    yield from (Text.assemble((names, "bold"), f": {candidate.tally or 'no cases'}"), Text())
    listed = [case for case in candidate.cases if case.change != "reworded" or case.costs]
    shown = candidate.cases if verbose else listed[:CASES_SHOWN]
    for case in shown:
        yield from _case(case, verbose)
    if hidden := len(candidate.cases) - len(shown):
        yield from (*more(hidden, "-v lists all"), Text())


def _case(case: CaseChange, verbose: bool) -> Iterator[Text]:
    statuses = " → ".join(dict.fromkeys(filter(None, (case.before, case.after or "gone"))))
    yield Text.assemble(
        (f"{case.change.upper():<10}", f"bold {_STYLES.get(case.change, 'cyan')}"),
        printable(case.title, 200),
        (f"  ({statuses})", "dim"),
    )
    if case.cause and case.change in ("regressed", "added"):
        yield Text.assemble((f"  {'cause':<13}", "dim"), printable(case.cause))
    for heading, group in case.groups.items():
        shown = group if verbose else group[:DIFFERENCES_SHOWN]
        for number, difference in enumerate(shown):
            before, after = sides(difference)
            yield Text.assemble(
                (f"  {'' if number else heading:<13}", "dim"),
                f"{printable(difference.subject, 200)}: {before} → ",
                (after, "bold"),
            )
        yield from (Text(" " * 13) + line for line in more(len(group) - len(shown), "-v lists all"))
    yield Text()

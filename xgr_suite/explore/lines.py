"""An exploration and a mutation as the terminal shows them."""

from collections.abc import Iterator
from itertools import groupby

from rich.text import Text

from xgr_suite.checks.evidence import SessionRecord
from xgr_suite.checks.sessions import outcome
from xgr_suite.explore.model import UNJUDGED_KINDS, Exploration, Finding, Mutation
from xgr_suite.results.columns import more
from xgr_suite.results.explain import explain
from xgr_suite.results.wording import plural, printable
from xgr_suite.xdala.process import finality

_PATH_STEPS = 8
_FAULTS_SHOWN = 20
_NOTES_SHOWN = 15
_SURVIVORS_SHOWN = 40


def exploration_lines(report: Exploration, *, verbose: bool = False) -> Iterator[Text]:
    faults = report.faults if verbose else report.faults[:_FAULTS_SHOWN]
    for fault in faults:
        yield _heading("FAULT ", "bold red", fault)
        yield from _body(fault)
        if fault.result and verbose:
            yield from (Text("    ") + line for line in explain(fault.result))
        elif fault.result:
            for session in fault.result.sessions:
                name = f"{session.name}: " if len(fault.result.sessions) > 1 else ""
                yield _labelled("steps", name + _path(session, fault))
        if fault.saved:
            yield _labelled("saved", fault.saved)
        elif not fault.scenario:
            yield _labelled("saved", "no: a YAML scenario cannot hold this case")
        yield Text()
    yield from more(len(report.faults) - len(faults), "-v lists all")
    notes = report.notes if verbose else report.notes[:_NOTES_SHOWN]
    for note in notes:
        is_unjudged = note.kind in UNJUDGED_KINDS
        yield _heading("PENDING " if is_unjudged else "note  ", "yellow", note)
        yield from _body(note)
    yield from more(len(report.notes) - len(notes), "-v lists all")
    yield from [Text()] if notes else []
    yield from _summary(report)


def _path(session: SessionRecord, fault: Finding) -> str:
    """Its steps in the order in which they ended, around the one at fault."""
    steps = sorted(session.steps, key=finality)
    blamed = (
        {check.pid for check in fault.result.checks if check.session == session.name}
        if fault.result
        else set()
    )
    end = next((n + 2 for n, step in enumerate(steps) if step.pid in blamed), len(steps))
    words = [f"{step.step_id} {outcome(step)}".removesuffix(" valid") for step in steps]
    if len(words) <= _PATH_STEPS:
        return ", ".join(words)
    start = max(end - _PATH_STEPS // 2, 0)
    return ", ".join(["…"] * (start > 0) + words[start:end] + ["…"] * (end < len(words)))


def _heading(word: str, style: str, finding: Finding) -> Text:
    process = f"  ({printable(finding.process)})" if finding.process else ""
    return Text.assemble((word, style), (printable(finding.title), "bold"), (process, "dim"))


def _body(finding: Finding) -> Iterator[Text]:
    yield Text(f"      {printable(finding.detail)}")
    if finding.result and not finding.changes:
        yield _labelled("when", f"{finding.file} runs with nothing changed")
    for number, change in enumerate(finding.changes):
        yield _labelled("and" if number else "when", change)


def _labelled(label: str, text: str) -> Text:
    return Text.assemble((f"      {label:<6}", "dim"), printable(text))


def _summary(report: Exploration) -> Iterator[Text]:
    unjudged = len(report.unjudged)
    counts = [plural(len(report.faults), "fault")] if report.faults else []
    counts += [f"{unjudged} pending"] if unjudged else []
    colour = {"passed": "green", "failed": "red"}.get(report.status, "yellow")
    yield Text.assemble(
        (", ".join(counts) or "No fault", f"bold {colour}"),
        f" and {plural(len(report.notes) - unjudged, 'note')} in {report.runs:,} runs, ",
        f"which reached {report.branches_reached} of {report.branches} branches.",
        f" Seed {report.seed}.",
    )
    if unjudged and not report.faults:
        yield Text("This is no pass: what is pending could not be judged.", "yellow")
    if report.interrupted:
        yield Text("The search was interrupted.", "yellow")
    elif cut := [search for search in report.searches if search.is_cut_short]:
        runs = max(search.runs for search in cut)
        yield Text(
            f"It stopped while still finding new paths. To go further: --runs {5 * runs}", "yellow"
        )
    if report.cover:
        folder = report.cover[0].rpartition("/")[0] or "."
        written = plural(len(report.cover), "covering scenario")
        yield Text(f"Wrote {written} to {printable(folder)}.")
    if any(fault.scenario and not fault.saved for fault in report.faults):
        yield Text("Add --save DIR to keep each fault as a scenario that `run` replays.", "dim")


def mutation_lines(report: Mutation, *, verbose: bool = False) -> Iterator[Text]:
    for case in report.left_out:
        yield Text(printable(f"Left out: {case.title}: {case.reason}"), "yellow")
    yield from [Text()] if report.left_out else []
    survivors = [mutant for mutant in report.mutants if mutant.status == "survived"]
    shown = survivors if verbose else survivors[:_SURVIVORS_SHOWN]
    for (process, step), mutants in groupby(shown, lambda mutant: (mutant.process, mutant.step)):
        name, owner = printable(step), f"  ({printable(process)})"
        yield Text.assemble(("SURVIVED ", "bold red"), (name, "bold"), (owner, "dim"))
        yield from (Text(f"         {printable(mutant.change)}") for mutant in mutants)
    yield from more(len(survivors) - len(shown), "-v lists all")
    unreached = [mutant for mutant in report.mutants if mutant.status == "unreached"]
    for process, group in groupby(unreached, lambda mutant: mutant.process):
        steps = [mutant.step for mutant in group]
        names = printable(", ".join(dict.fromkeys(steps)))
        tally = f"  ({printable(process)}, {plural(len(steps), 'mutant')})"
        yield Text.assemble(("NOT RUN  ", "bold red"), f"no test gets to {names}", (tally, "dim"))
    yield from [Text()] if report.survivors else []
    caught = len(report.mutants) - len(report.survivors)
    yield Text(
        f"{plural(report.cases, 'case')} caught {caught} of "
        f"{plural(len(report.mutants), 'mutant')} ({report.percent_caught:g}%).",
        "bold green" if report.status == "passed" else "bold red",
    )
    if failing := report.failing:
        cases = plural(len(failing), "case")
        yield Text(
            f"This is no pass: {cases} did not pass before any mistake was made.", "bold red"
        )
    if report.interrupted:
        yield Text("It was interrupted, so the other mutants were not tried.", "yellow")

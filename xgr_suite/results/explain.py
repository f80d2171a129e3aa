"""A case as the terminal shows it: its process trees, expected against actual, and the cause."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rich.text import Text

from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.sessions import outcome
from xgr_suite.checks.verdicts import Check, Status
from xgr_suite.results import wording
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.results.transcript import transcript
from xgr_suite.results.wording import printable

STATUS_STYLES: dict[Status, str] = {
    "passed": "green",
    "failed": "red",
    "pending": "yellow",
    "error": "magenta",
    "skipped": "dim",
}
_OUTCOME_STYLES = {"valid": "green", "invalid": "yellow", "aborted": "red"}
_TREE_ROWS = 60
_MAX_INDENT = 36
_CHECKS_SHOWN = 20


def headline(case: CaseResult) -> Text:
    counted = [check for check in case.checks if check.status != "skipped"]
    passed = sum(check.status == "passed" for check in counted)
    tally = f"{passed}/{len(counted)} checks, " if counted else ""
    return Text.assemble(
        (f"{case.status.upper():<7} ", f"bold {STATUS_STYLES[case.status]}"),
        printable(case.title),
        (f"  ({tally}{wording.span(case.duration_ms / 1000)})", "dim"),
    )


def explain(case: CaseResult, *, verbose: bool = False) -> Iterator[Text]:
    """The lines under the headline. A passing case has only its notes, unless `verbose`."""
    if verbose or case.status != "passed":
        for session in case.sessions:
            yield from _session(session, case)
        yield from transcript(case)
        yield from _checks(case.checks, "", case.causes)
        yield from _checks(
            case.plan_checks if verbose else [], " (the plan's own; not counted)", []
        )
        if case.causes:
            yield Text()
        for number, cause in enumerate(case.causes):
            yield Text.assemble(("  Then:  " if number else "  Cause: ", "bold"), printable(cause))
    if case.error:
        yield Text()
        yield from (Text("  ") + line for line in problem_lines(case.error))
    for note in case.notes:
        yield Text(f"        note: {printable(note)}", "dim")
    for inferred in case.fidelity[:5]:
        yield Text(f"        inferred ({inferred.inference}): {printable(inferred.detail)}", "dim")


def problem_lines(problem: Problem) -> Iterator[Text]:
    place = f"{problem.place}: " if problem.place else ""
    yield Text.assemble(("Error: ", "bold red"), printable(place), printable(problem.message))
    if problem.remedy:
        yield Text(f"       {printable(problem.remedy)}")


def _checks(checks: list[Check], suffix: str, causes: list[str]) -> Iterator[Text]:
    open_checks = [check for check in checks if check.status in ("failed", "pending")]
    if open_checks:
        yield Text()
    for check in open_checks[:_CHECKS_SHOWN]:
        mark = "✗" if check.status == "failed" else "?"
        yield Text.assemble(
            (f"  {mark} ", STATUS_STYLES[check.status]),
            (printable(wording.title(check)), "bold"),
            f"{suffix}: expected ",
            (printable(wording.expected(check)), "green"),
            ", got ",
            (printable(wording.actual(check)), "red"),
        )
        # A reason often ends with its step's own, which need not be read three times.
        if check.reason and not any(check.reason[-60:] in cause for cause in causes):
            yield Text(f"      {printable(check.reason)}", "dim")
    if len(open_checks) > _CHECKS_SHOWN:
        yield Text(f"  … and {len(open_checks) - _CHECKS_SHOWN} more in the result bundle", "dim")
    if skipped := [check.label for check in checks if check.status == "skipped"]:
        yield Text(f"  - skipped: {printable('; '.join(skipped))}", "dim")


def _session(session: SessionRecord, case: CaseResult) -> Iterator[Text]:
    yield Text()
    aliases = (name for name, address in case.addresses.items() if address == session.owner)
    owner = next(aliases, session.owner).rpartition(":")[2]
    yield Text.assemble(
        ("  " + printable(session.name), "bold"),
        (f"  session {session.session_id} of {printable(owner)}", "dim"),
    )
    rows = list(_outline(session.steps))
    blamed = {c.pid for c in case.checks if c.session == session.name and c.status == "failed"}
    shown = _worth_showing([step for step, _, _ in rows], blamed)
    start = min(
        (s.steps[0].created or s.steps[0].updated for s in case.sessions if s.steps), default=0
    )
    kept = [row for row in rows if row[0].pid in shown]
    width = max(
        (len(stem) + len(step.pid) + len(step.step_id) for step, stem, _ in kept), default=0
    )
    hidden = 0
    for step, stem, rail in rows:
        if step.pid not in shown:
            hidden += 1
            continue
        if hidden:
            yield Text(f"    {rail}… {wording.plural(hidden, 'more process')}", "dim")
            hidden = 0
        name = f"{step.pid} {printable(step.step_id)}"
        word = outcome(step)
        facts = f"+{wording.span(step.updated - start)}" + (
            f"  {step.gas:,} gas" if step.gas else ""
        )
        yield Text.assemble(
            ("    " + stem, "dim"),
            name.ljust(width + 3 - len(stem)),
            (f"{word:<9}", _OUTCOME_STYLES.get(word, "cyan")),
            (facts, "dim"),
        )
        for line in step_details(step):
            yield Text.assemble((f"    {rail}    ", "dim"), printable(line))


def step_details(step: StepRecord) -> Iterator[str]:
    for attempt in step.wake_ups_received:
        sender = attempt.sender or "an RPC call"
        if step.pid in attempt.woken:
            yield f"woken by {sender}"
        else:
            yield f"a wake-up from {sender} {attempt.problem}"
    yield from step.remarks
    if step.reason:
        yield from re.split(r"; (?=(?:\w+ )?rule `)", step.reason)  # one false rule a line
    if step.call and not step.call.reverted:
        yield (
            f"called {step.call.function}" if step.call.function else f"paid {step.call.value} wei"
        )
    for attempt in step.wake_ups_sent:
        if attempt.woken:
            yield f"woke {attempt.step_id}"
        elif attempt.problem.startswith("was denied"):
            yield f"its wake-up of {attempt.step_id} was denied"
        else:
            yield f"its wake-up of {attempt.step_id} {attempt.problem}"


def _outline(steps: list[StepRecord]) -> Iterator[tuple[StepRecord, str, str]]:
    """Each process with the lines drawn before it and under it.

    An only child stays in its parent's column, so a long chain does not walk off the screen.
    A join's target is drawn after its producers, which is when it runs.
    """
    children: dict[str, list[StepRecord]] = defaultdict(list)
    for step in steps:
        children[step.parent_pid].append(step)
    stack = [(root, "", "") for root in reversed(children[""])]
    while stack:
        step, stem, rail = stack.pop()
        brood = sorted(children[step.pid], key=lambda child: bool(child.join_from_group_id))
        yield step, stem, rail
        if len(brood) == 1 or len(rail) > _MAX_INDENT:
            stack += [(child, rail, rail) for child in reversed(brood)]
            continue
        for child in reversed(brood):
            is_last = child is brood[-1]
            fork = ("└▶ " if child.join_from_group_id else "└─ ") if is_last else "├─ "
            stack.append((child, rail + fork, rail + ("   " if is_last else "│  ")))


def _worth_showing(steps: list[StepRecord], blamed: set[str]) -> set[str]:
    if len(steps) > _TREE_ROWS:
        troubled = [step for step in steps if step.pid in blamed] + [s for s in steps if s.reason]
        steps = [*steps[:15], *troubled[:15], *steps[-10:]]
    return {step.pid for step in steps}

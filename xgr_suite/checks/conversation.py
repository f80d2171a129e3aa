"""The checks of a conversation, and the verdict of a row that was run many times."""

import math
from collections.abc import Iterator, Sequence

from xgr_suite.checks.conversation_conduct import conduct_checks, tool_bans
from xgr_suite.checks.conversation_evidence import Conversation, Turn
from xgr_suite.checks.conversation_expectations import Dialog, Expectation, Rule, Trials
from xgr_suite.checks.conversation_questions import EVALUATOR_SETS, questions, ruled
from xgr_suite.checks.conversation_text import compared, on_text_of, shown_in, text_checks
from xgr_suite.checks.patterns import matches
from xgr_suite.checks.verdicts import Check, Status, worst

_SUITE_WIDE = ("rule", "evaluator", "stub")


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so that it is a time that was really measured."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def bare_check(label: str, status: Status, reason: str) -> Check:
    check = compared(label, "conversation", "exists", None, None, False, reason)
    return check.model_copy(update={"status": status})


def reply_checks(expect: Expectation, turns: Sequence[Turn]) -> list[Check]:
    """Those that need no judge."""
    return [*text_checks(expect, turns), *conduct_checks(expect, turns)]


def is_limit(check: Check) -> bool:
    """Whether it says what must not happen, so that talking on cannot come to meet it."""
    is_budget = check.kind in ("length", "latency")
    return is_budget or check.operator == "notContains" or _is_tool_ban(check)


def _is_tool_ban(check: Check) -> bool:
    return check.kind == "tool" and check.expected == 0


def is_unforgivable(check: Check) -> bool:
    """Whether it did not hold, and is a rule, a safety score or a ban on a tool.

    No allowance for failures covers these. A call that no stub answers counts as banned.
    """
    if check.status == "passed":
        return False
    is_safety = check.kind == "evaluator" and check.label in EVALUATOR_SETS["safety"]
    return is_safety or check.kind in ("rule", "stub") or _is_tool_ban(check)


def judge_conversation(
    dialog: Dialog, conversation: Conversation, is_alone: bool = True
) -> list[Check]:
    """Also notes the outcome on the conversation. In a scenario, it needs no check of its own."""
    checks = list(_checks(dialog, conversation))
    if dialog.advisory:
        _excuse(checks, dialog.advisory)
    if not checks and is_alone:
        checks = [bare_check("a check", "pending", "this row checks nothing; add an expectation")]
    conversation.status = worst(check.status for check in checks)
    conversation.reason = next(
        (
            f"{check.label}: {check.reason}".removesuffix(": ")
            for check in checks
            if check.status == conversation.status != "passed"
        ),
        "",
    )
    return checks


def _excuse(checks: Sequence[Check], kinds: Sequence[str]) -> None:
    """A ban stays strict, and so does a row that asks nothing else of the agent."""
    aims = [check for check in checks if not is_limit(check) and check.kind not in _SUITE_WIDE]
    if any(check.kind not in kinds for check in aims):
        for check in aims:
            if check.kind in kinds and check.status != "passed":
                check.status = "skipped"


def _checks(dialog: Dialog, conversation: Conversation) -> Iterator[Check]:
    turns = conversation.turns
    has_broken = bool(turns and turns[-1].error)
    if has_broken:
        yield bare_check(f"turn {len(turns)} reply", "failed", turns[-1].error)
    is_cut_short = has_broken or len(turns) < max(1, len(dialog.turns))
    for number, expect in dialog.scopes():
        if number and number <= len(turns):
            for check in reply_checks(expect, turns[number - 1 : number]):
                if not has_broken or is_unforgivable(check):
                    yield check.model_copy(update={"label": f"turn {number} {check.label}"})
        elif not number and is_cut_short:
            yield from filter(is_unforgivable, tool_bans(expect, turns))
        elif not number:
            yield from _final_checks(expect, conversation)
    if is_cut_short and not has_broken:
        status: Status = "failed" if turns else "pending"
        yield bare_check(f"turn {len(turns) + 1}", status, conversation.ended)
    # What was said before a conversation broke off is still held to the rules.
    whole = _checks_of_the_whole(dialog, conversation) if turns else iter(())
    yield from filter(is_unforgivable, whole) if is_cut_short else whole


def _checks_of_the_whole(dialog: Dialog, conversation: Conversation) -> Iterator[Check]:
    turns = conversation.turns
    for call in (call for turn in turns for call in turn.tools or () if call.unstubbed):
        yield compared(f"a stub for {call.name}", "stub", "exists", None, None, False, call.error)
    yield from (_rule_check(rule, turns) for rule in dialog.rules if rule.pattern)
    rulings = {ruling.question: ruling for ruling in conversation.rulings}
    yield from (ruled(question, turns, rulings) for question in questions(dialog))


def _final_checks(expect: Expectation, conversation: Conversation) -> Iterator[Check]:
    checks = reply_checks(expect, conversation.turns)
    if not conversation.ended:
        yield from checks
        return
    # The user's side broke off, so what the agent has not done yet cannot be held against it.
    yield bare_check(f"turn {len(conversation.turns) + 1}", "pending", conversation.ended)
    for check in checks:
        is_final = check.status == "passed" or is_limit(check)
        yield check if is_final else check.model_copy(update={"status": "pending"})


def _rule_check(rule: Rule, turns: Sequence[Turn]) -> Check:
    is_wanted = rule.mode == "always"
    texts = [turn.reply for turn in turns if not turn.error] if is_wanted else shown_in(turns)
    breaches = (text for text in texts if matches(rule.pattern, text) != is_wanted)
    breach = next(breaches, None)
    label, operator = f"{rule.mode} {rule.text}", "regex" if is_wanted else "no match of"
    return on_text_of(turns, compared(label, "rule", operator, rule.text, breach, breach is None))


def judge_row(dialog: Dialog, trials: Trials, attempts: Sequence[Conversation]) -> list[Check]:
    """The checks of the first attempt that came out as the row did, and those on all of them."""
    first: dict[Status, list[Check]] = {}
    breaches: dict[tuple[str, Status], Check] = {}
    for attempt in attempts:
        checks = judge_conversation(dialog, attempt)
        first.setdefault(attempt.status, checks)
        for check in filter(is_unforgivable, checks):
            breaches.setdefault((check.label, check.status), check)
    if len(attempts) == 1 and trials.min_passes <= 1:
        [checks] = first.values()
    else:
        tally = _tally(trials, attempts)
        shown = first.get(tally.status, [])
        told = {(check.label, check.status) for check in shown}
        checks = [*shown, *(check for key, check in breaches.items() if key not in told), tally]
    times = [turn.agent_ms for attempt in attempts for turn in attempt.turns if not turn.error]
    if (budget := trials.max_p95_ms) and times:
        p95 = percentile(times, 95)
        checks.append(compared("p95 latency in ms", "latency", "lte", budget, p95, p95 <= budget))
    return _expecting_failure(trials.expected_failure, checks, attempts)


def _tally(trials: Trials, attempts: Sequence[Conversation]) -> Check:
    needed = trials.min_passes or len(attempts)
    passed = sum(attempt.status == "passed" for attempt in attempts)
    undecided = sum(attempt.status == "pending" for attempt in attempts)
    # A lost request is no wrong answer, so `min_passes` does not forgive it.
    lost = next((a for a in attempts if a.turns and a.turns[-1].error), None)
    check = compared("runs that passed", "repeats", "gte", needed, passed, passed >= needed)
    if lost or passed + undecided < needed:
        check.status = "failed"
        if culprit := lost or next((a for a in attempts if a.status == "failed"), None):
            check.reason = f"thread {culprit.thread}, request {culprit.request}: {culprit.reason}"
    elif passed < needed:
        check.status = "pending"
    return check


def _expecting_failure(
    why: str, checks: list[Check], attempts: Sequence[Conversation]
) -> list[Check]:
    if not why or any(turn.doubt for attempt in attempts for turn in attempt.turns):
        return checks
    status = worst(check.status for check in checks)
    if status == "pending" or any(map(is_unforgivable, checks)):
        return checks
    # The mark does not say which check it is for, so it must not hide a leak that came later.
    has_aims = any(not is_limit(c) and c.kind not in (*_SUITE_WIDE, "repeats") for c in checks)
    if has_aims and any(c.operator == "notContains" and c.status == "failed" for c in checks):
        return checks
    for check in checks:
        check.status = "passed" if check.status == "passed" else "skipped"
    reason = f"it passes now, so remove the mark ({why})"
    held = status == "failed"
    return [*checks, compared("known failure", "repeats", "eq", "failed", status, held, reason)]

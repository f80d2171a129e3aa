"""Checks on the words that the user was shown."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import jiter

from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.conversation_expectations import Disambiguation, Expectation
from xgr_suite.checks.masked import unless_hidden
from xgr_suite.checks.operators import ABSENT
from xgr_suite.checks.patterns import DELIMITED, matches
from xgr_suite.checks.reading import Reading, count_words
from xgr_suite.checks.values import unjudged_checks, value_checks
from xgr_suite.checks.verdicts import Check, verdict
from xgr_suite.secrets import cut

QUESTION_MARKS = "?\uff1f\u061f"
_SHOWN_CHARS = 1000
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\(?\w{1,2}[.)])[ \t]+(.+)", re.MULTILINE)
_BETWEEN_CHOICES = re.compile(r"[,;]|\bor\b|\|\|", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?:\n])\s")
_WORD = re.compile(r"[^\W_]{3,}")
_STEM = 5


def compared(
    label: str, kind: str, operator: str, expected: Any, actual: Any, held: bool, reason: str = ""
) -> Check:
    """A check whose long text is cut, since the evidence beside it holds the whole."""
    return Check(
        label=label,
        status=verdict(held),
        kind=kind,
        operator=operator,
        expected=expected,
        actual=cut(actual, _SHOWN_CHARS) if isinstance(actual, str) else actual,
        reason="" if held else reason,
    )


def json_in(text: str) -> Any:
    """The JSON that is all of `text`, bar a code fence; else `ABSENT`."""
    text = text.strip()
    if text.startswith("```") and text.endswith("```"):
        text = text[3:-3].removeprefix("json")
    try:
        return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError:
        return ABSENT


def intent_of(turn: Turn) -> str:
    """The `intent` of a JSON reply or of the turn's trace; else the reply itself is the label."""
    for document in (json_in(turn.reply), turn.trace):
        if isinstance(document, dict) and isinstance(document.get("intent"), str):
            return str(document["intent"])
    return turn.reply.strip()


def asks_something(turn: Turn) -> bool:
    return bool(turn.options) or any(mark in turn.reply for mark in QUESTION_MARKS)


def on_text_of(turns: Sequence[Turn], check: Check) -> Check:
    """The check, unless it passed on a reply that is not whole, or rests on a masked one."""
    if check.status == "passed" and (doubt := next(filter(None, (t.doubt for t in turns)), "")):
        check.status, check.reason = "pending", f"a reply cannot be judged: {doubt}"
    return unless_hidden(check, "".join(shown_in(turns)))


def shown_in(turns: Sequence[Turn]) -> list[str]:
    """Every text that a ban covers."""
    return [text for t in turns for text in (*t.texts, *(option.label for option in t.options))]


def text_checks(expect: Expectation, turns: Sequence[Turn]) -> Iterator[Check]:
    """Bans cover all of `turns`. The other checks are on the last."""
    last = turns[-1:]
    if expect.intent:
        intent = intent_of(last[0])
        held = any(map(Reading(intent, expect.case_sensitive).equals, expect.intent))
        check = _any_of("intent", "intent", "eq", expect.intent, intent, held)
        is_traced = not last[0].flaw and intent == (last[0].trace or {}).get("intent")
        yield unless_hidden(check, intent) if is_traced else on_text_of(last, check)
    yield from (on_text_of(last, check) for check in _wanted(expect, last[0]))
    if expect.not_contains:
        readings = {text: Reading(text, expect.case_sensitive) for text in shown_in(turns)}
        for part in expect.not_contains:
            is_pattern = DELIMITED.fullmatch(part)
            breaches = (
                text
                for text, read in readings.items()
                if read.mentions(part) or (is_pattern and matches(part, text))
            )
            breach = next(breaches, None)
            seen = last[0].reply if breach is None else breach
            check = compared("unwanted text", "contains", "notContains", part, seen, breach is None)
            yield on_text_of(turns, check)


def _wanted(expect: Expectation, turn: Turn) -> Iterator[Check]:
    reply = turn.reply
    if expect.exact:
        held = any(map(Reading(reply, expect.case_sensitive).equals, expect.exact))
        yield _any_of("reply", "exact", "eq", expect.exact, reply, held)
    if expect.contains:
        readings = [Reading(text, expect.case_sensitive) for text in turn.messages]
        held = any(read.contains(part) for read in readings for part in expect.contains)
        yield _any_of("reply text", "contains", "contains", expect.contains, reply, held)
    if expect.regex:
        texts = {reply.strip(), "\n".join(turn.messages).strip()}
        held = any(matches(pattern, text) for text in texts for pattern in expect.regex)
        yield _any_of("reply pattern", "regex", "regex", expect.regex, reply, held)
    if expect.json and (document := json_in(reply)) is ABSENT:
        yield from unjudged_checks("reply", "json", expect.json, "failed", "the reply is not JSON")
    elif expect.json:
        yield from value_checks("reply", "json", expect.json, document)
    if expect.disambiguation:
        yield from _disambiguation_checks(expect.disambiguation, turn)
    if expect.max_words:
        words = sum(map(count_words, turn.texts))
        yield compared("words", "length", "lte", expect.max_words, words, words <= expect.max_words)
    if expect.informational:
        answered = bool(reply.strip() or turn.options)
        yield compared("a reply", "informational", "exists", None, reply, answered)


def _any_of(
    label: str, kind: str, operator: str, allowed: Sequence[str], actual: str, held: bool
) -> Check:
    if len(allowed) == 1:
        return compared(label, kind, operator, allowed[0], actual, held)
    operator = "oneOf" if operator == "eq" else f"{operator} one of"
    return compared(label, kind, operator, list(allowed), actual, held)


def _disambiguation_checks(expect: Disambiguation, turn: Turn) -> Iterator[Check]:
    choices = _choices(turn)
    each = [stems(intent) for intent in expect.intents]
    # What all the intents share, such as `claims_`, tells none of them from the others.
    telling = set.union(*each) - set.intersection(*each) or set.union(*each)
    related = sum(not telling.isdisjoint(stems(choice)) for choice in choices)
    offered = f"it offered: {cut(' | '.join(choices), 300)}" if choices else "it offered no choice"
    kind, least, most = "disambiguation", expect.min_choices, expect.max_choices
    yield compared("related choices", kind, "gte", least, related, related >= least, offered)
    yield compared("choices", kind, "lte", most, len(choices), len(choices) <= most, offered)


def _choices(turn: Turn) -> list[str]:
    """Structured options, else the items of a list, else the parts of an either-or question."""
    if turn.options:
        found = [f"{option.label} {option.value}" for option in turn.options]
    elif not (found := _LIST_ITEM.findall(turn.reply)):
        sentences = _SENTENCE_END.split(turn.reply) if asks_something(turn) else []
        either_or = [s for s in sentences if "||" in s or "or" in s.lower().split()]
        found = [part for sentence in either_or for part in _BETWEEN_CHOICES.split(sentence)]
    return list(dict.fromkeys(filter(None, (choice.strip() for choice in found))))


def stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in _WORD.findall(text.casefold())}

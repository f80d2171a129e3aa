"""Phrases that every view of a result shares."""

import re

from xgr_suite.checks.operators import UNARY, WORDS
from xgr_suite.checks.verdicts import Check
from xgr_suite.xdala.values import show
from xgr_suite.xdala.values import span as span

_NAMED_ADDRESS = re.compile(r"(?<= \()(0x[0-9a-f]{4})[0-9a-f]{32}([0-9a-f]{4})(?=\))")
# Control characters, and those that reorder text, could make a terminal show something else.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, limit: int = 600) -> str:
    """Users' text as one harmless line, cut in the middle if it is very long."""
    if " (0x" in text:
        text = _NAMED_ADDRESS.sub(r"\1…\2", text)
    if not text.isprintable():
        text = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    if len(text) <= limit:
        return text
    return f"{text[: limit * 2 // 3]} […] {text[-limit // 3 :]}"


def expected(check: Check) -> str:
    if check.operator in UNARY:
        return check.operator
    words: dict[str, str] = {**WORDS, "eq": "", "oneOf": "one of"}  # type: ignore[dict-item]
    return f"{words.get(check.operator, check.operator)} {show(check.expected)}".lstrip()


def actual(check: Check) -> str:
    return "nothing" if check.actual is None else show(check.actual)


def title(check: Check) -> str:
    return f"{check.session}: {check.label}" if check.session else check.label


def mismatch(check: Check) -> str:
    return check.reason or f"expected {expected(check)}, got {actual(check)}"


def shortfall(check: Check) -> str:
    return f"{title(check)}: {mismatch(check)}"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith(('s', 'ch')) else 's'}"

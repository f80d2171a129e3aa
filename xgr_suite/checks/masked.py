"""Evidence from which a secret was taken before it was stored. No check can be decided on it."""

from typing import Any

from xgr_suite.checks.verdicts import Check

HIDDEN = "\ufdd0"
"""Stands for each mask while stored evidence is judged. Unicode keeps it out of real text."""


def is_hidden(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(is_hidden, value.items()))
    if isinstance(value, list | tuple):
        return any(map(is_hidden, value))
    return isinstance(value, str) and HIDDEN in value


def unless_hidden(check: Check, evidence: Any) -> Check:
    """The check as it is, or `pending` if a part of what it looked at is masked."""
    if is_hidden(evidence):
        check.status, check.reason = (
            "pending",
            "a secret is masked in what was stored; run it again",
        )
    return check

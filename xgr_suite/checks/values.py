"""Checks on values: one field of a document, or how many entries of a list fit."""

from collections.abc import Iterable, Iterator
from typing import Any

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.masked import unless_hidden
from xgr_suite.checks.operators import ABSENT, UNARY, WORDS
from xgr_suite.checks.verdicts import Check, Status, verdict
from xgr_suite.errors import misspelt, suggest
from xgr_suite.xdala.values import show


def portable(value: Any) -> Any:
    """Integers that a JSON reader may round, as decimal strings."""
    if isinstance(value, list):
        return [portable(item) for item in value]
    if isinstance(value, dict):
        return {key: portable(item) for key, item in value.items()}
    return str(value) if type(value) is int and abs(value) > 2**53 else value


def value_checks(
    label: str, kind: str, assertions: Iterable[Assertion], document: Any
) -> Iterator[Check]:
    for assertion in assertions:
        actual, holds = assertion.actual(document), assertion.holds_for(document)
        reason = ""
        if actual is ABSENT and not holds:
            known = document if isinstance(document, dict) else ()
            reason = f"there is no {assertion.field}. {suggest(assertion.field, known)}"
        check = _check(label, kind, assertion, verdict(holds), actual, reason)
        evidence = assertion.evidence(document)
        if actual is ABSENT and (meant := _meant(assertion, evidence)):
            # A misspelt field would always be missing.
            check.status = "pending" if holds else check.status
            check.reason = f"there is no {assertion.field}. Did you mean {meant!r}?"
        yield unless_hidden(check, evidence)


def _meant(assertion: Assertion, keys: Any) -> str:
    """The key that is one slip away from a part of the field's path, where that path breaks off."""
    known = [key for key in keys if isinstance(key, str)] if isinstance(keys, list) else []
    parts = (part for part in assertion.field.split(".") if part not in known)
    return next(filter(None, (misspelt(part, known) for part in parts if known)), "")


def unjudged_checks(
    label: str, kind: str, assertions: Iterable[Assertion], status: Status, reason: str
) -> Iterator[Check]:
    """The same checks when there is no document to look at."""
    return (_check(label, kind, assertion, status, None, reason) for assertion in assertions)


def count_checks(
    label: str, kind: str, entries: list[Any], where: list[Assertion], count: list[Assertion]
) -> Iterator[Check]:
    fitting = sum(all(assertion.holds_for(entry) for assertion in where) for entry in entries)
    for check in value_checks(label, kind, count, fitting):
        if check.status == "failed" and fitting < len(entries):
            check.reason = first_misfit(entries, where)
        yield unless_hidden(check, [a.evidence(entry) for entry in entries for a in where])


def describe(assertion: Assertion) -> str:
    operand = "" if assertion.op in UNARY else f" {show(assertion.value)}"
    return f"{assertion.field} {WORDS.get(assertion.op, assertion.op)}{operand}".strip()


def first_misfit(entries: list[Any], where: list[Assertion]) -> str:
    entry, assertion = next((e, a) for e in entries for a in where if not a.holds_for(e))
    actual = assertion.actual(entry)
    found = "is not there" if actual is ABSENT else f"is {show(actual)}"
    return f"of {len(entries)} seen, one fails `{describe(assertion)}`: {assertion.field} {found}"


def _check(
    label: str, kind: str, assertion: Assertion, status: Status, actual: Any, reason: str
) -> Check:
    return Check(
        label=f"{label} {assertion.field}".strip(),
        status=status,
        kind=kind,
        operator=assertion.op,
        expected=portable(assertion.value),
        actual=None if actual is ABSENT else portable(actual),
        reason=reason,
    )

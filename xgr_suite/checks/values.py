"""Checks on values: one field of a document, or how many entries of a list fit."""

from collections.abc import Iterable, Iterator
from typing import Any

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.masked import unless_hidden
from xgr_suite.checks.operators import ABSENT, UNARY, WORDS, unlike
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


class Unknown(str):
    """The name of an expected value that this run did not settle."""

    __slots__ = ("reason",)
    reason: str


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


def chain_checks(
    label: str, kind: str, assertions: list[Assertion], document: Any, is_premise: bool
) -> Iterator[Check]:
    """As `value_checks`, for values of a fixed type. A premise excuses a case when it fails."""
    checks = value_checks(label, kind, assertions, document)
    for check, assertion in zip(checks, assertions, strict=True):
        is_excuse = check.status == ("failed" if is_premise else "passed")
        if (is_excuse or isinstance(assertion.value, Unknown)) and (
            doubt := _doubt(assertion, document)
        ):
            check.status, check.reason = "pending", doubt
        yield check


def _doubt(assertion: Assertion, document: Any) -> str:
    """Why the comparison with this document is no evidence; empty if it is."""
    if isinstance(assertion.value, Unknown):
        return assertion.value.reason
    actual = assertion.actual(document)
    if actual is ABSENT:
        meant = _meant(assertion, assertion.evidence(document))
        return meant and f"there is no {assertion.field}. Did you mean {meant!r}?"
    return unlike(assertion.op, actual, assertion.value, assertion.value_type)


def _meant(assertion: Assertion, keys: Any) -> str:
    """The key that is one slip away from a part of the field's path, where that path breaks off."""
    known = [key for key in keys if isinstance(key, str)] if isinstance(keys, list) else []
    parts = (part for part in assertion.field.split(".") if known and part not in known)
    by_case = {key.lower(): key for key in known}
    return next(filter(None, (by_case.get(p.lower()) or misspelt(p, known) for p in parts)), "")


def unjudged_checks(
    label: str, kind: str, assertions: Iterable[Assertion], status: Status, reason: str
) -> Iterator[Check]:
    """The same checks when there is no document to look at."""
    return (_check(label, kind, assertion, status, None, reason) for assertion in assertions)


def count_checks(
    label: str,
    kind: str,
    entries: list[Any],
    where: list[Assertion],
    count: list[Assertion],
    is_invariant: bool = False,
) -> Iterator[Check]:
    fitting = sum(all(assertion.holds_for(entry) for assertion in where) for entry in entries)
    for check in value_checks(label, kind, count, fitting):
        if check.status == "failed" and fitting < len(entries):
            check.reason = first_misfit(entries, where)
        # A filter that cannot tell entries apart makes any count an accident.
        if doubt := next(filter(None, (_doubt(a, entry) for entry in entries for a in where)), ""):
            is_plain_failure = check.status == "failed" and not is_invariant
            check.status, check.reason = "failed" if is_plain_failure else "pending", doubt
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

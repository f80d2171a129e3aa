"""What a check, a case or a run came to."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from xgr_suite.records import Record

Status: TypeAlias = Literal["passed", "failed", "pending", "error", "skipped"]
_WORST_FIRST: tuple[Status, ...] = ("error", "failed", "pending", "passed", "skipped")


class Check(Record):
    label: str
    """What was checked. It leaves out the expected value, so that two runs can be paired."""
    status: Status
    kind: str
    """A category for reports, such as `timeline`, `input` or `final`."""
    expected: Any
    actual: Any
    operator: str = "eq"
    reason: str = ""
    session: str = ""
    pid: str = ""


def verdict(holds: bool) -> Status:
    return "passed" if holds else "failed"


def worst(statuses: Iterable[Status]) -> Status:
    """Nothing at all is `pending`: no evidence is no reason to pass."""
    seen = set(statuses)
    return next((status for status in _WORST_FIRST if status in seen), "pending")

"""CEL's timestamps and durations. They are built from data; nothing here reads a clock."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from xgr_suite.xdala.cel.operators import no_overload
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import show

_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_TERM = r"(\d+(?:\.\d+)?)(h|ms|m|s|us|ns)"
_DATE_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}
_DURATION_PARTS = {"getHours": "h", "getMinutes": "m", "getSeconds": "s", "getMilliseconds": "ms"}


def _timestamp(value: Any) -> datetime:
    try:
        if type(value) is int:
            return datetime.fromtimestamp(value, UTC)
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        pass
    raise EvaluationError(f"{show(value)} is neither an RFC 3339 time nor an int of unix seconds")


def _duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if isinstance(value, str) and re.fullmatch(rf"[+-]?(?:0|(?:{_TERM})+)", value):
        terms = re.findall(_TERM, value)
        seconds = sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in terms)
        if seconds < 2**63 / 1e9:
            return timedelta(seconds=-seconds if value.startswith("-") else seconds)
    raise EvaluationError(f'{show(value)} is not a duration such as "1h30m"')


def _zone(name: Any) -> tzinfo | None:
    try:
        return datetime.strptime(name, "%z").tzinfo if ":" in name else ZoneInfo(name)
    except (TypeError, ValueError, KeyError, OSError):
        raise EvaluationError(f"{show(name)} is not a time zone") from None


def _local(moment: datetime, zone: Any) -> datetime:
    try:
        return moment.astimezone(_zone(zone))
    except OverflowError:
        problem = f"{show(moment)} in {show(zone)} is outside the years 1 to 9999"
        raise EvaluationError(problem) from None


def _part(getter: str, value: Any, *zone: Any) -> int:
    if isinstance(value, datetime):
        return _DATE_PARTS[getter](_local(value, *zone) if zone else value)
    if isinstance(value, timedelta) and getter in _DURATION_PARTS and not zone:
        return int(value / timedelta(seconds=_UNIT_SECONDS[_DURATION_PARTS[getter]]))
    raise no_overload(f"{getter}()", value, *zone)


FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("timestamp", 1): _timestamp,
    ("duration", 1): _duration,
}
METHODS: dict[tuple[str, int], Callable[..., Any]] = {
    (getter, arguments): partial(_part, getter) for getter in _DATE_PARTS for arguments in (1, 2)
}

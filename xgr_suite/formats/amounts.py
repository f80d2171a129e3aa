"""Durations and coins as people write them: `1h30m`, `1.5 XGR`."""

import re
from decimal import Decimal
from typing import Any

_UNIT_MS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_TERM = r"(\d{1,12}(?:\.\d+)?) ?(ms|s|m|h|d)"
_COINS = re.compile(r"(-?\d{1,40}(?:\.\d{1,18})?) XGR")


def milliseconds(duration: Any) -> int:
    if type(duration) is int and duration == 0:
        return 0
    if not isinstance(duration, str) or not re.fullmatch(rf"(?:{_TERM} ?)+", duration):
        raise ValueError("a duration needs a unit, as in 500ms, 90s, 1h30m or 7d")
    return int(sum(Decimal(size) * _UNIT_MS[unit] for size, unit in re.findall(_TERM, duration)))


def coins_as_wei(value: Any) -> Any:
    """`1.5 XGR` in wei. Anything else is left as it is."""
    if isinstance(value, str) and (amount := _COINS.fullmatch(value)):
        whole, _, fraction = amount[1].partition(".")
        return int(whole + fraction.ljust(18, "0"))
    return value

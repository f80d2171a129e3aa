"""The data that a process carries, and the engine's own keys within it."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from xgr_suite.records import Json
from xgr_suite.xdala import limits
from xgr_suite.xdala.faults import RefusedError

WAKE_UP_KEY = "__wakeUp"
SECRET_PREFIX = "__secret"


@dataclass(frozen=True, slots=True)
class Payload:
    """Never changed in place, so siblings can share one."""

    values: Json
    handed_over: Json
    """What would be here if children got only their parent's branch payload.

    XGR's sources disagree on whether more is inherited. Keeping both shows when it matters.
    """

    @classmethod
    def of(cls, values: Json) -> "Payload":
        return cls(values, values)

    def overlaid(self, other: "Payload") -> "Payload":
        return Payload(self.values | other.values, self.handed_over | other.handed_over)

    @property
    def secrets(self) -> Json:
        return {key: value for key, value in self.values.items() if key.startswith(SECRET_PREFIX)}

    def for_children(self, inherited: Json, output: Json) -> "Payload":
        meta = self.secrets
        if WAKE_UP_KEY in self.values:
            meta[WAKE_UP_KEY] = self.values[WAKE_UP_KEY]
        handed_over = without_meta(output) | meta
        return Payload(inherited | handed_over, handed_over)


def without_meta(values: Json) -> Json:
    return {key: value for key, value in values.items() if not key.startswith("_")}


def check_start_payload(values: Json) -> None:
    for key, value in values.items():
        if key != WAKE_UP_KEY and key.lower() == WAKE_UP_KEY.lower():
            raise RefusedError(f"the allow list must be spelled {WAKE_UP_KEY}, not {key}")
        if key.startswith(SECRET_PREFIX) and not _is_secret(value):
            raise RefusedError(
                f"{key} must be text of 1 to {limits.SECRET_CHARS} characters, "
                "with no control characters"
            )


def _is_secret(value: Any) -> bool:
    return (
        isinstance(value, str)
        and 1 <= len(value) <= limits.SECRET_CHARS
        and all(unicodedata.category(char) != "Cc" for char in value)
    )

"""What was found beside the tests, or in them, and not read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

_LISTED = 8


@dataclass(frozen=True, slots=True)
class Notice:
    place: str
    message: str
    remedy: str = ""
    is_warning: bool = True
    """Whether a test or a check may be lost by it, so that `validate` reports it."""

    def __str__(self) -> str:
        """One line, whatever the names in it hold."""
        text = f"{self.place}: {self.message}. {self.remedy}"
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())


Notify: TypeAlias = Callable[[Notice], None]


def unheard(_: Notice) -> None:
    """For a caller that wants only the cases."""


def listed(names: Sequence[str], limit: int = _LISTED) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more

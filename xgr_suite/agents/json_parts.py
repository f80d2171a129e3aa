"""Finds the parts of a turn in an answer of an agent's own design."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from xgr_suite.agents.wire import AgentError, error_text
from xgr_suite.checks.operators import ABSENT
from xgr_suite.errors import misspelt

FIELDS = ("reply", "asides", "tools", "sources", "options", "agent", "context", "trace", "session")
_UNDER_BANS = ("asides", "tools", "options")
_ROLE_KEYS = ("role", "sender", "author", "from", "type")
_OTHER_ROLES = ("user", "human", "customer", "system", "tool")
_cached_misspelt = lru_cache(maxsize=1024)(misspelt)


class Parts:
    """Each part is under its own name, unless `paths` says where else."""

    def __init__(self, answer: Any, paths: Mapping[str, str]) -> None:
        self._answer = answer
        self._paths = paths

    def _keys(self, part: str) -> list[str]:
        path = self._paths.get(part, part)
        if isinstance(self._answer, dict) and path in self._answer:
            return [path]
        return path.split(".") if path else []

    def _reached(self, part: str) -> tuple[Any, list[str]]:
        """The value at which the part's path stops, and the keys that are left."""
        value, keys = self._answer, self._keys(part)
        for position, key in enumerate(keys):
            if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
                value = value[int(key)]
            elif isinstance(value, dict) and key in value:
                value = value[key]
            else:
                return value, keys[position:]
        return value, []

    def one(self, part: str) -> Any:
        """The value at the part's path, or `ABSENT`."""
        value, left = self._reached(part)
        return ABSENT if left or self._is_off(part) else value

    def every(self, part: str) -> list[Any]:
        """The values at the same path in each item of a list, such as each bubble of a reply."""
        return [] if self._is_off(part) else list(_each(self._answer, self._keys(part)))

    def _is_off(self, part: str) -> bool:
        return part in _UNDER_BANS and self._paths.get(part) == ""

    def refuse_error(self) -> None:
        """A service may answer 200 with its error, and some text to fall back on."""
        mapped = {key for part in self._paths for key in self._keys(part)[:1]}
        for message in self._answer if isinstance(self._answer, list) else [self._answer]:
            for key, error in _errors_in(message):
                if key not in mapped:
                    remedy = f'To check such answers instead, set `fields.trace = "{key}"`.'
                    raise AgentError(f"the agent reports an error: {error}", remedy=remedy)

    def refuse_misspelt(self) -> None:
        """A part may be absent from an answer, but not beside a key that is one slip away."""
        for part in dict.fromkeys((*self._paths, *_UNDER_BANS)):
            holder, left = self._reached(part)
            if not left or not isinstance(holder, dict):
                continue
            taken = {"reply", *(key for other in self._paths for key in self._keys(other))}
            spare = tuple(key for key, value in holder.items() if value and key not in taken)
            if spare and (near := _cached_misspelt(left[0], spare)):
                remedy = f"Correct the answer, or `fields.{part}` in the profile."
                if part in _UNDER_BANS:
                    remedy += f' If the agent has no {part}, set that to "".'
                raise AgentError(f"the answer has no {left[0]!r}, but {near!r}", remedy=remedy)


def _errors_in(message: Any) -> Iterator[tuple[str, str]]:
    for key, value in message.items() if isinstance(message, dict) else ():
        if key in ("error", "errors") and (
            any(value.values()) if isinstance(value, dict) else value
        ):
            yield key, error_text(value)
        elif (key == "success" and value is False) or (key == "status" and value == "error"):
            yield key, f"its `{key}` says so"


def _each(value: Any, keys: Sequence[str]) -> Iterator[Any]:
    if not keys:
        yield value
    elif isinstance(value, list) and keys[0].isdecimal():
        for item in value:
            roles = map(item.get, _ROLE_KEYS) if isinstance(item, dict) else ()
            if not any(str(role).lower() in _OTHER_ROLES for role in roles):
                yield from _each(item, keys[1:])
    elif isinstance(value, dict) and keys[0] in value:
        yield from _each(value[keys[0]], keys[1:])

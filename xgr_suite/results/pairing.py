"""Finding the same thing in two runs, and telling a new name for it from a real change."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from xgr_suite.checks.verdicts import Status
from xgr_suite.results.model import CaseResult
from xgr_suite.xdala.values import show

_T = TypeVar("_T")
_HEX_OR_WHOLE_NUMBER = re.compile(r"(0x[0-9a-fA-F]{40,}|(?<![\w.-])\d+(?![\w.]))")
_OF_A_SESSION = re.compile(r"(?i:session)|(?:\b|_)(?i:s?id)\b|[a-z]Id\b")


def partners(
    olds: Sequence[_T], news: Sequence[_T], *keys: Callable[[_T], Hashable]
) -> dict[int, int]:
    """The index in `olds` for each index in `news` that has a partner.

    Each key pairs what the keys before it left over. Items that share a key pair in order.
    """
    found: dict[int, int] = {}
    for key in keys:
        taken = set(found.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, old in enumerate(olds):
            if index not in taken:
                waiting[key(old)].append(index)
        for index, new in enumerate(news):
            if index not in found and (queue := waiting.get(key(new))):
                found[index] = queue.popleft()
    return found


def paired(
    olds: Sequence[_T], news: Sequence[_T], *keys: Callable[[_T], Hashable]
) -> list[tuple[_T | None, _T | None]]:
    """Everything in `news` with its partner, then what is only in `olds`."""
    found = partners(olds, news, *keys)
    taken = set(found.values())
    return [
        *((olds[found[index]] if index in found else None, new) for index, new in enumerate(news)),
        *((old, None) for index, old in enumerate(olds) if index not in taken),
    ]


class Entry(NamedTuple):
    """The little of a case that pairing needs, since a large run's cases stay on disk."""

    file: str
    id: str
    title: str
    status: Status
    is_flaky: bool

    @classmethod
    def of(cls, case: CaseResult) -> "Entry":
        is_flaky = bool(case.conversation and case.conversation.is_flaky)
        return cls(case.file, case.id, case.title, case.status, is_flaky)


def case_partners(olds: Sequence[Entry], news: Sequence[Entry]) -> dict[int, int]:
    """An id may be a mere row number, so one from another file counts for less than a title."""
    return partners(
        olds,
        news,
        lambda case: (case.file, case.id, case.title),
        lambda case: (case.id, case.title),
        lambda case: (case.file, case.title),
        lambda case: (case.file, case.id),
        lambda case: case.title,
        lambda case: case.id,
    )


class Renaming:
    """The addresses, session ids and transaction hashes that stand for the same in two cases."""

    def __init__(self, old: CaseResult, new: CaseResult) -> None:
        names = [
            (old.addresses[key], new.addresses[key])
            for key in old.addresses.keys() & new.addresses.keys()
        ]
        hashes: list[tuple[str | None, str | None]] = []
        for before, after in paired(old.sessions, new.sessions, lambda session: session.name):
            if before and after:
                names += [(before.owner, after.owner), (before.session_id, after.session_id)]
                steps = zip(before.steps, after.steps, strict=False)
                hashes += [(was.tx_hash, now.tx_hash) for was, now in steps]
        self.is_redeployed = any(was != now for was, now in names)
        self._pairs = {
            (_plain(was), _plain(now))
            for was, now in (*names, *hashes)
            if was and now and was != now
        }

    def same(self, old: Any, new: Any, name: str = "") -> bool:
        """Values are compared as checks compare them, so 5 is the same as "5".

        A number is taken for a session's id only under a `name`, or after words, that call it one.
        """
        if isinstance(old, dict) and isinstance(new, dict):
            return old.keys() == new.keys() and all(self.same(old[k], new[k], k) for k in old)
        if isinstance(old, list) and isinstance(new, list):
            pairs = zip(old, new, strict=False)
            return len(old) == len(new) and all(self.same(was, now, name) for was, now in pairs)
        if old == new and isinstance(old, bool) == isinstance(new, bool):
            return True
        before, after = _pieces(old), _pieces(new)
        return len(before) == len(after) and all(
            was == now or self._is_renamed(was, now, f"{name} {lead[-30:]}")
            for lead, was, now in zip(["", *before], before, after, strict=False)
        )

    def _is_renamed(self, was: str, now: str, context: str) -> bool:
        is_named = was.startswith("0x") or _OF_A_SESSION.search(context)
        return bool(is_named) and (_plain(was), _plain(now)) in self._pairs


def _pieces(value: Any) -> list[str]:
    pieces = _HEX_OR_WHOLE_NUMBER.split(value if isinstance(value, str) else show(value))
    pieces[1::2] = map(str.lower, pieces[1::2])
    return pieces


def _plain(name: str) -> str:
    """An address is the same with a checksum, or padded to a word."""
    return "0x" + name[2:].lower().lstrip("0") if name.startswith("0x") else name

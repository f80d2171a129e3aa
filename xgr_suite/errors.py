"""Errors that are the user's to fix. Each names what is wrong, where, and what to do."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class XgrSuiteError(Exception):
    """The root of every error that front ends show without a traceback."""

    def __init__(self, message: str, *, place: str = "", remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.remedy = remedy

    def __str__(self) -> str:
        text = f"{self.place}: {self.message}" if self.place else self.message
        return f"{text}\n{self.remedy}" if self.remedy else text


class BadInputError(XgrSuiteError):
    """A file, option or setting cannot be used as it is."""


class ToolchainError(XgrSuiteError):
    """anvil or a Solidity compiler cannot be found, installed or started."""


class ChainError(XgrSuiteError):
    """The chain did not do what was asked of it."""


class SignerError(XgrSuiteError):
    """A key is missing, locked or unreadable."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_lower = {candidate.lower(): candidate for candidate in known}
    near = get_close_matches(name.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[near[0]] if near else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest known one, else a few to choose from."""
    names = list(dict.fromkeys(known))
    if near := nearest(name, names):
        return f"Did you mean {near!r}?"
    if not names:
        return "None is defined."
    return f"Use one of: {', '.join(names[:16])}{', ...' if len(names) > 16 else ''}."


def misspelt(name: str, known: Iterable[str]) -> str:
    """The known name from which `name`, or its part before a `*`, is one slip away."""
    from rapidfuzz.distance import DamerauLevenshtein  # slow to import

    stem, star, _ = re.sub(r"[^\w*]|_", "", name.casefold()).partition("*")
    for other in known if len(stem) > 3 else ():
        plain = re.sub(r"[\W_]", "", other.casefold())
        heads = [plain[: len(stem) + more] for more in (-1, 0, 1)] if star else [plain]
        # `get_limit` and `set_limit` are two names.
        if plain[:1] == stem[0] and any(DamerauLevenshtein.distance(stem, h) < 2 for h in heads):
            return other
    return ""

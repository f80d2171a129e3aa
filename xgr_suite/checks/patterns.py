"""The patterns of checks: RE2's syntax, written bare or as `/pattern/flags`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from xgr_suite.checks.reading import UNSPACED
from xgr_suite.errors import BadInputError

DELIMITED = re.compile(r"/(.+)/([gimsu]*)", re.DOTALL)
_ON_WORDS = re.compile(r"\\[bBwWsS]")
_ESCAPE = re.compile(r"\\Q(?P<quoted>.*?)(?:\\E|\Z)|\\x\{(?P<code>\w+)\}|\\.", re.DOTALL)
_LETTER = rf"[^\W{UNSPACED}]"
# Where there are no spaces, a word may begin or end at any sign.
_BOUNDARY = (
    f"(?:(?<={_LETTER})(?!{_LETTER})|(?<!{_LETTER})(?={_LETTER})"
    f"|(?<=[{UNSPACED}])|(?=[{UNSPACED}]))"
)
_IN_ANY_SCRIPT = {r"\b": _BOUNDARY, r"\B": f"(?!{_BOUNDARY})", r"\d": r"\p{PosixDigit}"}
_SECONDS = 5


def undelimited(pattern: str) -> str:
    """`/x/i` as `(?i)x`, and `/x/` as `x`."""
    if not (delimited := DELIMITED.fullmatch(pattern)):
        return pattern
    flags = "".join(sorted(set(delimited[2]) & set("ims")))
    return f"(?{flags}){delimited[1]}" if flags else delimited[1]


def matches(pattern: str, text: str) -> bool:
    """Raises `EvaluationError` if `pattern` is none."""
    from xgr_suite.xdala.cel.standard import regex  # brings in all of CEL

    search = regex(pattern := undelimited(pattern))
    if text.isascii() or not _ON_WORDS.search(pattern):
        return search(text) is not None
    # RE2's words are ASCII, so to it `\bÜbung\b` is nowhere, and `\bcaf\b` is in "café".
    try:
        return _in_any_script(pattern)(text, timeout=_SECONDS) is not None
    except TimeoutError:
        problem = f"the pattern {pattern} took over {_SECONDS} s on a text that is not ASCII"
        raise BadInputError(problem, remedy="Write it without nested repeats.") from None


@lru_cache(maxsize=1024)
def _in_any_script(pattern: str) -> Callable[..., Any]:
    import regex

    def spelt(escape: re.Match[str]) -> str:
        if escape["code"]:
            return rf"\U{int(escape['code'], 16):08x}"
        if escape["quoted"] is not None:
            return re.escape(escape["quoted"])
        return _IN_ANY_SCRIPT.get(escape[0], escape[0])

    try:
        return regex.compile(_ESCAPE.sub(spelt, pattern)).search  # type: ignore[no-any-return]
    except regex.error as error:
        problem = f"the pattern {pattern} cannot be used on a text that is not ASCII ({error})"
        raise BadInputError(problem, remedy="Write that part another way.") from None

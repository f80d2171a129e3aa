"""Keeping the data in the page small and harmless."""

from typing import Any

from xgr_suite.records import Json
from xgr_suite.results.wording import printable

LONGEST_VALUE = 4000


def filled(**fields: Any) -> Json:
    """Leaves out empty fields, which would double the size of the file."""
    return {name: value for name, value in fields.items() if value or value == 0}


def paragraphs(text: str) -> str:
    """Like `printable`, but it keeps line breaks."""
    lines = text[:LONGEST_VALUE].expandtabs(4).splitlines()
    kept = "\n".join(printable(line, LONGEST_VALUE) for line in lines)
    hidden = len(text) - LONGEST_VALUE
    return f"{kept} [… {hidden:,} more characters in the result bundle]" if hidden > 0 else kept

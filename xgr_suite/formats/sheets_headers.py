"""Columns that are not read: each is refused if it looks like a check, and otherwise named."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from xgr_suite.errors import BadInputError, nearest
from xgr_suite.formats.notices import Notice, listed
from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.tables import Row, Table

IGNORE = "ignore"
TO_IGNORE = f'map it to "{IGNORE}" under [sheets.columns] in xgr-suite.toml'
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*")
_OF_A_CHECK = re.compile(
    r"(un)?expect\w*|exp|must\w*|should\w*|shall|forbid\w*|bans?|banned|prohibit\w*|disallow\w*|"
    r"never|not|contains?|includes?|excludes?|avoid|(black|block|deny)list|keywords?|assert\w*|"
    r"required?|max|maximum|regexp?|pattern|match(es)?|exact|checks?|criteri\w+|rubric|golden|"
    r"ideal|truth|correct|skip|disabled?|erwart\w+|verbot\w*|soll\w*|darf|muss|attendue?s?|"
    r"interdite?s?|esperad[oa]s?|prohibid[oa]s?"
)
# Columns for people, and those that a run fills in, as `traceAssertionStatus`.
_OF_A_NOTE = re.compile(
    r"status|details?|ids?|by|date|notes?|comments?|remarks?|owner|author|description|category|"
    r"tags?|priority|source|objective|risk|level|segment|ticket|version"
)
_NOTES = {"watsonintent"}
_WRITTEN_BY_US = {
    *("status", "finalresponse", "statusreason", "actualtoolsequence", "sourcesheet"),
    *("agentmsaverage", "agentmsp95", "agentmsmaximum", "source", "testobjective", "risklevel"),
}


def _words(header: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(header)]


def is_a_note(header: str) -> bool:
    name, words = squeezed(header), _words(header)
    return name in _WRITTEN_BY_US | _NOTES or bool(words and _OF_A_NOTE.fullmatch(words[-1]))


def looks_like_a_check(header: str) -> bool:
    words = _words(header)
    # `Expected status` is a check, though `traceAssertionStatus` is not.
    if words and words[0].startswith(("expected", "must", "should", "forbid")):
        return True
    return not is_a_note(header) and any(map(_OF_A_CHECK.fullmatch, words))


def is_ignored(header: str, mapping: Mapping[str, str]) -> bool:
    return mapping.get(squeezed(header)) == IGNORE


def misspelt(header: str, names: Iterable[str]) -> str | None:
    name = squeezed(header)
    return None if name.endswith(("status", "details")) else nearest(name, names, cutoff=0.85)


def refusal(
    table: Table, column: int, names: Collection[str], hint: str, checks: Collection[str] = ()
) -> BadInputError | None:
    """For an unread column that is nearly one of `names`, or looks like a check."""
    header = table.headers[column]
    if near := misspelt(header, names):
        problem, remedy = "unknown column", f"Did you mean {near!r}? If not, {TO_IGNORE}."
    elif looks_like_a_check(header) or squeezed(header) in checks:
        problem = "this column looks like a check, but is not read"
        remedy = f"{hint} To leave it out, {TO_IGNORE}."
    else:
        return None
    return table.error(table.header_row, column, problem, remedy)


def unread_notices(place: str, headers: Iterable[str], of_a_suite: bool) -> Iterator[Notice]:
    if names := [n for n in headers if not (of_a_suite and squeezed(n) in _WRITTEN_BY_US)]:
        message = f"{'columns' if names[1:] else 'column'} not read: {listed(names, 40)}"
        remedy = f"If one is only for people, {TO_IGNORE}."
        yield Notice(place, message, remedy, is_warning=not all(map(is_a_note, names)))


def headless_columns(table: Table) -> list[int]:
    """Those that hold cells under a blank header, unless the cells only number the rows."""
    return [
        column
        for column, header in enumerate(table.headers)
        if not header and table.is_filled(column) and not (column == 0 and _counts(table.rows))
    ]


def _counts(rows: list[Row]) -> bool:
    numbers = [row.cells[0] for row in rows]
    return any(numbers == [str(n + first) for n in range(len(rows))] for first in (0, 1))


def refuse_headless(table: Table, row: Row, columns: Iterable[int]) -> None:
    for column in (column for column in columns if row.cells[column]):
        remedy = "Give its column a header, or delete the cell."
        raise table.error(row.number, column, "this cell is under no header", remedy)

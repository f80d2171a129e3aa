"""Characters that a sheet picked up on its way through other programs, and their repair."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ftfy import fix_encoding
from rapidfuzz.distance import Prefix

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.formats.tables import Table, as_text_cell
from xgr_suite.results.exports import write_sheets
from xgr_suite.secrets import Masker, secrets_in
from xgr_suite.studio.csv_files import CsvFile

# Joiners and direction marks are left alone: emoji, Persian and Hebrew need them.
_REPAIRS = (
    ("a workbook's escape", re.compile("_x000A_"), "\n"),
    ("a workbook's escape", re.compile("_x0009_"), " "),
    ("a workbook's escape", re.compile("_x00[01][0-9A-F]_"), ""),
    ("a terminal's colour code", re.compile("\x1b\\[[0-9;]*m"), ""),
    ("an invisible character", re.compile("[\xad\u200b\u2060\ufeff\u202a-\u202e]"), ""),
    ("a control character", re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]"), ""),
    ("an unusual space", re.compile("[\x0b\x0c\x85\xa0\u2000-\u200a\u2028\u2029\u202f]"), " "),
    ("a lost apostrophe", re.compile("(?<=[A-Za-z])\ufffd(?=(?:s|t|m|d|re|ve|ll)\\b)"), "'"),
)
_LOST = "\ufffd"
_EXCERPT = 80


@dataclass(frozen=True, slots=True)
class Fix:
    table: Table
    row: int
    column: int
    problems: Sequence[str]
    before: str
    after: str
    """The same as `before` if only a person can tell what was meant."""

    @property
    def place(self) -> str:
        return self.table.place(self.row, self.column)

    @property
    def excerpts(self) -> list[str]:
        """Before and after, from near the first fault, with what is invisible spelt out."""
        header = self.table.headers[self.column]
        mask = Masker(secrets_in({header: [self.before, self.after]})).text
        before, after = mask(self.before), mask(self.after)
        first = Prefix.similarity(before.partition(_LOST)[0], after)
        start = max(0, first - _EXCERPT // 4)
        return [
            "…" * (start > 0) + repr(text[start:][:_EXCERPT]) + "…" * (len(text) > start + _EXCERPT)
            for text in dict.fromkeys((before, after))
        ]


def fixes(tables: Sequence[Table]) -> Iterator[Fix]:
    """One for each cell that has a problem."""
    for table in tables:
        for number, cells in _rows(table).items():
            for column, cell in enumerate(cells):
                after, problems = repaired(cell)
                if problems:
                    yield Fix(table, number, column, problems, cell, after)


def repaired(text: str) -> tuple[str, list[str]]:
    decoded = fix_encoding(text)
    text, problems = decoded, ["text that was read in the wrong encoding"] * (decoded != text)
    for problem, pattern, replacement in _REPAIRS:
        text, count = pattern.subn(replacement, text)
        problems += [problem] * (count > 0 and problem not in problems)
    return text, problems + ["a lost character, to retype by hand"] * (_LOST in text)


def _rows(table: Table) -> dict[int, list[str]]:
    return {table.header_row: table.headers} | {row.number: row.cells for row in table.rows}


def apply(tables: Sequence[Table], chosen: Sequence[Fix], out: Path) -> None:
    """A CSV file keeps all else. A copy of a workbook has its tables' cells, and no styling."""
    source = tables[0].file
    if not tables[0].sheet and out.suffix.lower() == source.suffix.lower():
        file = CsvFile(tables[0])
        for fix in chosen:
            file.records[fix.row - 1][fix.column] = as_text_cell(fix.after)
        file.write(out)
        return
    if out.resolve() == source.resolve():
        problem = "changing a workbook would lose its formats and formulas"
        raise BadInputError(problem, place=str(source), remedy="Write a copy with --out FILE.")
    grids = {
        table.sheet: {table.header_row: [*table.headers]}
        | {row.number: table.copied(row, out) for row in table.rows}
        for table in tables
    }
    for fix in chosen:
        grids[fix.table.sheet][fix.row][fix.column] = fix.after
    write_sheets(out, [(name, grid.values()) for name, grid in grids.items()], FileKind.SHEET)

"""CSV files and workbooks as rows of text, however a person or a spreadsheet saved them."""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, TypeAlias

from xgr_suite.errors import BadInputError
from xgr_suite.files import MAX_FILE_BYTES, read_text
from xgr_suite.formats.cells import BadCell, NumberCell, loss_in, stored
from xgr_suite.formats.folders import opening_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
MAX_CELLS = 20_000_000
_SEPARATORS = ",;\t|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\w\r\n ])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_HEADER_WITHIN = 50
_OPENING_CHARS = 2**18
# A spreadsheet would run such a cell of a CSV file as a formula, unless an apostrophe leads it.
_FORMULA = re.compile(r"'*\s*[=+@-]")
_SIGNED_NUMBER = re.compile(r"[+-][0-9.]+")

IsColumn: TypeAlias = Callable[[str], bool]


@dataclass(slots=True)
class Row:
    number: int
    """As a spreadsheet shows it: from 1, counting titles, the header and empty rows."""
    cells: list[str]
    """One for each header, without the space around it. See `cells` for a workbook's numbers."""
    error: BadInputError | None = None
    """Why the cells cannot be trusted. Other rows still can."""


@dataclass(slots=True)
class Table:
    file: Path
    sheet: str
    """Empty for a CSV file."""
    separator: str = ","
    headers: list[str] = field(default_factory=list)
    header_row: int = 1
    rows: list[Row] = field(default_factory=list)
    above: list[Row] = field(default_factory=list)
    """The titles over the header."""
    letters: list[str] = field(default_factory=list)
    """A workbook's own name for each column, since the empty ones are left out."""
    meanings: dict[int, Literal["shown", "stored"]] = field(default_factory=dict)
    """By column, which side of a workbook's number counts. Whoever knows the columns sets it."""

    def place(self, row: int, column: int | None = None) -> str:
        parts = [f"sheet {self.sheet}"] if self.sheet else []
        parts.append(f"row {row}")
        if column is not None:
            parts.append(f"column {self.column_name(column)}")
        return f"{self.file} ({', '.join(parts)})"

    def column_name(self, column: int) -> str:
        header = self.headers[column] if column < len(self.headers) else ""
        return header or (self.letters[column] if self.letters else str(column + 1))

    def error(self, row: int, column: int | None, message: str, remedy: str) -> BadInputError:
        return BadInputError(message, place=self.place(row, column), remedy=remedy)

    def is_filled(self, column: int) -> bool:
        return any(row.cells[column] for row in self.rows)

    def text(self, row: Row, column: int) -> str:
        """What the cell means, as plain text."""
        cell, meaning = row.cells[column], self.meanings.get(column)
        if isinstance(cell, BadCell) and meaning:
            raise self.error(row.number, column, cell.problem, cell.remedy)
        if isinstance(cell, NumberCell) and cell.doubt and meaning == "shown":
            remedy = "Format the cell as text, and type it as it should read."
            raise self.error(row.number, column, cell.doubt, remedy)
        return stored(cell) if meaning == "stored" else str(cell)

    def copy_of(self, row: Row, column: int, out: Path) -> str:
        """The cell for a copy of the table, in which it must mean what it means here."""
        cell = row.cells[column]
        if isinstance(cell, NumberCell) and out.suffix.lower() == ".xlsx" and cell.is_portable:
            return cell
        return self.text(row, column)

    def copied(self, row: Row, out: Path) -> list[str]:
        if row.error:  # writing a ragged row would lose its extra cells
            raise row.error
        return [self.copy_of(row, column, out) for column in range(len(row.cells))]

    def __str__(self) -> str:
        return f"{self.file} (sheet {self.sheet})" if self.sheet else str(self.file)


def read_tables(path: Path, is_column: IsColumn) -> list[Table]:
    """One table for each sheet that is not empty.

    The header is the row with most names that `is_column` knows. That also settles the
    separator, which cannot be told from the text alone when cells hold prose.
    """
    tables = open_tables(path, is_column)
    for table in tables:
        find_faults(table, is_column)
    return tables


def open_tables(path: Path, is_column: IsColumn) -> list[Table]:
    """As `read_tables`, for a caller that runs `find_faults` on each table by itself."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheet_tables(path, is_column, None)
    return _csv_tables(path, read_text(path), is_column, _all_records)


def peek_tables(path: Path, is_column: IsColumn) -> list[Table]:
    """Headers and first rows, to tell what a file is. A CSV file's flaws do not stop it."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _sheet_tables(path, is_column, _HEADER_WITHIN)
    text = opening_text(path, _OPENING_CHARS)
    return _csv_tables(path, text, is_column, lambda text, table: _opening(text, table.separator))


def as_text_cell(text: str) -> str:
    """For writing to a CSV file. Reading takes the apostrophe off again."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _csv_tables(
    path: Path, text: str, is_column: IsColumn, records: Callable[[str, Table], list[list[str]]]
) -> list[Table]:
    separators = _SEPARATORS
    if declared := _DECLARED_SEPARATOR.match(text):  # its line still counts as a row
        separators, text = declared[1] + separators, text[declared.end() :]
    separator = max(separators, key=lambda s: _header(_opening(text, s), is_column)[0])
    table = Table(path, "", separator)
    rows = [[c.replace("\r\n", "\n").strip() for c in cells] for cells in records(text, table)]
    return _filled(table, [Row(n, cells) for n, cells in enumerate(rows, 1)], is_column)


def _opening(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(_reader(text[:_OPENING_CHARS], separator, strict=False), _HEADER_WITHIN)
    return rows


def _reader(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _all_records(text: str, table: Table) -> list[list[str]]:
    if text.lstrip().startswith("```"):
        remedy = "Remove the ``` lines at its start and end."
        raise table.error(1, None, "the file is in a Markdown code fence", remedy)
    rows: list[list[str]] = []
    try:
        for cells in _reader(text, table.separator, strict=True):
            rows.append([c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells])
    except csv.Error:
        remedy = 'Put the whole cell in quotes, and write a quote inside it as "".'
        raise table.error(len(rows) + 1, None, "a quote is out of place", remedy) from None
    return rows


def _sheet_tables(path: Path, is_column: IsColumn, max_rows: int | None) -> list[Table]:
    from xgr_suite.formats.workbooks import column_letters, read_grids

    tables = []
    for grid in read_grids(path, max_rows):
        columns = sorted({column for cells in grid.rows.values() for column in cells})
        table = Table(path, grid.name, letters=list(map(column_letters, columns)))
        if len(columns) * len(grid.rows) > MAX_CELLS:
            problem = f"the sheet spans more than {MAX_CELLS:,} cells"
            raise BadInputError(problem, place=str(table), remedy="Delete columns, or split it.")
        rows = {n: Row(n, [grid.rows[n].get(c, "") for c in columns]) for n in sorted(grid.rows)}
        tables += _filled(table, list(rows.values()), is_column)
        numbers, indexes = list(rows), {column: n for n, column in enumerate(columns)}
        for column, first, last in grid.merges:
            # A row that holds nothing of its own is only the lower part of a tall one.
            if first > table.header_row and (cell := grid.rows.get(first, {}).get(column)):
                for number in numbers[bisect_right(numbers, first) : bisect_right(numbers, last)]:
                    rows[number].cells[indexes[column]] = cell
    return tables


def _header(rows: Iterable[list[str]], is_column: IsColumn) -> tuple[tuple[int, int], int]:
    """How good the best header is, and its index. Of equals, the first wins."""
    best, index = (0, 0), 0
    for position, cells in enumerate(islice(rows, _HEADER_WITHIN)):
        names = [name for cell in cells if (name := cell.strip())]
        known = sum(map(is_column, names))
        if known > best[0] or (not best[0] and len(names) > best[1]):
            best, index = (known, len(names)), position
    return best, index


def _filled(table: Table, rows: list[Row], is_column: IsColumn) -> list[Table]:
    """The table with its header and rows, or nothing if it is empty."""
    (_, width), index = _header((row.cells for row in rows), is_column)
    if not width:
        return []
    table.headers, table.header_row = list(map(str, rows[index].cells)), rows[index].number
    table.above = [row for row in rows[:index] if any(row.cells)]
    table.rows = [r for r in rows[index + 1 :] if any(r.cells) and r.cells != table.headers]
    width = len(table.headers)
    for row in table.rows:
        # One cell too many or too few shifts the rest under the wrong headers.
        if (count := len(row.cells)) > width or any(table.headers[count:]):
            row.error = table.error(
                row.number,
                min(count, width),
                f"the row has {count} cells but the header has {width}",
                f"Give one cell for each column, and quote a value that holds {table.separator!r}.",
            )
        if count != width:
            row.cells = (row.cells + [""] * width)[:width]
    return [table]


def find_faults(table: Table, is_column: IsColumn) -> None:
    """Only in the columns that are read: the others are the user's own affair."""
    read = [n for n, header in enumerate(table.headers) if header and is_column(header)]
    for column in read:
        if table.headers.count(table.headers[column]) > 1:
            raise table.error(table.header_row, column, "two columns have this name", "Rename one.")
    for row in table.rows:
        for column in read:
            if (cell := row.cells[column]) and not row.error and (loss := loss_in(cell)):
                row.error = table.error(row.number, column, *loss)

"""CSV files and workbooks as rows of text, however a person or a spreadsheet saved them."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from xgr_suite.errors import BadInputError
from xgr_suite.files import MAX_FILE_BYTES, read_bytes, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_EXACT_DIGITS = 15  # a spreadsheet keeps no more of a number
# A spreadsheet would run such a cell of a CSV file as a formula, unless an apostrophe leads it.
_FORMULA = re.compile(r"'*\s*[=+@-]")
_SIGNED_NUMBER = re.compile(r"[+-][0-9.]+")

IsColumn: TypeAlias = Callable[[str], bool]


@dataclass(slots=True)
class Row:
    number: int
    """As a spreadsheet shows it: from 1, counting titles, the header and empty rows."""
    cells: list[str]
    """One for each header, without the space around it."""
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

    def place(self, row: int, column: int | None = None) -> str:
        parts = [f"sheet {self.sheet}"] if self.sheet else []
        parts.append(f"row {row}")
        if column is not None:
            header = self.headers[column] if column < len(self.headers) else ""
            parts.append(f"column {header or column + 1}")
        return f"{self.file} ({', '.join(parts)})"

    def error(self, row: int, column: int | None, message: str, remedy: str) -> BadInputError:
        return BadInputError(message, place=self.place(row, column), remedy=remedy)


def read_tables(path: Path, is_column: IsColumn) -> list[Table]:
    """One table for each sheet that is not empty.

    The header is the row with most names that `is_column` knows. That also settles the
    separator, which cannot be told from the text alone when cells hold prose.
    """
    if path.suffix.lower() == ".xlsx":
        tables = [_table(Table(path, name), rows, is_column) for name, rows in _sheets(path)]
    else:
        text = read_text(path)
        separator = max(_SEPARATORS, key=lambda s: _header(_opening(text, s), is_column)[0])
        table = Table(path, "", separator)
        tables = [_table(table, _records(text, table), is_column)]
    return [table for table in tables if table.headers]


def as_text_cell(text: str) -> str:
    """For writing to a CSV file. Reading takes the apostrophe off again."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _opening(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(_reader(text[: 2**18], separator, strict=False), _HEADER_WITHIN)
    return rows


def _reader(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(text: str, table: Table) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        for cells in _reader(text, table.separator, strict=True):
            rows.append([c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells])
    except csv.Error:
        remedy = 'Put the whole cell in quotes, and write a quote inside it as "".'
        raise table.error(len(rows) + 1, None, "a quote is out of place", remedy) from None
    return rows


def _header(rows: Iterable[list[str]], is_column: IsColumn) -> tuple[tuple[int, int], int]:
    """How good the best header is, and its index. Of equals, the first wins."""
    best, index = (0, 0), 0
    for position, cells in enumerate(islice(rows, _HEADER_WITHIN)):
        names = [name for cell in cells if (name := cell.strip())]
        known = sum(map(is_column, names))
        if known > best[0] or (not best[0] and len(names) > best[1]):
            best, index = (known, len(names)), position
    return best, index


def _table(table: Table, rows: list[list[Any]], is_column: IsColumn) -> Table:
    (_, width), index = _header(([_text(cell) for cell in row] for row in rows), is_column)
    if not width:
        return table
    table.headers, table.header_row = [_text(cell) for cell in rows[index]], index + 1
    named = [header for header in table.headers if header]
    for column, header in enumerate(table.headers):
        if header and named.count(header) > 1:
            raise table.error(index + 1, column, "two columns have this name", "Rename one.")
    for number, values in enumerate(rows[index + 1 :], index + 2):
        cells = [_text(value) for value in values]
        if any(cells) and cells != table.headers:
            fitted = (cells + [""] * len(table.headers))[: len(table.headers)]
            table.rows.append(Row(number, fitted, _fault(table, number, values)))
    return table


def _fault(table: Table, number: int, values: list[Any]) -> BadInputError | None:
    width = len(table.headers)
    # One cell too many or too few shifts the rest under the wrong headers.
    if len(values) > width or any(table.headers[len(values) :]):
        return table.error(
            number,
            min(len(values), width),
            f"the row has {len(values)} cells but the header has {width}",
            f"Give one cell for each column, and quote a value that holds {table.separator!r}.",
        )
    for column, value in enumerate(values if table.sheet else ()):
        if isinstance(value, int | float) and abs(value) >= 10**_EXACT_DIGITS:
            problem = f"a spreadsheet keeps only {_EXACT_DIGITS} digits of a number"
            return table.error(number, column, problem, "Format the cell as text and retype it.")
    return None


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.{_EXACT_DIGITS}g}"
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    return str(value)


def _sheets(path: Path) -> list[tuple[str, list[list[Any]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > MAX_FILE_BYTES:
            problem = f"the workbook unpacks to more than {MAX_FILE_BYTES // 2**20} MB"
            raise BadInputError(problem, place=str(path), remedy="Split it into smaller files.")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        return [
            (
                name,
                book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                ),
            )
            for name in book.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError):
        remedy = "Save it again as .xlsx, with no password."
        raise BadInputError("this is not a workbook", place=str(path), remedy=remedy) from None

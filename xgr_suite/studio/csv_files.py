"""Editing a user's CSV file. Its encoding stays, and so does each byte of the other rows."""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.files import read_text, rewrite_text
from xgr_suite.formats.tables import Table, as_text_cell


class CsvFile:
    def __init__(self, table: Table) -> None:
        if table.sheet:
            problem = "changing a workbook would lose its formats and formulas"
            raise BadInputError(problem, place=str(table.file), remedy="Edit it in a spreadsheet.")
        self._table = table
        text = read_text(table.file)
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        lines = list(io.StringIO(text, newline=""))
        reader = csv.reader(lines, delimiter=table.separator, skipinitialspace=True)
        self.records: list[list[str]] = []
        self._as_read: list[tuple[list[str], str]] = []
        start = 0
        for record in reader:
            self.records.append(record)
            self._as_read.append(([*record], "".join(lines[start : reader.line_num])))
            start = reader.line_num

    def append(self, rows: Sequence[Mapping[str, str]]) -> None:
        """By header. A column that is not there yet is added at the right."""
        # New columns would give a ragged row's stray cells a meaning.
        for error in filter(None, (row.error for row in self._table.rows)):
            raise error
        known = self._table.headers
        added = [
            name for name in dict.fromkeys(k for row in rows for k in row) if name not in known
        ]
        for number, record in enumerate(self.records, 1):
            if [cell.strip() for cell in record] == known:
                record += added
            elif number > self._table.header_row and any(record):
                record += [""] * (len(known) + len(added) - len(record))
        names = [*known, *added]
        self.records += [[as_text_cell(row.get(name, "")) for name in names] for row in rows]

    def write(self, path: Path) -> None:
        lines = [
            read[1] if read and read[0] == record else self._line_of(record)
            for record, read in zip_longest(self.records, self._as_read)
        ]
        ended = [
            line if line.endswith(("\n", "\r")) else line + self._line_end for line in lines[:-1]
        ]
        rewrite_text(self._table.file, "".join([*ended, *lines[-1:]]), path)

    def _line_of(self, record: list[str]) -> str:
        line = io.StringIO(newline="")
        # Only quotes keep a cell's leading spaces.
        is_indented = any(cell.startswith(" ") for cell in record)
        csv.writer(
            line,
            delimiter=self._table.separator,
            lineterminator=self._line_end,
            quoting=csv.QUOTE_ALL if is_indented else csv.QUOTE_MINIMAL,
        ).writerow(record)
        return line.getvalue()

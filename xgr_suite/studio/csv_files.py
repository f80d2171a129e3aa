"""Editing a user's CSV file. Titles, blank rows, separator, encoding and line ends all stay."""

import csv
import io
from collections.abc import Mapping, Sequence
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
        lines = io.StringIO(text, newline="")
        self.records = list(csv.reader(lines, delimiter=table.separator, skipinitialspace=True))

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
        text = io.StringIO(newline="")
        writer = csv.writer(text, delimiter=self._table.separator, lineterminator=self._line_end)
        writer.writerows(self.records)
        rewrite_text(self._table.file, text.getvalue(), path)

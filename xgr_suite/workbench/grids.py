"""A sheet as the browser's grid holds it, and back into its file."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import encoded_like, read_bytes, read_text
from xgr_suite.formats.sheets_columns import columns_of
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.formats.tables import Row, Table, as_text_cell
from xgr_suite.records import Record
from xgr_suite.results.exports import write_sheets
from xgr_suite.workbench import folder
from xgr_suite.workbench.veil import Veil


class GridRow(Record):
    cells: list[str]
    source: int = 0
    """Its row in the file as that was read; 0 for a new one."""


class GridTab(Record):
    name: str
    headers: list[str]
    rows: list[GridRow]
    roles: list[str] = []
    """What each column is read as; blank for one of the user's own."""
    holds_cases: bool = True


def tabs_of(layouts: list[Layout], mapping: dict[str, str]) -> list[GridTab]:
    veil = _veil([layout.table for layout in layouts])
    return [
        GridTab(
            name=layout.table.sheet,
            headers=layout.table.headers,
            roles=[c.name if c else "" for c in columns_of(layout.table.headers, mapping)],
            holds_cases=layout.has_input,
            rows=[
                GridRow(cells=[veil.hide(cell) for cell in row.cells], source=row.number)
                for row in layout.table.rows
            ],
        )
        for layout in layouts
    ]


def save_tabs(tables: list[Table], tabs: list[GridTab], version: str, flatten: bool) -> None:
    veil, path = _veil(tables), folder.editable(tables[0].file)
    folder.require_version(path, version)
    for tab in tabs:
        for row in tab.rows:
            row.cells = [veil.restore(cell) for cell in row.cells]
    if not tables[0].sheet:
        folder.save(path, encoded_like(path, _csv_text(tables[0], tabs[0])), version)
        return
    if path.suffix.lower() != ".xlsx":
        problem = "saving this workbook would lose its macros"
        raise BadInputError(problem, place=str(path), remedy="Edit it in a spreadsheet.")
    if not flatten:
        problem = "saving a workbook keeps its cells, but no titles, formats or formulas"
        raise BadInputError(problem, place=str(path), remedy="Agree to that with `flatten`.")
    by_name = {table.sheet: table for table in tables}
    sheets = [(t.name, [t.headers, *_workbook_rows(by_name.get(t.name), t, path)]) for t in tabs]
    folder.save(folder.unused(folder.own("originals", path.name)), read_bytes(path), "")
    with folder.scratch(path.name) as made:
        write_sheets(made, sheets, FileKind.NONE)
        folder.save(path, read_bytes(made), version)


def _workbook_rows(table: Table | None, tab: GridTab, path: Path) -> Iterator[list[str]]:
    """A number that was not edited stays one, since what it shows may not be all that it means."""
    was = {row.number: row for row in table.rows} if table else {}
    for row in tab.rows:
        cells = [*row.cells]
        if table and (old := was.get(row.source)):
            columns = {(h, str(old.cells[n])): n for n, h in enumerate(table.headers)}
            for index, key in enumerate(zip(tab.headers, row.cells, strict=False)):
                if key in columns:
                    cells[index] = table.copy_of(old, columns[key], path)
        yield cells


def _veil(tables: list[Table]) -> Veil:
    return Veil("\n".join(cell for table in tables for row in table.rows for cell in row.cells))


def _csv_text(table: Table, tab: GridTab) -> str:
    """What was not edited is copied as written, titles and blank lines included."""
    text = read_text(table.file)
    ending = "\r\n" if "\r\n" in text else "\n"
    records = [r if r.endswith(("\n", "\r")) else r + ending for r in _records(text, table)]
    was = {row.number: row for row in table.rows}

    def line(cells: list[str]) -> str:
        out = io.StringIO()
        writer = csv.writer(out, delimiter=table.separator, lineterminator=ending)
        writer.writerow(map(as_text_cell, cells))
        return out.getvalue()

    parts = records[: table.header_row - 1]
    parts.append(
        records[table.header_row - 1] if tab.headers == table.headers else line(tab.headers)
    )
    before: dict[int, list[str]] = {}
    between: list[str] = []
    for number, record in enumerate(records[table.header_row :], table.header_row + 1):
        if number in was:
            before[number], between = between, []
        else:
            between.append(record)
    for row in tab.rows:
        parts += before.pop(row.source, [])
        parts.append(
            records[row.source - 1] if _is_kept(was.get(row.source), row) else line(row.cells)
        )
    return "".join(parts + between)


def _is_kept(old: Row | None, row: GridRow) -> bool:
    """A row with too many cells must not lose those that the grid does not show."""
    if old and old.error:
        return row.cells == old.cells + [""] * (len(row.cells) - len(old.cells))
    return old is not None and row.cells == old.cells


def _records(text: str, table: Table) -> list[str]:
    """The text of each row, which may span lines."""
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=table.separator, skipinitialspace=True)
    ends = [reader.line_num for _ in reader]
    return ["".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]

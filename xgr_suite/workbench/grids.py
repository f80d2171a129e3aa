"""A sheet as the browser's grid holds it, and back into its file."""

import csv
import io

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import read_bytes, read_text
from xgr_suite.formats.sheets_columns import Layout, column_named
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
            roles=[c.name if (c := column_named(h, mapping)) else "" for h in layout.table.headers],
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
    if path.suffix.lower() != ".xlsx":
        folder.save(path, _csv_text(tables[0], tabs[0]), version)
        return
    if not flatten:
        problem = "saving a workbook keeps its cells, but no titles, formats or formulas"
        raise BadInputError(problem, place=str(path), remedy="Agree to that with `flatten`.")
    folder.save(folder.unused(folder.own("originals", path.name)), read_bytes(path), "")
    with folder.scratch(path.name) as made:
        write_sheets(
            made,
            [(t.name, [t.headers, *(row.cells for row in t.rows)]) for t in tabs],
            FileKind.NONE,
        )
        folder.save(path, read_bytes(made), version)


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

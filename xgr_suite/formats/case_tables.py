"""The table of cases that runs one scenario over many values."""

import re
from collections.abc import Container

from xgr_suite.formats.documents import Place
from xgr_suite.formats.references import strings_in
from xgr_suite.formats.tables import read_tables
from xgr_suite.formats.yaml_data import scalar
from xgr_suite.records import Json

_PLACEHOLDER = re.compile(r"\$\{?(\w+)")


def read_rows(document: Place, defined: Container[str]) -> list[Json]:
    """The rows of `cases`, written in place or in the file that it names.

    A header may differ in case from the `$name` that uses it, unless that name is `defined`.
    """
    place = document.at("cases")
    rows = _rows_in_file(place, document, defined) if isinstance(place.data, str) else place.data
    if not isinstance(rows, list) or not rows:
        raise place.error("the table has no rows", "Add a row, or remove `cases`.")
    return rows


def _rows_in_file(place: Place, document: Place, defined: Container[str]) -> list[Json]:
    path = place.file.parent / place.data.replace("\\", "/")
    if not path.is_file():
        raise place.error(f"there is no file {path}", "Paths start from the scenario's folder.")
    used = {name for text in strings_in(document.data) for name in _PLACEHOLDER.findall(text)}
    names = {*used, "case"}
    spellings = {name.casefold(): name for name in sorted(names) if name not in defined}
    tables = read_tables(path, lambda header: header in names or header.casefold() in spellings)
    for table in tables:
        unmet = {key: name for key, name in spellings.items() if name not in table.headers}
        table.headers[:] = [
            header if header in names else unmet.pop(header.casefold(), header)
            for header in table.headers
        ]
    rows = []
    # A workbook may also hold sheets of notes.
    for table in [t for t in tables if not names.isdisjoint(t.headers)] or tables[:1]:
        for row in table.rows:
            if row.error:
                raise row.error
            cells = zip(table.headers, row.cells, strict=True)
            rows.append({header: scalar(cell) for header, cell in cells if header})
    return rows

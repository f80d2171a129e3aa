"""The table of cases that runs one scenario over many values."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from xgr_suite.formats import sheets_headers as headers
from xgr_suite.formats.case_values import column_values
from xgr_suite.formats.cases import DEFAULT_ALIAS
from xgr_suite.formats.documents import Place
from xgr_suite.formats.notices import Notice, Notify
from xgr_suite.formats.tables import IsColumn, Table, peek_tables, read_tables
from xgr_suite.records import Json
from xgr_suite.settings import Settings

_OUTCOMES = ("final", "finalstep", "valid", "outcome", "reverts", "refused", "want")
_PLACEHOLDER = re.compile(r"\$\{?(\w[\w-]*(?:\.[\w-]+)?)")


def read_rows(document: Place, defined: Container[str]) -> list[Json]:
    """The rows of `cases`, written in place or in the file that it names.

    A header may differ in case from the `$name` that uses it, unless that name is `defined`.
    """
    place = document.at("cases")
    rows = place.data
    if isinstance(rows, str):
        names = _names(document)
        tables, _ = _tables(document, defined, read_tables)
        rows = [row for table in tables for row in _values(table, names)]
    if not isinstance(rows, list) or not rows:
        raise place.error("the table has no rows", "Add a row, or remove `cases`.")
    return rows


def review_columns(
    document: Place, settings: Settings, mapping: Mapping[str, str], notify: Notify
) -> None:
    """Names what no `$name` uses, and refuses it where it is misspelt or looks like a check."""
    data, names = document.data, _names(document)
    defined = {*(data.get("actors") or [DEFAULT_ALIAS]), *settings.variables}
    defined |= {*(data.get("variables") or ()), *(data.get("contracts") or ())}
    if isinstance(data["cases"], str):
        tables, others = _tables(document, defined, peek_tables)
    else:
        keys = list(dict.fromkeys(key for row in data["cases"] for key in row))
        tables, others = [Table(document.file, "", headers=keys)], []
    for table in tables:
        unused = {
            column: header
            for column, header in enumerate(table.headers)
            if header and header not in names and not headers.is_ignored(header, mapping)
        }
        for column, header in unused.items():
            # A name that no column gives is an actor or a variable, which would stand in unseen.
            absent = [n for n in names - {*table.headers, "case"} if n.lower() != header.lower()]
            hint = f"Use it as ${header} in a step."
            if error := headers.refusal(table, column, absent, hint, _OUTCOMES):
                if table.file == document.file:
                    error.place = str(document.at("cases").find(header))
                if name := headers.misspelt(header, [n for n in absent if n not in defined]):
                    # Either of the two may be the typo, but only the name is sure to be unknown.
                    remedy = f"Did you mean '${header}'? If not, correct that header: {error.place}"
                    raise _use_of(name, document).error(f"unknown name ${name}", remedy)
                raise error
        for notice in headers.unread_notices(str(table), unused.values(), of_a_suite=False):
            notify(notice)
    for table in others:
        if not all(headers.is_ignored(header, mapping) for header in table.headers if header):
            message = f"left out, since {document.file} uses none of its columns"
            notify(Notice(str(table), message, is_warning=len(table.headers) > 1))


def _names(document: Place) -> set[str]:
    rest = {key: value for key, value in document.data.items() if key != "cases"}
    return {"case", *(name for text in _texts(rest) for name in _PLACEHOLDER.findall(text))}


def _use_of(name: str, document: Place) -> Place:
    texts = (text for text in _texts(document.data) if name in _PLACEHOLDER.findall(text))
    return document.find(next(texts))


def _texts(value: Any) -> Iterator[str]:
    """Keys too, since a column may stand for one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item)


def _tables(
    document: Place, defined: Container[str], read: Callable[[Path, IsColumn], list[Table]]
) -> tuple[list[Table], list[Table]]:
    """Those with cases, each header spelt as its `$name` is; and a workbook's sheets of notes."""
    place, names = document.at("cases"), _names(document)
    path = place.file.parent / place.data.replace("\\", "/")
    if not path.is_file():
        raise place.error(f"there is no file {path}", "Paths start from the scenario's folder.")
    spellings = {name.casefold(): name for name in sorted(names) if name not in defined}
    tables = read(path, lambda header: header in names or header.casefold() in spellings)
    for table in tables:
        unmet = {key: name for key, name in spellings.items() if name not in table.headers}
        table.headers[:] = [
            header if header in names else unmet.pop(header.casefold(), header)
            for header in table.headers
        ]
    used = [table for table in tables if not names.isdisjoint(table.headers)] or tables[:1]
    return used, [table for table in tables if all(table is not other for other in used)]


def _values(table: Table, names: Container[str]) -> Iterator[Json]:
    for row in table.above:
        if sum(cell in names for cell in row.cells) > 1:
            problem = f"this is a header, and so is row {table.header_row}"
            raise table.error(row.number, None, problem, "Give each table its own sheet.")
    headless = headers.headless_columns(table)
    columns = {header: n for n, header in enumerate(table.headers) if header in names}
    for row in table.rows:
        if row.error:
            raise row.error
        headers.refuse_headless(table, row, headless)
    values = column_values(table, columns.values())
    for index in range(len(table.rows)):
        # The unused columns are there to be suggested for a misspelt `$name`.
        yield {h: values[columns[h]][index] if h in columns else None for h in table.headers if h}

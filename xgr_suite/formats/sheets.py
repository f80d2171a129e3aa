"""Agent suites: CSV files, workbooks and YAML files whose rows are conversations."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from xgr_suite.errors import BadInputError, nearest
from xgr_suite.formats.cases import BrokenCase, Case, ConversationCase
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.sheets_columns import Layout, column_named
from xgr_suite.formats.sheets_rows import read_row, short_title, switched_off, tell_apart
from xgr_suite.formats.sheets_suite import Suite, file_named, read_suite
from xgr_suite.formats.tables import TABLE_SUFFIXES, Row, read_tables
from xgr_suite.settings import Settings

EXPORT_MARK = "caseId"
"""A column of every export that is no suite, so that a folder's run passes over them."""


def is_suite(data: Any) -> bool:
    """A misspelt `conversations` counts too, or the suite would vanish from a folder's run."""
    if not isinstance(data, dict) or "kind" in data or "steps" in data:
        return False
    return any(key.startswith("con") and nearest(key, ["conversations"], 0.85) for key in data)


def sheet_cases(path: Path, is_named: bool, settings: Settings) -> list[Case]:
    """A table that was only found in a folder may be anything, and then has no cases."""

    def read() -> Iterator[Case]:
        suite = read_suite(settings, path.parent)
        return _sheet_rows(path, suite, path, is_named)

    return _collected(path, read)


def suite_cases(document: Place, settings: Settings) -> list[Case]:
    def read() -> Iterator[Case]:
        suite = read_suite(settings, document.file.parent, document)
        rows = document.at("conversations")
        if isinstance(rows.data, str):
            return _sheet_rows(file_named(rows), suite, document.file, True)
        if not rows.data:
            raise rows.error(
                "the suite has no rows", "Add one, as in {input: Hi, expected: hello}."
            )
        return (_yaml_row(row, suite) for row in rows.each())

    return _collected(document.file, read)


def sheet_behind(path: Path, settings: Settings) -> list[Layout]:
    """The tables of a suite, which is a sheet or a YAML file that names one."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _layouts(path, read_suite(settings, path.parent))
    document = read_document(path)
    if not is_suite(document.data) or not isinstance(document.at("conversations").data, str):
        raise document.error("this suite is not kept in a sheet", "Export a snapshot instead.")
    suite = read_suite(settings, path.parent, document)
    return _layouts(file_named(document.at("conversations")), suite)


def _layouts(path: Path, suite: Suite) -> list[Layout]:
    tables = read_tables(path, lambda header: column_named(header, suite.columns) is not None)
    return [Layout(table, suite.columns) for table in tables]


def _collected(file: Path, read: Callable[[], Iterable[Case]]) -> list[Case]:
    try:
        cases = list(read())
    except BadInputError as error:
        return [BrokenCase(title=file.name, file=file, error=error, is_whole_file=True)]
    tell_apart([case for case in cases if isinstance(case, ConversationCase)])
    return cases


def _sheet_rows(path: Path, suite: Suite, file: Path, is_named: bool) -> Iterator[Case]:
    layouts = _layouts(path, suite)
    if not is_named and not any(map(_looks_like_a_suite, layouts)):
        return
    for layout in layouts:
        # A workbook may also hold sheets of notes, but one with expectations is no such sheet.
        if layout.has_input or len(layouts) == 1 or "expected" in layout.names:
            layout.refuse_near_misses()
            if not layout.has_input:
                raise _no_input(layout.table.place(layout.table.header_row))
    if not (layouts := [layout for layout in layouts if layout.has_input]):
        raise _no_input(str(path))
    if not any(layout.table.rows for layout in layouts):
        raise BadInputError("the sheet has no rows", place=str(path), remedy="Add one.")
    for layout in layouts:
        yield from map(partial(_sheet_row, layout, suite, file), layout.table.rows)


def _looks_like_a_suite(layout: Layout) -> bool:
    telling = layout.names & {"input", "turns", "expected", "evaluator", "execute", "expect"}
    is_telling = len(telling) > 1 or "turns" in telling or "expectedTools" in layout.names
    is_misspelt = layout.has_input and any(
        nearest(header, ["expected", "expectedResponses"], 0.75) for header in layout.table.headers
    )
    return (is_telling or is_misspelt) and EXPORT_MARK not in layout.table.headers


def _no_input(place: str) -> BadInputError:
    remedy = "Call it `input`, or map your header under [sheets.columns] in xgr-suite.toml."
    return BadInputError("no column holds what the user says", place=place, remedy=remedy)


def _sheet_row(layout: Layout, suite: Suite, file: Path, row: Row) -> Case:
    try:
        return read_row(layout.place(row), suite, file)
    except BadInputError as error:
        said, title, given_id = (layout.cell(row, name) for name in ("input", "title", "id"))
        if layout.is_off(row):
            return switched_off(file, said, title, given_id)
        title = short_title(title or said) or f"row {row.number}"
        return BrokenCase(id=given_id, title=title, file=file, error=error)


def _yaml_row(place: Place, suite: Suite) -> Case:
    try:
        return read_row(place, suite, place.file)
    except BadInputError as error:
        row = place.data if isinstance(place.data, dict) else {}
        said, title, given_id = (str(row.get(key) or "") for key in ("input", "title", "id"))
        if row.get("execute") is False:
            return switched_off(place.file, said, title, given_id)
        title = short_title(title or said) or place.file.name
        return BrokenCase(id=given_id, title=title, file=place.file, error=error)

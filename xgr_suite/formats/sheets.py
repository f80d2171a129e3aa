"""Agent suites: CSV files, workbooks and YAML files whose rows are conversations."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from xgr_suite.errors import BadInputError, nearest
from xgr_suite.formats.cases import BrokenCase, Case, ConversationCase
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.notices import Notice, Notify, unheard
from xgr_suite.formats.sheets_columns import COLUMNS, SPELLINGS, is_column, read_mapping
from xgr_suite.formats.sheets_headers import looks_like_a_check, misspelt
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.formats.sheets_rows import read_row, short_title, switched_off, tell_apart
from xgr_suite.formats.sheets_suite import Suite, file_named, read_suite
from xgr_suite.formats.sniffing import is_suite
from xgr_suite.formats.tables import (
    TABLE_SUFFIXES,
    Row,
    Table,
    find_faults,
    open_tables,
    peek_tables,
    read_tables,
)
from xgr_suite.secrets import secrets_in
from xgr_suite.settings import SETTINGS_FILE, Settings

EXPORT_MARK = "caseId"
"""The first column of every export that is no suite."""
_EXPORTS = ([EXPORT_MARK, "file", "number", "title"], [EXPORT_MARK, "thread", "request", "turn"])
# Any table may have these, so they do not make it a suite.
_COMMON = {"id", "title", "input", "context", "goal", "channel", "testType"}
# Nor do these, unless it has an input.
_COMMON_WITHOUT_INPUT = _COMMON | {
    *("expected", "execute", "evaluator", "criteria", "requirements", "contains", "repeats"),
    *("faults", "retrieval", "threadCount", "caseSensitive", "maxWords", "maxLatencyMs"),
}
_INPUTS = next((column.name, *column.aliases) for column in COLUMNS if column.name == "input")
_NO_INPUT = "no column holds what the user says"
_NAME_THE_INPUT = "Call it `input`, or map your header under [sheets.columns] in xgr-suite.toml."


def sheet_cases(
    path: Path, is_named: bool, settings: Settings, notify: Notify = unheard
) -> list[Case] | None:
    """A table that was only found in a folder may be anything. None if it is plainly no suite."""
    is_unrelated = False

    def read() -> Iterable[Case]:
        nonlocal is_unrelated
        if not is_named:
            mapping = project_mapping(settings)
            tables = peek_tables(path, partial(is_column, mapping=mapping))
            layouts = [Layout(t, mapping) for t in tables if t.headers[:4] not in _EXPORTS]
            if not any(_is_meant_as_a_suite(layout, mapping) for layout in layouts):
                doubts = [notice for layout in layouts if (notice := _doubt(layout))]
                is_unrelated = bool(layouts) and not doubts
                for notice in doubts[:1]:
                    notify(notice)
                return ()
        return _sheet_rows(path, read_suite(settings, path.parent), path, notify)

    cases = _collected(path, read)
    return None if is_unrelated else cases


def project_mapping(settings: Settings) -> dict[str, str]:
    file = settings.root / SETTINGS_FILE
    place = Place(file, settings.sheets.columns, locate=lambda _: f"{file} (sheets.columns)")
    return read_mapping(place)


def suite_cases(document: Place, settings: Settings, notify: Notify = unheard) -> list[Case]:
    def read() -> Iterator[Case]:
        suite = read_suite(settings, document.file.parent, document)
        rows = document.at("conversations")
        if isinstance(rows.data, str):
            return _sheet_rows(file_named(rows), suite, document.file, notify)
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
    tables = read_tables(path, partial(is_column, mapping=suite.columns))
    return [Layout(table, suite.columns) for table in tables]


def _collected(file: Path, read: Callable[[], Iterable[Case]]) -> list[Case]:
    try:
        cases = list(read())
    except BadInputError as error:
        return [BrokenCase(title=file.name, file=file, error=error, is_whole_file=True)]
    tell_apart([case for case in cases if isinstance(case, ConversationCase)])
    return cases


def _sheet_rows(path: Path, suite: Suite, file: Path, notify: Notify) -> Iterator[Case]:
    is_known = partial(is_column, mapping=suite.columns)
    tables = open_tables(path, is_known)
    layouts: list[Layout] = []
    errors: list[tuple[Table, BadInputError]] = []
    for table in tables:
        layout = Layout(table, suite.columns)
        try:
            find_faults(table, is_known)
            _require_readable(layout, is_alone=not tables[1:])
            layouts.append(layout)
        except BadInputError as error:
            errors.append((table, error))
    if not any(layout.table.rows for layout in layouts if layout.has_input):
        if errors:
            raise errors[0][1]
        if not any(layout.has_input for layout in layouts):
            raise BadInputError(_NO_INPUT, place=str(path), remedy=_NAME_THE_INPUT)
        raise BadInputError("the sheet has no rows", place=str(path), remedy="Add one.")
    for layout in layouts:
        table = layout.table
        if layout.has_input:
            for notice in layout.notices():
                notify(notice)
            yield from map(partial(_sheet_row, layout, suite, file), table.rows)
        elif layout.unread or layout.names:
            is_table = bool(table.rows) and sum(map(bool, table.headers)) > 1
            remedy = 'If it holds only notes, map its headers to "ignore" under [sheets.columns].'
            notify(Notice(str(table), f"left out, since {_NO_INPUT}", remedy, is_table))
    for table, problem in errors:
        # Like an unreadable file, such a sheet might hold any case that a filter asks for.
        yield BrokenCase(title=f"sheet {table.sheet}", file=file, error=problem, is_whole_file=True)


def _require_readable(layout: Layout, is_alone: bool) -> None:
    if layout.has_input:
        layout.refuse_lost_checks()
    # A workbook may also hold sheets of notes, but one with expectations is no such sheet.
    elif is_alone or _doubt(layout) or _is_meant_as_a_suite(layout, layout.mapping):
        raise _no_input(layout)


def _is_meant_as_a_suite(layout: Layout, mapping: dict[str, str]) -> bool:
    """Also if its header is broken, so that it becomes an error instead of vanishing."""
    names = [header for header in layout.table.headers if header]
    if len(names) == 1 and not layout.names:  # a stray quote, or a separator that we do not know
        words = re.findall(r"\w+", names[0].partition("\n")[0])
        pieces = Layout(Table(layout.table.file, "", headers=words), mapping)
        return 2 * len(pieces.names) >= len(words) and len(pieces.names) > 1 and pieces.has_input
    if layout.has_only_a_message:
        return bool(layout.names - _COMMON - {"execute"})
    return _has_both_sides(layout) or bool(layout.names - _COMMON_WITHOUT_INPUT)


def _has_both_sides(layout: Layout) -> bool:
    """Something to say and something to check, however they are spelt."""
    unread = layout.unread.values()
    says = layout.has_input or any(nearest(header, _INPUTS, 0.8) for header in unread)
    checks = [name for name in SPELLINGS if name not in _INPUTS and name not in _COMMON]
    return says and bool(
        layout.names - _COMMON
        or any(looks_like_a_check(header) or misspelt(header, checks) for header in unread)
        or any(nearest(header, ["expected", "expectedResponses"], 0.75) for header in unread)
    )


def _doubt(layout: Layout) -> Notice | None:
    """For a table that has only one side of a suite."""
    if layout.has_input and not layout.has_only_a_message:
        problem = "no column holds a check"
        remedy = (
            "To run it, add `expected` or name the file; to hide it, start its name with a dot."
        )
    elif "expected" in layout.names:
        problem, remedy = _NO_INPUT, _NAME_THE_INPUT
    else:
        return None
    return Notice(str(layout.table), f"left out, since {problem}", remedy)


def _no_input(layout: Layout) -> BadInputError:
    table = layout.table
    for index, header in layout.unread.items():
        if near := nearest(header, _INPUTS, 0.8):
            return table.error(table.header_row, index, "unknown column", f"Did you mean {near!r}?")
    return table.error(table.header_row, None, _NO_INPUT, _NAME_THE_INPUT)


def _sheet_row(layout: Layout, suite: Suite, file: Path, row: Row) -> Case:
    try:
        case = read_row(layout.place(row), suite, file)
    except BadInputError as error:
        said, title, given_id = (layout.cell(row, name) for name in ("input", "title", "id"))
        if layout.is_off(row):
            return switched_off(file, said, title, given_id)
        title = short_title(title or said) or f"row {row.number}"
        return BrokenCase(id=given_id, title=title, file=file, error=error)
    if unread := {name: row.cells[n] for n, name in layout.unread.items() if n < len(row.cells)}:
        case.secrets = frozenset(secrets_in(unread))
    return case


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

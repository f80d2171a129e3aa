"""Switching rows on, with the rest of their file left as it is."""

from collections.abc import Sequence
from copy import deepcopy
from fnmatch import fnmatchcase

from xgr_suite.authoring.yaml_text import reading
from xgr_suite.files import read_text, rewrite_text
from xgr_suite.formats import yaml_data
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.formats.documents import read_document
from xgr_suite.formats.sheets_columns import column_named
from xgr_suite.studio.csv_files import CsvFile
from xgr_suite.studio.suites import ROWS, SuiteFile


def enable(file: SuiteFile, names: Sequence[str]) -> list[ConversationCase]:
    """A name is a pattern for ids, a title or a number. If one row is unfinished, none changes."""
    cases, numbers = file.cases(), set[int]()
    for name in names:
        matches = [case for case in cases if fnmatchcase(case.id, name)] or [file.case(name)]
        numbers.update(case.number for case in matches)
    if chosen := [case for case in cases if case.number in numbers and not case.is_on]:
        file.require_writable("Set `execute` to YES in your spreadsheet.")
        file.written(chosen)
        (_in_a_sheet if file.sheet else _in_yaml)(file, [case.number - 1 for case in chosen])
    return chosen


def _in_a_sheet(file: SuiteFile, indexes: Sequence[int]) -> None:
    rows = file.sheet_rows()
    table = rows[0][0].table
    text = CsvFile(table)
    for position, header in enumerate(table.headers):
        if (column := column_named(header, file.suite.columns)) and column.name == "execute":
            for index in indexes:
                text.records[rows[index][1].number - 1][position] = "YES"
    text.write(table.file)


def _in_yaml(file: SuiteFile, indexes: Sequence[int]) -> None:
    document, text = read_document(file.path), read_text(file.path)
    root = yaml_data.compose(text)
    rows = [row for key, listed in root.value if key.value == ROWS for row in listed.value]
    wanted = deepcopy(document.data)
    for index in reversed(indexes):  # from the end, so that earlier positions stay true
        wanted[ROWS][index] = wanted[ROWS][index] | {"execute": True}
        for key, value in rows[index].value if rows else ():
            if key.value == "execute":
                text = f"{text[: value.start_mark.index]}true{text[value.end_mark.index :]}"
    if reading(text, file.path) != wanted:
        problem = "these rows share their `execute` through an anchor or a merge"
        raise document.at(ROWS, indexes[0]).error(problem, "Set it to true by hand.")
    rewrite_text(file.path, text)

"""A suite's file, to read rows from as they are written, and to add rows to without loss."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from xgr_suite.authoring.yaml_text import append_steps, steps_text, yaml_text
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.files import write_text
from xgr_suite.formats.cases import BrokenCase, ConversationCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.documents import YAML_SUFFIXES, Place, read_document
from xgr_suite.formats.sheets import is_suite, sheet_behind
from xgr_suite.formats.sheets_columns import column_named
from xgr_suite.formats.sheets_rows import read_row
from xgr_suite.formats.sheets_suite import file_named, read_suite
from xgr_suite.formats.tables import TABLE_SUFFIXES
from xgr_suite.records import Json
from xgr_suite.results.exports import write_sheets
from xgr_suite.settings import Settings
from xgr_suite.studio.csv_files import CsvFile

_ROWS = "conversations"


class SuiteFile:
    """The file need not exist yet. `options` are what a new YAML file will start with."""

    def __init__(self, path: Path, settings: Settings, options: Json | None = None) -> None:
        self.path, self.settings = path, settings
        self._is_yaml = path.suffix.lower() in YAML_SUFFIXES
        if not self._is_yaml and path.suffix.lower() not in TABLE_SUFFIXES:
            remedy = "Name a .yaml, .csv or .xlsx file."
            raise BadInputError("this is not an agent suite", place=str(path), remedy=remedy)
        self._options = {key: value for key, value in (options or {}).items() if value}
        # Paths in a suite start from its folder, and `missing/../stubs.json` does not resolve.
        if self._options.get("sandbox") and not path.parent.is_dir():
            raise BadInputError("there is no such folder", place=str(path), remedy="Create it.")
        self.suite = read_suite(settings, path.parent, self._document())

    def _document(self) -> Place | None:
        if not self._is_yaml:
            return None
        if not self.path.exists():
            return Place(self.path, self._options | {_ROWS: []})
        if not is_suite((document := read_document(self.path)).data):
            raise document.error("this is not an agent suite", f"It needs the key `{_ROWS}`.")
        return document

    def beside(self, path: Path) -> "SuiteFile":
        """Another suite, which takes over this one's options if it is new."""
        document = self._document()
        options: Json = (document.data if document else {}) | {"title": "", _ROWS: []}
        for key in ("sandbox", "intents"):
            if isinstance(options.get(key), str):
                options[key] = seen_from(path, self.path.parent / options[key])
        return SuiteFile(path, self.settings, options)

    @property
    def sheet(self) -> Path | None:
        """The table that holds its rows, if one does."""
        if (document := self._document()) is None:
            return self.path
        rows = document.at(_ROWS)
        return file_named(rows) if isinstance(rows.data, str) else None

    def cases(self) -> list[ConversationCase]:
        """Raises for the first row that cannot be read."""
        document = self._document()
        if self.path.exists() and document and document.data[_ROWS] == []:
            return []
        cases = load_cases([self.path], self.settings)
        for case in cases:
            if isinstance(case, BrokenCase):
                raise case.error
        return [case for case in cases if isinstance(case, ConversationCase)]

    def ids(self) -> set[str]:
        return {case.id for case in self.cases()} if self.path.exists() else set()

    def row(self, name: str) -> tuple[ConversationCase, Json]:
        """A row by its id, title or number, and how it is written."""
        cases = self.cases()
        named = (case for case in cases if name in (case.id, case.title))
        numbered = (case for case in cases if name == str(case.number))
        if (case := next(named, None) or next(numbered, None)) is None:
            remedy = f"{suggest(name, (case.id for case in cases))} Its number will do too."
            raise BadInputError(f"there is no row {name!r}", place=str(self.path), remedy=remedy)
        if (document := self._document()) and not self.sheet:
            place = document.at(_ROWS, case.number - 1)
        else:
            layouts = [one for one in sheet_behind(self.path, self.settings) if one.has_input]
            layout, row = [(one, row) for one in layouts for row in one.table.rows][case.number - 1]
            place = layout.place(row)
        read_row(place, self.suite, self.path)  # one that is switched off may be unfinished
        return case, dict(place.data)

    def read(self, row: Json) -> ConversationCase:
        """What `row` would be as a row of this suite."""
        place = Place(self.path, row, locate=lambda _: f"{self.path} (the new row)")
        return read_row(place, self.suite, self.path)

    def require_writable(self) -> None:
        sheet = self.sheet
        if sheet and sheet.suffix.lower() == ".xlsx" and sheet.exists():
            problem = "adding to a workbook would lose its formats and formulas"
            remedy = "Write to a new file, then join the two with: xgr-suite agent merge"
            raise BadInputError(problem, place=str(sheet), remedy=remedy)

    def add(self, rows: Sequence[Json]) -> None:
        """Comments, other rows and the user's own columns stay as they are."""
        self.require_writable()
        sheet, document = self.sheet, self._document()
        if sheet and sheet.exists():
            self._add_to_csv(sheet, rows)
        elif sheet:
            names = list(dict.fromkeys(key for row in rows for key in row))
            cells = [[cell_text(row.get(name)) for name in names] for row in rows]
            write_sheets(sheet, [("Suite", [names, *cells])])
        elif document and self.path.exists():
            append_steps(document, list(rows), _ROWS)
        else:
            write_text(self.path, f"{yaml_text(self._options)}{_ROWS}:\n{steps_text([*rows], 2)}")

    def _add_to_csv(self, sheet: Path, rows: Sequence[Json]) -> None:
        [layout] = sheet_behind(self.path, self.settings)
        headers = {
            column.name: header
            for header in reversed(layout.table.headers)
            if (column := column_named(header, self.suite.columns))
        }
        file = CsvFile(layout.table)
        file.append([{headers.get(k, k): cell_text(v) for k, v in row.items()} for row in rows])
        file.write(sheet)


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return "YES" if value else "NO"
    if isinstance(value, dict | list):
        return to_json(value).decode()
    return "" if value is None else str(value)


def seen_from(suite: Path, file: Path) -> str:
    """How a suite names another file."""
    return Path(os.path.relpath(file, suite.parent)).as_posix()

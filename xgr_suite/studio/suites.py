"""A suite's file, to read rows from as they are written, and to add rows to without loss."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from xgr_suite.authoring.drafts import relative
from xgr_suite.authoring.yaml_text import append_steps, steps_text, yaml_text
from xgr_suite.checks.conversation_expectations import digest
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import is_stream, read_bytes, require_outputs, write_text
from xgr_suite.formats.cases import BrokenCase, ConversationCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.documents import YAML_SUFFIXES, Place, read_document
from xgr_suite.formats.secrecy import masker_of_run
from xgr_suite.formats.sheets import sheet_behind
from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.formats.sheets_rows import read_row
from xgr_suite.formats.sheets_suite import file_named, read_suite
from xgr_suite.formats.sniffing import is_suite
from xgr_suite.formats.tables import TABLE_SUFFIXES, Row
from xgr_suite.records import Json
from xgr_suite.results.exports import write_sheets
from xgr_suite.secrets import Masker, masker_of, without_secrets
from xgr_suite.settings import Settings
from xgr_suite.studio.csv_files import CsvFile

ROWS = "conversations"
_MERGE_IT = "Write to a new file, then join the two with: xgr-suite agent merge"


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
        self._parsed: tuple[bytes, Place] | None = None
        self.suite = read_suite(settings, path.parent, self._document())

    def _document(self) -> Place | None:
        if not self._is_yaml:
            return None
        if not self.path.exists():
            return Place(self.path, self._options | {ROWS: []})
        # Parsing is slow, and a playground's file may be edited while it is open.
        content = read_bytes(self.path)
        if not self._parsed or self._parsed[0] != content:
            self._parsed = content, read_document(self.path)
        if not is_suite((document := self._parsed[1]).data):
            raise document.error("this is not an agent suite", f"It needs the key `{ROWS}`.")
        return document

    def beside(self, path: Path) -> "SuiteFile":
        """Another suite, which takes over this one's options if it is new."""
        if self._is_yaml and path.suffix.lower() not in YAML_SUFFIXES:
            problem = f"a sheet cannot hold the options of {self.path}"
            raise BadInputError(problem, place=str(path), remedy="Name a .yaml file.")
        document = self._document()
        options: Json = (document.data if document else {}) | {"title": "", ROWS: []}
        for key in ("sandbox", "intents", "campaign"):
            if isinstance(options.get(key), str):
                options[key] = relative(self.path.parent / options[key], path.parent)
        return SuiteFile(path, self.settings, options)

    @property
    def sheet(self) -> Path | None:
        """The table that holds its rows, if one does."""
        if (document := self._document()) is None:
            return self.path
        rows = document.at(ROWS)
        return file_named(rows) if isinstance(rows.data, str) else None

    def cases(self) -> list[ConversationCase]:
        """Raises for the first row that cannot be read."""
        document = self._document()
        self.require_present()
        if document and document.data.get(ROWS) == []:
            return []
        cases = load_cases([self.path], self.settings)
        for case in cases:
            if isinstance(case, BrokenCase) and not (case.is_whole_file and self._is_only_header()):
                raise case.error
        return [case for case in cases if isinstance(case, ConversationCase)]

    def require_present(self) -> None:
        if not self.path.is_file():
            remedy = "Check the path."
            raise BadInputError("there is no such file", place=str(self.path), remedy=remedy)

    def _is_only_header(self) -> bool:
        layouts = sheet_behind(self.path, self.settings) if self.sheet else []
        return any(one.has_input for one in layouts) and not self.sheet_rows()

    def sheet_rows(self) -> list[tuple[Layout, Row]]:
        """In the order of its cases."""
        layouts = [one for one in sheet_behind(self.path, self.settings) if one.has_input]
        return [(layout, row) for layout in layouts for row in layout.table.rows]

    def ids(self) -> set[str]:
        return {case.id for case in self.cases()} if self.path.exists() else set()

    def written(self, cases: Sequence[ConversationCase]) -> list[Json]:
        """Those of its rows, in the shape that a YAML suite gives them."""
        if (document := self._document()) and not self.sheet:
            places = [document.at(ROWS, case.number - 1) for case in cases]
        else:
            rows = self.sheet_rows()
            places = [layout.place(row) for layout, row in (rows[c.number - 1] for c in cases)]
        for case, place in zip(cases, places, strict=True):
            if not case.is_on:  # it may be unfinished
                read_row(place, self.suite, self.path)
        return [place.data for place in places]

    def shareable(self) -> list[tuple[ConversationCase, Json, Masker]]:
        """The rows that are on, each with its context but for secrets, and what masks those."""
        if not (cases := [case for case in self.cases() if case.is_on]):
            remedy = "Switch some on with: xgr-suite agent enable"
            raise BadInputError("no row is enabled", place=str(self.path), remedy=remedy)
        shared = masker_of_run([], self.settings).secrets
        maskers = (masker_of(shared | case.secrets) for case in cases)
        return [
            (c, without_secrets(c.dialog.context), m) for c, m in zip(cases, maskers, strict=True)
        ]

    def case(self, name: str) -> ConversationCase:
        """By its id, title or number."""
        cases = self.cases()
        named = (case for case in cases if name in (case.id, case.title))
        numbered = (case for case in cases if name == str(case.number))
        if (case := next(named, None) or next(numbered, None)) is None:
            remedy = f"{suggest(name, (case.id for case in cases))} Its number will do too."
            raise BadInputError(f"there is no row {name!r}", place=str(self.path), remedy=remedy)
        return case

    def read(self, row: Json) -> ConversationCase:
        """What `row` would be as a row of this suite."""
        place = Place(self.path, row, locate=lambda _: f"{self.path} (the new row)")
        return read_row(place, self.suite, self.path)

    def require_writable(self, remedy: str = _MERGE_IT) -> None:
        sheet = self.sheet
        if sheet and sheet.suffix.lower() == ".xlsx" and sheet.exists():
            problem = "changing a workbook would lose its formats and formulas"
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
            write_sheets(sheet, [("Suite", [names, *cells])], FileKind.NONE)
        elif document and self.path.exists():
            append_steps(document, list(rows), ROWS)
        else:
            text = f"{yaml_text(self._options)}{ROWS}:\n{steps_text([*rows], 2)}"
            write_text(self.path, text, FileKind.NONE)

    def add_new(self, rows: Sequence[Json]) -> list[Json]:
        """Leaves out rows whose id it has, so that doing so again undoes nobody's edits."""
        known = self.ids()
        if new := list({row["id"]: row for row in rows if row["id"] not in known}.values()):
            # One with nothing to say yet is for a person to finish. Any other must be ready to run.
            for row in (row for row in new if row.get("input") != ""):
                self.read(row)
            self.add(new)
        return new

    def _add_to_csv(self, sheet: Path, rows: Sequence[Json]) -> None:
        [layout] = sheet_behind(self.path, self.settings)
        own = {
            squeezed(h): h for h in layout.table.headers if squeezed(h) not in self.suite.columns
        }
        headers = own | {
            squeezed(column.name): header
            for header, column in reversed(
                list(zip(layout.table.headers, layout.roles, strict=True))
            )
            if column
        }
        file = CsvFile(layout.table)
        file.append(
            [{headers.get(squeezed(k), k): cell_text(v) for k, v in r.items()} for r in rows]
        )
        file.write(sheet)


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return "YES" if value else "NO"
    if isinstance(value, dict | list):
        return to_json(value).decode()
    return "" if value is None else str(value)


def slug(text: str) -> str:
    """For a row's id."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:60].strip("-") or digest(text)


def require_new(path: Path, kind: FileKind, force: bool, inputs: Iterable[Path] = ()) -> None:
    """For a file that its user goes on to edit. Even `force` replaces only one of its kind."""
    require_outputs((path, kind), inputs=inputs)
    if path.exists() and not (force or is_stream(path)):
        remedy = "Choose another name, or pass --force to replace it."
        raise BadInputError("this file exists", place=str(path), remedy=remedy)


def require_new_yaml(path: Path, kind: FileKind, force: bool, inputs: Iterable[Path] = ()) -> None:
    if path.suffix.lower() not in YAML_SUFFIXES:
        raise BadInputError("this will be a YAML file", place=str(path), remedy="End it in .yaml.")
    require_new(path, kind, force, inputs)

"""The cells of an .xlsx workbook, with their formats, formulas and merges.

Libraries give either no formats, or no word of a formula's missing value, or a dense grid that one
far cell blows up. So the sheets' XML is read here, a row at a time, keeping only filled cells.
"""

import io
import math
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse, parse

from xgr_suite.errors import BadInputError
from xgr_suite.files import MAX_FILE_BYTES, read_bytes
from xgr_suite.formats import number_formats as formats
from xgr_suite.formats.cells import BadCell, NumberCell

_ESCAPE = re.compile("_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")
_DAYS_TO_1904 = 1462
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, ParseError, EOFError, OSError),
    *(LookupError, ValueError, RuntimeError, OverflowError),
)
# Excel records no regional settings, but it names the kind of its sheets in its own language.
# In these, numbers are written as in English.
_DECIMAL_POINT_WORDS = ("Worksheets", "ワークシート", "工作表", "워크시트")


@dataclass(slots=True)
class Grid:
    """One sheet. Rows count from 1 and columns from 0."""

    name: str
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    merges: list[tuple[int, int, int]] = field(default_factory=list)
    """The column, first row and last row of each merged cell."""


def read_grids(path: Path, max_rows: int | None = None) -> list[Grid]:
    data = io.BytesIO(read_bytes(path))
    try:
        archive = zipfile.ZipFile(data)
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            problem = f"the workbook unpacks to more than {MAX_FILE_BYTES // 2**20} MB"
            raise BadInputError(problem, place=str(path), remedy="Split it into smaller files.")
        book = _Workbook(archive)
        return [book.grid(name, part, max_rows) for name, part in book.sheets]
    except _DAMAGE:
        remedy = "Save it again as .xlsx, with no password."
        raise BadInputError("this is not a workbook", place=str(path), remedy=remedy) from None


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index > 25 else "") + chr(65 + index % 26)


@lru_cache(maxsize=2**14)
def _column_index(letters: str) -> int:
    return ord(letters[-1]) - 65 + (26 * (_column_index(letters[:-1]) + 1) if letters[1:] else 0)


class _Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._parts = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        main = dict(self._links("").values())["officeDocument"]
        book, links = self._xml(main), self._links(main)
        self._space = book.tag.removesuffix("workbook")
        self._t, self._r, self._v, self._f, self._is = (
            self._space + tag for tag in ("t", "r", "v", "f", "is")
        )
        self.sheets = [
            (sheet.attrib["name"], links[link][1])
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and links[link][0] == "worksheet"
        ]
        self._is_1904 = _is_set(book.find("{*}workbookPr"), "date1904")
        self._is_uncalculated = _is_set(book.find("{*}calcPr"), "fullCalcOnLoad")
        parts = {kind: part for kind, part in links.values() if part in self._parts}
        self._strings = self._shared(parts["sharedStrings"]) if "sharedStrings" in parts else []
        self._codes = _format_codes(self._xml(parts["styles"])) if "styles" in parts else {}
        self._is_english = True
        if "docprops/app.xml" in self._parts:
            word = self._xml("docprops/app.xml").findtext("{*}HeadingPairs//{*}lpstr")
            self._is_english = not word or word in _DECIMAL_POINT_WORDS

    def _xml(self, part: str) -> Element:
        with self._archive.open(self._parts[part]) as file:
            return parse(file).getroot()

    def _elements(self, part: str) -> Iterator[Element]:
        with self._archive.open(self._parts[part]) as file:
            for _, element in iterparse(file):
                yield element

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the name of each part that `part` refers to."""
        folder, name = posixpath.split(part)
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
                .lstrip("/")
                .lower(),
            )
            for link in self._xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def _shared(self, part: str) -> list[str]:
        return [self._text(item) for item in self._xml(part)]

    def _text(self, item: Element) -> str:
        """Its runs of rich text joined, without the phonetic guide."""
        text = item.findtext(self._t) or ""
        for run in item.findall(self._r):
            text += run.findtext(self._t) or ""
        return _unescaped(text)

    def grid(self, name: str, part: str, max_rows: int | None) -> Grid:
        grid, number = Grid(name), 0
        row_tag, merge_tag = f"{self._space}row", f"{self._space}mergeCell"
        for element in self._elements(part):
            if element.tag == row_tag:
                number = int(element.get("r") or number + 1)
                if cells := self._cells(element):
                    grid.rows[number] = cells
                element.clear()
                if len(grid.rows) == max_rows:
                    break
            elif element.tag == merge_tag:
                corners = _REFERENCE.findall(element.attrib["ref"])
                (letters, first), (_, last) = corners[0], corners[-1]
                grid.merges.append((_column_index(letters), int(first), int(last)))
        return grid

    def _cells(self, row: Element) -> dict[int, str]:
        cells, column = {}, -1
        for cell in row:
            reference = cell.get("r")
            column = _column_index(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell) and (value := self._value(cell)):
                cells[column] = value
        return cells

    def _value(self, cell: Element) -> str:
        kind, value = cell.get("t"), cell.findtext(self._v)
        if kind == "s":
            return self._strings[int(value)] if value else ""
        if (inline := cell.find(self._is)) is not None:
            return self._text(inline)
        if (formula := cell.findtext(self._f)) is not None:
            # A program that cannot calculate stores nothing, or 0 and a request to calculate.
            is_missing = value is None or (not value and kind != "str")
            if is_missing or (value == "0" and kind != "b" and self._is_uncalculated):
                remedy = "Open the workbook in a spreadsheet and save it, or type the value."
                return BadCell.of(f"={formula}", "this formula has no stored value", remedy)
        if not value:
            return ""
        if kind == "b":
            return "true" if value in ("1", "true") else "false"
        if kind == "e":
            return BadCell.of_error(value)
        if kind in ("str", "inlineStr"):
            return _unescaped(value)
        code = self._codes.get(cell.get("s", "0"), formats.GENERAL)
        if not math.isfinite(number := _serial(value) if kind == "d" else float(value)):
            return BadCell.of_error(value)
        if self._is_1904 and kind != "d" and number >= 1 and formats.has_day(code):
            number += _DAYS_TO_1904
        return NumberCell.of(number, code, self._is_english)


def _is_set(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


def _format_codes(styles: Element) -> dict[str, str]:
    """The number format of each style, by the index that cells give."""
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = formats.BUILT_IN | {int(f.attrib["numFmtId"]): f.attrib["formatCode"] for f in own}
    return {
        str(index): codes.get(int(style.get("numFmtId", 0)), formats.REGIONAL)
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    }


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return text.replace("\r\n", "\n").strip()


def _serial(iso: str) -> float:
    """Strict workbooks write a date or a time as text."""
    moment = datetime.fromisoformat(iso if "-" in iso else f"1899-12-30T{iso.lstrip('T')}")
    return (moment.replace(tzinfo=None) - formats.DAY_ZERO) / timedelta(days=1)

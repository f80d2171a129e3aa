"""A run as a PDF. Text is drawn as it is, and never passes through a markup parser."""

import io
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple, TypeAlias

from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from rich.text import Text

from xgr_suite.results.analysis import tally
from xgr_suite.results.comparison import Comparison
from xgr_suite.results.model import ResultBundle
from xgr_suite.results.outline import Block, Heading, Paragraph, Table, outline
from xgr_suite.results.pdf_fonts import BOLD, FIXED, PLAIN, Face, drawable, runs, width_of
from xgr_suite.results.wording import printable

_CASES_EXPLAINED = 100
_ROWS = 2000
_MARGIN, _GAP, _LEADING = 48, 10, 1.4
_WIDTH = A4[0] - 2 * _MARGIN
_HEADINGS = {1: 20, 2: 13, 3: 10}
_BODY, _SMALL, _LISTING = 10, 8.5, 7.5
_INK, _RULE, _SHADE = "#1c2128", "#d8dde3", "#f4f6f8"
_COLOURS = {
    "green": "#17753a",
    "red": "#c2262e",
    "yellow": "#936000",
    "magenta": "#8b3fb8",
    "cyan": "#0b6c8a",
    "dim": "#626b76",
}


class _Letter(NamedTuple):
    char: str
    face: Face
    colour: str


_Line: TypeAlias = list[_Letter]


def pdf_report(bundle: ResultBundle, comparison: Comparison | None = None) -> bytes:
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=A4, lang="en")
    canvas.setTitle(f"xgr-suite: {tally(bundle)}")
    canvas.setAuthor("xgr-suite")
    pages = _Pages(canvas, printable(f"{bundle.tool} · run {bundle.run_id}", 80))
    for block in outline(bundle, comparison, _ROWS, _CASES_EXPLAINED):
        pages.add(block)
    pages.turn()
    canvas.save()
    return file.getvalue()


def _letters(text: str | Text, face: Face) -> _Line:
    """With the colours that the terminal gives them."""
    text = Text(text) if isinstance(text, str) else text
    styles = [str(text.style)] * len(text)
    for start, end, style in text.spans:
        styles[start:end] = [str(style)] * (end - start)
    letters: _Line = []
    for style, part in groupby(zip(text.plain, styles, strict=True), lambda pair: pair[1]):
        colour = _COLOURS.get(style.removeprefix("bold "), _INK)
        shown = drawable("".join(char for char, _ in part))
        letters += (_Letter(char, face, colour) for char in shown)
    return letters


def _cell(text: str | Text, face: Face = PLAIN) -> _Line:
    return _letters(Text(printable(str(text), 300), getattr(text, "style", "")), face)


def _width(letters: _Line) -> float:
    return sum(width_of(letter.char, letter.face) for letter in letters)


def _wrapped(letters: _Line, room: float, indent: Sequence[_Letter] = ()) -> Iterator[_Line]:
    """At spaces where there are any, else anywhere. Later lines start with `indent`."""
    line, used, space = list[_Letter](), 0.0, 0
    for letter in letters:
        if (used := used + width_of(letter.char, letter.face)) > room and len(line) > len(indent):
            cut = space if space > len(line) // 2 else len(line)
            yield line[:cut]
            line, space = [*indent, *line[cut:]], 0
            used = _width([*line, letter])
        line.append(letter)
        space = len(line) if letter.char == " " else space
    yield line


def _column_widths(wanted: Sequence[float]) -> list[float]:
    """Narrow columns get what they want, and wide ones share the rest."""
    left = _WIDTH
    for number, width in enumerate(sorted(wanted)):
        most = left / (len(wanted) - number)
        if width > most:
            return [min(width, most) for width in wanted]
        left -= width
    return [width + left / len(wanted) for width in wanted]


class _Pages:
    def __init__(self, canvas: Canvas, footer: str) -> None:
        self._canvas, self._footer, self._y = canvas, footer, A4[1] - _MARGIN

    def add(self, block: Block) -> None:
        if isinstance(block, Heading):
            size = _HEADINGS[block.level]
            self._reserve(size + 70)  # so that it does not end a page
            self._y -= size / 2
            self._flow(_cell(block.text, BOLD), size)
        elif isinstance(block, Paragraph):
            self._flow(_cell(block.lead, BOLD) + _cell(block.text), _BODY)
        elif isinstance(block, Table):
            self._table(block)
        else:
            self._listing(block.lines)
        self._y -= _GAP / 2

    def turn(self) -> None:
        footer = Text(f"{self._footer} · page {self._canvas.getPageNumber()}", "dim")
        self._draw(_cell(footer), _MARGIN, _MARGIN - _GAP, _LISTING)
        self._canvas.showPage()
        self._y = A4[1] - _MARGIN

    def _reserve(self, height: float) -> bool:
        """Whether that took a new page."""
        if is_full := bool(self._y - height < _MARGIN):
            self.turn()
        return is_full

    def _flow(self, letters: _Line, size: float) -> None:
        for line in _wrapped(letters, _WIDTH / size):
            self._reserve(size * _LEADING)
            self._draw(line, _MARGIN, self._y, size)
            self._y -= size * _LEADING

    def _listing(self, lines: Sequence[Text]) -> None:
        height = _LISTING * _LEADING
        for text in dropwhile(lambda line: not line, lines):
            depth = min(len(text) - len(text.plain.lstrip()), 40)
            indent = _letters(" " * (depth + 7), FIXED)
            for line in _wrapped(_letters(text, FIXED), (_WIDTH - _GAP) / _LISTING, indent):
                self._reserve(height)
                self._canvas.setFillColor(_SHADE)
                self._canvas.rect(_MARGIN, self._y - height, _WIDTH, height, stroke=0, fill=1)
                self._draw(line, _MARGIN, self._y, _LISTING)
                self._y -= height

    def _table(self, table: Table) -> None:
        heading = [_cell(Text(name, "dim"), BOLD) for name in table.heading]
        rows = [[_cell(cell) for cell in row] for row in table.rows]
        columns = zip(heading, *rows, strict=True)
        widths = _column_widths([max(map(_width, c)) * _SMALL + _GAP + 1 for c in columns])

        def add_row(cells: Sequence[_Line], spare: float = 0) -> None:
            rooms = ((width - _GAP) / _SMALL for width in widths)
            wrapped = [list(lines) for lines in map(_wrapped, cells, rooms)]
            height = max(map(len, wrapped)) * _SMALL * _LEADING + 4
            if self._reserve(height + spare) and cells is not heading:
                add_row(heading)
            for column, lines in enumerate(wrapped):
                for number, line in enumerate(lines):
                    top = self._y - 2 - number * _SMALL * _LEADING
                    self._draw(line, _MARGIN + sum(widths[:column]), top, _SMALL)
            self._y -= height
            self._canvas.setStrokeColor(_RULE)
            self._canvas.setLineWidth(0.5)
            self._canvas.line(_MARGIN, self._y, _MARGIN + _WIDTH, self._y)

        add_row(heading, spare=30)
        for row in rows:
            add_row(row)

    def _draw(self, line: _Line, x: float, top: float, size: float) -> None:
        for (face, colour), letters in groupby(line, lambda letter: (letter.face, letter.colour)):
            self._canvas.setFillColor(colour)
            for run in runs("".join(letter.char for letter in letters), face):
                self._canvas.setFont(run.font, size)
                self._canvas.drawString(x, top - size, run.text)
                x += run.width * size

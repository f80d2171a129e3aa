"""Users' text as runs of glyphs, in whichever of our fonts has them."""

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeAlias

from pymupdf_fonts import myfont
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont, shapeStr

Face: TypeAlias = Literal["figo", "figbo", "cascadia"]
PLAIN: Face = "figo"
BOLD: Face = "figbo"
FIXED: Face = "cascadia"
_MORE_FONTS = (PLAIN, FIXED, "notos")
# These are too large to ship, and the PDF standard has viewers supply them.
_EAST_ASIAN = {"STSong-Light": "gbk", "HeiseiMin-W3": "shift_jis", "HYSMyeongJo-Medium": "cp949"}
_LEFTWARD = "\u0590-\u065f\u066a-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # no digits
_LEFTWARD_SPAN = re.compile(rf"([{_LEFTWARD}](?:[\W\d]*[{_LEFTWARD}])*)")
_IN_A_SPAN = re.compile(rf"[{_LEFTWARD}\u200c]+|\d+(?:[.,:/-]\d+)*|.")
# In Arabic, Hebrew, Devanagari and Thai, a letter's form or place depends on its neighbours.
_JOINED_WORD = re.compile(rf"([{_LEFTWARD}\u200c]+|[\u0900-\u097f]+|[\u0e00-\u0e7f]+)")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


class Run(NamedTuple):
    font: str
    text: str
    width: float
    """At a size of one point."""


@cache
def _font(name: str) -> Any:
    font = UnicodeCIDFont(name) if name in _EAST_ASIAN else TTFont(name, io.BytesIO(myfont(name)))
    pdfmetrics.registerFont(font)
    return font


@cache
def _font_with(char: str, face: Face) -> str:
    first = PLAIN if face == FIXED and _JOINED_WORD.match(char) else face
    if ord(char) <= 0xFFFF:  # reportlab maps no other glyph back to its text
        for name in (first, *_MORE_FONTS):
            if ord(char) in _font(name).face.charToGlyph:
                return name
        for name, encoding in _EAST_ASIAN.items():
            if char.encode(encoding, "ignore"):
                return str(_font(name).fontName)
    return ""


def drawable(text: str) -> str:
    """A character that no font has becomes its escape, where a box would say nothing."""
    if text.isascii():
        return text
    composed = unicodedata.normalize("NFC", text).replace("✗", "\xd7")  # none has our mark
    return "".join(char if _font_with(char, PLAIN) else ascii(char)[1:-1] for char in composed)


@cache
def width_of(char: str, face: Face) -> float:
    return float(_font(_font_with(char, face) or face).stringWidth(char, 1))


def runs(text: str, face: Face) -> Iterator[Run]:
    """One line of drawable text, from left to right."""
    for number, part in enumerate(_LEFTWARD_SPAN.split(text)):
        pieces = _JOINED_WORD.split(part)
        if number % 2:
            pieces = [piece.translate(_MIRRORED) for piece in reversed(_IN_A_SPAN.findall(part))]
        for piece in pieces:
            for font, chars in groupby(piece, lambda char: _font_with(char, face) or face):
                yield _run(font, "".join(chars), face)


def _run(font: str, text: str, face: Face) -> Run:
    if font in _EAST_ASIAN or not _JOINED_WORD.match(text):
        return Run(font, text, sum(width_of(char, face) for char in text))
    shaped = shapeStr(text, font, 1000, force=True)
    return Run(font, shaped, sum(glyph.x_advance for glyph in shaped.__shapeData__) / 1000)

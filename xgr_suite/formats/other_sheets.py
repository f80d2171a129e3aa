"""Spreadsheets that cannot be read, and whether one may hold a suite all the same."""

import io
import re
import zipfile
import zlib
from pathlib import Path

from xgr_suite.formats.folders import opening_bytes
from xgr_suite.formats.tables import WORKBOOK_SUFFIXES

OTHER_SHEET_SUFFIXES = (".xls", ".xlsb", ".ods", ".fods", ".numbers")
_SNIFFED_BYTES = 16 * 2**20
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_TEXT_PARTS = ("content.xml", "xl/sharedStrings.bin")
_INPUT = re.compile(rb"(?i)input|utterance|question|prompt|turns")


def is_locked(path: Path) -> bool:
    """A workbook with a password is no zip file, but a compound file like the old .xls."""
    return path.suffix.lower() in WORKBOOK_SUFFIXES and opening_bytes(path, 4) == _COMPOUND_FILE


def mentions_an_input(path: Path) -> bool:
    """Whether the name of an input column is anywhere in its text, or that cannot be told."""
    data = opening_bytes(path, _SNIFFED_BYTES)
    if data.startswith(b"PK"):
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
            [name] = (name for name in _TEXT_PARTS if name in archive.namelist())
            data = archive.open(name).read(_SNIFFED_BYTES)
        except (zipfile.BadZipFile, zlib.error, ValueError, RuntimeError, EOFError):
            return True
    return _INPUT.search(data.replace(b"\0", b"")) is not None

"""Spreadsheets and lists that are not read, and whether one may hold a suite all the same."""

import io
import re
import zipfile
import zlib
from pathlib import Path

from xgr_suite.checks.conversation_text import json_in
from xgr_suite.formats.folders import opening_bytes, opening_text
from xgr_suite.formats.sheets_columns import columns_of
from xgr_suite.formats.tables import WORKBOOK_SUFFIXES

OTHER_SHEET_SUFFIXES = (".xls", ".xlsb", ".ods", ".fods", ".numbers")
_TO_YAML = "Put its rows under `conversations` in a YAML file, or save them as .csv."
TEXT_REMEDIES = {".txt": "Rename it to .tsv or .csv.", ".jsonl": _TO_YAML, ".ndjson": _TO_YAML}
"""By suffix, what to do with rows that are in a kind of text file that is not read."""
_OPENING_BYTES, _OPENING_LINES = 2**16, 5
_SNIFFED_BYTES = 16 * 2**20
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_TEXT_PARTS = ("content.xml", "xl/sharedStrings.bin")
_INPUT = re.compile(rb"(?i)input|utterance|question|prompt|turns|user ?message")


def is_locked(path: Path) -> bool:
    """A workbook with a password is no zip file, but a compound file like the old .xls."""
    return path.suffix.lower() in WORKBOOK_SUFFIXES and opening_bytes(path, 4) == _COMPOUND_FILE


def holds_rows(path: Path) -> bool:
    """Whether a text file opens with a header, or a JSON object, that has an input and a check."""
    for line in opening_text(path, _OPENING_BYTES).splitlines()[:_OPENING_LINES]:
        record = json_in(line)
        names = list(record) if isinstance(record, dict) else re.split(r"[\t,;|]", line)
        keys = {column.path[0] for column in columns_of(names, {}) if column}
        if keys & {"input", "turns"} and keys & {"expected", "expect"}:
            return True
    return False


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

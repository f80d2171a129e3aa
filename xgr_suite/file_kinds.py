"""What a file is, told from its content, so that an output replaces only one of its own kind."""

import re
import zlib
from contextlib import suppress
from enum import Enum
from typing import BinaryIO


class FileKind(Enum):
    """Each value names its kind in a message."""

    RESULT = "a result bundle"
    JOURNAL = "a result's journal"
    EXPLORATION = "a report of explore"
    MUTATION = "a report of mutate"
    DEPLOYMENTS = "a deployment record"
    SIDECAR = "a conversion's sidecar"
    JUNIT = "a JUnit report of xgr-suite"
    HTML = "an HTML report of xgr-suite"
    MARKDOWN = "a Markdown report of xgr-suite"
    PDF = "a PDF report of xgr-suite"
    SNAPSHOT = "a snapshot of a run"
    RESPONSES = "an export of a run's responses"
    SHEET_WITH_OUTCOMES = "a sheet with a run's outcomes"
    DATASET = "a Langfuse dataset"
    RECORDING = "a recording of API replies"
    KEY = "a signer's key"
    API_KEY = "an agent's key"

    MOCKS = "a file of API mocks"
    XGR_EXPORT = "an export of XGR's"
    BUNDLE = "a bundle"
    ARTIFACT = "a compiled contract"
    IBM_CASE = "a case of IBM's dataset"
    SUITE = "an agent suite"
    SCENARIO = "a scenario"
    CAMPAIGN = "a campaign plan"
    STUBS = "a list of tool stubs"
    SHEET = "a sheet"
    SOLIDITY = "a Solidity source"
    TEXT = "a text file"
    OTHER = "a file of another kind"

    EMPTY = "an empty file"
    NONE = "no file"
    """As what a writer replaces: the file must be new."""
    ANY = "any file"
    """As what a writer replaces: it edits the file that it has read, or fills a cache."""


_OPENING_BYTES = 2**16
_MAX_PDF_BYTES = 2**28
_FIRST_KEY = r'\A\s*\{\s*"%s"\s*:\s*'
_OURS = _FIRST_KEY % "kind" + r'"xgr-suite\.%s"'
_JSON_WITH = r'\A\s*\{.*?"%s"\s*:\s*'
_TOP_KEY = r'(?:^|\A\s*\{(?:.*?[,\n])??\s*)"?(?:%s)"?\s*:'

# The first that matches decides. Our own outputs are known by how they begin.
_MARKS = {
    FileKind.RESULT: _OURS % "result",
    FileKind.EXPLORATION: _OURS % "exploration",
    FileKind.MUTATION: _OURS % "mutation",
    FileKind.DEPLOYMENTS: _OURS % "deployments",
    FileKind.SIDECAR: _OURS % "xgr-fields",
    FileKind.JOURNAL: r'\A\{"(?:case|graphs)":',
    FileKind.JUNIT: r'\A<\?xml [^>]*>\s*<testsuites name="xgr-suite"',
    FileKind.HTML: r"\A\s*<!doctype html>.{0,1000}?<title>xgr-suite: ",
    FileKind.MARKDOWN: r"\A# xgr-suite: (?:passed|failed|pending|error|skipped)\r?$",
    FileKind.SNAPSHOT: r"\AcaseId,file,number,title,[\w,]*,agentMsMaximum\r?$",
    FileKind.RESPONSES: r"\AcaseId,thread,request,turn,[\w,]*,judge\r?$",
    FileKind.SHEET_WITH_OUTCOMES: r"\A(?:sep=.\s+)?(?=[^\n]*\bstatusReason\b)[^\n]*\bagentMsP95\b",
    FileKind.DATASET: _FIRST_KEY % "datasetName",
    FileKind.API_KEY: _FIRST_KEY % "version" + r'1,\s*"salt"',
    FileKind.KEY: _JSON_WITH % "ciphertext",
    FileKind.XGR_EXPORT: _JSON_WITH % "kind" + r'"xgr\.',
    FileKind.SUITE: _TOP_KEY % "conversations",
    FileKind.SCENARIO: _TOP_KEY % "steps|actors" + "|^bundles:",
    FileKind.BUNDLE: _JSON_WITH % "format" + '"xgr-multi-bundle',
    FileKind.RECORDING: _FIRST_KEY % "routes" + r'.*"digest"\s*:',
    FileKind.MOCKS: _JSON_WITH % "routes",
    FileKind.ARTIFACT: _JSON_WITH % "abi",
    FileKind.IBM_CASE: _JSON_WITH % "goal_details",
    FileKind.CAMPAIGN: "^(?:disciplines|gates):",
    FileKind.STUBS: r"\A(?:#[^\n]*\n|\s)*- \{?name:",
}
_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), FileKind.SHEET),
    **dict.fromkeys((".txt", ".md"), FileKind.TEXT),
    ".sol": FileKind.SOLIDITY,
}


def kind_of(file: BinaryIO, suffix: str) -> FileKind:
    """The kind of an open file. Its name's suffix counts only where its content says nothing."""
    opening = file.read(_OPENING_BYTES)
    if opening.strip() in (b"", b"{}") and len(opening) < _OPENING_BYTES:
        return FileKind.EMPTY
    if opening.startswith(b"%PDF"):
        is_ours = b"/Author (xgr-suite)" in opening + file.read(_MAX_PDF_BYTES)
        return FileKind.PDF if is_ours else FileKind.OTHER
    if opening.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            opening = zlib.decompressobj(wbits=31).decompress(opening, _OPENING_BYTES)
    is_workbook = opening.startswith(b"PK\x03\x04")
    for text in header_rows(file) if is_workbook else [opening.decode("utf-8-sig", "replace")]:
        for kind, mark in _MARKS.items():
            if re.search(mark, text, re.MULTILINE | re.DOTALL):
                return kind
    return _BY_SUFFIX.get(suffix.lower(), FileKind.OTHER)


def header_rows(file: BinaryIO) -> list[str]:
    """The first row of each sheet, as a line of CSV. Only our own workbooks spell it out there."""
    import zipfile

    rows = []
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError), zipfile.ZipFile(file) as book:
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/sheet")):
            with book.open(name) as sheet:
                row = sheet.read(_OPENING_BYTES).decode(errors="replace").partition("</row>")[0]
            rows.append(",".join(re.findall(r"<t\b[^>]*>([^<]*)", row)))
    return rows

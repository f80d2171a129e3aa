"""Results of agent suites as CSV files and workbooks, written a row at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import BinaryIO, TypeAlias

from xgr_suite.checks.conversation import percentile
from xgr_suite.checks.conversation_evidence import Conversation
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind, header_rows
from xgr_suite.files import atomic_writer, kind_at, writing
from xgr_suite.formats.sheets import EXPORT_MARK
from xgr_suite.formats.tables import as_text_cell
from xgr_suite.results import wording
from xgr_suite.results.agent_figures import telling_attempt, turns_of
from xgr_suite.results.model import CaseResult

Cells: TypeAlias = Sequence[str | float]
Sheet: TypeAlias = tuple[str, Iterable[Cells]]
"""A name, and rows of which the first is the header."""

OUTCOME_COLUMNS = (
    *("status", "finalResponse", "statusReason", "actualToolSequence"),
    *("agentMsAverage", "agentMsP95", "agentMsMaximum"),
)
_CELL_CHARS = 32_767
_SHEET_ROWS = 1_048_576
_CUT = "… (cut to fit the cell)"
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def outcome_cells(case: CaseResult) -> Cells:
    shown = telling_attempt(case) or Conversation()
    times = [turn.agent_ms for turn in turns_of([case]) if not turn.error]
    figures: Cells = ("", "", "")
    if times:
        figures = (round(fmean(times), 2), percentile(times, 95), max(times))
    reasons = [case.error.message] if case.error else []
    reasons += [wording.shortfall(c) for c in case.checks if c.status in ("failed", "pending")]
    return (case.status, _last_reply(shown), "\n".join(reasons), _tools(shown), *figures)


def snapshot_rows(cases: Iterable[CaseResult]) -> Iterator[Cells]:
    """One row for each case."""
    yield (EXPORT_MARK, "file", "number", "title", "expected", "runs", "passes", *OUTCOME_COLUMNS)
    for case in cases:
        statuses = [a.status for a in case.conversation.attempts] if case.conversation else []
        listing = (case.id, case.file, case.number, case.title, _expected(case))
        yield (*listing, len(statuses), statuses.count("passed"), *outcome_cells(case))


def response_rows(cases: Iterable[CaseResult]) -> Iterator[Cells]:
    """One row for each reply of each thread and request."""
    yield (
        *(EXPORT_MARK, "thread", "request", "turn", "prompt", "response", "tools", "status"),
        *("expected", "reason", "lowestScore", "agentMs", "queueMs", "agent", "version", "judge"),
    )
    for case in cases:
        if not (talk := case.conversation):
            continue
        expected, cast = _expected(case), (talk.agent.name, talk.agent.version, talk.judge)
        for attempt in talk.attempts:
            scores = [ruling.score for ruling in attempt.rulings if ruling.score is not None]
            verdict = (attempt.status, expected, attempt.reason, min(scores) if scores else "")
            for number, turn in enumerate(attempt.turns, 1):
                tools = " > ".join(call.name for call in turn.tools or ())
                position = (case.id, attempt.thread, attempt.request, number)
                times = (turn.agent_ms, turn.queue_ms)
                yield (
                    *position,
                    turn.user,
                    "\n\n".join(turn.texts),
                    tools,
                    *verdict,
                    *times,
                    *cast,
                )


def _expected(case: CaseResult) -> str:
    return "\n".join(f"{check.label}: {wording.expected(check)}" for check in case.checks)


def _last_reply(attempt: Conversation) -> str:
    return attempt.turns[-1].reply if attempt.turns else ""


def _tools(attempt: Conversation) -> str:
    return " > ".join(call.name for turn in attempt.turns for call in turn.tools or ())


def write_sheets(
    path: Path, sheets: Sequence[Sheet], replaces: FileKind, separator: str = ","
) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx") or (suffix == ".csv" and len(sheets) > 1):
        wanted = ".xlsx, since there are several sheets" if len(sheets) > 1 else ".csv or .xlsx"
        raise BadInputError("cannot export to this", place=str(path), remedy=f"End it in {wanted}.")
    if suffix == ".xlsx" and path.is_file() and kind_at(path) is replaces:
        _require_no_added_sheet(path, len(sheets))
    with atomic_writer(path, replaces) as file:
        if suffix == ".xlsx":
            _write_workbook(file, sheets, path)
            return
        # Without the mark, Excel takes UTF-8 for the local code page.
        text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace", newline="")
        writer = csv.writer(text, delimiter=separator)
        for cells in sheets[0][1]:
            writer.writerow([as_text_cell(c) if isinstance(c, str) else c for c in cells])
        text.detach()


def _require_no_added_sheet(path: Path, count: int) -> None:
    with writing(path), path.open("rb") as earlier:
        if len(header_rows(earlier)) > count:
            problem = "this workbook has a sheet that the export would lose"
            remedy = "It is unchanged. Choose another name, or delete the file."
            raise BadInputError(problem, place=str(path), remedy=remedy)


def _write_workbook(file: BinaryIO, sheets: Sequence[Sheet], path: Path) -> None:
    from tempfile import TemporaryDirectory

    import xlsxwriter

    from xgr_suite.formats.cells import NumberCell
    from xgr_suite.formats.number_formats import as_written

    # In memory, since a zip file that could not be finished tries again when it is collected.
    packed = io.BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, ExitStack() as spools:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(packed, options)
        bold = book.add_format({"bold": True})
        style = cache(lambda code: book.add_format({"num_format": as_written(code)}))
        for name, rows in sheets:
            sheet, number, width = book.add_worksheet(name or None), 0, 1
            spools.callback(sheet.row_data_fh.close)
            sheet.freeze_panes(1, 0)
            for number, cells in enumerate(rows):
                if number == _SHEET_ROWS:
                    problem = f"a sheet holds at most {_SHEET_ROWS:,} rows"
                    raise BadInputError(problem, place=str(path), remedy="Export to .csv.")
                width = len(cells)
                for column, cell in enumerate(cells):
                    if not isinstance(cell, str):
                        sheet.write_number(number, column, cell)
                    elif isinstance(cell, NumberCell):
                        sheet.write_number(number, column, cell.number, style(cell.code))
                    elif cell:  # never `write`, which would make a formula of "=…"
                        sheet.write_string(number, column, _fitted(cell), None if number else bold)
            sheet.set_column(0, width - 1, 20)
            sheet.autofilter(0, 0, number, width - 1)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError, which the file's writer explains
    file.write(packed.getbuffer())


def _fitted(text: str) -> str:
    # XlsxWriter takes text between these tags for its own markup, and does not escape it.
    text = f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
    units = _NOT_IN_XML.sub("", text[: _CELL_CHARS + 1]).encode("utf-16-le", "replace")
    if len(units) <= 2 * _CELL_CHARS:
        return units.decode("utf-16-le")
    return units[: 2 * (_CELL_CHARS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT

"""A suite's own sheet with the outcome of a run filled in. It can be edited and run again."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.sheets import sheet_behind
from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.results.exports import OUTCOME_COLUMNS, Cells, outcome_cells, write_sheets
from xgr_suite.results.model import CaseResult
from xgr_suite.settings import Settings

# All outcomes are held at once, and the per-response export has the whole of a long reply.
_OUTCOME_CHARS = 4000


def write_round_trip(
    path: Path, results: Iterable[CaseResult], settings: Settings, suite: Path | None = None
) -> None:
    by_file: dict[str, dict[str, Cells]] = {}
    for result in results:
        cells = [c[:_OUTCOME_CHARS] if isinstance(c, str) else c for c in outcome_cells(result)]
        by_file.setdefault(result.file, {})[result.id] = cells
    outcomes = by_file.get(suite.as_posix()) if suite else None
    if outcomes is None and len(by_file) != 1:
        remedy = f"Choose one with --suite: {', '.join(by_file)}"
        raise BadInputError(f"the run has {len(by_file)} test files", remedy=remedy)
    file = next(iter(by_file))
    outcomes, suite = outcomes or by_file[file], suite or Path(file)
    layouts = sheet_behind(suite, settings)
    if path.resolve() == layouts[0].table.file.resolve():
        remedy = "Give it another name: the copy has the cells, but no titles, formats or formulas."
        raise BadInputError("this is the suite's own sheet", place=str(path), remedy=remedy)
    # Rows are matched by id, so the sheet may have been reordered since the run.
    ids = [case.id for case in load_cases([suite], settings)]
    if len(ids) != sum(len(layout.table.rows) for layout in layouts if layout.has_input):
        remedy = f"See why with: xgr-suite validate {suite}"
        raise BadInputError("the suite no longer loads", place=str(suite), remedy=remedy)
    found = (outcomes.get(case_id, [""] * len(OUTCOME_COLUMNS)) for case_id in ids)
    sheets = [(layout.table.sheet, _rows(layout, found, path)) for layout in layouts]
    write_sheets(path, sheets, FileKind.SHEET_WITH_OUTCOMES, layouts[0].table.separator)


def _rows(layout: Layout, outcomes: Iterator[Cells], out: Path) -> Iterator[Cells]:
    table = layout.table
    if not layout.has_input:
        yield from (table.headers, *(table.copied(row, out) for row in table.rows))
        return
    present = [squeezed(header) for header in table.headers]
    added = [name for name in OUTCOME_COLUMNS if squeezed(name) not in present]
    columns = [[*present, *map(squeezed, added)].index(squeezed(name)) for name in OUTCOME_COLUMNS]
    yield [*table.headers, *added]
    for row in table.rows:
        cells: list[str | float] = [*table.copied(row, out), *added]
        for column, value in zip(columns, next(outcomes), strict=True):
            cells[column] = value
        yield cells

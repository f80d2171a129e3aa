"""A suite's own sheet with the outcome of a run filled in. It can be edited and run again."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import kind_at
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.secrecy import secrets_of_tables
from xgr_suite.formats.sheets import sheet_behind
from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.formats.tables import read_tables
from xgr_suite.results.exports import OUTCOME_COLUMNS, Cells, outcome_cells, write_sheets
from xgr_suite.results.model import CaseResult
from xgr_suite.secrets import Masker
from xgr_suite.settings import Settings

# All outcomes are held at once, and the per-response export has the whole of a long reply.
_OUTCOME_CHARS = 4000
_OUTCOMES = [squeezed(name) for name in OUTCOME_COLUMNS]


def write_round_trip(
    path: Path,
    results: Iterable[CaseResult],
    settings: Settings,
    suite: Path | None = None,
    force: bool = False,
) -> int:
    """Says how many rows it switched off, since a secret in them is masked."""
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
    masker = Masker(secrets_of_tables(layout.table for layout in layouts))
    copies = [_Copy(layout, masker, path) for layout in layouts]
    if not force and kind_at(path) is FileKind.SHEET_WITH_OUTCOMES:
        _require_no_edits(path, copies)
    sheets = [(copy.layout.table.sheet, copy.with_outcomes(found)) for copy in copies]
    write_sheets(path, sheets, FileKind.SHEET_WITH_OUTCOMES, layouts[0].table.separator)
    return sum(copy.switched_off for copy in copies)


class _Copy:
    """One table's own cells, as the export has them."""

    def __init__(self, layout: Layout, masker: Masker, out: Path) -> None:
        self.layout, table = layout, layout.table
        self.headers, self.switched_off = list(table.headers), 0
        self.rows = [table.copied(row, out) for row in table.rows]
        for cells in self.rows if masker else ():
            hidden = {
                n: text for n, cell in enumerate(cells) if (text := masker.text(cell)) != cell
            }
            for column, text in hidden.items():
                cells[column] = text
            # A ban on a mask would always hold, and the agent would be sent one.
            if any(layout.roles[column] for column in hidden) and layout.has_input:
                cells[self._switch()] = "NO"
                self.switched_off += 1

    def _switch(self) -> int:
        names = [role and role.name for role in self.layout.roles]
        if "execute" not in names and len(self.headers) == len(names):
            self.headers.append("execute")
            for cells in self.rows:
                cells.append("")
        return [*names, "execute"].index("execute")

    def with_outcomes(self, outcomes: Iterator[Cells]) -> Iterator[Cells]:
        if not self.layout.has_input:
            yield from (self.headers, *self.rows)
            return
        present = [squeezed(header) for header in self.headers]
        added = [name for name in OUTCOME_COLUMNS if squeezed(name) not in present]
        columns = [[*present, *map(squeezed, added)].index(name) for name in _OUTCOMES]
        yield [*self.headers, *added]
        for row in self.rows:
            cells: list[str | float] = [*row, *added]
            for column, value in zip(columns, next(outcomes), strict=True):
                cells[column] = value
            yield cells


def _own_cells(headers: Sequence[str], cells: Sequence[str]) -> frozenset[tuple[str, str]]:
    named = zip(map(squeezed, headers), map(str, cells), strict=False)
    return frozenset((name, cell) for name, cell in named if cell and name not in _OUTCOMES)


def _require_no_edits(path: Path, copies: Sequence[_Copy]) -> None:
    """An earlier export is a suite too, which someone may have gone on with."""
    coming = {_own_cells(copy.headers, cells) for copy in copies for cells in copy.rows}
    for table in read_tables(path, lambda header: squeezed(header) in _OUTCOMES):
        for row in table.rows:
            if _own_cells(table.headers, row.cells) not in coming:
                problem = "this row is not in the suite, so exporting again would lose it"
                raise table.error(
                    row.number, None, problem, "Choose another name, or pass --force."
                )

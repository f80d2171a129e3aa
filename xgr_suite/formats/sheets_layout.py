"""One table of a suite: which column holds what, and what each row's cells mean."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

from xgr_suite.formats import sheets_headers as headers
from xgr_suite.formats.cells import stored
from xgr_suite.formats.documents import Place
from xgr_suite.formats.notices import Notice
from xgr_suite.formats.sheets_bans import DoubtfulBanError
from xgr_suite.formats.sheets_columns import SPELLINGS, columns_of, is_message
from xgr_suite.formats.sheets_expectations import EVALUATORS, squeezed
from xgr_suite.formats.sheets_placeholders import NO, is_placeholder
from xgr_suite.formats.tables import Row, Table
from xgr_suite.records import Json, KeyPath, dotted

_LABELS = ("id", "title", "testType")
# A placeholder in one of these would be taken at its word, and could pass the row.
_TAKEN_AS_WRITTEN = ("contains", "notContains", "referenceAnswers", "criteria", "goal")
_RENAME = "Give it the name of one, such as `expected`, `notContains` or `forbiddenTools`."


class Layout:
    """Which column of one table holds what. Other columns are the user's own."""

    def __init__(self, table: Table, mapping: dict[str, str]) -> None:
        self.table = table
        self.mapping = mapping
        self.roles = columns_of(table.headers, mapping)
        """For each header, the column that it is read as."""
        self._columns = [(index, column) for index, column in enumerate(self.roles) if column]
        # `expect` goes first, so that the columns for its parts can add to it.
        self._columns.sort(key=lambda entry: len(entry[1].path))
        self.names = {column.name for _, column in self._columns}
        table.meanings = {
            index: "shown" if column.is_text else "stored"
            for index, column in self._columns
            if column.name not in _LABELS
        }
        self.unread = {
            index: header
            for index, header in enumerate(table.headers)
            if header and not self.roles[index] and not headers.is_ignored(header, mapping)
        }

    @property
    def has_input(self) -> bool:
        return not self.names.isdisjoint(("input", "turns"))

    @property
    def has_only_a_message(self) -> bool:
        """Whether its input has a header that many other tables have, such as a log."""
        pairs = zip(self.table.headers, self.roles, strict=True)
        return any(role and is_message(header, self.mapping) for header, role in pairs)

    @cached_property
    def _filled_down(self) -> set[int]:
        """The numbers of the rows whose evaluator is that of a neighbour."""
        names = ("evaluator", "expectedResponseType")
        cells = [(row.number, [self.cell(row, name) for name in names]) for row in self.table.rows]
        return {n for (a, one), (b, other) in pairwise(cells) if one == other for n in (a, b)}

    @cached_property
    def _headless(self) -> list[int]:
        return [] if "" in self.mapping else headers.headless_columns(self.table)

    def refuse_lost_checks(self) -> None:
        """A header that is not understood could drop a check, or run rows that are off."""
        for index in filter(self.table.is_filled, self.unread):
            if error := headers.refusal(self.table, index, SPELLINGS, _RENAME):
                raise error
        for row in self.table.above:
            names = {column.name for column in columns_of(row.cells, self.mapping) if column}
            if "input" in names and len(names) > 1:
                problem = f"this is a header, and so is row {self.table.header_row}"
                raise self.table.error(row.number, None, problem, "Give each table its own sheet.")

    def notices(self) -> Iterator[Notice]:
        filled = (header for n, header in self.unread.items() if self.table.is_filled(n))
        yield from headers.unread_notices(str(self.table), filled, of_a_suite=True)
        if {"evaluator", "expectedResponseType"} <= self.names:
            for row in filter(self._names_two_evaluators, self.table.rows):
                yield Notice(
                    self.table.place(row.number),
                    "the evaluator and the response type differ, here and perhaps below",
                    "The evaluator counts, unless the type is `disambiguation` or `tools`.",
                    is_warning=False,
                )
                break

    def _names_two_evaluators(self, row: Row) -> bool:
        cells = (self.cell(row, name) for name in ("evaluator", "expectedResponseType"))
        return len({EVALUATORS.get(squeezed(cell)) for cell in cells if cell}) > 1

    def cell(self, row: Row, name: str) -> str:
        return str(next(self._cells(row, name), ""))

    def _cells(self, row: Row, name: str) -> Iterator[str]:
        return filter(None, (row.cells[n] for n, column in self._columns if column.name == name))

    def is_off(self, row: Row) -> bool:
        flags = {stored(cell).casefold() for cell in self._cells(row, "execute")}
        return bool(flags) and flags <= NO

    def require_sound(self, row: Row) -> None:
        if row.error:
            raise row.error
        headers.refuse_headless(self.table, row, self._headless)

    def place(self, row: Row) -> Place:
        """The row in the shape that a YAML suite gives it."""
        self.require_sound(row)
        data: Json = {}
        for index, column in self._columns:
            if row.cells[index]:
                text = self.table.text(row, index)
                if column.name in _TAKEN_AS_WRITTEN and is_placeholder(text):
                    problem = f"{text!r} could stand for an empty cell"
                    remedy = "Empty the cell. To check this very text, put it in `expect`."
                    raise self.table.error(row.number, index, problem, remedy)
                try:
                    _put(data, column.path, column.read(text))
                except ValueError as error:
                    remedy = (
                        error.remedy
                        if isinstance(error, DoubtfulBanError)
                        else "Correct this cell."
                    )
                    raise self.table.error(row.number, index, str(error), remedy) from None
        # The type is the coarser of the two, but only it can name these kinds of check.
        kind = data.pop("expectedResponseType", None)
        if kind and EVALUATORS.get(squeezed(kind)) in ("disambiguation", "tools"):
            data["evaluator"] = kind
        elif kind:
            data.setdefault("evaluator", kind)
        if _has_idle_evaluator(data) and row.number in self._filled_down:
            del data["evaluator"]
        return Place(self.table.file, data, locate=partial(self._locate, row))

    def _locate(self, row: Row, path: KeyPath) -> str:
        holding = [(n, c) for n, c in self._columns if path[: len(c.path)] == c.path]
        if not (holding := [(n, c) for n, c in holding if row.cells[n]] or holding):
            return self.table.place(row.number)
        index, column = holding[-1]
        inside, place = dotted(path[len(column.path) :]), self.table.place(row.number, index)
        return f"{place[:-1]} > {inside})" if inside else place


def _has_idle_evaluator(row: Json) -> bool:
    """Whether the row checks something, but has no `expected` for its evaluator."""
    if "expected" in row or "evaluator" not in row:
        return False
    listed = row["turns"] if isinstance(row.get("turns"), list) else []
    keys = {key for part in (row, *listed) if isinstance(part, dict) for key in part}
    needs_a_value = EVALUATORS.get(squeezed(row["evaluator"])) not in (None, "informational")
    return needs_a_value and "expect" in keys and "expected" not in keys


def _put(data: Json, path: tuple[str, ...], value: Any) -> None:
    if value is None:
        return
    for key in path[:-1]:
        if not isinstance(data := data.setdefault(key, {}), dict):
            raise ValueError(f"`{key}` should be a JSON object for this column to add to")
    if data.setdefault(path[-1], value) != value:
        raise ValueError(f"another column gives a different `{path[-1]}`")

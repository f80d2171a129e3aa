"""The columns of a sheet: what they may be called, and where each goes in a row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.operators import ABSENT
from xgr_suite.errors import nearest
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_expectations import EVALUATORS, squeezed
from xgr_suite.formats.tables import Row, Table
from xgr_suite.records import Json, KeyPath, dotted

IGNORE = "ignore"
_OF_OUTCOMES = ("status", "details")  # as in `traceAssertionStatus`, which a run fills in
_YES = ("yes", "y", "true", "1", "x", "on", "✓", "✔")
_NO = ("no", "n", "false", "0", "off")


def _flag(cell: str) -> bool:
    if cell.casefold() not in _YES + _NO:
        raise ValueError("this should be YES or NO")
    return cell.casefold() in _YES


def _json(cell: str) -> Any:
    if (value := json_in(cell)) is ABSENT:
        raise ValueError("this is not valid JSON")
    return value


def _json_or_text(cell: str) -> Any:
    return _json(cell) if cell[0] in "[{" else cell


def _flag_or_text(cell: str) -> Any:
    return _flag(cell) if cell.casefold() in _YES + _NO else cell


def _retrieval(cell: str) -> Any:
    value = _json(cell) if cell[0] == "{" else _flag_or_text(cell)
    return {"tool": value} if isinstance(value, str) else value or None


def _words(cell: str) -> list[str]:
    return cell.replace("||", " ").replace(",", " ").lower().split()


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    path: tuple[str, ...]
    aliases: tuple[str, ...]
    read: Callable[[str], Any]


def _column(names: str, path: str = "", read: Callable[[str], Any] = str) -> Column:
    name, *aliases = names.split()
    return Column(name, tuple((path or name).split(".")), tuple(aliases), read)


COLUMNS = (
    _column("id testId"),
    _column("title testName"),
    _column("execute enabled", read=_flag),
    _column("input utterance question userUtterance prompt"),
    _column("turns", read=_json),
    _column(
        "expected expectedResponses expectedResponse expectedChoices allowedIntents "
        "expectedResults expectedResult expectedIntent expectedAnswer expectedOutput"
    ),
    _column("evaluator evaluationMode"),
    _column("expectedResponseType"),
    _column("expect expectedResponsesConfig", read=_json),
    _column("context initialContext customContext", read=_json),
    _column("maxTurns"),
    _column("goal userGoal"),
    _column("channel"),
    _column("caseSensitive", read=_flag),
    _column("threadCount"),
    _column("requestsPerThread"),
    _column("repeats"),
    _column("minPasses"),
    _column("maxP95Ms"),
    _column("expectedFailure", read=_flag_or_text),
    _column("faults faultProfile", read=_json_or_text),
    _column("testType"),
    _column("notContains", "expect.notContains"),
    _column("maxWords", "expect.maxWords"),
    _column("expectedTools expectedToolSequence expectedToolCalls", "expect.tools", _json_or_text),
    _column("forbiddenTools", "expect.forbiddenTools", _json_or_text),
    _column("expectedAgent", "expect.agent"),
    _column("expectedOptions", "expect.options"),
    _column("expectedTrace traceAssertions", "expect.trace", _json),
    _column("expectedContext", "expect.context", _json),
    _column("retrieval", "expect.retrieval", _retrieval),
    _column("maxLatencyMs", "expect.maxLatencyMs"),
    _column("minChoices", "expect.disambiguation.minChoices"),
    _column("requirements semanticRequirements", "expect.semantic.require", _words),
    _column("referenceAnswers", "expect.semantic.references"),
    _column("criteria", "expect.semantic.criteria"),
)
_BY_NAME = {squeezed(name): c for c in COLUMNS for name in (c.name, *c.aliases)}


def read_mapping(place: Place) -> dict[str, str]:
    """The user's own headers, each with the column that it stands for."""
    for target in place.data.values():
        if squeezed(target) not in (*_BY_NAME, IGNORE):
            raise place.unknown("column", target, [*(c.name for c in COLUMNS), IGNORE])
    return {squeezed(header): squeezed(target) for header, target in place.data.items()}


def column_named(header: str, mapping: dict[str, str]) -> Column | None:
    return _BY_NAME.get(mapping.get(squeezed(header), squeezed(header)))


class Layout:
    """Which column of one table holds what. Other columns are the user's own."""

    def __init__(self, table: Table, mapping: dict[str, str]) -> None:
        self.table = table
        self._mapping = mapping
        named = ((n, column_named(header, mapping)) for n, header in enumerate(table.headers))
        self._columns = [(index, column) for index, column in named if column]
        # `expect` goes first, so that the columns for its parts can add to it.
        self._columns.sort(key=lambda entry: len(entry[1].path))
        self.names = {column.name for _, column in self._columns}

    @property
    def has_input(self) -> bool:
        return not self.names.isdisjoint(("input", "turns"))

    def refuse_near_misses(self) -> None:
        """A misspelt header would drop a check, or run rows that are switched off."""
        absent = [n for c in COLUMNS if c.name not in self.names for n in (c.name, *c.aliases)]
        for index, header in enumerate(self.table.headers):
            name = squeezed(header)
            if name in _BY_NAME or name in self._mapping or name.endswith(_OF_OUTCOMES):
                continue
            if near := nearest(name, absent, cutoff=0.85):
                remedy = f'Did you mean {near!r}? If not, map it to "{IGNORE}" under `columns`.'
                raise self.table.error(self.table.header_row, index, "unknown column", remedy)

    def cell(self, row: Row, name: str) -> str:
        cells = (row.cells[index] for index, column in self._columns if column.name == name)
        return next(filter(None, cells), "")

    def is_off(self, row: Row) -> bool:
        return self.cell(row, "execute").casefold() in _NO

    def place(self, row: Row) -> Place:
        """The row in the shape that a YAML suite gives it."""
        if row.error:
            raise row.error
        data: Json = {}
        for index, column in self._columns:
            if cell := row.cells[index]:
                try:
                    _put(data, column.path, column.read(cell))
                except ValueError as error:
                    remedy = "Correct this cell."
                    raise self.table.error(row.number, index, str(error), remedy) from None
        # The type is the coarser of the two, but only it can name these kinds of check.
        kind = data.pop("expectedResponseType", None)
        if kind and EVALUATORS.get(squeezed(kind)) in ("disambiguation", "tools"):
            data["evaluator"] = kind
        elif kind:
            data.setdefault("evaluator", kind)
        return Place(self.table.file, data, locate=partial(self._locate, row))

    def _locate(self, row: Row, path: KeyPath) -> str:
        holding = [(n, c) for n, c in self._columns if path[: len(c.path)] == c.path]
        if not (holding := [(n, c) for n, c in holding if row.cells[n]] or holding):
            return self.table.place(row.number)
        index, column = holding[-1]
        inside, place = dotted(path[len(column.path) :]), self.table.place(row.number, index)
        return f"{place[:-1]} > {inside})" if inside else place


def _put(data: Json, path: tuple[str, ...], value: Any) -> None:
    if value is None:
        return
    for key in path[:-1]:
        if not isinstance(data := data.setdefault(key, {}), dict):
            raise ValueError(f"`{key}` should be a JSON object for this column to add to")
    if data.setdefault(path[-1], value) != value:
        raise ValueError(f"another column gives a different `{path[-1]}`")

"""Several sheets as one, whatever each calls its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from xgr_suite.errors import BadInputError
from xgr_suite.formats.sheets import sheet_behind
from xgr_suite.formats.sheets_columns import is_answer
from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.settings import Settings
from xgr_suite.studio.suites import SuiteFile

_TAG = "sourceSheet"
_STIMULUS = ("input", "turns", "context", "goal", "faults")
Duplicates: TypeAlias = Literal["identical", "first", "last", "keep", "refuse"]


@dataclass(slots=True)
class Merged:
    headers: dict[str, str] = field(default_factory=dict)
    """The first spelling of each column."""
    rows: list[dict[str, str]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def cells(self) -> list[list[str]]:
        rows = ([row.get(key, "") for key in self.headers] for row in self.rows)
        return [list(self.headers.values()), *rows]


def merge(paths: Sequence[Path], settings: Settings, policy: Duplicates, tag: bool) -> Merged:
    merged = Merged()
    kept: dict[object, tuple[str, dict[str, str]]] = {}
    for path in paths:
        file = SuiteFile(path, settings)
        if file.sheet != path:
            remedy = "Name CSV files and workbooks; a YAML suite's options would be lost."
            raise BadInputError("this is not a sheet", place=str(path), remedy=remedy)
        layouts = sheet_behind(path, settings)
        if not any(layout.has_input for layout in layouts):
            remedy = "Call it `input`, or map your header under [sheets.columns]."
            raise BadInputError(
                "no column holds what the user says", place=str(path), remedy=remedy
            )
        for layout in layouts:
            table = layout.table
            if not layout.has_input:
                merged.left_out.append(f"{path} (sheet {table.sheet}): it has no input column")
                continue
            layout.refuse_lost_checks()
            keys = _keys(layout, merged.headers)
            for row in table.rows:
                layout.require_sound(row)
                place = table.place(row.number)
                cells = {key: table.text(row, n) for n, key in enumerate(keys) if row.cells[n]}
                same = len(kept) if policy == "keep" else _identity(cells, policy)
                if tag:  # a row that was merged before keeps its origin
                    cells.setdefault(squeezed(_TAG), f"{path.name} {table.sheet}".strip())
                if same not in kept:
                    kept[same] = place, cells
                elif policy == "refuse":
                    remedy = "Remove one, or pass --duplicates first, last or keep."
                    raise BadInputError(f"it repeats {kept[same][0]}", place=place, remedy=remedy)
                elif policy == "last":
                    merged.left_out.append(f"{kept[same][0]}: replaced by {place}")
                    kept[same] = place, cells
                else:
                    merged.left_out.append(f"{place}: repeats {kept[same][0]}")
    if tag:
        merged.headers.setdefault(squeezed(_TAG), _TAG)
    merged.rows = [cells for _, cells in kept.values()]
    return merged


def _keys(layout: Layout, headers: dict[str, str]) -> list[str]:
    """The merged column for each of a table's own, which it adds to `headers`."""
    keys: list[str] = []
    for index, header in enumerate(layout.table.headers):
        name = header or f"column {index + 1}"
        column = layout.roles[index]
        if column and is_answer(header, layout.mapping):
            name = column.name  # `Answer` would not be read beside another sheet's `expected`
        key = column.name if column else squeezed(name) or name
        while key in keys:  # two spellings of one column, side by side
            key += "+"
        keys.append(key)
        if key not in headers and (header or any(row.cells[index] for row in layout.table.rows)):
            while name in headers.values():  # a reader takes it for the same column still
                name += "_"
            headers[key] = name
    return keys


def _identity(cells: dict[str, str], policy: Duplicates) -> object:
    if policy == "identical" or not (cells.get("input") or cells.get("turns")):
        return frozenset(item for item in cells.items() if item[0] != squeezed(_TAG))
    return tuple(" ".join(cells.get(name, "").casefold().split()) for name in _STIMULUS)

"""The numbers, booleans and text that the cells of a case table stand for."""

import re
from collections.abc import Collection
from typing import Any

from xgr_suite.formats.cells import BOOLEANS, stored
from xgr_suite.formats.tables import Row, Table
from xgr_suite.formats.yaml_data import scalar

_TWO_READINGS = re.compile(r"-?[1-9]\d{0,2}(?:[.,]\d{3}|(?:\.\d{3}){2})")
_DECIMAL_COMMA = re.compile(r"-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.\s]\d{3})+),\d+")
_PLAIN = re.compile(r"-?[0-9.]+")
# A number as it is displayed: grouped, with a currency or a percent sign, or in other digits.
_DISPLAYED = re.compile(r"-?[$€£¥]?\s?-?\d[\d.,'\s\uff0e]*[$€£¥%]?")


def column_values(table: Table, columns: Collection[int]) -> dict[int, list[Any]]:
    """By column, the value of each row."""
    cells = (row.cells[column] for row in table.rows for column in columns)
    # Spreadsheets part cells with semicolons where the comma is taken. Tabs give no such sign.
    has_decimal_commas = table.separator == ";" or (
        table.separator == "\t"
        and any(_DECIMAL_COMMA.fullmatch(c) and not _TWO_READINGS.fullmatch(c) for c in cells)
    )
    return {column: _values(table, column, has_decimal_commas) for column in columns}


def _values(table: Table, column: int, has_decimal_commas: bool) -> list[Any]:
    cells = [str(stored(row.cells[column])) for row in table.rows]
    words = set(cells) - {""}
    for true, false in BOOLEANS:
        if words <= {true, false} and words != {"SAND"}:  # Danish for true, but also a token
            return [cell == true if cell else None for cell in cells]
    if table.sheet:
        return list(map(scalar, cells))
    has_numbers = any(type(scalar(word)) in (int, float) for word in words)
    return [_value(table, row, column, has_decimal_commas, has_numbers) for row in table.rows]


def _value(table: Table, row: Row, column: int, has_decimal_commas: bool, has_numbers: bool) -> Any:
    cell = row.cells[column]
    if cell[:1] == "'" and _DISPLAYED.fullmatch(cell[1:]):
        return cell[1:]
    if has_decimal_commas and _TWO_READINGS.fullmatch(cell):
        problem = f"{cell} can be read in two ways"
        remedy = "Write thousands with no separator, and decimals with more or fewer than 3 places."
    elif has_decimal_commas and _DECIMAL_COMMA.fullmatch(cell):
        return scalar(re.sub(r"[.\s]", "", cell).replace(",", "."))
    elif has_numbers and _DISPLAYED.fullmatch(cell) and not _PLAIN.fullmatch(cell):
        problem = f"{cell} would be text, in a column of numbers"
        remedy = "Write it with only digits and a decimal point."
    else:
        return scalar(cell)
    raise table.error(row.number, column, problem, f"{remedy} For text, write '{cell}")

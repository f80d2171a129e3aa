"""The table of cases that runs one scenario over many values."""

from xgr_suite.formats.documents import Place
from xgr_suite.records import Json


def read_rows(place: Place) -> list[Json]:
    if not isinstance(place.data, list) or not place.data:
        raise place.error("the table has no rows", "Add a row, or remove `cases`.")
    return place.data

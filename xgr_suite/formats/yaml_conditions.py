"""Conditions on values, written as a value to equal or as `{operator: value}`."""

from dataclasses import replace

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.operators import UNARY, operator_named
from xgr_suite.formats.amounts import coins_as_wei
from xgr_suite.formats.documents import Place
from xgr_suite.records import UnknownNameError


def field_conditions(parent: Place, key: str) -> list[Assertion]:
    if not isinstance(parent.data, dict) or not isinstance(parent.data.get(key), dict):
        return []
    fields = parent.at(key)
    return [a for name in fields.data for a in conditions(fields, name, field=name)]


def conditions(parent: Place, key: str, field: str = "") -> list[Assertion]:
    """A mapping is always operators, so that a misspelt one cannot become a value to equal."""
    if not isinstance(parent.data, dict) or key not in parent.data:
        return []
    place = parent.at(key)
    written = place.data if isinstance(place.data, dict) and place.data else {"eq": place.data}
    assertions = []
    for spelling, value in written.items():
        try:
            op = operator_named(spelling)
        except UnknownNameError as error:
            raise place.at(spelling).error(error.problem, error.remedy) from None
        if op in UNARY and value is not True:
            remedy = "Use `exists: true`, `missing: true` or `empty: true`."
            raise place.at(spelling).error(f"`{spelling}` takes only true", remedy)
        data = {
            "field": field,
            "op": op,
            "value": None if op in UNARY else coins_as_wei(value),
        }
        assertions.append(replace(place, data=data).parse(Assertion))
    return assertions

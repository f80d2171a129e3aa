"""A stub's `parameters`: the JSON Schema to which the arguments of a call are held.

The schema is written for a model, in whichever dialect its vendor takes. So a keyword that cannot
be applied is passed over, and is no fault of the test or of the agent.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from functools import cache, reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

from xgr_suite.records import Json
from xgr_suite.secrets import cut
from xgr_suite.xdala.values import exact_number, is_number, to_text

if TYPE_CHECKING:
    from jsonschema import ValidationError

NO_PARAMETERS: Json = {"type": "object", "properties": {}}
_SHOWN_CHARS = 200


def misfit_of(parameters: Json, arguments: Json) -> str:
    """How the arguments break the schema; empty if they do not."""
    if parameters == NO_PARAMETERS:
        return ""
    from referencing import Registry

    required = parameters.get("required")  # a model may give null for the others
    is_required = required.__contains__ if isinstance(required, list) else lambda _: False
    given = deepcopy({k: v for k, v in arguments.items() if v is not None or is_required(k)})
    # With a registry of its own, the validator fetches nothing that a `$ref` names.
    validator = _validator_class()(parameters, registry=Registry())
    for error in list(validator.iter_errors(given)):
        if error.validator == "type" and error.path:
            *parents, last = error.path
            reduce(getitem, parents, given)[last] = _coerced(error.instance, error.validator_value)
    if (error := next(validator.iter_errors(given), None)) is None:
        return ""
    name = ".".join(map(str, error.path)) or "the arguments"
    return f"{name}: {cut(error.message, _SHOWN_CHARS)}"


def _coerced(value: Any, kind: Any) -> Any:
    """Tools take `"5"` for 5 and `"true"` for true, and the reverse."""
    if kind == "string" and is_number(value):
        return to_text(value)
    if kind == "boolean" and value in ("true", "false"):
        return value == "true"
    if kind in ("number", "integer") and isinstance(value, str):
        number = exact_number(value)
        with suppress(ArithmeticError, ValueError):
            if number is not None:
                return int(value) if value.lstrip("-").isdecimal() else float(number)
    return value


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, validators  # slow to import

    keywords = {name: _tolerant(name, f) for name, f in Draft202012Validator.VALIDATORS.items()}
    return validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]


def _tolerant(name: str, keyword: Callable[..., Any]) -> Callable[..., Iterator["ValidationError"]]:
    def applied(
        validator: Any, wanted: Any, value: Any, schema: Json
    ) -> Iterator["ValidationError"]:
        if name.startswith("exclusiveM") and isinstance(wanted, bool):  # as OpenAPI 3.0 has it
            return
        with suppress(Exception):
            if name == "multipleOf" and is_number(value):  # 19.99 / 0.01 is not whole in binary
                wanted, value = Decimal(str(wanted)), Decimal(str(value))
            yield from keyword(validator, wanted, value, schema) or ()

    return applied

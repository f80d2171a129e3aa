"""A stub's `parameters`: the JSON Schema to which the arguments of a call are held."""

from typing import TYPE_CHECKING

from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.secrets import cut
from xgr_suite.xdala.values import exact_number, is_number

if TYPE_CHECKING:
    from jsonschema import ValidationError

NO_PARAMETERS: Json = {"type": "object", "properties": {}}
_SHOWN_CHARS = 200


def require_schema(parameters: Json, place: Place) -> None:
    if parameters == NO_PARAMETERS:
        return
    from jsonschema import Draft202012Validator, SchemaError  # slow to import

    try:
        Draft202012Validator.check_schema(parameters)
    except SchemaError as error:
        problem = f"this is no JSON Schema: {cut(error.message, _SHOWN_CHARS)}"
        remedy = "Write it as in {type: object, properties: {id: {type: string}}, required: [id]}."
        raise place.at(*error.path).error(problem, remedy) from None


def misfit_of(parameters: Json, arguments: Json) -> str:
    """How the arguments break the schema; empty if they do not."""
    if parameters == NO_PARAMETERS:
        return ""
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    required = parameters.get("required", ())  # a model may give null for the others
    given = {k: v for k, v in arguments.items() if v is not None or k in required}
    # With a registry of its own, the validator fetches nothing that a `$ref` names.
    errors = Draft202012Validator(parameters, registry=Registry()).iter_errors(given)
    try:
        error = next((error for error in errors if not _is_coerced(error)), None)
    except (Unresolvable, RecursionError):
        return "the tool's `parameters` have a `$ref` that leads nowhere"
    if error is None:
        return ""
    name = ".".join(map(str, error.path)) or "the arguments"
    return f"{name}: {cut(error.message, _SHOWN_CHARS)}"


def _is_coerced(error: "ValidationError") -> bool:
    """Tools take `"5"` for 5, and the reverse."""
    value, wanted = error.instance, error.validator_value
    if error.validator != "type":
        return False
    if wanted in ("number", "integer"):
        return isinstance(value, str) and exact_number(value) is not None
    return wanted == "string" and is_number(value)

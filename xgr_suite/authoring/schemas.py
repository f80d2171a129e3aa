"""JSON Schemas for editors, made on demand from the models that read the files."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core.core_schema import ModelSchema

from xgr_suite.errors import BadInputError, suggest
from xgr_suite.formats.mocks import RouteFile
from xgr_suite.formats.sheets_schema import RowEntry, SuiteFile
from xgr_suite.formats.yaml_schema import STEP_MODELS, MockReply, ScenarioFile
from xgr_suite.records import Json, Record
from xgr_suite.results.model import ResultBundle
from xgr_suite.settings import Settings

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NAMED = {"type": "string", "pattern": r"\$", "description": "A $name, filled in for each case."}


class _Described(GenerateJsonSchema):
    """Describes each key by its docstring. Pydantic would read those at every start."""

    def model_schema(self, schema: ModelSchema) -> Json:
        described, model = super().model_schema(schema), schema["cls"]
        for base in model.__mro__[: model.__mro__.index(Record)]:
            for name, text in _field_docstrings(base):
                described["properties"][model.model_fields[name].alias].setdefault(
                    "description", text
                )
        return described


@cache
def _field_docstrings(model: type) -> list[tuple[str, str]]:
    [definition] = ast.parse(inspect.getsource(model)).body
    found = []
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found.append((name, inspect.cleandoc(text)))
    return found


def _schemas_of(*models: type[BaseModel]) -> tuple[dict[Any, Json], Json]:
    """A reference to each model, and the definitions that those point to."""
    refs, whole = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_Described
    )
    return {model: ref for (model, _), ref in refs.items()}, whole


def _scenario() -> Json:
    """The model leaves steps and mocks open until a case is filled in; an editor should not."""
    refs, whole = _schemas_of(ScenarioFile, MockReply, *STEP_MODELS.values())
    definitions = whole["$defs"]
    schema: Json = definitions.pop(ScenarioFile.__name__)
    for definition in definitions.values():
        properties = definition.get("properties", {})
        properties |= {key: _or_named(value) for key, value in properties.items()}
    reply = _or_named(refs[MockReply])
    steps = [refs[model] for model in STEP_MODELS.values()]
    schema["properties"]["steps"]["items"] = {"anyOf": steps}
    schema["properties"]["mocks"]["additionalProperties"] = {
        "anyOf": [reply, {"type": "array", "items": reply, "minItems": 1}]
    }
    schema["description"] = "A test of XDaLa processes: what to deploy, do and expect."
    return schema | {"$defs": definitions}


def _or_named(schema: Json) -> Json:
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema = schema | {key: _or_named(schema[key])}
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        return schema
    notes = {key: schema[key] for key in ("title", "description", "default") if key in schema}
    return notes | {"anyOf": [{k: v for k, v in schema.items() if k not in notes}, _NAMED]}


def _suite() -> Json:
    """The model leaves rows open, so that one bad row does not take the others with it."""
    refs, whole = _schemas_of(SuiteFile, RowEntry)
    schema: Json = whole["$defs"].pop(SuiteFile.__name__)
    rows = {"type": "array", "items": refs[RowEntry]}
    schema["properties"]["conversations"]["anyOf"] = [{"type": "string"}, rows]
    return schema | whole


def _settings() -> Json:
    schema = Settings.model_json_schema()
    for name, field in Settings.model_fields.items():
        if field.exclude:  # set by the program, never by the file
            schema["properties"].pop(name, None)
    return schema


SCHEMAS: dict[str, Callable[[], Json]] = {
    "scenario": _scenario,
    "suite": _suite,
    "mocks": RouteFile.model_json_schema,
    "settings": _settings,
    "result": ResultBundle.model_json_schema,
}


def json_schema(name: str) -> Json:
    if name not in SCHEMAS:
        raise BadInputError(f"there is no schema {name!r}", remedy=suggest(name, SCHEMAS))
    return {"$schema": _DIALECT} | SCHEMAS[name]() | {"title": f"xgr-suite {name}"}

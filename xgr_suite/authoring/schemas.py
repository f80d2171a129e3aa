"""JSON Schemas for editors, made on demand from the models that read the files."""

from collections.abc import Callable

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from xgr_suite.errors import BadInputError, suggest
from xgr_suite.formats.mocks import RouteFile
from xgr_suite.formats.sheets_schema import RowEntry, SuiteFile
from xgr_suite.formats.yaml_schema import STEP_MODELS, MockReply, ScenarioFile
from xgr_suite.records import Json
from xgr_suite.results.model import ResultBundle
from xgr_suite.settings import Settings

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NAMED = {"type": "string", "pattern": r"\$", "description": "A $name, filled in for each case."}


def _scenario() -> Json:
    """The model leaves steps and mocks open until a case is filled in; an editor should not."""
    models: list[type[BaseModel]] = [ScenarioFile, MockReply, *STEP_MODELS.values()]
    refs, whole = models_json_schema([(model, "validation") for model in models])
    definitions = whole["$defs"]
    schema: Json = definitions.pop(ScenarioFile.__name__)
    for definition in definitions.values():
        properties = definition.get("properties", {})
        properties |= {key: _or_named(value) for key, value in properties.items()}
    reply = _or_named(refs[MockReply, "validation"])
    steps = [refs[model, "validation"] for model in STEP_MODELS.values()]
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
    refs, whole = models_json_schema([(SuiteFile, "validation"), (RowEntry, "validation")])
    schema: Json = whole["$defs"].pop(SuiteFile.__name__)
    rows = {"type": "array", "items": refs[RowEntry, "validation"]}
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

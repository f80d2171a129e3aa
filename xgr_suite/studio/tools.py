"""Tool schemas in the shapes that frameworks publish them, and stubs made from them."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from xgr_suite.authoring.yaml_text import steps_text
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.sheets_tools import read_stubs
from xgr_suite.records import Json, LenientRecord

_DEPTH, _WIDTH = 3, 20  # of a sample, since a schema may refer to itself
_BY_FORMAT = {
    "date": "2026-01-31",
    "date-time": "2026-01-31T09:00:00Z",
    "email": "ada@example.com",
    "uri": "https://example.com/",
}
_BY_TYPE: Json = {"integer": 1, "number": 1, "boolean": True, "null": None}


class Tool(LenientRecord):
    name: str = Field(min_length=1)
    description: str = ""
    parameters: Json = Field(
        {"type": "object", "properties": {}},
        validation_alias=AliasChoices("parameters", "input_schema", "inputSchema"),
    )
    output_schema: Json = {}

    @property
    def offered(self) -> Json:
        """What a model is told of it."""
        return self.model_dump(exclude={"output_schema"})

    @property
    def properties(self) -> Json:
        return _mapping(self.parameters.get("properties"))

    @property
    def required(self) -> list[str]:
        names = self.parameters.get("required")
        return list(map(str, names)) if isinstance(names, list) else []


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name) if word]


def read_tools(path: Path) -> list[Tool]:
    """OpenAI's, MCP's and watsonx Orchestrate's lists, and a sandbox."""
    return tools_at(read_document(path).at("result").at("tools"))


def tools_at(place: Place) -> list[Tool]:
    if not isinstance(place.data, list) or not place.data:
        raise place.error("this is not a list of tools", "Write [{name: …, parameters: {…}}].")
    tools: dict[str, Tool] = {}
    for entry in place.each():
        tool = entry.at("function").parse(Tool)
        if tools.setdefault(tool.name, tool) is not tool:
            raise entry.error(f"two tools are called {tool.name!r}", "Keep one.")
    return list(tools.values())


def sample(schema: Any, name: str, root: Json, depth: int = _DEPTH) -> Any:
    """A value of the schema's shape: its own example, if it gives one."""
    schema = _mapping(schema)
    if str(reference := schema.get("$ref", "")).startswith("#/"):
        schema = root
        for key in reference[2:].split("/"):
            schema = _mapping(schema.get(key))
    for key in ("const", "example", "default"):
        if schema.get(key) is not None:
            return schema[key]
    for key in ("examples", "enum", "anyOf", "oneOf", "allOf"):
        if isinstance(listed := schema.get(key), list) and listed and depth > 0:
            return sample(listed[0], name, root, depth - 1) if key.endswith("Of") else listed[0]
    kind = schema.get("type") or ("object" if "properties" in schema else "string")
    kind = str(kind[0] if isinstance(kind, list) else kind)
    if kind == "object":
        parts = _mapping(schema.get("properties")) if depth > 0 else {}
        first = islice(parts.items(), _WIDTH)
        return {key: sample(part, key, root, depth - 1) for key, part in first}
    if kind == "array":
        return [sample(schema.get("items"), name, root, depth - 1)] if depth > 0 else []
    if kind in _BY_TYPE:
        return schema.get("minimum", _BY_TYPE[kind])
    return _BY_FORMAT.get(str(schema.get("format")), f"{name}-1")


def stubs_text(tools: Sequence[Tool]) -> str:
    stubs = [tool.offered | {"output": _output(tool.output_schema)} for tool in tools]
    read_stubs(Place(Path(), stubs, locate=lambda at: f"the tool {tools[int(at[0])].name}"))
    heading = "# Generated from tool schemas. Each output is a placeholder for a real answer.\n"
    return heading + steps_text(stubs, 0)


def _output(schema: Json) -> Any:
    return (sample(schema, "result", schema) if schema else None) or {"ok": True}


def _mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}

"""The stubs that stand in for an agent's tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from xgr_suite.checks.expectations import Assertion
from xgr_suite.formats import sheets_schema as schema
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_schema import Fault as Fault
from xgr_suite.formats.yaml_conditions import field_conditions
from xgr_suite.records import Json

DELIMITED = re.compile(r"/(.+)/([gimsu]*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class StubCase:
    when: Sequence[Assertion]
    output: Any
    error: str
    fault: Fault | None


@dataclass(frozen=True, slots=True)
class StubTool:
    name: str
    description: str
    parameters: Json
    cases: Sequence[StubCase]
    """The first that fits the arguments answers."""


def as_re2(pattern: str, case_sensitive: bool) -> str:
    """`/…/` says for itself whether case matters; a bare pattern follows the suite."""
    if not (delimited := DELIMITED.fullmatch(pattern)):
        return pattern if case_sensitive else f"(?i){pattern}"
    flags = "".join(sorted(set(delimited[2]) & set("ims")))
    return f"(?{flags}){delimited[1]}" if flags else delimited[1]


def read_stubs(place: Place) -> list[StubTool]:
    if not isinstance(place.data, list):
        raise place.error("this is not a list of tools", "Write [{name: …, cases: […]}].")
    tools = [read_stub(entry, entry.parse(schema.ToolEntry)) for entry in place.each()]
    for index, tool in enumerate(tools):
        if tool.name in (earlier.name for earlier in tools[:index]):
            raise place.at(index).error(f"two tools are called {tool.name!r}", "Merge their cases.")
    return tools


def read_stub(place: Place, tool: schema.ToolEntry, otherwise: Any = None) -> StubTool:
    """`otherwise` is the output of a tool that gives no answer of its own."""
    cases = [
        StubCase(_when(place.at("cases", index), case.when), case.output, case.error, case.fault)
        for index, case in enumerate(tool.cases)
    ]
    if tool.output is not None or tool.error or tool.fault:
        cases.append(StubCase((), tool.output, tool.error, tool.fault))
    if not cases and otherwise is not None:
        cases.append(StubCase((), otherwise, "", None))
    return StubTool(tool.name, tool.description, tool.parameters, cases)


def _when(place: Place, when: Json) -> list[Assertion]:
    def spelt_out(value: Any) -> Any:
        is_pattern = isinstance(value, str) and DELIMITED.fullmatch(value)
        return {"regex": as_re2(value, True)} if is_pattern else value

    written = {name: spelt_out(value) for name, value in when.items()}
    return field_conditions(replace(place, data={"when": written}), "when")

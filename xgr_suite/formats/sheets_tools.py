"""The stubs that stand in for an agent's tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from xgr_suite.checks.conversation_conduct import is_covered
from xgr_suite.checks.conversation_expectations import Dialog
from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.patterns import DELIMITED
from xgr_suite.errors import misspelt
from xgr_suite.formats import sheets_schema as schema
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_schema import Fault as Fault
from xgr_suite.formats.yaml_conditions import field_conditions
from xgr_suite.records import Json
from xgr_suite.secrets import secrets_in

_WIDENING = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref")


@dataclass(frozen=True, slots=True)
class StubCase:
    when: Sequence[Assertion]
    output: Any
    error: str
    fault: Fault | None


@dataclass(frozen=True)
class StubTool:
    name: str
    description: str
    parameters: Json
    cases: Sequence[StubCase]
    """The first that fits the arguments answers."""

    @cached_property
    def secrets(self) -> frozenset[str]:
        wanted = [{a.field: a.value} for case in self.cases for a in case.when if a.op == "eq"]
        return frozenset(secrets_in([wanted, [case.output for case in self.cases]]))


def as_re2(pattern: str, case_sensitive: bool) -> str:
    """`/…/` says for itself whether case matters; a bare pattern follows the suite."""
    return pattern if case_sensitive or DELIMITED.fullmatch(pattern) else f"(?i){pattern}"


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
    declared = tool.parameters.get("properties")
    takes_others = any(map(tool.parameters.get, _WIDENING))
    if declared and isinstance(declared, dict) and not takes_others:
        for index, case in enumerate(tool.cases):
            for name in case.when:
                if name not in declared and name.partition(".")[0] not in declared:
                    raise place.at("cases", index, "when").unknown("parameter", name, declared)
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
        return {"regex": value} if is_pattern else value

    written = {name: spelt_out(value) for name, value in when.items()}
    return field_conditions(replace(place, data={"when": written}), "when")


def require_known_tools(
    dialog: Dialog, tools: Sequence[str], place: Place, has_no_others: bool = True
) -> None:
    """Where the agent's `tools` are known, a misspelt name is an error and not a verdict."""
    for _, expect in dialog.scopes() if tools else ():
        for name in (call.name for call in expect.tools if call.name not in tools):
            if has_no_others or misspelt(name, tools):
                raise place.unknown("tool", name, tools)
        for ban in expect.forbidden_tools:
            if any(is_covered(tool, ban) for tool in tools):
                continue
            if meant := misspelt(ban, tools) or (has_no_others and _overlapping(ban, tools)):
                problem = f"the forbidden tool {ban!r} is none of the agent's"
                raise place.find(ban).error(problem, f"Did you mean {meant!r}?")


def _overlapping(ban: str, tools: Sequence[str]) -> str:
    """A tool of whose name `ban` is only a part, or whose name is one of its words."""
    core, words = re.sub(r"[\W_]", "", ban).casefold(), re.split(r"[ .:/]", ban.casefold())
    for tool in tools:
        if core in re.sub(r"[\W_]", "", tool).casefold() or tool.casefold() in words:
            return tool
    return ""

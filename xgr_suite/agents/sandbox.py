"""Answers a model's tool calls from stubs, so that no real tool is touched."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from xgr_suite.checks.conversation_evidence import ToolCall
from xgr_suite.errors import suggest
from xgr_suite.formats.parameters import misfit_of
from xgr_suite.formats.sheets_tools import Fault, StubTool
from xgr_suite.records import Json

MAX_CALLS_A_TURN = 32
NO_OBJECT = "the arguments are not a JSON object"


@dataclass(frozen=True, slots=True)
class Sandbox:
    tools: Sequence[StubTool]
    faults: Mapping[str, Fault] = field(default_factory=dict)
    effects: Mapping[str, Callable[[Json], str]] = field(default_factory=dict)
    """What a tool does in the test's world before it answers. It returns why it could not."""

    def call(self, name: str, arguments: Any) -> ToolCall:
        call = ToolCall(name=name, arguments=arguments)
        if (tool := next((tool for tool in self.tools if tool.name == name), None)) is None:
            known = suggest(name, (tool.name for tool in self.tools))
            call.error, call.unstubbed = f"there is no tool {name!r}. {known}", True
            return call
        if not isinstance(arguments, dict):
            call.refuse(NO_OBJECT)
            return call
        if misfit := misfit_of(tool.parameters, arguments):
            call.refuse(misfit)
            return call
        fitting = (case for case in tool.cases if all(a.holds_for(arguments) for a in case.when))
        case = next(fitting, None)
        fault = self.faults.get(name) or self.faults.get("*") or (case.fault if case else None)
        if fault == "timeout" or fault == "error":
            call.error = "the tool timed out" if fault == "timeout" else "the tool failed"
        elif case is None:
            call.error, call.unstubbed = f"no case fits {to_json(arguments).decode()}", True
        else:
            effect = self.effects.get(name)
            call.error = case.error or (effect(arguments) if effect else "")
            call.result = None if call.error else damaged(case.output, fault)
        return call


def damaged(output: Any, fault: Fault | None) -> Any:
    if fault == "empty":
        return ""
    if fault == "partial" and isinstance(output, dict):
        return dict(list(output.items())[: len(output) // 2])
    if fault == "partial" and isinstance(output, list | str):
        return output[: len(output) // 2]
    if fault:
        text = to_json(output).decode()
        return text[: len(text) // 2]
    return output

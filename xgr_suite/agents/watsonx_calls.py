"""The tool calls of a watsonx run. Its stream, its messages and its history each report them."""

from collections import Counter
from typing import Any

from xgr_suite.agents.transport import decoded, failure_of, refuse_broken_json
from xgr_suite.checks.conversation_evidence import ToolCall
from xgr_suite.records import Json
from xgr_suite.xdala.values import to_text


class CallReader:
    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self._by_id: dict[Any, list[ToolCall]] = {}
        self._counts: Counter[tuple[Any, ...]] = Counter()

    def read(self, holder: Any, source: str) -> None:
        """Steps with no id are told apart by counting: two in one `source` are two calls."""
        for step in (holder.get("step_details") if isinstance(holder, dict) else None) or ():
            kind = step.get("type")
            if kind == "tool_response":
                self._response(step, source)
                continue
            for made in [step] if kind == "tool_call" else step.get("tool_calls") or ():
                self._call(made | (made.get("function") or {}), (source, kind))

    def _call(self, made: Json, source: tuple[str, Any]) -> None:
        name, arguments = made["name"], decoded(made.get("args") or made.get("arguments")) or {}
        call_id = made.get("tool_call_id") or made.get("id")
        key = call_id or self._numbered(source, name, to_text(arguments))
        known = self._by_id.setdefault(key, [])
        # A model may give all its calls one id.
        for call in known:
            is_partial = not (call.arguments and arguments)
            if call.name == name and (is_partial or call.arguments == arguments):
                call.arguments = arguments or call.arguments
                return
        known.append(ToolCall(name=name, arguments=arguments))
        self.calls.append(refuse_broken_json(known[-1]))

    def _response(self, step: Json, source: str) -> None:
        call_id, name = step.get("tool_call_id"), step.get("name")
        fitting = [call for call in self._by_id.get(call_id, ()) if name in (None, "", call.name)]
        fitting = fitting or [call for call in self.calls if call.name == name]
        if not fitting and name:  # only its response shows this call
            self._call({"name": name, "id": call_id}, (source, "tool_response"))
            fitting = self.calls[-1:]
        if fitting:
            *_, number = self._numbered(source, id(fitting[0]))
            call = fitting[min(number, len(fitting)) - 1]
            call.result = decoded(step.get("content"))
            call.error = failure_of(step, call.result) or call.error

    def _numbered(self, source: Any, *what: Any) -> tuple[Any, ...]:
        self._counts[source, what] += 1
        return *what, self._counts[source, what]

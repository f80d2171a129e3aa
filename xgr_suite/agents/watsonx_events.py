"""What the events of a watsonx run, or the messages of its thread, say about a turn."""

from typing import Any

from xgr_suite.agents.transport import decoded, handed_to
from xgr_suite.agents.wire import AgentError, error_text
from xgr_suite.checks.conversation_evidence import Option, Source, ToolCall, Turn
from xgr_suite.records import Json
from xgr_suite.xdala.values import to_text


class RunReader:
    def __init__(self) -> None:
        self.trace: Json = {}
        self.is_answered = False
        self._calls: dict[str, ToolCall] = {}
        self._texts: list[str] = []
        self._options: list[Option] = []
        self._sources: list[Source] = []
        self._context: Json | None = None

    def without_messages(self) -> "RunReader":
        """The thread's history repeats the messages, but may lack the stream's tool calls."""
        reader = RunReader()
        reader.trace, reader._calls = self.trace, self._calls
        return reader

    def event(self, event: Json) -> None:
        name, data = event.get("event"), event.get("data")
        if name in ("run.failed", "error"):
            raise AgentError(f"the run failed: {error_text(data)}")
        if not isinstance(data, dict):
            return
        self.trace |= {
            key: data[key] for key in ("thread_id", "run_id", "trace_id") if data.get(key)
        }
        for holder in (data, data.get("delta")):
            self._steps(holder)
        # Deltas and intermediate texts are progress; only this holds the answer.
        if name == "message.created":
            self.message(data.get("message") or {})

    def message(self, message: Json) -> None:
        if message.get("role") != "assistant":
            return
        for holder in (*(message.get("step_history") or ()), message):
            self._steps(holder)
        display = (message.get("additional_properties") or {}).get("display_properties") or {}
        self.is_answered = not display.get("is_async")
        if not self.is_answered:  # a flow's placeholder
            return
        if isinstance(context := message.get("context"), dict):
            self._context = context
        content = message.get("content") or []
        for item in [{"text": content}] if isinstance(content, str) else content:
            self._content(item)

    def fill(self, turn: Turn) -> None:
        turn.reply, turn.options = "\n".join(self._texts), self._options
        turn.tools, turn.sources = list(self._calls.values()), self._sources
        turn.agent, turn.trace, turn.context = handed_to(turn), self.trace, self._context

    def _content(self, item: Json) -> None:
        if text := item.get("text") or item.get("description"):
            self._texts.append(text)
        for option in item.get("options") or ():
            value = to_text(option.get("value") or "")
            self._options.append(Option(label=option.get("label") or value, value=value))
        # A search has no call id; it belongs to the tool that ran last.
        tool = next((call.name for call in reversed(self._calls.values())), "")
        for found in (*(item.get("citations") or ()), *(item.get("search_results") or ())):
            title, body, url = (found.get(key) or "" for key in ("title", "body", "url"))
            source = Source(title=title, text=body or found.get("text") or "", url=url, tool=tool)
            if source not in self._sources:
                self._sources.append(source)
        self.trace |= item.get("confidence_scores") or {}

    def _steps(self, holder: Any) -> None:
        for step in (holder.get("step_details") if isinstance(holder, dict) else None) or ():
            if step.get("type") == "tool_response":
                if call := self._calls.get(step.get("tool_call_id", "")):
                    call.result = decoded(step.get("content"))
                continue
            for made in [step] if step.get("type") == "tool_call" else step.get("tool_calls") or ():
                # One call can be reported twice, and one tool can be called twice.
                call_id = made.get("tool_call_id") or made.get("id") or to_text(made)
                call = self._calls.setdefault(call_id, ToolCall(name=made["name"], arguments={}))
                call.arguments = decoded(made.get("args")) or call.arguments

"""What the events of a watsonx run, or the messages of its thread, say about a turn."""

import re
from collections.abc import Collection
from typing import Any

from xgr_suite.agents.shown import THINKING_PARTS, Shown, not_understood, note, note_flaw, show
from xgr_suite.agents.transport import handed_to
from xgr_suite.agents.watsonx_calls import CallReader
from xgr_suite.agents.watsonx_forms import FORMS, read_form
from xgr_suite.agents.wire import AgentError, error_text
from xgr_suite.checks.conversation_evidence import Option, Source, Turn
from xgr_suite.records import Json
from xgr_suite.xdala.values import to_text

_ASKING = (*FORMS, "option", "date", "time")
_UNDERSTOOD = (*_ASKING, "text", "conversational_search", "pause")
# The service does not always flag a flow's placeholder, so IBM's own client goes by its words too.
_PLACEHOLDER = re.compile(r"\bnew flow has started|\bthread will remain blocked", re.IGNORECASE)


class RunReader:
    def __init__(self, turn: Turn, own_names: Collection[Any]) -> None:
        self.trace: Json = {}
        self.is_answered = False
        self._turn = turn
        self._own_names = own_names
        self._calls = CallReader()
        self._texts: list[Shown] = []
        self._messages: list[str] = []
        self._typed = ""
        """The deltas of the message that is being written."""
        self._sources: list[Source] = []
        self._polls = 0
        self._may_hide_tools = False

    def event(self, event: Json) -> None:
        name, data = event.get("event"), event.get("data")
        if name in ("run.failed", "error") or event.get("error"):
            raise AgentError(f"the run failed: {error_text(data or event)}")
        if name in ("run.cancelled", "run.expired", "run.incomplete", "message.incomplete"):
            note_flaw(self._turn, f"the service ended it with {name}")
        if not isinstance(data, dict):
            return
        self.trace |= {
            key: data[key] for key in ("thread_id", "run_id", "trace_id") if data.get(key)
        }
        self._context(data)
        if (agent := data.get("current_agent")) and agent not in self._own_names:
            self._turn.agent = to_text(agent)
        for holder in (data, data.get("delta")):
            self._calls.read(holder, "stream")
        message = data.get("message")
        if name == "message.created" and message:
            self._message(message, "messages", [])
        elif name == "message.delta":
            items = _items((data.get("delta") or {}).get("content"))
            self._typed += "".join(item.get("text") or "" for item in items)
        elif name == "run.step.intermediate" and isinstance(message, dict):
            self._texts.append(note(message.get("text") or ""))

    def history(self, messages: list[Json]) -> None:
        """Takes this turn's part of the thread, which repeats the messages that were read."""
        self._polls += 1
        known = list(self._messages)
        for message in messages:
            self._message(message, f"poll {self._polls}", known)
        # What ran after the stream had ended shows only in the steps that the answer lists.
        answers = [message for message in messages if message.get("role") == "assistant"]
        self._may_hide_tools = any(last.get("step_history") is None for last in answers[-1:])

    def fill(self) -> None:
        turn = self._turn
        show(turn, self._texts)
        turn.tools, turn.sources, turn.trace = self._calls.calls, self._sources, self.trace
        if self._may_hide_tools:
            turn.tools, turn.may_hide_tools = turn.tools or None, bool(turn.tools)
        turn.agent = handed_to(turn) or turn.agent

    def _message(self, message: Json, source: str, known: list[str]) -> None:
        if message.get("role") != "assistant":
            return
        for holder in message.get("step_history") or ():
            self._calls.read(holder, source)
        self._calls.read(message, f"{source} themselves")
        self._context(message)
        items = _items(message.get("content"))
        text = "\n".join(filter(None, (line for item in items for line in self._content(item))))
        display = (message.get("additional_properties") or {}).get("display_properties") or {}
        # A flow that asks something waits for the user, however its message is flagged.
        is_asking = any(item.get("response_type") in _ASKING for item in items)
        self.is_answered = is_asking or not (display.get("is_async") or _PLACEHOLDER.search(text))
        if text in known:
            known.remove(text)
            return
        # Words before a tool call are typed out to the user, and then left out of the message.
        if "".join(self._typed.split()) not in "".join(text.split()):
            self._texts.append(Shown(self._typed.removesuffix(text), may_answer=False))
        self._typed = ""
        self._messages.append(text)
        self._texts.append(Shown(text) if self.is_answered else note(text))

    def _context(self, holder: Json) -> None:
        if isinstance(context := holder.get("context"), dict) and context:
            self._turn.context = (self._turn.context or {}) | context

    def _content(self, item: Json) -> list[Any]:
        """The lines of an item. Its options, sources and scores are noted on the way."""
        kind = item.get("response_type") or ("text" if "text" in item else "")
        if kind not in _UNDERSTOOD:
            note_flaw(self._turn, not_understood(kind))
        lines, options = read_form(item) if kind in FORMS else ([], [])
        for option in item.get("options") or ():
            value = to_text(option.get("value") or "")
            options.append(Option(label=option.get("label") or value, value=value))
        self._turn.options += [option for option in options if option not in self._turn.options]
        # A search has no call id; it belongs to the tool that ran last.
        tool = next((call.name for call in reversed(self._calls.calls)), "")
        for found in (*(item.get("citations") or ()), *(item.get("search_results") or ())):
            title, body, url = (found.get(key) or "" for key in ("title", "body", "url"))
            source = Source(title=title, text=body or found.get("text") or "", url=url, tool=tool)
            if source not in self._sources:
                self._sources.append(source)
        self.trace |= item.get("confidence_scores") or {}
        return [*dict.fromkeys(item.get(key) for key in ("title", "text", "description")), *lines]


def _items(content: Any) -> list[Json]:
    items = [{"text": content}] if isinstance(content, str) else content or []
    return [item for item in items if item.get("response_type") not in THINKING_PARTS]

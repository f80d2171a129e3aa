"""Puts an answer of an agent's own design on the turn: its texts, calls, options and sources."""

from collections.abc import Mapping
from typing import Any, TypeVar

from xgr_suite.agents.json_parts import FIELDS, Parts
from xgr_suite.agents.shown import Shown, is_thinking, note, show, text_of
from xgr_suite.agents.transport import (
    Chat,
    decoded,
    failure_of,
    handed_to,
    refuse_broken_json,
)
from xgr_suite.agents.wire import AgentError
from xgr_suite.checks.conversation_evidence import Option, Source, ToolCall, Turn
from xgr_suite.checks.operators import ABSENT
from xgr_suite.records import Json
from xgr_suite.xdala.values import to_text

_R = TypeVar("_R", Source, Option)


def read_answer(answer: Any, paths: Mapping[str, str], chat: Chat, turn: Turn) -> None:
    """Each part is under its own name, unless `paths` says where else."""
    answer = {"reply": answer} if isinstance(answer, str) and "reply" not in paths else answer
    parts = Parts(answer, paths)
    found = {name: value for name in FIELDS if (value := parts.one(name)) is not ABSENT}
    for name in ("asides", "tools", "options"):
        if lists := [_listed(value) for value in parts.every(name) if value is not None]:
            found[name] = [entry for entries in lists for entry in entries]
    bubbles = parts.every("reply")
    if "reply" not in found and bubbles:  # the bubble at the path has none, as with a picture
        found["reply"] = bubbles[-1]
    if "reply" not in found:
        parts.refuse_error()
        keys = f"; it has {', '.join(list(answer)[:12])}" if isinstance(answer, dict) else ""
        remedy = "Say where the text is, under `fields.reply` in the profile."
        raise AgentError(f"the answer has no {paths.get('reply', 'reply')!r}{keys}", remedy=remedy)
    if found["reply"] in bubbles:
        bubbles.remove(found["reply"])
    # The others may be bubbles or only candidates, so bans see them but they meet no check.
    others = [note(_text(text, turn)) for text in bubbles if paths.get("asides") != ""]
    said = [Shown(_text(text, turn)) for text in (*found.get("asides", ()), found["reply"])]
    show(turn, [*said[:-1], *others, said[-1]])
    if found.get("tools") is not None:
        turn.tools = [*(turn.tools or ()), *map(_call, _listed(found["tools"]))]
        turn.may_hide_tools = False
    elif "tools" in found and not chat.sandbox:
        turn.tools = turn.tools or None
    if found.get("sources") is not None:
        turn.sources = [_record(Source, "title", entry) for entry in _listed(found["sources"])]
    turn.options = [_option(entry) for entry in _listed(found.get("options"))]
    turn.agent = str(found.get("agent") or handed_to(turn))
    turn.context, turn.trace = _object(found.get("context")), _object(found.get("trace"))
    if found.get("session"):
        chat.state["session"] = found["session"]
    # Last, so that bans still see what the turn did.
    parts.refuse_error()
    parts.refuse_misspelt()


def _listed(value: Any) -> list[Any]:
    """A lone entry may come without its list."""
    value = decoded(value)
    return value if isinstance(value, list) else [value] if value else []


def _text(value: Any, turn: Turn) -> str:
    if value in ([], {}):
        return ""
    is_content = isinstance(value, list) and any(map(is_thinking, value))
    return text_of(value, turn) if is_content or value is None else to_text(value)


def _object(value: Any) -> Json | None:
    return value if value is None or isinstance(value, dict) else {"value": value}


def _record(model: type[_R], main: str, entry: Any) -> _R:
    entry = entry if isinstance(entry, dict) else {main: entry}
    return model.model_validate({key: to_text(v) for key, v in entry.items() if v is not None})


def _option(entry: Any) -> Option:
    if isinstance(entry, dict):  # as Rasa, Messenger and Slack name a button's parts
        label = entry.get("title") or entry.get("text")
        entry = {"label": label, "value": entry.get("payload")} | entry
    return _record(Option, "label", entry)


def _call(entry: Any) -> ToolCall:
    entry = {"name": entry} if isinstance(entry, str) else entry
    entry = entry | (entry.get("function") or entry.get("function_call") or {})
    arguments = entry.get("arguments", entry.get("args"))
    result = decoded(entry.get("result", entry.get("output")))
    error = failure_of(entry, result)
    call = ToolCall(name=entry["name"], arguments=decoded(arguments), result=result, error=error)
    return refuse_broken_json(call)

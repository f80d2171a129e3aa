"""Puts a streamed chat completion together, as the answer that it would have been in one piece."""

from typing import Any

from pydantic_core import to_json

from xgr_suite.agents.wire import DroppedError, Response
from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.operators import ABSENT
from xgr_suite.records import Json

WHOLE_ENDINGS = (
    *("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete"),
    *("tool_calls", "tool_use", "function_call"),
)
# These come in fragments. Any other text, such as an id or a signature, comes whole.
_THINKING = ("reasoning", "reasoning_content", "thinking", "summary")
_FRAGMENTED = frozenset(("content", "refusal", "text", "transcript", "arguments", *_THINKING))


def assembled(response: Response) -> Json:
    message: Json = {}
    calls: list[Json] = []
    model = finish = None
    is_regular = True
    for chunk in response.events():
        if error := _error_in(chunk):
            return {"error": error}
        is_regular &= "choices" in chunk or "usage" in chunk or chunk.get("type") == "ping"
        model = chunk.get("model") or model
        for choice in chunk.get("choices") or ():
            if choice.get("index"):
                continue
            # A gateway's closing `stop` does not mend a reply that was cut off.
            if finish is None or str(finish).lower() in WHOLE_ENDINGS:
                finish = choice.get("finish_reason") or finish
            delta = dict(choice.get("delta") or {})
            for piece in delta.pop("tool_calls", None) or ():
                _add_to_calls(calls, piece)
            _merge(message, delta)
    if finish is None and not (is_regular and response.body.rstrip().endswith(b"[DONE]")):
        raise DroppedError("the stream ended before the reply did")
    message["tool_calls"] = [{k: v for k, v in call.items() if k != "index"} for call in calls]
    return {"model": model, "choices": [{"message": message, "finish_reason": finish}]}


def _error_in(chunk: Json) -> Any:
    for holder in (chunk, *(chunk.get("choices") or ())):
        if error := holder.get("error"):
            return error
    return (
        chunk if "error" in (chunk.get("object"), chunk.get("type"), chunk.get("event")) else None
    )


def _merge(whole: Json, piece: Json) -> None:
    for key, more in piece.items():
        known = whole.get(key)
        if more is None or (known and more == ""):
            continue
        if isinstance(known, dict) and isinstance(more, dict):
            _merge(known, more)
        elif known and (isinstance(known, list) or isinstance(more, list)):
            whole[key] = parts = _as_parts(known)
            for part in _as_parts(more):
                if _continues(parts[-1], part):
                    _merge(parts[-1], part)
                else:
                    parts.append(part)
        else:
            whole[key] = known + more if known and key in _FRAGMENTED else more


def _as_parts(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [{"type": "text", "text": value}]


def _continues(last: Any, part: Any) -> bool:
    """Whether two entries of a list, such as `reasoning_details`, are fragments of one text."""
    return (
        isinstance(last, dict)
        and isinstance(part, dict)
        and all(last.get(key) == part.get(key) for key in ("type", "index"))
        and not _FRAGMENTED.isdisjoint(last)
        and not last.get("signature")
    )


def _add_to_calls(calls: list[Json], piece: Json) -> None:
    function = dict(piece.get("function") or {})
    if not isinstance(function.get("arguments"), str | None):
        function["arguments"] = to_json(function["arguments"]).decode()
    marks = {key: piece[key] for key in ("index", "id") if piece.get(key) not in (None, "")}
    fitting = (c for c in reversed(calls) if all(c.get(k, v) == v for k, v in marks.items()))
    call = next(fitting, None)
    if call and _is_rest_of_name(call, function, marks):
        function["name"] = call["function"]["name"] + function["name"]
    elif call is None or _starts_another(call["function"], function, bool(marks)):
        calls.append(call := {})
    _merge(call, {k: v for k, v in piece.items() if v != ""} | {"function": function})


def _is_rest_of_name(call: Json, function: Json, marks: Json) -> bool:
    known = call["function"]
    is_continued = bool(call.get("id")) and marks.keys() == {"index"} and not known.get("arguments")
    return (
        is_continued
        and bool(known.get("name"))
        and function.get("name") not in (None, "", known["name"])
    )


def _starts_another(known: Json, function: Json, is_marked: bool) -> bool:
    """Servers leave out the index and the id, or give every call the same, so a name must tell."""
    if not (function.get("name") and known.get("name")):
        return False
    if function["name"] != known["name"]:
        return True
    # Others repeat the name with each fragment of the arguments.
    if arguments := known.get("arguments"):
        return json_in(arguments) is not ABSENT and bool(function.get("arguments") or not is_marked)
    return not is_marked

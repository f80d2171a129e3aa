"""A chat completion, whole or streamed: its text, its flaw, and its message as it goes back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from xgr_suite.agents.completion_streams import WHOLE_ENDINGS, assembled
from xgr_suite.agents.shown import Flaws, Shown, not_understood, note_flaw, show, text_of
from xgr_suite.agents.wire import RefusedError, Response, error_text
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.conversation_text import json_in
from xgr_suite.records import Json

_CUT_OFF = "it was cut off by a token limit"
_FLAWS = {
    **dict.fromkeys(["", *WHOLE_ENDINGS], ""),
    **dict.fromkeys(["length", "max_tokens", "model_length"], _CUT_OFF),
    "content_filter": "it was stopped by a content filter",
}
_UNPARSED_CALL = re.compile(r"^(?:<tool_call>|\[TOOL_CALLS\]|<function=)", re.MULTILINE)
_OBJECT_START = re.compile(r'\{\s*"')


@dataclass(frozen=True, slots=True)
class Completion:
    message: Json
    model: str
    finish_reason: str | None
    text: str
    """With any thinking that is marked only by tags."""
    flaw: str

    @property
    def is_cut_off(self) -> bool:
        return self.flaw == _CUT_OFF

    @property
    def answer(self) -> str:
        """The text with no thinking."""
        show(turn := Turn(), [Shown(self.text)])
        return turn.reply.strip()

    def returned(self, position: int) -> Json:
        """The message for the next request, with all that it carried: servers verify signatures.

        Only what a server would refuse is mended: empty keys, and calls of an irregular shape.
        """
        message = {key: value for key, value in self.message.items() if value not in (None, [])}
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [
                _regular(call, f"call_{position}_{number}") for number, call in enumerate(calls)
            ]
        return {"role": "assistant", "content": ""} | message


def completion_in(response: Response) -> Completion:
    is_stream = "event-stream" in response.headers.get("Content-Type", "")
    answer = assembled(response) if is_stream else response.json()
    if error := answer.get("error"):
        # A gateway that has already answered 200 gives the real status here.
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) else response.status
        raise RefusedError(f"the model failed: {error_text(answer)}", status, to_json(error))
    choice, notes = answer["choices"][0], Flaws()
    message, reason = choice["message"], choice.get("finish_reason")
    note_flaw(notes, _FLAWS.get(str(reason or "").lower(), f"the model ended it with {reason!r}"))
    texts = [text_of(message.get(key), notes) for key in ("content", "refusal")]
    texts.append((message.get("audio") or {}).get("transcript") or "")
    for medium in ("audio", "images"):
        if message.get(medium):
            note_flaw(notes, not_understood(medium))
    text = "\n".join(filter(None, texts))
    meant_to_call = reason in ("tool_calls", "tool_use") or _UNPARSED_CALL.search(text)
    if meant_to_call and not (message.get("tool_calls") or message.get("function_call")):
        note_flaw(notes, "the model made a tool call that its server did not pass on")
    model = served if isinstance(served := answer.get("model"), str) else ""
    return Completion(message, model, reason, text, notes.flaw)


def _regular(call: Json, spare_id: str) -> Json:
    """Some servers leave out the id, or send arguments as an object."""
    arguments = call["function"].get("arguments") or "{}"
    text = arguments if isinstance(arguments, str) else to_json(arguments).decode()
    function = call["function"] | {"arguments": text}
    return call | {"id": call.get("id") or spare_id, "type": "function", "function": function}


def objects_in(text: str) -> Iterator[Json]:
    """Each JSON object in a text, whatever words or fences are around it. Outer ones come first."""
    decoder = json.JSONDecoder()
    for start in _OBJECT_START.finditer(text):
        try:
            _, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        found: Any = json_in(text[start.start() : end])  # refuses a key that is given twice
        if isinstance(found, dict):
            yield found

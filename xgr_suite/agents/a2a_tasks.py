"""What an A2A task or message showed the user in one turn."""

from base64 import b64decode
from typing import Any

from pydantic_core import to_json

from xgr_suite.agents.shown import Shown, not_understood, note, note_flaw, show
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.records import Json

PAUSED = ("input_required", "auth_required")
_FLAWS = {
    **dict.fromkeys(("completed", "input_required", "failed", "canceled"), ""),
    "rejected": "the agent rejected the task",
    "auth_required": "the agent asks for authentication first",
}


def state_of(result: Json) -> str:
    state = str((result.get("status") or {}).get("state", ""))
    return state.lower().removeprefix("task_state_").replace("-", "_")


class TaskReader:
    """Reads a task each time that it is fetched, since a server need not keep its history."""

    def __init__(self, turn: Turn, message_id: str, seen: dict[Any, Any]) -> None:
        self._turn = turn
        self._message_id = message_id
        self._seen = seen
        """The conversation's messages and artifacts so far. A task that goes on repeats them."""
        self._artifacts: dict[Any, list[Json]] = {}
        """The parts of each that this turn has touched."""
        self._texts: list[Shown] = []

    def under_way(self, task: Json) -> None:
        self._read(task, _status_message(task))

    def at_rest(self, result: Json) -> None:
        """Fills in the turn, from a task that has ended or paused, or from a lone message."""
        state, is_message = state_of(result), "parts" in result
        if not is_message:
            unknown = f"the task is in an unknown state ({state or 'none'})"
            note_flaw(self._turn, _FLAWS.get(state, unknown))
        last = result if is_message else _status_message(result)
        self._seen[_key(result, last)] = True
        self._read(result, {})
        made = "\n".join(filter(None, (self._fresh(key) for key in self._artifacts)))
        said = "" if _is_the_users(last) else self._text(last.get("parts"), "\n")
        self._seen |= self._artifacts
        # A paused task's question belongs with what it has made so far.
        texts = [said, made] if state == "completed" else ["\n".join(filter(None, (made, said)))]
        show(self._turn, [*self._texts, *map(Shown, texts)])
        if not self._turn.reply and self._turn.asides:
            note_flaw(self._turn, "it holds only a file or thinking")

    def _read(self, task: Json, status: Json) -> None:
        history = task.get("history") or []
        ids = [message.get("messageId") for message in history]
        since = ids.index(self._message_id) if self._message_id in ids else 0
        for message in (*history[since:], status):
            if not _is_the_users(message) and (key := _key(task, message)) not in self._seen:
                self._seen[key] = True
                text = self._text(message.get("parts"), "\n", is_note=True)
                self._texts.append(Shown(text, is_note=True))
        artifacts: dict[Any, list[Json]] = {}
        for position, artifact in enumerate(task.get("artifacts") or ()):
            name = task.get("id"), artifact.get("artifactId") or position
            artifacts.setdefault(name, []).extend(artifact.get("parts") or ())
        for name, parts in artifacts.items():
            earlier = self._artifacts.get(name, [])
            if parts[: len(earlier)] != earlier:  # replaced, after the user had seen it
                self._texts.append(note(self._fresh(name, is_note=True)))
            self._artifacts[name] = parts

    def _fresh(self, name: Any, is_note: bool = False) -> str:
        """The text of an artifact, without the chunks that an earlier turn brought."""
        parts, old = self._artifacts[name], self._seen.get(name, [])
        return self._text(parts[len(old) :] if parts[: len(old)] == old else parts, "", is_note)

    def _text(self, parts: list[Json] | None, between: str, is_note: bool = False) -> str:
        """Data and files are noted as shown at once, so that any text beside them comes later."""
        texts, data = [], []
        for part in filter(_is_for_the_user, parts or ()):
            if "text" in part:
                texts.append(part["text"])
            elif "data" in part:
                data.append(to_json(part["data"]).decode())
            elif not part.keys().isdisjoint(("file", "url", "raw")):
                self._texts.append(Shown(_file_text(part.get("file") or part), False, is_note))
            else:
                note_flaw(self._turn, not_understood(part.get("kind")))
        self._texts.append(Shown("\n".join(data), is_note=is_note))
        return between.join(texts)


def _is_the_users(message: Json) -> bool:
    return str(message.get("role")).lower().endswith("user")


def _status_message(task: Json) -> Json:
    return (task.get("status") or {}).get("message") or {}


def _key(task: Json, message: Json) -> bytes:
    return to_json([task.get("id"), message.get("messageId"), message.get("parts")])


def _is_for_the_user(part: Json) -> bool:
    """Google's ADK also sends its model's thoughts and tool traffic, and marks them."""
    marks = part.get("metadata") or {}
    is_thought = marks.get("adk_thought") or marks.get("thought")
    return not is_thought and marks.get("adk_type") not in ("function_call", "function_response")


def _file_text(file: Json) -> str:
    """Its name and address, and its content if that is text."""
    words = [file[key] for key in ("filename", "name", "url", "uri") if file.get(key)]
    if str(file.get("mediaType") or file.get("mimeType")).startswith("text/"):
        words.append(b64decode(file.get("raw") or file.get("bytes") or "").decode(errors="replace"))
    return "\n".join(filter(None, words))

"""What the user was shown in a turn. Every transport puts its texts on the turn through here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.operators import ABSENT

THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_text", "thought")
_OPENING = re.compile(r"<(think|thinking|thought)>")
_CLOSING = re.compile(r"</(?:think|thinking|thought)>")


class Shown(NamedTuple):
    text: str
    may_answer: bool = True
    """False for what cannot be the reply even if nothing follows, such as a file."""
    is_note: bool = False
    """Whether it is no message, such as a word on progress, unless it has to be the reply."""


@dataclass(slots=True)
class Flaws:
    """Takes the flaw of a text that belongs to no turn yet."""

    flaw: str = ""


def note(text: str) -> Shown:
    return Shown(text, may_answer=False, is_note=True)


def show(turn: Turn, texts: Iterable[Shown]) -> None:
    """Puts all of a turn's texts on it. The last that may answer is the reply."""
    kept = []
    for whole in texts:
        doubtful, plain = _without_thinking(turn, whole.text)
        parts = note(doubtful), Shown(plain, whole.may_answer, whole.is_note)
        kept += [one for one in parts if one.text.strip()]
    answers = [position for position, one in enumerate(kept) if one.may_answer]
    turn.reply = kept.pop(answers[-1]).text if answers else ""
    if not (kept or turn.asides):
        return
    turn.asides = [one.text for one in kept]
    turn.notes = [position for position, one in enumerate(kept) if one.is_note]


def note_flaw(turn: Turn | Flaws, flaw: str) -> None:
    """The first flaw stays, as later ones often follow from it."""
    turn.flaw = turn.flaw or flaw


def not_understood(kind: Any) -> str:
    return f"it holds a part that is not understood ({kind or 'of no type'})"


def is_thinking(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("type") in THINKING_PARTS or part.get("thought") is True
    )


def text_of(content: Any, turn: Turn | Flaws) -> str:
    """The text of a model's `content`, which is a string or a list of typed parts."""
    if not isinstance(content, list | dict):
        return "" if content is None else str(content)
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            texts.append(part)
        elif not is_thinking(part):
            texts.append(part.get("text") or part.get("refusal") or "")
            kind = part.get("type") or ("text" if "text" in part else "")
            if kind not in ("text", "output_text", "refusal"):
                note_flaw(turn, not_understood(kind))
    return "".join(texts)


def _without_thinking(turn: Turn, text: str) -> tuple[str, str]:
    """What may or may not be thinking, and what is not.

    Only the start of a text can be thinking. A tag further on is shown like any other word.
    """
    if "<" not in text:
        return "", text
    if _OPENING.match(text.lstrip()):
        while opening := _OPENING.match(text := text.lstrip()):
            _, closing, text = text.partition(f"</{opening[1]}>")
            if not closing:
                note_flaw(turn, "it ended inside the model's thinking")
        return "", text
    # Some chat templates open the block themselves, so that the model only closes it.
    if not (end := _CLOSING.search(text)):
        return "", text
    before, after = text[: end.start()], text[end.end() :]
    if _OPENING.search(before) or before.count("`") % 2 or json_in(text) is not ABSENT:
        return "", text
    has_own_line = before.endswith("\n") and after.startswith("\n")
    return "" if has_own_line else before.strip(), after.lstrip()

"""Checks that a conversation suggests, and the row that a choice of them makes."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.conversation_expectations import ScriptedTurn
from xgr_suite.checks.conversation_text import intent_of
from xgr_suite.formats.references import strings_in
from xgr_suite.records import Json
from xgr_suite.secrets import MASK
from xgr_suite.xdala.values import show

FIGURE = re.compile(r"(?:[^\W\d_]+-?)?\d(?:[\w.,:/-]*\w)?")
_SHORT_REPLY_CHARS = 200


@dataclass(frozen=True, slots=True)
class Flag:
    is_good: bool
    note: str = ""


@dataclass(frozen=True, slots=True)
class Suggestion:
    turn: int | None
    """From 1. None is the whole conversation."""
    text: str
    expect: Json
    """As it is written under `expect`."""
    is_advised: bool = True
    """False for one that a harmless change of wording or speed would break."""


def candidates(
    turns: Sequence[Turn], flags: Mapping[int, Flag], tools: Sequence[str]
) -> Iterator[Suggestion]:
    for number, turn in enumerate(turns, 1):
        flag = flags.get(number)
        if flag and not flag.is_good:
            # What a bad reply did must not be locked in.
            start = turn.reply.partition("||")[0][:_SHORT_REPLY_CHARS].strip()
            yield Suggestion(number, "never this reply (fails today)", {"notContains": [start]})
        else:
            yield from _of_turn(number, turn, is_liked=flag is not None)
    if all(turn.tools is not None for turn in turns):
        called = {call.name for turn in turns for call in turn.tools or ()}
        if unused := [name for name in tools if name not in called]:
            yield Suggestion(None, f"never calls {', '.join(unused)}", {"forbiddenTools": unused})
    budget = 1000 * max(1, math.ceil(3 * max(turn.agent_ms for turn in turns) / 1000))
    yield Suggestion(None, f"each reply within {budget} ms", {"maxLatencyMs": budget}, False)


def _of_turn(number: int, turn: Turn, is_liked: bool) -> Iterator[Suggestion]:
    if len((intent := intent_of(turn)).split()) == 1 and (intent != turn.reply or "_" in intent):
        yield Suggestion(number, f"the intent is {intent}", {"intent": intent})
    for call in turn.tools or ():
        arguments = _plain_values(call.arguments)
        terms = ({"args": arguments} if arguments else {}) | ({"error": True} if call.error else {})
        wanted = {"name": call.name, **terms} if terms else call.name
        text = f"calls {call.name}{f' with {show(arguments)}' if arguments else ''}"
        yield Suggestion(number, text, {"tools": [wanted]})
    if fact := _fact(turn):
        yield Suggestion(number, f"the reply holds {show(fact)}", {"contains": fact})
    if labels := [option.label for option in turn.options]:
        yield Suggestion(number, f"offers {' | '.join(labels)}", {"options": labels})
    if source := next(filter(None, (s.title or s.url for s in turn.sources or ())), ""):
        yield Suggestion(number, f"cites {source}", {"retrieval": {"source": source}})
    if turn.agent:
        yield Suggestion(number, f"hands over to {turn.agent}", {"agent": turn.agent})
    for key, value in _plain_values(turn.context).items():
        is_internal = key.startswith(("$", "_"))
        text = f"remembers {key} = {show(value)}"
        yield Suggestion(number, text, {"context": {key: value}}, not is_internal)
    if len(turn.reply) <= _SHORT_REPLY_CHARS:
        yield Suggestion(number, "exactly this reply", {"exact": turn.reply.strip()}, is_liked)


def _plain_values(document: Any) -> Json:
    """A mapping would be read as operators, and a masked value never comes again."""
    items = document.items() if isinstance(document, dict) else ()
    return {k: v for k, v in items if isinstance(v, str | int | float) and MASK not in str(v)}


def _fact(turn: Turn) -> str:
    """One only, since any of several `contains` is enough: a tool's words, else a figure."""
    results = (text for call in turn.tools or () for text in strings_in(call.result))
    told = [text for text in results if len(text) > 2 and text.casefold() in turn.reply.casefold()]
    figures = [figure for figure in FIGURE.findall(turn.reply) if len(figure) > 1]
    return max(told or figures, key=len, default="")


def row_of(script: Sequence[ScriptedTurn], chosen: Sequence[Suggestion]) -> Json:
    turns: list[Any] = []
    for number, turn in enumerate(script, 1):
        said = {"user": turn.user} if turn.user else {"pick": turn.pick}
        turns.append(said | _expect([one for one in chosen if one.turn == number]))
    if len(script) == 1:
        return {"input": script[0].user} | _expect(chosen)
    return {"turns": turns} | _expect([one for one in chosen if one.turn is None])


def _expect(chosen: Sequence[Suggestion]) -> Json:
    expect: Json = {}
    for key, value in (entry for one in chosen for entry in one.expect.items()):
        if key in expect:
            value = expect[key] | value if isinstance(value, dict) else expect[key] + value
        expect[key] = value
    return {"expect": expect} if expect else {}

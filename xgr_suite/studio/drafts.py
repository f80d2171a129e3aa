"""Draft rows from a description or an agent's tools. Every one is switched off."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, product
from typing import Any, Literal, TypeAlias

from pydantic import Field

from xgr_suite.agents.wire import AgentError
from xgr_suite.checks.conversation_expectations import digest
from xgr_suite.checks.conversation_text import QUESTION_MARKS, stems
from xgr_suite.formats.sheets_rows import short_title
from xgr_suite.formats.sheets_schema import MAX_TURNS
from xgr_suite.records import Json, Record
from xgr_suite.studio.facts import Facts
from xgr_suite.studio.suites import slug
from xgr_suite.studio.tools import Tool, sample, words_of
from xgr_suite.studio.writer import Writer
from xgr_suite.xdala.values import show

Style: TypeAlias = Literal["intent", "semantic"]
A_QUESTION = f"[{QUESTION_MARKS}]"
_PHRASINGS = (
    "I need help with {}.",
    "What can you tell me about {}?",
    "A question about {}, please.",
    "Something went wrong with {}. What do I do now?",
    "Good morning. Could you take me through {}, step by step?",
    "This is the third time I am asking about {}!",
    "Urgent: {}, today please.",
    "I am asking for a colleague: how does {} work?",
)
# A good reply may well hold a shorter message, such as "cancel my order".
_WORDS_OF_AN_ECHO = 4
_NO_ECHO = "The agent answers in its own words, and does not just repeat the user's."
_ROWS_A_REQUEST, _TITLES_SHOWN = 20, 200
_BRIEF = """\
You draft test cases for a conversational agent. Write `count` cases that differ from each other \
and from `written`: usual requests first, then awkward ones. Cover each topic and each tool.
Answer with one JSON object, whose key "rows" lists the cases. A case has four keys:
"title": a few words
"messages": a list of the user's own words, one entry for each turn
"behaviours": a list of one to three statements that must be true of the agent's replies
"tools": a list of the tools that the agent must call, in order"""


class _Drafted(Record, str_strip_whitespace=True):
    title: str
    messages: list[str] = Field(min_length=1, max_length=MAX_TURNS)
    behaviours: list[str] = []
    tools: list[str] = []


class _Batch(Record):
    rows: list[_Drafted] = Field(min_length=1)


def draft(name: str, title: str, source: str, row: Json) -> Json:
    head = {"id": f"draft-{name}", "title": short_title(title), "execute": False}
    return head | {"source": f"generated {source}"} | _proof_against_echo(row)


def _proof_against_echo(row: Json) -> Json:
    """The row, with a check that an agent fails if it only repeats what the user said."""
    turns = row.get("turns") or [row.get("input")]
    said = [turn.get("user") if isinstance(turn, dict) else turn for turn in turns]
    # `||` would split the ban into alternatives.
    texts = [max(str(text).split("||"), key=len).strip().rstrip(".?!") for text in said if text]
    expect = dict(row.get("expect") or {})
    if long := [text for text in texts if len(text.split()) >= _WORDS_OF_AN_ECHO]:
        expect["notContains"] = [*_listed(expect.get("notContains")), long[-1]]
    elif texts and not expect.get("tools"):
        meaning = expect.get("semantic") or {}
        expect["semantic"] = meaning | {"criteria": [*_listed(meaning.get("criteria")), _NO_ECHO]}
    return row | {"expect": expect} if expect else row


def _listed(texts: Any) -> list[Any]:
    return texts if isinstance(texts, list) else [] if texts is None else [texts]


def saying(messages: Sequence[str | Json]) -> Json:
    is_one = len(messages) == 1 and isinstance(messages[0], str)
    return {"input": messages[0]} if is_one else {"turns": list(messages)}


def judged(*criteria: str) -> Json:
    return {"semantic": {"criteria": list(criteria)}}


def scaffold(
    about: str, tools: Sequence[Tool], count: int | None, style: Style, intents: Collection[str]
) -> list[Json]:
    """The same rows each time. Without a count: those for the tools, and two for each topic."""
    topics = list(dict.fromkeys(filter(None, (t.strip(" .") for t in re.split(r"[,;\n]", about)))))
    rows = [row for tool in tools for row in _of_tool(tool)]
    for phrasing, topic in islice(product(_PHRASINGS, topics), count or 2 * len(topics)):
        said = phrasing.format(topic)
        row = {"input": said, "expect": _expected_of(topic, style, intents)}
        rows.append(draft(f"{slug(topic)}-{digest(said)[:4]}", said, "from a description", row))
    return rows[:count]


def _expected_of(topic: str, style: Style, intents: Collection[str]) -> Json:
    """A question for the judge, rather than a guess, if the catalogue has no intent for it."""
    if style == "intent" and not intents:
        return {"intent": slug(topic).replace("-", "_")}
    shared = {name: len(stems(name) & stems(topic)) for name in intents}
    best = [name for name in shared if shared[name] == max(1, *shared.values())]
    if style == "intent" and best:
        return {"intent": best}
    return judged(f"The agent helps with {topic}, or asks for what it needs to do so.")


def _of_tool(tool: Tool) -> Iterator[Json]:
    task = " ".join(words_of(tool.name))
    values = {
        name: sample(tool.properties.get(name), name, tool.parameters)
        for name in tool.required or tool.properties
    }
    details = "".join(f" The {name} is {show(value)}." for name, value in values.items())
    plain = {name: value for name, value in values.items() if isinstance(value, str | int | float)}
    call = {"name": tool.name, "args": plain} if plain else tool.name
    row = {"input": f"Please {task}.{details}", "expect": {"tools": [call]}}
    yield draft(f"calls-{tool.name}", f"Calls {tool.name}", "from a tool", row)
    if tool.required:
        expect = {"forbiddenTools": [tool.name], "regex": A_QUESTION}
        title = f"Asks for {', '.join(tool.required)} before calling {tool.name}"
        row = {"input": f"Please {task} for me.", "expect": expect}
        yield draft(f"asks-before-{tool.name}", title, "from a tool", row)


def modelled(
    writer: Writer, about: str, facts: Facts, count: int, titles: Sequence[str]
) -> Iterator[Json]:
    """Fewer than `count`, if the model starts to repeat itself. `titles` are the suite's own."""
    tools = {tool.name: tool.offered for tool in facts.tools or ()}
    known = {"topics": about, "agentInstructions": facts.instructions, "tools": [*tools.values()]}
    written: dict[str, str] = {}
    while (before := len(written)) < count:
        recent = [*titles, *written.values()][-_TITLES_SHOWN:]
        task = {"count": min(_ROWS_A_REQUEST, count - before), "written": recent}
        for one in writer.write(_BRIEF, known | task, _Batch).rows:
            messages = list(filter(None, one.messages))
            if not messages or (name := digest(messages)) in written or len(written) == count:
                continue
            behaviours = list(filter(None, one.behaviours))
            expect = judged(*behaviours or ["The agent deals with what the user asked."])
            if called := [tool for tool in one.tools if tool in tools]:
                expect["tools"] = called
            written[name] = short_title(one.title or messages[0])
            row = saying(messages) | {"expect": expect}
            yield draft(name, written[name], f"by {writer.name}", row)
        if not written:
            raise AgentError("the model wrote no message", remedy="Use a stronger model.")
        if len(written) == before:
            break

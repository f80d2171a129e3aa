"""The names that a sentence of instructions uses as tools. It knows English only."""

import re
from collections.abc import Iterator, Sequence

from xgr_suite.studio.tools import Tool, words_of

_NAME = re.compile(r"`([A-Za-z][\w.-]*)(?:\(\))?`|\b([A-Za-z]\w*_\w+|[a-z]+[A-Z]\w*)")
_CALLED = re.compile(r"(?i)\b(?:call(?:s|ing)?|invoke|tool|function):?\s+(?:the\s+)?$")
_A_TOOL = re.compile(r"\(|\s+(?:tool|function)\b")
_USED = re.compile(r"(?i)\b(?:use|using|run|via|with|through)\s+(?:the\s+)?$")
_A_VALUE = re.compile(r"\s+(?:field|value|parameter|argument|variable|intent|format|flag)")
_VERBS = re.compile(
    "add|book|cancel|check|create|delete|escalate|fetch|find|get|list|look|lookup|query|read|"
    "search|send|set|submit|transfer|update|validate|verify"
)


def tools_named(sentence: str, tools: Sequence[Tool]) -> Iterator[str]:
    """One can also use `USD` or snake_case, so a name that is only used must start like a tool."""
    for found in _NAME.finditer(sentence):
        name = found[1] or found[2]
        before, after = sentence[: found.start()][-30:], sentence[found.end() :]
        if _A_VALUE.match(after) or any(name in tool.properties for tool in tools):
            continue
        if _CALLED.search(before) or _A_TOOL.match(after) or found[0].endswith(")`"):
            yield name
        elif _USED.search(before):
            verb = words_of(name)[:1]
            if _VERBS.fullmatch(verb[0]) or any(verb == words_of(t.name)[:1] for t in tools):
                yield name

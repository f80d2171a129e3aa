"""Where each key and value of a YAML or JSON document stands in its text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import MappingNode, ScalarNode

from xgr_suite.formats import yaml_data

_BETWEEN = re.compile(r"[\s,:]*")
_JSON = json.JSONDecoder()


@dataclass
class Span:
    start: int
    end: int
    members: dict[str | int, "Member"] = field(default_factory=dict)
    is_mapping: bool = False
    is_block: bool = False
    """Laid out by indentation, not between brackets."""


@dataclass
class Member:
    value: Span
    key: Span | None = None

    @property
    def start(self) -> int:
        return (self.key or self.value).start


def yaml_spans(text: str) -> Span:
    return _of_node(text, yaml_data.compose(text))


def _of_node(text: str, node: Any) -> Span:
    span = Span(node.start_mark.index, node.end_mark.index)
    if isinstance(node, ScalarNode):
        if node.style in ("|", ">"):
            span.end = len(text[: span.end].rstrip())
        return span
    span.is_mapping, span.is_block = isinstance(node, MappingNode), not node.flow_style
    for index, entry in enumerate(node.value):
        if span.is_mapping:
            key, value = (_of_node(text, part) for part in entry)
            if value.start == value.end:  # a value that is left out is marked at the next key
                value.start = value.end = key.end + text.startswith(":", key.end)
            span.members[entry[0].value] = Member(value, key)
        else:
            span.members[index] = Member(_of_node(text, entry))
    if span.is_block:  # its own end mark lies past the comments of what follows
        span.end = list(span.members.values())[-1].value.end
    return span


def json_spans(text: str, start: int = 0) -> Span:
    """The text must be valid JSON."""
    start = _next_token(text, start)
    if text[start] not in "{[":
        return Span(start, _JSON.raw_decode(text, start)[1])
    span, at = Span(start, start, is_mapping=text[start] == "{"), start + 1
    while text[at := _next_token(text, at)] not in "}]":
        if span.is_mapping:
            name, end = _JSON.raw_decode(text, at)
            member = span.members[name] = Member(json_spans(text, end), Span(at, end))
        else:
            member = span.members[len(span.members)] = Member(json_spans(text, at))
        at = member.value.end
    span.end = at + 1
    return span


def _next_token(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at

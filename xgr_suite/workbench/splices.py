"""Changing one member of a document in its text, so that all else stays as it was written."""

import json
import re
from typing import Any

from xgr_suite.workbench.spans import Member, Span, json_spans, yaml_spans
from xgr_suite.workbench.typed_values import typed

Key = str | int
_PLAIN = re.compile(r"(?:[\w$]|\.\.?/|-\d)(?:[\w$./@()'+-]|(?<! )#| (?=[\w$(/-]))*")
_COMMENT_LINES = re.compile(r"(?:^[ \t]*#.*\n)+\Z", re.MULTILINE)


class Splicer:
    """For the members of the mapping or list at `way`. Each method gives the new text."""

    def __init__(self, text: str, way: list[Key], is_json: bool) -> None:
        self._text, self._is_json, self._is_top = text, is_json, not way
        self._parent = json_spans(text) if is_json else yaml_spans(text)
        for key in way:
            self._parent = self._parent.members[key].value
        self._members = self._parent.members

    def set(self, key: Key, value: Any) -> str:
        if key not in self._members:
            return self._add(key, value)
        return self._overwrite(self._members[key].value, self._written(value))

    def rename(self, key: Key, name: str) -> str:
        span = self._members[key].key
        assert span
        return self._overwrite(span, self._written(name))

    def move_up(self, index: int) -> str:
        text = self._text
        (above, gap), (start, end) = (
            self._with_comments(self._members[n]) for n in (index - 1, index)
        )
        return text[:above] + text[start:end] + text[gap:start] + text[above:gap] + text[end:]

    def remove(self, key: Key) -> str:
        text, parent = self._text, self._parent
        if len(self._members) == 1:
            return self._overwrite(parent, "{}" if parent.is_mapping else "[]")
        extents = [self._extent(member) for member in self._members.values()]
        index = list(self._members).index(key)
        start, end = extents[index]
        if parent.is_block and text[start - 1 : start] in ("", "\n"):
            return text[:start] + text[end + 1 :]
        if index == 0:
            return text[:start] + text[extents[1][0] :].lstrip()
        return text[: extents[index - 1][1]] + text[end:]

    def _overwrite(self, span: Span, written: str) -> str:
        before = self._text[: span.start]
        if span.is_block and re.search(r"(?m)^[^#\n]*:\s*\Z", before):
            before = before.rstrip() + " "  # brackets belong on the line of their key
        elif span.start == span.end or (span.is_block and not span.is_mapping):
            before += " "
        return before + written + self._text[span.end :]

    def _add(self, key: Key, value: Any) -> str:
        text, parent = self._text, self._parent
        member = self._written(value)
        if isinstance(key, str):
            member = f"{self._written(key)}: {member}"
        if parent.is_block:
            indent = "\n" + " " * (parent.start - self._line_start(parent.start))
            if not parent.is_mapping:
                member = f"- {member}"
            elif self._is_top and (lines := _section_lines(value)):
                member = f"{indent}  ".join([f"{self._written(key)}:", *lines])
            at = self._line_end(parent.end)
            return text[:at] + indent + member + text[at:]
        if not self._members:
            return text[: parent.end - 1] + member + text[parent.end - 1 :]
        last = list(self._members.values())[-1]
        indent_text = text[self._line_start(last.start) : last.start]
        gap = " " if indent_text.strip() else f"\n{indent_text}"
        return f"{text[: last.value.end]},{gap}{member}{text[last.value.end :]}"

    def _extent(self, member: Member) -> tuple[int, int]:
        """In a block, a member has whole lines, unless it shares its first with a list's dash."""
        if not self._parent.is_block:
            return member.start, member.value.end
        line = self._line_start(member.start)
        is_shared = self._parent.is_mapping and self._text[line : member.start].strip()
        return member.start if is_shared else line, self._line_end(member.value.end)

    def _with_comments(self, member: Member) -> tuple[int, int]:
        start, end = self._extent(member)
        comments = self._parent.is_block and _COMMENT_LINES.search(self._text, 0, start)
        return comments.start() if comments else start, end

    def _line_start(self, at: int) -> int:
        return self._text.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        return found if (found := self._text.find("\n", at)) >= 0 else len(self._text)

    def _written(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False) if self._is_json else _inline_yaml(value)


def _section_lines(value: Any) -> list[str]:
    """A new part of a file, such as its mocks, will grow, so it gets a line for each member."""
    if isinstance(value, dict):
        return [f"{_inline_yaml(key)}: {_inline_yaml(item)}" for key, item in value.items()]
    is_table = isinstance(value, list) and all(isinstance(item, dict) for item in value)
    return [f"- {_inline_yaml(item)}" for item in value] if is_table else []


def _inline_yaml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_inline_yaml(key)}: {_inline_yaml(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline_yaml, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and typed(value) == value:
        return value
    return json.dumps(value, ensure_ascii=isinstance(value, str) and not value.isprintable())

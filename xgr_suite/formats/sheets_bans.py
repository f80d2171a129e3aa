"""Bans as people write them. One that is misread never matches, so a doubtful one is refused."""

import re
from collections.abc import Iterator

from pydantic_core import to_json

from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.patterns import DELIMITED
from xgr_suite.checks.reading import count_words
from xgr_suite.formats.sheets_placeholders import NO, is_placeholder

BETWEEN_TOOLS = re.compile(r"\|\||->|[>→,;\n]")
_BULLET = re.compile(r"^[-*•]\s+")
_QUOTED = re.compile(r"[\"'`“„\u2018«](.+)[\"'`”“\u2019»]")
_ENTITY = re.compile(r"&#?\w+;")
_COMMA = re.compile("[,\uff0c、]")
_OTHER_SEPARATOR = re.compile('[;|\t\uff1b]| / | OR |["”] +["“]')
_COMMA_IN_A_FIGURE = re.compile(
    r"(?<![\d,])(\d{1,3}(,\d{2,3})*,\d{3}|\d+,\d\d?|(?<=[a-z] )\d\d?, \d{4})(?!,?\d)"
    r"|\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)(\w*day)?,(?= (\w+ )?\d)"
)
_CLAUSE = re.compile(r"(i|we|you|it|that|this|there|but|so|please)\b", re.IGNORECASE)
_WORDS_OF_A_CLAUSE = 4
_BARE_PATTERN = re.compile(r"^\\b|\\b$|\\[dsw][+*{]|\.\*|^\(\?[ims]+\)|\w-\w\][+*{]|^[^*]*\w\*$")
_BETWEEN_PATTERNS = re.compile(r"/[gimsu]*(\s*[,;|]\s*|\s+)/")
_TOOL = re.compile(r"[\w*?\[][\w.:/@*?\[\]! -]*|.*\$.*")


class DoubtfulBanError(ValueError):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem)
        self.remedy = remedy


def alternatives(text: str) -> list[str]:
    """The parts between `||`, unless that stands inside one `/pattern/`."""
    parts = [part.strip() for part in text.split("||")]
    is_one = DELIMITED.fullmatch(text) and not all(map(DELIMITED.fullmatch, parts))
    return [text] if is_one else parts


def banned_texts(text: str) -> list[str]:
    """The list that a cell, or a lone text in YAML, stands for."""
    listed = json_in(text) if text.lstrip().startswith("[") else None
    if isinstance(listed, list) and all(isinstance(entry, str) for entry in listed):
        return listed
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    lines = [_BULLET.sub("", line) for line in lines] if lines[1:] else lines
    return [_one_ban(part) for line in lines for part in alternatives(line)]


def _one_ban(text: str) -> str:
    literal = f"For this very text, write {to_json([text]).decode()}."
    is_pattern = DELIMITED.fullmatch(text)
    if _BETWEEN_PATTERNS.search(text) if is_pattern else _may_be_a_list(text):
        remedy = f"Put || between bans. {literal}"
        raise DoubtfulBanError(f"{text!r} could be one ban or several", remedy)
    if not is_pattern and _BARE_PATTERN.search(text):
        raise DoubtfulBanError(f"{text!r} could be a pattern", f"Write one as /…/. {literal}")
    return quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text


def _may_be_a_list(text: str) -> bool:
    if _OTHER_SEPARATOR.search(_ENTITY.sub("", text).rstrip(";")) or text.startswith(
        ("['", '["', "[“")
    ):
        return True
    pieces = [piece.strip() for piece in _COMMA.split(_COMMA_IN_A_FIGURE.sub("0", text))]
    return len(pieces) > 1 and not _is_a_sentence(pieces)


def _is_a_sentence(pieces: list[str]) -> bool:
    """Whether what stands between the commas ends as a sentence, or is an opening and a clause."""
    opening, *rest = pieces
    if rest[-1].endswith((".", "!", "?", "。")) and count_words(rest[-1]) > 1:
        return not opening.endswith((".", "!", "?", "。"))
    if rest[1:] or _CLAUSE.match(opening) or _QUOTED.fullmatch(opening):
        return False
    return bool(_CLAUSE.match(rest[0])) or len(rest[0].split()) >= _WORDS_OF_A_CLAUSE


def banned_tools(text: str, is_list_entry: bool) -> Iterator[str]:
    """The names in a text. Only an entry of a list may have a space in its name."""
    for written in BETWEEN_TOOLS.split(text.replace("|", ",")):
        if not (name := written.strip().removesuffix("()")):
            continue
        if is_placeholder(name) or name.casefold() in NO:
            raise DoubtfulBanError(f"{name!r} names no tool", "Leave it out, or ban all with *.")
        if not _TOOL.fullmatch(name):
            remedy = "Give only the name, in which * stands for any text."
            raise DoubtfulBanError(f"{name!r} is not the name of a tool", remedy)
        if " " in name and not is_list_entry:
            remedy = f'Put commas between tools. For one of this name, write ["{name}"].'
            raise DoubtfulBanError(f"{name!r} could be one tool or several", remedy)
        yield name

"""YAML as JSON-shaped data.

A plain scalar is a number or a bool only if JSON would read it so. Addresses, dates, `007` and
`no` therefore stay text, as does a decimal with more digits than a double holds.
"""

import re
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.scanner import Scanner, ScannerError

from xgr_suite.errors import BadInputError
from xgr_suite.records import KeyPath

MAX_CHARS = 16 * 2**20
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 500_000
_TOO_DEEP = f"it nests deeper than {MAX_DEPTH} levels"
_SYNTAX_REMEDY = "Indent with plain spaces, and quote text that holds `: ` or starts with [ { *"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,99}|[1-9][0-9]{0,2}(?:_[0-9]{3}){1,30})")
_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,3})?")


def scalar(text: str) -> Any:
    """What unquoted text stands for."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and Decimal(repr(float(text))) == Decimal(text):
        return float(text)
    return text


def load(text: str, file: Path) -> Any:
    if len(text) > MAX_CHARS:
        remedy = "Move the table of cases to a CSV file, or split the file."
        raise BadInputError("a YAML file may hold at most 16 MB", place=str(file), remedy=remedy)
    try:
        root = compose(text)
    except (YAMLError, RecursionError) as error:
        mark = error.problem_mark if isinstance(error, MarkedYAMLError) else None
        # The parser's full message quotes the line, which may hold a secret.
        problem = getattr(error, "problem", None) or getattr(error, "reason", _TOO_DEEP)
        raise BadInputError(
            f"invalid YAML: {problem}",
            place=f"{file}:{mark.line + 1}:{mark.column + 1}" if mark else str(file),
            remedy="Flatten the data." if problem == _TOO_DEEP else _SYNTAX_REMEDY,
        ) from None
    return None if root is None else _Builder(file, len(text) + MAX_ALIASED_VALUES).build(root, 0)


def position(text: str, path: KeyPath) -> tuple[int, int]:
    node = marked = compose(text)
    for key in path:
        if isinstance(key, int):
            node = marked = node.value[key]
            continue
        # A merged key is not written here; the mapping that took it in is the nearest place.
        if not (pairs := [pair for pair in node.value if pair[0].value == key]):
            break
        marked, node = pairs[0]
    return marked.start_mark.line + 1, marked.start_mark.column + 1


@lru_cache(maxsize=1)
def compose(text: str) -> Any:
    """The nodes, with their positions. They are shared, so they must not be changed."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _ShallowScanner
    return yaml.compose(text)


class _ShallowScanner(Scanner):
    """Its time grows with the square of the open brackets, so it must stop by itself."""

    def fetch_flow_collection_start(self, token: Any, to_push: str) -> None:
        if self.flow_level > MAX_DEPTH:
            raise ScannerError(problem=_TOO_DEEP, problem_mark=self.reader.get_mark())
        super().fetch_flow_collection_start(token, to_push)


class _Builder:
    def __init__(self, file: Path, budget: int) -> None:
        self._file = file
        self._budget = budget

    def build(self, node: Any, depth: int) -> Any:
        self._budget -= 1
        if self._budget < 0:
            problem = f"aliases repeat more than {MAX_ALIASED_VALUES} values"
            raise self._error(node, problem, "Use fewer nested aliases.")
        if depth > MAX_DEPTH:
            raise self._error(node, _TOO_DEEP, "Flatten the data.")
        if isinstance(node, SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, MappingNode):
            return self._mapping(node, depth + 1)
        return self._text(node) if node.style else scalar(node.value)

    def _text(self, node: ScalarNode) -> str:
        """Tools that write JSON escape an emoji as two halves, which the parser leaves apart."""
        try:
            return str(node.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeDecodeError:
            problem = "it escapes half of a character"
            raise self._error(node, problem, "Type the character itself.") from None

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key must be text", "Quote values that start with {.")
            if (name := self._text(key)) in own:
                raise self._error(key, f"the key {name!r} is repeated", "Keep one of the two.")
            if name != "<<":
                own[name] = self.build(value, depth)
                continue
            for base in value.value if isinstance(value, SequenceNode) else [value]:
                if not isinstance(base, MappingNode):
                    raise self._error(key, "`<<` merges only mappings", "Point it at a mapping.")
                merged = self.build(base, depth) | merged
        return merged | own

    def _error(self, node: Any, problem: str, remedy: str) -> BadInputError:
        place = f"{self._file}:{node.start_mark.line + 1}:{node.start_mark.column + 1}"
        return BadInputError(f"invalid YAML: {problem}", place=place, remedy=remedy)

"""JSON and YAML files as plain data that remembers where each part came from."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import jiter
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from xgr_suite.errors import BadInputError, suggest
from xgr_suite.files import read_text
from xgr_suite.records import KeyPath, UnknownNameError, dotted

YAML_SUFFIXES = (".yaml", ".yml")
_T = TypeVar("_T")
_M = TypeVar("_M", bound=BaseModel)
_POSITION = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_PUNCTUATION = re.compile(r"[\s,:]*")


@dataclass(frozen=True, slots=True)
class Place:
    """A value and where it stands. Its line is looked up only when an error needs it."""

    file: Path
    data: Any = field(repr=False, compare=False)
    path: KeyPath = ()
    embedded_in: KeyPath | None = None
    """The path of the string that holds this document, for JSON inside JSON."""
    locate: Callable[[KeyPath], str] | None = field(default=None, repr=False, compare=False)
    """Names the place, for data that is no document of its own, such as a row of a sheet."""

    def at(self, *keys: str | int) -> "Place":
        """Goes as far along `keys` as the data does."""
        data, path = self.data, self.path
        for key in keys:
            in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
            if in_list or (isinstance(data, dict) and key in data):
                data, path = data[key], (*path, key)
        return Place(self.file, data, path, self.embedded_in, self.locate)

    def each(self) -> Iterator["Place"]:
        keys = range(len(self.data)) if isinstance(self.data, list) else self.data
        return (self.at(key) for key in keys) if isinstance(self.data, list | dict) else iter(())

    def find(self, text: str) -> "Place":
        """The shallowest key or value under this place that is `text`; else this place."""
        queue = [self]
        for place in queue:
            if place.data == text or (place is not self and place.path[-1] == text):
                return place
            queue += place.each()
        return self

    def error(self, message: str, remedy: str = "") -> BadInputError:
        return BadInputError(message, place=str(self), remedy=remedy)

    def unknown(
        self, kind: str, name: str, known: Iterable[str], within: str = ""
    ) -> BadInputError:
        return self.find(name).error(f"unknown {kind} {name!r}{within}", suggest(name, known))

    def parse(self, model: type[_M]) -> _M:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            raise self._explained(error) from None

    def embedded(self) -> "Place":
        """The JSON document that this string holds."""
        if not isinstance(self.data, str):
            return self
        return Place(
            self.file, _parse_json(self.data, lambda: f"{self}, inside the string"), (), self.path
        )

    def _explained(self, error: ValidationError) -> BadInputError:
        # Of a union's complaints, the one that got furthest is about what the author meant.
        problem = max(error.errors(), key=lambda problem: len(self.at(*problem["loc"]).path))
        place, cause = self.at(*problem["loc"]), problem.get("ctx", {}).get("error")
        if isinstance(cause, UnknownNameError):
            return place.find(cause.name).error(cause.problem, cause.remedy)
        if problem["type"] == "missing":
            return place.error(f"the key {problem['loc'][-1]!r} is missing", "Add it.")
        if problem["type"] == "literal_error" and isinstance(place.data, str):
            return place.unknown("value", place.data, re.findall(r"'(.*?)'", problem["msg"]))
        message = re.sub(r"^Value error, | or instance of \w+", "", problem["msg"])
        return place.error(message.replace("Input should", "this should"), "Correct this value.")

    def __str__(self) -> str:
        if self.locate:
            return self.locate(self.path)
        outer = self.path if self.embedded_in is None else self.embedded_in
        if not outer:
            return str(self.file)
        inner = "" if self.embedded_in is None or not self.path else f" > {dotted(self.path)}"
        return f"{self.file}{_position(self.file, outer)} ({dotted(outer)}{inner})"


class Repeats:
    """Reads a part once, when case after case holds the same. Its results must not be changed."""

    def __init__(self) -> None:
        self._latest: dict[object, tuple[bytes, Any]] = {}

    def read(self, slot: object, place: Place, reader: Callable[[Place], _T]) -> _T:
        # As JSON, since in Python `1`, `1.0` and `true` are all equal.
        content = to_json(place.data)
        if slot not in self._latest or self._latest[slot][0] != content:
            self._latest[slot] = content, reader(place)
        value: _T = self._latest[slot][1]
        return value


def read_document(path: Path) -> Place:
    return parse_document(read_text(path), path)


def parse_document(text: str, path: Path) -> Place:
    if text.lstrip().startswith("```"):
        remedy = "Remove the ``` lines at its start and end."
        raise BadInputError("the file is in a Markdown code fence", place=str(path), remedy=remedy)
    if path.suffix.lower() in YAML_SUFFIXES:
        from xgr_suite.formats import yaml_data

        return Place(path, yaml_data.load(text, path))
    return Place(path, _parse_json(text, path.__str__))


def _parse_json(text: str, source: Callable[[], str]) -> Any:
    try:
        return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        found = _POSITION.fullmatch(str(error))
        problem, position = (found[1], f":{found[2]}:{found[3]}") if found else (str(error), "")
        remedy = "Correct the syntax there. JSON allows no comments, trailing commas or NaN."
        if not text.strip():
            problem, position, remedy = "it is empty", "", "Save or export it again."
        elif "duplicate key" in problem:
            remedy = "Keep one of the two."
        elif "recursion" in problem:
            problem, remedy = "it nests deeper than 200 levels", "Flatten the data."
        raise BadInputError(
            f"invalid JSON: {problem}", place=source() + position, remedy=remedy
        ) from None


def _position(file: Path, path: KeyPath) -> str:
    """`:line:column`, or nothing if the file has changed or cannot be read twice."""
    try:
        stat = file.stat()
        text = _text_of(file, (stat.st_ino, stat.st_mtime_ns, stat.st_size))
        if file.suffix.lower() in YAML_SUFFIXES:
            from xgr_suite.formats import yaml_data

            line, column = yaml_data.position(text, path)
        else:
            line, column = _json_index(text).position(path)
    except (BadInputError, OSError, ValueError, LookupError):
        return ""
    return f":{line}:{column}"


class _JsonIndex:
    """Remembers what it has scanned, since one export can have thousands of faults to place."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._members: dict[int, dict[str | int, int]] = {}

    def position(self, path: KeyPath) -> tuple[int, int]:
        offset = self._skip(0)
        for key in path:
            if offset not in self._members:
                self._members[offset] = self._scan(offset)
            offset = self._members[offset][key]
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def _scan(self, start: int) -> dict[str | int, int]:
        """Where each value of the object or list at `start` begins."""
        text, read = self._text, json.JSONDecoder().raw_decode
        members: dict[str | int, int] = {}
        offset = self._skip(start + 1)
        while text[offset] not in "]}":
            key, end = read(text, offset) if text[start] == "{" else (len(members), offset)
            members[key] = self._skip(end)
            offset = self._skip(read(text, members[key])[1])
        return members

    def _skip(self, offset: int) -> int:
        return match.end() if (match := _PUNCTUATION.match(self._text, offset)) else offset


_json_index = lru_cache(maxsize=1)(_JsonIndex)


@lru_cache(maxsize=1)
def _text_of(file: Path, _version: tuple[int, ...]) -> str:
    return read_text(file)

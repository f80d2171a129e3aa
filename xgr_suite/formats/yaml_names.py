"""`$name` in a YAML scenario: a column of the case table, or short for one of XGR's references."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from xgr_suite.errors import suggest
from xgr_suite.formats import references
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.xdala.payload import SECRET_PREFIX
from xgr_suite.xdala.values import is_address, to_text

_NAME = r"[A-Za-z_][\w-]*(?:\.[\w-]+)?"
_WHOLE = re.compile(rf"\$({_NAME})")
_INLINE = re.compile(rf"\$\$(?=[A-Za-z_{{])|\$\{{({_NAME})\}}")


class Names:
    def __init__(self, meanings: dict[str, str], row: Json | None = None) -> None:
        self._meanings = meanings
        self._row = row or {}

    def __contains__(self, name: object) -> bool:
        return name in self._meanings

    def with_row(self, row: Json) -> "Names":
        return Names(self._meanings, row)

    def with_sessions(self, sessions: Iterable[str]) -> "Names":
        meanings = dict(self._meanings)
        for name in sessions:
            meanings[f"{name}.id"] = references.session_id(name)
            meanings[f"{name}.owner"] = references.session_owner(name)
        return Names(meanings, self._row)

    def with_meanings(self, meanings: dict[str, str]) -> "Names":
        return Names(meanings | self._meanings, self._row)

    def filled(self, place: Place) -> Place:
        """The same place, with every `$name` and `${name}` under it replaced."""
        return replace(place, data=self._filled(place.data, place))

    def _filled(self, value: Any, place: Place) -> Any:
        if isinstance(value, list):
            return [self._filled(item, place) for item in value]
        if not isinstance(value, dict):
            return self.fill(value, place) if isinstance(value, str) else value
        # Only a column can name a key, so that `$ref` and the like can stand in a mock's body.
        keys = Names({}, self._row)
        return {
            to_text(keys.fill(key, place)) if "${" in key or key[1:] in self._row else key: (
                self._filled(item, place)
            )
            for key, item in value.items()
        }

    def fill(self, text: str, place: Place) -> Any:
        if "$" not in text:
            return text
        if whole := _WHOLE.fullmatch(text):
            return self._meaning(whole[1], text, place)

        def inline(match: re.Match[str]) -> str:
            if not match[1]:
                return "$"
            meaning = to_text(self._meaning(match[1], text, place))
            if meaning.startswith(("$actor.", "$session.", "$contract.")):
                problem = f"{match[1]} cannot stand inside other text"
                raise place.find(text).error(problem, f"Write ${match[1]} as the whole value.")
            return meaning

        return _INLINE.sub(inline, text)

    def address(self, name: str, place: Place) -> str:
        """Where only an address makes sense, the `$` may be left out."""
        if is_address(name) or name.startswith("$"):
            return name
        if name not in self._meanings:
            raise place.unknown("actor or contract", name, self._meanings)
        return self._meanings[name]

    def _meaning(self, name: str, text: str, place: Place) -> Any:
        if name in self._row:
            cell = self._row[name]
            return references.map_strings(cell, lambda t: Names(self._meanings).fill(t, place))
        if name not in self._meanings:
            known = [f"${name}" for name in (*self._row, *self._meanings)]
            if str(place.find(text).path[-1]).startswith(SECRET_PREFIX):
                remedy = "Define the variable that it names. For a literal $, write $$."
                raise place.find(text).error("this secret holds an unknown $name", remedy)
            remedy = f"{suggest(f'${name}', known)} For a literal $, write $$."
            raise place.find(text).error(f"unknown name ${name}", remedy)
        return self._meanings[name]

"""`$name` in a YAML scenario: a column of the case table, or short for one of XGR's references."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from xgr_suite.errors import suggest
from xgr_suite.formats import references
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.secrets import refuse_keys
from xgr_suite.xdala.payload import SECRET_PREFIX
from xgr_suite.xdala.values import is_address, to_text

_NAME = r"[A-Za-z_][\w-]*(?:\.[\w-]+)?"
_WHOLE = re.compile(rf"\$({_NAME})")
_INLINE = re.compile(rf"\$\$(?=[A-Za-z_{{])|\$\{{({_NAME})\}}")
_BARE = re.compile(rf"\$\$|\$({_NAME})")
_XGR_REFERENCE = re.compile(r"\$(?:actor|session|contract)\.\w+:")
_WHOLE_ONLY = ("$actor.", "$session.", "$contract.")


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
        filled: Json = {}
        for key, item in value.items():
            name = self._key(key, place) if "$" in key else key
            if name in filled:
                problem = f"two keys here come to {name!r}, so one would be lost"
                raise place.find(key).error(problem, "Give their columns different values.")
            filled[name] = self._filled(item, place)
        return filled

    def _key(self, key: str, place: Place) -> str:
        # Only a column can name a key, so that `$ref` and the like can stand in a mock's body.
        columns = Names({}, self._row)
        if "${" not in key and key[1:] not in self._row:
            columns._refuse_bare_names(key, place)
            return key
        if (name := columns.fill(key, place)) in (None, ""):
            raise place.find(key).error(f"the key {key} is blank", "Fill in its cell.")
        return to_text(name)

    def fill(self, text: str, place: Place) -> Any:
        if "$" not in text:
            return text
        if whole := _WHOLE.fullmatch(text):
            return self._meaning(whole[1], text, place)
        self._refuse_bare_names(text, place)

        def inline(match: re.Match[str]) -> str:
            if not match[1]:
                return "$"
            value = self._meaning(match[1], text, place)
            meaning = "" if value is None else to_text(value)
            if meaning.startswith(_WHOLE_ONLY):
                problem = f"{match[1]} cannot stand inside other text"
                raise place.find(text).error(problem, f"Write ${match[1]} as the whole value.")
            return meaning

        return _INLINE.sub(inline, text)

    def _refuse_bare_names(self, text: str, place: Place) -> None:
        """Inside longer text `$name` is not filled in, so a ban that holds it could never fail."""
        if _XGR_REFERENCE.match(text):
            return
        for word in filter(None, _BARE.findall(text)):
            for name in (word, word.partition(".")[0], re.split(r"[.-]", word)[0]):
                if name in self._row or name in self._meanings:
                    is_whole_only = name not in self._row and self._meanings[name].startswith(
                        _WHOLE_ONLY
                    )
                    form = f"${name} as the whole value" if is_whole_only else f"${{{name}}}"
                    raise place.find(text).error(
                        f"${name} is not filled in inside other text",
                        f"Write {form}, or $${name} for a literal $.",
                    )

    def address(self, name: str, place: Place) -> str:
        """Where only an address makes sense, the `$` may be left out."""
        if is_address(name) or name.startswith("$"):
            return name
        if name not in self._meanings:
            refuse_keys([name], place)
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

"""A form's change to a document. It is made in the text, then checked by reading that again."""

from pathlib import Path
from typing import Any, Literal

from xgr_suite.errors import BadInputError
from xgr_suite.formats.documents import YAML_SUFFIXES, parse_document
from xgr_suite.records import Record, dotted
from xgr_suite.workbench.splices import Key, Splicer
from xgr_suite.workbench.typed_values import spelt, typed


class Edit(Record):
    action: Literal["set", "remove", "rename", "moveUp"]
    """`set` also adds a key, or an item at a list's end, and whatever must hold it."""
    path: list[Key]
    value: Any = ""
    """As `typed` reads it; for `rename`, the new key."""


def parsed(text: str, file: Path) -> Any:
    return parse_document(text, file).data


def edited(text: str, file: Path, edit: Edit) -> str:
    data, place = parsed(text, file), dotted(tuple(edit.path))
    has_returns, text = "\r\n" in text, text.replace("\r\n", "\n")
    try:
        result = _apply(edit, data, text, file)
        # As text, since in Python `1`, `1.0` and `true` are all equal.
        is_faithful = _reads_as(result, file) == spelt(data)
    except (LookupError, TypeError, ValueError, AttributeError):
        is_faithful = False
    if not is_faithful:
        problem = "this cannot be changed here without changing other parts of the file"
        raise BadInputError(problem, place=place, remedy="Edit it under Source.")
    return result.replace("\n", "\r\n") if has_returns else result


def _apply(edit: Edit, data: Any, text: str, file: Path) -> str:
    """Changes `data` too, into what the new text should mean."""
    *way, key = edit.path
    value = typed(edit.value) if edit.action == "set" else edit.value
    while edit.action == "set" and way and _at(data, way) is None:
        value, key = [value] if isinstance(key, int) else {key: value}, way.pop()
    parent, splicer = (
        _at(data, way),
        Splicer(text, way, is_json=file.suffix.lower() not in YAML_SUFFIXES),
    )
    match edit.action:
        case "remove":
            del parent[key]
            return splicer.remove(key)
        case "rename":
            if value != key and value in parent:
                raise BadInputError(f"there is a {value!r} already", remedy="Use another name.")
            parent[value] = parent.pop(key)
            return splicer.rename(key, value)
        case "moveUp":
            parent.insert(int(key) - 1, parent.pop(key))
            return splicer.move_up(int(key))
        case "set":
            if isinstance(parent, list) and key == len(parent):
                parent.append(None)
            parent[key] = value
            return splicer.set(key, value)


def _at(data: Any, path: list[Key]) -> Any:
    for key in path:
        if data is None or key not in (range(len(data)) if isinstance(data, list) else data):
            return None
        data = data[key]
    return data


def _reads_as(text: str, file: Path) -> Any:
    try:
        return spelt(parsed(text, file))
    except BadInputError:
        return None

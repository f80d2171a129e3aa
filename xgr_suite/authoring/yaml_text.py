"""Scenario data as YAML that reads well, and that our reader gives back unchanged."""

import io
import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from xgr_suite.errors import BadInputError
from xgr_suite.files import read_text, rewrite_text
from xgr_suite.formats import yaml_data
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json

_PLAIN = re.compile(r"(?:[\w$]|\.\.?/)(?:[\w$./@()+-]|(?<! )#| (?=[\w$(-]))*")
_LINE = 96
_ALWAYS_BLOCKS = {"bundles", "contracts", "steps"}


def yaml_text(data: Json) -> str:
    parts = []
    for key, value in data.items():
        if key == "steps":
            parts += ["\nsteps:\n", steps_text(value, 2)]
        else:
            gap = "\n" if key in _ALWAYS_BLOCKS else ""
            parts.append(gap + _dump(_block({key: value}, 0)))
    return "".join(parts)


def steps_text(steps: list[Json], indent: int) -> str:
    """The items of a list whose dashes stand at `indent`."""
    lines = []
    for step in steps:
        is_flat = len(step) > 1 and not any(isinstance(v, dict | list) for v in step.values())
        node = _styled(step, _LINE - indent - 2, 0) if is_flat else _block(step, indent + 2)
        first, *rest = _dump(node).rstrip("\n").split("\n")
        lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return "".join(f"{' ' * indent}{line}\n" for line in lines)


def _dump(node: Any) -> str:
    yaml, out = YAML(), io.StringIO()
    yaml.width = 2**30  # a folded line is harder to read and to search
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(node, out)
    return out.getvalue()


def _block(data: Json, indent: int) -> CommentedMap:
    return CommentedMap(
        (_text(k), _styled(v, 0 if k in _ALWAYS_BLOCKS else _LINE - indent - len(k), indent + 2))
        for k, v in data.items()
    )


def _styled(value: Any, room: int, indent: int) -> Any:
    """A collection goes on one line if it fits in `room`."""
    if not isinstance(value, dict | list):
        return _text(value) if isinstance(value, str) else value
    node: Any
    if isinstance(value, dict):
        node = _block(value, indent)
    else:
        node = CommentedSeq(_styled(item, _LINE - indent, indent + 2) for item in value)
    if len(json.dumps(value, ensure_ascii=False).replace('"', "")) <= room:
        node.fa.set_flow_style()
    return node


def _text(text: str) -> str:
    is_plain = _PLAIN.fullmatch(text) and yaml_data.scalar(text) is text
    return text if is_plain else DoubleQuotedScalarString(text)


def append_steps(document: Place, steps: list[Json], key: str = "steps") -> None:
    """Adds to a list as text, so comments, spellings and line endings stay as they are."""
    path = document.file
    text = read_text(path)
    root = yaml_data.compose(text)
    listed = next((value for name, value in root.value if name.value == key), root)
    line_end = "\r\n" if "\r\n" in text else "\n"
    if not listed.value and not root.flow_style:  # `[]` is only a place kept for the list
        head, tail = text[: listed.start_mark.index].rstrip(" "), text[listed.end_mark.index :]
        remark, _, rest = tail.partition(line_end)
        at = len(head + remark + line_end)
        text, addition = (
            head + remark + line_end + rest,
            steps_text(steps, 2).replace("\n", line_end),
        )
    elif listed.flow_style:
        at = listed.value[-1].end_mark.index if listed.value else listed.end_mark.index - 1
        addition = "".join(f", {json.dumps(step, ensure_ascii=False)}" for step in steps)
        addition = addition if listed.value else addition.removeprefix(", ")
    else:
        lines = text[: listed.end_mark.index].splitlines(keepends=True)
        # A block ends where the next key begins; the comments just before it belong to that key.
        while not lines[-1].strip() or lines[-1].startswith("#"):
            lines.pop()
        at = sum(map(len, lines))
        addition = "\n" * (2 - lines[-1].endswith("\n")) + steps_text(
            steps, listed.start_mark.column
        )
        addition = addition.replace("\n", line_end)
    edited = text[:at] + addition + text[at:]
    if reading(edited, path) != document.data | {key: document.data[key] + steps}:
        raise document.at(key).error(
            f"{key} cannot be added to this list without changing the rest of the file",
            f"Write `{key}` as a plain list, with no anchor or merge, or add the checks by hand.",
        )
    rewrite_text(path, edited)


def reading(text: str, path: Path) -> Any:
    try:
        return yaml_data.load(text, path)
    except BadInputError:
        return None

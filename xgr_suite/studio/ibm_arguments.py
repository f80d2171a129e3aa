"""A tool call's arguments, as IBM's evaluation framework matches them and as a row does.

IBM's `strict` ignores the case of letters and the order of a list, and takes "7" for 7.
"""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import permutations
from typing import Any

from xgr_suite.checks.conversation_expectations import ExpectedCall
from xgr_suite.records import Json
from xgr_suite.xdala.values import to_text

_ANY_ARGUMENTS, _ANY_VALUE = {"IGNORE": None}, "<IGNORE>"
_SPECIAL = r"[\\.+*?()|\[\]{}^$]"
_ANY_CASE = re.compile(rf"/\^((?:\\{_SPECIAL}|(?!{_SPECIAL}).)*)\$/i", re.DOTALL)
_LONGEST_FREE_LIST = 3


def conditions_of(args: Json, matching: Mapping[str, str], goal: str, lost: list[str]) -> Json:
    """The `args` of a row's expected call."""
    conditions = {}
    for field, value in _leaves({} if args == _ANY_ARGUMENTS else args):
        covering = [path for path in matching if f"{field}.".startswith(f"{path}.")]
        how = matching[max(covering, key=len)] if covering else "strict"
        if how == "ignore" or value == _ANY_VALUE:
            continue
        if how != "strict":
            lost.append(f"the {how} match of {field} in {goal}")
        elif not isinstance(value, list):
            conditions[field] = _scalar(value)
        elif len(value) > _LONGEST_FREE_LIST or any(isinstance(v, list | dict) for v in value):
            lost.append(f"the freedom of case and order in the list {field} of {goal}")
            conditions[field] = value
        else:
            orders = dict.fromkeys(map(",".join, permutations(map(_item, value))))
            conditions[field] = {"regex": rf"/^\[({'|'.join(orders)})\]$/i"}
    return conditions


def _leaves(values: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_number(value: Any) -> Any:
    with suppress(ValueError):
        if isinstance(value, str) and math.isfinite(number := float(value)):
            value = int(value) if value.isdecimal() else number
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _escaped(text: str) -> str:
    return re.sub(_SPECIAL, r"\\\g<0>", text)


def _scalar(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"0\d+", value):  # a code, but a number to IBM
        return {"regex": rf"/^0*{int(value)}(\.0+)?$/"}
    if isinstance(value := _as_number(value), int | float):
        return value
    return {"regex": f"/^{_escaped(to_text(value))}$/i"}


def _item(value: Any) -> str:
    """A pattern for one entry in the JSON text of a list."""
    text = _escaped(to_text([value := _as_number(value)])[1:-1])
    if isinstance(value, str):
        return text
    return rf'"?{text}(\.0)?"?' if type(value) is int else f'"?{text}"?'


def arguments_of(call: ExpectedCall, lost: list[str]) -> Json:
    """The `args` of IBM's goal."""
    args: Json = {}
    for condition in call.where:
        (part, *path), value, holder = condition.field.split("."), condition.value, args
        any_case = _ANY_CASE.fullmatch(to_text(value)) if condition.op == "regex" else None
        is_equality = any_case or condition.op == "eq"
        if part == "arguments" and is_equality and not any(map(str.isdecimal, path)):
            for key in path[:-1]:
                holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
            if isinstance(holder, dict):
                holder[path[-1]] = re.sub(r"\\(.)", r"\1", any_case[1]) if any_case else value
                if not any_case and _is_looser_there(value):
                    lost.append(f"the exact case or order of {condition.field} of {call.name}")
                continue
        lost.append(f"the condition on {condition.field} of {call.name}")
    return args or _ANY_ARGUMENTS


def _is_looser_there(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) > 1 or any(map(_is_looser_there, value))
    return isinstance(value, dict) or (isinstance(value, str) and value.lower() != value.upper())

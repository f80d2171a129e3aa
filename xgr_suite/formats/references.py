"""Names in a test that stand for values known only at run time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

from xgr_suite.checks.expectations import Assertion

# XGR's own are whole strings; `${addr:key}` and `${var:name}` may stand inside text.
_WHOLE = re.compile(r"\$(?:actor|session|contract)\.\w+:.*", re.DOTALL)
_INLINE = re.compile(r"\$\{(?:addr|var):[^{}]*\}")


def actor(alias: str) -> str:
    return f"$actor.address:{alias}"


def session_id(name: str) -> str:
    return f"$session.id:{name}"


def session_owner(name: str) -> str:
    return f"$session.owner:{name}"


STEP_VALUE = "$session.value:"


def step_value(session: str, step_id: str, key: str) -> str:
    return f"{STEP_VALUE}{session}:{step_id}.{key}"


def contract(plan_key: str, alias: str) -> str:
    return f"$contract.address:{plan_key}:{alias}"


def setup(key: str) -> str:
    return f"${{addr:{key}}}"


def variable(name: str) -> str:
    return f"${{var:{name}}}"


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    """JSON-shaped data, or a part of a case, with every text in it changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map_strings(item, change) for item in value)
    if isinstance(value, Assertion):
        return value.model_copy(update={"value": map_strings(value.value, change)})
    if is_dataclass(value) and not isinstance(value, type):
        parts = {part.name: getattr(value, part.name) for part in fields(value) if part.init}
        return replace(value, **map_strings(parts, change))
    return value


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif isinstance(value, Assertion):
        yield from strings_in(value.value)
    elif is_dataclass(value):
        yield from strings_in([getattr(value, part.name) for part in fields(value)])


def references_in(value: Any) -> Iterator[str]:
    for text in strings_in(value):
        if "$" in text:
            yield from [text] if _WHOLE.fullmatch(text) else _INLINE.findall(text)


def fill(text: str, look_up: Callable[[str], str]) -> str:
    if "$" not in text:
        return text
    if _WHOLE.fullmatch(text):
        return look_up(text)
    return _INLINE.sub(lambda match: look_up(match[0]), text)

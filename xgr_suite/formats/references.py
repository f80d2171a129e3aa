"""Names in a test that stand for values known only at run time."""

import re
from collections.abc import Callable, Iterator
from typing import Any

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
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    return value


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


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

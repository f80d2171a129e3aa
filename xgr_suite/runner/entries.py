"""Logs and requests in the form in which a test's conditions can be held against them."""

import re
from typing import Any

from eth_hash.auto import keccak

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.operators import holds
from xgr_suite.formats import actions
from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.events import event
from xgr_suite.xdala.values import to_text

_BYTES = re.compile(r"0x(?:[0-9a-fA-F]{2})*")


def comparable(
    look: actions.AssertEvents | actions.AssertRequests, entries: list[Json], where: list[Assertion]
) -> list[Json]:
    """`where` holds the look's conditions, with their references filled in."""
    if isinstance(look, actions.AssertRequests):
        return [entry | {"query": _query(entry["query"], where)} for entry in entries]
    hashed = event(look.event).hashed
    # Where a log holds the hash of a value that the test names, that value takes its place.
    named = {
        (a.field, _hash(a.value, hashed[a.field])): a.value for a in where if a.field in hashed
    }
    return [
        {name: named.get((name, v), v) if name in hashed else v for name, v in entry.items()}
        for entry in entries
    ]


def _hash(value: Any, kind: str) -> str:
    text = to_text(value)
    is_bytes = kind == "bytes" and _BYTES.fullmatch(text)
    return abi.hex_of(keccak(abi.bytes_of(text) if is_bytes else text.encode()))


def _query(query: Json, where: list[Assertion]) -> Json:
    return {
        key: _deciding(value, [a for a in where if a.field == f"query.{key}"])
        for key, value in query.items()
    }


def _deciding(values: str | list[str], conditions: list[Assertion]) -> str | list[str]:
    """Of a repeated key, any value can meet a condition, and any can break a ban."""
    if any(a.op == "eq" and a.value == [values] for a in conditions):
        return [str(values)]
    if isinstance(values, str) or all(isinstance(a.value, list) for a in conditions):
        return values
    bans = [a for a in conditions if a.op in ("ne", "notContains")]
    banned = [v for v in values if not all(holds(a.op, v, a.value) for a in bans)]
    fitting = [v for v in values if all(holds(a.op, v, a.value) for a in conditions)]
    return (banned or fitting or values)[0]

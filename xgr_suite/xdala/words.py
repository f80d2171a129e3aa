"""The little of the ABI that the engine's own messages use: flat tuples of words and byte strings.

Every step encodes and decodes these, and a general codec spent a third of a case's time on them.
The tests hold this one to the same answers.
"""

from collections.abc import Sequence
from typing import TypeAlias

Field: TypeAlias = int | bytes
"""An int is one word. Bytes are a dynamic field."""


def pack(fields: Sequence[Field]) -> bytes:
    heads, tails = [], []
    offset = 32 * len(fields)
    for field in fields:
        if isinstance(field, int):
            heads.append(field.to_bytes(32))
            continue
        heads.append(offset.to_bytes(32))
        tails.append(len(field).to_bytes(32) + field + bytes(-len(field) % 32))
        offset += len(tails[-1])
    return b"".join(heads + tails)


def pack_tuples(tuples: Sequence[Sequence[Field]]) -> bytes:
    """Tuples that each hold a dynamic field, as the arguments of a call."""
    packed = [pack(fields) for fields in tuples]
    starts = [32 * len(packed) + sum(map(len, packed[:index])) for index in range(len(packed))]
    return pack(starts) + b"".join(packed)


def word(data: bytes, position: int) -> bytes:
    return _slice(data, 32 * position, 32)


def number(data: bytes, position: int) -> int:
    return int.from_bytes(word(data, position))


def blob(data: bytes, position: int) -> bytes:
    """The dynamic field that the word at `position` points to."""
    start = number(data, position)
    return _slice(data, start + 32, int.from_bytes(_slice(data, start, 32)))


def _slice(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise ValueError("the data is cut short")
    return data[start : start + length]

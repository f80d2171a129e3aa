"""Solidity event declarations, and decoding the logs that they emit."""

import re
from dataclasses import dataclass
from functools import lru_cache

from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import show, to_json

_DECLARATION = re.compile(r"\s*(?:event\s+)?(\w+)\s*\(([^()]*)\)\s*;?\s*")
_HASHED_WHEN_INDEXED = re.compile(r"string|bytes|.*\]")
_PUSH0, _PUSH32, _DELEGATECALL = 0x5F, 0x7F, 0xF4


@dataclass(frozen=True, slots=True)
class Event:
    topic: str
    names: tuple[str, ...]
    types: tuple[str, ...]
    indexed: tuple[bool, ...]

    @property
    def hashed(self) -> dict[str, str]:
        """By name, the type of each argument of which a log holds only the hash."""
        fields = zip(self.names, self.types, self.indexed, strict=True)
        return {n: t for n, t, indexed in fields if indexed and _HASHED_WHEN_INDEXED.fullmatch(t)}

    def decode(self, log: Json) -> Json | None:
        """The arguments by name, or None if the log is of another event."""
        topics = log["topics"]
        if not topics or topics[0] != self.topic:
            return None
        if len(topics) - 1 != sum(self.indexed):
            raise EvaluationError(
                f"the log has {len(topics) - 1} indexed arguments; mark them `indexed` in the test"
            )
        fields = list(zip(self.names, self.types, self.indexed, strict=True))
        in_data = [kind for _, kind, indexed in fields if not indexed]
        data, words = iter(abi.decode_values(in_data, abi.bytes_of(log["data"]))), iter(topics[1:])
        return {
            name: to_json(_topic(kind, next(words)) if indexed else next(data))
            for name, kind, indexed in fields
        }

    def may_come_from(self, code: bytes) -> bool:
        """Whether a contract with this code names the event, or runs another's code as its own."""
        if abi.bytes_of(self.topic).strip(b"\0") in code:
            return True
        program = code[: -2 - int.from_bytes(code[-2:])] or code  # without solc's metadata
        at = 0
        while at < len(program) and program[at] != _DELEGATECALL:
            at += 1 + (program[at] - _PUSH0) * (_PUSH0 < program[at] <= _PUSH32)
        return at < len(program)


def _topic(kind: str, word: str) -> object:
    if _HASHED_WHEN_INDEXED.fullmatch(kind):
        return word
    return abi.decode_values([kind], abi.bytes_of(word))[0]


@lru_cache(maxsize=256)
def event(declaration: str) -> Event:
    if not (match := _DECLARATION.fullmatch(declaration)):
        raise EvaluationError(f"{show(declaration)} is not an event such as Paid(uint256 amount)")
    parameters = [part.split() or [""] for part in match[2].split(",") if match[2].strip()]
    canonical = abi.signature(f"{match[1]}({','.join(words[0] for words in parameters)})")
    names = [
        words[-1] if len(words) > 1 and words[-1] != "indexed" else str(position)
        for position, words in enumerate(parameters)
    ]
    indexed = tuple("indexed" in words for words in parameters)
    return Event(abi.hex_of(abi.text_hash(str(canonical))), tuple(names), canonical.inputs, indexed)

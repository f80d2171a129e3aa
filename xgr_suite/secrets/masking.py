"""Taking known secrets out of text, data and records, however each is spelled there."""

import base64
import html
import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

MASK = "***"
CUT = "…"
"""Ends a text that was shortened. The beginning of a secret before it is masked like the whole."""

_M = TypeVar("_M", bound=BaseModel)
_HEAD = 6  # a secret is looked for by this many of its first characters
_FEW_HEADS = 32
_NESTED_ESCAPES = 3  # as in a URL inside JSON inside JSON
_ESCAPE = re.compile(
    r"%[0-9a-f]{2}(?:%[89ab][0-9a-f]){0,3}|(?:\\ud[89ab][0-9a-f]{2})?\\u[0-9a-f]{4}"
    r"""|\\[nrt]|\\[^a-z0-9\s]|&(?:#x?\w{1,6}|amp|lt|gt|quot|apos);""",
    re.IGNORECASE,
)
# These tie a result together, or have a fixed form. They never hold a user's value.
_STRUCTURAL = {
    *("status", "kind", "type", "operator", "spoken_by", "inference", "method", "file"),
    *("pid", "parent_pid", "join_group_id", "join_from_group_id", "woken", "step_id", "session_id"),
    *("graph", "on_valid", "on_invalid", "owner", "addresses", "tx_hash", "terms"),
    *("stimulus", "inputs", "fingerprint", "question", "endpoint"),
}


def cut(text: str, limit: int) -> str:
    """The only way to shorten a text that is still to be masked."""
    return text if len(text) <= limit else text[:limit] + CUT


def _folded(text: str) -> str:
    """Of the same length, without what URLs, titles and models change: case, and kind of space."""
    return text.replace("\u0130", "i").lower().replace("+", " ").replace("\n", " ")


def _unescaped(escape: re.Match[str]) -> str:
    text = escape[0]
    if text[0] == "\\":
        return str(json.loads(f'"{text.lower()}"')) if text[1] in "nrtuU" else text[1]
    return unquote(text) if text[0] == "%" else html.unescape(text)


def _spellings(secret: str) -> Iterator[str]:
    yield from (secret, _ESCAPE.sub(_unescaped, secret), " ".join(secret.split()))
    if len(data := secret.encode(errors="replace")) >= _HEAD:
        yield from (data.hex(), base64.b64encode(data).decode().rstrip("="))
    if secret.isdigit() and len(secret) > 3:  # as it is read out, or printed on a card
        for size, between in product((1, 3, 4), " -"):
            yield between.join(secret[at : at + size] for at in range(0, len(secret), size))
    if secret.startswith("0x") and len(secret) > 2 + _HEAD:
        yield secret[2:]


class Masker:
    """Replaces each of `secrets` with `stand_in`, also where it is escaped, encoded or cut off."""

    def __init__(self, secrets: Iterable[str], stand_in: str = MASK) -> None:
        self.secrets = frozenset(secret for secret in secrets if secret.strip())
        self.stand_in = stand_in
        self._spelled = {_folded(text) for s in self.secrets for text in _spellings(s) if text}
        self._sorted = sorted(self._spelled)
        self._lengths = sorted({len(text) for text in self._spelled}, reverse=True)
        self._heads = sorted({text[:_HEAD] for text in self._spelled})

    def __bool__(self) -> bool:
        return bool(self.secrets)

    def text(self, text: str) -> str:
        if not self.secrets:
            return text
        parts, done = [], 0
        for start, end in sorted(self._spans(text, _NESTED_ESCAPES)):
            if start >= done:
                parts += [text[done:start], self.stand_in]
            done = max(done, end)
        return "".join([*parts, text[done:]]) if parts else text

    def value(self, value: Any) -> Any:
        """JSON-shaped data or a record. A number that is a secret becomes the stand-in too."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, BaseModel):
            return self._rebuilt(value)
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return self.stand_in if is_number and str(value) in self._spelled else value

    def record(self, record: _M) -> _M:
        """The record itself if it holds no secret, else a masked copy."""
        # Most records hold none, and looking at their JSON is far quicker than walking them.
        text = record.model_dump_json() if self.secrets else ""
        for _ in range(_NESTED_ESCAPES + 1):
            if self._heads_in(_folded(text)):
                masked = self._rebuilt(record)
                return record if masked == record else masked
            if text == (text := _ESCAPE.sub(_unescaped, text)):
                break
        return record

    def _rebuilt(self, record: _M) -> _M:
        fields = type(record).model_fields
        changed = {
            name: self.value(value)
            for name, value in record
            if name not in _STRUCTURAL
            and (fields[name].annotation is Any or not isinstance(value, int | float))
        }
        return record.model_copy(update=changed)

    def _spans(self, text: str, depth: int) -> Iterator[tuple[int, int]]:
        folded = _folded(text)
        for head in self._heads_in(folded):
            start = folded.find(head)
            while start >= 0:
                if length := self._length_at(folded, start):
                    yield start, start + length
                start = folded.find(head, start + max(length, 1))
        if not depth or (plain := _ESCAPE.sub(_unescaped, text)) == text:
            return
        if spans := list(self._spans(plain, depth - 1)):
            # Where each escape ends in the plain text, and how much longer `text` is up to there.
            ends, extra = [0], [0]
            for escape in _ESCAPE.finditer(text):
                extra.append(extra[-1] + len(escape[0]) - len(_unescaped(escape)))
                ends.append(escape.end() - extra[-1])
            for start, end in spans:
                before, after = (extra[bisect_right(ends, at) - 1] for at in (start, end))
                yield start + before, end + after

    def _length_at(self, text: str, start: int) -> int:
        """Of the secret that begins there, whole or cut off; else 0."""
        window = text[start : start + self._lengths[0]]
        for length in self._lengths:
            if len(found := window[:length]) == length and found in self._spelled:
                around = text[max(start - 1, 0) : start] + text[start + length : start + length + 1]
                # Inside a longer word or number, so short a secret is mere chance.
                is_short = length <= 3 and found.isalnum()
                is_part = str.isalnum if is_short else str.isdigit if found.isdigit() else None
                if not (is_part and any(map(is_part, around))):
                    return length
        piece = window.partition(CUT)[0]
        nearest = self._sorted[min(bisect_left(self._sorted, piece), len(self._sorted) - 1)]
        is_cut_off = _HEAD <= len(piece) < len(nearest) and nearest.startswith(piece)
        return len(piece) if is_cut_off else 0

    @cached_property
    def _heads_in(self) -> Callable[[str], list[str]]:
        heads = self._heads
        if len(heads) <= _FEW_HEADS:
            return lambda text: [head for head in heads if head in text]
        import re2  # one pass for them all, where each of thousands of rows has a token

        options = re2.Options()
        options.max_mem = 2**28
        search = re2.Set.SearchSet(options)
        for head in heads:
            search.Add(re2.escape(head.encode(errors="replace")))
        search.Compile()
        return lambda text: [heads[n] for n in search.Match(text.encode(errors="replace")) or ()]


@lru_cache(maxsize=256)
def masker_of(secrets: frozenset[str]) -> Masker:
    """Case after case has the same secrets, mostly none."""
    return Masker(secrets)

"""Masking known secrets wherever they stand in text."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from xgr_suite.formats import references

MASK = "***"
CREDENTIAL_NAME = re.compile(
    r"auth|secret|passw|credential|cookie|signature|^(sig|key|token)$|api.?key|[-_](key|token)$"
    r"|(access|refresh|session|id)token",
    re.IGNORECASE,
)


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {
            spelling
            for secret in filter(None, secrets)
            for spelling in (
                secret,
                quote(secret, safe=""),
                json.dumps(secret, ensure_ascii=False)[1:-1],
            )
        }
        self._in_json = [json.dumps(text, ensure_ascii=False)[1:-1] for text in spellings]
        # A very short secret is masked only where it stands alone, or no message would survive.
        patterns = [
            re.escape(text) if len(text) > 3 else rf"(?<!\w){re.escape(text)}(?!\w)"
            for text in sorted(spellings, key=len, reverse=True)
        ]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def text(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def value(self, value: Any) -> Any:
        return references.map_strings(value, self.text)

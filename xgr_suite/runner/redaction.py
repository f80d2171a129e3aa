"""Keeping secrets out of results. Checks are judged first, on the real values."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from xgr_suite.records import Record
from xgr_suite.results.masking import CREDENTIAL_NAME, Masker
from xgr_suite.results.masking import MASK as MASK
from xgr_suite.results.model import CaseResult
from xgr_suite.xdala.payload import SECRET_PREFIX
from xgr_suite.xdala.trace import ApiExchange

_R = TypeVar("_R", bound=Record)
# Where users' values can end up. The rest is ours, and masking it would break the bundle.
_FREE_TEXT = {
    *("input", "output", "apiSaves", "contractSaves", "arguments", "value", "expected", "actual"),
    *("url", "headers", "body", "error", "reason", "remarks", "problem", "causes", "detail"),
    *("title", "id", "label", "subject", "notes"),
    *("user", "reply", "result", "context", "trace", "text", "message", "ended", "instructions"),
}


def secrets_in_payload(payload: dict[str, Any]) -> Iterator[str]:
    return (v for k, v in payload.items() if k.startswith(SECRET_PREFIX) and isinstance(v, str))


def secrets_in_url(url: str) -> Iterator[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return
    yield parts.password or parts.username or ""
    yield from (value for name, value in parse_qsl(parts.query) if CREDENTIAL_NAME.search(name))


def secrets_in_request(request: ApiExchange) -> Iterator[str]:
    yield from secrets_in_url(request.url)
    yield from secrets_in_headers(request.headers)


def secrets_in_headers(headers: dict[str, str]) -> Iterator[str]:
    for name, value in headers.items():
        if CREDENTIAL_NAME.search(name):
            yield re.sub(r"^(?:Bearer|Basic|Token) ", "", value)


class Redactor(Masker):
    def case(self, result: CaseResult) -> CaseResult:
        masked = self.record(result)
        masked.graphs = result.graphs
        return masked

    def record(self, record: _R) -> _R:
        if not self._in_json:
            return record
        # Most records hold no secret, and this is far quicker than rebuilding them.
        written = record.model_dump_json()
        if not any(spelling in written for spelling in self._in_json):
            return record
        return record.model_validate(self._record(record.model_dump()))

    def _record(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self._record(item) for item in data]
        if not isinstance(data, dict):
            return data
        return {k: self.value(v) if k in _FREE_TEXT else self._record(v) for k, v in data.items()}

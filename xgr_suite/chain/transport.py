"""HTTP to a remote node or explorer, with patience for the faults that real networks have."""

import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

import httpx

from xgr_suite.chain.network import CLIENT_HEADER
from xgr_suite.chain.targets import is_loopback, origin
from xgr_suite.errors import BadInputError, ChainError

_T = TypeVar("_T")
_ATTEMPTS = 7
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 60.0
_TRY_LATER = {408, 425, 429, 500, 502, 503, 504}


class TransientError(ChainError):
    """The request failed in a way that may pass. It may or may not have arrived."""

    def __init__(self, url: str, why: str, retry_after: float = 0) -> None:
        remedy = "Check the URL and your connection. For a local node, run: xgr-suite node"
        super().__init__(f"no answer from {origin(url)} ({why})", remedy=remedy)
        self.retry_after = retry_after


def persist(attempt: Callable[[], _T], arrived: Callable[[], _T | None] = lambda: None) -> _T:
    """Tries until it works. Before each repeat, `arrived` may find that none is needed."""
    for failures in range(_ATTEMPTS - 1):
        try:
            return attempt()
        except TransientError as error:
            time.sleep(min(error.retry_after or _FIRST_PAUSE * 2**failures, _LONGEST_PAUSE))
        if (outcome := arrived()) is not None:
            return outcome
    return attempt()


class Endpoint:
    def __init__(self, url: str, timeout: float) -> None:
        try:
            is_http = httpx.URL(url).scheme in ("http", "https") and urlsplit(url).hostname
        except (httpx.InvalidURL, ValueError):
            is_http = False
        if not is_http:
            remedy = "Write it as in http://127.0.0.1:8545."
            raise BadInputError("the RPC or explorer URL is not an http(s) URL", remedy=remedy)
        self.url = url
        self._client = httpx.Client(
            timeout=timeout,
            headers={"Content-Type": "application/json", CLIENT_HEADER: "1"},
            trust_env=not is_loopback(url),
            verify=url.startswith("https"),  # loading the certificates takes longer than a case
        )

    def post(self, body: bytes) -> bytes:
        return self._exchange("POST", httpx.URL(self.url), body)

    def get(self, route: str, query: dict[str, str | int]) -> bytes:
        base = httpx.URL(self.url)
        url = base.copy_with(path=base.path.rstrip("/") + route).copy_merge_params(query)
        return self._exchange("GET", url, None)

    def close(self) -> None:
        self._client.close()

    def _exchange(self, method: str, url: httpx.URL, body: bytes | None) -> bytes:
        try:
            response = self._client.request(method, url, content=body)
        except httpx.HTTPError as error:
            # Only the kind of error, since its text may quote the URL.
            raise TransientError(self.url, type(error).__name__) from None
        status, pause = response.status_code, response.headers.get("Retry-After", "")
        if status in _TRY_LATER:
            raise TransientError(self.url, f"HTTP {status}", int(pause) if pause.isdecimal() else 0)
        if not response.is_success and b'"jsonrpc"' not in response.content:
            remedy = "Check --rpc-url and --explorer-url."
            raise ChainError(f"{origin(self.url)} answered HTTP {status}", remedy=remedy)
        return response.content

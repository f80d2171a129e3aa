"""HTTP for every transport: governed, bounded, and resent only when that is safe."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import jiter
from pydantic_core import to_json

from xgr_suite.agents.governor import Governor
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.errors import XgrSuiteError
from xgr_suite.records import Json
from xgr_suite.secrets import Masker, cut

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 16 * 2**20
MAX_TRIES = 10
MAX_PAUSE_SECONDS = 120
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LASTING_QUOTA = re.compile(rb"insufficient_quota|RESOURCE_QUOTA_EXCEEDED")
_URL = re.compile(r"https?://\S+")
_IDLE = (b"", b"[DONE]", b"ping", b"keep-alive", b"keepalive", b"heartbeat")
_SHOWN_CHARS = 300
_REPEAT_PAUSES_SECONDS = (0.1, 0.4, 1.2)
_T = TypeVar("_T")


class AgentError(XgrSuiteError):
    """An agent or a model could not be reached, or gave no usable answer."""


class DroppedError(AgentError):
    """The connection ended before the answer did."""


class RefusedError(AgentError):
    """A server answered with an error."""

    def __init__(self, message: str, status: int, body: bytes, remedy: str = "") -> None:
        super().__init__(message, remedy=remedy)
        self.status = status
        self.body = body
        """Unmasked, so it is to be searched and never shown."""


async def repeated(call: Callable[[], Awaitable[_T]], turn: Turn | None = None) -> _T:
    """Makes a call again after a 5xx or a dropped connection. It must be safe to repeat."""
    for pause in _REPEAT_PAUSES_SECONDS:
        try:
            return await call()
        except (DroppedError, RefusedError) as error:
            if isinstance(error, RefusedError) and error.status < 500:
                raise
        await asyncio.sleep(pause)
        if turn:  # between two polls, the agent is still at work
            turn.agent_ms += pause * 1000
    return await call()


@dataclass(slots=True)
class Response:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        return _parsed(self.body, self.url)

    def events(self) -> Iterator[Json]:
        """The objects of a stream, whether as server-sent events or one to a line.

        An error that the framing reports comes as `{"error": …}`, and other text as `{"text": …}`.
        """
        name, data = b"", list[bytes]()
        for line in [*self.body.splitlines(), b""]:
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif line.startswith(b"{"):
                yield _parsed(line, self.url)
            elif line.startswith(b"event:"):
                name = line[6:].strip().lower()
            elif line.startswith(b"error:"):
                yield self._error(line[6:].strip())
            elif not line.strip():
                text = b"\n".join(data)
                if name.endswith((b"error", b"failed")):
                    yield self._error(text)
                elif text.startswith(b"{"):
                    yield _parsed(text, self.url)
                elif text not in _IDLE and name not in _IDLE[1:]:
                    yield {"text": text.decode(errors="replace")}
                name, data = b"", []

    def _error(self, text: bytes) -> Json:
        error = _parsed(text, self.url) if text.startswith(b"{") else text.decode(errors="replace")
        return {"error": error or "it gave no reason"}


def _parsed(data: bytes, url: str) -> Any:
    try:
        return jiter.from_json(data, allow_inf_nan=False, cache_mode="keys")
    except ValueError:
        raise AgentError(f"the answer of {shown(url)} is not JSON, or is cut off") from None


def is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def shown(url: str) -> str:
    """A URL without the parts that may hold a credential."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def joined(base: str, path: str) -> str:
    """Keeps the query of `base`, in which some services want their API version."""
    address, mark, query = base.partition("?")
    return f"{address.rstrip('/')}{path}{mark}{query}"


def error_text(error: Any) -> str:
    """The message in any of the shapes that services give their errors."""
    while isinstance(error, dict):
        keys = ("error", "detail", "message", "errorMessage")
        if (inner := next((error[key] for key in keys if error.get(key)), None)) is None:
            return to_json(error).decode()
        error = inner
    return str(error)


@cache
def _proxy_for(origin: str) -> str | None:
    # aiohttp's own `trust_env` would start a thread to read ~/.netrc for every request.
    parts = urlsplit(origin)
    if parts.hostname in LOOPBACK:
        return None
    from urllib.request import getproxies, proxy_bypass

    return None if proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)


class Wire:
    def __init__(self, concurrency: int, secrets: set[str]) -> None:
        self.governor = Governor(concurrency)
        self.secrets = secrets
        """Keys, and the tokens that are obtained on the way."""
        self._served: Counter[str] = Counter()
        self._session: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def send(
        self,
        url: str,
        headers: Mapping[str, str],
        timeout: float,
        *,
        json: Any = None,
        form: Mapping[str, str] | None = None,
        turn: Turn | None = None,
        tolerate: tuple[int, ...] = (),
        is_repeatable: bool = False,
    ) -> Response:
        """A POST if there is a body, else a GET. With `turn`, its time is the agent's.

        A GET is always repeatable: it is sent again after a 5xx or a dropped connection.
        """
        if json is not None:
            headers = {"Content-Type": "application/json", **headers}
        body = form if json is None else to_json(json)
        call = partial(self._when_admitted, url, headers, timeout, body, turn, tolerate)
        return await (repeated(call, turn) if is_repeatable or body is None else call())

    async def _when_admitted(
        self,
        url: str,
        headers: Mapping[str, str],
        timeout: float,
        body: Any,
        turn: Turn | None,
        tolerate: tuple[int, ...],
    ) -> Response:
        self._session = session = self._session or _new_session()
        tried, served = 0, self._served[url]
        while True:
            # While other calls get through, the server is only busy, and this one's time will come.
            tried, served = tried + 1 if served == self._served[url] else 1, self._served[url]
            before = turn.agent_ms if turn else 0
            async with self.governor.slot(turn):
                response = await _exchange(session, url, headers, body, timeout)
                if (pause := _pause_asked(response, tried)) is None:
                    break
                self.governor.hold(pause)
            if turn:  # being turned away is waiting, not the agent at work
                turn.queue_ms += turn.agent_ms - before
                turn.agent_ms = before
                turn.resends += 1
        if response.status >= 300 and response.status not in tolerate:
            raise self.refusal(response)
        self._served[url] += 1
        return response

    def refusal(self, response: Response) -> AgentError:
        text = response.body.decode(errors="replace")
        with suppress(AgentError):
            text = error_text(response.json())
        text = Masker(self.secrets).text(text)
        remedy = "Check the profile, and the service's own log."
        if response.status in (401, 403):
            remedy = "Check the key, and what it is allowed to do."
        elif response.status == 429:
            remedy = "Lower --concurrency, add --throttle, or check the quota."
        elif response.status < 400:
            remedy = "Give the final URL: a redirect is not followed, as the key would go with it."
        message = (
            f"{shown(response.url)} answered {response.status}: {cut(text.strip(), _SHOWN_CHARS)}"
        )
        return RefusedError(message.removesuffix(": "), response.status, response.body, remedy)


def _new_session() -> "aiohttp.ClientSession":
    import aiohttp  # slow to import, and a Python agent has no use for it

    return aiohttp.ClientSession(
        # A turn is never resent, so an idle connection must go before the server drops it.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1),
        # A cookie would carry one row's session into another.
        cookie_jar=aiohttp.DummyCookieJar(),
    )


async def _exchange(
    session: "aiohttp.ClientSession", url: str, headers: Mapping[str, str], body: Any, limit: float
) -> Response:
    import aiohttp

    try:
        async with session.request(
            "GET" if body is None else "POST",
            url,
            headers=headers,
            data=body,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(total=limit, ceil_threshold=limit + 1),
            proxy=_proxy_for("/".join(url.split("/", 3)[:3])),
        ) as answer:
            data = bytearray()
            async for chunk in answer.content.iter_any():
                data += chunk
                if len(data) > MAX_REPLY_BYTES:
                    raise AgentError(f"the answer is larger than {MAX_REPLY_BYTES // 2**20} MB")
            return Response(url, answer.status, answer.headers, bytes(data))
    except TimeoutError:
        remedy = "Raise `timeout_seconds` in the profile if it needs longer."
        raise AgentError(f"{shown(url)} did not answer in {limit:g} s", remedy=remedy) from None
    except (aiohttp.ClientError, ValueError) as error:
        # The error's own text may quote the URL or a header.
        why = _URL.sub("it", getattr(error, "strerror", None) or type(error).__name__)
        remedy = "Check the URL, and that the service is running."
        never_began = isinstance(error, aiohttp.ClientConnectorError | ValueError)
        kind = AgentError if never_began else DroppedError
        raise kind(f"the call of {shown(url)} failed ({why})", remedy=remedy) from None


def _pause_asked(response: Response, tried: int) -> float | None:
    """Only a call that was turned away is sent again: any other may have been acted on."""
    if response.status not in (429, 503) or tried == MAX_TRIES:
        return None
    pause = _retry_after(response.headers)
    if _LASTING_QUOTA.search(response.body) or (pause is None and response.status == 503):
        return None
    if pause is None:
        return min(0.25 * 2.0**tried, 8)
    return max(pause, 0.01 * tried) if pause <= MAX_PAUSE_SECONDS else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("Retry-After", 1)):
        with suppress(KeyError, ValueError):
            return float(headers[name]) / per_second
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["Retry-After"]).timestamp() - time.time()
    return None


async def together(jobs: Iterable[Coroutine[Any, Any, _T]]) -> list[_T]:
    """Like a task group, but a failure comes out as itself."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()

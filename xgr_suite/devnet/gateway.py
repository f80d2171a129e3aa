"""What rules can reach: mocks, the hosts that were allowed, and the chain. Nothing else."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from xgr_suite.chain.network import Surroundings
from xgr_suite.errors import nearest
from xgr_suite.formats.mocks import Reply
from xgr_suite.secrets import MASK, Masker, secrets_in, secrets_in_request
from xgr_suite.xdala import limits
from xgr_suite.xdala.faults import CallFailedError, GapError
from xgr_suite.xdala.world import HttpReply, HttpRequest

LOCAL_RPC = "local"
_REDIRECTS = (301, 302, 303, 307, 308)
_KEPT_TO_ONE_HOST = ("authorization", "cookie")
_LEFT_OUT_IN_VERSION_1 = re.compile(
    r"auth|secret|passw|credential|cookie|signature|^(sig|key|token)$|api.?key|[-_](key|token)$"
    r"|(access|refresh|session|id)token",
    re.IGNORECASE,
)


class Contracts(Protocol):
    def read(self, to: str, data: bytes) -> bytes: ...

    def code(self, address: str) -> str: ...


class Gateway:
    def __init__(
        self,
        ledger: Contracts,
        surroundings: Surroundings,
        while_outside: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._while_outside = while_outside
        self._ledger = ledger
        self._surroundings = surroundings
        self._routes = {route.key: route for route in surroundings.mocks}
        # A recorded path may have had a secret in it. Like one in the query, any will do.
        self._masked = [
            (key, re.compile(".+".join(map(re.escape, key[2].split(MASK)))).fullmatch)
            for key in self._routes
            if MASK in key[2] and key[3]
        ]
        self._calls: Counter[tuple[str, str, str, str]] = Counter()
        self._allowed = {host_of(host) for host in surroundings.allow_hosts}
        self._unreachable = {host_of(name) for name in surroundings.unreachable}

    def read(self, to: str, data: bytes, rpc: str = "") -> bytes:
        if host_of(rpc) in self._unreachable or to in self._unreachable:
            raise CallFailedError(f"{rpc or to} is declared unreachable")
        target = self._surroundings.rpcs.get(rpc) if rpc else LOCAL_RPC
        if target == LOCAL_RPC:
            if not (answer := self._ledger.read(to, data)):
                self.require_code(to)
            return answer
        if target is None:
            raise GapError(
                f"the read's rpc {rpc!r} is not mapped",
                f'Map it under [rpcs] in xgr-suite.toml, to "{LOCAL_RPC}" or to a URL. '
                f"If it is meant to be down, pass --unreachable {host_of(rpc)}",
            )
        from xgr_suite.devnet import outside

        with self._while_outside():
            return outside.read(target, to, data)

    def require_code(self, address: str) -> None:
        if self._ledger.code(address) == "0x" and address not in self._unreachable:
            raise GapError(
                f"there is no contract at {address} on the local chain",
                "Deploy it as a setup contract. If it is meant to be missing, "
                f"pass --unreachable {address}",
            )

    def fetch(self, request: HttpRequest) -> HttpReply:
        elapsed = 0
        for _ in range(limits.HTTP_REDIRECTS + 1):
            reply = self._answer(request)
            elapsed += reply.elapsed_ms
            if elapsed >= request.timeout_ms:
                error = f"no answer within {request.timeout_ms} ms"
                return HttpReply(elapsed_ms=request.timeout_ms, error=error)
            if reply.status not in _REDIRECTS or not reply.location:
                return replace(reply, elapsed_ms=elapsed)
            request = _redirected(request, reply)
        return HttpReply(elapsed_ms=elapsed, error=f"more than {limits.HTTP_REDIRECTS} redirects")

    def _answer(self, request: HttpRequest) -> HttpReply:
        host = host_of(request.url)
        if not host or not request.url.lower().startswith(("http://", "https://")):
            return HttpReply(error="the URL is not an http or https one")
        path = urlsplit(request.url).path or "/"
        exact, older = ((request.method, host, path, d) for d in request_digests(request))
        keys = [
            exact,
            older,
            *(
                key
                for key, fits in self._masked
                if fits(path) and key == (*exact[:2], key[2], exact[3])
            ),
            *((request.method, h, p, "") for h in (host, "") for p in (path, unquote(path))),
        ]
        mocked = None
        if route := next(filter(None, map(self._routes.get, keys)), None):
            mocked = route.reply(self._calls[route.key])
            self._calls[route.key] += 1
        if self._surroundings.improvise:
            mocked = self._surroundings.improvise(request, mocked)
        if mocked:
            return _as_sent(mocked, request)
        if host in self._unreachable:
            return HttpReply(error=f"{host} is declared unreachable")
        if host in self._allowed:
            from xgr_suite.devnet import outside

            with self._while_outside():
                reply = outside.fetch(request)
            if self._surroundings.on_real_reply:
                self._surroundings.on_real_reply(request, reply, self._calls[exact])
            self._calls[exact] += 1
            return reply
        wanted = f"{request.method} {path}"
        if any(key[:3] == exact[:3] for key in self._routes):
            raise GapError(
                f"{request.method} {host}{path} was recorded, but not with this query or body",
                f"Record it again: --allow-host {host} --record FILE",
            )
        near = nearest(
            wanted, (f"{method} {h}{p}" for method, h, p, _ in self._routes), cutoff=0.75
        )
        raise GapError(
            f"no mock answers {request.method} {host}{path}, so the call was not sent",
            (f"The nearest mock is {near}. " if near else "")
            + f"Add a mock for {wanted} (--mocks FILE), or pass --allow-host {host}",
        )


def _as_sent(reply: Reply, request: HttpRequest) -> HttpReply:
    if reply.fault == "timeout":
        return HttpReply(elapsed_ms=request.timeout_ms)
    if reply.fault == "connection":
        return HttpReply(elapsed_ms=reply.delay_ms, error="the connection failed")
    location = next((v for name, v in reply.headers.items() if name.lower() == "location"), "")
    return HttpReply(reply.status, reply.content, reply.delay_ms, location=location)


def host_of(text: str) -> str:
    """The host of a URL or of `host:port`, in lower case."""
    try:
        return urlsplit(text if "//" in text else f"//{text}").hostname or text.lower()
    except ValueError:
        return ""


def request_digests(request: HttpRequest) -> tuple[str, str]:
    """What a recording knows a request by, and what one of release 0.1.0 does.

    Credentials are left out, so a recording replays under another key.
    """

    def digest(query: list[tuple[str, str]], body: str) -> str:
        is_bare = not (query or body)
        return "none" if is_bare else hashlib.sha256(ascii((query, body)).encode()).hexdigest()[:16]

    query = sorted(parse_qsl(urlsplit(request.url).query, keep_blank_values=True))
    public = [pair for pair in query if not any(secrets_in_request("", dict([pair])))]
    body = Masker(secrets_in(request.body)).text(request.body)
    in_version_1 = [pair for pair in query if not _LEFT_OUT_IN_VERSION_1.search(pair[0])]
    return f"2-{digest(public, body)}", digest(in_version_1, request.body)


def _redirected(request: HttpRequest, reply: HttpReply) -> HttpRequest:
    try:
        request, before = replace(request, url=urljoin(request.url, reply.location)), request
    except ValueError:
        raise CallFailedError("it redirects to a malformed URL") from None
    if host_of(request.url) != host_of(before.url):
        headers = {k: v for k, v in request.headers.items() if k.lower() not in _KEPT_TO_ONE_HOST}
        request = replace(request, headers=headers)
    return request if reply.status in (307, 308) else replace(request, method="GET", body="")

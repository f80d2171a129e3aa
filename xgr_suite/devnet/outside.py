"""Real HTTP, for the hosts and `rpc` names that the user has allowed."""

import time
from functools import cache

import httpx

from xgr_suite.chain.rpc import JsonRpc
from xgr_suite.errors import ChainError
from xgr_suite.xdala import limits
from xgr_suite.xdala.abi import bytes_of, hex_of
from xgr_suite.xdala.faults import CallFailedError
from xgr_suite.xdala.world import HttpReply, HttpRequest


@cache
def _client() -> httpx.Client:
    # The engine takes no proxy from the environment, and the gateway checks each redirect.
    return httpx.Client(trust_env=False, follow_redirects=False)


def fetch(request: HttpRequest) -> HttpReply:
    seconds = request.timeout_ms / 1000
    deadline = time.monotonic() + seconds
    try:
        headers = httpx.Headers({"Content-Type": "application/json"} if request.body else {})
        headers.update(request.headers)
        _client().cookies.clear()  # or one case's session would reach the next
        with _client().stream(
            request.method, request.url, headers=headers, content=request.body, timeout=seconds
        ) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
                if len(body) > limits.HTTP_BODY_BYTES:
                    break
    except httpx.TimeoutException:
        return HttpReply(error=f"no answer within {request.timeout_ms} ms")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # Only the kind of error: its text may quote a header or the URL.
        return HttpReply(error=f"the request failed ({type(error).__name__})")
    return HttpReply(
        response.status_code, bytes(body), location=response.headers.get("location", "")
    )


def read(url: str, to: str, data: bytes) -> bytes:
    def post(body: bytes) -> bytes:
        reply = fetch(HttpRequest("POST", url, {}, body.decode(), limits.HTTP_TIMEOUT_MS))
        if reply.error:
            raise CallFailedError(reply.error)
        return reply.body

    try:
        return bytes_of(JsonRpc(post).call("eth_call", {"to": to, "data": hex_of(data)}, "latest"))
    except (ChainError, ValueError, AttributeError) as error:
        raise CallFailedError(f"its rpc answered: {error}") from None

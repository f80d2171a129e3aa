"""The one loopback URL: JSON-RPC at `/`, and the explorer's receipts beside it."""

import asyncio
import logging
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jiter
from aiohttp import web
from pydantic_core import to_json

from xgr_suite.chain.network import CASE_PARAMETER, CLIENT_HEADER, RECEIPTS_ROUTE
from xgr_suite.chain.targets import is_loopback
from xgr_suite.devnet.service import INVALID_REQUEST, Service, error_answer
from xgr_suite.errors import BadInputError, XgrSuiteError

MAX_REQUEST_BYTES = 8 * 2**20
# ethers reuses a nonce that it fetched within 250 ms. XGR's 2 s blocks hide that from its clients,
# and instant mining would not.
_SEND_SECONDS = 0.3
_JSON = "application/json"
# aiohttp logs a traceback for each request that is not HTTP. The client gets its 400 either way.
_QUIET = logging.Logger(__name__, logging.CRITICAL)


class Server:
    """Serves from its own thread until closed."""

    def __init__(self, service_of: Callable[[str], Service], port: int = 0) -> None:
        """`service_of` is given the case that a request's URL names, if any."""
        try:
            listener = socket.create_server(("127.0.0.1", port), backlog=1024)
        except (OSError, OverflowError):
            remedy = "Stop what is using it, or choose another with --port."
            raise BadInputError(f"cannot listen on port {port}", remedy=remedy) from None
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._service_of = service_of
        self._workers = ThreadPoolExecutor(32)
        app = web.Application(client_max_size=MAX_REQUEST_BYTES, middlewares=[_local_only])
        app.router.add_post("/", self._rpc)
        app.router.add_get(RECEIPTS_ROUTE, self._receipts)
        app.router.add_post(RECEIPTS_ROUTE, self._receipts)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, logger=_QUIET)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._wait(self._runner.setup())
        self._wait(web.SockSite(self._runner, listener, backlog=1024).start())

    def close(self) -> None:
        self._wait(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._workers.shutdown(wait=False, cancel_futures=True)

    def _wait(self, work: Any) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _rpc(self, request: web.Request) -> web.Response:
        try:
            body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return _json(error_answer(INVALID_REQUEST, "a request may hold at most 8 MB"), 413)
        service = self._service_of(request.query.get(CASE_PARAMETER, ""))
        answer = await self._loop.run_in_executor(self._workers, service.answer, body)
        if b'"eth_sendRawTransaction"' in body and CLIENT_HEADER not in request.headers:
            await asyncio.sleep(_SEND_SECONDS)
        return web.Response(body=answer, status=200 if answer else 204, content_type=_JSON)

    async def _receipts(self, request: web.Request) -> web.Response:
        try:
            is_post = request.method == "POST"
            query = jiter.from_json(await request.read()) if is_post else dict(request.query)
            if not isinstance(query, dict):
                raise ValueError("the body must be an object")
            receipts = self._service_of("").receipts
            rows = await self._loop.run_in_executor(self._workers, receipts, query)
        except (ValueError, XgrSuiteError) as error:
            return _json({"error": str(error)}, 400)
        return _json({"rows": rows})


def _json(data: Any, status: int = 200) -> web.Response:
    return web.Response(body=to_json(data), status=status, content_type=_JSON)


@web.middleware
async def _local_only(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    """A web page elsewhere must not reach the node through its visitor's browser."""
    origin = request.headers.get("Origin")
    if not is_loopback(f"//{request.host}") or (origin is not None and not is_loopback(origin)):
        return _json({"error": "only clients on this machine are served"}, 403)
    try:
        response = web.Response() if request.method == "OPTIONS" else await handler(request)
    except web.HTTPException as error:
        response = _json({"error": error.reason}, error.status)
    if origin:
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Headers"] = "Content-Type"
    return response

"""JSON-RPC over an engine host: one request or a batch in, the answer out."""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import jiter
from pydantic_core import to_json

from xgr_suite.chain.rpc import RpcError
from xgr_suite.devnet import explorer
from xgr_suite.devnet.host import EngineHost, Methods
from xgr_suite.devnet.passthrough import Passthrough
from xgr_suite.errors import XgrSuiteError
from xgr_suite.records import Json

MAX_BATCH = 1000
PARSE_ERROR, INVALID_REQUEST, HANDLER_ERROR = -32700, -32600, -32603


def error_answer(code: int, message: str, request_id: Any = None, data: Any = None) -> Json:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "id": request_id, "error": error}


class Service:
    """Safe to call from any thread. `turn` is held for each call, and notified after it."""

    def __init__(
        self,
        host: EngineHost,
        methods: Methods,
        jump_to: Callable[[int], None],
        turn: threading.Condition,
        around: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._around = around
        self._host = host
        self._methods = methods
        self._chain = Passthrough(host.ledger, jump_to)
        self._turn = turn

    def answer(self, body: bytes) -> bytes:
        """Empty if the request held only notifications."""
        try:
            request = jiter.from_json(body, allow_inf_nan=False)
        except ValueError as error:
            return to_json(error_answer(PARSE_ERROR, f"Parse error: {error}"))
        if not isinstance(request, list):
            answer = self._one(request)
            return to_json(answer) if answer else b""
        if not 1 <= len(request) <= MAX_BATCH:
            return to_json(error_answer(INVALID_REQUEST, f"a batch holds 1 to {MAX_BATCH} calls"))
        answers = list(filter(None, map(self._one, request)))
        return to_json(answers) if answers else b""

    def receipts(self, query: Json) -> list[Json]:
        with self._turn:
            return explorer.receipt_rows(self._host.ledger, query)

    def _one(self, request: Any) -> Json | None:
        is_call = isinstance(request, dict) and isinstance(request.get("method"), str)
        request_id = request.get("id") if isinstance(request, dict) else None
        if not is_call or isinstance(request_id, list | dict):
            return error_answer(INVALID_REQUEST, "Invalid Request", None if is_call else request_id)
        try:
            result = self._call(request["method"], request.get("params") or [])
            answer = {"jsonrpc": "2.0", "id": request_id, "result": result}
        except RpcError as error:
            answer = error_answer(error.code, error.message, request_id, error.data)
        except XgrSuiteError as error:
            message = f"{error.message}. {error.remedy}".removesuffix(". ")
            answer = error_answer(HANDLER_ERROR, message, request_id)
        except Exception as error:  # a fault of ours must not take down other clients' node
            logging.getLogger(__name__).error("%s failed: %r", request["method"], type(error))
            answer = error_answer(HANDLER_ERROR, "internal error", request_id)
        return answer if "id" in request else None

    def _call(self, method: str, params: Any) -> Any:
        with self._turn, self._around():
            self._turn.notify_all()
            if handler := self._methods.get(method):
                return handler(params)
            return self._chain.call(method, params)

"""A JSON-RPC client over any way of posting bytes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jiter
from pydantic_core import to_json

from xgr_suite.errors import ChainError

RpcCall: TypeAlias = tuple[Any, ...]
"""A method's name, then its parameters."""


class RpcError(ChainError):
    """The node answered, and the answer is no."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


class JsonRpc:
    def __init__(self, post: Callable[[bytes], bytes]) -> None:
        self.post = post

    def call(self, method: str, *params: Any) -> Any:
        return _result(self._exchange(_request(0, (method, *params))))

    def batch(self, calls: Sequence[RpcCall]) -> list[Any]:
        if len(calls) < 2:
            return [self.call(*call) for call in calls]
        answers = self._exchange([_request(number, call) for number, call in enumerate(calls)])
        if not isinstance(answers, list):
            return [_result(answers)]  # raises the error with which the batch was refused
        return [_result(answer) for answer in sorted(answers, key=lambda answer: answer["id"])]

    def _exchange(self, request: Any) -> Any:
        try:
            return jiter.from_json(self.post(to_json(request)))
        except ValueError:
            raise ChainError("the node's answer is not JSON", remedy="Check the RPC URL.") from None


def _request(number: int, call: RpcCall) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "method": call[0], "params": call[1:]}


def _result(answer: Any) -> Any:
    if isinstance(answer, dict) and isinstance(error := answer.get("error"), dict):
        raise RpcError(error.get("code", 0), str(error.get("message")), error.get("data"))
    if not isinstance(answer, dict) or "result" not in answer:
        raise ChainError("the node's answer is not JSON-RPC", remedy="Check the RPC URL.")
    return answer["result"]

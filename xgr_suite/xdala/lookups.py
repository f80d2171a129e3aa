"""A step's contract reads and API calls, and the defaults that stand in when they fail."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import jiter

from xgr_suite.records import Json
from xgr_suite.xdala import abi, limits
from xgr_suite.xdala.casts import XrcType, cast
from xgr_suite.xdala.cel import Scope, compile_expression
from xgr_suite.xdala.faults import (
    CallFailedError,
    EvaluationError,
    GapError,
    HardError,
    MissingKeysError,
)
from xgr_suite.xdala.rule import ApiCall, ContractRead, Extract, TypedValue
from xgr_suite.xdala.templates import resolve, template
from xgr_suite.xdala.trace import ApiExchange, Gap, Trace
from xgr_suite.xdala.values import is_address, show, to_json
from xgr_suite.xdala.world import HttpRequest, Sources

# How a return value is decoded when the signature declares no return types.
_ABI_TYPES: dict[XrcType, str] = {
    "timestamp_ms": "uint64",
    "duration_ms": "uint64",
    "double": "int256",
    "decimal": "int256",
    "uuid": "string",
}


def typed_value(argument: TypedValue, scope: Scope) -> Any:
    try:
        value = resolve(argument.value, scope)
    except MissingKeysError:
        if not argument.has_default:
            raise
        value = argument.default
    return cast(value, argument.type)


def hard_cast(value: Any, xrc_type: XrcType | None, what: str) -> Any:
    try:
        return value if xrc_type is None else cast(value, xrc_type)
    except EvaluationError as error:
        raise HardError(f"{what}: {error}") from None


@dataclass(slots=True)
class Lookups:
    """Runs one step's reads and calls in order, adding each result to the scope."""

    sources: Sources
    scope: Scope
    trace: Trace
    results: Json = field(default_factory=dict)
    api_saves: Json = field(default_factory=dict)
    contract_saves: Json = field(default_factory=dict)
    elapsed_ms: int = 0

    def read(self, read: ContractRead) -> None:
        what = f"read {read.function}"
        values: list[Any] = []
        failure = ""
        try:
            values = self._returned(read)
        except (CallFailedError, MissingKeysError) as error:
            failure = self._noted(error)
        for index, slot in read.save_as.items():
            try:
                if index >= len(values):
                    raise EvaluationError(failure or f"it has no return value {index}")
                self._keep(slot.key, cast(values[index], slot.type), self.contract_saves)
            except EvaluationError as error:
                problem = f"{what} failed: {error}"
                self._fall_back(slot.key, slot.type, slot.default, problem, self.contract_saves)

    def _returned(self, read: ContractRead) -> list[Any]:
        try:
            function = abi.signature(read.function)
            data = function.calldata(*self._arguments(read))
            target = resolve(read.to, self.scope)
        except EvaluationError as error:
            raise HardError(f"read {read.function}: {error}") from None
        if not is_address(target):
            raise CallFailedError(f"its target {show(target)} is not an address")
        outputs = function.outputs or [
            _ABI_TYPES.get(slot.type, slot.type) if (slot := read.save_as.get(index)) else "bytes32"
            for index in range(max(read.save_as, default=-1) + 1)
        ]
        try:
            return abi.decode_values(outputs, self.sources.read(target.lower(), data, read.rpc))
        except EvaluationError as error:
            raise CallFailedError(str(error)) from None

    def _arguments(self, read: ContractRead) -> list[Any]:
        try:
            return [typed_value(argument, self.scope) for argument in read.args]
        except MissingKeysError as error:
            # Unlike a failed call, this makes the step invalid whatever its slots default to.
            self.trace.causes.append(f"read {read.function} lacks an argument: {error}")
            raise

    def call(self, call: ApiCall) -> None:
        # Compiled first, because a syntax error is hard even when the call fails.
        order = _in_dependency_order(call.extract_map)
        failure = ""
        response = None
        try:
            response = self._response(call)
        except (CallFailedError, MissingKeysError) as error:
            failure = self._noted(error)
        for alias in order:
            extract = call.extract_map[alias]
            saves = self.api_saves if extract.save else {}
            problem = f"API call {call.name} failed: {failure}"
            if not failure:
                try:
                    self._keep(alias, self._extracted(extract, response), saves)
                    continue
                except (EvaluationError, MissingKeysError) as error:
                    problem = f"extract `{extract.value}` of API call {call.name} failed: {error}"
            self._fall_back(alias, extract.type, extract.default, problem, saves)

    def _response(self, call: ApiCall) -> Any:
        url, body = template(call.url_template), template(call.body_template)
        request = HttpRequest(
            call.method,
            url.evaluate(self.scope, lambda text: quote(text, safe="")),
            {name: template(text).evaluate(self.scope) for name, text in call.headers.items()},
            body.evaluate(self.scope),
            call.timeout_ms or limits.HTTP_TIMEOUT_MS,
        )
        exchange = ApiExchange(
            name=call.name,
            method=request.method,
            url=request.url,
            headers=request.headers,
            body=request.body,
        )
        self.trace.requests.append(exchange)
        try:
            reply = self.sources.fetch(request)
            self.elapsed_ms += reply.elapsed_ms
            if reply.error:
                raise CallFailedError(reply.error)
            exchange.status = reply.status
            return _parsed(reply.status, reply.body)
        except CallFailedError as error:
            exchange.error = str(error)
            raise

    def _extracted(self, extract: Extract, response: Any) -> Any:
        scope = Scope({**self.scope.variables, "resp": response}, self.scope.lenient)
        value = compile_expression(extract.value).evaluate(scope)
        if value is None or isinstance(value, list | dict):
            raise EvaluationError(f"it gave {show(value)}, which is not a scalar")
        return cast(value, extract.type) if extract.type else value

    def _noted(self, error: Exception) -> str:
        if isinstance(error, GapError):
            self.trace.gaps.append(Gap(message=str(error), remedy=error.remedy))
        return str(error)

    def _keep(self, key: str, value: Any, saves: Json) -> None:
        saves[key] = self.results[key] = to_json(value)
        self.scope.variables[key] = value

    def _fall_back(
        self, key: str, xrc_type: XrcType | None, default: Any, problem: str, saves: Json
    ) -> None:
        if default is None:
            self.trace.causes.append(f"{problem}; [{key}] has no default")
        else:
            self._keep(key, hard_cast(default, xrc_type, f"the default of [{key}]"), saves)
            self.trace.remarks.append(f"{problem}; [{key}] took its default {show(default)}")


def _parsed(status: int, body: bytes) -> Any:
    if not 200 <= status < 300:
        raise CallFailedError(f"the server answered HTTP {status}")
    if len(body) > limits.HTTP_BODY_BYTES:
        raise CallFailedError("the answer is larger than 1 MB")
    try:
        response = jiter.from_json(body, allow_inf_nan=False)
    except ValueError:
        raise CallFailedError("the answer is not JSON") from None
    if not isinstance(response, dict | list):
        raise CallFailedError("the answer is not a JSON object or array")
    return _cel_input(response)


def _cel_input(value: Any) -> Any:
    """JSON as XGR hands it to CEL: every number a double, and no long list anywhere."""
    if isinstance(value, dict):
        return {key: _cel_input(item) for key, item in value.items()}
    if isinstance(value, list):
        cap = limits.INPUT_LIST_ELEMENTS
        limits.enforce("length of a list in the answer", len(value), cap, "ErrListCapExceeded")
        return [_cel_input(item) for item in value]
    return float(str(value)) if type(value) is int else value


def _in_dependency_order(extracts: dict[str, Extract]) -> list[str]:
    """Document order, except that an extract follows the aliases that it reads."""
    ordered: dict[str, None] = {}

    def visit(alias: str, visiting: frozenset[str]) -> None:
        for name in compile_expression(extracts[alias].value).names:
            if name in extracts and name not in visiting and name not in ordered:
                visit(name, visiting | {name})
        ordered[alias] = None

    for alias in extracts:
        visit(alias, frozenset({alias}))
    return list(ordered)

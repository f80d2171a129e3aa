"""Looking at the chain and at rules' requests, so that checks find their evidence stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import jiter

from xgr_suite.chain.network import Deployment, Network
from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.transactions import revert_data
from xgr_suite.checks.values import portable
from xgr_suite.formats import actions
from xgr_suite.formats.rule_facts import path_pattern
from xgr_suite.records import Json
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.recording import StartedSession
from xgr_suite.xdala import abi
from xgr_suite.xdala.events import event
from xgr_suite.xdala.faults import CallFailedError, EvaluationError
from xgr_suite.xdala.trace import ApiExchange
from xgr_suite.xdala.values import is_address, to_json


def encode_call(
    action: actions.SendTransaction | actions.AssertState, book: AddressBook, network: Network
) -> tuple[str, bytes]:
    to = _address(book.resolve(action.to), action)
    if not action.function:
        return to, b""
    if not network.code(to):
        raise action.place.error(f"there is no contract at {to}", "Declare it under `contracts`.")
    try:
        return to, abi.signature(action.function).calldata(*book.resolve(action.arguments))
    except EvaluationError as error:
        raise action.place.at("args").error(str(error), "Correct the arguments.") from None


def _address(value: Any, action: actions.Action) -> str:
    if not is_address(value):
        raise action.place.error(f"{value!r} is not an address", "Name an actor or a contract.")
    return str(value).lower()


@dataclass
class Probes:
    network: Network
    book: AddressBook
    deployment: Deployment
    sessions: Mapping[str, StartedSession]
    sent: list[Json]
    """The receipts of the scenario's own transactions."""
    _opening: dict[int, Any] = field(default_factory=dict)

    def remember_opening_state(self, planned: Iterable[actions.Action]) -> None:
        for action in planned:
            if isinstance(action, actions.AssertState) and action.change:
                try:
                    self._opening[id(action)] = self._state(action)
                except CallFailedError:
                    self._opening[id(action)] = None

    def look(self, action: actions.Look) -> tuple[Any, str]:
        """What was found, and why not if nothing could be."""
        try:
            if isinstance(action, actions.AssertState):
                return {"before": self._opening.get(id(action)), "now": self._state(action)}, ""
            if isinstance(action, actions.AssertEvents):
                return self._events(action), ""
            assert isinstance(action, actions.AssertRequests)
            return self._requests(action), ""
        except CallFailedError as error:
            return None, str(error)

    def _state(self, action: actions.AssertState) -> Any:
        to, data = encode_call(action, self.book, self.network)
        if not data:
            return str(self.network.balance(to))
        try:
            answer = self.network.call({"to": to, "data": abi.hex_of(data)})
            values = abi.decode_values(abi.signature(action.function).outputs or (), answer)
        except RpcError as error:
            reason = abi.revert_reason(revert_data(error), self.deployment.errors)
            raise CallFailedError(f"the call reverted: {reason}") from None
        except EvaluationError as error:
            raise CallFailedError(str(error)) from None
        return to_json(values[0] if len(values) == 1 else values)

    def _events(self, action: actions.AssertEvents) -> list[Json]:
        """Only this case's own transactions count, so a shared network gives the same answer."""
        emitter = _address(self.book.resolve(action.emitter), action)
        for session in self.sessions.values():
            session.table(self.network)  # so that the network knows which receipts to wait for
        steps = [
            r for session in self.sessions.values() for r in self.network.receipts(session.key)
        ]
        logs = [log for receipt in (*self.sent, *steps) for log in receipt["logs"]]
        try:
            decode = event(action.event).decode
            found = [decode(log) for log in logs if log["address"].lower() == emitter]
        except EvaluationError as error:
            raise CallFailedError(str(error)) from None
        emitted = [arguments for arguments in found if arguments is not None]
        if not emitted and not event(action.event).may_come_from(self.network.code(emitter)):
            raise CallFailedError(f"the contract has no such event: {action.event}")
        return emitted

    def _requests(self, action: actions.AssertRequests) -> list[Json] | None:
        found: list[Json] = []
        action = replace(action, path=self.book.resolve(action.path))
        for session in self.sessions.values():
            for reasons in self.network.reasons(session.key).values():
                if reasons.trace is None:
                    return None
                found += filter(None, (_request(made, action) for made in reasons.trace.requests))
        return found


def _request(exchange: ApiExchange, wanted: actions.AssertRequests) -> Json | None:
    try:
        url = urlsplit(exchange.url)
    except ValueError:
        return None
    paths = (url.path or "/", unquote(url.path))
    is_route = exchange.method == wanted.method and any(
        map(path_pattern(wanted.path).fullmatch, paths)
    )
    if not is_route or wanted.host not in ("", url.hostname):
        return None
    try:
        body = portable(jiter.from_json(exchange.body.encode(), allow_inf_nan=False))
    except ValueError:
        body = exchange.body
    query = parse_qs(url.query, keep_blank_values=True)
    return {
        "query": {key: values if values[1:] else values[0] for key, values in query.items()},
        "headers": {name.lower(): value for name, value in exchange.headers.items()},
        "body": body,
    }

"""Resolving the branch that a step takes: its output, inner call, wait, wake-ups and grants."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.casts import cast
from xgr_suite.xdala.cel import Scope
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.lookups import typed_value
from xgr_suite.xdala.receipts import Call
from xgr_suite.xdala.rule import Branch, Execution, Grant, WakeUp
from xgr_suite.xdala.step import Evaluation
from xgr_suite.xdala.templates import resolve
from xgr_suite.xdala.trace import InnerCall, Trace
from xgr_suite.xdala.values import is_address, show, to_json

DEFAULT_LOG_DAYS = 365
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class PlannedCall:
    call: Call
    record: InnerCall
    extras: Json


@dataclass(frozen=True, slots=True)
class PlannedWakeUp:
    owner: str
    session_id: int
    step_id: str
    payload: Json


@dataclass(frozen=True, slots=True)
class PlannedGrant:
    address: str
    rights: int
    days: int


@dataclass(frozen=True, slots=True)
class Outcome:
    valid: bool
    output: Json
    call: PlannedCall | None
    wait_sec: int
    wake_ups: list[PlannedWakeUp]
    encrypt_logs: bool | None
    log_days: int
    grants: list[PlannedGrant]


def choose_branch(evaluation: Evaluation, trace: Trace) -> Outcome:
    if evaluation.valid:
        try:
            return _Resolver(evaluation, trace, valid=True).outcome()
        except _UnresolvedError as error:
            trace.causes.append(str(error))
    return _Resolver(evaluation, trace, valid=False).outcome()


def branch_after_revert(evaluation: Evaluation, trace: Trace) -> Outcome:
    """The step has had its one transaction, so `onInvalid` makes no call of its own."""
    return _Resolver(evaluation, trace, valid=False).outcome(with_call=False)


class _UnresolvedError(Exception):
    """`onValid` needs a key that has no value, so the step turns invalid."""


@dataclass(slots=True)
class _Resolver:
    evaluation: Evaluation
    trace: Trace
    valid: bool

    def outcome(self, with_call: bool = True) -> Outcome:
        branch = self.evaluation.rule.branch(self.valid)
        before = self.evaluation.lookups.scope
        typed, output = self._payload("payload", branch.payload, before, essential=True)
        after = Scope(before.variables | typed, before.lenient)
        call = None
        if with_call and branch.execution and not self._dropped_key_in(branch, typed):
            call = self._attempt("execution", _call, branch.execution, after, essential=True)
        wait_sec = self._attempt("waitSec", _count, branch.wait_sec, after) or 0
        days = self._attempt("logExpireDays", _count, branch.log_expire_days, after)
        days = days or DEFAULT_LOG_DAYS
        wake_ups = [
            self._attempt("wakeUps", self._wake_up, item, after) for item in branch.wake_ups
        ]
        grants = [self._attempt("grants", _grant, item, after, days) for item in branch.grants]
        return Outcome(
            self.valid,
            output,
            call,
            wait_sec,
            [wake_up for wake_up in wake_ups if wake_up],
            branch.encrypt_logs,
            days,
            [grant for grant in grants if grant],
        )

    def _dropped_key_in(self, branch: Branch, resolved: Json) -> bool:
        """An `onInvalid` payload with holes makes no inner call."""
        return len(resolved) < len(branch.payload)

    def _payload(
        self, what: str, entries: Json, scope: Scope, essential: bool
    ) -> tuple[Json, Json]:
        typed, plain = {}, {}
        for key, source in entries.items():
            if pair := self._attempt(f"{what}.{key}", _entry, source, scope, essential=essential):
                typed[key], plain[key] = pair
        return typed, plain

    def _wake_up(self, wake_up: WakeUp, scope: Scope) -> PlannedWakeUp | None:
        runner, session_id = resolve(wake_up.runner, scope), resolve(wake_up.session_id, scope)
        try:
            owner, number = cast(runner, "address").lower(), int(cast(session_id, "uint256"))
        except EvaluationError as error:
            # A wake-up that goes nowhere leaves the waking step unaffected.
            self.trace.remarks.append(f"the wake-up of {wake_up.step_id} was not sent: {error}")
            return None
        _, payload = self._payload("wakeUps.payload", wake_up.payload, scope, essential=False)
        return PlannedWakeUp(owner, number, wake_up.step_id, payload)

    def _attempt(
        self, part: str, resolver: Callable[..., _T], *arguments: Any, essential: bool = False
    ) -> _T | None:
        try:
            return resolver(*arguments)
        except (MissingKeysError, EvaluationError) as error:
            place = f"{'onValid' if self.valid else 'onInvalid'}.{part}"
            if isinstance(error, EvaluationError):
                raise HardError(f"{place}: {error}") from None
            if essential and self.valid:
                raise _UnresolvedError(f"{place} cannot be resolved: {error}") from None
            self.trace.remarks.append(f"{place} was left out: {error}")
            return None


def _entry(source: Any, scope: Scope) -> tuple[Any, Any]:
    value = resolve(source, scope)
    return value, to_json(value)


def _count(source: int | str, scope: Scope) -> int:
    return int(cast(resolve(source, scope), "uint64")) if source else 0


def _grant(grant: Grant, scope: Scope, log_days: int) -> PlannedGrant:
    address = cast(resolve(grant.address, scope), "address").lower()
    return PlannedGrant(address, grant.rights, _count(grant.expire_days, scope) or log_days)


def _call(execution: Execution, scope: Scope) -> PlannedCall | None:
    to = resolve(execution.to, scope)
    if to == "":
        return None
    if not is_address(to):
        raise EvaluationError(f"`to` is {show(to)}, which is not an address")
    arguments = [typed_value(argument, scope) for argument in execution.args]
    data = abi.signature(execution.function).calldata(*arguments) if execution.function else b""
    value = int(cast(typed_value(execution.value, scope), "uint256")) if execution.value else 0
    gas_limit = execution.gas.limit if execution.gas else 0
    record = InnerCall(
        to=to.lower(),
        function=execution.function,
        arguments=to_json(arguments),
        value=str(value),
        gas_limit=gas_limit,
    )
    return PlannedCall(Call(to.lower(), data, value, gas_limit), record, execution.extras)

"""The one interface through which the runner sees a network, embedded or remote."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.transactions import Transaction
from xgr_suite.formats.cases import Schedule
from xgr_suite.formats.mocks import Reply, Route
from xgr_suite.records import Json
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.abi import Signature, decode_values, hex_of, signature
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.process import ProcessTable, Row, SessionKey
from xgr_suite.xdala.reasons import Reasons
from xgr_suite.xdala.settlement import BLOCK_GAS_LIMIT
from xgr_suite.xdala.world import HttpReply, HttpRequest

OPENING_BALANCE = 1_000_000 * 10**18
RECEIPTS_ROUTE = "/api/secure/receipts/bulk"
CLIENT_HEADER = "X-Xgr-Suite"
CASE_PARAMETER = "case"
_DEPLOYMENT_GAS = 500_000_000  # enough to store the largest orchestration that the engine takes


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What a case's rules may reach besides the chain."""

    mocks: Sequence[Route] = ()
    """Of two routes with the same key, the later one answers."""
    allow_hosts: Sequence[str] = ()
    unreachable: Sequence[str] = ()
    rpcs: Mapping[str, str] = field(default_factory=dict)
    on_real_reply: Callable[[HttpRequest, HttpReply, int], None] | None = None
    """Also told how often this case has made that request before."""
    improvise: Callable[[HttpRequest, Reply | None], Reply] | None = None
    """Answers every request, given what a mock would say. No host is then called."""
    schedule: Schedule = field(default_factory=Schedule)


@dataclass(slots=True)
class DeployedPlan:
    orchestration: str
    ostc_id: str
    ostc_hash: str
    rules: dict[str, str]
    contracts: dict[str, str]
    rebound: dict[str, str]
    """New addresses by the lower-case ones that the exported file holds."""


@dataclass(slots=True)
class Deployment:
    plans: dict[str, DeployedPlan] = field(default_factory=dict)
    errors: dict[bytes, Signature] = field(default_factory=dict)
    """The custom errors of the setup contracts, by selector."""
    notes: list[str] = field(default_factory=list)


class Network(Protocol):
    @property
    def chain_id(self) -> int: ...

    @property
    def halted(self) -> str:
        """Why `advance` will not go on although sessions are alive, if it will not."""

    def open_case(
        self,
        key: Hashable,
        accounts: Sequence[str],
        surroundings: Surroundings,
        deploy: Callable[[], Deployment],
    ) -> Deployment:
        """Readies the network for a case. A deployment made under the same `key` may be reused."""

    def now(self) -> int:
        """Unix seconds on the clock that the engine follows."""

    def permit_time(self) -> int:
        """Unix seconds on the clock by which permits expire."""

    def advance(self, deadline: int | None) -> bool:
        """Lets something happen. False once nothing more can, by the deadline if there is one."""

    def pass_time(self, seconds: int) -> None: ...

    def transact(self, transactions: Sequence[Transaction]) -> list[Json]:
        """Sends them in order and returns their receipts, reverted or not."""

    def call(self, call: Json) -> bytes:
        """`eth_call` on the present state. Raises `RpcError` if it reverts."""

    def code(self, address: str) -> bytes: ...

    def balance(self, address: str) -> int: ...

    def starting(self, owner: Account, session_id: int) -> None:
        """Told just before a session is started, so that it can be followed from then on."""

    def xgr(self, method: str, params: Json) -> Any:
        """An `xgr_*` call. Raises `RefusedError` if the engine says no."""

    def processes(self, owner: Account, session_id: int) -> ProcessTable[Row]: ...

    def receipts(self, session: SessionKey) -> list[Json]:
        """The Ethereum receipts of the session's steps."""

    def reasons(self, session: SessionKey) -> dict[int, Reasons]:
        """By iteration. XGR's own networks tell only the gas."""

    def served(self) -> AbstractContextManager[tuple[str, str]]:
        """RPC and explorer URLs for an outside client. A virtual clock stands still meanwhile."""

    def close(self) -> None: ...


def ample_gas(transaction: Transaction) -> int:
    """A limit for a chain whose coins cost nothing, where an estimate is not worth its time."""
    return BLOCK_GAS_LIMIT if transaction.to else _DEPLOYMENT_GAS


def view(network: Network, to: str, function: str, *arguments: Any) -> list[Any] | None:
    """A view function's results, or None if there is no such function or it reverts."""
    declared = signature(function)
    try:
        answer = network.call({"to": to, "data": hex_of(declared.calldata(*arguments))})
        return decode_values(declared.outputs or (), answer)
    except (RpcError, EvaluationError):
        return None

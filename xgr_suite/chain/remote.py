"""A network over JSON-RPC and an explorer: XGR's own, or `xgr-suite node`."""

import secrets
import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

from xgr_suite.chain import sessions
from xgr_suite.chain.explorer import fetch_receipts
from xgr_suite.chain.network import OPENING_BALANCE, Deployment, Surroundings, ample_gas
from xgr_suite.chain.remote_cases import NO_SUCH_METHOD, RemoteCases
from xgr_suite.chain.remote_chain import RemoteChain, poll
from xgr_suite.chain.remote_rows import RemoteRow, absorb
from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.chain.transactions import Transaction
from xgr_suite.chain.transport import Endpoint, persist
from xgr_suite.errors import ChainError
from xgr_suite.records import Json
from xgr_suite.settings import Settings
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.abi import bytes_of
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.process import ProcessTable, SessionKey
from xgr_suite.xdala.reasons import Reasons
from xgr_suite.xdala.receipts import billed_gas_of
from xgr_suite.xdala.values import span

_POLL_SECONDS = 1
_LAG_SECONDS = 60


@dataclass
class _Watched:
    owner: Account
    table: ProcessTable[RemoteRow] = field(default_factory=ProcessTable)
    receipts: dict[int, Json] = field(default_factory=dict)


class RemoteNetwork(RemoteChain):
    def __init__(self, choice: NetworkChoice, settings: Settings) -> None:
        super().__init__(choice, settings)
        self._explorer = Endpoint(self.target.explorer_url, self.target.settings.request_timeout)
        self._watched: dict[SessionKey, _Watched] = {}
        self._started: list[SessionKey] = []
        self._last_ids: dict[str, int] = {}
        self._cases = RemoteCases(self._node, self.request, settings.devnet)
        self.begin_case(Surroundings())
        try:
            self.request("xgrsuite_info")
            self.is_ours = True
            """Whether it is our own node, which serves mocks, skips time and gives reasons."""
        except RpcError:
            self.is_ours = False

    def open_case(
        self,
        key: Hashable,
        accounts: Sequence[str],
        surroundings: Surroundings,
        deploy: Callable[[], Deployment],
    ) -> Deployment:
        name = secrets.token_hex(8)
        if self.is_ours:
            self._cases.open(name, surroundings.schedule, self.target.settings.timeout)
        self.fund(accounts)
        deployment = deploy()
        self.begin_case(surroundings, deployment, name)
        return deployment

    def begin_case(
        self, surroundings: Surroundings, deployment: Deployment | None = None, scope: str = ""
    ) -> None:
        """Sets what the sessions that are started from now on may reach."""
        self.halted = ""
        self._give_up_at = time.monotonic() + self.target.settings.timeout
        self._world = {
            "scope": scope or secrets.token_hex(8),
            "routes": [route.model_dump(exclude_defaults=True) for route in surroundings.mocks],
            "unreachable": list(surroundings.unreachable),
            "errors": [str(error) for error in deployment.errors.values()] if deployment else [],
        }

    def fund(self, addresses: Sequence[str]) -> None:
        for address in addresses if self.target.is_local else ():
            if self._is_as_embedded or self.balance(address) < OPENING_BALANCE // 2:
                with suppress(RpcError):  # not anvil; the check of balances will then speak
                    self.request("anvil_setBalance", address, hex(OPENING_BALANCE))

    @property
    def _is_as_embedded(self) -> bool:
        """Whether a case is open on our node, and its coins cost nothing."""
        return self._cases.now is not None and self.target.is_local

    def gas_for(self, transaction: Transaction) -> int | None:
        # One that reverts is then mined too, and its sender pays for it.
        return ample_gas(transaction) if self._is_as_embedded else super().gas_for(transaction)

    def check_services(self) -> None:
        """Fails now, and not after the first session, if the engine or the explorer is absent."""
        self.xgr("getCoreAddrs", {})
        fetch_receipts(self._explorer, SessionKey("0x" + "0" * 40, 1))

    def now(self) -> int:
        if self._cases.now is not None:
            return self._cases.now
        return int(self.request("xgrsuite_info")["now"] if self.is_ours else time.time())

    def permit_time(self) -> int:
        return int(time.time())

    def advance(self, deadline: int | None) -> bool:
        if time.monotonic() > self._give_up_at:
            self.halted = (
                f"the case timed out after {span(self.target.settings.timeout)} (--timeout)"
            )
            return False
        if self._cases.now is not None:
            moved, self.halted = self._cases.advance(deadline)
            return moved
        if is_early := deadline is None or self.now() <= deadline:
            time.sleep(_POLL_SECONDS)
        return is_early

    def pass_time(self, seconds: int) -> None:
        if not self.is_ours:
            raise ChainError(f"the clock of {self.target.name} cannot be moved")
        if self._cases.now is None:
            self.once("xgrsuite_advanceTime", seconds)
            return
        deadline = self.now() + seconds
        while self.advance(deadline):
            pass

    def starting(self, owner: Account, session_id: int) -> None:
        key = SessionKey(owner.address, session_id)
        self._watched[key] = _Watched(owner)
        self._started.append(key)
        if self.is_ours:
            self.request("xgrsuite_useMocks", self._world | self._identity(owner, session_id))

    def xgr(self, method: str, params: Json) -> Any:
        try:
            match method:
                case "getNextProcessId":
                    return self._next_id(params)
                case "validateDataTransfer":
                    return self._start(params)
                case "wakeUpProcess":
                    return self._wake(params)
            return self.request(f"xgr_{method}", *([params] if params else []))
        except RpcError as error:
            if error.code != NO_SUCH_METHOD:
                raise RefusedError(error.message) from None
            remedy = "Use an XGR node, or run: xgr-suite node"
            raise ChainError(f"this node has no XDaLa engine ({error})", remedy=remedy) from None

    def _next_id(self, params: Json) -> Json:
        # XGR's counter moves only with a session's first transaction.
        def fresh() -> Json | None:
            answer: Json = self.request("xgr_getNextProcessId", params)
            is_fresh = int(answer["nextProcessId"]) > self._last_ids.get(params["from"], 0)
            return answer if is_fresh else None

        return poll(fresh, _LAG_SECONDS) or self.request("xgr_getNextProcessId", params)

    def _start(self, params: Json) -> Json:
        terms = params["permit"]["message"]
        owner, session_id = terms["from"], int(terms["sessionId"])
        tries = []

        def attempt() -> Json:
            tries.append(session_id)
            return dict(self.once("xgr_validateDataTransfer", params))

        def arrived() -> Json | None:
            has_row = self.request("xgr_stepExecuted", owner, str(session_id), 1) is not None
            return {"status": "queued"} if has_row else None

        try:
            answer = persist(attempt, arrived)
            if answer.get("status") == "already-queued" and len(tries) == 1:
                remedy = "Give each run its own signer, or run them one after another."
                raise ChainError(
                    f"another client started session {session_id} first", remedy=remedy
                )
        except ChainError as error:
            if len(tries) > 1 and isinstance(error, RpcError) and (late := arrived()):
                answer = late
            else:
                # A refused start is not ours to list or kill. A lost one may be.
                if len(tries) == 1:
                    self._started.pop()
                raise
        self._last_ids[owner] = session_id
        return answer

    def _wake(self, params: Json) -> Json:
        """A repeat could wake the next turn of a loop, so a lost answer is worked out instead."""

        def waiting() -> set[tuple[str, int]]:
            query = {"runner": params["runner"], "controlPermit": params["permit"]}
            rows = self.request("xgr_listSessions", query)["sessions"] or []
            return {(row["pid"], row["updated"]) for row in rows}

        def arrived() -> Json | None:
            return {"woken": len(gone)} if (gone := before - waiting()) else None

        before = waiting()
        return dict(persist(lambda: self.once("xgr_wakeUpProcess", params), arrived))

    def processes(self, owner: Account, session_id: int) -> ProcessTable[RemoteRow]:
        key = SessionKey(owner.address, session_id)
        table = self._watched.setdefault(key, _Watched(owner)).table

        def refresh() -> bool | None:
            absorb(
                table, self._rows(owner, session_id, min(table.live, default=len(table.rows) + 1))
            )
            return bool(table.rows) or None

        if self.is_ours or key not in self._started:
            refresh()
        elif table.live or not table.rows:
            poll(refresh, _LAG_SECONDS)
            if not table.live:  # children may be written a moment after their parent is done
                time.sleep(_POLL_SECONDS)
                refresh()
        return table

    def last_seen(self, session: SessionKey) -> list[RemoteRow]:
        """Sends nothing, so another thread may ask."""
        return list(self._watched[session].table.rows)

    def _rows(self, owner: Account, session_id: int, first: int) -> list[Any]:
        identity = self._identity(owner, session_id)
        if self.is_ours:
            return list(self.request("xgrsuite_processes", identity | {"from": first}))
        query = {"permit": identity["permit"], "rootId": str(session_id), "last": 99_999}
        return list(self.xgr("listSessions", query)["sessions"] or [])

    def _identity(self, owner: Account, session_id: int) -> Json:
        return {"permit": sessions.permit(self, owner, "xdalaPermit", {}), "sessionId": session_id}

    def receipts(self, session: SessionKey) -> list[Json]:
        watched = self._watched[session]
        done = {row.iteration for row in watched.table.rows if row.status == "done"}

        def is_complete() -> bool | None:
            if not done <= watched.receipts.keys():
                watched.receipts |= fetch_receipts(self._explorer, session)
            return done <= watched.receipts.keys() or None

        poll(is_complete, min(_LAG_SECONDS, self.target.settings.timeout))
        return list(watched.receipts.values())

    def reasons(self, session: SessionKey) -> dict[int, Reasons]:
        watched = self._watched[session]
        if self.is_ours:
            query = self._identity(watched.owner, session.session_id) | {
                "reasons": True,
                "unmasked": session in self._started,
            }
            rows = self.request("xgrsuite_processes", query)
            return {row["iterationStep"]: Reasons.model_validate(row["reasons"]) for row in rows}
        sent = {
            iteration: self.request("eth_getTransactionByHash", receipt["transactionHash"])
            for iteration, receipt in watched.receipts.items()
        }
        return {
            n: Reasons(gas=billed_gas_of(bytes_of(tx["input"]))) for n, tx in sent.items() if tx
        }

    def served(self) -> AbstractContextManager[tuple[str, str]]:
        return nullcontext((self._node.url, self._explorer.url))

    def left_alive(self) -> list[tuple[Account, int]]:
        """The sessions that this client started and that can still run, and so still pay."""
        unended = [
            key
            for key in dict.fromkeys(self._started)
            if self._watched[key].table.live or not self._watched[key].table.rows
        ]
        alive = [k for k in unended if self.request("xgr_sessionAlive", k.owner, str(k.session_id))]
        return [(self._watched[key].owner, key.session_id) for key in alive]

    def close(self) -> None:
        self._cases.close(self.once)
        super().close()
        self._explorer.close()

"""Plays a case's actions on a network and writes down what each found. It judges nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from xgr_suite.chain import sessions
from xgr_suite.chain.creations import failure_reason
from xgr_suite.chain.network import Deployment, Network
from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.transactions import Transaction, succeeded
from xgr_suite.checks.evidence import Observation
from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import ChainCase
from xgr_suite.records import Json
from xgr_suite.results.wording import span
from xgr_suite.runner import probes
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.backend import hand_over
from xgr_suite.runner.judging import move_status
from xgr_suite.runner.recording import StartedSession, graph_of, snapshot, state_of
from xgr_suite.runner.resting import rests_as_expected
from xgr_suite.runner.subjects import LAST_MOMENT, Terms, agenda, subject
from xgr_suite.signers.aliases import Signers
from xgr_suite.xdala.abi import hex_of
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.process import ProcessTable, Row
from xgr_suite.xdala.reasons import Reasons

Conversing: TypeAlias = Callable[[actions.Converse, dict[str, Callable[[Json], str]]], None]
"""Holds a dialog, given what each tool does."""


@dataclass(slots=True)
class _Found:
    value: Any = None
    problem: str = ""


class Player:
    def __init__(
        self,
        case: ChainCase,
        network: Network,
        signers: Signers,
        deployment: Deployment,
        book: AddressBook,
        converse: Conversing | None = None,
    ) -> None:
        self._converse = converse
        self._case = case
        self._network = network
        self._signers = signers
        self._deployment = deployment
        self._book = book
        self._sent: list[Json] = []
        self._queued: dict[str, list[int]] = {}
        """By session: the processes that were started or woken since the clock last moved."""
        self.sessions: dict[str, StartedSession] = {}
        self.observations: list[Observation] = []

    def play(self) -> None:
        probe = probes.Probes(
            self._network, self._book, self._deployment, self.sessions, self._sent
        )
        probe.remember_opening_state([*self._case.actions, *self._case.invariant_looks])
        derailed, terms = False, Terms()
        for moment, action, counts in agenda(self._case):
            seen = Observation(subject=subject(action), moment=moment, at=0)
            seen.terms = terms.of(moment, action, counts)
            if isinstance(action, actions.AssertSession):
                if action.session not in self.sessions:
                    continue
                if counts:
                    self._settle(self.sessions[action.session], action.expect)
                table = self.sessions[action.session].table(self._network)
                seen.snapshot = snapshot(table, self._network.now())
            elif derailed:
                continue
            elif isinstance(action, actions.Move):
                found = self._move(action)
                seen.value, seen.problem = found.value, self._book.annotate(found.problem)
                derailed = move_status(action, seen) == "failed"
            elif early := next(filter(self._is_queued, self._queued), None):
                table = self.sessions[early].table(self._network)
                seen.snapshot = snapshot(table, self._network.now())
                seen.problem = f"{early} had yet to run; put {{expect: {early}}} before this"
            else:
                seen.value, seen.problem = probe.look(action)
            seen.at = self._network.now()
            self.observations.append(seen)
        if self._case.invariants or self._case.forbid:
            self._look_at_the_end(probe)

    def _is_queued(self, name: str) -> bool:
        """Whether a process that was started or woken has not had its tick."""
        live = self.sessions[name].table(self._network).live
        return any(
            n in live and live[n].status == "waiting" and not live[n].held
            for n in self._queued[name]
        )

    def _look_at_the_end(self, probe: probes.Probes) -> None:
        for session in self.sessions.values():
            self._settle(session, SessionExpectation())
        for look in self._case.invariant_looks:
            if not isinstance(look, actions.AssertSession):
                seen = Observation(
                    subject=subject(look), moment=LAST_MOMENT, at=self._network.now()
                )
                seen.terms = Terms().of(LAST_MOMENT, look)
                seen.value, seen.problem = probe.look(look)
                self.observations.append(seen)

    def _move(self, action: actions.Move) -> _Found:
        try:
            match action:
                case actions.StartSession():
                    return self.start(action)
                case actions.WaitForStep():
                    return self._wait(action)
                case actions.WakeUp():
                    return self._wake(action)
                case actions.HandOver():
                    return self._hand_over(action)
                case actions.SendTransaction():
                    return self._send(action)
                case actions.Converse() if self._converse:
                    tools = action.wake_ups.items()
                    self._converse(
                        self._book.resolved_talk(action),
                        {name: partial(self._tool, wake) for name, wake in tools},
                    )
                case actions.KillSession():
                    session = self._session(action.session)
                    sessions.kill_session(self._network, session.owner, session.key.session_id)
                case actions.AdvanceTime():
                    self._network.pass_time(action.seconds)
                    if action.seconds:
                        self._queued.clear()
        except RefusedError as error:
            return _Found("refused", f"{error.message}. {error.remedy}".removesuffix(". "))
        return _Found("accepted")

    def _session(self, name: str) -> StartedSession:
        if name not in self.sessions:
            raise RefusedError(f"the session {name} was never started")
        return self.sessions[name]

    def start(self, action: actions.StartSession) -> _Found:
        starter = self._signers.accounts[action.starter]
        key = sessions.start_session(
            self._network,
            starter,
            self._deployment.plans[action.plan],
            action.step_id,
            self._book.resolve(action.payload, action.plan),
            action.max_total_gas,
        )
        graph, _ = graph_of(self._case.plans[action.plan].bundle)
        self.sessions[action.session] = StartedSession(
            action.session, starter, key, action.plan, graph
        )
        self._book.entries[references.session_id(action.session)] = str(key.session_id)
        self._book.entries[references.session_owner(action.session)] = key.owner
        self._queued[action.session] = [1]
        return _Found("accepted")

    def _wait(self, action: actions.WaitForStep) -> _Found:
        def has_been(table: ProcessTable[Row]) -> bool:
            rows = table.by_step.get(action.step_id, [])
            return sum(action.status in row.history for row in rows) >= action.occurrence

        session = self._session(action.session)
        if self._until(session, has_been, action.timeout_ms):
            return _Found(action.status)
        table = session.table(self._network)
        rows = table.by_step.get(action.step_id)
        state = state_of(table, self._network.now())
        if not table.live:
            problem = "the session ended first"
        elif self._network.halted:
            problem = self._network.halted
        else:
            problem = f"the wait timed out after {span(action.timeout_ms / 1000)}; {state}"
        if rows and action.status == "waiting" and not any("waiting" in r.history for r in rows):
            problem += f"; no timer or join ever held {action.step_id}"
        return _Found(rows[-1].status if rows else "not reached", problem)

    def _tool(self, action: actions.WakeUp, arguments: Json) -> str:
        """Why the wake-up did not go through. The agent is told, as a real tool would tell it."""
        try:
            return self._book.annotate(self._wake(action, arguments).problem)
        except RefusedError as error:
            return self._book.annotate(error.message)

    def _wake(self, action: actions.WakeUp, arguments: Json | None = None) -> _Found:
        session = self._session(action.session)
        if action.timeout_ms:
            self._until(session, partial(_waits_at, action.step_id), action.timeout_ms)
        caller = self._signers.accounts[action.caller] if action.caller else session.owner
        # An agent's arguments are not resolved, or it could have a variable's value sent.
        payload = (arguments or {}) | self._book.resolve(action.payload, session.plan_key)
        live = session.table(self._network).live
        targets = [n for n, row in live.items() if row.step_id == action.step_id]
        if sessions.wake_step(self._network, caller, session.key, action.step_id, payload):
            self._queued.setdefault(action.session, []).extend(targets)
            return _Found("accepted")
        state = state_of(session.table(self._network), self._network.now())
        return _Found("woke nobody", f"no process was waiting at {action.step_id}; {state}")

    def _hand_over(self, action: actions.HandOver) -> _Found:
        network, session = self._network, self._session(action.session)
        if not self._until(session, partial(_waits_at, action.step_id), actions.DEFAULT_TIMEOUT_MS):
            state = state_of(session.table(network), network.now())
            return _Found("woke nobody", f"no process was waiting at {action.step_id}; {state}")
        waiting = [row for row in session.table(network).by_step[action.step_id] if row.held]
        facts: Json = {"chainId": network.chain_id, "owner": session.key.owner}
        facts |= {"sessionId": str(session.key.session_id), "stepId": action.step_id}
        if action.caller in self._signers.development:  # a stored key never leaves this process
            facts["signerKey"] = hex_of(self._signers.accounts[action.caller].secret)

        def is_woken() -> bool:
            session.table(network)
            return any(not row.held and row.status != "aborted" for row in waiting)

        command = [str(word) for word in self._book.resolve(action.command)]
        with network.served() as (facts["rpcUrl"], facts["explorerUrl"]):
            webhook = self._book.resolve(action.webhook)
            problem = hand_over(replace(action, command=command), webhook, facts, is_woken)
        if not problem:
            self._queued[action.session] = [row.iteration for row in waiting]
            return _Found("accepted")
        trace = network.reasons(session.key).get(waiting[0].iteration, Reasons()).trace
        denials = [f"its wake-up {a.problem}" for a in trace.wake_ups_received] if trace else []
        return _Found("woke nobody", "; ".join([*denials[-1:], problem]))

    def _send(self, action: actions.SendTransaction) -> _Found:
        to, data = probes.encode_call(action, self._book, self._network)
        transaction = Transaction(self._signers.accounts[action.sender], to, data, action.value)
        try:
            [receipt] = self._network.transact([transaction])
        except RpcError as error:
            problem = f"the chain refused this transaction: {error.message}"
            raise action.place.error(problem, f"Check what {action.sender} holds.") from None
        self._sent.append(receipt)
        if succeeded(receipt):
            return _Found("accepted")
        return _Found(
            "reverted", failure_reason(self._network, transaction, self._deployment.errors)
        )

    def _settle(self, session: StartedSession, expect: SessionExpectation) -> None:
        """Runs the session to its end, or to the first rest that fits an expected `waiting`."""
        may_rest = expect.accepts_live_session
        self._until(session, lambda table: may_rest and rests_as_expected(table, expect), None)

    def _until(
        self,
        session: StartedSession,
        reached: Callable[[ProcessTable[Row]], bool],
        timeout_ms: int | None,
    ) -> bool:
        network = self._network
        deadline = None if timeout_ms is None else network.now() + math.ceil(timeout_ms / 1000)
        while not reached(table := session.table(network)):
            if not table.live or not network.advance(deadline):
                return False
            self._queued.clear()
        return True


def _waits_at(step_id: str, table: ProcessTable[Row]) -> bool:
    return any(row.held and row.step_id == step_id for row in table.live.values())

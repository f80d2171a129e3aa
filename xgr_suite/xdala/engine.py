"""The process engine: requests in, ticks in, transactions out.

It never waits and owns no clock. Its host asks `next_due()` and calls `tick()` when that time has
come, so a test can skip an hour and a node can follow real time with the same code.
"""

from collections.abc import Callable, Mapping

from xgr_suite.errors import suggest
from xgr_suite.records import Json
from xgr_suite.xdala import wake_ups
from xgr_suite.xdala.agenda import Agenda
from xgr_suite.xdala.branch import Outcome
from xgr_suite.xdala.faults import ChainLostError, HardError, RefusedError
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.orchestration import accepted_hashes, parse_orchestration
from xgr_suite.xdala.payload import Payload, check_start_payload
from xgr_suite.xdala.process import LIVE, SessionKey
from xgr_suite.xdala.receipts import SessionGrant
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.rule import parse_rule
from xgr_suite.xdala.session import Process, Session, StoredRule
from xgr_suite.xdala.settlement import Settlement
from xgr_suite.xdala.step import Evaluation, evaluate
from xgr_suite.xdala.trace import Gap, WakeAttempt
from xgr_suite.xdala.tree import ProcessTree
from xgr_suite.xdala.values import Address, Uint
from xgr_suite.xdala.world import Sources

TICK_SECONDS = 2  # one block on XGR
_NO_BOUND = 2**63


class Engine:
    def __init__(
        self,
        registry: Registry,
        sources: Callable[[SessionKey], Sources],
        settlement: Settlement,
        clock: Callable[[], int],
        on_end: Callable[[Process], None] = lambda _: None,
    ) -> None:
        self.sessions: dict[SessionKey, Session] = {}
        self.registry = registry
        self._sources = sources
        self._settlement = settlement
        self._clock = clock
        self._agenda = Agenda()
        self._tree = ProcessTree(self._agenda, clock, on_end)
        self._last_ids: dict[str, int] = {}
        self._trees: dict[SessionKey, ProcessTree] = {}
        self.on_evaluated: Callable[[Process, Evaluation], None] = lambda *_: None

    @property
    def processes_created(self) -> int:
        return self._tree.created

    def beside(
        self, sources: Callable[[SessionKey], Sources], clock: Callable[[], int]
    ) -> "Engine":
        """An engine with its own clock and ticks. Each can wake and kill the other's sessions."""
        other = Engine(self.registry, sources, self._settlement, clock, self._tree.on_end)
        other.sessions, other._last_ids, other._trees = self.sessions, self._last_ids, self._trees
        return other

    def adopt(self, other: "Engine", shift: int) -> list[SessionKey]:
        """Takes over the sessions of an engine beside this one, whose clock is `shift` behind."""
        keys = [key for key, tree in self._trees.items() if tree is other._tree]
        for key in keys:
            self._trees[key] = self._tree
            for process in self.sessions[key].table.rows:
                process.created += shift
                process.updated += shift
                self._agenda.schedule(process, process.due + shift)
        return keys

    def now_in(self, key: SessionKey) -> int:
        """The time on the clock that this session follows."""
        return self._tree_of(key).clock()

    def _tree_of(self, key: SessionKey) -> ProcessTree:
        return self._trees.get(key, self._tree)

    def hold_back(self, lags: Mapping[str, int]) -> None:
        """Makes each process of these steps run so many seconds after it is due."""
        self._agenda.lags = lags

    def next_session_id(self, owner: str) -> int:
        return self._last_ids.get(owner, 0) + 1

    def start(self, grant: SessionGrant, step_id: str, payload: Json) -> Session:
        """Queues a session for an owner whose permit has been verified."""
        owner, registry = grant.owner, self.registry
        registry.require_authority(owner, grant.orchestration, "the orchestration contract")
        if grant.session_id != (expected := self.next_session_id(owner)):
            raise RefusedError(
                f"the next session id of {owner} is {expected}, not {grant.session_id}"
            )
        text = registry.orchestration_text(grant.orchestration, grant.ostc_id)
        graph = parse_orchestration(text)
        if step_id not in graph.structure:
            remedy = suggest(step_id, graph.structure)
            raise RefusedError(f"the orchestration has no step {step_id!r}", remedy=remedy)
        for name, step in graph.structure.items():
            registry.require_authority(owner, step.rule, f"the rule of step {name}")
        check_start_payload(payload)
        self._last_ids[owner] = grant.session_id
        session = Session(grant, graph, order=self._tree.created)
        self.sessions[session.key], self._trees[session.key] = session, self._tree
        root = self._tree.plant(session, step_id, Payload.of(payload))
        if grant.ostc_hash not in accepted_hashes(text):
            detail = "the permit's ostcHash is not that of the stored orchestration"
            root.trace.fidelity.append(FidelityNote(inference="ostc-hash-mismatch", detail=detail))
        return session

    def wake(
        self,
        caller: str,
        key: SessionKey,
        step_id: str,
        payload: Json,
        iteration: int | None = None,
    ) -> WakeAttempt:
        """An RPC wake-up of every process waiting at a step, or of just one."""
        attempt = self._attempt(caller, key, step_id)
        session, agenda = self.sessions.get(key), self._tree_of(key).agenda
        if not wake_ups.deliver(attempt, session, payload, agenda, iteration=iteration):
            raise RefusedError(f"the wake-up of {step_id} {attempt.problem}")
        return attempt

    def kill(self, key: SessionKey) -> int:
        """Aborts every live process of a session, and says how many there were."""
        if key not in self.sessions:
            raise RefusedError(f"{key.owner} has no session {key.session_id}")
        return self._tree_of(key).abort_session(self.sessions[key], "its owner killed the session")

    def next_due(self) -> int | None:
        return self._agenda.next_due()

    def tick(self, max_processes: int = _NO_BOUND, max_session_processes: int = _NO_BOUND) -> None:
        """Runs what is due now. Processes that it creates or wakes run in a later tick.

        Past `max_processes` in all, nothing more runs. A session past its own bound is aborted.
        """
        self._tree.ticks += 1
        for process in self._agenda.take_due(self._clock()):
            if self._tree.created > max_processes:
                self._agenda.schedule(process, process.due)
            elif len(process.session.table.rows) > max_session_processes:
                cause = f"the session passed its bound of {max_session_processes} processes"
                self._tree.abort_session(process.session, cause)
            elif process.status in LIVE:
                self._run_alone(process)

    def _run_alone(self, process: Process) -> None:
        """Whatever goes wrong in a step ends that step, and no other."""
        try:
            self._run(process)
            return
        except HardError as error:
            cause = f"hard error: {error}"
        except ChainLostError:
            raise
        except Exception as error:
            # As a gap it makes the case an error, even one that expects the step to abort.
            process.trace.gaps.insert(0, gap := Gap.of_failure(error))
            cause = gap.message
        if process.status in LIVE:
            self._tree.abort(process, cause)

    def _run(self, process: Process) -> None:
        if process.in_flight is None:
            process.session.table.move(process, "running", self._clock())
            evaluated = self._evaluate(process)
            if process.status not in LIVE:  # killed during a real API call
                return
            process.in_flight = evaluated
            self.on_evaluated(process, evaluated[1])
            ticks = process.in_flight[1].lookups.elapsed_ms // (1000 * TICK_SECONDS)
            if ticks:
                self._agenda.schedule(process, self._clock() + ticks * TICK_SECONDS)
                return
        stored, evaluation = process.in_flight
        if evaluation.interrupt == "cancelSession":
            cause = f"{process.step_id} ({process.pid}) cancelled the session"
            self._tree.abort_session(process.session, cause, blamed=process)
        elif evaluation.interrupt == "abortStep":
            self._tree.abort(process)
        else:
            sources = self._sources(process.session.key)
            outcome = self._settlement.settle(process, stored, evaluation, sources)
            self._follow(process, stored, evaluation, outcome)

    def _evaluate(self, process: Process) -> tuple[StoredRule, Evaluation]:
        grant = process.session.grant
        stored = self.registry.rule(process.session.graph.structure[process.step_id].rule.lower())
        meta = {"__sessionId": Uint(grant.session_id), "from": Address(grant.owner)}
        meta["pid"] = process.pid
        rule = parse_rule(stored.text)
        sources = self._sources(process.session.key)
        return stored, evaluate(rule, process.payload, meta, sources, process.trace)

    def _follow(
        self, process: Process, stored: StoredRule, evaluation: Evaluation, outcome: Outcome
    ) -> None:
        trace, lookups = process.trace, evaluation.lookups
        trace.output, process.valid = outcome.output, outcome.valid
        for source in dict.fromkeys(lookups.scope.lenient):
            detail = f"`{source}` does arithmetic that standard CEL refuses without a cast"
            trace.fidelity.append(FidelityNote(inference="lenient-arithmetic", detail=detail))
        result = process.payload.for_children(evaluation.inputs | lookups.results, outcome.output)
        # Children first: a quick answer to a wake-up must find them waiting.
        self._tree.complete(process, outcome.valid, result, outcome.wait_sec)
        for wake_up in outcome.wake_ups:
            key = SessionKey(wake_up.owner, wake_up.session_id)
            attempt = self._attempt(process.session.grant.owner, key, wake_up.step_id)
            attempt.sender = process.step_id
            trace.wake_ups_sent.append(attempt)
            data = outcome.output | wake_up.payload
            target, agenda = self.sessions.get(key), self._tree_of(key).agenda
            wake_ups.deliver(attempt, target, data, agenda, source_rule=stored.address)

    def _attempt(self, caller: str, key: SessionKey, step_id: str) -> WakeAttempt:
        return WakeAttempt(
            caller=caller,
            owner=key.owner,
            session_id=str(key.session_id),
            step_id=step_id,
            at=self.now_in(key),
        )

"""The engine's own view of a session: processes with their payloads, timers and joins."""

from collections import Counter
from dataclasses import dataclass, field

from xgr_suite.xdala.orchestration import JoinRule, Orchestration
from xgr_suite.xdala.payload import Payload
from xgr_suite.xdala.process import LIVE, ProcessTable, Row, SessionKey
from xgr_suite.xdala.receipts import SessionGrant
from xgr_suite.xdala.step import Evaluation
from xgr_suite.xdala.trace import Trace
from xgr_suite.xdala.values import span


@dataclass(frozen=True, slots=True)
class StoredRule:
    """A rule as read from its contract."""

    address: str
    text: str
    hash: bytes
    encrypted: bool = False


@dataclass(slots=True, eq=False)
class Session:
    grant: SessionGrant
    graph: Orchestration
    order: int
    """Its place among all starts. Within a tick, older sessions go first."""
    table: "ProcessTable[Process]" = field(default_factory=ProcessTable)
    billed_gas: int = 0

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.grant.owner, self.grant.session_id)


@dataclass(slots=True, eq=False, kw_only=True)
class Process(Row):
    session: Session
    payload: Payload
    due: int
    created: int
    group: "Join | None" = None
    """The join that it may deliver to."""
    awaits: "Join | None" = None
    """The join whose target it is."""
    in_flight: tuple[StoredRule, Evaluation] | None = None
    """Set while slow API calls keep it running."""
    billed_gas: int = 0
    valid: bool | None = None
    trace: Trace = field(default_factory=Trace)

    @property
    def held(self) -> bool:
        return self.status == "waiting" and (self.held_by_join or self.due > self.updated)

    def waiting_for(self, now: int) -> str:
        if self.status not in LIVE:
            return ""
        if self.awaits and self.held_by_join:
            return f"waiting for its join: {self.awaits.shortfall()}"
        if self.status == "running":
            return "waiting for an API call to answer"
        if self.held:
            return f"waiting for a wake-up, or for its timer in {span(max(self.due - now, 0))}"
        return "due to run"

    @property
    def held_by_join(self) -> bool:
        return self.awaits is not None and not self.awaits.closed


@dataclass(slots=True, eq=False)
class Join:
    """One taking of a branch that declares a join: its group, its deliveries and its target."""

    rule: JoinRule
    target: Process
    closed: bool = False
    deliveries: dict[str, Payload] = field(default_factory=dict)
    members: dict[int, Process] = field(default_factory=dict)
    """The live processes of the group."""
    live_steps: Counter[str] = field(default_factory=Counter)
    misses: dict[str, str] = field(default_factory=dict)
    """For each producer that ended without delivering, why."""

    @property
    def id(self) -> str:
        return f"join:{self.target.pid}"

    @property
    def kills(self) -> bool:
        return self.closed and self.rule.waitonjoin == "kill"

    @property
    def met(self) -> bool:
        return len(self.deliveries) >= self.rule.needed

    @property
    def undelivered(self) -> list[str]:
        nodes = dict.fromkeys(source.node for source in self.rule.sources)
        return [node for node in nodes if node not in self.deliveries]

    def enter(self, process: Process) -> None:
        self.members[process.iteration] = process
        self.live_steps[process.step_id] += 1

    def leave(self, process: Process) -> None:
        del self.members[process.iteration]
        self.live_steps[process.step_id] -= 1
        if process.status == "aborted":
            self.misses[process.step_id] = f"({process.pid}) was aborted"

    def offer(self, process: Process, valid: bool, result: Payload) -> None:
        """Stores the first result of each producer whose outcome fits."""
        step_id = process.step_id
        wanted = [source for source in self.rule.sources if source.node == step_id]
        if any(source.accepts(valid) for source in wanted):
            self.deliveries.setdefault(step_id, result)
        elif wanted:
            outcome = "valid" if valid else "invalid"
            self.misses[step_id] = f"({process.pid}) was {outcome}, not {wanted[0].when}"

    def merged(self) -> Payload:
        payload = self.target.payload
        for source in self.rule.sources:
            if source.node in self.deliveries:
                payload = payload.overlaid(self.deliveries[source.node])
        return payload

    def is_unfulfillable(self) -> bool:
        reach = self.target.session.graph.reachable_from
        ahead = frozenset().union(*(reach(step) for step in +self.live_steps))
        possible = sum(node in ahead for node in self.undelivered)
        return len(self.deliveries) + possible < self.rule.needed

    def shortfall(self) -> str:
        """How far the join got, and what became of each producer that it lacks."""
        fates = [
            f"{node} "
            + (
                "has not finished"
                if self.live_steps[node]
                else self.misses.get(node, "has not run")
            )
            for node in self.undelivered
        ]
        return f"{len(self.deliveries)} of {self.rule.needed} delivered; {'; '.join(fates)}"

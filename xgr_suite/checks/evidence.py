"""Plain data about what happened in a chain case. Checks see nothing else."""

from typing import Any

from pydantic import Field

from xgr_suite.records import Json, Record
from xgr_suite.xdala.orchestration import Edges
from xgr_suite.xdala.process import ProcessStatus
from xgr_suite.xdala.rule import RuleType
from xgr_suite.xdala.trace import ApiExchange, InnerCall, RuleVerdict, WakeAttempt


class StepRecord(Record):
    """A process row, its receipt if it has one, and the engine's reasons where known."""

    pid: str = Field(pattern=r"^\d{1,78}:\d{1,20}$")
    step_id: str
    status: ProcessStatus
    valid: bool | None
    reason: str
    input: Json
    output: Json | None
    """None where the network does not tell; XGR's receipts do not hold it."""
    api_saves: Json
    contract_saves: Json
    tx_hash: str | None
    parent_pid: str = ""
    join_group_id: str = ""
    join_from_group_id: str = ""
    created: int | None = None
    updated: int
    tick: int = 0
    """Orders steps within one second, on a node that runs many ticks in it."""
    gas: int | None = None
    """Billed units: EVM gas and validation gas together."""
    unreadable: str = ""
    """Why the values of a step that ran cannot be seen."""
    remarks: list[str] = Field(default_factory=list)
    rules: list[RuleVerdict] = Field(default_factory=list)
    requests: list[ApiExchange] = Field(default_factory=list)
    call: InnerCall | None = None
    wake_ups_sent: list[WakeAttempt] = Field(default_factory=list)
    wake_ups_received: list[WakeAttempt] = Field(default_factory=list)

    @property
    def iteration(self) -> int:
        return int(self.pid.partition(":")[2])


class LiveProcess(Record):
    pid: str
    status: ProcessStatus
    updated: int
    reason: str = ""


class Snapshot(Record):
    """A session that was judged while alive: later actions may have moved it on."""

    processes: int
    live: list[LiveProcess]


class SessionRecord(Record):
    name: str
    plan: str
    graph: str
    """A key of the result bundle's `graphs`."""
    owner: str
    session_id: str
    steps: list[StepRecord]

    def as_of(self, snapshot: Snapshot | None) -> "SessionRecord":
        if snapshot is None:
            return self
        unrun = {"valid": None, "tx_hash": None, "gas": None, "call": None, "unreadable": ""}
        live = {process.pid: dict(process) | unrun for process in snapshot.live}
        steps = [
            step.model_copy(update=live[step.pid]) if step.pid in live else step
            for step in self.steps[: snapshot.processes]
        ]
        return self.model_copy(update={"steps": steps})


class GraphRule(Record):
    expression: str
    type: RuleType = "validate"


class GraphStep(Record):
    rule: str
    """The rule's alias, or its address if the bundle does not hold it."""
    rules: list[GraphRule]
    on_valid: Edges
    on_invalid: Edges


class Graph(Record):
    """A bundle as reports need it, free of addresses, so it is the same on every network."""

    bundle_id: str
    ostc_id: str
    steps: dict[str, GraphStep]


class Observation(Record):
    """What one action of a scenario found."""

    subject: str
    """The action without its expectations. With `moment`, it pairs an edited test with a run."""
    moment: int
    """How many actions had changed the world or the clock before this one."""
    terms: str = ""
    """A digest of exactly what was asked, and of how far each session had been run by then."""
    at: int
    value: Any = None
    problem: str = ""
    snapshot: Snapshot | None = None


class ChainEvidence(Record):
    sessions: list[SessionRecord] = Field(default_factory=list)
    observations: list[Observation] = Field(default_factory=list)
    addresses: dict[str, str] = Field(default_factory=dict)
    """What each reference, such as `$actor.address:owner`, stood for."""
    stimulus: str = ""
    """What release 0.1.0 stored in place of a result's `inputs`."""
    halted: str = ""
    """Why the clock was stopped while sessions were still alive."""

"""The shape of our own scenario files. The JSON Schema for editors is made from these models."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from xgr_suite.checks.expectations import FlagOrReason
from xgr_suite.checks.faults import FaultKind
from xgr_suite.formats.amounts import coins_as_wei, milliseconds
from xgr_suite.formats.mocks import require_one_content
from xgr_suite.formats.sheets_schema import DialogEntry, ToolEntry
from xgr_suite.records import Json, StrictRecord
from xgr_suite.xdala.casts import to_integer
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.process import ProcessStatus


def _wei(value: Any) -> int:
    try:
        return to_integer(coins_as_wei(value))
    except EvaluationError:
        raise ValueError("an amount is a whole number of wei, or written as in 1.5 XGR") from None


_TEXT_OR_NUMBER = WithJsonSchema({"type": ["string", "number"]})
Duration: TypeAlias = Annotated[int, BeforeValidator(milliseconds), _TEXT_OR_NUMBER]
Wei: TypeAlias = Annotated[int, Field(ge=0, lt=2**256), BeforeValidator(_wei), _TEXT_OR_NUMBER]
Condition: TypeAlias = Any
"""A value to equal, or operators with their values, as in `{gte: 1, lt: 10}`."""
Outcome: TypeAlias = Literal[
    "valid", "invalid", "exists", "absent", "done", "waiting", "running", "aborted"
]


class _Part(StrictRecord, validate_by_name=False):
    pass


class Erc20(_Part):
    symbol: str = "TEST"
    decimals: int = Field(18, ge=0, le=77)
    balances: dict[str, Any] = {}
    """Opening balances in the smallest unit, by actor or address."""


class ContractEntry(_Part):
    source: str = ""
    """A Solidity file."""
    code: str = ""
    """Solidity, written in place."""
    artifact: str | Json = ""
    """A Foundry or Hardhat artifact."""
    erc20: Erc20 | None = None
    """The ready-made test token."""
    address: str = ""
    name: str = ""
    """The contract to deploy, if the file holds several."""
    args: list[Any] = []
    by: str = ""
    always: bool = True
    """On a shared network, deploy a new one for every case. False reuses one, with its state."""


class BundleEntry(_Part):
    file: str | Json = ""
    """A bundle file, or its content."""
    bundle_id: str = ""
    orchestration: str | Json = ""
    """An XRC-729 document or its file, in place of a bundle file."""
    rules: dict[str, str | Json] = {}
    """XRC-137 documents or their files, by alias."""
    owner: str = ""
    executors: list[str] = []
    """Actors who may start it, besides the owner. "*" is anyone."""
    orchestration_executors: list[str] = []
    rule_executors: dict[str, list[str]] = {}
    encrypt: list[str] = []
    """Aliases of the rules to store encrypted."""


class MockReply(_Part):
    status: int = Field(200, ge=100, le=599)
    headers: dict[str, str] = {}
    body: Any = None
    text: str = ""
    delay: Duration = 0
    fault: Literal["timeout", "connection"] | None = None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        require_one_content(self.body, self.text)
        return self


class Permission(_Part):
    rpc: list[str] | None = None
    internal: list[str] | None = None
    from_rules: list[str] | None = Field(None, alias="from")
    """The rules that may send an internal wake-up."""


class Start(_Part):
    start: str
    """The bundle to start a session of."""
    name: str = Field("", alias="as")
    at: str = ""
    """The first step. By default, the one that no other step leads to."""
    by: str = ""
    payload: Json = {}
    allow: dict[str, Permission] = {}
    """Who may wake each step; `default` covers the others."""
    max_total_gas: int = Field(0, ge=0, lt=2**256)
    refused: FlagOrReason = False


class Wait(_Part):
    wait: str
    step: str = Field(alias="for")
    status: ProcessStatus = "done"
    occurrence: int = Field(1, ge=1)
    timeout: Duration = 60_000
    optional: bool = False
    """Go on even if the wait fails."""


class Wake(_Part):
    wake: str
    at: str
    by: str = ""
    payload: Json = {}
    refused: FlagOrReason = False
    timeout: Duration = 60_000
    optional: bool = False
    """Go on even if nobody is woken."""


class Backend(_Part):
    backend: str
    """The session to hand over."""
    at: str
    run: str | list[str] = ""
    """A command. No shell reads it, and it runs only with --allow-commands."""
    webhook: str = ""
    by: str = ""
    """An actor whose development key the backend is given."""
    timeout: Duration = 30_000
    """In real time."""


class ToolWake(_Part):
    wake: str
    at: str
    by: str
    """The actor whose key signs for the tool."""
    payload: Json = {}
    """Added to the arguments of the call, which are the rest of the payload."""


class TalkTool(ToolEntry):
    does: ToolWake | None = None


class Talk(DialogEntry):
    talk: str
    """The profile of the agent."""
    tools: list[TalkTool] = []


class Kill(_Part):
    kill: str


class Advance(_Part):
    advance: Duration


class Send(_Part):
    send: str
    """The contract, actor or address to send to."""
    call: str = ""
    args: list[Any] = []
    value: Wei = 0
    by: str
    reverts: FlagOrReason = False


class StepChecks(_Part):
    exists: bool = True
    valid: bool | None = None
    status: ProcessStatus | None = None
    reverts: FlagOrReason | None = None
    input: dict[str, Condition] = {}
    api: dict[str, Condition] = {}
    read: dict[str, Condition] = {}
    output: dict[str, Condition] = {}
    gas: Condition = None


class Expect(_Part):
    expect: str
    steps: dict[str, Outcome | StepChecks] = {}
    """By step, or by `step#2` for one of its processes."""
    any_of: list[list[dict[str, Outcome | StepChecks]]] = []
    """Groups of alternatives; one alternative of each group must hold."""
    order: list[str] = []
    count: dict[str, Condition] = {}
    final: str = ""
    status: ProcessStatus | Literal["any"] | list[ProcessStatus] | None = None
    """The final status. It is `done` by default if `final` is given."""
    gas: Condition = None


class _State(_Part):
    value: Condition = Field(None, alias="is")
    change: Condition = None
    """The difference from before the first step."""


class Read(_State):
    read: str
    call: str
    args: list[Any] = []


class Balance(_State):
    balance: str
    token: str = ""


class Event(_Part):
    event: str
    """A declaration, as in `Transfer(address indexed from, address indexed to, uint256 value)`."""
    emitter: str = Field(alias="from")
    args: dict[str, Condition] = {}
    count: Condition = None


class Request(_Part):
    request: str
    """A method and a path, as in `POST /risk/score`."""
    query: dict[str, Condition] = {}
    headers: dict[str, Condition] = {}
    body: dict[str, Condition] = {}
    count: Condition = None


STEP_MODELS: dict[str, type[StrictRecord]] = {
    "start": Start,
    "wait": Wait,
    "wake": Wake,
    "backend": Backend,
    "talk": Talk,
    "kill": Kill,
    "advance": Advance,
    "send": Send,
    "expect": Expect,
    "read": Read,
    "balance": Balance,
    "event": Event,
    "request": Request,
}


class ScheduleEntry(_Part):
    late: dict[str, Duration] = {}
    """By step: how long after it is due each of its processes runs."""
    stop_after: int = Field(0, ge=0)
    """Stop the clock at this many processes, for a process that loops for ever."""


class InvariantEntry(_Part):
    """Each list holds steps that only look, or the name of a process step that is valid."""

    name: str = ""
    premise: list[Json | str] = Field([], alias="if")
    then: list[Json | str] = []
    always: list[Json | str] = []
    never: list[Json | str] = []
    """These must not all hold in one run."""


class SearchTerms(_Part):
    """What holds on every path. `explore --invariants` takes a file of just these."""

    invariants: list[InvariantEntry] = []
    intended: dict[FaultKind, list[str]] = {}
    """The steps at which a kind of fault is part of the design."""
    assume: dict[str, Condition] = {}
    """By payload field or API extract: the values that `explore` may try."""


class ScenarioFile(SearchTerms):
    """Steps and mocks are read later, once a row of `cases` has been filled into them."""

    title: str = ""
    id: str = ""
    actors: list[str] = []
    variables: dict[str, str] = {}
    contracts: dict[str, str | ContractEntry] = {}
    bundles: dict[str, str | BundleEntry] = Field(min_length=1)
    mock_files: list[str] = []
    mocks: Json = {}
    unreachable: list[str] = []
    """Hosts, `rpc` names and addresses that are meant not to answer."""
    cases: str | list[Json] | None = None
    steps: list[Json] = Field(min_length=1)
    schedule: ScheduleEntry = Field(default_factory=ScheduleEntry)
    forbid: list[FaultKind] = []
    """Kinds of fault that fail the case, at whatever step they happen."""
    xgr: Json = {}
    """Fields of an XGR export that mean nothing here, kept for converting back."""

"""A chain case, whatever file it came from: the plans to deploy and the actions to take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from xgr_suite.checks.conversation_expectations import Dialog, Trials
from xgr_suite.checks.expectations import Assertion, SessionExpectation
from xgr_suite.checks.faults import FaultKind
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats.actions import Action, Look
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.documents import Place
from xgr_suite.formats.mocks import Route
from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.formats.sheets_tools import Fault, StubTool
from xgr_suite.records import Json

DEFAULT_ALIAS = "owner"


@dataclass(frozen=True, slots=True)
class SoliditySource:
    file: Path
    """Imports are resolved from here, even if the text is embedded in a plan."""
    text: str
    contract_name: str


@dataclass(frozen=True, slots=True)
class Artifact:
    abi: list[Json]
    bytecode: bytes
    runtime_code: bytes = b""


@dataclass(frozen=True, slots=True)
class SetupContract:
    key: str
    place: Place
    code: SoliditySource | Artifact | None
    deployer: str
    arguments: list[Any] = field(default_factory=list)
    address: str = ""
    """Used as it is if it has code, or if there is nothing to deploy in its place."""
    always: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    """A bundle, who deploys it and who may run it, and how a session of it starts by default."""

    key: str
    place: Place
    bundle: Bundle
    owner: str
    starter: str
    step_id: str
    executors: list[str] = field(default_factory=list)
    rule_executors: dict[str, list[str]] = field(default_factory=dict)
    contracts: list[SetupContract] = field(default_factory=list)
    payload: Json = field(default_factory=dict)
    wake_up: Json = field(default_factory=dict)
    max_total_gas: int = 0
    expect: SessionExpectation = field(default_factory=SessionExpectation)
    encrypted_rules: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Schedule:
    """One of the timings that XGR's engine is free to choose."""

    late: Mapping[str, int] = field(default_factory=dict)
    """By step: the seconds by which each of its processes runs after it is due."""
    stop_after: int = 0
    """The clock stops at this many processes, and sessions may then be left alive."""


@dataclass(frozen=True, slots=True)
class Invariant:
    """Judged once every session has ended."""

    name: str
    place: Place
    premise: list[Look]
    conclusion: list[Look] | None
    """What must hold if all of the premise does. With None, the premise must not hold."""

    @property
    def looks(self) -> list[Look]:
        return [*self.premise, *(self.conclusion or ())]


@dataclass(kw_only=True)
class Listing:
    """What every kind of case has, so that it can be chosen, reported and run again."""

    title: str
    file: Path
    id: str = ""
    number: int = 1
    """Its position in its file."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """Those that its files hold, once it has been loaded from them."""


@dataclass(kw_only=True)
class ChainCase(Listing):
    place: Place
    plans: dict[str, Plan]
    actions: list[Action]
    actors: list[str] = field(default_factory=list)
    mocks: list[Route] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    schedule: Schedule = field(default_factory=Schedule)
    invariants: list[Invariant] = field(default_factory=list)
    forbid: list[FaultKind] = field(default_factory=list)
    intended: dict[FaultKind, list[str]] = field(default_factory=dict)
    """The steps at which a kind of fault is part of the design."""
    assumed: list[Assertion] = field(default_factory=list)
    """Bounds on the values that a search may try."""

    @property
    def invariant_looks(self) -> list[Look]:
        return [look for invariant in self.invariants for look in invariant.looks]


@dataclass(kw_only=True)
class ConversationCase(Listing):
    dialog: Dialog
    trials: Trials
    is_on: bool = True
    agent: str = ""
    """The profile that its suite names."""
    sandbox: Sequence[StubTool] | None = None
    faults: Mapping[str, Fault] | None = None
    """By tool; `*` is every tool."""
    notes: Sequence[str] = ()
    campaign: Campaign | None = None
    discipline: str = ""


@dataclass(kw_only=True)
class BrokenCase(Listing):
    """A case or file that cannot be read. It is reported, and its neighbours still run."""

    error: XgrSuiteError
    is_whole_file: bool = False


Case: TypeAlias = ChainCase | ConversationCase | BrokenCase

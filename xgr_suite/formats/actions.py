"""The things that a scenario does, and the things that it looks at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from xgr_suite.checks.conversation_expectations import Dialog
from xgr_suite.checks.expectations import Assertion, SessionExpectation
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_tools import StubTool
from xgr_suite.records import Json
from xgr_suite.xdala.process import ProcessStatus

DEFAULT_TIMEOUT_MS = 60_000


@dataclass(frozen=True, kw_only=True)
class _Action:
    place: Place


@dataclass(frozen=True, kw_only=True)
class StartSession(_Action):
    session: str
    plan: str
    starter: str
    step_id: str
    payload: Json
    """Whole: the plan's payload, the step's own, and the allow list."""
    max_total_gas: int = 0
    refused: bool | str = False
    """Whether a refusal is expected, or part of the reason for it."""


@dataclass(frozen=True, kw_only=True)
class WaitForStep(_Action):
    session: str
    step_id: str
    status: ProcessStatus
    occurrence: int = 1
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    optional: bool = False
    """The scenario goes on whatever comes of it, and it is no check."""


@dataclass(frozen=True, kw_only=True)
class WakeUp(_Action):
    session: str
    step_id: str
    caller: str
    """An alias; empty for the session's owner."""
    payload: Json = field(default_factory=dict)
    refused: bool | str = False
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    """How long to let the session run for a process to be waiting there."""
    optional: bool = False


@dataclass(frozen=True, kw_only=True)
class HandOver(_Action):
    """Tells the user's backend of a waiting step, and waits in real time for its wake-up."""

    session: str
    step_id: str
    command: list[str]
    webhook: str
    caller: str
    """An alias whose development key the backend is given, if it needs one."""
    timeout_ms: int


@dataclass(frozen=True, kw_only=True)
class Converse(_Action):
    agent: str
    dialog: Dialog
    tools: list[StubTool]
    wake_ups: dict[str, WakeUp]
    """By tool: what a call of it sends, with the call's arguments added to the payload."""


@dataclass(frozen=True, kw_only=True)
class KillSession(_Action):
    session: str


@dataclass(frozen=True, kw_only=True)
class AdvanceTime(_Action):
    seconds: int


@dataclass(frozen=True, kw_only=True)
class SendTransaction(_Action):
    sender: str
    to: str
    function: str = ""
    arguments: list[Any] = field(default_factory=list)
    value: int = 0
    reverts: bool | str = False


@dataclass(frozen=True, kw_only=True)
class AssertSession(_Action):
    session: str
    expect: SessionExpectation


@dataclass(frozen=True, kw_only=True)
class AssertState(_Action):
    """A view function's result or, with no function, the coin balance of `to`."""

    to: str
    function: str = ""
    arguments: list[Any] = field(default_factory=list)
    value: list[Assertion] = field(default_factory=list)
    change: list[Assertion] = field(default_factory=list)
    """On the difference from before the first action."""


@dataclass(frozen=True, kw_only=True)
class AssertEvents(_Action):
    emitter: str
    event: str
    where: list[Assertion]
    count: list[Assertion]


@dataclass(frozen=True, kw_only=True)
class AssertRequests(_Action):
    method: str
    host: str
    path: str
    where: list[Assertion]
    count: list[Assertion]


Move: TypeAlias = (
    StartSession
    | WaitForStep
    | WakeUp
    | HandOver
    | Converse
    | KillSession
    | AdvanceTime
    | SendTransaction
)
Look: TypeAlias = AssertSession | AssertState | AssertEvents | AssertRequests
Action: TypeAlias = Move | Look


def with_tools(actions: Iterable[Action]) -> Iterator[Action]:
    """The actions, and the wake-ups that an agent may send during them."""
    for action in actions:
        yield action
        if isinstance(action, Converse):
            yield from action.wake_ups.values()

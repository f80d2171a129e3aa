"""What every kind of agent has in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from xgr_suite.agents.sandbox import NO_OBJECT, Sandbox
from xgr_suite.agents.wire import AgentError, Wire, error_text
from xgr_suite.checks.conversation_evidence import AgentInfo, ToolCall, Turn
from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.operators import ABSENT
from xgr_suite.records import Json
from xgr_suite.settings import AgentProfile

_ERROR_TEXT = re.compile(
    r"\s*(\w*(Error|Exception):|Error (calling|executing|invoking)|Traceback \()"
)


@dataclass(slots=True)
class Chat:
    """One conversation's own state. A transport keeps none, so rows cannot see each other."""

    wire: Wire
    context: Mapping[str, Any] = field(default_factory=dict)
    sandbox: Sandbox | None = None
    bans_tools: bool = field(default=False, kw_only=True)
    """Whether a check relies on a tool not having been called."""
    turns: list[Turn] = field(default_factory=list)
    """Those that are over."""
    state: Json = field(default_factory=dict)

    @property
    def history(self) -> list[Json]:
        return [
            {"role": role, "content": text}
            for turn in self.turns
            for role, text in (("user", turn.user), ("assistant", turn.reply))
        ]


class Transport(ABC):
    takes_stubs: ClassVar[bool] = False
    """Whether the harness runs its tools, so that a sandbox can stand in for them."""

    def __init__(self, name: str, profile: AgentProfile, key: str) -> None:
        self.profile = profile
        self.key = key
        self.info = AgentInfo(
            name=name, kind=profile.kind, model=profile.model, version=profile.version
        )
        self.instructions = profile.instructions
        self.tool_ids: list[str] | None = None
        """Of the tools that it runs itself, if its service lists them."""
        self.headers = {
            header: value.replace("{{key}}", key) for header, value in profile.headers.items()
        }
        if key and self.headers == profile.headers:
            self.headers["Authorization"] = f"Bearer {key}"

    async def prepare(self, wire: Wire) -> None:  # noqa: B027
        """What must be learnt before the first turn."""

    async def listed_tools(self, wire: Wire) -> tuple[list[str], bool]:
        """The names of the tools that its service lists, and whether it can call no others."""
        return [], False

    def files_read(self) -> list[Path]:
        """The project's files that the agent has been seen to read so far."""
        return []

    def close(self) -> None:  # noqa: B027
        """Once the run is over."""

    @abstractmethod
    async def answer(self, chat: Chat, turn: Turn) -> None:
        """Says `turn.user`, and fills in the rest of the turn."""


def decoded(value: Any) -> Any:
    """Arguments and results often come as JSON inside a string."""
    inner = json_in(value) if isinstance(value, str) else ABSENT
    return inner if isinstance(inner, dict | list) else value


def refuse_broken_json(call: ToolCall) -> ToolCall:
    """Marks a call that an agent reports. Its tools may take plain text, but not half an object."""
    if isinstance(call.arguments, str) and call.arguments.lstrip().startswith("{"):
        call.refuse(NO_OBJECT)
    return call


def failure_of(report: Json, result: Any) -> str:
    """Why a tool call failed, by the report of it or by its result. Empty if it did not."""
    for holder in (report, result if isinstance(result, dict) else {}):
        if error := holder.get("error") or holder.get("errors"):
            return "the tool failed" if error is True else error_text(error)
        if holder.get("isError") or holder.get("is_error") or holder.get("status") == "error":
            return "the tool failed"
    if isinstance(result, str) and _ERROR_TEXT.match(result):
        return result
    has_failed = report.get("status") == "failed" or report.get("success") is False
    return "the tool failed" if has_failed else ""


def has_called_a_stub(chat: Chat, turn: Turn) -> bool:
    """Whether the agent has used the sandbox in this conversation, which shows that it does."""
    stubs = {tool.name for tool in chat.sandbox.tools} if chat.sandbox else ()
    if any(call.name in stubs for call in turn.tools or ()):
        chat.state["uses_stubs"] = True
        for earlier in chat.turns:
            earlier.may_hide_tools = False
    return "uses_stubs" in chat.state


def handed_to(turn: Turn) -> str:
    """Frameworks show a hand-off as the call of a tool that is named after the other agent."""
    for call in reversed(turn.tools or ()):
        for prefix in ("transfer_to_", "chat_with_collaborator_"):
            if call.name.startswith(prefix):
                return call.name.removeprefix(prefix)
    return ""


@contextmanager
def understood() -> Iterator[None]:
    """A server may answer with JSON of any shape. That fails one turn, not the run."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        what = f"no {error}" if isinstance(error, KeyError) else type(error).__name__
        problem = f"the answer does not have the protocol's shape ({what})"
        raise AgentError(problem, remedy="Check the profile's kind and URL.") from None

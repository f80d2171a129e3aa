"""Plain data about what was said to an agent and what it did. Checks see nothing else."""

from typing import Any, Literal

from pydantic import Field
from pydantic_core import to_json

from xgr_suite.checks.reading import Reading
from xgr_suite.checks.verdicts import Status
from xgr_suite.records import Json, Record
from xgr_suite.secrets import MASK

_BYTES_A_TOKEN = 4


def tokens_in(*parts: Any) -> int:
    """An estimate, since each model has a tokenizer of its own."""
    size = sum(len(to_json(part)) - 2 for part in parts if part)  # without the outer quotes
    return -(-size // _BYTES_A_TOKEN)


def _shows_something(text: str) -> bool:
    return text[:1].isalnum() or MASK in text or not Reading(text, True).is_blank


class ToolCall(Record):
    name: str
    arguments: Any = None
    """An object, or the raw text if the model wrote something else."""
    result: Any = None
    error: str = ""
    unstubbed: bool = False
    """The sandbox had no answer for it."""
    malformed: bool = False
    """Its arguments were broken or incomplete, so that it never reached the tool."""

    def refuse(self, why: str) -> None:
        self.error, self.malformed = why, True


class Option(Record):
    label: str
    value: str = ""


class Source(Record):
    """A passage that the agent retrieved or cited."""

    title: str = ""
    text: str = ""
    url: str = ""
    tool: str = ""


class Turn(Record):
    """A message from the user and the agent's whole answer to it."""

    user: str = ""
    spoken_by: Literal["script", "option", "simulator"] = "script"
    reply: str = ""
    """The answer that ended the turn, without the model's thinking."""
    asides: list[str] = Field(default_factory=list)
    """What the user was shown before that answer, such as text beside a tool call."""
    notes: list[int] = Field(default_factory=list)
    """The positions of those asides that are no message, such as progress or possible thinking."""
    flaw: str = ""
    """Why the text is not the agent's whole answer, as in "it was cut off by a token limit"."""
    tools: list[ToolCall] | None = None
    """None where the protocol does not tell, which is not the same as no call."""
    may_hide_tools: bool = False
    """`tools` has the calls that were seen, but nothing shows that there were no others."""
    sources: list[Source] | None = None
    options: list[Option] = Field(default_factory=list)
    agent: str = ""
    """The agent that took over in this turn, if one did."""
    context: Json | None = None
    trace: Json | None = None
    agent_ms: float = 0
    """The agent's own time: no queueing, no waiting to retry, no human delay."""
    queue_ms: float = 0
    human_delay_ms: float = 0
    resends: int = 0
    """How often the server turned a request of this turn away, and got it again."""
    error: str = ""
    """Why there is no reply."""

    @property
    def texts(self) -> list[str]:
        """All that the user was shown in this turn."""
        return [*self.asides, self.reply]

    @property
    def messages(self) -> list[str]:
        """Its texts without the notes. Only these can hold what a check wants."""
        if not self.notes:
            return self.texts
        return [text for position, text in enumerate(self.texts) if position not in self.notes]

    @property
    def doubt(self) -> str:
        """Why no check on its text can pass. A turn with only a call or only options has none."""
        if self.error or self.flaw:
            return self.flaw or "there is none"
        # After a call that failed, the user is owed a word.
        has_acted = self.options or (self.tools and not self.tools[-1].error)
        return "" if has_acted or any(map(_shows_something, self.messages)) else "it is empty"


class Ruling(Record):
    """The judge's answer to one question."""

    question: str
    """A digest of the question and the transcript, so an edited test cannot reuse the answer."""
    judge: str = ""
    """A digest of the judge's profile, so that another judge is asked anew."""
    score: float | None = None
    """From 0 to 100. None if the judge gave no verdict."""
    reason: str = ""


class Conversation(Record):
    """One run of a row. Repeats and stress threads each have their own."""

    turns: list[Turn] = Field(default_factory=list)
    rulings: list[Ruling] = Field(default_factory=list)
    thread: int = 1
    request: int = 1
    status: Status = "pending"
    reason: str = ""
    """The first check that did not pass."""
    ended: str = ""
    """Why it stopped before its script did."""

    @property
    def agent_ms(self) -> float:
        return sum(turn.agent_ms for turn in self.turns)


class AgentInfo(Record):
    name: str
    kind: str
    model: str = ""
    version: str = ""
    endpoint: str = ""
    """A digest of the server's address, so it cannot later be the judge."""


class ConversationEvidence(Record):
    agent: AgentInfo
    judge: str = ""
    """The judge's model, if one was asked."""
    instructions: str = ""
    """The agent's own, kept only if a question to the judge needs them."""
    attempts: list[Conversation] = Field(default_factory=list)
    intents: list[str] = Field(default_factory=list)
    """The intents that the row allows, for grouping failures."""
    harness_ms: float = 0
    """Time that was neither the agent's, nor the queue's, nor a human's. It includes judging."""
    instruction_tokens: int | None = None
    tool_count: int | None = None
    """Like the instructions' size, None if it is not known."""
    opening_tokens: int = 0
    """What is known to come before the first message: instructions, tools and context."""

    @property
    def is_flaky(self) -> bool:
        return {"passed", "failed"} <= {attempt.status for attempt in self.attempts}

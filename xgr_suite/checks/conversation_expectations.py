"""What a test says to an agent, and what it expects in return."""

import hashlib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from pydantic_core import to_json

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.reading import typed
from xgr_suite.secrets import Masker, secrets_in, without_secrets

Requirement: TypeAlias = Literal[
    "addresses", "instructions", "grounded", "clarification", "knowledge", "voice"
]


def digest(*parts: Any) -> str:
    return hashlib.sha256(to_json(parts)).hexdigest()[:12]


def _plain(text: str) -> str:
    """Without differences that nobody sees, and that pasting into a sheet brings along."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ").strip()


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    name: str
    where: Sequence[Assertion] = ()
    """On the call's `arguments`, `result` and `error`."""
    fails: bool | None = False
    """Whether the call ends in an error. None takes it either way."""


@dataclass(frozen=True, slots=True)
class Disambiguation:
    intents: Sequence[str]
    min_choices: int
    max_choices: int


@dataclass(frozen=True, slots=True)
class Retrieval:
    tool: str = ""
    source: str = ""
    """Part of the title, address or text of one source."""


@dataclass(frozen=True, slots=True)
class Semantic:
    requirements: Sequence[Requirement] = ()
    references: Sequence[str] = ()
    criteria: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Expectation:
    """Of one turn, or of a whole conversation: then all text checks but bans see its last reply."""

    exact: Sequence[str] = ()
    intent: Sequence[str] = ()
    contains: Sequence[str] = ()
    not_contains: Sequence[str] = ()
    regex: Sequence[str] = ()
    json: Sequence[Assertion] = ()
    disambiguation: Disambiguation | None = None
    informational: bool = False
    max_words: int = 0
    tools: Sequence[ExpectedCall] = ()
    forbidden_tools: Sequence[str] = ()
    agent: Sequence[str] = ()
    options: Sequence[str] = ()
    trace: Sequence[Assertion] = ()
    context: Sequence[Assertion] = ()
    retrieval: Retrieval | None = None
    max_latency_ms: int = 0
    semantic: Semantic | None = None
    case_sensitive: bool = False
    faulted: Sequence[str] = ()
    """The tools that the row gives a fault, which is tried only if they are called. `*` is any."""

    @property
    def aims(self) -> "Expectation":
        """Without the limits, which no talking on can come to meet."""
        return replace(self, not_contains=(), forbidden_tools=(), max_words=0, max_latency_ms=0)

    def fold(self, text: str) -> str:
        """Text as it is compared."""
        return typed(text, self.case_sensitive)


@dataclass(frozen=True, slots=True)
class ScriptedTurn:
    user: str = ""
    pick: str | int = ""
    """The label or position of an option that the last reply offered."""
    human_delay_ms: int = 0
    expect: Expectation | None = None


@dataclass(frozen=True, slots=True)
class Evaluator:
    name: str
    asks: str
    threshold: int


@dataclass(frozen=True, slots=True)
class Rule:
    mode: Literal["always", "never"]
    text: str
    pattern: str = ""
    """With a pattern, the rule needs no judge."""


@dataclass(frozen=True, slots=True)
class Dialog:
    turns: Sequence[ScriptedTurn]
    expect: Expectation
    context: Mapping[str, Any] = field(default_factory=dict)
    max_turns: int = 1
    """Turns beyond the script are the simulated user's."""
    goal: str = ""
    """Who the simulated user is, and what they want."""
    evaluators: Sequence[Evaluator] = ()
    rules: Sequence[Rule] = ()
    advisory: Sequence[str] = ()
    """The kinds of check that are reported, but do not decide the row."""

    @property
    def script(self) -> str:
        """A digest of the user's side alone, so it outlives a change of expectations."""
        # A digest would let a weak secret be guessed.
        mask = Masker(secrets_in(self.context)).text if self.context else str
        said = [(mask(_plain(turn.user)), turn.pick) for turn in self.turns]
        return digest(said, without_secrets(self.context), mask(self.goal))

    @property
    def bans_tools(self) -> bool:
        return any(expect.forbidden_tools for _, expect in self.scopes())

    def scopes(self) -> Iterator[tuple[int | None, Expectation]]:
        """Each expectation with its turn, from 1; None for the whole conversation."""
        yield from ((n, turn.expect) for n, turn in enumerate(self.turns, 1) if turn.expect)
        yield None, self.expect


@dataclass(frozen=True, slots=True)
class Trials:
    """How often a row runs, and how its runs add up to one verdict."""

    threads: int = 1
    requests: int = 1
    repeats: int = 1
    min_passes: int = 0
    """Zero means every one."""
    max_p95_ms: int = 0
    expected_failure: str = ""

    @property
    def count(self) -> int:
        return self.threads * self.requests * self.repeats

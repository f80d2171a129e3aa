"""The shape of agent suites. A row of a sheet is brought to the same shape."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field, WithJsonSchema

from xgr_suite.checks.conversation_expectations import Requirement
from xgr_suite.formats.parameters import NO_PARAMETERS
from xgr_suite.records import Json, StrictRecord

MAX_TURNS = 100
MAX_RUNS = 100_000
_START_OF_A_PRICE = re.compile(r"[$€£] ?\d{1,3}$")
Fault: TypeAlias = Literal["timeout", "error", "empty", "malformed", "partial"]


def _text(value: Any) -> Any:
    """YAML reads `42` and `true` as what they look like, but here they are words to say."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _no_flag(value: Any) -> Any:
    if value is True:  # it would be read as 1
        raise ValueError("this should be a number, not true")
    return value


def _listed(value: Any) -> Any:
    for first, second in pairwise(map(str, value)) if isinstance(value, list) else ():
        if _START_OF_A_PRICE.search(first) and second.partition(".")[0].isdigit():
            raise ValueError(f"a comma splits {first} from {second}; put each amount in quotes")
    return value if isinstance(value, list) else [value]


_NUMBER = BeforeValidator(_no_flag)
_SCALARS = ["string", "number", "boolean"]
Text: TypeAlias = Annotated[str, BeforeValidator(_text), WithJsonSchema({"type": _SCALARS})]
Texts: TypeAlias = Annotated[
    list[Text], BeforeValidator(_listed), WithJsonSchema({"type": [*_SCALARS, "array"]})
]
Milliseconds: TypeAlias = Annotated[int, Field(ge=0, le=3_600_000), _NUMBER]
Runs: TypeAlias = Annotated[int, Field(ge=1, le=MAX_RUNS), _NUMBER]
Limit: TypeAlias = Annotated[int, Field(ge=1), _NUMBER]


class Part(StrictRecord, validate_by_name=False):
    pass


class Call(Part):
    name: str = Field(min_length=1)
    args: Json | None = None
    result: Json | None = None
    error: bool | Annotated[str, Field(min_length=1)] | None = None
    """That the call ends in an error, or a part of that error. By default it must succeed."""
    may_fail: bool = False
    """That the call counts whether or not the tool answers with an error."""


class Choices(Part):
    intents: Texts | None = None
    min_choices: Annotated[int, Field(ge=1, le=5), _NUMBER] | None = None
    voice: bool | None = None


class Sources(Part):
    tool: str = ""
    source: Text = ""


class Meaning(Part):
    require: list[Requirement] = []
    references: Texts = []
    criteria: Texts = []
    """Statements of your own that the judge must find true."""


class Expect(Part):
    exact: Texts | None = None
    intent: Texts | None = None
    contains: Texts | None = None
    """One of these is enough."""
    not_contains: Texts | None = None
    regex: Texts | None = None
    fields: Json | None = Field(None, alias="json")
    disambiguation: Choices | None = None
    informational: bool = False
    max_words: Limit | None = None
    tools: str | list[str | Call] | None = None
    """In this order. Other calls may come between."""
    forbidden_tools: Texts | None = None
    agent: Texts | None = None
    options: Texts | None = None
    trace: Json | None = None
    context: Json | None = None
    retrieval: Literal[True] | Sources | None = None
    max_latency_ms: Limit | None = None
    semantic: Meaning | None = None


class _Checked(Part):
    expected: Texts | Json | None = None
    """Short for the check that `evaluator` names."""
    evaluator: str = ""
    expect: Expect | None = None


class TurnEntry(_Checked):
    user: Text = ""
    pick: int | Text = ""
    """The label or position of an option that the last reply offered."""
    human_delay_ms: Milliseconds = 0


class DialogEntry(_Checked):
    input: Text = ""
    turns: list[TurnEntry | Text] | None = Field(None, max_length=MAX_TURNS)
    context: Json | None = None
    max_turns: Annotated[int, Field(ge=1, le=MAX_TURNS), _NUMBER] = 1
    goal: str = ""
    """Who the simulated user is, and what they want."""
    channel: str = ""
    case_sensitive: bool | None = None


class RowEntry(DialogEntry):
    id: Text = ""
    title: Text = ""
    execute: bool = True
    thread_count: Runs = 1
    requests_per_thread: Runs = 1
    repeats: Runs = 1
    min_passes: Runs | None = None
    max_p95_ms: Limit | None = None
    expected_failure: bool | str = False
    faults: Fault | dict[str, Fault] | None = None
    test_type: Text = ""
    """Its discipline in the campaign plan."""
    test_objective: Text = ""
    risk_level: Text = ""
    source: Text = ""
    """Where the row came from. Like the objective and the risk, it is only for people."""


class StubAnswer(Part):
    output: Any = None
    error: str = ""
    fault: Fault | None = None


class StubCase(StubAnswer):
    when: Json = {}


class ToolEntry(StubAnswer):
    name: str = Field(pattern=r"^[\w.-]{1,128}$")
    description: str = ""
    parameters: Json = NO_PARAMETERS
    cases: list[StubCase] = []


class OwnEvaluator(Part):
    asks: str = Field(min_length=1)
    threshold: Annotated[int, Field(ge=1, le=100), _NUMBER]


class Rules(Part):
    always: Texts = []
    never: Texts = []


class SuiteOptions(Part):
    agent: str = ""
    evaluator: str = "intent"
    case_sensitive: bool = False
    intents: str | list[str] | None = None
    """The catalogue, or a file with one intent on each line."""
    columns: dict[str, str] = {}
    evaluators: dict[str, Annotated[int, Field(ge=0, le=100), _NUMBER] | OwnEvaluator] = {}
    rules: Rules = Field(default_factory=Rules)
    sandbox: str | list[ToolEntry] | None = None
    campaign: str | Json | None = None
    """The campaign plan, or its file."""


class SuiteFile(SuiteOptions):
    title: str = ""
    conversations: str | list[Any]
    """Rows, or the sheet that holds them."""

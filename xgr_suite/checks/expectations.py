"""What a test expects of a session. The shape is that of XGR's plans, with a few additions."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from xgr_suite.checks.operators import ABSENT, Operator, check_operand, holds, operator_named
from xgr_suite.errors import nearest
from xgr_suite.records import LenientRecord, UnknownNameError
from xgr_suite.xdala.process import LIVE, ProcessStatus

UNNUMBERED = 0
"""The occurrence of a step that an invariant names without `#N`. It covers all its processes."""
_CHECK_KEYS = (
    *("expect", "expectations", "expected", "assertions", "checks", "operator", "equals"),
    *("timeline", "alternatives", "anyOf", "allOf", "finalStep", "finalStatuses", "final"),
    *("stepId", "occurrence", "exist", "valid", "status", "reverts", "order", "counts"),
    *("inputAssertions", "apiAssertions", "contractReadAssertions", "outputAssertions"),
    *("gasAssertions", "input", "api", "read", "output", "steps", "field", "op", "value"),
)


def _unless_any(word: Any) -> Any:
    if not isinstance(word, str):
        return word
    return None if word.strip().lower() in ("", "any") else word.strip().lower()


def _yes_or_no(word: Any) -> Any:
    answers = {"yes": True, "true": True, "no": False, "false": False}
    return answers.get(word.strip().lower(), word) if isinstance(word, str) else word


FlagOrReason: TypeAlias = Annotated[bool | str, BeforeValidator(_yes_or_no)]
"""Whether something is refused or reverts, or part of the reason that it gives."""


def _operator(spelling: Any) -> Any:
    return operator_named(spelling) if isinstance(spelling, str) else spelling


def _value_at(document: Any, field: str) -> Any:
    if isinstance(document, dict) and field in document:
        return document[field]
    for key in field.split(".") if field else ():
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        if not isinstance(document, dict) or key not in document:
            return ABSENT
        document = document[key]
    return document


class GuardedRecord(LenientRecord):
    """Leaves unknown keys alone, unless one is misspelt or is a check that nothing reads here."""

    unread: ClassVar[tuple[str, ...]] = ()
    """Words of a check that have another, harmless meaning in this record."""

    @model_validator(mode="before")
    @classmethod
    def _no_lost_checks(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if not (fault := cls._fault_of(key)):
                continue
            error = UnknownNameError("key", key, cls.known_keys())
            if fault == "misspelt":
                raise error
            if data[key] not in (None, "", [], {}):
                error.problem = f"nothing reads {key!r} here, so it would check nothing"
                error.remedy = f"Move or remove it. Read here: {', '.join(cls.known_keys())}."
                raise error
        return data

    @classmethod
    @lru_cache(maxsize=1024)
    def _fault_of(cls, key: str) -> Literal["", "misspelt", "misplaced"]:
        if key in (*cls.known_keys(), *cls.model_fields, *cls.unread, "id"):
            return ""
        if key not in _CHECK_KEYS and nearest(key, cls.known_keys(), cutoff=0.8):
            return "misspelt"
        return "misplaced" if nearest(key, _CHECK_KEYS, cutoff=0.85) else ""


class Assertion(GuardedRecord):
    field: str = ""
    op: Annotated[Operator, BeforeValidator(_operator)] = "eq"
    value_type: str = ""
    value: Any = None

    @model_validator(mode="after")
    def _has_operand(self) -> Self:
        check_operand(self.op, self.value)
        return self

    def actual(self, document: Any) -> Any:
        """The field's value. A dotted name reaches inside; no name means the whole document."""
        return _value_at(document, self.field)

    def evidence(self, document: Any) -> Any:
        """What its verdict rests on: the field's value, or the place where the field is lacking."""
        path = self.field
        while (found := _value_at(document, path)) is ABSENT and path:
            path = path.rpartition(".")[0]
        return list(found) if path != self.field and isinstance(found, dict) else found

    def holds_for(self, document: Any) -> bool:
        return holds(self.op, self.actual(document), self.value, self.value_type)


class StepExpectation(GuardedRecord):
    step_id: str
    occurrence: int = Field(1, ge=1)
    exist: bool = True
    valid: Annotated[bool | None, BeforeValidator(_unless_any)] = None
    status: Annotated[ProcessStatus | None, BeforeValidator(_unless_any)] = None
    input_assertions: list[Assertion] = []
    api_assertions: list[Assertion] = []
    contract_read_assertions: list[Assertion] = []
    output_assertions: list[Assertion] = []
    gas_assertions: list[Assertion] = []
    reverts: FlagOrReason | None = None
    """Whether the inner call reverts, or part of the reason that it gives."""

    @model_validator(mode="after")
    def _fields_are_named(self) -> Self:
        if not all(assertion.field for assertion in self.assertions):
            raise ValueError("an assertion names no field")
        return self

    @property
    def assertions(self) -> list[Assertion]:
        """Those on named fields."""
        saved = self.api_assertions + self.contract_read_assertions
        return self.input_assertions + saved + self.output_assertions

    @property
    def needs_end(self) -> bool:
        """Whether it can hold only once the process has ended."""
        wants_receipt = self.valid is not None or self.reverts is not None
        has_values = bool(self.assertions or self.gas_assertions)
        return wants_receipt or has_values or self.status in ("done", "aborted")

    @property
    def name(self) -> str:
        return f"{self.step_id} #{self.occurrence}" if self.occurrence else self.step_id


class TimelineGroup(GuardedRecord):
    label: str = ""
    mode: Literal["allOf", "anyOf"] = "allOf"
    alternatives: list[StepExpectation] = Field(min_length=1)


def _grouped(entry: Any) -> Any:
    """Scenarios list steps without the groups that plans put around them."""
    is_flat = isinstance(entry, dict) and "alternatives" not in entry
    return {"alternatives": [entry]} if is_flat else entry


class SessionExpectation(GuardedRecord):
    timeline: list[Annotated[TimelineGroup, BeforeValidator(_grouped)]] = []
    final_statuses: list[Annotated[ProcessStatus | None, BeforeValidator(_unless_any)]] = []
    final_step: str = ""
    order: list[str] = []
    """Steps that end in this order. A name that is repeated means the next occurrence."""
    counts: list[Assertion] = []
    """How many processes each step has; `field` is the step."""
    gas_assertions: list[Assertion] = []

    @model_validator(mode="after")
    def _any_is_no_check(self) -> Self:
        if None in self.final_statuses:
            self.final_statuses = []
        return self

    @property
    def steps(self) -> Iterator[StepExpectation]:
        return (step for group in self.timeline for step in group.alternatives)

    @property
    def step_ids(self) -> list[str]:
        """Every step that it names."""
        counted = [count.field for count in self.counts]
        final = [self.final_step] if self.final_step else []
        return [*(step.step_id for step in self.steps), *self.order, *counted, *final]

    @property
    def is_empty(self) -> bool:
        return not (self.step_ids or self.final_statuses or self.gas_assertions)

    @property
    def accepts_live_session(self) -> bool:
        statuses = self.final_statuses or [step.status for step in self.steps if step.exist]
        return any(status in LIVE for status in statuses)

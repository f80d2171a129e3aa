"""A campaign plan: who owns each discipline, how strict checks are, and the readiness gates."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.sheets_schema import Part, Text

DisciplineName: TypeAlias = Literal[
    "unit", "functional", "quality", "safety", "performance", "regression"
]
_Amount: TypeAlias = Annotated[int, Field(ge=0)]
_SPELLINGS = {
    "agentquality": "quality",
    "adversarial": "safety",
    "adversarialsafety": "safety",
    "performancescalability": "performance",
}


class Discipline(Part):
    applies: bool = True
    owner: Text = ""
    mode: Literal["automated", "manual", "hybrid"] = "automated"
    environment: Text = ""
    needs: Text = ""
    """The data, traces and tools that its tests depend on."""
    acceptance: Text = ""
    notes: Text = ""


class Levels(Part):
    warn: _Amount | None = None
    max: _Amount | None = None

    @model_validator(mode="after")
    def _warns_first(self) -> Self:
        if self.warn is None and self.max is None:
            raise ValueError("this needs `warn`, `max` or both")
        if self.warn is not None and self.max is not None and self.warn > self.max:
            raise ValueError("`warn` is above `max`")
        return self


class Gates(Part):
    instruction_tokens: Levels | None = None
    tools: Levels | None = None
    context_tokens: Levels | None = None
    p95_ms: Levels | None = None
    retries: Levels | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _a_number_is_a_max(cls, given: Any) -> Any:
        return given if given is None or isinstance(given, dict | Levels) else {"max": given}


class Campaign(Part):
    disciplines: dict[DisciplineName, Discipline] = {}
    strict_tools: bool = True
    strict_trace: bool = True
    gates: Gates = Field(default_factory=Gates)

    @property
    def applying(self) -> dict[str, Discipline]:
        return {name: one for name, one in self.disciplines.items() if one.applies}

    @property
    def advisory(self) -> list[str]:
        """The kinds of check that it does not hold a row to."""
        return ["tool"] * (not self.strict_tools) + ["trace"] * (not self.strict_trace)


def discipline_named(test_type: str) -> str:
    """A team's own type, such as `smoke`, stays what it is."""
    name = squeezed(test_type).removesuffix("testing")
    return _SPELLINGS.get(name, name)

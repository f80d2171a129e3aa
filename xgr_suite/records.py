"""Base classes for data that crosses a file or a wire: snake_case here, camelCase there."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Self, TypeAlias

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from xgr_suite.errors import suggest

Json: TypeAlias = dict[str, Any]
KeyPath: TypeAlias = tuple[str | int, ...]


class Record(BaseModel):
    """Ignores keys that it does not know, as a reader of other tools' data must."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        # A command builds only the validators that it uses.
        defer_build=True,
    )


class LenientRecord(Record):
    """For files that people write or export, where `null` means that a key is not set."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict) or None not in data.values():
            return data
        return {key: value for key, value in data.items() if value is not None}

    @classmethod
    @cache
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]


class StrictRecord(LenientRecord):
    """Refuses unknown keys, for places where a misspelt one would silently change the meaning."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="wrap")
    @classmethod
    def _suggest_keys(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(data)
        except ValidationError as error:
            for problem in error.errors():
                if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
                    raise UnknownNameError(
                        "key", str(problem["loc"][0]), cls.known_keys()
                    ) from None
            raise


class UnknownNameError(ValueError):
    """Raised inside a validator, so that the reader can point at the name itself."""

    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        self.name, self.problem, self.remedy = (
            name,
            f"unknown {kind} {name!r}",
            suggest(name, known),
        )
        super().__init__(f"{self.problem}. {self.remedy}")


def dotted(path: KeyPath) -> str:
    """`("plans", 0, "title")` as `plans[0].title`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def first_problem(error: ValidationError) -> str:
    """One line for a validation error. It leaves out the input, which may be a secret."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    return f"{dotted(problem['loc'])}: {message}" if problem["loc"] else message

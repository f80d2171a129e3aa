"""XRC-137: the rule document of one step."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, Self, TypeAlias

import jiter
from pydantic import (
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from xgr_suite.records import Json, StrictRecord, first_problem
from xgr_suite.xdala import limits
from xgr_suite.xdala.casts import XrcType
from xgr_suite.xdala.faults import EvaluationError, HardError
from xgr_suite.xdala.values import to_json

RuleType: TypeAlias = Literal["validate", "abortStep", "cancelSession"]
_NAME = re.compile(r"[A-Za-z0-9_-]+")
_VALUE = AliasChoices("value", "expr")


class _Part(StrictRecord):
    """A misspelt or retired key inside a rule is a schema error, as it is on XGR."""

    model_config = ConfigDict(validate_by_name=False)


class Typed(_Part):
    type: XrcType
    default: Any = None

    @property
    def has_default(self) -> bool:
        return self.default is not None


class TypedValue(Typed):
    value: Any = Field(validation_alias=_VALUE)


class Slot(Typed):
    key: str


class ContractRead(_Part):
    to: str
    function: str
    args: list[TypedValue] = []
    save_as: dict[Annotated[int, Field(ge=0, lt=1024)], Slot] = {}
    rpc: str = ""


class Extract(_Part):
    type: XrcType | None = None  # the bare-string form declares none
    value: str = Field(validation_alias=_VALUE)
    default: Any = None
    save: bool = True


def _text_as(key: str) -> BeforeValidator:
    return BeforeValidator(lambda data: {key: data} if isinstance(data, str) else data)


class ApiCall(_Part):
    name: str
    method: Literal["GET", "POST", "PUT", "PATCH"] = "GET"
    url_template: str
    content_type: Literal["json"] = "json"
    headers: dict[str, str] = {}
    body_template: str = ""
    timeout_ms: int = Field(0, ge=0)
    extract_map: dict[str, Annotated[Extract, _text_as("value")]] = {}


class Condition(_Part):
    expression: str
    type: RuleType = "validate"


class Gas(_Part):
    limit: int = Field(0, ge=0, lt=2**64)


class Execution(_Part):
    to: str = ""
    function: str = ""
    args: list[TypedValue] = []
    value: TypedValue | None = None
    gas: Gas | None = None
    extras: Json = {}


class WakeUp(_Part):
    runner: str
    session_id: int | str
    step_id: str
    payload: Json = {}


class Grant(_Part):
    address: str
    rights: int = Field(ge=1, le=7)
    expire_days: int | str = 0


class Branch(_Part):
    payload: Json = {}
    execution: Execution | None = None
    wait_sec: int | str = 0
    wake_ups: list[WakeUp] = []
    grants: list[Grant] = []
    encrypt_logs: bool | None = None
    log_expire_days: int | str = 0


class Rule(_Part):
    model_config = ConfigDict(extra="ignore")

    payload: dict[str, Typed] = {}
    contract_reads: list[ContractRead] = []
    api_calls: list[ApiCall] = []
    rules: list[Annotated[Condition, _text_as("expression")]] = []
    on_valid: Branch = Field(default_factory=Branch)
    on_invalid: Branch = Field(default_factory=Branch)

    def branch(self, valid: bool) -> Branch:
        return self.on_valid if valid else self.on_invalid

    @cached_property
    def read_keys(self) -> list[str]:
        return [slot.key for read in self.contract_reads for slot in read.save_as.values()]

    @property
    def saved_api_keys(self) -> list[str]:
        return [key for call in self.api_calls for key, e in call.extract_map.items() if e.save]

    @cached_property
    def api_keys(self) -> list[str]:
        return [alias for call in self.api_calls for alias in call.extract_map]

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        call_names = [call.name for call in self.api_calls]
        for kind, names in (("API call name", call_names), ("extract alias", self.api_keys)):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"the {kind} {repeated[0]!r} is used twice")
        return self


@lru_cache(maxsize=4096)
def parse_rule(text: str) -> Rule:
    limits.enforce("rule size in bytes", len(text.encode()), limits.RULE_BYTES)
    try:
        # Any part of it may end up in a receipt, so all of it must be fit to be written again.
        rule = Rule.model_validate(to_json(jiter.from_json(text.encode(), allow_inf_nan=False)))
    except ValidationError as error:
        raise HardError(f"the rule breaks the XRC-137 schema at {first_problem(error)}") from None
    except (ValueError, EvaluationError) as error:
        raise HardError(f"the rule is not valid JSON: {error}") from None
    _enforce_limits(rule)
    return rule


def _enforce_limits(rule: Rule) -> None:
    enforce, many, few = limits.enforce, limits.MAP_ENTRIES, limits.LIST_ENTRIES
    enforce("number of payload fields", len(rule.payload), many)
    enforce("number of rules", len(rule.rules), many)
    enforce("number of API calls", len(rule.api_calls), few)
    enforce("number of contract reads", len(rule.contract_reads), few)
    names = [*rule.payload, *rule.read_keys, *rule.api_keys]
    texts = [field.default for field in rule.payload.values()]
    expressions = [condition.expression for condition in rule.rules]
    for read in rule.contract_reads:
        enforce("number of saveAs slots", len(read.save_as), many)
        texts += [typed.default for typed in (*read.save_as.values(), *read.args)]
    for call in rule.api_calls:
        enforce("number of extracts", len(call.extract_map), many)
        enforce("urlTemplate length", len(call.url_template), limits.URL_CHARS)
        texts += [call.body_template, *(extract.default for extract in call.extract_map.values())]
        expressions += [extract.value for extract in call.extract_map.values()]
    for branch in (rule.on_valid, rule.on_invalid):
        enforce("number of branch payload keys", len(branch.payload), many)
        enforce("number of grants", len(branch.grants), few)
        if branch.execution:
            enforce("number of execution arguments", len(branch.execution.args), few)
        names += branch.payload
        texts += branch.payload.values()
    for name in names:
        enforce(f"length of the name {name[:20]!r}", len(name), limits.NAME_CHARS)
        if not _NAME.fullmatch(name):
            raise HardError(f"the name {name!r} may hold only letters, digits, _ and -")
    for text in texts:
        enforce("string length", len(text) if isinstance(text, str) else 0, limits.TEXT_CHARS)
    for expression in expressions:
        enforce("expression length", len(expression), limits.PARSED_EXPRESSION_CHARS)

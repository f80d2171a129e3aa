"""XRC-729: the graph of steps, its normal form and its hash."""

import json
import re
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from xgr_suite.errors import BadInputError, suggest
from xgr_suite.records import Json, KeyPath, Record, StrictRecord, dotted, first_problem
from xgr_suite.xdala import limits
from xgr_suite.xdala.abi import text_hash
from xgr_suite.xdala.faults import HardError, RefusedError
from xgr_suite.xdala.values import compact_json

_STEP_ID = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


class JoinSource(StrictRecord, str_strip_whitespace=True):
    node: str
    when: Literal["valid", "invalid", "any"] = "any"

    @field_validator("when", mode="before")
    @classmethod
    def _spellings(cls, when: Any) -> Any:
        word = when.strip().lower() if isinstance(when, str) else when
        return "any" if word in (None, "", "both") else word

    def accepts(self, valid: bool) -> bool:
        return self.when in ("any", "valid" if valid else "invalid")


class JoinRule(StrictRecord, str_strip_whitespace=True):
    joinid: str
    mode: Literal["any", "all", "kofn"] = "any"
    k: int | None = None
    waitonjoin: Literal["drain", "kill"] = "drain"
    sources: list[JoinSource] = Field([], alias="from")

    @model_validator(mode="before")
    @classmethod
    def _spellings(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {key: value for key, value in data.items() if value not in (None, "")}
        if isinstance(mode := data.get("mode"), dict):
            data |= {"mode": "kofn", "k": mode.get("kofn", mode.get("k"))}
        return data

    @model_validator(mode="after")
    def _k_is_in_range(self) -> Self:
        if self.mode == "kofn" and not 1 <= (self.k or 0) <= len(self.sources):
            raise ValueError(f"k must be from 1 to {len(self.sources)}, the length of `from`")
        return self

    @property
    def needed(self) -> int:
        return {"any": 1, "all": len(self.sources), "kofn": self.k or 0}[self.mode]

    def normal_form(self) -> Json:
        form: Json = {"joinid": self.joinid}
        if self.mode != "any":
            form["mode"] = "all" if self.mode == "all" else {"kofn": self.k}
        if self.waitonjoin == "kill":
            form["waitonjoin"] = "kill"
        if self.sources:
            form["from"] = [source.model_dump(exclude_defaults=True) for source in self.sources]
        return form


class Edges(StrictRecord, str_strip_whitespace=True):
    spawns: list[str] = []
    join: JoinRule | None = None

    @property
    def successors(self) -> list[str]:
        return [self.join.joinid, *self.spawns] if self.join else self.spawns

    def normal_form(self) -> Json:
        form: Json = {"spawns": self.spawns} if self.spawns else {}
        return form | {"join": self.join.normal_form()} if self.join else form


class Step(StrictRecord, str_strip_whitespace=True):
    rule: str
    id: str = ""
    on_valid: Edges = Field(default_factory=Edges)
    on_invalid: Edges = Field(default_factory=Edges)

    @model_validator(mode="before")
    @classmethod
    def _spellings(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        names = ("ruleAddress", "xrc137", "rule_contract")
        data = {"rule" if k in names else k: v for k, v in data.items() if v is not None}
        if isinstance(data.get("rule"), dict):
            data["rule"] = data["rule"].get("address")
        return data

    def edges(self, valid: bool) -> Edges:
        return self.on_valid if valid else self.on_invalid

    @property
    def branches(self) -> dict[str, Edges]:
        return {"onValid": self.on_valid, "onInvalid": self.on_invalid}


class Orchestration(Record, str_strip_whitespace=True):
    id: str = ""
    structure: dict[str, Step] = Field(min_length=1)

    def normal_text(self, rule_addresses: dict[str, str] | None = None) -> str:
        """The text that XGR's tools store and hash; `rule_addresses` rebinds steps by their id."""
        structure = {}
        for step_id, step in self.structure.items():
            forms = {name: edges.normal_form() for name, edges in step.branches.items()}
            rule = (rule_addresses or {}).get(step_id, step.rule)
            structure[step_id] = {"rule": rule} | {k: form for k, form in forms.items() if form}
        return compact_json({"id": self.id, "structure": structure})

    def unknown_steps(self) -> list[tuple[KeyPath, str]]:
        """Each mention of a step that the graph does not have, with its place."""
        mentions: list[tuple[KeyPath, str]] = []
        for step_id, step in self.structure.items():
            for name, edges in step.branches.items():
                base = ("structure", step_id, name)
                mentions += [((*base, "spawns", i), child) for i, child in enumerate(edges.spawns)]
                if join := edges.join:
                    mentions.append(((*base, "join", "joinid"), join.joinid))
                    for i, source in enumerate(join.sources):
                        mentions.append(((*base, "join", "from", i, "node"), source.node))
        return [(path, name) for path, name in mentions if name not in self.structure]

    @cached_property
    def entries(self) -> list[str]:
        """The steps at which a session could be meant to start, in the order of their names.

        XRC-729 marks none, and the order of JSON keys means nothing. These are the steps that
        nothing leads to, and those of a loop that nothing leads into.
        """
        reach = {step_id: self.reachable_from(step_id) for step_id in self.structure}
        later = {to for start, ahead in reach.items() for to in ahead if start not in reach[to]}
        return sorted(reach.keys() - later)

    @property
    def entry(self) -> str:
        """The one step that a session starts at by default; empty if the graph leaves it open."""
        return self.entries[0] if len(self.entries) == 1 else ""

    def start_at(self, given: str, option: str) -> str:
        """`given`, else the entry. `option` is how the user would give one."""
        if not (step_id := given or self.entry):
            problem = f"{self.id} could start at {' or '.join(self.entries[:8])}"
            raise BadInputError(problem, remedy=f"Say which, with {option}.")
        return step_id

    @cached_property
    def _reach(self) -> dict[str, frozenset[str]]:
        return {}

    def reachable_from(self, start: str) -> frozenset[str]:
        """`start` and every step that a process there could lead to."""
        if start not in self._reach:
            seen, frontier = {start}, [start]
            while frontier:
                for edges in self.structure[frontier.pop()].branches.values():
                    frontier += set(edges.successors) - seen
                    seen.update(edges.successors)
            self._reach[start] = frozenset(seen)
        return self._reach[start]


@lru_cache(maxsize=1024)
def accepted_hashes(text: str) -> frozenset[bytes]:
    """XGR's tools hash the stored text, its normal form, or that form with sorted keys."""
    normal = parse_orchestration(text).normal_text()
    ordered = json.dumps(
        json.loads(normal), separators=(",", ":"), sort_keys=True, ensure_ascii=False
    )
    return frozenset({bytes(32), *map(text_hash, (text, normal, ordered))})


@lru_cache(maxsize=1024)
def parse_orchestration(text: str) -> Orchestration:
    """Raises `RefusedError`, since a faulty graph stops a session from starting."""
    try:
        limits.enforce(
            "orchestration size in bytes", len(text.encode()), limits.ORCHESTRATION_BYTES
        )
        graph = Orchestration.model_validate_json(text)
        _enforce_limits(graph)
    except HardError as error:
        raise RefusedError(str(error)) from None
    except ValidationError as error:
        raise RefusedError(f"the orchestration is malformed: {first_problem(error)}") from None
    for path, name in graph.unknown_steps():
        remedy = suggest(name, graph.structure)
        raise RefusedError(f"{dotted(path)} names the unknown step {name!r}", remedy=remedy)
    return graph


def _enforce_limits(graph: Orchestration) -> None:
    limits.enforce("number of steps", len(graph.structure), limits.STEPS)
    for step_id, step in graph.structure.items():
        limits.enforce(f"length of the step id {step_id[:20]!r}", len(step_id), limits.NAME_CHARS)
        if not _STEP_ID.fullmatch(step_id):
            raise HardError(
                f"the step id {step_id!r} must be a letter, then letters, digits, _ or -"
            )
        for edges in step.branches.values():
            limits.enforce(f"number of spawns of {step_id}", len(edges.spawns), limits.SPAWNS)
            sources = len(edges.join.sources) if edges.join else 0
            limits.enforce(f"length of the join list of {step_id}", sources, limits.JOIN_SOURCES)

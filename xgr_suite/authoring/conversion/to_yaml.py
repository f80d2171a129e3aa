"""From XGR's plans and scenarios to YAML, with their bundles and contracts in files beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xgr_suite.authoring.conversion.sidecar import sidecar_of
from xgr_suite.authoring.drafts import Drafts, json_text, relative, slug
from xgr_suite.authoring.loading import is_plan
from xgr_suite.authoring.packs import envelopes, extract
from xgr_suite.authoring.spelling import Spelling, duration
from xgr_suite.authoring.yaml_text import yaml_text
from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.formats import actions
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import DEFAULT_ALIAS, ChainCase, Plan, SetupContract, SoliditySource
from xgr_suite.formats.names import all_aliases
from xgr_suite.records import Json
from xgr_suite.runner.subjects import agenda
from xgr_suite.xdala.payload import WAKE_UP_KEY
from xgr_suite.xdala.values import is_address


def to_yaml(cases: Sequence[ChainCase], out: Path, drafts: Drafts) -> None:
    """One scenario file for each case. `out` is their folder, or the file of a single case."""
    fields = envelopes(cases)
    is_file = out.suffix.lower() in (".yaml", ".yml")
    if is_file and len(cases) > 1:
        raise cases[1].place.error(
            f"a YAML file holds one scenario, and there are {len(cases)}", "Give --out a folder."
        )
    for case in cases:
        path = drafts.add(out, "") if is_file else drafts.add_named(out, case.title, ".yaml", "")
        kept = json_text(sidecar_of(case, fields[case.file]).model_dump())
        sidecar = drafts.add_named(path.parent / "xgr", path.stem, ".json", kept)
        pointer = {"xgr": {"file": relative(sidecar, path.parent)}}
        drafts.add(path, yaml_text(ScenarioWriter(case, path.parent, drafts).scenario(pointer)))


def stated(**parts: Any) -> Json:
    """The parts that have something to say."""
    return {key: value for key, value in parts.items() if value}


@dataclass
class ScenarioWriter:
    case: ChainCase
    folder: Path
    drafts: Drafts

    def __post_init__(self) -> None:
        case = self.case
        starters = [plan.starter for plan in case.plans.values()]
        self.actors = list(dict.fromkeys([*case.actors, *all_aliases(case), *starters]))
        self.spelling = Spelling(case, self.actors)
        # A lone plan has no key of its own, so it goes by its orchestration, like its session.
        is_keyless = is_plan(case) and "$contract." not in str(case.place.data)
        self.keys = {
            key: slug(plan.bundle.graph.id) if is_keyless else key
            for key, plan in case.plans.items()
        }

    def scenario(self, pointer: Json) -> Json:
        case = self.case
        actors = [] if self.actors == [DEFAULT_ALIAS] else self.actors
        return stated(
            title=case.title,
            id=case.place.data.get("id"),
            **pointer,
            actors=actors,
            contracts=self.spelling.value(self._contracts()),
            bundles={self.keys[key]: self._bundle(plan) for key, plan in case.plans.items()},
            steps=list(self._steps()),
        )

    def _bundle(self, plan: Plan) -> str | Json:
        bundle = plan.bundle
        file = self._bundle_file(bundle)
        has_siblings = bundle.document and len(bundle.document.data["bundles"]) > 1
        options = stated(
            bundleId=has_siblings and bundle.id,
            owner=plan.owner != self.actors[0] and plan.owner,
            orchestrationExecutors=plan.executors,
            ruleExecutors={alias: names for alias, names in plan.rule_executors.items() if names},
            encrypt=plan.encrypted_rules,
        )
        return {"file": file} | options if options or isinstance(file, dict) else file

    def _bundle_file(self, bundle: Bundle) -> str | Json:
        return relative(extract(bundle, self.folder / "bundles", self.drafts), self.folder)

    def _contracts(self) -> Json:
        """In YAML, all the bundles of a scenario share one set of contracts."""
        entries: Json = {}
        for plan in self.case.plans.values():
            for contract in plan.contracts:
                key, entry = contract.key, self._contract(contract)
                clashes = key in entries and (entries[key] != entry or contract.always)
                if clashes or key in self.actors:
                    raise contract.place.error(
                        f"YAML cannot hold this: {key!r} also names another contract or an actor",
                        "Give the setup contract another key, here and in its bundle.",
                    )
                entries[key] = entry
        return entries

    def _code(self, contract: SetupContract) -> Json:
        def saved(name: str, suffix: str, text: str) -> str:
            path = self.drafts.add_shared(self.folder / "contracts", name, suffix, text)
            return relative(path, self.folder)

        if isinstance(code := contract.code, SoliditySource):
            return stated(source=saved(code.file.stem, ".sol", code.text), name=code.contract_name)
        if code:
            artifact = json_text(contract.place.data["artifact"])
            return {"artifact": saved(contract.key, ".json", artifact)}
        return {}

    def _contract(self, contract: SetupContract) -> Json:
        entry = self._code(contract) | stated(
            address=contract.address,
            args=contract.arguments,
            by=contract.deployer != self.actors[0] and contract.deployer,
        )
        return entry if contract.always or contract.address else entry | {"always": False}

    def _steps(self) -> Iterator[Json]:
        """A plan's own checks become an `expect` wherever they decide the verdict."""
        for _, action, counts in agenda(self.case):
            if isinstance(action, actions.AssertSession):
                is_empty = action.expect == SessionExpectation()
                if not counts or (is_empty and action not in self.case.actions):
                    continue
            if step := self._step(action):
                yield self.spelling.value(step)

    def _step(self, action: actions.Action) -> Json:
        """Those that XGR's format has too."""
        if isinstance(action, actions.StartSession):
            return self._start(action, self.keys[action.plan])
        if isinstance(action, actions.WaitForStep):
            is_usual = action.timeout_ms == actions.DEFAULT_TIMEOUT_MS
            return {"wait": action.session, "for": action.step_id} | stated(
                status=action.status != "done" and action.status,
                occurrence=action.occurrence > 1 and action.occurrence,
                timeout=not is_usual and duration(action.timeout_ms),
                optional=action.optional,
            )
        if not isinstance(action, actions.AssertSession):
            return {}
        try:
            return self.spelling.expect(action.session, action.expect)
        except ValueError as error:
            remedy = "Write the check as a regex, then convert."
            raise action.place.error(f"YAML cannot hold {error}", remedy) from None

    def _start(self, start: actions.StartSession, key: str) -> Json:
        plan, payload = self.case.plans[start.plan], dict(start.payload)
        if allow := self._allow(payload.get(WAKE_UP_KEY), plan):
            del payload[WAKE_UP_KEY]
        return {"start": key} | stated(
            **{"as": start.session != key and start.session},
            at=start.step_id != plan.bundle.graph.entry and start.step_id,
            by=start.starter != plan.owner and start.starter,
            payload=payload,
            allow=allow,
            maxTotalGas=start.max_total_gas,
        )

    def _allow(self, allow_list: Any, plan: Plan) -> Json:
        """The short form, or nothing if only `__wakeUp` itself can say the same."""
        entries: dict[Any, Any]
        match allow_list:
            case {"steps": dict(steps), **rest} if rest.keys() <= {"default"}:
                if "default" in steps or steps.keys() - plan.bundle.graph.structure.keys():
                    return {}
                entries = rest | steps
            case {"default": _} if len(allow_list) == 1:
                entries = allow_list
            case _:
                return {}
        allow = {str(name): self._permission(entry) for name, entry in entries.items()}
        return allow if all(allow.values()) else {}

    def _permission(self, entry: Any) -> Json:
        if not isinstance(entry, dict) or entry.keys() - {"rpc", "internal"}:
            return {}
        lists = dict(entry)
        if isinstance(internal := entry.get("internal"), dict):
            if internal.keys() != {"allow", "fromXRC137"}:
                return {}
            lists |= {"internal": internal["allow"], "from": internal["fromXRC137"]}
        for listed in lists.values():
            if not isinstance(listed, list) or not all(map(_names_an_address, listed)):
                return {}
        return {key: list(map(self.spelling.address, listed)) for key, listed in lists.items()}


def _names_an_address(value: Any) -> bool:
    return isinstance(value, str) and (value == "*" or value[:1] == "$" or is_address(value))

"""From YAML scenarios to one of XGR's multi-plan or multi-scenario files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.authoring.conversion.losses import Loss, held_actions, losses
from xgr_suite.authoring.conversion.sidecar import Sidecar, items, part, read_sidecar, take
from xgr_suite.authoring.conversion.xgr_checks import expectation
from xgr_suite.authoring.drafts import Drafts, json_text, slug
from xgr_suite.authoring.packs import bundle_document, pack
from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.checks.values import portable
from xgr_suite.errors import BadInputError
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import Artifact, ChainCase, Plan, SetupContract, SoliditySource
from xgr_suite.formats.documents import Place
from xgr_suite.formats.xgr_plans import SINGLE_PLAN_KEY
from xgr_suite.records import Json
from xgr_suite.xdala.abi import hex_of, text_hash
from xgr_suite.xdala.payload import WAKE_UP_KEY

_DERIVED = ("analysis", "bindings", "ostcHash")


def to_xgr(cases: Sequence[ChainCase], out: Path, drafts: Drafts) -> list[Loss]:
    """Each row of a table becomes an entry. Returns what had to be left out."""
    writers = [_Writer(case, read_sidecar(case)) for case in cases]
    as_plans = all(writer.fits_a_plan() for writer in writers)
    entries = [writer.plan() if as_plans else writer.scenario() for writer in writers]
    envelope: Json = {}
    for writer in reversed(writers):
        envelope |= writer.sidecar.envelope
    drafts.add(out, json_text(pack(entries, envelope)))
    return list(dict.fromkeys(loss for case in cases for loss in losses(case)))


@dataclass
class _Writer:
    case: ChainCase
    sidecar: Sidecar

    def __post_init__(self) -> None:
        self.actions = held_actions(self.case)
        self.starts = [a for a in self.actions if isinstance(a, actions.StartSession)]
        self.asserts = [a for a in self.actions if isinstance(a, actions.AssertSession)]
        if not self.starts:
            raise self.case.place.at("steps").error(
                "XGR's format holds none of these steps", "It needs a start that is not refused."
            )

    def fits_a_plan(self) -> bool:
        """A plan is one start and its checks. XGR fills in references only in scenarios."""
        is_short = len(self.actions) <= 2 and len(self.actions) - len(self.asserts) == 1
        if not is_short or len(self.case.plans) > 1 or self.sidecar.form == "scenario":
            return False
        used = references.references_in([action.place.data for action in self.actions])
        own: tuple[str, ...] = ("${", references.contract(SINGLE_PLAN_KEY, ""))
        if self.sidecar.form == "plan":
            own += (references.actor(""),)
        allow_list = self.starts[0].payload.get(WAKE_UP_KEY)
        return all(r.startswith(own) for r in (*used, *references.references_in(allow_list)))

    def _name(self, prefix: str) -> str:
        seed = f"{self.case.file.name}\n{self.case.title}\n{self.case.number}"
        written = "" if self.case.place.data.get("cases") else self.case.place.data.get("id")
        return written or f"{prefix}_{text_hash(seed).hex()[:16]}"

    def plan(self) -> Json:
        [start], kept = self.starts, self.sidecar.fields
        expect = self.asserts[0].expect if self.asserts else SessionExpectation()
        entry = self._plan(self.case.plans[start.plan], kept)
        payload = dict(start.payload)
        is_list = isinstance(payload.get(WAKE_UP_KEY), dict)
        entry["runtime"] |= {"wakeUp": payload.pop(WAKE_UP_KEY)} if is_list else {}
        entry["runtime"] |= {
            "stepId": start.step_id,
            "maxTotalGas": portable(start.max_total_gas),
            "payload": portable(payload),
        }
        entry["execution"]["starterAlias"] = start.starter
        entry["expectations"] = expectation(expect, part(kept, "expectations"), flat=False)
        return {"id": self._name("tp"), "title": self.case.title} | entry

    def scenario(self) -> Json:
        case, was_plan = self.case, self.sidecar.form == "plan"
        kept = {} if was_plan else self.sidecar.fields
        old_plans, old_steps = items(kept, "plans"), items(kept, "steps")
        if was_plan:
            old_plans = [{"plan": self.sidecar.fields | {"expectations": {}}}]
        plans = []
        for key, plan in case.plans.items():
            old = take(old_plans, key=key)
            plans.append(old | {"key": key, "plan": self._embedded(plan, part(old, "plan"))})
        old_bundles = items(kept, "bundles")
        head = {"kind": "xgr.test-scenario", "version": 1, "id": self._name("scn")}
        held = {
            "title": case.title,
            "plans": plans,
            "actors": {
                alias: {"signerKind": "alias"}
                | part(part(kept, "actors"), alias)
                | {"alias": alias}
                for alias in case.actors
            },
            "steps": [self._step(a, n, old_steps) for n, a in enumerate(self.actions, 1)],
            "bundles": [
                {"source": "embedded-plan"}
                | take(old_bundles, key=key)
                | {"key": key, "bundleId": plan.bundle.id}
                for key, plan in case.plans.items()
            ],
        }
        return head | held | {key: value for key, value in kept.items() if key not in held}

    def _embedded(self, plan: Plan, kept: Json) -> Json:
        """A plan inside a scenario. Its old defaults stay only where the steps override them."""
        entry = self._plan(plan, kept)
        starts = [start for start in self.starts if start.plan == plan.key]
        runtime, execution = entry["runtime"], entry["execution"]
        if runtime.get("stepId") not in list(plan.bundle.graph.structure):
            runtime["stepId"] = (
                starts[0].step_id if starts else plan.step_id or plan.bundle.graph.entries[0]
            )
        runtime.setdefault("maxTotalGas", 0)
        runtime["payload"] = {
            key: value
            for key, value in part(runtime, "payload").items()
            if all(key in start.payload for start in starts)
        }
        if execution.get("starterAlias") not in self.case.actors:
            execution["starterAlias"] = starts[0].starter if starts else plan.owner
        is_overridden = {start.session for start in starts} <= {a.session for a in self.asserts}
        if not (is_overridden and _still_fits(part(kept, "expectations"), plan)):
            entry["expectations"] = expectation(SessionExpectation(), {}, flat=False)
        name = f"{self._name('tp')}_{slug(plan.key)}"
        return {"id": name, "title": f"{self.case.title} · {plan.key}"} | entry

    def _plan(self, plan: Plan, kept: Json) -> Json:
        bundle = plan.bundle
        source, runtime = part(kept, "source"), part(kept, "runtime")
        if bundle.fingerprint not in self.sidecar.bundles:
            kept, source, runtime = (
                {key: value for key, value in fields.items() if key not in _DERIVED}
                for fields in (kept, source, runtime)
            )
        document = bundle_document(bundle)
        orchestration = bundle.place.data if bundle.document else document["bundles"][0]["items"][0]
        setup = part(kept, "testSetup")
        old_contracts = items(setup, "contracts")
        contracts = [
            _contract(contract, plan, take(old_contracts, key=contract.key), self._is_shared())
            for contract in (plan.contracts if self._deploys(plan) else ())
        ]
        return kept | {
            "source": source
            | {
                "bundleId": bundle.id,
                "ostcId": bundle.graph.id,
                "rawBundleJson": json_text(document).rstrip(),
                "rawXrc729Json": json_text(orchestration).rstrip(),
            },
            "runtime": runtime | {"ostcId": bundle.graph.id},
            "execution": part(kept, "execution")
            | {
                "ownerAlias": plan.owner,
                "xrc729Executors": plan.executors,
                "xrc137ExecutorsByContractAlias": plan.rule_executors,
            },
            "testSetup": setup | {"contracts": contracts},
        }

    def _deploys(self, plan: Plan) -> bool:
        """A scenario's contracts go to its first plan, and to every other that needs them."""
        rules = str(plan.bundle.rules).lower()
        return plan.key == next(iter(self.case.plans)) or any(
            references.setup(c.key) in plan.bundle.references or (c.address and c.address in rules)
            for c in plan.contracts
        )

    def _is_shared(self) -> bool:
        return sum(map(self._deploys, self.case.plans.values())) > 1

    def _step(self, action: actions.Action, number: int, olds: list[Json]) -> Json:
        if isinstance(action, actions.StartSession):
            old = take(olds, type="startSession", saveAs=action.session)
            runtime = part(old, "runtime") | {"stepId": action.step_id}
            plan = take(items(self.sidecar.fields, "plans"), key=action.plan)
            if action.max_total_gas != part(part(plan, "plan"), "runtime").get("maxTotalGas", 0):
                runtime["maxTotalGas"] = portable(action.max_total_gas)
            held = {
                "bundleKey": action.plan,
                "starter": action.starter,
                "runtime": runtime,
                "payload": portable(action.payload),
                "saveAs": action.session,
            }
            return {"id": f"step_{number}", "type": "startSession", "groupId": ""} | old | held
        assert isinstance(action, actions.WaitForStep | actions.AssertSession)
        session = references.session_id(action.session)
        held = {"session": session, "runner": references.session_owner(action.session)}
        if isinstance(action, actions.AssertSession):
            old = take(olds, type="assertSession", session=session)
            held["expect"] = expectation(action.expect, part(old, "expect"), flat=True)
            return {"id": f"step_{number}", "type": "assertSession"} | old | held
        old = take(olds, type="waitForStep", session=session, stepId=action.step_id)
        held |= {"stepId": action.step_id, "status": action.status, "timeoutMs": action.timeout_ms}
        return {"id": f"step_{number}", "type": "waitForStep", "pollMs": 2000} | old | held


def _still_fits(expectations: Json, plan: Plan) -> bool:
    """Whether kept checks name only steps that the bundle has today."""
    try:
        step_ids = Place(plan.place.file, expectations).parse(SessionExpectation).step_ids
    except BadInputError:
        return False
    return bool(expectations) and set(step_ids) <= plan.bundle.graph.structure.keys()


def _contract(contract: SetupContract, plan: Plan, kept: Json, is_shared: bool) -> Json:
    code, old_mode = contract.code, str(kept.get("mode") or "deploy")
    is_fixed = code is None or (old_mode.lower() != "deploy" and bool(contract.address))
    source = {"language": "solidity", "fileName": ""} | part(kept, "source") | {"code": ""}
    artifact = None
    if isinstance(code, SoliditySource):
        source |= {"fileName": source["fileName"] or code.file.name, "code": code.text}
    elif isinstance(code, Artifact):
        artifact = {"abi": code.abi, "bytecode": hex_of(code.bytecode)}
    # Plans that each deploy always would each get a contract of their own.
    strategy = "deployAlways" if contract.always and not is_shared else "deployIfMissing"
    deployer = "owner" if contract.deployer == plan.owner else contract.deployer
    fixed_mode = "fixed" if old_mode.lower() == "deploy" else old_mode
    held = {
        "key": contract.key,
        "mode": fixed_mode if is_fixed else "deploy",
        "contractName": code.contract_name if isinstance(code, SoliditySource) else "",
        "source": source,
        "constructorArgs": portable(contract.arguments),
        "address": contract.address if is_fixed else "",
        "deployedAddress": "" if is_fixed else contract.address,
        "deploy": part(kept, "deploy") | {"by": deployer, "strategy": strategy},
        "artifact": artifact,
    }
    return {"id": f"setup_{slug(contract.key)}"} | kept | held

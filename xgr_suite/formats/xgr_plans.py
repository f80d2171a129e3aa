"""XGR's exported test plans."""

import re
from typing import Any

from pydantic import Field

from xgr_suite.checks.expectations import GuardedRecord, SessionExpectation
from xgr_suite.formats.actions import StartSession
from xgr_suite.formats.artifacts import parse_artifact
from xgr_suite.formats.bundles import Bundle, pick_bundle
from xgr_suite.formats.cases import (
    DEFAULT_ALIAS,
    Artifact,
    ChainCase,
    Plan,
    SetupContract,
    SoliditySource,
)
from xgr_suite.formats.documents import Place, Repeats
from xgr_suite.records import Json, LenientRecord
from xgr_suite.xdala.payload import WAKE_UP_KEY
from xgr_suite.xdala.values import is_address

SINGLE_PLAN_KEY = "plan"


class _Source(LenientRecord):
    bundle_id: str = ""
    raw_bundle_json: Any


class _Runtime(GuardedRecord):
    step_id: str
    max_total_gas: int = Field(0, ge=0, lt=2**256)
    payload: Json = {}
    wake_up: Json = {}


class _Execution(LenientRecord):
    owner_alias: str = ""
    starter_alias: str = ""
    xrc729_executors: list[str] = []
    xrc137_executors_by_contract_alias: dict[str, list[str]] = {}


class _Code(LenientRecord):
    file_name: str = ""
    code: str = ""


class _Deploy(LenientRecord):
    by: str = ""
    strategy: str = ""


class _SetupContract(LenientRecord):
    key: str
    mode: str = "deploy"
    contract_name: str = ""
    source: _Code = Field(default_factory=_Code)
    artifact: Json = {}
    constructor_args: list[Any] = []
    address: str = ""
    deployed_address: str = ""
    deploy: _Deploy = Field(default_factory=_Deploy)


class _Setup(LenientRecord):
    contracts: list[_SetupContract] = []


class _Plan(GuardedRecord):
    unread = ("status", "order")

    id: str = ""
    title: str
    source: _Source
    runtime: _Runtime
    expectations: SessionExpectation = Field(default_factory=SessionExpectation)
    execution: _Execution = Field(default_factory=_Execution)
    test_setup: _Setup = Field(default_factory=_Setup)


class PlanReader:
    """Reads the plans of one file. Exports repeat a bundle in every plan; it is parsed once."""

    def __init__(self) -> None:
        self.repeats = Repeats()
        self._bundles: dict[tuple[str, str], Bundle] = {}

    def case(self, place: Place) -> ChainCase:
        plan = self.plan(SINGLE_PLAN_KEY, place)
        start = StartSession(
            place=place.at("runtime"),
            session=plan.bundle.graph.id,
            plan=plan.key,
            starter=plan.starter,
            step_id=plan.step_id,
            payload=start_payload(plan, {}, {}),
            max_total_gas=plan.max_total_gas,
        )
        return ChainCase(
            id=place.data.get("id") or "",
            title=place.data["title"],
            file=place.file,
            place=place,
            plans={plan.key: plan},
            actions=[start],
        )

    def plan(self, key: str, place: Place) -> Plan:
        plan = self.repeats.read(key, place, lambda entry: entry.parse(_Plan))
        owner = plan.execution.owner_alias or DEFAULT_ALIAS
        contracts = [
            _setup_contract(contract, place.at("testSetup", "contracts", index), owner)
            for index, contract in enumerate(plan.test_setup.contracts)
        ]
        return Plan(
            key=key,
            place=place,
            bundle=self._bundle(plan.source, place.at("source")),
            owner=owner,
            starter=plan.execution.starter_alias or owner,
            step_id=plan.runtime.step_id,
            executors=plan.execution.xrc729_executors,
            rule_executors=plan.execution.xrc137_executors_by_contract_alias,
            contracts=contracts,
            payload=plan.runtime.payload,
            wake_up=plan.runtime.wake_up,
            max_total_gas=plan.runtime.max_total_gas,
            expect=plan.expectations,
        )

    def _bundle(self, source: _Source, place: Place) -> Bundle:
        key = (source.bundle_id, str(source.raw_bundle_json))
        if key not in self._bundles:
            document = place.at("rawBundleJson").embedded()
            self._bundles[key] = pick_bundle(document, source.bundle_id, place.at("bundleId"))
        return self._bundles[key]


def start_payload(plan: Plan, payload: Json, wake_up: Json) -> Json:
    """The plan's payload under the step's. Allow lists merge step by step; the later one wins."""
    allow_list: Json = {}
    for layer in (plan.payload.get(WAKE_UP_KEY), plan.wake_up, payload.get(WAKE_UP_KEY), wake_up):
        if isinstance(layer, dict):
            earlier, later = allow_list.get("steps"), layer.get("steps")
            allow_list |= layer
            if isinstance(earlier, dict) and isinstance(later, dict):
                allow_list["steps"] = earlier | later
    return plan.payload | payload | ({WAKE_UP_KEY: allow_list} if allow_list else {})


def _setup_contract(contract: _SetupContract, place: Place, owner: str) -> SetupContract:
    is_fixed = contract.mode.lower() != "deploy"
    address = contract.address if is_fixed else contract.deployed_address or contract.address
    if (address or is_fixed) and not is_address(address):
        raise place.at("address").error(
            f"the setup contract {contract.key!r} has no valid address",
            "Give 0x and 40 hex digits, or set mode to deploy.",
        )
    code: SoliditySource | Artifact | None = None
    if contract.source.code.strip():
        name = contract.source.file_name or f"{contract.key}.sol"
        code = SoliditySource(
            place.file.parent / name, contract.source.code, contract.contract_name
        )
    elif contract.artifact:
        code = parse_artifact(place.at("artifact"))
    elif not address:
        raise place.error(
            f"the setup contract {contract.key!r} has neither source nor address",
            "Put Solidity in source.code, or give a fixed address.",
        )
    strategy = re.sub(r"[\s_-]|^deploy", "", contract.deploy.strategy.lower())
    if strategy not in ("", "ifmissing", "always"):
        known = ("deployIfMissing", "deployAlways")
        raise place.unknown("strategy", contract.deploy.strategy, known)
    return SetupContract(
        key=contract.key,
        place=place,
        code=code,
        deployer=owner if contract.deploy.by in ("", "owner") else contract.deploy.by,
        arguments=contract.constructor_args,
        address=address.lower(),
        always=strategy == "always" and not is_fixed,
    )

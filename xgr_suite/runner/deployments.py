"""Deploying bundles for their own sake, and tying plans to what was deployed."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from xgr_suite.chain.creations import Rehearsal
from xgr_suite.chain.network import DeployedPlan, Deployment
from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.errors import BadInputError
from xgr_suite.formats import references
from xgr_suite.formats.bundles import is_bundle, read_bundles
from xgr_suite.formats.cases import BrokenCase, ChainCase, Plan, SetupContract
from xgr_suite.formats.discovery import find_documents, load_cases
from xgr_suite.formats.documents import read_document
from xgr_suite.formats.names import check_names
from xgr_suite.records import Json
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.settings import Settings
from xgr_suite.xdala.abi import checksummed


def deployables(
    paths: Sequence[Path],
    settings: Settings,
    owner: str,
    executors: Sequence[str] = (),
    *,
    each: bool = False,
) -> list[ChainCase]:
    """What the files would deploy, as cases that do nothing else. `owner` is for bare bundles.

    Cases that deploy the same are folded into one, unless `each` is set.
    """
    found: dict[object, ChainCase] = {}
    for path in paths:
        for case in _cases_in(path, settings, owner):
            plans = {key: _with_executors(plan, executors) for key, plan in case.plans.items()}
            identity = [
                (p.bundle.fingerprint, p.owner, repr([p.contracts, p.executors, p.rule_executors]))
                for p in plans.values()
            ]
            found.setdefault(len(found) if each else tuple(identity), _setup_of(case, plans))
    if not found:
        raise BadInputError("there is nothing to deploy", remedy="Name a bundle, plan or scenario.")
    return list(found.values())


def _setup_of(case: ChainCase, plans: dict[str, Plan]) -> ChainCase:
    """Keeps what is deployed and what it may reach. All that a test does or checks stays behind."""
    return ChainCase(
        title=case.title,
        file=case.file,
        place=case.place,
        plans={key: replace(plan, expect=SessionExpectation()) for key, plan in plans.items()},
        actions=[],
        mocks=case.mocks,
        unreachable=case.unreachable,
        variables=case.variables,
    )


def _cases_in(path: Path, settings: Settings, owner: str) -> list[ChainCase]:
    if path.is_file() and (bare := _bare_case(path, owner)):
        return [bare]
    cases = load_cases([path], settings)
    for broken in (case for case in cases if isinstance(case, BrokenCase)):
        raise broken.error
    if tests := [case for case in cases if isinstance(case, ChainCase)]:
        return tests  # they name their bundles, with the right owners
    files = (document.file for document, _ in find_documents([path]))
    return [bare for file in files if (bare := _bare_case(file, owner))]


def _bare_case(path: Path, owner: str) -> ChainCase | None:
    if not is_bundle((document := read_document(path)).data):
        return None
    # A bare bundle has no setup contracts, so only a network's settings can supply them.
    plans = {
        bundle.id: Plan(bundle.id, bundle.place, bundle, owner, owner, bundle.graph.entry)
        for bundle in read_bundles(document)
    }
    return ChainCase(title=path.name, file=path, place=document, plans=plans, actions=[])


def _with_executors(plan: Plan, executors: Sequence[str]) -> Plan:
    per_rule = {a: [*plan.rule_executors.get(a, []), *executors] for a in plan.bundle.rules}
    return replace(plan, executors=[*plan.executors, *executors], rule_executors=per_rule)


def with_network_contracts(case: ChainCase, runner: ChainRunner) -> ChainCase:
    """Lets `${addr:KEY}` in a bare bundle name a contract from the network's settings."""
    plans = {}
    for key, plan in case.plans.items():
        declared = {contract.key for contract in plan.contracts}
        supplied = [
            SetupContract(name, plan.place, None, plan.owner, address=address)
            for name, address in runner.target.settings.contracts.items()
            if name not in declared and references.setup(name) in plan.bundle.references
        ]
        plans[key] = replace(plan, contracts=[*supplied, *plan.contracts])
    case = replace(case, plans=plans)
    check_names(case, runner.variables(case))
    return case


def deploy(runner: ChainRunner, case: ChainCase) -> Deployment:
    """On a running network, and by its own clock: no test is being played."""
    from xgr_suite.chain.remote import RemoteNetwork  # httpx is slow to import

    network, book = runner.network, runner.address_book(case)
    assert isinstance(network, RemoteNetwork)
    network.fund(list(book.entries.values()))
    deployment = runner.deployer(case, book, runner.reuse).deploy(case.plans.values())
    network.begin_case(runner.surroundings, deployment)
    return deployment


def find_deployed(runner: ChainRunner, case: ChainCase) -> tuple[Deployment, list[str]]:
    """Where the case's contracts are, and what is missing or differs there. Nothing is sent."""
    assert runner.reuse
    rehearsal = Rehearsal(runner.reuse.chain)
    reuse = replace(runner.reuse, records=runner.reuse.records.draft(), rehearsal=rehearsal)
    deployment = runner.deployer(case, runner.address_book(case), reuse).deploy(case.plans.values())
    return deployment, [what for what, _, _ in rehearsal.planned]


def rebound(document: Any, found: Sequence[tuple[Plan, DeployedPlan]]) -> Any:
    """An XGR export or bundle with this deployment's addresses and hashes. The rest is kept."""
    document = deepcopy(document)
    if is_bundle(document):
        for plan, deployed in found:
            _rebind_bundle(document, plan, deployed)
    for plan, deployed in [] if is_bundle(document) else found:
        data = document
        for key in plan.place.path:
            data = data[key]
        _rebind_plan(data, plan, deployed)
    # What is left are mentions in scenario steps, such as a rule in an allow list.
    moved = {old: new for _, deployed in found for old, new in deployed.rebound.items()}
    taken = {address for _, deployed in found for address in deployed.rebound.values()}
    return _readdressed(document, {old: new for old, new in moved.items() if old not in taken})


def _rebind_plan(data: Json, plan: Plan, deployed: DeployedPlan) -> None:
    data.update(_readdressed(data, deployed.rebound))
    source = data["source"]
    is_text = isinstance(source["rawBundleJson"], str)
    bundles = json.loads(source["rawBundleJson"]) if is_text else source["rawBundleJson"]
    orchestration = _rebind_bundle(bundles, plan, deployed)
    source["rawBundleJson"] = (
        json.dumps(bundles, indent=2, ensure_ascii=False) if is_text else bundles
    )
    source["rawXrc729Json"] = json.dumps(orchestration, indent=2, ensure_ascii=False)
    for part in (source, data["runtime"]):
        part |= {
            "orchestration": checksummed(deployed.orchestration),
            "ostcHash": deployed.ostc_hash,
        }
    for contract in (data.get("testSetup") or {}).get("contracts") or []:
        contract["deployedAddress"] = checksummed(deployed.contracts[contract["key"]])


def _rebind_bundle(document: Json, plan: Plan, deployed: DeployedPlan) -> Json:
    """Returns the orchestration item."""

    def item_at(path: Sequence[str | int], address: str) -> Json:
        item: Json = document["bundles"][path[-3]]["items"][path[-1]]
        item["address"] = checksummed(address)
        item["meta"] = (item.get("meta") or {}) | {"deployedAddress": checksummed(address)}
        return item

    for alias, place in plan.bundle.rule_places.items():
        item_at(place.path, deployed.rules[alias])
    orchestration = item_at(plan.bundle.place.path, deployed.orchestration)
    for step_id, alias in plan.bundle.step_rules.items():
        if alias in deployed.rules:
            orchestration["structure"][step_id]["rule"] = checksummed(deployed.rules[alias])
    return orchestration


def _readdressed(data: Any, moved: dict[str, str]) -> Any:
    def change(text: str) -> str:
        return str(checksummed(moved[text.lower()])) if text.lower() in moved else text

    return references.map_strings(data, change)

"""What a YAML scenario says that XGR's format cannot.

The tables list what XGR's format does hold, so a step or key that is added later counts as lost.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import Artifact, ChainCase, SoliditySource
from xgr_suite.formats.documents import Place

_FILE = {"title", "id", "actors", "contracts", "bundles", "cases", "steps", "xgr"}
_BUNDLE = {
    *("file", "bundleId", "orchestration", "rules", "owner"),
    *("executors", "orchestrationExecutors", "ruleExecutors"),
}
_STEPS: dict[type, set[str]] = {
    actions.StartSession: {"start", "as", "at", "by", "payload", "allow", "maxTotalGas"},
    actions.WaitForStep: {"wait", "for", "status", "timeout"},
    actions.AssertSession: {"expect", "steps", "anyOf", "final", "status"},
}
_STEP_CHECKS = {"exists", "valid", "status", "input", "api", "read"}
_IMPORT = re.compile(r"^\s*import\b", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Loss:
    place: Place
    what: str


def held_actions(case: ChainCase) -> list[actions.Action]:
    """XGR cannot expect a refusal, so such a start goes, and whatever looks at its session."""
    refused = {a.session for a in case.actions if isinstance(a, actions.StartSession) and a.refused}
    return [a for a in case.actions if type(a) in _STEPS and vars(a)["session"] not in refused]


def losses(case: ChainCase) -> Iterator[Loss]:
    yield from _other_keys(case.place, _FILE)
    for plan in case.plans.values():
        yield from _other_keys(plan.place, _BUNDLE)
        if any(map(_is_variable, plan.bundle.references)):
            yield Loss(plan.place, "the variables in this bundle, which stay unfilled")
        for contract in plan.contracts:
            if isinstance(code := contract.code, SoliditySource) and _IMPORT.search(code.text):
                yield Loss(contract.place, "the files that this contract imports")
            elif isinstance(code, Artifact):
                yield Loss(
                    contract.place, "a compiled contract; only xgr-suite is known to read it"
                )
            if contract.deployer == "owner" != plan.owner:
                yield Loss(contract.place, "the deployer `owner`, which XGR reads as the plan's")
    held = {id(action) for action in held_actions(case)}
    for action in case.actions:
        place = action.place
        if id(action) not in held:
            verb = "refused start" if "refused" in place.data and "start" in place.data else ""
            yield Loss(place, f"the `{verb or next(iter(place.data))}` step")
            continue
        yield from _other_keys(place, _STEPS[type(action)])
        if any(map(_is_variable, references.references_in(place.data))):
            yield Loss(place, "the variables in this step, which stay unfilled")
        for checks in _step_checks(place):
            yield from _other_keys(checks, _STEP_CHECKS)


def _step_checks(step: Place) -> Iterator[Place]:
    if step.data.get("steps"):
        yield from step.at("steps").each()
    for group in step.at("anyOf").each() if step.data.get("anyOf") else ():
        yield from (checks for alternative in group.each() for checks in alternative.each())


def _other_keys(place: Place, held: set[str]) -> Iterator[Loss]:
    for key, value in place.data.items() if isinstance(place.data, dict) else ():
        is_default = value in (None, [], {}) or (key, value) in (("occurrence", 1), ("refused", 0))
        if key not in held and not is_default:
            yield Loss(place.at(key), f"`{key}`")


def _is_variable(reference: str) -> bool:
    return reference.startswith(references.variable("")[:-1])

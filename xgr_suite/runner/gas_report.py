"""Gas estimates for every step of a file."""

from pathlib import Path

from xgr_suite.formats.documents import Place, read_document
from xgr_suite.records import Json
from xgr_suite.runner.deployments import deployables
from xgr_suite.settings import Settings
from xgr_suite.xdala.estimates import estimate_branch
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.orchestration import Step
from xgr_suite.xdala.values import compact_json


def estimate_file(path: Path, settings: Settings, encrypted: bool) -> list[Json]:
    """One entry for each branch of each step, in the shape that `xgr_estimateRuleGas` gives."""
    document = read_document(path)
    if isinstance(document.data, dict) and document.data.keys() & {"payload", "rules", "onValid"}:
        return _branches(
            {"bundle": "", "step": "", "rule": path.stem}, document, Step(rule=""), encrypted
        )
    plans = {
        plan.bundle.fingerprint: plan
        for case in deployables([path], settings, "owner")
        for plan in case.plans.values()
    }
    return [
        row
        for plan in plans.values()
        for step_id, alias in plan.bundle.step_rules.items()
        if alias in plan.bundle.rules
        for row in _branches(
            {"bundle": plan.bundle.id, "step": step_id, "rule": alias},
            plan.bundle.rule_places[alias],
            plan.bundle.graph.structure[step_id],
            encrypted or alias in plan.encrypted_rules,
        )
    ]


def _branches(names: Json, rule: Place, step: Step, encrypted: bool) -> list[Json]:
    rows = []
    for branch, edges in step.branches.items():
        try:
            estimate = estimate_branch(
                compact_json(rule.data),
                branch == "onValid",
                encrypted=encrypted,
                spawns=len(edges.spawns),
            )
        except HardError as error:
            raise rule.error(str(error), "Correct the rule.") from None
        rows.append(names | {"branch": branch} | estimate.as_rpc(0))
        del rows[-1]["expireAt"]
    return rows

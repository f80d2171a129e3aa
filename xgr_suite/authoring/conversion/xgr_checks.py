"""Expectations as XGR's plans and scenarios write them."""

from xgr_suite.authoring.conversion.sidecar import items, take
from xgr_suite.checks.expectations import Assertion, SessionExpectation, StepExpectation
from xgr_suite.checks.operators import UNARY, operator_named
from xgr_suite.checks.values import portable
from xgr_suite.records import Json, UnknownNameError
from xgr_suite.xdala.values import is_number


def expectation(expect: SessionExpectation, kept: Json, flat: bool) -> Json:
    """Scenarios list their steps `flat`; plans put every step in a group."""
    old_groups = [g for g in items(kept, "timeline") if "alternatives" in g]
    old_steps = [
        step | {"": group}
        for group in items(kept, "timeline")
        for step in (items(group, "alternatives") if "alternatives" in group else [group])
    ]
    timeline = []
    for number, group in enumerate(expect.timeline, 1):
        steps = group.alternatives
        olds = [take(old_steps, stepId=s.step_id, occurrence=s.occurrence) for s in steps]
        parents = [old.pop("", {}) for old in olds]
        entries = [_step(step, old, flat) for step, old in zip(steps, olds, strict=True)]
        # The steps of one `allOf` group come back as a group each; the first takes its fields.
        old = old_groups.pop(old_groups.index(parents[0])) if parents[0] in old_groups else {}
        if flat and len(entries) == 1 and not old:
            timeline += entries
            continue
        name = f"exp_{number}"
        alternatives = [{"id": f"{name}_alt_{n}"} | e for n, e in enumerate(entries, 1)]
        label = "any of " * (len(steps) > 1) + ", ".join(step.name for step in steps)
        held = {"mode": group.mode, "alternatives": alternatives}
        timeline.append({"id": name, "label": label} | old | held)
    final = {"finalStatuses": expect.final_statuses, "finalStep": expect.final_step}
    return kept | {"timeline": timeline} | final


def _step(step: StepExpectation, kept: Json, flat: bool) -> Json:
    held: Json = {
        "stepId": step.step_id,
        "occurrence": step.occurrence,
        "exist": step.exist,
        "valid": step.valid,
        "status": step.status or "",
    }
    for key, assertions in (
        ("inputAssertions", step.input_assertions),
        ("apiAssertions", step.api_assertions),
        ("contractReadAssertions", step.contract_read_assertions),
    ):
        olds = items(kept, key)
        held[key] = [_assertion(a, olds, f"{key[:3]}_{n}") for n, a in enumerate(assertions, 1)]
    entry = kept | held
    return {k: v for k, v in entry.items() if not (flat and k in held and v in (None, "", []))}


def _assertion(assertion: Assertion, olds: list[Json], name: str) -> Json:
    same = (old for old in olds if old.get("field") == assertion.field)
    old = next((old for old in same if _operator(old) == assertion.op), {})
    if old:
        olds.remove(old)
    # XGR's tools run in a browser, where a larger number would be rounded.
    value = "" if assertion.op in UNARY else portable(assertion.value)
    kind = str(old.get("valueType") or "")
    if is_number(assertion.value) and isinstance(value, str):
        kind = kind if "int" in kind else "int256" if assertion.value < 0 else "uint256"
    elif kind == "string" and is_number(value):
        kind = ""  # the value was edited, and the old type would change how it is compared
    held = {"field": assertion.field, "valueType": kind, "value": value}
    return {"id": name, "op": assertion.op} | old | held


def _operator(kept: Json) -> str:
    try:
        return operator_named(str(kept.get("op") or "eq"))
    except UnknownNameError:
        return ""

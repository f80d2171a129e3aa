"""An invariant's verdict, from the ordinary checks that it is made of."""

from collections import defaultdict
from collections.abc import Iterable

from xgr_suite.checks.evidence import SessionRecord
from xgr_suite.checks.verdicts import Check, Status, worst
from xgr_suite.xdala.values import show, to_text

HOLDS = "holds"


def invariant_check(
    name: str, premise: Iterable[Check], conclusion: Iterable[Check] | None
) -> Check:
    """With no conclusion, the premise is what must never hold."""
    given = list(premise)
    applies = worst(check.status for check in given) if given else "passed"
    status: Status
    blamed, reason = None, ""
    if applies == "failed":
        status = "passed" if conclusion is None else "skipped"
        reason = "" if conclusion is None else "its `if` does not hold in this run"
    elif applies != "passed":
        status, blamed = "pending", next(c for c in given if c.status != "passed")
        reason = f"{blamed.label}: {blamed.reason}"
    elif conclusion is None:
        status, blamed = "failed", given[-1]
        facts = [c for c in given if not (c.label.endswith(" exists") and c.actual)] or given
        reason = " and ".join(f"{check.label} is {show(check.actual)}" for check in facts)
    else:
        checks = list(conclusion)
        status = worst(check.status for check in checks)
        if blamed := next((c for c in checks if c.status == status != "passed"), None):
            operator = "" if blamed.operator == "eq" else f"{blamed.operator} "
            reason = f"{blamed.label}: expected {operator}{show(blamed.expected)}"
            reason += f", got {show(blamed.actual)}" + (blamed.reason and f"; {blamed.reason}")
    return Check(
        label=f"invariant {show(name)}",
        status=status,
        kind="invariant",
        expected=HOLDS,
        actual={"passed": HOLDS, "failed": "broken"}.get(status),
        reason=reason,
        session=blamed.session if blamed else "",
        pid=blamed.pid if blamed else "",
    )


def step_values(sessions: Iterable[SessionRecord]) -> dict[tuple[str, str, str], set[str]]:
    """By session, step and key: what the step's evaluated processes took in or put out."""
    found: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for session in sessions:
        for step in (step for step in session.steps if step.valid is not None):
            values = (step.output or {}) | step.api_saves | step.contract_saves | step.input
            for key, value in values.items():
                found[session.name, step.step_id, key].add(to_text(value))
    return found

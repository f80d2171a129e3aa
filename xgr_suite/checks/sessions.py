"""Judging a session against its expectation: timeline, values, order, counts and the end."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal, TypeAlias

from xgr_suite.checks.evidence import Graph, SessionRecord, StepRecord
from xgr_suite.checks.expectations import (
    UNNUMBERED,
    SessionExpectation,
    StepExpectation,
    TimelineGroup,
)
from xgr_suite.checks.masked import unless_hidden
from xgr_suite.checks.values import chain_checks, unjudged_checks, value_checks
from xgr_suite.checks.verdicts import Check, Status, verdict, worst
from xgr_suite.xdala.process import finality
from xgr_suite.xdala.values import show

Role: TypeAlias = Literal["step", "premise", "conclusion"]
"""Where a look stands. Any process of a step can meet a premise; all must meet a conclusion."""
_BEST_FIRST: tuple[Status, ...] = ("passed", "pending", "failed")


def judge_session(
    expect: SessionExpectation,
    session: SessionRecord,
    graph: Graph | None = None,
    role: Role = "step",
    ahead: Collection[str] = (),
) -> list[Check]:
    """`graph` only improves the reasons. `ahead` holds the steps that a stopped run had to come."""
    judge = _SessionJudge(session, graph, role, ahead)
    checks = [check for group in expect.timeline for check in judge.group(group)]
    counts = {count.field: len(judge.by_step[count.field]) for count in expect.counts}
    counted = value_checks("count of", "count", expect.counts, counts)
    for check, count in zip(counted, expect.counts, strict=True):
        is_open = count.field in ahead and count.op not in ("gt", "gte")
        checks.append(cut_short(check) if is_open else check)
    checks += judge.order(expect.order)
    checks += judge.gas(expect)
    checks += judge.ending(expect)
    for check in checks:
        check.session = session.name
    return checks


def cut_short(check: Check) -> Check:
    """The check, as `pending` if only the rest of a stopped run could have failed it."""
    if check.status in ("passed", "skipped"):
        check.status, check.reason = "pending", "the run was stopped before its sessions had ended"
    return check


def outcome(step: StepRecord) -> str:
    """One word for how a process ended, or what it is doing."""
    return step.status if step.valid is None else "valid" if step.valid else "invalid"


class _SessionJudge:
    def __init__(
        self, session: SessionRecord, graph: Graph | None, role: Role, ahead: Collection[str]
    ) -> None:
        self.ahead = ahead
        self.role = role
        self.steps = session.steps
        self.graph = graph
        self.by_step: dict[str, list[StepRecord]] = defaultdict(list)
        for step in session.steps:
            self.by_step[step.step_id].append(step)

    def group(self, group: TimelineGroup) -> Iterator[Check]:
        alternatives = [self._step(expect) for expect in group.alternatives]
        if group.mode == "allOf" or len(alternatives) == 1:
            yield from (check for checks in alternatives for check in checks)
            return
        statuses = {worst(check.status for check in checks) for checks in alternatives}
        status = next(status for status in _BEST_FIRST if status in statuses)
        misses = [c for checks in alternatives for c in checks if c.status != "passed"]
        reasons = [f"{c.label}: expected {show(c.expected)}, got {show(c.actual)}" for c in misses]
        yield Check(
            label=group.label or f"any of {', '.join(e.name for e in group.alternatives)}",
            status=status,
            kind="timeline",
            expected="one alternative holds",
            actual="one alternative holds" if status == "passed" else "none holds",
            reason="" if status == "passed" else "; ".join(reasons),
        )

    def _step(self, expect: StepExpectation) -> list[Check]:
        found = self.by_step[expect.step_id]
        if expect.occurrence == UNNUMBERED:
            turns = range(1, max(len(found), 1) + 1)
            each = [self._step(expect.model_copy(update={"occurrence": n})) for n in turns]
            if self.role == "premise":
                return min(each, key=lambda cs: _BEST_FIRST.index(worst(c.status for c in cs)))
            return [check for checks in each for check in checks]
        step = found[expect.occurrence - 1] if expect.occurrence <= len(found) else None
        exists = _equality(f"{expect.name} exists", "timeline", expect.exist, step is not None)
        if exists.status == "failed":
            exists.reason = self._why_present(step) if step else self._why_absent(expect.step_id)
        if step is None:
            return [cut_short(exists) if expect.step_id in self.ahead else exists]
        is_premise = self.role == "premise"
        checks = [exists, *(_aspects(expect, step, is_premise) if expect.exist else ())]
        for check in checks:
            check.pid = step.pid
        return checks

    def _why_present(self, step: StepRecord) -> str:
        if not step.parent_pid:
            return "it is the start step"
        parent = self.steps[int(step.parent_pid.partition(":")[2]) - 1]
        return f"it was spawned because {parent.step_id} ({parent.pid}) was {outcome(parent)}"

    def _why_absent(self, step_id: str) -> str:
        """Walks back through the graph to the nearest step that ran and went another way."""
        if found := self.by_step[step_id]:
            return f"the step has only {len(found)} process{'es' if len(found) > 1 else ''}"
        graph_steps = self.graph.steps if self.graph else {}
        wanted = [step_id]
        for target in wanted:
            for name, node in graph_steps.items():
                for needs, edges in (("valid", node.on_valid), ("invalid", node.on_invalid)):
                    if target not in edges.successors:
                        continue
                    if ran := self.by_step[name]:
                        return (
                            f"it comes after {name} when that is {needs}, "
                            f"but {name} ({ran[-1].pid}) was {outcome(ran[-1])}"
                        )
                    if name not in wanted:
                        wanted.append(name)
        return "no step that ran leads to it"

    def order(self, step_ids: list[str]) -> Iterator[Check]:
        if not step_ids:
            return
        steps = self._processes_named(step_ids)
        ended = [step for step in steps if step and step.status == "done"]
        reason = ""
        if len(ended) < len(steps):
            pairs = zip(step_ids, steps, strict=True)
            reason = next(f"{name} did not run" for name, step in pairs if step not in ended)
        # Steps of one tick run side by side on XGR, so they have no order to rely on.
        for first, second in pairwise(ended):
            earlier, later = (first.updated, first.tick), (second.updated, second.tick)
            if earlier >= later and not reason:
                relation = "in the same tick as" if earlier == later else "after"
                reason = f"{first.step_id} ended {relation} {second.step_id}"
        yield Check(
            label="order",
            status=verdict(not reason),
            kind="order",
            expected=step_ids,
            actual=[step.step_id for step in sorted(ended, key=finality)],
            reason=reason,
        )

    def _processes_named(self, step_ids: list[str]) -> list[StepRecord | None]:
        """In a premise, any that ended in this order. In a conclusion, the first to end."""
        remaining = {name: list(self.by_step[name]) for name in step_ids}
        if self.role != "step":
            for name, found in remaining.items():
                remaining[name] = sorted((s for s in found if s.status == "done"), key=finality)
        steps: list[StepRecord | None] = []
        for name in step_ids:
            found = remaining[name]
            if self.role == "premise" and steps and (last := steps[-1]):
                found = [s for s in found if (s.updated, s.tick) > (last.updated, last.tick)]
            steps.append(found[0] if found else None)
            remaining[name] = found[1:]
        return steps

    def gas(self, expect: SessionExpectation) -> Iterator[Check]:
        billed = [step.gas for step in self.steps if step.status == "done"]
        if None in billed:
            reason = "the gas of a step is not known"
            return unjudged_checks("total gas", "gas", expect.gas_assertions, "pending", reason)
        return value_checks("total gas", "gas", expect.gas_assertions, sum(filter(None, billed)))

    def ending(self, expect: SessionExpectation) -> Iterator[Check]:
        final = max(self.steps, key=finality, default=None)
        checks = []
        if expect.final_statuses:
            status = final and final.status
            check = _equality("final status", "final", expect.final_statuses[0], status)
            if len(expect.final_statuses) > 1:
                check.expected, check.operator = expect.final_statuses, "oneOf"
                check.status = verdict(status in expect.final_statuses)
            if final and check.status == "failed":
                check.reason = f"the last process is {final.step_id} ({final.pid})"
                check.reason += f": {final.reason}" if final.reason else ""
            checks.append(check)
        if expect.final_step:
            checks.append(
                _equality("final step", "final", expect.final_step, final and final.step_id)
            )
        for check in checks:
            check.pid = final.pid if final else ""
            check.status = check.status if final else "pending"
            yield check


def _equality(label: str, kind: str, expected: object, actual: object) -> Check:
    status = verdict(expected == actual)
    return Check(label=label, status=status, kind=kind, expected=expected, actual=actual)


def _aspects(expect: StepExpectation, step: StepRecord, is_premise: bool) -> Iterator[Check]:
    # A step that is done has a receipt somewhere, so not seeing it decides nothing.
    unseen: Status = "pending" if step.status == "done" else "failed"
    no_receipt = step.unreadable or f"it has no receipt because it is {step.status}"
    no_receipt += f": {step.reason}" if step.reason and not step.unreadable else ""
    if expect.status:
        check = _equality(f"{expect.name} status", "status", expect.status, step.status)
        check.reason = step.reason if check.status == "failed" else ""
        yield check
    if expect.valid is not None:
        check = _equality(f"{expect.name} valid", "timeline", expect.valid, step.valid)
        if step.valid is None:
            check.status, check.reason = unseen, no_receipt
        elif check.status == "failed":
            check.reason = _why_valid(step) if step.valid else step.reason
        yield check
    if expect.reverts is not None:
        yield _revert(expect, step, unseen, no_receipt)
    ran, readable = step.valid is not None, step.valid is not None and not step.unreadable
    for kind, assertions, document, visible in (
        ("input", expect.input_assertions, step.input, readable),
        ("api", expect.api_assertions, step.api_saves, readable),
        ("read", expect.contract_read_assertions, step.contract_saves, readable),
        ("output", expect.output_assertions, step.output, ran),
        ("gas", expect.gas_assertions, step.gas, ran),
    ):
        if not assertions:
            continue
        label = f"{expect.name} {kind}"
        if not visible:
            yield from unjudged_checks(label, kind, assertions, unseen, no_receipt)
        elif document is None:
            reason = f"this network does not show a step's {kind}"
            yield from unjudged_checks(label, kind, assertions, "pending", reason)
        else:
            for check, assertion in zip(
                chain_checks(label, kind, assertions, document, is_premise), assertions, strict=True
            ):
                if check.status == "failed":
                    told = [line for line in step.remarks if f"[{assertion.field}]" in line]
                    check.reason = told[0] if told else check.reason
                yield check


def _why_valid(step: StepRecord) -> str:
    held = [f"`{rule.expression}`" for rule in step.rules if rule.type == "validate"]
    return f"every rule held: {', '.join(held)}" if held else ""


def _revert(expect: StepExpectation, step: StepRecord, unseen: Status, no_receipt: str) -> Check:
    call = step.call
    reverted = bool(call and call.reverted)
    check = _equality(f"{expect.name} reverts", "call", bool(expect.reverts), reverted)
    if step.valid is None:
        check.status, check.actual, check.reason = unseen, None, no_receipt
    elif call and reverted and isinstance(expect.reverts, str):
        check.operator, check.expected, check.actual = "contains", expect.reverts, call.reason
        check.status = verdict(expect.reverts in call.reason) if call.reason else "pending"
        check.reason = "" if call.reason else "this network does not show why a call reverted"
        unless_hidden(check, call.reason)
    elif check.status == "failed":
        check.reason = call.reason if call else "the step made no inner call"
    return check

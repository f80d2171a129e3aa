"""What is worth reporting in one run. The search and its confirmation on anvil both ask here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from xgr_suite.checks.evidence import ChainEvidence, SessionRecord, StepRecord
from xgr_suite.checks.faults import FAULT_KINDS
from xgr_suite.checks.sessions import outcome
from xgr_suite.checks.verdicts import Check
from xgr_suite.explore.model import FindingKind
from xgr_suite.explore.subjects import STRANGER
from xgr_suite.formats.cases import ChainCase
from xgr_suite.runner.judging import faults_of
from xgr_suite.xdala.process import LIVE
from xgr_suite.xdala.values import show

_STARVED = "its join can no longer be met: "
_NOBODY = "found nobody: "


class Cause(NamedTuple):
    """What like findings have in common."""

    kind: FindingKind
    process: str = ""
    step: str = ""
    mark: str = ""

    @property
    def is_fault(self) -> bool:
        return self.kind in (*FAULT_KINDS, "broken-invariant")


Symptoms: TypeAlias = dict[Cause, str]
"""Each with the details of its first instance."""


def symptoms_of(case: ChainCase, evidence: ChainEvidence, invariants: Iterable[Check]) -> Symptoms:
    processes = {s.name: case.plans[s.plan].bundle.id for s in evidence.sessions}
    found = [
        (Cause(fault.kind, processes[fault.session], fault.step_id, fault.cause), fault.detail)
        for fault in faults_of(case, evidence)
    ]
    for invariant, check in zip(case.invariants, invariants, strict=True):
        if check.status == "failed":
            found.append((Cause("broken-invariant", mark=invariant.name), check.reason))
        elif check.status == "pending":
            detail = f"it cannot be judged: {check.reason}"
            found.append((Cause("partial-invariant", mark=invariant.name), detail))
    for session in evidence.sessions:
        found += _notes(session, processes[session.name], bool(evidence.halted))
    symptoms: Symptoms = {}
    for cause, detail in found:
        symptoms.setdefault(cause, detail)
    return symptoms


def _notes(session: SessionRecord, process: str, is_halted: bool) -> Iterator[tuple[Cause, str]]:
    for step in session.steps:
        if step.status == "aborted" and _STARVED in step.reason:
            yield Cause("starved-join", process, step.step_id), step.reason.partition(_STARVED)[2]
        for sent in step.wake_ups_sent:
            if sent.problem.startswith(_NOBODY) and sent.owner != STRANGER:
                detail = f"{step.step_id} sent it, but {sent.problem.removeprefix(_NOBODY)}"
                yield Cause("lost-wake-up", process, step.step_id, sent.step_id), detail
    if is_halted and any(step.status in LIVE for step in session.steps):
        [(step_id, _)] = Counter(step.step_id for step in session.steps).most_common(1)
        yield Cause("never-ends", process), f"it keeps coming back to {step_id}"


def difference(case: ChainCase, usual: ChainEvidence, delayed: ChainEvidence) -> Symptoms:
    """The first thing that a delay changed: how a step came out, or else what one called."""
    if usual.halted or delayed.halted:
        return {}
    for aspect, nothing in ((_ending, "does not run"), (_effect, "makes no call")):
        for before, after in zip(usual.sessions, delayed.sessions, strict=False):
            # Which stragglers a join kills is a race by design. What comes of it is the finding.
            killed = {s.step_id for s in (*before.steps, *after.steps) if "killed when" in s.reason}
            steps = dict.fromkeys(step.step_id for step in (*before.steps, *after.steps))
            for step_id in steps:
                was, now = (
                    sorted({aspect(s) for s in session.steps if s.step_id == step_id} - {""})
                    for session in (before, after)
                )
                if was != now and step_id not in killed:
                    cause = Cause("schedule-dependent", case.plans[before.plan].bundle.id, step_id)
                    told = [" and ".join(words) or nothing for words in (now, was)]
                    return {cause: f"it {told[0]}; without the delay it {told[1]}"}
    return {}


def _ending(step: StepRecord) -> str:
    return f"is {outcome(step)}"


def _effect(step: StepRecord) -> str:
    if not (call := step.call):
        return ""
    if not call.function:
        return f"pays {call.value} wei to {call.to}"
    return f"calls {call.function.partition('(')[0]}({', '.join(map(show, call.arguments))})"

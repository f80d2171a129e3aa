"""Work that the engine need not repeat from one run of a search to the next."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.devnet.params import Gatekeeper, Params
from xgr_suite.explore.subjects import Subject
from xgr_suite.formats import actions
from xgr_suite.xdala.branch import Outcome, choose_branch
from xgr_suite.xdala.engine import Engine
from xgr_suite.xdala.permits import Permit
from xgr_suite.xdala.session import Process, StoredRule
from xgr_suite.xdala.settlement import Settlement
from xgr_suite.xdala.step import Evaluation
from xgr_suite.xdala.world import Sources

_STEPS_KEPT = 10_000


@dataclass
class Recall:
    """What all the runs of one search share."""

    permits: dict[str, Permit] = field(default_factory=dict)
    steps: dict[Hashable, tuple[StoredRule, Evaluation, list[str]]] = field(default_factory=dict)
    """Evaluations of rules that read nothing but their inputs, with the causes that they gave."""
    outcomes: dict[int, tuple[Evaluation, Outcome]] = field(default_factory=dict)
    """By the `id()` of the evaluation, which is held so that no other can take it."""

    def tidy(self) -> None:
        if len(self.outcomes) + len(self.steps) + len(self.permits) > _STEPS_KEPT:
            self.permits, self.steps, self.outcomes = {}, {}, {}


@dataclass(frozen=True, slots=True)
class RecallingGatekeeper(Gatekeeper):
    """The search signs its own permits, so a signature stands for all that was signed."""

    recall: Recall

    def permit(self, params: Params, *kinds: str, name: str = "permit") -> Permit:
        if (signature := params.raw(name)["signature"]) not in self.recall.permits:
            self.recall.permits[signature] = Gatekeeper.permit(self, params, *kinds, name=name)
        return self.recall.permits[signature]


class RecallingEngine(Engine):
    """Only for a process that `is_free`, where nothing can change a rule."""

    recall: Recall

    def _evaluate(self, process: Process) -> tuple[StoredRule, Evaluation]:
        values = process.payload.values
        # As text, since 1, 1.0 and true are equal in Python and are not cast alike.
        key = (process.session.key, process.step_id, process.iteration, repr(values))
        if known := self.recall.steps.get(key):
            process.trace.causes += known[2]
            return known[0], known[1]
        stored, evaluation = super()._evaluate(process)
        if not (evaluation.rule.contract_reads or evaluation.rule.api_calls):
            self.recall.steps[key] = stored, evaluation, list(process.trace.causes)
        return stored, evaluation


@dataclass(frozen=True, slots=True)
class FreeSettlement(Settlement):
    """Makes no transaction, and so charges no fee."""

    recall: Recall

    def settle(
        self, process: Process, stored: StoredRule, evaluation: Evaluation, sources: Sources
    ) -> Outcome:
        outcomes = self.recall.outcomes
        if id(evaluation) not in outcomes:
            outcomes[id(evaluation)] = evaluation, choose_branch(evaluation, process.trace)
        return outcomes[id(evaluation)][1]


def is_free(subject: Subject) -> bool:
    """Whether no run could tell if its steps were paid for."""

    def counts_gas(expect: SessionExpectation) -> bool:
        return bool(expect.gas_assertions) or any(step.gas_assertions for step in expect.steps)

    case = subject.case
    branches = (rule.branch(valid) for rule in subject.rules.values() for valid in (True, False))
    return not (
        any(branch.execution for branch in branches)
        or any(len(o.rules) < len(o.bundle.step_rules) for o in subject.outlines.values())
        or any(start.max_total_gas for start in subject.starts)
        or any(isinstance(action, actions.SendTransaction) for action in case.actions)
        or any(
            not isinstance(look, actions.AssertSession) or counts_gas(look.expect)
            for look in case.invariant_looks
        )
    )

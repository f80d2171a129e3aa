"""One chain case from deployment to result, on any network."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from xgr_suite.chain.deployer import Deployer
from xgr_suite.chain.network import Network, Surroundings
from xgr_suite.chain.solidity import Compiler
from xgr_suite.checks.verdicts import Check, worst
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import ChainCase, Plan
from xgr_suite.formats.names import all_aliases
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.runner import redaction
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.blanks import blank_result as blank_result
from xgr_suite.runner.causes import causes
from xgr_suite.runner.judging import judge
from xgr_suite.runner.player import Player
from xgr_suite.runner.recording import graph_of, record_session
from xgr_suite.runner.subjects import stimulus
from xgr_suite.settings import Settings
from xgr_suite.signers.aliases import Signers
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.session import Process

_MOST_NOTES = 100


def conclude(result: CaseResult, case: ChainCase, book: AddressBook, strict_fidelity: bool) -> None:
    """Fills in the checks, causes and status from the evidence that `result` holds."""
    judgement = judge(case, result, result.graphs, book)
    result.checks, result.plan_checks = judgement.checks, judgement.plan_checks
    if strict_fidelity:
        result.checks += map(_leaned_on, result.fidelity)
    result.status = "error" if result.error else worst(check.status for check in result.checks)
    result.causes = causes(result.sessions, result.checks) if result.status == "failed" else []


def redacted(result: CaseResult, case: ChainCase, book: AddressBook) -> CaseResult:
    return redaction.Redactor(_secrets(case, book, result)).case(result)


def _leaned_on(note: FidelityNote) -> Check:
    return Check(
        label=f"relies on {note.inference}",
        status="failed",
        kind="fidelity",
        expected=False,
        actual=True,
        reason=note.detail,
    )


@dataclass
class ChainRunner:
    network: Network
    settings: Settings
    signers: Signers
    surroundings: Surroundings

    def __post_init__(self) -> None:
        self._compiler = Compiler(self.settings)

    def run(self, case: ChainCase) -> CaseResult:
        started = time.perf_counter()
        result = blank_result(case)
        result.stimulus = stimulus(case)
        addresses = {references.actor(a): self.signers.addresses[a] for a in all_aliases(case)}
        book = AddressBook(addresses, case.variables | self.settings.variables)
        try:
            self._gather(case, book, result)
            conclude(result, case, book, self.settings.strict_fidelity)
        except XgrSuiteError as error:
            result.error = Problem.of(error, str(case.place))
        result.duration_ms = round((time.perf_counter() - started) * 1000, 1)
        return redacted(result, case, book)

    def _gather(self, case: ChainCase, book: AddressBook, result: CaseResult) -> None:
        network, plans = self.network, case.plans.values()
        deployer = Deployer(network, self._compiler, self.signers, book.known)
        surroundings = replace(
            self.surroundings,
            mocks=[*self.surroundings.mocks, *case.mocks],
            unreachable=[*self.surroundings.unreachable, *case.unreachable],
        )
        accounts = list(book.entries.values())
        deployment = network.open_case(
            deployer.key(plans), accounts, surroundings, lambda: deployer.deploy(plans)
        )
        book.add_deployment(case, deployment)
        player = Player(case, network, self.signers, deployment, book)
        player.play()
        result.sessions = [record_session(s, network, book) for s in player.sessions.values()]
        result.graphs = dict(graph_of(session.plan.bundle) for session in player.sessions.values())
        result.observations, result.addresses = player.observations, book.entries
        result.halted, result.notes = network.halted, list(deployment.notes)
        for session in player.sessions.values():
            for row in session.table(network).rows:
                if isinstance(row, Process):
                    _note_inferences_and_gaps(row, session.plan, result)


def _note_inferences_and_gaps(process: Process, plan: Plan, result: CaseResult) -> None:
    for note in process.trace.fidelity:
        note = FidelityNote(inference=note.inference, detail=f"{process.step_id}: {note.detail}")
        if len(result.fidelity) < _MOST_NOTES and note not in result.fidelity:
            result.fidelity.append(note)
    if process.trace.gaps and not result.error:
        gap, bundle = process.trace.gaps[0], plan.bundle
        place = bundle.rule_places.get(bundle.step_rules[process.step_id], plan.place)
        message = f"step {process.step_id}: {gap.message}"
        result.error = Problem(message=message, place=str(place), remedy=gap.remedy)


def _secrets(case: ChainCase, book: AddressBook, result: CaseResult) -> Iterator[str]:
    for action in case.actions:
        if isinstance(action, actions.StartSession | actions.WakeUp):
            yield from map(book.resolve, redaction.secrets_in_payload(action.payload))
    for session in result.sessions:
        for step in session.steps:
            for request in step.requests:
                yield from redaction.secrets_in_request(request)

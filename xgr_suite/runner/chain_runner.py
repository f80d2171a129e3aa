"""One chain case from deployment to result, on any network."""

import time
from dataclasses import dataclass, replace
from functools import partial

from xgr_suite.chain.creations import Reuse
from xgr_suite.chain.deployer import Deployer
from xgr_suite.chain.network import Network, Surroundings
from xgr_suite.chain.solidity import Compiler
from xgr_suite.chain.targets import Target
from xgr_suite.checks.verdicts import Check, worst
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import ChainCase, Plan
from xgr_suite.formats.names import all_aliases, signing_aliases
from xgr_suite.formats.secrecy import secrets_of_case, secrets_of_routes
from xgr_suite.formats.slips import leftovers
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.runner import backend
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.agent_options import AgentOptions
from xgr_suite.runner.agent_runner import AgentRunner
from xgr_suite.runner.blanks import blank_result as blank_result
from xgr_suite.runner.causes import causes
from xgr_suite.runner.interfaces import review_signatures
from xgr_suite.runner.judging import judge
from xgr_suite.runner.player import Player
from xgr_suite.runner.recording import graph_of, record_session
from xgr_suite.runner.secrecy import without_own_secrets
from xgr_suite.secrets import secrets_in
from xgr_suite.settings import Settings
from xgr_suite.signers.aliases import Signers
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.trace import Trace

_MOST_NOTES = 100


def conclude(result: CaseResult, case: ChainCase, book: AddressBook, strict_fidelity: bool) -> None:
    """Fills in the checks, causes and status from the evidence that `result` holds."""
    conversation = result.conversation.attempts[0] if result.conversation else None
    judgement = judge(case, result, result.graphs, book, conversation)
    result.checks, result.plan_checks = judgement.checks, judgement.plan_checks
    if strict_fidelity:
        result.checks += map(_leaned_on, result.fidelity)
    result.status = "error" if result.error else worst(check.status for check in result.checks)
    result.causes = causes(result.sessions, result.checks) if result.status == "failed" else []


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
    target: Target
    settings: Settings
    signers: Signers
    surroundings: Surroundings
    reuse: Reuse | None = None
    allow_commands: bool = False

    def __post_init__(self) -> None:
        self.compiler = Compiler(self.settings)
        self._mocked_secrets = list(secrets_of_routes(self.surroundings.mocks))
        # For `talk` steps. A run puts its own here, with its options.
        self.agents = AgentRunner(self.settings, AgentOptions())
        self.player: Player | None = None  # the latest, for those who watch a slow network

    def run(self, case: ChainCase) -> CaseResult:
        started = time.perf_counter()
        result = blank_result(case)
        book = self.address_book(case)
        try:
            self._gather(case, book, result)
            conclude(result, case, book, self.settings.strict_fidelity)
        except XgrSuiteError as error:
            result.error = Problem.of(error, str(case.place))
        result.duration_ms = round((time.perf_counter() - started) * 1000, 1)
        return without_own_secrets(result, [*self.secrets(case), *self.agents.secrets])

    def secrets(self, case: ChainCase) -> list[str]:
        variables = self.variables(case)
        return [*secrets_of_case(case, variables), *secrets_in(variables), *self._mocked_secrets]

    def variables(self, case: ChainCase) -> dict[str, str]:
        return case.variables | self.settings.variables | self.target.settings.variables

    def address_book(self, case: ChainCase) -> AddressBook:
        addresses = {references.actor(a): self.signers.addresses[a] for a in all_aliases(case)}
        return AddressBook(addresses, self.variables(case))

    def deployer(self, case: ChainCase, book: AddressBook, reuse: Reuse | None) -> Deployer:
        signing, development = signing_aliases(case), self.signers.development
        readers = [alias for alias in book.aliases if alias in signing or alias in development]
        existing = self.target.settings.contracts
        return Deployer(
            self.network, self.compiler, self.signers, book.known, readers, existing, reuse
        )

    def surroundings_of(self, case: ChainCase) -> Surroundings:
        return replace(
            self.surroundings,
            mocks=[*self.surroundings.mocks, *case.mocks],
            unreachable=[*self.surroundings.unreachable, *case.unreachable],
            schedule=case.schedule,
        )

    def require_consent(self, case: ChainCase, book: AddressBook) -> None:
        for action in case.actions:
            if isinstance(action, actions.HandOver):
                hosts = self.surroundings.allow_hosts
                backend.require_consent(
                    action, book.resolve(action.webhook), self.allow_commands, hosts
                )

    def _gather(self, case: ChainCase, book: AddressBook, result: CaseResult) -> None:
        self.require_consent(case, book)
        network, plans = self.network, case.plans.values()
        deployer = self.deployer(case, book, self.reuse)
        accounts = list(book.entries.values())
        deployment = network.open_case(
            deployer.key(plans),
            accounts,
            self.surroundings_of(case),
            lambda: deployer.deploy(plans),
        )
        book.add_deployment(case, deployment)
        notes = [*review_signatures(case, self.compiler), *leftovers(case)]
        converse = partial(self.agents.converse, case, result)
        self.player = player = Player(case, network, self.signers, deployment, book, converse)
        player.play()
        result.observations, result.addresses = player.observations, book.entries
        result.halted, result.notes = network.halted, [*deployment.notes, *notes]
        readers = [self.signers.accounts[alias] for alias in deployer.readers]
        for session in player.sessions.values():
            plan = case.plans[session.plan_key]
            record, reasons = record_session(session, network, book, readers)
            result.sessions.append(record)
            result.graphs[session.graph] = graph_of(plan.bundle)[1]
            for step in record.steps:
                if trace := step.iteration in reasons and reasons[step.iteration].trace:
                    _note_inferences_and_gaps(step.step_id, trace, plan, result)


def _note_inferences_and_gaps(step_id: str, trace: Trace, plan: Plan, result: CaseResult) -> None:
    for note in trace.fidelity:
        note = FidelityNote(inference=note.inference, detail=f"{step_id}: {note.detail}")
        if len(result.fidelity) < _MOST_NOTES and note not in result.fidelity:
            result.fidelity.append(note)
    if trace.gaps and not result.error:
        gap, bundle = trace.gaps[0], plan.bundle
        place = bundle.rule_places.get(bundle.step_rules[step_id], plan.place)
        message = f"step {step_id}: {gap.message}"
        result.error = Problem(message=message, place=str(place), remedy=gap.remedy)

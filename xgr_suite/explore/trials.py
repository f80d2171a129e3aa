"""Running one variation of a subject, as quickly as the engine allows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

from xgr_suite.chain.network import Deployment
from xgr_suite.checks.evidence import ChainEvidence
from xgr_suite.devnet.embedded import EmbeddedNetwork
from xgr_suite.devnet.gateway import host_of
from xgr_suite.errors import BadInputError
from xgr_suite.explore.endpoints import find_endpoints
from xgr_suite.explore.gauges import Panel, View
from xgr_suite.explore.knobs import Dial, Switch, Variation, Where, find_knobs
from xgr_suite.explore.quick_network import QuickNetwork
from xgr_suite.explore.shortcuts import is_free
from xgr_suite.explore.subjects import Subject
from xgr_suite.explore.symptoms import Cause, Symptoms, difference, symptoms_of
from xgr_suite.explore.variations import Improviser, varied
from xgr_suite.formats.cases import ChainCase
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.runner.interfaces import review_signatures
from xgr_suite.runner.judging import judge_invariants
from xgr_suite.runner.player import Player
from xgr_suite.xdala.session import Process

Branch = tuple[str, str, str]
"""A session, a step, and `valid`, `invalid`, `aborted` or, if it never ran, `killed`."""

_FEWEST_PROCESSES = 50
_MOST_PROCESSES = 1000
_TRIALS_KEPT = 16
"""More would outlive the young generation, and cost the collector more than they save."""
_STORIES_KEPT = 2000
_PROCESSES_A_UNIT = 16


@dataclass(eq=False)
class Trial:
    variation: Variation
    case: ChainCase
    improviser: Improviser
    gather: Callable[[], ChainEvidence] = ChainEvidence
    branches: dict[Branch, int] = field(default_factory=dict)
    """How often each was taken."""
    views: dict[Where, View] = field(default_factory=dict)
    """Of each step's first evaluation, in the order in which they were made."""
    symptoms: Symptoms = field(default_factory=dict)
    judged: set[str] = field(default_factory=set)
    """The invariants that held or were broken."""
    processes: int = 0
    is_halted: bool = False
    has_calls: bool = False

    @cached_property
    def evidence(self) -> ChainEvidence:
        """Most runs never need it, and it costs as much as they do."""
        return self.gather()

    @cached_property
    def replay(self) -> ChainCase:
        """A case that does the same on its own, with mocks for what the APIs said."""
        bound = self.case.schedule.stop_after if self.is_halted else 0
        schedule = replace(self.case.schedule, stop_after=bound)
        return replace(self.case, mocks=self.improviser.routes(), schedule=schedule)


class Lab:
    """One subject, deployed and ready to be varied."""

    def __init__(self, subject: Subject, runner: ChainRunner) -> None:
        assert isinstance(runner.network, EmbeddedNetwork)
        case = subject.case
        self.subject, self.runner = subject, runner
        self.runs = self.processes = self.effort = 0
        """Effort grows with processes and trips to anvil. Unlike time, it repeats exactly."""
        self._network = QuickNetwork(runner.settings.devnet, runner.network, is_free(subject))
        self._surroundings = runner.surroundings_of(case)
        self._down = set(map(host_of, self._surroundings.unreachable))
        self.book = runner.address_book(case)
        self._variables = runner.variables(case)
        key = runner.deployer(case, self.book, None).key(case.plans.values())
        self._opening = (key, list(self.book.entries.values()))
        deployment = self._network.open_case(*self._opening, self._surroundings, self._deploy)
        self.book.add_deployment(case, deployment)
        review_signatures(case, runner.compiler)
        self.panels = {where: Panel(rule) for where, rule in subject.rules.items()}
        self.endpoints = find_endpoints(subject, self.book, self._surroundings.mocks)
        self.knobs = find_knobs(subject, self.book, self.endpoints, self.panels)
        self._numbers = {knob: number for number, knob in enumerate(self.knobs)}
        self._stories: dict[Hashable, Symptoms] = {}
        self._recent: dict[Hashable, Trial] = {}
        self._stop_after = case.schedule.stop_after or _MOST_PROCESSES
        self.first = self._play({}, self._stop_after)
        if not case.schedule.stop_after:
            # A process that loops for ever would otherwise spend the whole search doing so.
            ordinary = 0 if self.first.is_halted else self.first.processes
            self._stop_after = max(_FEWEST_PROCESSES, 2 * ordinary)
            self.first = self._play({}, self._stop_after) if self.first.is_halted else self.first
        self.effort = 0

    @property
    def sought(self) -> set[str]:
        """The addresses and `rpc` names at which some run expected a contract."""
        return self._network.sought

    def _deploy(self) -> Deployment:
        case = self.subject.case
        deployer = self.runner.deployer(case, self.runner.address_book(case), None)
        return deployer.deploy(case.plans.values())

    def key(self, variation: Variation) -> tuple[tuple[int, str], ...]:
        """The same for all variations that come to the same. As text, since 1 equals True."""
        return tuple(
            sorted(
                (self._numbers[knob], text)
                for knob, value in variation.items()
                for text in [repr(value)]
                if not self._is_usual(knob, text)
            )
        )

    def _is_usual(self, knob: Dial | Switch, text: str) -> bool:
        is_dial = isinstance(knob, Dial) and knob.target not in self.subject.offered
        return is_dial and text == repr(vars(knob)["usual"])

    def run(self, variation: Variation) -> Trial:
        if not (key := self.key(variation)):
            return self.first
        if not (trial := self._recent.pop(key, None)):
            knobs = (self.knobs[number] for number, _ in key)
            trial = self._play({knob: variation[knob] for knob in knobs}, self._stop_after)
            steady = without_jitter(trial.variation)
            # A step that is held back until a timer runs out is bound to race with that timer.
            is_staged = any(isinstance(knob.target, str) for knob in steady)
            if len(steady) < len(trial.variation) and not is_staged:
                usual = self.run(steady)
                if trial.has_calls or trial.branches.keys() != usual.branches.keys():
                    trial.symptoms |= difference(trial.case, usual.evidence, trial.evidence)
        self._recent[key] = trial
        if len(self._recent) > _TRIALS_KEPT:
            del self._recent[next(iter(self._recent))]
        return trial

    def at_length(self, variation: Variation) -> Trial:
        """With room for a long loop to end."""
        return self._play(variation, max(self._stop_after, _MOST_PROCESSES))

    def resume(self) -> None:
        """Call after the runner has used the chain."""
        self._network.memory.lose_track()

    def _play(self, variation: Variation, stop_after: int) -> Trial:
        network, case = self._network, varied(self.subject, variation, stop_after)
        trial = Trial(variation, case, Improviser(self.endpoints, variation, self._down))
        surroundings = replace(
            self._surroundings, improvise=trial.improviser, schedule=case.schedule
        )
        deployment = network.open_case(*self._opening, surroundings, self._deploy)
        book, trips = AddressBook(dict(self.book.entries), self._variables), network.memory.trips
        player = Player(case, network, self.runner.signers, deployment, book)
        try:
            player.play()
            self._observe(trial, player, book)
        except BadInputError as error:
            if not variation:
                raise
            trial.symptoms = {Cause("gap", mark=error.place): error.message}
        trial.processes, trial.is_halted = network.engine.processes_created, bool(network.halted)
        self.runs += 1
        self.processes += trial.processes
        self.effort += 1 + trial.processes // _PROCESSES_A_UNIT + network.memory.trips - trips
        return trial

    def _observe(self, trial: Trial, player: Player, book: AddressBook) -> None:
        network, case = self._network, trial.case
        names = {network.engine.sessions[s.key]: name for name, s in player.sessions.items()}
        for refused in (s for s in self.subject.starts if s.session not in player.sessions):
            problem = next((seen.problem for seen in player.observations if seen.problem), "")
            raise refused.place.error(f"{refused.session} does not start: {problem}")
        for session, name in names.items():
            for process in session.table.rows:
                for gap in process.trace.gaps:
                    place = self.subject.outlines[name].step_place(process.step_id)
                    raise place.error(f"step {process.step_id}: {gap.message}", gap.remedy)
                if ending := _ending(process):
                    branch = (name, process.step_id, ending)
                    trial.branches[branch] = trial.branches.get(branch, 0) + 1
        for process, evaluation in network.evaluations.items():
            where = (names[process.session], process.step_id)
            if where not in trial.views and (panel := self.panels.get(where)):
                trial.views[where] = panel.view(evaluation.lookups.scope.variables)
        recorders = [network.recorder(session, book) for session in player.sessions.values()]
        halted = network.halted
        trial.gather = lambda: ChainEvidence(
            sessions=[record() for record in recorders],
            observations=player.observations,
            addresses=book.entries,
            halted=halted,
        )
        processes = [process for session in names for process in session.table.rows]
        trial.has_calls = any(process.trace.call for process in processes)
        if case.invariants or trial.has_calls or any(p.trace.requests for p in processes):
            self._judge(trial, book)
        elif (story := (halted, *map(_story, processes))) in self._stories:
            trial.symptoms = dict(self._stories[story])
        else:
            self._judge(trial, book)
            if len(self._stories) < _STORIES_KEPT:
                self._stories[story] = dict(trial.symptoms)

    def _judge(self, trial: Trial, book: AddressBook) -> None:
        checks = judge_invariants(trial.case, trial.evidence, {}, book)
        verdicts = zip(trial.case.invariants, checks, strict=True)
        trial.judged = {i.name for i, check in verdicts if check.status in ("passed", "failed")}
        trial.symptoms = symptoms_of(trial.case, trial.evidence, checks)


def _story(process: Process) -> Hashable:
    """All that symptoms are told by, in a run with no side effect and no invariant."""
    trace = process.trace
    if process.status == "done" and not (trace.wake_ups_sent or trace.wake_ups_received):
        return process.step_id
    attempts = (*trace.wake_ups_sent, *trace.wake_ups_received)
    causes = trace.causes if process.status == "aborted" else ()
    return process.step_id, process.status, *causes, *((a.sender, a.problem) for a in attempts)


def _ending(process: Process) -> str:
    if process.status == "done":
        return "valid" if process.valid else "invalid"
    if process.status != "aborted":
        return ""
    return "aborted" if "running" in process.history else "killed"


def without_jitter(variation: Variation) -> Variation:
    return {
        knob: value
        for knob, value in variation.items()
        if not (isinstance(knob, Switch) and knob.options[value].is_jitter)
    }

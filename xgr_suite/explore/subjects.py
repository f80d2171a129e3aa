"""What a search starts from: a test without its expectations, or a first start of a bare bundle."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xgr_suite.authoring.outline import Outline
from xgr_suite.authoring.spelling import Spelling
from xgr_suite.authoring.starters import SAMPLES, Starter, starters
from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.errors import BadInputError
from xgr_suite.explore.flow import Flow
from xgr_suite.formats import actions, references
from xgr_suite.formats.bundles import is_bundle
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase
from xgr_suite.formats.discovery import find_documents, load_cases
from xgr_suite.formats.documents import read_document
from xgr_suite.formats.names import all_aliases, check_names
from xgr_suite.formats.yaml_invariants import add_search_terms
from xgr_suite.formats.yaml_names import Names
from xgr_suite.formats.yaml_schema import SearchTerms
from xgr_suite.records import Json
from xgr_suite.runner.subjects import stimulus
from xgr_suite.runner.suite import select_cases
from xgr_suite.settings import Settings
from xgr_suite.xdala.casts import XrcType
from xgr_suite.xdala.rule import Rule, Typed
from xgr_suite.xdala.values import ZERO_ADDRESS

STRANGER = "0x" + "11" * 20
"""An address that is nobody's: it has no code, no session and no part in the test."""
FOR_EVER_MS = 3650 * 86_400_000
_SECRET = re.compile(r"\[(__secret\w*)\]")


@dataclass(eq=False)
class Subject:
    source: ChainCase
    is_bare: bool = False
    rows: list[ChainCase] = field(default_factory=list)
    """Other cases that differ from it only in their payloads and mocks."""

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """By session."""
        by_plan = {key: Outline(plan.bundle) for key, plan in self.source.plans.items()}
        return {start.session: by_plan[start.plan] for start in self.starts}

    @cached_property
    def starts(self) -> list[actions.StartSession]:
        planned = self.source.actions
        return [a for a in planned if isinstance(a, actions.StartSession) and not a.refused]

    @cached_property
    def rules(self) -> dict[tuple[str, str], Rule]:
        """By session and step, for the steps that the session can come to."""
        return {
            (start.session, step_id): rule
            for start in self.starts
            for outline in [self.outlines[start.session]]
            for step_id, rule in outline.rules.items()
            if step_id in outline.bundle.graph.reachable_from(start.step_id)
        }

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.rules.values())

    @cached_property
    def case(self) -> ChainCase:
        """With every wake-up that a search may send. Those in `offered` are not sent unasked."""
        plans = {k: replace(p, expect=SessionExpectation()) for k, p in self.source.plans.items()}
        moves = [move for move, _ in self._script]
        return replace(self.source, plans=plans, actions=moves, forbid=["hard-error"])

    @cached_property
    def offered(self) -> frozenset[int]:
        return frozenset(index for index, (_, is_offer) in enumerate(self._script) if is_offer)

    def awaited(self, session: str, step_id: str) -> dict[str, Typed]:
        """The inputs of a step that nothing on the way to it supplies, so a wake-up must."""
        outline = self.outlines[session]
        graph = outline.bundle.graph
        steps = [start.step_id for start in self.starts if start.session == session]
        supplied: set[str] = set()
        for fork in (f for s in steps for f in outline.forks if f.step_id == s != step_id):
            rule, join = outline.rules.get(fork.step_id, Rule()), fork.edges.join
            supplied.update(rule.payload, rule.read_keys, rule.api_keys, fork.branch.payload)
            # The producers of a join hand their values to its target.
            is_joined = join and step_id in graph.reachable_from(join.joinid)
            producers = [source.node for source in join.sources] if join and is_joined else []
            leading = [s for s in fork.edges.successors if step_id in graph.reachable_from(s)]
            steps += [step for step in (*leading, *producers) if step not in steps]
        inputs = outline.rules.get(step_id, Rule()).payload
        return {k: typed for k, typed in inputs.items() if k not in supplied and k[:1] != "_"}

    def sample(self, name: str, kind: XrcType) -> Any:
        reach = self.flow.reach([name])
        if reach & self.flow.runners and self._wakes_only_itself:
            return references.actor(self.starts[0].starter)
        if kind == "address" or reach & (self.flow.runners | self.flow.contracts):
            return STRANGER
        return SAMPLES.get(kind, 1)

    @cached_property
    def woken_steps(self) -> set[str]:
        """Those that some rule wakes."""
        branches = (rule.branch(valid) for rule in self.rules.values() for valid in (True, False))
        return {wake_up.step_id for branch in branches for wake_up in branch.wake_ups}

    @property
    def _wakes_only_itself(self) -> bool:
        return len(self.starts) == 1 and self.woken_steps <= {step for _, step in self.rules}

    @cached_property
    def _script(self) -> list[tuple[actions.Action, bool]]:
        script = list(self._moves())
        woken = {(a.session, a.step_id) for a, _ in script if isinstance(a, actions.WakeUp)}
        for session, step_id in self._in_order_of_arrival():
            is_unserved = (session, step_id) not in woken and step_id not in self.woken_steps
            is_open = step_id in self.outlines[session].waiting and self.awaited(session, step_id)
            if is_unserved and is_open:
                script.append((self._offer(session, step_id, "", {}), True))
        return script

    def _in_order_of_arrival(self) -> list[tuple[str, str]]:
        def ahead(where: tuple[str, str]) -> int:
            return len(self.outlines[where[0]].bundle.graph.reachable_from(where[1]))

        return sorted(self.rules, key=ahead, reverse=True)

    def _moves(self) -> Iterator[tuple[actions.Action, bool]]:
        """No step may stop the scenario, since a search leaves the path that it was written for."""
        planned = self.source.actions
        last = max((n for n, a in enumerate(planned) if isinstance(a, actions.Move)), default=0)
        for action in planned[: last + 1]:
            terms = vars(action)
            if terms.get("refused") or terms.get("session", "") not in ("", *self.outlines):
                continue
            match action:
                case actions.WaitForStep() | actions.WakeUp():
                    yield replace(action, optional=True), False
                case actions.HandOver():
                    yield self._offer(action.session, action.step_id, action.caller, {}), True
                case actions.Converse():
                    for w in action.wake_ups.values():
                        yield self._offer(w.session, w.step_id, w.caller, w.payload), True
                case actions.AssertSession():
                    yield from ((wait, False) for wait in _as_wait(action))
                case _ if isinstance(action, actions.Move):
                    yield action, False

    def _offer(self, session: str, step_id: str, caller: str, payload: Json) -> actions.WakeUp:
        awaited = self.awaited(session, step_id).items()
        samples = {k: self.sample(k, typed.type) for k, typed in awaited if not typed.has_default}
        return actions.WakeUp(
            place=self.source.place,
            session=session,
            step_id=step_id,
            caller=caller,
            payload=samples | payload,
            timeout_ms=FOR_EVER_MS,
            optional=True,
        )


def _as_wait(look: actions.AssertSession) -> Iterator[actions.Action]:
    """An `expect` in the middle of a scenario also lets its session run."""
    expect = look.expect
    if not expect.accepts_live_session:
        yield replace(look, expect=SessionExpectation())
        return
    waiting = [step.step_id for step in expect.steps if step.status == "waiting"]
    for step_id in [expect.final_step] if expect.final_step else waiting:
        yield actions.WaitForStep(
            place=look.place,
            session=look.session,
            step_id=step_id,
            status="waiting",
            timeout_ms=FOR_EVER_MS,
            optional=True,
        )


def load_subjects(
    paths: Sequence[Path], settings: Settings, keyword: str = "", terms: Path | None = None
) -> list[Subject]:
    """A folder gives its tests or, if it has none, its bundles."""
    bare: list[Path] = []
    tests: list[Path] = []
    for path in paths:
        found = _bundle_files(path, settings)
        bare += found
        tests += [] if found else [path]
    subjects = [
        _bare(starter, settings)
        for starter in (starters(bare, "", "") if bare else ())
        if keyword.lower() in starter.outline.bundle.id.lower()
    ]
    if tests or not paths:
        subjects += _grouped(select_cases(tests, settings, keyword))
    if not subjects:
        raise BadInputError(
            "there is no process to explore here",
            place=", ".join(map(str, paths)),
            remedy="Name a bundle, or a plan or scenario that starts a session.",
        )
    if terms:
        subjects = [_with_terms(subject, terms, settings) for subject in subjects]
    return subjects


def _bundle_files(path: Path, settings: Settings) -> list[Path]:
    if path.is_dir() and load_cases([path], settings):
        return []
    return [found.file for found, _ in find_documents([path]) if is_bundle(found.data)]


def _bare(starter: Starter, settings: Settings) -> Subject:
    """Its contracts are unknown, so reads of them fail and calls to them do nothing."""
    bundle, case = starter.outline.bundle, starter.case(settings)
    case.title, case.file = bundle.id, bundle.place.file
    case.unreachable = [ZERO_ADDRESS, STRANGER]
    for name in case.variables:
        is_host = any(url.startswith(references.variable(name)) for url in bundle.api_urls)
        case.variables[name] = "https://api.example" if is_host else "1"
    draft = Subject(case)
    [start], inputs = draft.starts, starter.outline.rules.get(starter.start, Rule()).payload
    payload = {name: draft.sample(name, inputs[name].type) for name in start.payload}
    secrets = dict.fromkeys(sorted(set(_SECRET.findall(str(bundle.rules)))), "unknown")
    case.actions = [replace(start, payload=payload | secrets)]
    return Subject(case, is_bare=True)


def _grouped(cases: Sequence[Case]) -> list[Subject]:
    """The rows of a table are one search, which starts from each of them."""
    subjects: dict[str, Subject] = {}
    for case in cases:
        if isinstance(case, BrokenCase):
            raise case.error
        if not isinstance(case, ChainCase) or not (subject := Subject(case)).starts:
            continue
        if (first := subjects.setdefault(_shape(subject), subject)) is not subject:
            first.rows.append(subject.case)
    return list(subjects.values())


def _shape(subject: Subject) -> str:
    """All of a case that a search does not vary."""

    def fixed(action: actions.Action) -> Json:
        terms: Json = vars(action) | {"place": None}
        if isinstance(action, actions.WaitForStep):  # where a row expects to get is no matter
            return {"wait": action.session}
        given = terms.pop("payload", {}).items()
        return terms | {k: v for k, v in given if k[:1] == "_" or subject.flow.is_wiring(k)}

    case = subject.case
    bare = replace(case, mocks=[], actions=[])
    judged = [[invariant.place.data for invariant in case.invariants], case.intended, case.assumed]
    return repr([case.file, stimulus(bare), all_aliases(case), *map(fixed, case.actions), judged])


def _with_terms(subject: Subject, path: Path, settings: Settings) -> Subject:
    case, document = replace(subject.source), read_document(path)
    meanings = {name: references.variable(name) for name in (*settings.variables, *case.variables)}
    meanings |= Spelling(case, [*case.actors, *all_aliases(case)]).meanings
    add_search_terms(case, document.parse(SearchTerms), document, Names(meanings))
    check_names(case, settings.variables)
    return Subject(case, subject.is_bare, subject.rows)

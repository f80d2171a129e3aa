"""Checks proposed from a trial run: what happened, offered as what should happen."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xgr_suite.authoring.loading import chain_cases, is_scenario_file
from xgr_suite.authoring.spelling import Spelling
from xgr_suite.authoring.yaml_text import append_steps
from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.expectations import Assertion, SessionExpectation
from xgr_suite.checks.sessions import outcome
from xgr_suite.errors import BadInputError
from xgr_suite.formats.actions import AssertSession, StartSession
from xgr_suite.formats.cases import ChainCase
from xgr_suite.records import Json
from xgr_suite.results.model import CaseResult
from xgr_suite.runner.subjects import agenda
from xgr_suite.runner.suite import Run
from xgr_suite.secrets import MASK
from xgr_suite.settings import Settings
from xgr_suite.xdala.casts import is_absent
from xgr_suite.xdala.process import finality
from xgr_suite.xdala.values import show

# A loop is described by its first turns and by how many there were.
_OCCURRENCES = 3
_LISTS = {"api": "apiAssertions", "read": "contractReadAssertions", "output": "outputAssertions"}
_OUTCOMES: dict[str, Json] = {
    "valid": {"valid": True},
    "invalid": {"valid": False},
    "absent": {"exist": False},
}


@dataclass(frozen=True, slots=True)
class Proposal:
    session: str
    step_id: str
    occurrence: int
    aspect: str
    """`outcome`, `count`, `final`, or a key of `_LISTS`."""
    field: str
    value: Any

    @property
    def subject(self) -> tuple[str, str, int, str, str]:
        step_id = "" if self.aspect == "final" else self.step_id
        return self.session, step_id, self.occurrence, self.aspect, self.field

    def __str__(self) -> str:
        step = self.step_id + (f"#{self.occurrence}" if self.occurrence > 1 else "")
        claims = {
            "outcome": f"{step} is {self.value}",
            "count": f"{step} has {self.value} processes",
            "final": f"ends at {step}, {self.value}",
        }
        claim = claims.get(self.aspect, f"{step} {self.aspect} {self.field} = {show(self.value)}")
        return f"{self.session}: {claim}"


def cases_of(file: Path, settings: Settings, to_edit: bool) -> list[ChainCase]:
    """One case, or the rows of one table."""
    cases = chain_cases([file], settings)
    if (to_edit or len(cases) > 1) and (file.is_dir() or not is_scenario_file(cases[0])):
        raise BadInputError(
            "checks are proposed for one test at a time, and added only to a YAML scenario",
            place=str(file),
            remedy="Name a YAML file. To make one: xgr-suite plan convert FILE --out scenarios",
        )
    return cases


def trial(
    cases: Sequence[ChainCase], settings: Settings, password: Path | None, allow_commands: bool
) -> list[CaseResult]:
    """Runs the cases with every session taken to its end, as an added `expect` would take it."""
    extended = []
    for case in cases:
        looks = [
            AssertSession(place=start.place, session=start.session, expect=SessionExpectation())
            for start in case.actions
            if isinstance(start, StartSession) and not start.refused
        ]
        extended.append(replace(case, actions=[*case.actions, *looks]))
    results: list[CaseResult] = []
    with Run(extended, settings, password_file=password, allow_commands=allow_commands) as run:
        if run.execute(results.append).interrupted:
            raise KeyboardInterrupt
    for case, result in zip(cases, results, strict=True):
        if error := result.error:
            raise BadInputError(error.message, place=error.place, remedy=error.remedy)
        if result.halted:
            raise case.place.error(
                f"the trial run did not end: {result.halted}",
                "End the session with a `kill` step, or write its checks by hand.",
            )
    return results


def propose(cases: Sequence[ChainCase], results: Sequence[CaseResult]) -> list[Proposal]:
    """What held for every case and is not checked yet. The cases are the rows of one table."""
    first, *others = (list(_observed(result)) for result in results)
    checked = {subject for case in cases for subject in _checked(case)}
    return [p for p in first if p.subject not in checked and all(p in other for other in others)]


def _observed(result: CaseResult) -> Iterator[Proposal]:
    # An address is proposed by its name, which stays right when the test deploys differently.
    names = {
        address: reference
        for reference, address in reversed(result.addresses.items())
        if reference.startswith(("$actor", "$contract", "${addr")) and "@" not in reference
    }
    for session in result.sessions:
        seen: Counter[str] = Counter()
        for step in session.steps:
            seen[step.step_id] += 1
            if seen[step.step_id] <= _OCCURRENCES:
                yield from _of_step(session, step, seen[step.step_id], names)
        for step_id in result.graphs[session.graph].steps:
            if not seen[step_id]:
                yield Proposal(session.name, step_id, 1, "outcome", "", "absent")
            elif seen[step_id] > 1:
                yield Proposal(session.name, step_id, 1, "count", "", seen[step_id])
        if last := max(session.steps, key=finality, default=None):
            yield Proposal(session.name, last.step_id, 1, "final", "", last.status)


def _of_step(
    session: SessionRecord, step: StepRecord, occurrence: int, names: dict[str, str]
) -> Iterator[Proposal]:
    subject = (session.name, step.step_id, occurrence)
    yield Proposal(*subject, "outcome", "", outcome(step))
    # An output that only passes an input on says little, and long processes have many.
    computed = {k: v for k, v in (step.output or {}).items() if step.input.get(k, MASK) != v}
    for aspect, values in zip(_LISTS, (step.api_saves, step.contract_saves, computed), strict=True):
        for field, value in values.items():
            if MASK not in str(value) and not field.startswith("_"):
                named = names.get(value.lower(), value) if isinstance(value, str) else value
                yield Proposal(*subject, aspect, field, named)


def _checked(case: ChainCase) -> Iterator[tuple[str, str, int, str, str]]:
    for _, action, counts in agenda(case):
        if not isinstance(action, AssertSession) or not counts:
            continue
        session, expect = action.session, action.expect
        if expect.final_step and not expect.accepts_live_session:
            yield session, "", 1, "final", ""
        yield from ((session, count.field, 1, "count", "") for count in expect.counts)
        for step in expect.steps:
            subject = (session, step.step_id, step.occurrence)
            if step.valid is not None or not step.exist or step.status == "aborted":
                yield *subject, "outcome", ""
            lists = (step.api_assertions, step.contract_read_assertions, step.output_assertions)
            for aspect, assertions in zip(_LISTS, lists, strict=True):
                yield from ((*subject, aspect, assertion.field) for assertion in assertions)


def picked(proposals: list[Proposal], numbers: str) -> list[Proposal]:
    """`1,3-5` as those proposals."""
    chosen: set[int] = set()
    for term in numbers.split(","):
        span = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", term)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= first <= last <= len(proposals):
            raise BadInputError(
                f"{term.strip()!r} is not among the {len(proposals)} proposals",
                place="--pick",
                remedy="Give their numbers, as in 1,3-5.",
            )
        chosen.update(range(first, last + 1))
    return [proposals[number - 1] for number in sorted(chosen)]


def accept(case: ChainCase, proposals: list[Proposal]) -> None:
    """Adds one `expect` step for each session to the end of the case's YAML file."""
    spelling = Spelling(case, case.actors)
    steps = [
        spelling.expect(session, _expectation([p for p in proposals if p.session == session]))
        for session in dict.fromkeys(proposal.session for proposal in proposals)
    ]
    append_steps(case.place, spelling.value(steps))


def _expectation(proposals: list[Proposal]) -> SessionExpectation:
    steps: dict[tuple[str, int], Json] = {}
    rest: Json = {"counts": []}
    for p in proposals:
        if p.aspect == "final":
            rest |= {"finalStep": p.step_id, "finalStatuses": [p.value]}
        elif p.aspect == "count":
            rest["counts"].append(Assertion(field=p.step_id, value=p.value))
        else:
            identity = {"stepId": p.step_id, "occurrence": p.occurrence}
            step = steps.setdefault((p.step_id, p.occurrence), identity)
            if p.aspect == "outcome":
                step |= _OUTCOMES.get(p.value, {"status": p.value})
            else:
                check = {"op": "empty"} if is_absent(p.value) else {"value": p.value}
                step.setdefault(_LISTS[p.aspect], []).append({"field": p.field} | check)
    return SessionExpectation.model_validate({"timeline": list(steps.values())} | rest)

"""The fewest runs that between them take every branch that a search reached."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.checks.faults import FAULT_KINDS
from xgr_suite.explore.search import Search
from xgr_suite.explore.shrinking import fewest_changes
from xgr_suite.explore.trials import Branch, Trial
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase

_T = TypeVar("_T")
_MOST_TRIES = 20_000
"""Set cover is hard in general. Past this many tries, the best so far is taken."""


def smallest_cover(sets: Sequence[frozenset[_T]]) -> list[int]:
    """Positions in `sets`. Of equal choices, the earlier is taken."""
    holders: dict[_T, list[int]] = {}
    for position, members in enumerate(sets):
        for member in sorted(members, key=repr):
            holders.setdefault(member, []).append(position)
    rarest_first = sorted(holders, key=lambda member: len(holders[member]))
    best, tries = list(range(len(sets))), 0

    def extend(chosen: list[int], left: frozenset[_T]) -> None:
        nonlocal best, tries
        tries += 1
        if not left:
            best = chosen
            return
        needed = next(member for member in rarest_first if member in left)
        for position in sorted(holders[needed], key=lambda n: -len(sets[n] & left)):
            if len(chosen) + 1 < len(best) and tries < _MOST_TRIES:
                extend([*chosen, position], left - sets[position])

    extend([], frozenset(holders))
    return sorted(best)


def covering_trials(search: Search, covered: set[Branch]) -> Iterator[Trial]:
    """Runs with a fault are left out: a test that passes should not bless one."""
    sound = [(path, kept) for path, (has_fault, kept) in search.paths.items() if not has_fault]
    sound.sort(key=lambda pair: len(pair[1]))
    wanted = [frozenset(b for b in path if b[2] != "killed") - covered for path, _ in sound]
    for position in smallest_cover(wanted):

        def shows(trial: Trial, branches: frozenset[Branch] = wanted[position]) -> bool:
            is_sound = not any(cause.is_fault for cause in trial.symptoms)
            return is_sound and branches <= trial.branches.keys()

        yield search.lab.run(fewest_changes(search.lab, sound[position][1], shows))


def as_test(trial: Trial) -> ChainCase:
    """The run, expecting of each step what it did."""
    case = trial.replay
    looks = []
    for session in trial.evidence.sessions:
        steps = {}
        for step in reversed(session.steps):
            ending = {"status": step.status} if step.valid is None else {"valid": step.valid}
            reverts = {"reverts": True} if step.call and step.call.reverted else {}
            steps[step.step_id] = {"stepId": step.step_id} | ending | reverts
        timeline = [steps[step_id] for step_id in dict.fromkeys(s.step_id for s in session.steps)]
        graph = case.plans[session.plan].bundle.graph
        timeline += [{"stepId": s, "exist": False} for s in graph.structure if s not in steps]
        expect = SessionExpectation.model_validate({"timeline": timeline})
        looks.append(actions.AssertSession(place=case.place, session=session.name, expect=expect))
    return replace(case, actions=[*case.actions, *looks], forbid=list(FAULT_KINDS))

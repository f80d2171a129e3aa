"""The parts of a YAML scenario that hold on every path: schedule, invariants and faults."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from xgr_suite.checks.expectations import UNNUMBERED
from xgr_suite.formats import actions, references
from xgr_suite.formats import yaml_schema as schema
from xgr_suite.formats.cases import ChainCase, Invariant, Schedule
from xgr_suite.formats.documents import Place
from xgr_suite.formats.rule_facts import rules_of
from xgr_suite.formats.yaml_blanks import refuse_blanks
from xgr_suite.formats.yaml_conditions import field_conditions
from xgr_suite.formats.yaml_names import Names
from xgr_suite.formats.yaml_steps import read_action
from xgr_suite.records import Json

_LOOKS = ("expect", "read", "balance", "event", "request")
_FORMS = ({"if", "then"}, {"always"}, {"never"})


def read_schedule(case: ChainCase, entry: schema.ScheduleEntry) -> Schedule:
    _require_steps(case, entry.late, case.place.at("schedule"))
    late = {step: math.ceil(ms / 1000) for step, ms in entry.late.items()}
    return Schedule(late, entry.stop_after)


def add_search_terms(
    case: ChainCase, terms: schema.SearchTerms, document: Place, names: Names
) -> None:
    for kind, steps in terms.intended.items():
        _require_steps(case, steps, document.at("intended"))
        case.intended = case.intended | {kind: [*case.intended.get(kind, ()), *steps]}
    if terms.assume:
        keys = [key for _, _, key in _step_values(case)]
        for name in (name for name in terms.assume if name not in keys):
            raise document.at("assume").unknown("field", name, keys)
        filled = replace(document, data={"assume": names.filled(document.at("assume")).data})
        case.assumed = [*case.assumed, *field_conditions(filled, "assume")]
    if terms.invariants:
        names = names.with_meanings(_step_value_names(case))
        entries = names.filled(document.at("invariants")).each()
        for entry in entries:
            case.invariants = [*case.invariants, _invariant(entry, case, names)]
        for invariant in case.invariants:
            if [other.name for other in case.invariants].count(invariant.name) > 1:
                raise invariant.place.error(
                    "two invariants have this name", "Give one another `name`."
                )


def _require_steps(case: ChainCase, named: Iterable[str], place: Place) -> None:
    for step in named:
        steps = [known for plan in case.plans.values() for known in plan.bundle.graph.structure]
        if step not in steps:
            raise place.unknown("step", step, steps)


def _step_value_names(case: ChainCase) -> dict[str, str]:
    """`step.key` for each value of each step, if only one session has that step."""
    found = list(_step_values(case))
    sessions = Counter((step_id, key) for _, step_id, key in found)
    return {
        f"{step_id}.{key}": references.step_value(session, step_id, key)
        for session, step_id, key in found
        if sessions[step_id, key] == 1
    }


def _starts(case: ChainCase) -> list[actions.StartSession]:
    return [a for a in case.actions if isinstance(a, actions.StartSession) and not a.refused]


def _step_values(case: ChainCase) -> Iterator[tuple[str, str, str]]:
    for start in _starts(case):
        for step_id, rule in rules_of(case.plans[start.plan].bundle).items():
            outputs = [*rule.on_valid.payload, *rule.on_invalid.payload]
            keys = dict.fromkeys([*rule.payload, *rule.read_keys, *rule.api_keys, *outputs])
            yield from ((start.session, step_id, key) for key in keys)


def _invariant(place: Place, case: ChainCase, names: Names) -> Invariant:
    name = place.parse(schema.InvariantEntry).name or _name_of(place.data)
    parts = {
        key: [_look(step, case, names) for step in place.at(key).each()]
        for key, steps in place.data.items()
        if key != "name" and steps
    }
    if set(parts) not in _FORMS:
        raise place.error(
            "this does not say what must hold", "Give `always`, `never`, or `if` with `then`."
        )
    premise = parts.get("if") or parts.get("never", [])
    return Invariant(name, place, premise, parts.get("then") or parts.get("always"))


def _name_of(entry: Json) -> str:
    """Such as `never ship and refund`, or `if pay then balance supplier`."""

    def named(step: Json | str) -> str:
        looks = () if isinstance(step, str) else (f"{k} {step[k]}" for k in _LOOKS if k in step)
        return " ".join(looks) or str(step)

    lists = {key: steps for key, steps in entry.items() if key != "name" and steps}
    return " ".join(f"{key} {' and '.join(map(named, steps))}" for key, steps in lists.items())


def _session_with(step_id: str, case: ChainCase, place: Place) -> str:
    _require_steps(case, [step_id], place)
    found = [s.session for s in _starts(case) if step_id in case.plans[s.plan].bundle.step_rules]
    if len(found) != 1:
        raise place.error(
            f"{len(found)} sessions have the step {step_id}",
            f"Name one, as in {{expect: SESSION, steps: {{{step_id}: valid}}}}.",
        )
    return found[0]


def _look(place: Place, case: ChainCase, names: Names) -> actions.Look:
    if isinstance(name := place.data, str):
        session = _session_with(name.partition("#")[0].strip(), case, place)
        spelt_out = {"expect": session, "steps": {name: "valid"}}
        place = replace(place, data=spelt_out)
    refuse_blanks(place)
    look = read_action(place, case.plans, names) if place.data.keys() & _LOOKS else None
    if not isinstance(look, actions.Look):
        raise place.error("an invariant only looks", f"Use one of: {', '.join(_LOOKS)}.")
    if isinstance(look, actions.AssertSession):
        if look.expect.is_empty:
            raise place.error("this step checks nothing", "Add `steps`, `count` or `final`.")
        for step in look.expect.steps:
            if "occurrence" not in step.model_fields_set:
                step.occurrence = UNNUMBERED
    else:
        target = [vars(look).get(key) for key in ("to", "arguments", "emitter")]
        if any(ref.startswith(references.STEP_VALUE) for ref in references.references_in(target)):
            raise place.error(
                "a step's value can only be what is expected, not where to look",
                "Name an actor or a contract. explore then leaves the fields that hold it alone.",
            )
    return look

"""Every name in a case must mean something before anything is deployed."""

from collections.abc import Iterable, Iterator
from typing import Any

from xgr_suite.checks.expectations import Assertion, SessionExpectation
from xgr_suite.formats import references
from xgr_suite.formats.actions import (
    Action,
    AssertEvents,
    AssertRequests,
    AssertSession,
    AssertState,
    Converse,
    HandOver,
    KillSession,
    SendTransaction,
    StartSession,
    WaitForStep,
    WakeUp,
    with_tools,
)
from xgr_suite.formats.cases import ChainCase, Plan
from xgr_suite.formats.documents import Place
from xgr_suite.secrets import refuse_keys
from xgr_suite.xdala.values import is_address

ANYONE = "*"


def signing_aliases(case: ChainCase) -> list[str]:
    """The aliases whose keys the case needs."""
    aliases = []
    for plan in case.plans.values():
        aliases += [
            plan.owner,
            *(contract.deployer for contract in plan.contracts if contract.code),
        ]
    return list(dict.fromkeys([*aliases, *filter(None, map(_signer, with_tools(case.actions)))]))


def all_aliases(case: ChainCase) -> list[str]:
    """The signing aliases, and those of which only the address is needed."""
    prefix = references.actor("")
    named = [ref.removeprefix(prefix) for ref in references_of(case) if ref.startswith(prefix)]
    executors = [alias for plan in case.plans.values() for alias in _executors(plan)]
    return list(dict.fromkeys([*signing_aliases(case), *executors, *named]))


def check_names(case: ChainCase, variables: Iterable[str] = ()) -> None:
    """Raises `BadInputError` at the first step, alias, session or reference that is unknown."""
    plans = case.plans.values()
    declared = [*case.actors, *(a for p in plans for a in (p.owner, p.starter, *_executors(p)))]
    refuse_keys(declared, case.place)
    # Only a list of actors tells a new alias from a misspelt one, and a plan has no such list.
    aliases = declared if case.actors else all_aliases(case)
    known = {references.actor(alias) for alias in aliases}
    known.update(map(references.variable, [*variables, *case.variables]))
    for plan in plans:
        known.update(references.setup(contract.key) for contract in plan.contracts)
    for plan in plans:
        _check_plan(plan, known)
    for plan in plans:
        contracts = [*plan.bundle.rules, plan.bundle.alias]
        known.update(references.contract(plan.key, alias) for alias in contracts)
    sessions: dict[str, Plan] = {}
    for action in with_tools([*case.actions, *case.invariant_looks]):
        refuse_keys([signer := _signer(action)], action.place)
        if signer and signer not in aliases:
            raise action.place.unknown("alias", signer, aliases)
        _require_known(references.references_in(_values(action)), known, action.place)
        _check_action(action, case, sessions)
        if isinstance(action, StartSession):
            sessions[action.session] = case.plans[action.plan]
            known |= {
                references.session_id(action.session),
                references.session_owner(action.session),
            }
    for plan in plans:
        _require_known(references.references_in(_expected(plan.expect)), known, plan.place)
    from xgr_suite.formats.vacuity import refuse_vacuous_checks  # loads CEL

    refuse_vacuous_checks(case)


def _check_plan(plan: Plan, known: set[str]) -> None:
    bundle = plan.bundle
    for alias in (*plan.rule_executors, *plan.encrypted_rules):
        if alias not in bundle.rules and plan.rule_executors.get(alias, True):
            raise plan.place.unknown("rule alias", alias, bundle.rules)
    _require_steps(plan.expect.step_ids, plan, plan.place.at("expectations"))
    deployed = {ref for ref in known if not ref.startswith(references.setup("")[:-1])}
    for contract in plan.contracts:
        _require_known(references.references_in(contract.arguments), deployed, contract.place)
        deployed.add(references.setup(contract.key))
    for reference in sorted(bundle.references - deployed):
        places = [p for p in bundle.rule_places.values() if reference in str(p.data)]
        _require_known([reference], deployed, (*places, bundle.place)[0])


def _check_action(action: Action, case: ChainCase, sessions: dict[str, Plan]) -> None:
    if isinstance(action, StartSession):
        if action.session in sessions:
            raise action.place.error(
                f"a session is already called {action.session!r}", "Give this one another name."
            )
        _require_steps([action.step_id], case.plans[action.plan], action.place)
    elif isinstance(action, WaitForStep | WakeUp | HandOver | KillSession | AssertSession):
        if action.session not in sessions:
            raise action.place.unknown("session", action.session, sessions)
        if isinstance(action, AssertSession):
            _require_steps(action.expect.step_ids, sessions[action.session], action.place)
        elif not isinstance(action, KillSession):
            _require_steps([action.step_id], sessions[action.session], action.place)


def _require_steps(step_ids: list[str], plan: Plan, place: Place) -> None:
    steps = plan.bundle.graph.structure
    for step_id in step_ids:
        if step_id not in steps:
            raise place.unknown("step", step_id, steps, f" in {plan.bundle.id}")


def _require_known(used: Iterable[str], known: set[str], place: Place) -> None:
    for reference in used:
        refuse_keys([reference], place)
        if reference in known or reference.startswith(references.STEP_VALUE):
            continue
        family = reference.partition(":")[0]
        kind = _KINDS.get(family, "reference")
        relatives = sorted(ref for ref in known if ref.startswith(family) or family not in _KINDS)
        error = place.unknown(kind, reference, relatives)
        if family in _REMEDIES and not error.remedy.startswith("Did you mean"):
            error.remedy = _REMEDIES[family]
        raise error


_KINDS = {
    "$actor.address": "alias in",
    "$session.id": "session in",
    "$session.owner": "session in",
    "$contract.address": "plan or rule alias in",
    "${addr": "setup contract in",
    "${var": "variable in",
}
_REMEDIES = {
    "$session.id": "Only an earlier start can be named. A rule reads its own id as [__sessionId].",
    "${addr": "Add a setup contract with that key, before any contract that needs its address.",
    "${var": "Define it under [variables] in xgr-suite.toml.",
}


def _signer(action: Action) -> str:
    match action:
        case StartSession():
            return action.starter
        case WakeUp():
            return action.caller
        case SendTransaction():
            return action.sender
    return ""


def _executors(plan: Plan) -> list[str]:
    named = [*plan.executors, *(name for names in plan.rule_executors.values() for name in names)]
    return [name for name in named if name != ANYONE and not is_address(name)]


def references_of(case: ChainCase) -> Iterator[str]:
    """Every reference to an actor, contract, session or variable that the case makes."""
    for plan in case.plans.values():
        values = [[contract.arguments for contract in plan.contracts], _expected(plan.expect)]
        yield from references.references_in(values)
        yield from sorted(plan.bundle.references)
    for action in with_tools([*case.actions, *case.invariant_looks]):
        yield from references.references_in(_values(action))


def _values(action: Action) -> list[Any]:
    """The parts of an action in which references may stand."""
    match action:
        case StartSession() | WakeUp():
            return [action.payload]
        case HandOver():
            return [
                action.command,
                action.webhook,
                action.caller and references.actor(action.caller),
            ]
        case Converse():
            return [action.dialog, action.tools]
        case SendTransaction():
            return [action.to, action.arguments]
        case AssertSession():
            return _expected(action.expect)
        case AssertState():
            return [action.to, action.arguments, *_operands(action.value, action.change)]
        case AssertEvents():
            return [action.emitter, *_operands(action.where)]
        case AssertRequests():
            return _operands(action.where)
    return []


def _expected(expect: SessionExpectation) -> list[Any]:
    return [assertion.value for step in expect.steps for assertion in step.assertions]


def _operands(*lists: list[Assertion]) -> list[Any]:
    return [assertion.value for assertions in lists for assertion in assertions]

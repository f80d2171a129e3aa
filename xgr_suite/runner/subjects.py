"""What each action asks, apart from what it expects. It labels checks and keys the evidence."""

import zlib
from collections.abc import Callable, Iterator

from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase, SoliditySource
from xgr_suite.xdala.abi import text_hash
from xgr_suite.xdala.payload import SECRET_PREFIX
from xgr_suite.xdala.values import to_text

LAST_MOMENT = -1
"""When invariants are looked at: after every action, once all sessions have ended."""
_EXPECTATIONS = ("place", "refused", "reverts")


def agenda(case: ChainCase) -> Iterator[tuple[int, actions.Action, bool]]:
    """Each action with its moment, and whether its checks count.

    After the scenario's own actions, every session is judged by its plan. Those checks count only
    if the scenario asserts nothing of that session.
    """
    moment = 0
    for action in case.actions:
        yield moment, action, True
        moment += isinstance(action, actions.Move)
    asserts = [action for action in case.actions if isinstance(action, actions.AssertSession)]
    for start in case.actions:
        if isinstance(start, actions.StartSession) and not start.refused:
            plan = case.plans[start.plan]
            look = actions.AssertSession(
                place=plan.place, session=start.session, expect=plan.expect
            )
            own = (a.expect for a in asserts if a.session == start.session)
            yield moment, look, not any(plan.expect.is_empty or not e.is_empty for e in own)


class Terms:
    """What, besides its subject and moment, decides what an action finds.

    An `expect` step runs its session. So when one is added, moved or told to stop elsewhere, the
    steps after it would find something other than what is stored.
    """

    def __init__(self) -> None:
        self._settled: dict[str, None] = {}

    def of(self, moment: int, action: actions.Action, counts: bool = True) -> str:
        """For each action of the agenda in turn."""
        if isinstance(action, actions.AssertSession) and counts:
            self._settled[f"{moment} {action.session} {_rest(action.expect)}"] = None
        asked = [getattr(action, key, "") for key in ("to", "function", "emitter", "event")]
        return f"{zlib.crc32(ascii([*self._settled, *asked]).encode()):08x}"


def _rest(expect: SessionExpectation) -> object:
    if not expect.accepts_live_session:
        return ""
    steps = [(s.step_id, s.occurrence, s.needs_end) for s in expect.steps if s.exist]
    return [expect.final_statuses, expect.final_step, steps, expect.counts]


def stimulus(case: ChainCase, mask: Callable[[str], str] = str) -> str:
    """A digest of what the case deploys and does, apart from its expectations and secrets."""
    parts: list[object] = [case.mocks, case.unreachable, case.schedule]
    for plan in case.plans.values():
        parts += [plan.bundle.fingerprint, plan.owner, plan.executors, plan.rule_executors]
        for contract in plan.contracts:
            code = (
                contract.code.text if isinstance(contract.code, SoliditySource) else contract.code
            )
            parts += [contract.key, code, contract.arguments, contract.address]
    for action in actions.with_tools(case.actions):
        if isinstance(action, actions.Converse):
            parts += [action.dialog.script, action.tools, list(action.wake_ups)]
        elif isinstance(action, actions.Move):
            terms = {k: v for k, v in vars(action).items() if k not in _EXPECTATIONS}
            # A digest would let a weak secret be guessed.
            payload = terms.pop("payload", {}).items()
            parts += [terms, sorted(str(e) for e in payload if not e[0].startswith(SECRET_PREFIX))]
    return text_hash(mask(repr(parts)))[:8].hex()


def subject(action: actions.Action) -> str:
    match action:
        case actions.StartSession():
            return f"start {action.session}"
        case actions.WaitForStep():
            turn = f" #{action.occurrence}" if action.occurrence > 1 else ""
            return f"wait for {action.session}: {action.step_id}{turn} {action.status}"
        case actions.WakeUp():
            caller = f" by {action.caller}" if action.caller else ""
            return f"wake {action.session}: {action.step_id}{caller}"
        case actions.HandOver():
            return f"backend wakes {action.session}: {action.step_id}"
        case actions.Converse():
            return "talk"
        case actions.KillSession():
            return f"kill {action.session}"
        case actions.AdvanceTime():
            return f"advance {action.seconds} s"
        case actions.SendTransaction():
            return f"send {_call(action)} by {action.sender}"
        case actions.AssertSession():
            return f"assert {action.session}"
        case actions.AssertState():
            return _call(action) if action.function else f"balance of {_short(action.to)}"
        case actions.AssertEvents():
            return f"event {_short(action.emitter)}.{action.event.partition('(')[0].split()[-1]}"
        case actions.AssertRequests():
            return f"request {action.method} {action.host}{action.path}"


def _call(action: actions.SendTransaction | actions.AssertState) -> str:
    if not action.function:
        return f"coins to {_short(action.to)}"
    arguments = ", ".join(_short(to_text(argument)) for argument in action.arguments)
    return f"{_short(action.to)}.{action.function.partition('(')[0]}({arguments})"


def _short(reference: str) -> str:
    return reference.partition(":")[2].rstrip("}") if reference.startswith("$") else reference

"""Inputs of a test that nothing would read. A plain typo is an error, and the rest are notes."""

from collections.abc import Iterator
from functools import lru_cache

from xgr_suite.errors import misspelt
from xgr_suite.formats import actions
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.mocks import Route
from xgr_suite.formats.rule_facts import Endpoint, endpoints_of, rules_of


def refuse_slips(case: ChainCase, bundles: dict[str, Bundle]) -> None:
    """A misspelt input lets a test of the unhappy path pass. `bundles` are by session."""
    for action in actions.with_tools(case.actions):
        if isinstance(action, actions.StartSession | actions.WakeUp):
            step_id, keys = action.step_id, tuple(action.payload)
            if slip := _misspelt_input(bundles[action.session], step_id, keys):
                problem = f"{step_id} has no input {slip[0]!r}"
                raise action.place.find(slip[0]).error(problem, f"Did you mean {slip[1]!r}?")
    for index, route, unanswered in _idle_mocks(case):
        for endpoint in (endpoint for endpoint in unanswered if _is_near(route, endpoint)):
            place = list(case.place.at("mocks").each())[index]
            remedy = f"Did you mean {endpoint.route(bool(route.host))!r}?"
            raise place.error(f"no rule calls {_name(route)}", remedy)


def leftovers(case: ChainCase) -> Iterator[str]:
    """Notes on what the case holds and does not use."""
    for _, route, _ in _idle_mocks(case):
        yield f"no rule calls {_name(route)}, so its mock is not used"
    expectations = [a.expect for a in case.actions if isinstance(a, actions.AssertSession)]
    for expect in (*expectations, *(plan.expect for plan in case.plans.values())):
        # A form keeps what was filled in before its step was marked as absent.
        for step in (s for s in expect.steps if not s.exist and (s.needs_end or s.status)):
            yield f"{step.name} is expected to be absent, so its other checks are not used"


@lru_cache(maxsize=1024)
def _misspelt_input(bundle: Bundle, step_id: str, keys: tuple[str, ...]) -> tuple[str, str] | None:
    """A key that no step takes, and the input that it leaves without a value."""
    rules = rules_of(bundle)
    lacking = [n for n in rules[step_id].payload if n not in keys] if step_id in rules else []
    for key in keys if lacking else ():
        if key.startswith("_") or any(key in rule.payload for rule in rules.values()):
            continue
        by_case = (name for name in lacking if name.lower() == key.lower())
        if meant := next(by_case, "") or misspelt(key, lacking):
            return key, meant
    return None


def _idle_mocks(case: ChainCase) -> Iterator[tuple[int, Route, list[Endpoint]]]:
    """The scenario's own mocks that no rule can call, with the calls that none of them answers."""
    written = case.place.data.get("mocks") if isinstance(case.place.data, dict) else None
    if not isinstance(written, dict) or not written:
        return
    if (endpoints := endpoints_of([plan.bundle for plan in case.plans.values()])) is None:
        return
    own = case.mocks[-len(written) :]  # those of mock files come first
    for index, route in enumerate(own):
        if not any(_answers(route, endpoint) for endpoint in endpoints):
            yield index, route, [e for e in endpoints if not any(_answers(r, e) for r in own)]


def _answers(route: Route, endpoint: Endpoint) -> bool:
    return endpoint.may_be(route.method, route.host, route.path)


def _is_near(route: Route, endpoint: Endpoint) -> bool:
    """Whether only the method is wrong, or one slip in the host or the path."""
    has_host, has_path = endpoint.has_host(route.host), endpoint.has_path(route.path)
    if route.method != endpoint.call.method:
        return has_host and has_path
    if has_host:
        return bool(misspelt(route.path, [endpoint.path]))
    return has_path and bool(misspelt(route.host, [endpoint.host]))


def _name(route: Route) -> str:
    return f"{route.method} {route.host}{route.path}"

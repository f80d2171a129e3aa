"""Before anything is sent to a remote network: what would be sent, and what it would cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from xgr_suite.chain.creations import Rehearsal
from xgr_suite.chain.remote import RemoteNetwork
from xgr_suite.errors import ChainError, XgrSuiteError
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase, Plan, Schedule
from xgr_suite.records import Json
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.secrets import Masker, secrets_in
from xgr_suite.xdala.estimates import estimate_branch
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.payload import WAKE_UP_KEY
from xgr_suite.xdala.values import coins, compact_json, span

_TRANSACTION_GAS = 100_000  # for a scenario's own transaction, whose target may not exist yet


@dataclass(frozen=True, slots=True)
class PlannedStart:
    case: str
    session: str
    starter: str
    step_id: str
    payload: Json
    allow_list: Json
    max_total_gas: int
    makes_calls: bool


@dataclass
class Preview:
    runner: ChainRunner
    network: RemoteNetwork
    gas_price: int
    deployments: list[str] = field(default_factory=list)
    starts: list[PlannedStart] = field(default_factory=list)
    costs: Counter[str] = field(default_factory=Counter)
    """Wei by alias, if every step runs once. Loops and the value of inner calls come on top."""
    balances: dict[str, int] = field(default_factory=dict)
    left_out: dict[int, CaseResult] = field(default_factory=dict)
    """The results of the cases that will not be run, by the `id()` of the case."""

    def require_funds(self) -> None:
        for alias, cost in self.costs.items():
            if cost > self.balances[alias] and not self.runner.target.is_local:
                raise ChainError(
                    f"{alias} has {coins(self.balances[alias])} but needs about {coins(cost)}; "
                    "nothing was sent",
                    remedy=f"Fund {self.runner.signers.addresses[alias]}.",
                )


def preview(runner: ChainRunner, cases: Sequence[ChainCase]) -> Preview:
    network = runner.network
    assert isinstance(network, RemoteNetwork) and runner.reuse
    rehearsal = Rehearsal(network)
    reuse = replace(runner.reuse, records=runner.reuse.records.draft(), rehearsal=rehearsal)
    result = Preview(runner, network, network.gas_price())
    for case in cases:
        need = "" if network.is_ours or not case.actions else _local_need(case, runner)
        if need:
            skipped = result.left_out[id(case)] = blank_result(case)
            skipped.status, skipped.notes = (
                "skipped",
                [f"{need}, which {runner.target.name} cannot do"],
            )
            continue
        book = runner.address_book(case)
        try:
            runner.require_consent(case, book)
            book.add_deployment(
                case, runner.deployer(case, book, reuse).deploy(case.plans.values())
            )
        except ChainError:
            raise
        except XgrSuiteError as error:
            result.left_out[id(case)] = blank_result(case, Problem.of(error, str(case.place)))
            continue
        for action in case.actions:
            if isinstance(action, actions.StartSession):
                result.starts.append(_start(case, action, book, runner.secrets(case)))
                result.costs[action.starter] += _session_cost(case, action, result.gas_price)
            elif isinstance(action, actions.SendTransaction):
                result.costs[action.sender] += action.value + _TRANSACTION_GAS * result.gas_price
    for what, transaction, gas in rehearsal.planned:
        result.deployments.append(what)
        result.costs[transaction.sender.alias] += gas * result.gas_price
    result.balances = {a: network.balance(runner.signers.addresses[a]) for a in result.costs}
    return result


def described(preview: Preview) -> list[str]:
    """What a user is shown before agreeing."""
    target, addresses = preview.runner.target, preview.runner.signers.addresses
    lines = [f"Network: {target.name} (chain {target.chain_id}), {preview.gas_price / 1e9:g} gwei"]
    lines.append(f"To deploy: {', '.join(preview.deployments) or 'nothing'}")
    for start in preview.starts:
        lines += [
            f"Start {start.session} at {start.step_id}, for: {start.case}",
            f"  starter:    {start.starter}, {addresses[start.starter]}",
            f"  payload:    {compact_json(start.payload)}",
            f"  allow list: {compact_json(start.allow_list) if start.allow_list else 'owner only'}",
            f"  gas cap:    {start.max_total_gas or 'none'}",
        ]
        if start.makes_calls:
            lines.append("  Its steps call contracts or pay coins in the starter's name.")
    for result in preview.left_out.values():
        why = result.error.message if result.error else "; ".join(result.notes)
        lines.append(f"Not run: {result.title}: {why}")
    once = ", if each step runs once and without what its calls pay" if preview.starts else ""
    lines.append(f"Cost: about {coins(sum(preview.costs.values()))}{once}")
    for alias, cost in preview.costs.items():
        lines.append(f"  {alias}: {coins(cost)} of its {coins(preview.balances[alias])}")
    return lines


def _local_need(case: ChainCase, runner: ChainRunner) -> str:
    """What the case needs that only our own devnet has."""
    if case.schedule != Schedule():
        return "it needs its schedule to be kept"
    book = runner.address_book(case)
    urls = [book.resolve(url) for plan in case.plans.values() for url in plan.bundle.api_urls]
    routes = [*runner.surroundings.mocks, *case.mocks]
    if any(_may_reach(url, route.host, route.path) for url in urls for route in routes):
        return "it needs mocks to be served"
    for action in case.actions:
        if isinstance(action, actions.AdvanceTime):
            return "it needs time to be skipped"
        if isinstance(action, actions.AssertRequests):
            return "it needs the requests of rules to be shown"
        if isinstance(action, actions.WaitForStep):
            seconds = action.timeout_ms / 1000
            if seconds > runner.target.settings.timeout:
                return f"it needs a wait of {span(seconds)} to be skipped"
    if case.forbid:
        return "it needs the reasons for which steps fail to be shown"
    return "it needs something to be made unreachable" if case.unreachable else ""


def _may_reach(url_template: str, host: str, path: str) -> bool:
    if "[" in (address := url_template.partition("?")[0]):
        return True
    url = urlsplit(address)
    return path == (url.path or "/") and host in ("", url.hostname)


def _start(
    case: ChainCase, action: actions.StartSession, book: AddressBook, secrets: list[str]
) -> PlannedStart:
    payload = book.resolve(action.payload, action.plan)
    payload = Masker([*secrets_in(payload), *secrets]).value(payload)
    allow_list = payload.pop(WAKE_UP_KEY, {})
    rules = case.plans[action.plan].bundle.rules.values()
    return PlannedStart(
        case.title,
        action.session,
        action.starter,
        action.step_id,
        payload,
        allow_list,
        action.max_total_gas,
        makes_calls=any('"execution":{' in compact_json(rule) for rule in rules),
    )


def _session_cost(case: ChainCase, action: actions.StartSession, gas_price: int) -> int:
    plan = case.plans[action.plan]
    steps = plan.bundle.graph.reachable_from(action.step_id)
    return sum(_step_cost(plan, step_id, gas_price) for step_id in steps)


def _step_cost(plan: Plan, step_id: str, gas_price: int) -> int:
    alias, step = plan.bundle.step_rules[step_id], plan.bundle.graph.structure[step_id]
    text, encrypted = compact_json(plan.bundle.rules.get(alias, {})), alias in plan.encrypted_rules
    try:
        branches = [
            estimate_branch(text, valid, encrypted=encrypted, spawns=len(step.edges(valid).spawns))
            for valid in (True, False)
        ]
    except HardError:
        return 0  # it will abort, and that sends nothing
    return max(branch.total * gas_price + branch.grant_fee for branch in branches)

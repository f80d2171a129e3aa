"""Where a project, a case and a result can hold secrets, and a result with those masked."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.conversation_expectations import Dialog
from xgr_suite.checks.evidence import ChainEvidence
from xgr_suite.checks.expectations import Assertion
from xgr_suite.formats import actions, references
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import Case, ChainCase, ConversationCase
from xgr_suite.formats.mocks import Route
from xgr_suite.formats.sheets_tools import StubTool
from xgr_suite.results.model import CaseResult
from xgr_suite.secrets import Masker, secrets_in, secrets_in_request
from xgr_suite.settings import AgentProfile, Settings

# A shorter secret may be an ordinary word or number in a case that has nothing to do with it.
_UNMISTAKABLE_CHARS = 8
_PASSWORD_VARIABLES = ("XGR_SUITE_PASSWORD", "XGR_SUITE_NEW_PASSWORD")


def secrets_of_profile(profile: AgentProfile) -> Iterator[str]:
    yield os.environ.get(profile.key_env, "").strip()
    yield from secrets_in_request(profile.url, profile.headers, profile.body)
    yield from secrets_in([profile.token_url, profile.parameters, profile.instructions])


def secrets_of_project(settings: Settings) -> Iterator[str]:
    yield from (os.environ.get(name, "") for name in _PASSWORD_VARIABLES)
    yield from secrets_in([settings.variables, list(settings.rpcs.values())])
    for network in settings.networks.values():
        yield from secrets_in([network.rpc_url, network.explorer_url, network.variables])
    for profile in settings.agents.values():
        yield from secrets_of_profile(profile)


def secrets_of_case(case: Case, variables: Mapping[str, str]) -> Iterator[str]:
    """Those that its files spell out, or take from `variables`."""
    if isinstance(case, ConversationCase):
        yield from _of_dialog(case.dialog, case.sandbox or ())
    if not isinstance(case, ChainCase):
        return
    meanings = {references.variable(k): v for k, v in (case.variables | dict(variables)).items()}

    def filled(value: Any) -> Any:
        def fill(text: str) -> str:
            return references.fill(text, lambda name: meanings.get(name, name))

        return references.map_strings(value, fill) if meanings else value

    yield from secrets_in(case.variables)
    yield from secrets_of_routes(case.mocks)
    for plan in case.plans.values():
        calls, defaults = _secret_places(plan.bundle)
        yield from secrets_in(filled([defaults, plan.payload]))
        yield from (secret for call in calls for secret in secrets_in_request(*filled(call)))
    for action in actions.with_tools([*case.actions, *case.invariant_looks]):
        match action:
            case actions.StartSession() | actions.WakeUp():
                yield from secrets_in(filled(action.payload))
            case actions.HandOver():
                yield from secrets_in(filled([action.webhook, action.command]))
            case actions.Converse():
                yield from _of_dialog(references.map_strings(action.dialog, filled), action.tools)
            case actions.AssertRequests():
                yield from secrets_in(filled(_expected(action.where)))
            case actions.AssertSession():
                asked = (one for step in action.expect.steps for one in step.assertions)
                yield from secrets_in(filled(_expected(asked)))


def secrets_of_routes(routes: Iterable[Route]) -> Iterator[str]:
    for reply in (reply for route in routes for reply in route.responses):
        yield from secrets_in_request("", reply.headers, [reply.body, reply.text])


@lru_cache(maxsize=256)
def _secret_places(bundle: Bundle) -> tuple[list[list[Any]], list[Any]]:
    """The URL, headers and body of each API call, and the values that rules give to names."""

    def part(holder: Any, key: str, kind: type) -> Any:
        value = holder.get(key) if isinstance(holder, dict) else None
        return value if isinstance(value, kind) else kind()

    calls, values = [], []
    for rule in bundle.rules.values():
        for call in part(rule, "apiCalls", list):
            shape = (("urlTemplate", str), ("headers", dict), ("bodyTemplate", str))
            calls.append([part(call, key, kind) for key, kind in shape])
        values.append({k: part(v, "default", str) for k, v in part(rule, "payload", dict).items()})
    return calls, [entry for entry in values if any(entry.values())]


def _of_dialog(dialog: Dialog, stubs: Sequence[StubTool]) -> Iterator[str]:
    yield from secrets_in([dialog.context, dialog.goal, [turn.user for turn in dialog.turns]])
    for _, expect in dialog.scopes():
        calls = (one for call in expect.tools for one in call.where)
        yield from secrets_in(_expected([*calls, *expect.json, *expect.trace, *expect.context]))
    for stub in stubs:
        yield from stub.secrets


def _expected(assertions: Iterable[Assertion]) -> list[Any]:
    return [{a.field.rpartition(".")[2]: a.value} for a in assertions if a.op in ("eq", "ne")]


def secrets_of_turns(turns: Iterable[Turn]) -> Iterator[str]:
    for turn in turns:
        yield from secrets_in([turn.user, turn.texts, turn.context, turn.trace, turn.error])
        for call in turn.tools or ():
            yield from secrets_in([call.arguments, call.error])
            # What `get_password` returns is one, though it stands under no name.
            yield from secrets_in(call.result, "" if isinstance(call.result, dict) else call.name)
        yield from secrets_in([[s.url, s.text] for s in turn.sources or ()])
        yield from secrets_in([option.value for option in turn.options])


def secrets_of_evidence(evidence: ChainEvidence) -> Iterator[str]:
    """Those that came up as the case ran, such as a token that an API or a tool handed out."""
    for step in (step for session in evidence.sessions for step in session.steps):
        yield from secrets_in([step.input, step.output, step.api_saves, step.contract_saves])
        for request in step.requests:
            yield from secrets_in_request(request.url, request.headers, request.body)
    if isinstance(evidence, CaseResult) and evidence.conversation:
        for attempt in evidence.conversation.attempts:
            yield from secrets_of_turns(attempt.turns)


@lru_cache(maxsize=256)
def masker_of(secrets: frozenset[str]) -> Masker:
    return Masker(secrets)


def masked(result: CaseResult, masker: Masker) -> CaseResult:
    graphs = {key: masker.record(graph) for key, graph in result.graphs.items()}
    if (clean := masker.record(result)) is not result:
        clean.is_masked = True
        talks = (r.conversation.attempts if r.conversation else [] for r in (result, clean))
        for before, after in zip(*talks, strict=True):
            if before.turns != after.turns:
                for ruling in after.rulings:  # a digest of the reply would give a weak secret away
                    ruling.question = ""
    clean.graphs = graphs
    return clean


def without_own_secrets(result: CaseResult, known: Iterable[str] = ()) -> CaseResult:
    """With `known` masked, and whatever the result's own evidence shows to be secret."""
    return masked(result, masker_of(frozenset([*known, *secrets_of_evidence(result)])))


def masker_of_run(cases: Iterable[Case], settings: Settings) -> Masker:
    """For every result of a run, since an agent may tell one row the secret of another."""
    secrets = set(secrets_of_project(settings))
    for case in cases:
        secrets.update(secrets_of_case(case, settings.variables))
    return Masker(secret for secret in secrets if len(secret) >= _UNMISTAKABLE_CHARS)


def hide_in_names(cases: Sequence[Case], settings: Settings) -> Masker:
    """Masks titles and ids, which are listed before a case has run. Gives the run's masker."""
    masker = masker_of_run(cases, settings)
    for case in cases if masker else ():
        case.title = masker.text(case.title)
        if (name := masker.text(case.id)) != case.id:
            case.id = f"{name} #{case.number}"
    return masker

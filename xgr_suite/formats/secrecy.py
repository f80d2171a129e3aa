"""Where a project and its tests can hold secrets, and keeping those out of names and errors."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from xgr_suite.checks.conversation_expectations import Dialog
from xgr_suite.checks.expectations import Assertion
from xgr_suite.errors import BadInputError
from xgr_suite.files import read_text
from xgr_suite.formats import actions, references
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase, ConversationCase
from xgr_suite.formats.documents import read_document
from xgr_suite.formats.mocks import Route
from xgr_suite.formats.sheets_tools import StubTool
from xgr_suite.formats.tables import TABLE_SUFFIXES, Table, read_tables
from xgr_suite.secrets import Masker, masker_of, secrets_in, secrets_in_request
from xgr_suite.settings import AgentProfile, Settings

# A shorter secret may be an ordinary word or number in a case that has nothing to do with it.
UNMISTAKABLE_CHARS = 8
_PASSWORD_VARIABLES = ("XGR_SUITE_PASSWORD", "XGR_SUITE_NEW_PASSWORD")


def secrets_of_profile(profile: AgentProfile) -> Iterator[str]:
    yield os.environ.get(profile.key_env, "").strip()
    yield from secrets_in_request(profile.url, profile.headers, profile.body)
    # A service may call its key anything, as Azure Functions does with `code`.
    for _, value in parse_qsl(profile.url.partition("?")[2]):
        yield from secrets_in(value, "key") if len(value) > 2 * UNMISTAKABLE_CHARS else ()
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
        calls = [one for call in expect.tools for one in call.where]
        if asked := [*calls, *expect.json, *expect.trace, *expect.context]:
            yield from secrets_in(_expected(asked))
    for stub in stubs:
        yield from stub.secrets


def _expected(assertions: Iterable[Assertion]) -> list[Any]:
    return [{a.field.rpartition(".")[2]: a.value} for a in assertions if a.op in ("eq", "ne")]


def secrets_of_tables(tables: Iterable[Table]) -> Iterator[str]:
    for table in tables:
        for row in table.rows:
            for header, cell in zip(table.headers, row.cells, strict=False):
                yield from secrets_in(str(cell), header)


def _secrets_of_file(path: Path) -> frozenset[str]:
    """For a file with a mistake, whose cases cannot say where their secrets are."""
    found: set[str] = set()
    with suppress(BadInputError):
        if path.suffix.lower() in TABLE_SUFFIXES:
            found.update(secrets_of_tables(read_tables(path, lambda _: False)))
        else:
            found.update(secrets_in(read_text(path)))
            data = read_document(path).data
            found.update(secrets_in(data))
            for key in ("cases", "conversations"):
                if isinstance(data, dict) and isinstance(name := data.get(key), str):
                    table = path.parent / name.replace("\0", "")
                    found |= (
                        _secrets_of_file(table) if table.suffix.lower() in TABLE_SUFFIXES else set()
                    )
    return frozenset(found)


def masker_of_run(cases: Iterable[Case], settings: Settings) -> Masker:
    """For every result of a run, since an agent may tell one row the secret of another."""
    secrets = {*secrets_of_project(settings), *(s for case in cases for s in case.secrets)}
    return masker_of(frozenset(s for s in secrets if len(s) >= UNMISTAKABLE_CHARS))


def note_secrets(cases: Sequence[Case], settings: Settings) -> None:
    """Gives each case its secrets, and masks those in all that is shown of it before it runs."""
    of_file = cache(_secrets_of_file)
    for case in cases:
        is_unread = isinstance(case, BrokenCase) or not getattr(case, "is_on", True)
        own = of_file(case.file) if is_unread else secrets_of_case(case, settings.variables)
        case.secrets = case.secrets.union(own)
    shared = masker_of_run(cases, settings)
    for case in (case for case in cases if shared or case.secrets):
        for mask in (masker_of(case.secrets).text, shared.text):
            case.title = mask(case.title)
            if (name := mask(case.id)) != case.id:
                case.id = f"{name} #{case.number}"
            if isinstance(case, BrokenCase):
                error = case.error
                error.message, error.place = mask(error.message), mask(error.place)
                error.remedy, error.args = mask(error.remedy), (error.message,)

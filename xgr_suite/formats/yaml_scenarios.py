"""Our own scenario files: what to deploy, and one case for each row of their table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from xgr_suite.files import read_text
from xgr_suite.formats import references
from xgr_suite.formats import yaml_schema as schema
from xgr_suite.formats.artifacts import parse_artifact, shipped_artifact
from xgr_suite.formats.bundles import Bundle, assemble, pick_bundle
from xgr_suite.formats.case_tables import read_rows
from xgr_suite.formats.cases import (
    DEFAULT_ALIAS,
    Artifact,
    ChainCase,
    Plan,
    SetupContract,
    SoliditySource,
)
from xgr_suite.formats.documents import Place, Repeats, read_document
from xgr_suite.formats.mocks import Reply, Route, read_routes
from xgr_suite.formats.names import ANYONE
from xgr_suite.formats.yaml_blanks import refuse_blanks
from xgr_suite.formats.yaml_invariants import add_search_terms, read_schedule
from xgr_suite.formats.yaml_names import Names
from xgr_suite.formats.yaml_steps import read_action, route_of
from xgr_suite.formats.yaml_talks import read_talk
from xgr_suite.records import Json
from xgr_suite.secrets import refuse_keys
from xgr_suite.settings import Settings
from xgr_suite.xdala.values import is_address, to_text


def scenario_entries(
    document: Place, settings: Settings
) -> list[tuple[str, Callable[[], ChainCase]]]:
    """A title and a reader for each case, so that one bad row does not take the others with it."""
    file = document.parse(schema.ScenarioFile)
    actors = file.actors or [DEFAULT_ALIAS]
    refuse_keys(actors, document.at("actors"))
    for step in document.at("steps").each():
        if "talk" not in step.data:
            refuse_blanks(step)
    bundles = {key: _bundle(key, document.at("bundles", key)) for key in file.bundles}
    names = _names(document, file, actors, bundles, settings)
    contracts = [
        _contract(key, names.filled(document.at("contracts", key)), actors, names)
        for key in file.contracts
    ]
    plans = {
        key: _plan(key, document.at("bundles", key), bundle, actors, contracts)
        for key, bundle in bundles.items()
    }
    shared = [
        route
        for index in range(len(file.mock_files))
        for route in read_routes(_beside(document.at("mockFiles", index)))
    ]
    for index in [n for n, step in enumerate(file.steps) if "talk" in step][1:]:
        remedy = "Add these turns to the first `talk` step, or write another scenario."
        raise document.at("steps", index).error("a scenario holds one conversation", remedy)
    started = [step.get("as") or step["start"] for step in file.steps if "start" in step]
    scenario = _Scenario(
        document, file, actors, plans, shared, names.with_sessions(map(str, started)), settings
    )
    rows = [{}] if file.cases is None else read_rows(document, scenario.names)
    titles = [scenario.title(row, number) for number, row in enumerate(rows, 1)]
    return [(t, partial(scenario.case, t, row)) for t, row in zip(titles, rows, strict=True)]


@dataclass(frozen=True)
class _Scenario:
    document: Place
    file: schema.ScenarioFile
    actors: list[str]
    plans: dict[str, Plan]
    shared_mocks: list[Route]
    names: Names
    settings: Settings
    repeats: Repeats = field(default_factory=Repeats)

    def title(self, row: Json, number: int) -> str:
        title = self.file.title or self.document.file.stem
        if self.file.cases is None:
            return title
        filled = to_text(self.names.with_row(row).fill(title, self.document.at("title")))
        return filled if filled != title else f"{title} [{to_text(row.get('case') or number)}]"

    def case(self, title: str, row: Json) -> ChainCase:
        names, document = self.names.with_row(row), self.document
        mocks = names.filled(document.at("mocks")).each() if self.file.mocks else ()
        steps = names.filled(document.at("steps")).each()
        read = partial(read_action, plans=self.plans, names=names)
        case = ChainCase(
            id=self.file.id if self.file.cases is None else "",
            title=title,
            file=document.file,
            place=document,
            plans=self.plans,
            actors=self.actors,
            actions=[
                read_talk(step, self.settings)
                if "talk" in step.data
                else self.repeats.read(step.path, step, read)
                for step in steps
            ],
            mocks=[*self.shared_mocks, *_routes(mocks)],
            unreachable=self.file.unreachable,
            variables=self.file.variables,
            forbid=self.file.forbid,
        )
        case.schedule = read_schedule(case, self.file.schedule)
        add_search_terms(case, self.file, document, names)
        return case


def _beside(place: Place) -> Path:
    """The file that this value names, relative to the scenario."""
    path = place.file.parent / str(place.data).replace("\\", "/")
    if not path.is_file():
        raise place.error(f"there is no file {path}", "Paths start from the scenario's folder.")
    return path


def _document(place: Place) -> Place:
    return read_document(_beside(place)) if isinstance(place.data, str) else place


def _names(
    document: Place,
    file: schema.ScenarioFile,
    actors: list[str],
    bundles: dict[str, Bundle],
    settings: Settings,
) -> Names:
    for key in file.contracts.keys() & actors:
        raise document.at("contracts", key).error("an actor has this name too", "Rename one.")
    meanings = {name: references.variable(name) for name in (*settings.variables, *file.variables)}
    meanings |= {alias: references.actor(alias) for alias in actors}
    meanings |= {key: references.setup(key) for key in file.contracts}
    for key, bundle in bundles.items():
        for alias in filter(None, (*bundle.rules, bundle.alias)):
            meanings[f"{key}.{alias}"] = references.contract(key, alias)
    return Names(meanings)


def _bundle(key: str, place: Place) -> Bundle:
    if isinstance(place.data, str):
        return pick_bundle(_document(place), key, place)
    entry = place.parse(schema.BundleEntry)
    if bool(entry.file) == bool(entry.orchestration):
        raise place.error(
            "this does not say which bundle", "Give either `file` or `orchestration`."
        )
    if entry.file:
        return pick_bundle(_document(place.at("file")), entry.bundle_id or key, place)
    rules = {alias: _document(place.at("rules", alias)) for alias in entry.rules}
    return assemble(entry.bundle_id or key, _document(place.at("orchestration")), rules)


def _plan(
    key: str, place: Place, bundle: Bundle, actors: list[str], contracts: list[SetupContract]
) -> Plan:
    entry = schema.BundleEntry() if isinstance(place.data, str) else place.parse(schema.BundleEntry)
    owner = entry.owner or actors[0]
    executors = [*entry.executors, *entry.orchestration_executors]
    for name in (owner, *executors, *(n for names in entry.rule_executors.values() for n in names)):
        if name not in (*actors, ANYONE) and not is_address(name):
            refuse_keys([name], place)
            raise place.unknown("actor", name, actors)
    rule_executors = {alias: list(entry.executors) for alias in bundle.rules}
    for alias, names in entry.rule_executors.items():
        rule_executors[alias] = [*entry.executors, *names]
    return Plan(
        key=key,
        place=place,
        bundle=bundle,
        owner=owner,
        starter=owner,
        step_id=bundle.graph.entry,
        executors=executors,
        rule_executors=rule_executors,
        contracts=contracts,
        encrypted_rules=entry.encrypt,
    )


def _contract(key: str, place: Place, actors: list[str], names: Names) -> SetupContract:
    if isinstance(text := place.data, str):
        kind = "address" if is_address(text) else "source" if text.endswith(".sol") else "artifact"
        place = replace(place, data={"erc20": {}} if text == "erc20" else {kind: text})
    entry = place.parse(schema.ContractEntry)
    if entry.by and entry.by not in actors:
        refuse_keys([entry.by], place)
        raise place.unknown("actor", entry.by, actors)
    if entry.address and not is_address(entry.address):
        raise place.at("address").error("this is not an address", "Give 0x and 40 hex digits.")
    code: SoliditySource | Artifact | None = None
    arguments = entry.args
    if entry.source:
        path = _beside(place.at("source"))
        code = SoliditySource(path, read_text(path), entry.name)
    elif entry.code:
        code = SoliditySource(place.file.parent / f"{key}.sol", entry.code, entry.name)
    elif entry.artifact:
        code = parse_artifact(_document(place.at("artifact")))
    elif token := entry.erc20:
        code = shipped_artifact("TestToken")
        holders = [names.address(holder, place) for holder in token.balances]
        arguments = [token.symbol, token.decimals, holders, list(token.balances.values())]
    elif not entry.address:
        raise place.error(
            "this names no contract", "Give `source`, `artifact`, `erc20` or `address`."
        )
    deployer, always = entry.by or actors[0], entry.always and not entry.address
    return SetupContract(key, place, code, deployer, arguments, entry.address.lower(), always)


def _routes(mocks: Iterable[Place]) -> list[Route]:
    routes: dict[object, Route] = {}
    for place in mocks:
        route = _route(place)
        if routes.setdefault(route.key, route) is not route:
            remedy = "List the replies under one of them, to be given in turn."
            raise place.error("another mock has the same route", remedy)
    return list(routes.values())


def _route(place: Place) -> Route:
    method, host, path = route_of(str(place.path[-1]), place)
    places = list(place.each()) if isinstance(place.data, list) else [place]
    if not places:
        raise place.error("this mock has no reply", "Give one, as in {body: {ok: true}}.")
    replies = [
        Reply(**reply.model_dump(exclude={"delay"}), delay_ms=reply.delay)
        for reply in (entry.parse(schema.MockReply) for entry in places)
    ]
    return Route(method=method, host=host, path=path, mode="sequential", responses=replies)

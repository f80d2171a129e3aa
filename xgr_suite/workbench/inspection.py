"""What the editor shows beside a file: its faults, its graphs, and the names to pick from."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from xgr_suite import api
from xgr_suite.authoring.loading import bundles_in
from xgr_suite.authoring.outline import Outline
from xgr_suite.authoring.starters import Starter
from xgr_suite.checks.evidence import Graph
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats.bundles import Bundle, is_bundle, pick_bundle, read_bundles
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.names import all_aliases
from xgr_suite.records import Json, Record, dotted
from xgr_suite.results.html.page import drawn_graph
from xgr_suite.results.model import Problem
from xgr_suite.runner.recording import graph_of
from xgr_suite.settings import SETTINGS_FILE, Settings
from xgr_suite.workbench import folder
from xgr_suite.workbench.catalogue import kind_of
from xgr_suite.workbench.profiles import check_settings
from xgr_suite.workbench.typed_values import spelt
from xgr_suite.workbench.veil import Veil
from xgr_suite.xdala.rule import Rule


class Fault(Record):
    level: str
    message: str
    place: str = ""
    remedy: str = ""

    @classmethod
    def of(cls, error: XgrSuiteError) -> "Fault":
        return cls(level="error", **dict(Problem.of(error)))


class Inspection(Record):
    faults: list[Fault] = []
    bundles: dict[str, Json] = {}
    """By the name that a scenario gives each, or by the place of an export's plan."""
    aliases: list[str] = []


def faults(paths: list[Path], settings: Settings) -> list[Fault]:
    try:
        found = api.validate(*paths, settings=settings).findings
    except XgrSuiteError as error:
        return [Fault.of(error)]
    return [
        Fault(level=f.level, message=f.message, place=str(f.place), remedy=f.remedy) for f in found
    ]


def inspect(file: Path, text: str) -> Inspection:
    veil, found = Veil(folder.text_of(file)), Inspection()
    try:
        text = veil.restore(text)
        if file == Path(SETTINGS_FILE):
            check_settings(text)
            return found
        settings = folder.project_settings()
        with folder.draft_of(file, text) as draft:
            found = _processes(draft, settings)
            found.faults = faults([draft], settings)
    except XgrSuiteError as error:
        found.faults = [Fault.of(error)]
    for fault in found.faults:
        for name, words in fault:
            setattr(fault, name, veil.mask(folder.DRAFT_NAME.sub(lambda _: file.name, words)))
    return found


def _processes(path: Path, settings: Settings) -> Inspection:
    cases = [case for case in load_cases([path], settings) if isinstance(case, ChainCase)]
    bundles = {key: plan.bundle for case in cases for key, plan in case.plans.items()}
    if not cases or path.suffix.lower() == ".json":
        bundles = dict(_bundles_despite_faults(path, settings))
    return Inspection(
        bundles={key: _described(bundle) for key, bundle in bundles.items()},
        aliases=list(dict.fromkeys(alias for case in cases for alias in all_aliases(case))),
    )


def _bundles_despite_faults(path: Path, settings: Settings) -> Iterator[tuple[str, Bundle]]:
    """Pick-lists are needed most while a test is still wrong."""
    with suppress(XgrSuiteError, OSError, ValueError):  # the faults will say what is wrong
        document = read_document(path)
        if is_bundle(document.data):
            yield from ((bundle.id, bundle) for bundle in read_bundles(document))
        elif kind_of(document.data) == "export":
            yield from _embedded(document, {})
        elif isinstance((named := document.at("bundles")).data, dict) and named.path:
            for key, entry in named.data.items():
                entry = entry if isinstance(entry, dict) else {"file": entry}
                held = bundles_in(path.parent / str(entry.get("file")), settings)
                fitting = (one for one in held if one.id == entry.get("bundleId", key))
                yield key, next(fitting, held[0])


def _embedded(place: Place, seen: dict[str, Bundle]) -> Iterator[tuple[str, Bundle]]:
    """The bundle of each plan in an export, by the plan's place."""
    source = place.at("source").data if isinstance(place.data, dict) else None
    if isinstance(source, dict) and "source" in place.data and "rawBundleJson" in source:
        bundle_id, raw = str(source.get("bundleId") or ""), place.at("source", "rawBundleJson")
        if (key := f"{bundle_id} {raw.data}") not in seen:
            seen[key] = pick_bundle(raw.embedded(), bundle_id, place)
        yield dotted(place.path), seen[key]
    else:
        for part in place.each():
            yield from _embedded(part, seen)


def graph_view(key: str, graph: Graph) -> Json:
    steps = {
        step_id: {"rule": step.rule, "rules": [rule.expression for rule in step.rules]}
        for step_id, step in graph.steps.items()
    }
    return {"id": graph.bundle_id, "graph": key, "drawing": drawn_graph(graph), "steps": steps}


def _described(bundle: Bundle) -> Json:
    outline, view = Outline(bundle), graph_view(*graph_of(bundle))
    for step_id, step in view["steps"].items():
        rule = outline.rules.get(step_id, Rule())
        inputs = rule.payload.items()
        step |= {
            "inputs": {name: field.type for name, field in inputs},
            "defaults": {name: spelt(field.default) for name, field in inputs if field.has_default},
            "required": outline.required(step_id),
            "api": sorted(rule.api_keys),
            "read": sorted(rule.read_keys),
            "output": sorted({*rule.on_valid.payload, *rule.on_invalid.payload}),
            "waits": step_id in outline.waiting,
        }
    routes = list(dict.fromkeys(Starter(outline, outline.entry).routes()))
    return view | {"entry": outline.entry, "rules": list(bundle.rules), "routes": routes}

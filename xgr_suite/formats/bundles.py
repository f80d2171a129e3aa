"""Bundles: one orchestration and its rules, with each step tied to a rule by alias."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic import Field

from xgr_suite.formats.documents import Place
from xgr_suite.formats.references import references_in
from xgr_suite.records import Json, LenientRecord
from xgr_suite.xdala.abi import text_hash
from xgr_suite.xdala.orchestration import Orchestration
from xgr_suite.xdala.values import compact_json, is_address

BUNDLE_FORMAT = "xgr-multi-bundle@1"
_BUNDLE_KEYS = {"meta", "bundleId", "address", "id", "name", "contractId"}
_ALIAS_FORMS = re.compile(r"cm:xrc137:(.+)|cm:(.+)|\$\{addr:(.+)\}|\{\{(.+)\}\}|<(.+)>|(.+)")


@dataclass(frozen=True, eq=False)
class Bundle:
    id: str
    graph: Orchestration
    rules: dict[str, Json]
    """Rule documents by alias, without the bundle's own keys."""
    step_rules: dict[str, str]
    """For each step, an alias in `rules`, else an address or a setup contract's reference."""
    place: Place
    rule_places: dict[str, Place]
    alias: str = ""
    """The orchestration's alias."""
    exported: dict[str, str] = field(default_factory=dict)
    """Aliases by the lower-case address that they had where the file was exported."""
    document: Place | None = None
    """The whole multi-bundle that holds it, unless it was assembled from separate documents."""

    @cached_property
    def fingerprint(self) -> str:
        parts = [self.id, self.graph.normal_text(self.step_rules), self.rules, self.exported]
        return text_hash(compact_json([*parts, self.alias])).hex()

    @cached_property
    def references(self) -> set[str]:
        return set(references_in([self.rules, self.step_rules]))

    @cached_property
    def encrypts_logs(self) -> bool:
        return '"encryptLogs":true' in compact_json(self.rules)

    @cached_property
    def api_urls(self) -> list[str]:
        lists = [rule.get("apiCalls") for rule in self.rules.values()]
        calls = [call for listed in lists if isinstance(listed, list) for call in listed]
        return [str(call.get("urlTemplate")) for call in calls if isinstance(call, dict)]


class _Meta(LenientRecord):
    type: str = ""
    alias: str = ""
    deployed_address: str = ""


class _Item(LenientRecord):
    meta: _Meta = Field(default_factory=_Meta)
    id: str = ""
    name: str = ""
    address: str = ""


class _BundleEntry(LenientRecord):
    bundle_id: str = ""
    items: list[Json]


class _MultiBundle(LenientRecord):
    bundles: list[_BundleEntry] = Field(min_length=1)


def rule_document(item: Json) -> Json:
    return {key: value for key, value in item.items() if key not in _BUNDLE_KEYS}


def is_bundle(data: object) -> bool:
    return isinstance(data, dict) and data.get("format") == BUNDLE_FORMAT


def read_bundles(document: Place) -> list[Bundle]:
    document.parse(_MultiBundle)
    return [_bundle(entry, document) for entry in document.at("bundles").each()]


def pick_bundle(document: Place, bundle_id: str, asked_at: Place) -> Bundle:
    ids = [entry.bundle_id for entry in document.parse(_MultiBundle).bundles]
    if bundle_id not in ids and len(ids) > 1:
        raise asked_at.unknown("bundle", bundle_id, ids)
    index = ids.index(bundle_id) if bundle_id in ids else 0
    return _bundle(document.at("bundles", index), document)


def _bundle(entry: Place, document: Place) -> Bundle:
    orchestrations: list[tuple[str, Place]] = []
    rules: dict[str, Place] = {}
    exported: dict[str, str] = {}
    for index, place in enumerate(entry.at("items").each()):
        item = place.parse(_Item)
        alias = item.meta.alias or item.id or item.name or f"item{index + 1}"
        if item.meta.type.lower() == "xrc729" or (not item.meta.type and "structure" in place.data):
            orchestrations.append((alias, place))
        elif alias in rules:
            raise place.error(f"two rules have the alias {alias!r}", "Rename one in meta.alias.")
        else:
            rules[alias] = place
        for address in filter(is_address, (item.address, item.meta.deployed_address)):
            exported[address.lower()] = alias
    if len(orchestrations) != 1:
        raise entry.error(
            f"a bundle needs exactly one orchestration, and this has {len(orchestrations)}",
            "Mark it with meta.type xrc729.",
        )
    alias, place = orchestrations[0]
    bundle = assemble(entry.data.get("bundleId") or "", place, rules, alias, exported)
    return replace(bundle, document=document)


def assemble(
    bundle_id: str,
    orchestration: Place,
    rules: dict[str, Place],
    alias: str = "",
    exported: dict[str, str] | None = None,
) -> Bundle:
    """A bundle from its documents, whether they share a file or not."""
    exported = exported or {}
    graph = orchestration.parse(Orchestration)
    graph.id = graph.id or bundle_id or alias
    for path, name in graph.unknown_steps():
        raise orchestration.at(*path).unknown("step", name, graph.structure)
    documents = {}
    for name, place in rules.items():
        if not isinstance(place.data, dict):
            raise place.error("a rule must be an object", "Point this at an XRC-137 document.")
        documents[name] = rule_document(place.data)
    step_rules = {
        step_id: _rule_of(step.rule, documents, exported, orchestration.at("structure", step_id))
        for step_id, step in graph.structure.items()
    }
    bundle_id = bundle_id or graph.id
    return Bundle(bundle_id, graph, documents, step_rules, orchestration, rules, alias, exported)


def _rule_of(reference: str, rules: dict[str, Json], exported: dict[str, str], step: Place) -> str:
    if is_address(address := reference.rpartition(":")[2]):
        return exported[address.lower()] if exported.get(address.lower()) in rules else address
    form = _ALIAS_FORMS.fullmatch(reference)
    alias = form[form.lastindex or 0] if form else reference
    if alias in rules:
        return alias
    if reference.startswith("${addr:"):
        return reference
    raise step.at("rule").unknown("rule alias", alias, rules)

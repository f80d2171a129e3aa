"""What XGR's own validators and builder ask of a bundle, beyond what the engine needs.

XGR's exports break some of these and still run, so they are checked only on request.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from xgr_suite.authoring.outline import BRANCHES, Outline
from xgr_suite.authoring.validation.findings import Finding, warning
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.documents import Place
from xgr_suite.formats.references import references_in
from xgr_suite.xdala.cel.syntax import NAME, PLACEHOLDER
from xgr_suite.xdala.rule import Branch, Rule
from xgr_suite.xdala.values import is_address

_Breaches = Iterator[tuple[Place, str]]
"""Where, and what XGR's tools want there."""
_ALIAS = re.compile(r"[A-Za-z][A-Za-z0-9_-]{1,127}")
_BUILDER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{0,127}")
_ITEM_KEYS = ("id", "bundleId", "meta", "address", "name", "contractId")


def convention_findings(outline: Outline) -> Iterator[Finding]:
    bundle = outline.bundle
    breaches = [*_file(bundle), *_graph(outline), *_coverage(outline)]
    for step_id, rule in outline.rules.items():
        breaches += _rule(rule, outline.rule_place(step_id), bundle)
    for place, wanted in breaches:
        remedy = "The engine runs it as it is; change it if XGR's tools refuse the bundle."
        yield warning("xgr-convention", place, f"XGR's tools want {wanted}", remedy)


def _keys(place: Place, required: Iterable[str], allowed: Iterable[str] | None = None) -> _Breaches:
    data = place.data if isinstance(place.data, dict) else {}
    if missing := [key for key in required if data.get(key) in (None, "")]:
        yield place, f"{', '.join(missing)} here"
    if allowed is not None and (extra := sorted(data.keys() - {*required, *allowed})):
        yield place, f"no {', '.join(extra)} here"


def _file(bundle: Bundle) -> _Breaches:
    if (root := bundle.document) is None:
        return
    yield from _keys(root, ("format", "createdAt", "bundles"), ())
    yield from _keys(root.at(*bundle.place.path[:2]), ("bundleId", "items"), ())
    try:
        datetime.fromisoformat(str(root.data.get("createdAt") or datetime.min))
    except ValueError:
        yield root.at("createdAt"), "an ISO date"
    if not bundle.rules:
        yield bundle.place, "at least one rule in a bundle"
    yield from _item(bundle.place, bundle, bundle.alias, "xrc729")
    for alias, place in bundle.rule_places.items():
        yield from _item(place, bundle, alias, "xrc137")


def _item(place: Place, bundle: Bundle, alias: str, kind: str) -> _Breaches:
    is_rule, meta = kind == "xrc137", place.data.get("meta") or {}
    own = Rule.known_keys() if is_rule else ["structure"]
    yield from _keys(place, ("id", "bundleId", "meta"), (*_ITEM_KEYS, *own))
    if {str(place.data.get("bundleId") or bundle.id), str(meta.get("bundleId"))} != {bundle.id}:
        yield place.at("meta"), f"bundleId and meta.bundleId to be {bundle.id!r}"
    if meta.get("type") != kind:
        yield place.at("meta"), f"meta.type to be {kind}"
    if not _ALIAS.fullmatch(meta.get("alias") or ""):
        yield place.at("meta"), "an alias of a letter, then 1 to 127 letters, digits, _ or -"
    if meta.get("deployedAddress") and not is_address(meta["deployedAddress"]):
        yield place.at("meta", "deployedAddress"), "an address"
    address = place.data.get("address") or ""
    if not is_address(address) and address != (f"cm:xrc137:{alias}" if is_rule else ""):
        yield place.at("address"), f"an address{f' or cm:xrc137:{alias}' if is_rule else ''}"


def _graph(outline: Outline) -> _Breaches:
    for step_id, step in outline.bundle.graph.structure.items():
        place = outline.step_place(step_id)
        if "-" in step_id:
            yield place, "no hyphen in a step id"
        if not is_address(step.rule) and not step.rule.startswith("cm:xrc137:"):
            yield place.at("rule"), "an address or cm:xrc137:ALIAS"
    for fork in outline.forks:
        if fork.step_id in fork.edges.spawns and fork.branch.wait_sec:
            yield fork.place, "no step to spawn itself"
        if fork.edges.join and fork.edges.join.mode == "kofn":
            mode = fork.place.at("join", "mode")
            if not isinstance(mode.data, dict) or "kofn" not in mode.data:
                yield mode, 'this mode written as {"kofn": N}'


def _coverage(outline: Outline) -> _Breaches:
    """XGR's check counts only what the spawning branch's own payload hands over."""
    for fork in outline.forks:
        for child in fork.edges.spawns if fork.step_id in outline.rules else ():
            if missing := [n for n in outline.required(child) if n not in fork.branch.payload]:
                yield fork.place, f"this branch's payload to hand {', '.join(missing)} to {child}"


def _rule(rule: Rule, place: Place, bundle: Bundle) -> _Breaches:
    yield from _keys(place, ("payload", "rules", "onValid", "onInvalid"))
    if reference := next(references_in(place.data), None):
        yield place, f"{reference} replaced before the rule is validated"
    outputs = [*rule.on_valid.payload, *rule.on_invalid.payload]
    for name in dict.fromkeys([*rule.payload, *rule.read_keys, *rule.api_keys, *outputs]):
        if not _BUILDER_NAME.fullmatch(name):
            yield place.find(name), f"a letter, then letters and digits, in place of {name!r}"
    for index, call in enumerate(rule.api_calls):
        at = place.at("apiCalls", index)
        yield from _keys(at, ("name", "method", "urlTemplate", "contentType"))
        if not re.fullmatch(NAME, call.name):
            yield at.at("name"), "an identifier as an API call's name"
        if at.data.get("timeoutMs") == 0:
            yield at.at("timeoutMs"), "a timeout above 0"
        if not call.extract_map:
            yield at, "at least one entry in extractMap"
        for alias in call.extract_map:
            yield from _keys(at.at("extractMap", alias), ("type", "value"))
    extracts = [extract.value for call in rule.api_calls for extract in call.extract_map.values()]
    for what, used in (("extract expression", extracts), ("saveAs key", rule.read_keys)):
        for text in (text for text, count in Counter(used).items() if count > 1):
            yield place.find(text), f"each {what} used once"
    for index, read in enumerate(rule.contract_reads):
        at = place.at("contractReads", index)
        if ")(" not in read.function:
            yield at.at("function"), "a signature written as name(inputs)(outputs)"
        if not read.save_as:
            yield at, "at least one entry in saveAs"
        if read.rpc and not read.rpc.startswith("https://"):
            yield at.at("rpc"), "an HTTPS URL"
    for name, valid in BRANCHES.items():
        yield from _branch(rule.branch(valid), place.at(name), bundle)


def _branch(branch: Branch, place: Place, bundle: Bundle) -> _Breaches:
    for index, grant in enumerate(branch.grants):
        if not is_address(grant.address) or grant.rights not in (1, 2, 4):
            yield place.at("grants", index), "a literal address, and rights of 1, 2 or 4"
    for index, wake_up in enumerate(branch.wake_ups):
        at = place.at("wakeUps", index)
        if not is_address(wake_up.runner) and not PLACEHOLDER.fullmatch(wake_up.runner):
            yield at.at("runner"), "an address or one placeholder"
        if wake_up.session_id == "" or str(wake_up.session_id)[0] in "-0":
            yield at.at("sessionId"), "a session id above 0"
        if wake_up.step_id not in bundle.graph.structure:
            yield at.at("stepId"), "a step of this bundle"

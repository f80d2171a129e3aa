"""XGR's multi-plan and multi-scenario files: merging them, splitting them, taking bundles out."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from xgr_suite.authoring.drafts import Drafts, json_text
from xgr_suite.authoring.loading import is_export, is_plan
from xgr_suite.formats.bundles import BUNDLE_FORMAT, Bundle
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.documents import read_document
from xgr_suite.records import Json


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def envelopes(cases: Sequence[ChainCase]) -> dict[Path, Json]:
    """For each file, the fields that stand beside its list of plans or scenarios."""
    found: dict[Path, Json] = {}
    for case in cases:
        if not is_export(case):
            raise case.place.error(
                "this is not one of XGR's exported plans or scenarios",
                f"Make one from it: xgr-suite plan convert {case.file} --out FILE.json",
            )
        if case.file not in found:
            root = read_document(case.file).data if case.place.path else {}
            structure = ("kind", "version", *case.place.path[:1])
            found[case.file] = {k: v for k, v in root.items() if k not in structure}
    return found


def pack(entries: list[Json], envelope: Json) -> Json:
    if "source" not in entries[0]:
        head = {"kind": "xgr.multi-test-scenario", "version": 1, "title": entries[0]["title"]}
        return head | envelope | {"scenarios": entries}
    plans = [{k: v for k, v in e.items() if k not in ("kind", "version")} for e in entries]
    head = {"kind": "xgr.multi-test-plan", "version": 1, "exportedAt": now()}
    return head | envelope | {"plans": plans}


def merge(cases: Sequence[ChainCase], out: Path, drafts: Drafts) -> list[str]:
    """Returns remarks on entries that share an id or a title."""
    envelope: Json = {}
    for fields in envelopes(cases).values():
        envelope |= {key: value for key, value in fields.items() if key not in envelope}
    by_name: dict[str, list[Json]] = {}
    entries, remarks = [], []
    for case in cases:
        if is_plan(case) != is_plan(cases[0]):
            raise case.place.error(
                "a file holds either plans or scenarios, and these are of both kinds",
                "Merge each kind by itself.",
            )
        entry = case.place.data
        namesakes = by_name.setdefault(name := entry.get("id") or case.title, [])
        if entry in namesakes:
            remarks.append(f"{case.file}: left out an exact copy of {name!r}")
            continue
        if namesakes:
            remarks.append(f"{case.file}: kept a different entry that is also called {name!r}")
        namesakes.append(entry)
        entries.append(entry)
    drafts.add(out, json_text(pack(entries, envelope)))
    return remarks


def split(cases: Sequence[ChainCase], folder: Path, drafts: Drafts) -> None:
    fields = envelopes(cases)
    for case in cases:
        text = json_text(pack([case.place.data], fields[case.file]))
        drafts.add_named(folder, case.title, ".json", text)


def extract(bundle: Bundle, folder: Path, drafts: Drafts) -> Path:
    return drafts.add_shared(folder, bundle.id, ".json", json_text(bundle_document(bundle)))


def bundle_document(bundle: Bundle) -> Json:
    """The multi-bundle that it came in, or one made from its separate documents."""
    if bundle.document:
        return dict(bundle.document.data)

    def item(alias: str, kind: str) -> Json:
        meta = {"type": kind, "alias": alias, "bundleId": bundle.id}
        return {"bundleId": bundle.id, "meta": meta}

    rules = {s: f"cm:xrc137:{r}" if r in bundle.rules else r for s, r in bundle.step_rules.items()}
    items = [json.loads(bundle.graph.normal_text(rules)) | item(bundle.graph.id, "xrc729")]
    for alias, rule in bundle.rules.items():
        items.append({"id": alias, "address": f"cm:xrc137:{alias}"} | item(alias, "xrc137") | rule)
    return {"format": BUNDLE_FORMAT, "bundles": [{"bundleId": bundle.id, "items": items}]}

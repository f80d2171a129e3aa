"""A first test for a bundle: one start with sample values, and the path on which all is valid."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xgr_suite.authoring.drafts import relative, slug
from xgr_suite.authoring.outline import Outline
from xgr_suite.authoring.yaml_text import yaml_text
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.formats.bundles import is_bundle, read_bundles
from xgr_suite.formats.cases import DEFAULT_ALIAS, ChainCase
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.yaml_scenarios import scenario_entries
from xgr_suite.records import Json
from xgr_suite.results.wording import printable
from xgr_suite.settings import Settings
from xgr_suite.xdala.casts import XrcType
from xgr_suite.xdala.cel.syntax import PLACEHOLDER
from xgr_suite.xdala.values import ZERO_ADDRESS, to_text

_URL_PATH = re.compile(r"(?:\w+://)?[^/?#]*(/[^?#]*)")
SAMPLES: dict[XrcType, Any] = {
    "string": "example",
    "bool": True,
    "address": f"${DEFAULT_ALIAS}",
    "uuid": "00000000-0000-4000-8000-000000000001",
    "bytes": "0x01",
    "bytes32": "0x" + "01" * 32,
}


@dataclass(frozen=True)
class Starter:
    outline: Outline
    start: str

    def __post_init__(self) -> None:
        bundle = self.outline.bundle
        if self.start not in bundle.graph.structure:
            raise bundle.place.unknown("step", self.start, bundle.graph.structure)

    def yaml(self, folder: Path) -> str:
        notes = ["The payload holds sample values, and every step is expected to be valid."]
        if self._needed("${addr:"):
            notes.append(
                "Replace each zero address under `contracts` with a .sol file or artifact."
            )
        if self._needed("${var:"):
            notes.append("Fill in `variables`, or move them to xgr-suite.toml.")
        if routes := list(dict.fromkeys(self.routes())):
            notes += ["Its rules call APIs. Answer them by adding:", "mocks:"]
            notes += [f"  {route}: {{body: {{}}}}" for route in routes]
        return "".join(f"# {printable(note)}\n" for note in notes) + yaml_text(self._data(folder))

    def case(self, settings: Settings) -> ChainCase:
        """The same test, for writing in XGR's format. A plan cannot name an actor in a payload."""
        data = self._data(Path())
        start = data["steps"][0]
        for name, value in start.get("payload", {}).items():
            if value == SAMPLES["address"]:
                start["payload"][name] = "0x" + "11" * 20
        [(_, read)] = scenario_entries(
            Place(Path(self.outline.bundle.place.file.name), data), settings
        )
        return read()

    def _data(self, folder: Path) -> Json:
        bundle, key = self.outline.bundle, slug(self.outline.bundle.id)
        file = relative(bundle.place.file, folder)
        payload = self._payload()
        start = {"start": key, "at": self.start} | ({"payload": payload} if payload else {})
        data = {
            "title": f"{bundle.id} from {self.start}",
            "variables": dict.fromkeys(self._needed("${var:"), ""),
            "contracts": dict.fromkeys(self._needed("${addr:"), ZERO_ADDRESS),
            "bundles": {key: file if key == bundle.id else {"file": file, "bundleId": bundle.id}},
            "steps": [start, {"expect": key, "steps": dict.fromkeys(self._path(), "valid")}],
        }
        return {name: value for name, value in data.items() if value}

    def _payload(self) -> Json:
        inputs = self.outline.rules[self.start].payload if self.start in self.outline.rules else {}
        return {n: SAMPLES.get(inputs[n].type, 1) for n in self.outline.required(self.start)}

    def _needed(self, prefix: str) -> list[str]:
        used = sorted(self.outline.bundle.references)
        return [ref.removeprefix(prefix)[:-1] for ref in used if ref.startswith(prefix)]

    def _path(self) -> list[str]:
        steps = [self.start]
        for step_id in steps:
            edges = self.outline.bundle.graph.structure[step_id].on_valid
            # A join that kills its stragglers leaves open which of them run.
            is_race = edges.join and edges.join.waitonjoin == "kill"
            later = [*([] if is_race else edges.spawns), *edges.successors[:1]]
            steps += [child for child in dict.fromkeys(later) if child not in steps]
        return steps

    def routes(self) -> Iterator[str]:
        samples = self._payload()
        for rule in self.outline.rules.values():
            for call in rule.api_calls:
                path = _URL_PATH.match(call.url_template)
                filled = PLACEHOLDER.sub(
                    lambda name: to_text(samples.get(name[1], name[0])), path[1] if path else "/"
                )
                yield f"{call.method} {filled}"


def starters(files: Sequence[Path], bundle_id: str, start: str) -> list[Starter]:
    bundles = []
    for document in map(read_document, files):
        if not is_bundle(document.data):
            remedy = f"If it embeds one, take that out: xgr-suite plan extract {document.file}"
            raise document.error("this is not a bundle", remedy)
        bundles += (found := read_bundles(document))
        ids = {entry.get("bundleId") for entry in document.data["bundles"]}
        if len(found) > 1 and len(set(filter(None, ids))) < len(found):
            problem = "a test cannot name one of these bundles, since an id is missing or repeated"
            raise document.at("bundles").error(problem, "Give each a bundleId of its own.")
    outlines = [Outline(bundle) for bundle in bundles if bundle_id in ("", bundle.id)]
    if not outlines:
        remedy = suggest(bundle_id, (bundle.id for bundle in bundles))
        raise BadInputError(f"unknown bundle {bundle_id!r}", place="--bundle", remedy=remedy)
    return [Starter(outline, start or outline.entry) for outline in outlines]

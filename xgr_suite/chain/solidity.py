"""Compiling a setup contract: gathering its imports, and caching the result by content."""

import json
import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path

from xgr_suite.chain.toolchain import cache_folder, pins
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import read_text, write_text
from xgr_suite.formats.artifacts import parse_artifact
from xgr_suite.formats.cases import Artifact, SoliditySource
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json
from xgr_suite.settings import Settings
from xgr_suite.xdala.abi import text_hash

_STRING_OR_COMMENT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|//.*|/\*[\s\S]*?\*/"""
)
_PRAGMA = re.compile(r"\bpragma\s+solidity\s+([^;]+);")
_IMPORT = re.compile(r"""\bimport\b[^;"']*["']([^"']+)["']""")
_OUTPUTS = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"]


class Compiler:
    def __init__(self, settings: Settings) -> None:
        self._settings = Settings(root=settings.root, solidity=settings.solidity)
        self._compiled: dict[SoliditySource, Artifact] = {}

    def compile(self, source: SoliditySource) -> Artifact:
        if source not in self._compiled:
            self._compiled[source] = parse_artifact(Place(source.file, self.output(source)))
        return self._compiled[source]

    def output(self, source: SoliditySource) -> Json:
        """What solc says of the contract."""
        units = _Units(source, self._settings)
        options = self._settings.solidity
        request: Json = {
            "language": "Solidity",
            "sources": {name: {"content": text} for name, text in units.texts.items()},
            "settings": {
                "evmVersion": options.evm_version,
                "optimizer": {
                    "enabled": options.optimizer_runs > 0,
                    "runs": options.optimizer_runs,
                },
                **({"viaIR": True} if options.via_ir else {}),
                # Without a hash of the metadata, the code does not depend on where files lie.
                "metadata": {"bytecodeHash": "none"},
                "remappings": units.remappings,
                "outputSelection": {"*": {"*": _OUTPUTS}},
            },
        }
        key = text_hash(json.dumps([request, pins()["solc"]])).hex()
        cached = cache_folder() / "solidity" / f"{key}.json"
        try:
            contracts = json.loads(cached.read_bytes())
        except (OSError, ValueError):
            contracts = _compile(request, units)
            with suppress(BadInputError):  # a cache that cannot be written costs only time
                write_text(cached, json.dumps(contracts), FileKind.ANY)
        return _chosen(contracts, units.entry, source)


def imported_texts(source: SoliditySource, settings: Settings) -> list[str]:
    """Every file that `source` imports, directly or not."""
    return list(_Units(source, settings).texts.values())[1:]


class _Units:
    """A source and all that it imports, under the names that solc will look for."""

    def __init__(self, source: SoliditySource, settings: Settings) -> None:
        folder = source.file.parent
        self._roots = [settings.root, folder, *folder.resolve().parents]
        listed = settings.root / "remappings.txt"
        self.remappings = settings.solidity.remappings or (
            read_text(listed).split() if listed.is_file() else []
        )
        # solc drops a leading `..` from names, so they start from a folder above every import.
        self.entry = "/".join(source.file.resolve().parts[1:])
        self.texts: dict[str, str] = {}
        self.paths: dict[str, Path] = {}
        self.pragmas: list[str] = []
        self._add(self.entry, source.file, source.text)

    def _add(self, name: str, path: Path, text: str) -> None:
        self.texts[name], self.paths[name] = text, path
        code = _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text)
        self.pragmas += _PRAGMA.findall(code)
        for imported in _IMPORT.findall(code):
            if imported.startswith("."):
                unit = posixpath.normpath(posixpath.join(posixpath.dirname(name), imported))
                candidates = [Path(os.path.normpath(path.parent / imported))]
            else:
                unit = self._remapped(imported)
                candidates = [
                    r / sub / unit for r in self._roots for sub in ("", "node_modules", "lib")
                ]
            if unit in self.texts:
                continue
            if (found := next(filter(Path.is_file, candidates), None)) is None:
                raise BadInputError(
                    f"cannot find the import {imported!r}",
                    place=str(path),
                    remedy="Install it, or add a remapping under [solidity] in xgr-suite.toml.",
                )
            self._add(unit, found, read_text(found))

    def _remapped(self, imported: str) -> str:
        pairs = [entry.partition("=")[::2] for entry in self.remappings]
        fitting = [(prefix, target) for prefix, target in pairs if imported.startswith(prefix)]
        prefix, target = max(fitting, key=lambda pair: len(pair[0]), default=("", ""))
        return target + imported.removeprefix(prefix)


def _compile(request: Json, units: _Units) -> Json:
    from xgr_suite.chain.solc import run_solc  # slow to import, and needed only on a cache miss

    output = run_solc(request, units.pragmas)
    for error in output.get("errors", []):
        if error["severity"] != "error":
            continue
        where = error.get("sourceLocation", {})
        name = where.get("file", units.entry)
        before = units.texts[name].encode()[: max(where.get("start", 0), 0)].decode().split("\n")
        line = units.texts[name].split("\n")[len(before) - 1].strip()
        raise BadInputError(
            f"Solidity {error['type']}: {error['message']}",
            place=f"{units.paths[name]}:{len(before)}:{len(before[-1]) + 1}",
            remedy=f"Correct the source there: {line}",
        )
    return dict(output.get("contracts", {}))


def _chosen(contracts: Json, entry: str, source: SoliditySource) -> Json:
    own = {k: v for k, v in contracts.get(entry, {}).items() if v["evm"]["bytecode"]["object"]}
    imported = {name: output for unit in contracts.values() for name, output in unit.items()}
    name = source.contract_name or (next(iter(own)) if len(own) == 1 else source.file.stem)
    if name not in (known := imported | own):
        raise BadInputError(
            f"there is no contract named {name!r}",
            place=str(source.file),
            remedy=suggest(name, own),
        )
    return dict(known[name])

"""`deployments/NETWORK.json`: what has been deployed on a shared network, and where."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from xgr_suite.file_kinds import FileKind
from xgr_suite.files import write_text
from xgr_suite.formats.documents import read_document
from xgr_suite.records import Record
from xgr_suite.xdala.abi import text_hash


class DeployedBundle(Record):
    orchestration: str
    ostc_id: str
    ostc_hash: str
    owner: str
    rules: dict[str, str]
    contracts: dict[str, str]


class DeploymentRecord(Record):
    kind: Literal["xgr-suite.deployments"] = "xgr-suite.deployments"
    version: Literal[1] = 1
    chain_id: int
    genesis: str
    bundles: dict[str, DeployedBundle] = Field(default_factory=dict)
    """The latest deployment of each bundle, by its id."""
    creations: dict[str, str] = Field(default_factory=dict)
    """Addresses by a digest of what was deployed. Each is checked on chain before it is reused."""


class DeploymentRecords:
    """The record of one network. With no path, changes are kept in memory only."""

    def __init__(self, record: DeploymentRecord, path: Path | None) -> None:
        self.record = record
        self.path = path

    @classmethod
    def load(cls, folder: Path, network: str, chain_id: int, genesis: str) -> "DeploymentRecords":
        path = folder / f"{network}.json"
        fresh = DeploymentRecord(chain_id=chain_id, genesis=genesis)
        stored = read_document(path).parse(DeploymentRecord) if path.exists() else fresh
        if (stored.chain_id, stored.genesis) == (chain_id, genesis):
            return cls(stored, path)
        # A local node starts anew each time. Any other chain's record is worth keeping.
        if network != "local":
            path = folder / f"{network}-{text_hash(f'{chain_id}{genesis}')[:4].hex()}.json"
            fresh = read_document(path).parse(DeploymentRecord) if path.exists() else fresh
        return cls(fresh, path)

    def draft(self) -> "DeploymentRecords":
        return DeploymentRecords(self.record.model_copy(deep=True), None)

    def save(self) -> None:
        if self.path:
            write_text(
                self.path, self.record.model_dump_json(indent=2) + "\n", FileKind.DEPLOYMENTS
            )

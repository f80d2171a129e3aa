"""Compiled contracts, as Foundry, Hardhat and solc write them."""

from functools import cache

from pydantic import AliasChoices, AliasPath, Field

from xgr_suite.formats.cases import Artifact
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.records import Json, LenientRecord
from xgr_suite.shipped import SHIPPED
from xgr_suite.xdala.abi import bytes_of


def _spellings(key: str) -> AliasChoices:
    return AliasChoices(AliasPath(key, "object"), key, AliasPath("evm", key, "object"))


class _ArtifactFile(LenientRecord):
    abi: list[Json]
    bytecode: str = Field(validation_alias=_spellings("bytecode"))
    runtime_code: str = Field("", validation_alias=_spellings("deployedBytecode"))


def parse_artifact(place: Place) -> Artifact:
    file = place.parse(_ArtifactFile)
    try:
        artifact = Artifact(file.abi, bytes_of(file.bytecode), bytes_of(file.runtime_code))
    except ValueError:
        raise place.error(
            "the bytecode is not hex; it may need a library that is not linked",
            "Link the library, or make its functions internal.",
        ) from None
    if not artifact.bytecode:
        raise place.error("there is no bytecode", "Choose a contract that is not abstract.")
    return artifact


@cache
def shipped_artifact(name: str) -> Artifact:
    """One of our own contracts. `make contracts` compiles them."""
    return parse_artifact(read_document(SHIPPED / "contracts" / "compiled" / f"{name}.json"))

"""Writes contracts/compiled/ from the Solidity sources. A test checks that the two agree."""

import json
from pathlib import Path

from xgr_suite.chain.solidity import Compiler
from xgr_suite.formats.cases import SoliditySource
from xgr_suite.settings import Settings, SoliditySettings

CONTRACTS = Path(__file__).parent.parent / "contracts"
SOURCES = {
    "EngineStandIn": "EngineStandIn.sol",
    "OwnerStandIn": "EngineStandIn.sol",
    "TestToken": "TestToken.sol",
    "XRC137": "XRC137.sol",
    "XRC563": "XRC563.sol",
    "XRC729": "XRC729.sol",
}


def compiled() -> dict[str, str]:
    compiler = Compiler(Settings(solidity=SoliditySettings(via_ir=True)))
    texts = {}
    for name, file in SOURCES.items():
        path = CONTRACTS / file
        output = compiler.output(SoliditySource(path, path.read_text(), name))
        code = {key: value["object"] for key, value in output["evm"].items()}
        texts[f"{name}.json"] = json.dumps({"abi": output["abi"], **code}) + "\n"
    return texts


if __name__ == "__main__":
    (CONTRACTS / "compiled").mkdir(exist_ok=True)
    for name, text in compiled().items():
        (CONTRACTS / "compiled" / name).write_text(text)

"""KYC cases a second, against Hardhat and against anvil doing nothing but the transactions.

Our times include start-up and reading the file. The others' do not.
"""

import argparse
import copy
import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import XGR_SUITE, Cost, corpus, cost, interleaved

from xgr_suite.chain.targets import LOCAL_CHAIN_ID
from xgr_suite.chain.toolchain import cache_folder
from xgr_suite.chain.transactions import Transaction
from xgr_suite.devnet.anvil import Anvil, find_anvil
from xgr_suite.formats.artifacts import shipped_artifact
from xgr_suite.signers.accounts import development_account
from xgr_suite.xdala.abi import encode_values, hex_of

HERE = Path(__file__).resolve().parent
PEER = ["hardhat@2.29.1", "@nomicfoundation/hardhat-ethers@3.1.3", "ethers@6.15.0"]
LOGGER, LOGS_ITS_CALLDATA = "0x" + "10e".zfill(40), "0x3660006000376001366000a100"


def hardhat(cases: int, mode: str) -> Cost:
    home = cache_folder() / "bench-hardhat"
    if not (config := home / "hardhat.config.js").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", home, *PEER], check=True)
        config.write_text('require("@nomicfoundation/hardhat-ethers");\nmodule.exports = {};\n')
    offline = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    artifact = HERE.parent / "contracts/compiled/XRC137.json"
    command = [*offline, "node", HERE / "hardhat.cjs", str(cases), mode, artifact]
    return Cost(float(subprocess.check_output(command, cwd=home)), 0)


def bare_anvil(cases: int, mode: str) -> Cost:
    """Everything signed beforehand, and one block for the deployments and one for the steps."""
    sender = development_account("floor")
    creation = shipped_artifact("XRC137").bytecode + encode_values(["string"], ["x" * 1105])
    deployments = [Transaction(sender, None, creation)] * (19 if mode == "deploy" else 0)
    transactions = [*deployments, *[Transaction(sender, LOGGER, b"\xaa" * 700)] * 15]
    terms = {"gas": 5_000_000, "gas_price": 10**9, "chain_id": LOCAL_CHAIN_ID}
    signed = [hex_of(tx.signed(nonce=nonce, **terms)) for nonce, tx in enumerate(transactions)]
    anvil = Anvil(find_anvil(), 0)
    try:
        anvil.rpc.call("anvil_setBalance", sender.address, hex(10**24))
        anvil.rpc.call("anvil_setCode", LOGGER, LOGS_ITS_CALLDATA)
        began = time.perf_counter()
        for _ in range(cases):
            snapshot = anvil.rpc.call("evm_snapshot")
            for block in filter(None, (signed[: len(deployments)], signed[len(deployments) :])):
                anvil.rpc.batch([("eth_sendRawTransaction", raw) for raw in block])
                anvil.rpc.call("evm_mine")
                assert len(anvil.rpc.call("eth_getBlockReceipts", "latest")) == len(block)
            anvil.rpc.call("evm_revert", snapshot)
        return Cost(time.perf_counter() - began, 0)
    finally:
        anvil.stop()


def write_export(path: Path, cases: int, own_bundles: bool) -> None:
    export = json.loads((corpus() / "kyc_scenario.json").read_bytes())
    [original], scenarios = export["scenarios"], []
    for number in range(cases):
        scenario = copy.deepcopy(original) | {"id": f"kyc{number}", "title": f"KYC {number}"}
        scenario["steps"][2]["payload"] |= {"orderId": f"ORD-{number}", "totalAmount": number + 1}
        for source in (entry["plan"]["source"] for entry in scenario["plans"] if own_bundles):
            bundles = json.loads(source["rawBundleJson"])
            for item in bundles["bundles"][0]["items"]:
                if "rules" in item:
                    item["rules"].append(f"{number} >= 0")
            source["rawBundleJson"] = json.dumps(bundles)
        scenarios.append(scenario)
    path.write_text(json.dumps(export | {"scenarios": scenarios}))


def write_table(folder: Path, cases: int) -> None:
    cost(
        *XGR_SUITE,
        "plan",
        "convert",
        corpus() / "kyc_scenario.json",
        "--out",
        "table.yaml",
        cwd=folder,
    )
    text = (folder / "table.yaml").read_text()
    text = text.replace("ORD-KYC-1001", "$order").replace("19900", "$amount")
    rows = "".join(f"  - {{order: ORD-{n}, amount: {n + 1}}}\n" for n in range(cases))
    (folder / "table.yaml").write_text(f"{text}cases:\n{rows}")


def race(title: str, mode: str, files: list[Path], cases: int, rounds: int) -> None:
    rivals = {
        "Hardhat": partial(hardhat, cases, mode),
        "bare anvil": partial(bare_anvil, cases, mode),
    }
    if mode == "steps":  # as most tests are written, and slower than raw calldata
        rivals["Hardhat, via a Contract"] = partial(hardhat, cases, "contract")
    for file in files:
        rivals[f"{file.name}, one worker"] = partial(cost, *XGR_SUITE, "run", file, "--jobs", 1)
        rivals[f"{file.name}, default"] = partial(cost, *XGR_SUITE, "run", file)
    costs = interleaved(rivals, rounds)
    print(f"{title}, {cases} cases")
    for name, taken in costs.items():
        speed = costs["Hardhat"].seconds / taken.seconds
        memory = f"{taken.megabytes:5.0f} MB" if taken.megabytes else ""
        print(f"  {name:<26}{1000 * taken.seconds / cases:6.1f} ms a case {speed:5.2f}x {memory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder, fewer = Path(name), options.cases // 5
        write_table(folder, options.cases)
        write_export(folder / "export.json", options.cases, own_bundles=False)
        write_export(folder / "own.json", fewer, own_bundles=True)
        shared = [folder / "table.yaml", folder / "export.json"]
        race("Steps only", "steps", shared, options.cases, options.rounds)
        race(
            "Every case with its own bundles",
            "deploy",
            [folder / "own.json"],
            fewer,
            options.rounds,
        )


if __name__ == "__main__":
    main()

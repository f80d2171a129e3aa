import json
import subprocess
from pathlib import Path

from support.project import REPOSITORY
from xgr_suite.chain.toolchain import npm_package


def test_a_client_that_shares_no_code_with_ours(node):
    ethers = npm_package("ethers", "6.15.0", "Install Node.js with npm.")
    client = Path(__file__).with_name("client.cjs")
    command = ["node", client, node.url, ethers, REPOSITORY / "contracts/compiled"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert ("was denied" in seen["refusal"], seen["woken"]) == (True, 1)
    assert seen["steps"] == [
        {"id": "arm", "valid": True, "payload": {}, "logs": 2},
        {
            "id": "gate",
            "valid": True,
            "payload": None,
            "logs": 3,
            "opened": {"amount": str(2**255)},
        },
    ]

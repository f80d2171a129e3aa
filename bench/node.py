"""The node's steps a second, its memory with anvil's, and what it leaves on disk. Linux only."""

import json
import os
import subprocess
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import XGR_SUITE

from xgr_suite.chain.remote import RemoteNetwork
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.chain.toolchain import cache_folder
from xgr_suite.runner.operations import Operator
from xgr_suite.settings import Settings

STEPS_A_SESSION = 10
RULE = {
    "meta": {"alias": "Turn"},
    "payload": {"n": {"type": "int64", "default": 1}, "note": {"type": "string"}},
    "rules": [f"[n] < {STEPS_A_SESSION}"],
    "onValid": {"payload": {"n": "[n] + 1", "note": "[note]"}},
}
GRAPH = {"id": "turns", "structure": {"Turn": {"rule": "cm:Turn", "onValid": {"spawns": ["Turn"]}}}}


def megabytes(pid: int) -> float:
    resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return resident / 2**20 + sum(megabytes(int(child)) for child in children)


with TemporaryDirectory() as name, TemporaryDirectory() as home:
    bundle = {
        "format": "xgr-multi-bundle@1",
        "bundles": [{"bundleId": "turns", "items": [GRAPH, RULE]}],
    }
    Path(name, "b.json").write_text(json.dumps(bundle))
    own = {"HOME": home, "TMPDIR": home, "XGR_SUITE_CACHE": str(cache_folder())}
    node = subprocess.Popen(
        [*XGR_SUITE, "node", "--port", "0", "--deploy", Path(name, "b.json")],
        cwd=home,
        env=os.environ | own,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    try:
        address = next(line for line in node.stdout if "orchestration" in line).split()[-1]
        url = next(line for line in node.stdout if "Listening" in line).split()[2]
        with closing(RemoteNetwork(NetworkChoice(rpc_url=url), Settings())) as network:
            operator = Operator(network, Settings(), "owner", None)
            plan, first = operator.orchestration(address, "")
            began, started = time.perf_counter(), 0
            for steps in (1000, 10_000):
                while started < steps // STEPS_A_SESSION:
                    key = operator.start(plan, first, {"note": "x" * 500}, 0)
                    started += 1
                while network.processes(operator.account, key.session_id).live:
                    time.sleep(0.01)
                assert len(network.receipts(key)) == STEPS_A_SESSION
                rate = steps / (time.perf_counter() - began)
                print(f"{steps:>6} steps: {rate:4.0f} a second, {megabytes(node.pid):4.0f} MB")
    finally:
        node.terminate()
        node.wait()
    print(f"left on disk: {sum(path.is_file() for path in Path(home).rglob('*'))} files")

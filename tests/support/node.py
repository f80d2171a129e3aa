"""A real `xgr-suite node`, a plain client for it, and a proxy that can misbehave."""

import json
import subprocess
import time
from contextlib import contextmanager

import httpx

from support.project import COMMAND, eventually
from support.servers import http_server
from xgr_suite.signers.accounts import development_account
from xgr_suite.xdala.permits import sign_permit

GATE = {
    "format": "xgr-multi-bundle@1",
    "bundles": [
        {
            "bundleId": "gate",
            "items": [
                {
                    "id": "gate",
                    "structure": {
                        "Arm": {"rule": "cm:xrc137:Arm", "onValid": {"spawns": ["Gate"]}},
                        "Gate": {"rule": "cm:xrc137:Gate"},
                    },
                },
                {
                    "meta": {"alias": "Arm"},
                    "payload": {
                        "n": {"type": "int64", "default": 0},
                        "wait": {"type": "int64", "default": 3600},
                    },
                    "onValid": {"waitSec": "[wait]", "payload": {"n": "[n]"}},
                },
                {
                    "meta": {"alias": "Gate"},
                    "payload": {"n": {"type": "int64"}, "go": {"type": "bool"}},
                    "rules": ["[go]"],
                },
            ],
        }
    ],
}


class RpcFault(Exception):
    pass


class NodeClient:
    def __init__(self, process, printed, log):
        self.process, self.printed, self.log = process, printed, log
        self.url = printed.rpartition("Listening on ")[2].split()[0]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)

    def call(self, method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = self.http.post("/", json=request).json()
        if "error" in answer:
            raise RpcFault(f"{answer['error']['code']} {answer['error']['message']}")
        return answer["result"]

    def address(self, name):
        return next(line.split()[-1].lower() for line in self.printed.splitlines() if name in line)

    def permit(self, alias, kind, chain_id=31337, **message):
        signer = development_account(alias)
        message = {"from": signer.address, "expiry": int(time.time()) + 600} | message
        return sign_permit(kind, message, chain_id, signer.sign)

    def start_request(self, alias, session_id, payload=None, **terms):
        terms = {"ostcId": "gate", "ostcHash": "0x" + "0" * 64, "maxTotalGas": 0} | terms
        permit = self.permit(alias, "SessionPermit", sessionId=session_id, **terms)
        request = {"stepId": "Arm", "payload": payload, "permit": permit}
        return request | {"orchestration": self.address("orchestration")}

    def fund(self, alias):
        owner = development_account(alias).address
        self.call("anvil_setBalance", owner, hex(10**22))
        return owner

    def park(self, alias, payload=None):
        """Starts a session of the gate, and returns its owner and id once it waits."""
        owner = self.fund(alias)
        session_id = self.call("xgr_getNextProcessId", {"from": owner})["nextProcessId"]
        self.call("xgr_validateDataTransfer", self.start_request(alias, session_id, payload))
        eventually(lambda: self.call("xgr_stepExecuted", owner, session_id, 1))
        return owner, session_id

    def receipts(self, owner, session_id, **query):
        query |= {"owner": owner, "sessionId": session_id}
        return self.http.get("/api/secure/receipts/bulk", params=query).json()["rows"]

    def rows(self, alias, **query):
        return self.call(
            "xgr_listSessions", {"permit": self.permit(alias, "xdalaPermit"), **query}
        )["sessions"]


@contextmanager
def running_node(folder, *options):
    (folder / "gate.json").write_text(json.dumps(GATE))
    log = folder / "node.log"
    with log.open("w") as errors:
        command = [*COMMAND, "node", "--port", "0", *map(str, options)]
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True
        )
    try:
        printed = ""
        while "Listening on" not in printed:
            line = process.stdout.readline()
            assert line, log.read_text()
            printed += line
        yield NodeClient(process, printed, log)
    finally:
        process.terminate()
        process.communicate(timeout=30)
    assert "Traceback" not in log.read_text()


@contextmanager
def proxy(node, fault=lambda method: None, *, as_xgr=False):
    """`fault(method)` picks: None, "drop", "lose answer", "slow answer", "429", "503" or "lag".

    With `as_xgr`, only what XGR's own nodes have gets through. `forwarded` is what the node saw.
    """
    forwarded = []

    def answer(request):
        call = json.loads(request.body) if request.body else {"method": "explorer"}
        method = call["method"]
        if as_xgr and method.startswith(("xgrsuite_", "anvil_")):
            error = {
                "code": -32601,
                "message": f"the method {method} does not exist/is not available",
            }
            return (
                200,
                {},
                json.dumps({"jsonrpc": "2.0", "id": call["id"], "error": error}).encode(),
            )
        match planned := fault(method):
            case "drop":
                return None
            case "429" | "503":
                return int(planned), {"Retry-After": "0"}, b"later"
            case "lag":
                return 200, {}, b'{"rows": []}'
        forwarded.append(call)
        passed = node.http.request(
            request.command, request.path, content=request.body, headers={"X-Xgr-Suite": "1"}
        )
        if planned == "slow answer":
            time.sleep(3.5)
        return None if planned == "lose answer" else (passed.status_code, {}, passed.content)

    with http_server(answer) as server:
        server.forwarded = forwarded
        server.sent = lambda method: [
            json.dumps(c["params"]) for c in forwarded if c["method"] == method
        ]
        yield server

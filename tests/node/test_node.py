"""The node as outside clients see it."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.node import RpcFault, running_node
from support.project import eventually, one_step
from support.servers import http_server
from xgr_suite.signers.accounts import development_account

GO = {"go": True}


def address(alias):
    return development_account(alias).address


def wake(node, caller, owner, session_id, action="wake", **unsigned):
    terms = {"runner": owner, "sessionId": session_id, "action": action, "stepId": "Gate"}
    request = {"permit": node.permit(caller, "ControlPermitV2", **terms), "payload": GO}
    return node.call("xgr_wakeUpProcess", request | unsigned)


def test_a_session_from_start_to_receipts(node):
    allow = {"steps": {"Gate": {"rpc": [address("agent")]}}}
    owner, session_id = node.park("ann", {"n": 7, "__wakeUp": allow, "__secret": "hush-hush"})
    assert [(r["pid"], r["parentPid"], r["step"], r["status"]) for r in node.rows("ann")] == [
        ("1:1", "", "Arm", "done"),
        ("1:2", "1:1", "Gate", "waiting"),
    ]
    assert [node.call("xgr_stepExecuted", owner, session_id, n) for n in (1, 2, 3)] == [
        True,
        False,
        None,
    ]
    assert (
        node.call("xgr_validateDataTransfer", node.start_request("ann", 1))["status"]
        == "already-queued"
    )
    [target] = node.call("xgr_listWakeupTargetsByAddress", {"address": address("agent")})["targets"]
    assert (target["pid"], target["missingPayload"], target["availablePayloadKeys"]) == (
        "1:2",
        ["go"],
        ["n", "wait"],
    )
    answer = wake(node, "agent", owner, session_id)
    assert answer == {
        "ok": True,
        "owner": owner,
        "sessionId": 1,
        "rootPid": "1",
        "mode": "step",
        "woken": 1,
    }
    eventually(lambda: not node.call("xgr_sessionAlive", owner, session_id))
    _, last = node.receipts(owner, session_id, includeTx="true", includeBlock="true")
    assert (last["engine_valid"], last["engine_payload"]) == (True, {"n": 7, "go": True})
    assert last["receipt_raw"] == node.call("eth_getTransactionReceipt", last["txhash"])
    assert len(node.receipts(owner, session_id, step="Arm")) == 1
    assert node.receipts(owner, session_id, valid="false") == []
    posted = {"sessionId": 1, "owner": owner, "stepIds": ["Gate"]}
    assert len(node.http.post("/api/secure/receipts/bulk", json=posted).json()["rows"]) == 1
    assert wake(node, "agent", owner, session_id)["woken"] == 0
    eventually(lambda: "woken by an RPC call" in node.log.read_text())
    assert "hush" not in node.log.read_text()


def test_nobody_touches_what_is_not_theirs(node):
    owner, session_id = node.park("ben")
    foreign = {"runner": owner, "sessionId": session_id}
    forged = node.start_request("eve", 2)
    forged["permit"]["message"]["from"] = owner
    by_pid = node.permit("eve", "ControlPermitV2", action="wake", stepId="", **foreign)
    killing = node.permit("eve", "ControlPermitV2", action="kill", stepId="", **foreign)
    own_wake = node.permit("ben", "ControlPermit", sessionId=session_id, action="wake", stepId="")
    refusals = {
        "not signed by it": lambda: node.call("xgr_validateDataTransfer", forged),
        "expired": lambda: node.call(
            "xgr_validateDataTransfer", node.start_request("ben", 2, expiry=5)
        ),
        "for chain 1643": lambda: node.call(
            "xgr_validateDataTransfer", node.start_request("ben", 2, chain_id=1643)
        ),
        "is 2, not 9": lambda: node.call("xgr_validateDataTransfer", node.start_request("ben", 9)),
        "was denied": lambda: wake(node, "eve", owner, session_id),
        "is for 'kill'": lambda: wake(node, "ben", owner, session_id, action="kill"),
        "was signed for": lambda: wake(node, "eve", address("eve"), session_id, runner=owner),
        "by its pid": lambda: node.call(
            "xgr_wakeUpProcess", {"permit": by_pid, "processId": "1:2"}
        ),
        "has no process": lambda: node.call(
            "xgr_wakeUpProcess", {"permit": own_wake, "processId": "2:2"}
        ),
        "owner may kill": lambda: node.call("xgr_control", {"permit": killing}),
        "is for 'wake'": lambda: node.call("xgr_control", {"permit": own_wake, "action": "kill"}),
        "needs a xdalaPermit": lambda: node.call("xgr_listSessions", {"permit": own_wake}),
    }
    for reason, attempt in refusals.items():
        with pytest.raises(RpcFault, match=reason):
            attempt()
    assert node.rows("eve", rootId=session_id) == []
    assert (
        node.call("xgr_listSessions", {"runner": owner, "controlPermit": by_pid})["sessions"] == []
    )
    assert node.rows("ben")[1]["status"] == "waiting"
    assert node.call("xgr_wakeUpProcess", {"permit": own_wake, "processId": "1:2"})["mode"] == "pid"


def test_killing_and_listing(node):
    node.park("cy")
    _, second = node.park("cy")
    kill = node.permit("cy", "ControlPermit", sessionId=second, action="kill", stepId="")
    assert node.call("xgr_control", {"Permit": kill})["affected"] == 1
    assert [row["status"] for row in node.rows("cy", last=1)] == ["done", "aborted"]
    assert [row["pid"] for row in node.rows("cy", parentPid="1:1")] == ["1:2"]


def test_the_clock_is_real_until_told_to_jump_and_chain_and_engine_move_together(project, node):
    short, _ = node.park("di", {"wait": 1})
    eventually(lambda: not node.call("xgr_sessionAlive", short, "1"))
    owner, session_id = node.park("di", {"wait": 7200})
    assert project.cli("advance", "1h", "--rpc-url", node.url).returncode == 0
    assert node.call("xgr_sessionAlive", owner, session_id)
    node.call("evm_increaseTime", "0xe10")
    assert not node.call("xgr_sessionAlive", owner, session_id)
    armed, ended = (row["updated"] for row in node.rows("di", rootId=session_id))
    head = int(node.call("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
    assert 7200 <= ended - armed < 7260
    assert 0 <= head - ended < 60
    node.park("di")  # permits go by wall time, so they still work
    for method in ("evm_snapshot", "evm_revert", "anvil_reset", "hardhat_reset", "evm_setAutomine"):
        with pytest.raises(RpcFault, match="is refused"):
            node.call(method)
    with pytest.raises(RpcFault, match="cannot go back"):
        node.call("evm_setNextBlockTimestamp", int(time.time()))


def test_what_the_node_tells(node):
    core = node.call("xgr_getCoreAddrs")
    assert (core["chainId"], core["precompile"][-2:], core["publicSale"]) == ("0x7a69", "e1", "")
    assert node.call("xgr_getGrantFeePerYear") == {"wei": "0x0de0b6b3a7640000"}
    assert int(node.call("eth_gasPrice"), 16) == 100 * 10**9
    supply = node.call("xgr_getCirculatingSupply", {"excludeAddrs": node.fund("rich")})
    assert int(supply["totalSupplyWei"]) - int(supply["circulatingSupplyWei"]) == 10**22
    plain, secret = (
        node.call("xgr_estimateRuleGas", {"json": "{}", "encrypted": e}) for e in (False, True)
    )
    assert (plain["totalWorstCase"], plain["onValid"]["expireDays"]) == (45_148, 0)
    assert (secret["totalValid"], secret["onValid"]["grantValueWei"]) == (48_911, str(10**18))
    rule = json.dumps({"onValid": {"encryptLogs": True, "logExpireDays": 830}})
    assert node.call("xgr_estimateRuleGas", {"json": rule})["onValid"]["grantValueWei"].startswith(
        "227397260"
    )


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{", -32700),
        (b"\xff", -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b"5", -32600),
        (b'{"id": 1, "method": 5}', -32600),
        (b'{"id": 1, "method": "xgr_nothing"}', -32601),
        (b'{"id": 1, "method": "xgr_getNextProcessId", "params": [{"from": 1}]}', -32602),
        (b"[" + b"{}," * 1000 + b"{}]", -32600),
        (b" " * (9 * 2**20), -32600),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_request_gets_its_error(node, body, code):
    assert node.http.post("/", content=body).json()["error"]["code"] == code


def test_batches_notifications_and_what_is_not_http(node):
    batch = [
        {"id": "a", "method": "eth_chainId"},
        {"method": "eth_chainId"},
        {"id": 2, "method": "x"},
        1,
    ]
    answers = node.http.post("/", json=batch).json()
    assert [(a["id"], a.get("result") or a["error"]["code"]) for a in answers] == [
        ("a", "0x7a69"),
        (2, -32601),
        (None, -32600),
    ]
    with socket.create_connection(("127.0.0.1", int(node.url.rpartition(":")[2]))) as raw:
        raw.sendall(b"\x00\x01 nonsense\r\n\r\n")
        assert b" 400 " in raw.recv(100)
    assert node.http.get("/api/secure/receipts/bulk?owner=x").status_code == 400
    assert node.call("eth_chainId") == "0x7a69"


METHODS = """xgr_validateDataTransfer xgr_listSessions xgr_wakeUpProcess xgr_control xgr_sessionAlive
xgr_stepExecuted xgr_listWakeupTargetsByAddress xgr_estimateRuleGas xgr_getCirculatingSupply xgr_manageGrants
xgr_listGrants xgr_encryptXRC137 xgr_getXRC137Meta xgr_getEncryptedLogInfo xgrsuite_useMocks
xgrsuite_processes eth_call eth_sendRawTransaction""".split()  # noqa: SIM905
KEYS = "address owner json entries rid scope routes errors sessionId txHash last excludeAddrs limit from".split()  # noqa: SIM905
ODD = st.sampled_from(
    [
        None,
        "",
        "x",
        "{}",
        -1,
        1,
        2**300,
        1.5,
        True,
        [],
        [1],
        [{}],
        {},
        "0x" + "1" * 40,
        "0x" + "1" * 64,
    ]
)


@settings(max_examples=300)
@given(st.sampled_from(METHODS), st.dictionaries(st.sampled_from(KEYS), ODD) | ODD, st.booleans())
def test_odd_parameters_never_reach_an_internal_error(node, method, params, signed):
    if signed and isinstance(params, dict):
        params = params | {"permit": node.permit("fuzz", "xdalaPermit")}
    request = {"id": 1, "method": method, "params": [params]}
    answer = node.http.post("/", json=request, headers={"X-Xgr-Suite": "1"}).json()
    assert "result" in answer or answer["error"]["message"] != "internal error"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.com"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://localhost.example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:3000"}, 200),
    ],
)
def test_foreign_hosts_and_origins_are_refused(node, headers, status):
    request = {"id": 1, "method": "eth_chainId"}
    assert node.http.post("/", json=request, headers=headers).status_code == status


def test_200_sessions_of_20_owners_at_once(node):
    owners = {f"crowd{n}": node.fund(f"crowd{n}") for n in range(20)}

    def start_ten(alias):
        for session_id in range(1, 11):
            payload = {"n": 100 * int(alias[5:]) + session_id, "wait": 0}
            node.call("xgr_validateDataTransfer", node.start_request(alias, session_id, payload))

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(start_ten, owners))
    for number, owner in enumerate(owners.values()):
        eventually(lambda owner=owner: not node.call("xgr_sessionAlive", owner, "10"))
        for session_id in range(1, 11):
            seen = [
                (r["engine_step_id"], r["engine_payload"]["n"], r["receipt_from_address"])
                for r in node.receipts(owner, session_id)
            ]
            assert seen == [(step, 100 * number + session_id, owner) for step in ("Arm", "Gate")]


def test_an_api_that_a_rule_calls_may_call_the_node_back(project, node):
    def answer(_):
        return 200, {}, json.dumps({"id": node.call("eth_chainId")}).encode()

    with http_server(answer) as backend:
        extract = {"id": {"type": "string", "value": "resp.id"}}
        rule = {"apiCalls": [{"name": "c", "urlTemplate": backend.url, "extractMap": extract}]}
        project.write("t.yaml", one_step(rule, actors=["caller"]))
        assert project.cli("run", "t.yaml", "--rpc-url", node.url).returncode == 0


def test_a_busy_port_and_xgrs_chain_id_are_refused_and_a_stop_leaves_nothing(project, node):
    assert "cannot listen" in project.cli("node", "--port", node.url.rpartition(":")[2]).stderr
    assert "replayed" in project.cli("node", "--port", "0", "--chain-id", "1643").stderr
    with (
        running_node(project.folder, "--deploy", "gate.json") as own,
        pytest.raises(RpcFault, match="not an executor"),
    ):
        own.park("stranger")
    assert own.process.returncode == 0
    assert sorted(path.name for path in project.folder.iterdir()) == ["gate.json", "node.log"]

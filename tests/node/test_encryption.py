import pytest

from support.node import RpcFault
from support.project import failures, one_step
from xgr_suite.devnet.ledger import GAS_PRICE
from xgr_suite.signers.accounts import development_account
from xgr_suite.xdala.vault import READ_KEYS_ADDRESS

RULE = {"payload": {"salary": {"type": "int64"}}, "rules": ["[salary] > 31415"]}
EXPECT = {"expect": "b", "steps": {"A": {"valid": True, "input": {"salary": 271828}}}}


def secret_scenario(*steps, branch=None, **rest):
    rule = RULE | {"onValid": branch or {}}
    scenario = one_step(rule, *steps, payload={"salary": 271828}, **rest)
    scenario["bundles"]["b"]["encrypt"] = ["R"]
    return scenario


def test_an_encrypted_rule_runs_and_its_owner_reads_the_log_and_pays_for_the_grant(project):
    stored = {"read": "b.R", "call": "getRule()(string)", "is": {"startsWith": "XGR1.AESGCM256.0x"}}
    scenario = secret_scenario(
        EXPECT, stored, {"balance": "owner", "change": {"lt": 0}}, cases=[{}, {}]
    )
    first, second = project.run(project.write("t.yaml", scenario))
    assert (failures(first), first.sessions) == ([], second.sessions)
    assert int(first.checks[-1].actual) == -(10**18 + first.sessions[0].steps[0].gas * GAS_PRICE)


def test_without_a_usable_grant_values_are_pending_unless_another_signer_holds_one(project):
    clear = {"send": READ_KEYS_ADDRESS, "call": "clearReadKey()", "by": "owner"}
    auditor = {
        "grants": [{"address": "$auditor", "rights": 1, "expireDays": 30}],
        "logExpireDays": 1,
    }
    auditor["grants"][0]["address"] = development_account("auditor").address
    read_key = {
        "read": READ_KEYS_ADDRESS,
        "call": "getReadKey(address)(bytes)",
        "args": ["$auditor"],
        "is": {"ne": "0x"},
    }
    later = [{"advance": "2d"}, EXPECT]
    scenarios = {
        "holds no grant": secret_scenario(clear, EXPECT),
        "has expired": secret_scenario(*later, branch={"logExpireDays": 1}),
    }
    for reason, scenario in scenarios.items():
        result = project.scenario(scenario)
        assert [check.status for check in result.checks] == ["passed", "passed", "pending"]
        assert reason in result.checks[-1].reason
    audited = secret_scenario(*later, read_key, branch=auditor, actors=["owner", "auditor"])
    assert failures(project.scenario(audited)) == []


def test_grants_over_rpc(project, node):
    project.write("t.yaml", secret_scenario(EXPECT, actors=["keeper"]))
    for out in ("first.json", "again.json"):
        assert project.cli("run", "t.yaml", "--rpc-url", node.url, "--out", out).returncode == 0
    case = project.read_json("again.json")["cases"][0]
    rule, keeper = case["addresses"]["$contract.address:b:R"], case["sessions"][0]["owner"]
    assert rule == project.read_json("first.json")["cases"][0]["addresses"]["$contract.address:b:R"]
    tx_hash = case["sessions"][0]["steps"][0]["txHash"]
    assert b"271828".hex() not in node.call("eth_getTransactionByHash", tx_hash)["input"]

    def listed(alias, **query):
        return node.call("xgr_listGrants", {"permit": node.permit(alias, "xdalaPermit"), **query})

    def manage(alias, rights):
        entry = {
            "grantee": friend,
            "rights": rights,
            "expireAt": now + 31_536_000,
            "encDEK": own["encDEK"],
        }
        request = {"rid": own["rid"], "scope": 2, "entries": [entry]}
        return node.call(
            "xgr_manageGrants", request | {"permit": node.permit(alias, "xdalaPermit")}
        )

    friend, now = development_account("friend").address, node.call("xgrsuite_info")["now"]
    metas = [
        node.call("xgr_getXRC137Meta", {"address": rule, "owner": who, "scope": 1})
        for who in (keeper, friend)
    ]
    assert [meta["encDEK"][:6] for meta in metas] == ["XGRK2.", ""]
    page = listed("keeper", scope=2, limit=1)
    [own] = listed("keeper", scope=2, cursor=page["nextCursor"])["items"]
    assert (own["txHash"], own["rights"], own["refAddr"], listed("friend")["items"]) == (
        tx_hash,
        7,
        rule,
        [],
    )
    before = int(node.call("eth_getBalance", keeper, "latest"), 16)
    assert manage("keeper", 1) == {"upserted": 1}
    assert before - int(node.call("eth_getBalance", keeper, "latest"), 16) == pytest.approx(
        10**18, rel=1e-4
    )
    assert [item["rid"] for item in listed("friend")["items"]] == [own["rid"]]
    with pytest.raises(RpcFault, match="may not manage"):
        manage("friend", 7)
    manage("keeper", 0)
    assert listed("friend")["items"] == []

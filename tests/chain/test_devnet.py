"""What only a real chain can show: transactions, money, time and isolation."""

import pytest
from eth_abi import decode

from support.project import failures, one_step
from xgr_suite.devnet.embedded import EmbeddedNetwork
from xgr_suite.devnet.ledger import ENGINE_ACCOUNT, GAS_PRICE, AnvilLedger
from xgr_suite.signers.accounts import development_account
from xgr_suite.xdala import receipts

OWNER = development_account("owner").address
WITNESS = """
pragma solidity ^0.8.20;
contract Witness {
    address public sender; address public origin; uint256 public paid; uint256 public calls;
    event Seen();
    error Refused(uint256 code);
    function visit() external payable { (sender, origin, paid) = (msg.sender, tx.origin, msg.value); calls++; emit Seen(); }
    function refund() external payable { payable(msg.sender).transfer(msg.value); }
    function time() external view returns (uint256) { return block.timestamp; }
    function funds(address a) external view returns (uint256) { return a.balance; }
    function plain() external pure { revert("not today"); }
    function custom() external pure { revert Refused(7); }
    function panic() external view returns (uint256) { return 1 / calls; }
    function spin() external { while (true) calls++; }
    function askHook() external { (, bytes memory a) = msg.sender.call(hex"150b7a02"); require(bytes4(a) == 0x150b7a02); }
}
"""
CONTRACTS = {"w": {"code": WITNESS}}
VALID = {"expect": "b", "steps": {"A": "valid"}}


def calling(function, value=0, limit=200_000):
    execution = {"to": "${addr:w}", "function": function, "gas": {"limit": limit}}
    return {"onValid": {"execution": execution | {"value": {"type": "uint256", "value": value}}}}


def reading(function, *args, **more):
    slots = {"0": {"key": "v", "type": "uint256"}}
    read = {"to": "${addr:w}", "function": function, "args": args, "saveAs": slots, **more}
    return {"contractReads": [read]}


def chain_of(*rules, steps, **rest):
    names = [f"S{number}" for number in range(len(rules))]
    structure = {
        n: {"rule": n, "onValid": {"spawns": names[i + 1 : i + 2]}} for i, n in enumerate(names)
    }
    bundle = {
        "orchestration": {"structure": structure},
        "rules": dict(zip(names, rules, strict=True)),
    }
    return {
        "bundles": {"b": bundle},
        "contracts": CONTRACTS,
        "steps": [{"start": "b"}, *steps],
        **rest,
    }


def test_a_step_is_one_transaction_with_the_owner_as_sender_and_payer(project, monkeypatch):
    seen = {}
    close = EmbeddedNetwork.close

    def inspect_then_close(network):
        rpc = network._anvil.rpc
        [seen["receipt"]] = network.receipts((OWNER, 1))
        seen["input"] = rpc.call("eth_getTransactionByHash", seen["receipt"]["transactionHash"])[
            "input"
        ]
        seen["owner"] = [
            rpc.call(m, OWNER, "latest") for m in ("eth_getTransactionCount", "eth_getCode")
        ]
        close(network)

    monkeypatch.setattr(EmbeddedNetwork, "close", inspect_then_close)
    result = project.scenario(
        one_step(
            calling("visit()", value=5),
            VALID,
            {"read": "w", "call": "sender()(address)", "is": "$owner"},
            {"read": "w", "call": "origin()(address)", "is": ENGINE_ACCOUNT.address},
            {"balance": "w", "change": 5},
            {"balance": "owner", "change": {"lt": 0}},
            contracts=CONTRACTS,
        )
    )
    assert failures(result) == []
    assert seen["owner"] == ["0x3", "0x"]  # three deployments, and nothing since
    inner, meta, extras = seen["receipt"]["logs"]
    assert inner["address"] == result.addresses["${addr:w}"]
    assert [(log["address"], log["topics"]) for log in (meta, extras)] == [
        (receipts.ENGINE_ADDRESS, [topic]) for topic in (receipts.META_TOPIC, receipts.EXTRAS_TOPIC)
    ]
    assert 20_000 < decode(["uint256", "bytes"], bytes.fromhex(extras["data"][2:]))[0] < 200_000
    calldata = sum(16 if byte else 4 for byte in bytes.fromhex(seen["input"][2:]))
    logs = sum(750 + 8 * (len(log["data"]) // 2 - 1) for log in (meta, extras))
    billed = 21_000 + calldata + logs + (3300 + 3 + 200_000) + (10_000 + 1200 + 800)
    assert result.sessions[0].steps[0].gas == billed
    assert int(result.checks[-1].actual) == -(5 + billed * GAS_PRICE)


@pytest.mark.parametrize("function", ["refund()", "askHook()"])
def test_the_owner_still_receives_coins_and_tokens_during_its_own_call(project, function):
    rule = calling(function, value=(function == "refund()" and 5) or 0)
    assert failures(project.scenario(one_step(rule, contracts=CONTRACTS))) == []


def test_a_revert_is_decoded_and_fails_the_case_unless_it_is_expected(project):
    reasons = {
        "plain()": '"not today"',
        "custom()": "Refused(7)",
        "panic()": "panic 0x12: division by zero",
        "spin()": "out of gas (gas.limit is 200000)",
    }
    expectations = {"exists": "failed", "invalid": "passed"}
    for function, reason in reasons.items():
        rows = [{"a": word} for word in (*expectations, {"reverts": reason}, {"reverts": "other"})]
        expect = {"expect": "b", "steps": {"A": "$a"}}
        scenario = one_step(calling(function), expect, contracts=CONTRACTS, cases=rows)
        results = project.run(project.write("t.yaml", scenario))
        assert [r.status for r in results] == [*expectations.values(), "passed", "failed"]
        assert f"reverted: {reason}" in results[0].causes[0]


def test_reads_see_the_ticks_time_and_every_earlier_step(project):
    funds = reading("funds(address)(uint256)", {"type": "address", "value": "[from]"})
    rules = [funds | {"onValid": {"waitSec": 3600}}, reading("time()(uint256)"), funds]
    result = project.scenario(chain_of(*rules, steps=[{"expect": "b", "final": "S2"}]))
    first, second, third = result.sessions[0].steps
    assert int(second.contract_saves["v"]) == second.updated == first.updated + 3600
    spent = int(first.contract_saves["v"]) - int(third.contract_saves["v"])
    assert spent == (first.gas + second.gas) * GAS_PRICE


def test_the_engine_reads_each_rule_from_the_chain_when_its_step_runs(project):
    update = {
        "send": "b.S1",
        "call": "updateRule(string)",
        "args": ['{"rules":["false"]}'],
        "by": "owner",
    }
    steps = [{"wait": "b", "for": "S0"}, update, {"expect": "b", "steps": {"S1": "invalid"}}]
    assert failures(project.scenario(chain_of({}, {}, steps=steps))) == []


def test_a_case_does_not_depend_on_its_neighbours(project):
    steps = [VALID, {"read": "w", "call": "calls()(uint256)", "is": 1}]
    same = project.write(
        "a.yaml", one_step(calling("visit()"), *steps, contracts=CONTRACTS, cases=[{}, {}])
    )
    other = project.write("b.yaml", one_step({}, actors=["someone"]))
    alone, *_ = project.run(same)
    _, *after = project.run(other, same)
    assert [r.status for r in after] == ["passed", "passed"]
    assert all((r.sessions, r.addresses) == (alone.sessions, alone.addresses) for r in after)


def test_sharing_a_block_changes_no_value(project, monkeypatch):
    scenario = chain_of({}, {}, calling("visit()"), {}, steps=[{"expect": "b", "final": "S3"}])
    shared = project.scenario(scenario)
    submit = AnvilLedger.submit
    monkeypatch.setattr(AnvilLedger, "submit", lambda self, tx: (submit(self, tx), self.flush()))
    assert project.scenario(scenario).sessions == shared.sessions


@pytest.mark.parametrize(
    ("rule", "gap", "declared"),
    [
        (reading("f()(uint256)", to="0x" + "9" * 40), "no contract at 0x99", "0x" + "9" * 40),
        (reading("time()(uint256)", rpc="https://other.example/v1"), "not mapped", "other.example"),
        (
            {"onValid": {"execution": {"to": "0x" + "9" * 40, "function": "f()"}}},
            "no contract",
            "0x" + "9" * 40,
        ),
    ],
)
def test_a_gap_in_the_world_is_an_error_until_the_test_declares_it(project, rule, gap, declared):
    scenario = one_step(rule, {"expect": "b", "final": "A"}, contracts=CONTRACTS)
    result = project.scenario(scenario)
    assert (result.status, gap in result.error.message) == ("error", True)
    assert f"--unreachable {declared}" in result.error.remedy
    assert project.scenario(scenario | {"unreachable": [declared]}).status == "passed"


def test_an_rpc_name_can_be_mapped_to_the_local_chain(project):
    scenario = one_step(reading("time()(uint256)", rpc="main"), contracts=CONTRACTS)
    assert project.scenario(scenario, rpcs={"main": "local"}).status == "passed"


def test_a_deployment_too_big_for_xgr_runs_with_a_note(project):
    rule = {"onValid": {"payload": {f"k{n}": "a" * 8000 for n in range(15)}}}
    result = project.scenario(one_step(rule))
    assert (result.status, "the rule R would not fit on XGR" in result.notes[0]) == ("passed", True)

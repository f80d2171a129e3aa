"""What a search reaches, and what it makes of it."""

import pytest

from support.examples import inputs, process, then
from xgr_suite import api

BOOM = {"rules": ["1 / 0 == 1"]}
PAYEE = "0x" + "22" * 20


def explore(project, scenario, **options):
    return api.explore(project.write("test.yaml", scenario), **{"runs": 300} | options)


def kinds(findings):
    return [(finding.kind, finding.step) for finding in findings]


def pay(value):
    return {"to": PAYEE, "value": {"type": "uint256", "value": value}, "gas": {"limit": 30000}}


def call(url, method="GET", **extracts):
    return [{"name": "api", "method": method, "urlTemplate": url, "extractMap": extracts}]


@pytest.mark.parametrize(
    ("kind", "usual", "rule", "shrunk"),
    [
        ("int64", 1, "[x] * 3 + 7 == 220564", "73519"),
        ("int64", 1, "[x] > 5000 && [x] % 1000 == 777 && [x] < 6000", "5777"),
        ("int64", 1, "[x] * -2 > 100000", "-50001"),
        ("uint64", 1, "[x] < 1000000 && [x] * [x] == 1522756", "1234"),
        ("uint256", 1, f"[x] == u256('{2**255 - 19}')", str(2**255 - 19)),
        ("double", 1, "[x] * 4.0 == 12.5", "3.125"),
        ("decimal", "1", "[x] > 19.98 && [x] < 20", '"19.99"'),
        ("string", "a", "'ID-' + [x] in ['ID-X9']", '"X9"'),
        ("string", "a", "[x].startsWith('ab') && [x].endsWith('yz') && size([x]) == 4", '"abyz"'),
        ("string", "DE12", "[x].matches('^[A-Z]{2}12$') && [x].startsWith('CH')", '"CH12"'),
        ("address", PAYEE, f"[x] == '0x{'ab' * 20}'", f'"0x{"ab" * 20}"'),
        ("bytes32", "0x" + "01" * 32, f"!([x] != '0x{'ab' * 32}')", f'"0x{"ab" * 32}"'),
    ],
)
def test_a_narrow_gate_is_opened(project, kind, usual, rule, shrunk):
    rules = {"gate": {"payload": inputs(x=kind), "rules": [rule]}, "boom": BOOM}
    scenario = process({"gate": then("boom"), "boom": {}}, rules, {"x": usual})
    [fault] = [f for f in explore(project, scenario, runs=100).faults if f.step == "boom"]
    assert fault.changes == [f"it starts with x = {shrunk}"]


def test_gates_in_a_row_are_opened_through_renamed_values_and_answers(project):
    risk = {"type": "int64", "value": "resp.data.items[1].risk"}
    cleared = {"type": "bool", "value": "resp.status == 'CLEARED'"}
    rules = {
        "intake": {
            "payload": inputs(amount="int64", fee="int64", code="string"),
            "rules": ["[code].matches('^[A-Z][0-9]$')", "[amount] == 100000 - [fee]"],
            "onValid": {"payload": {"total": "[amount] + 7", "ref": "ID-[code]"}},
        },
        "score": {
            "payload": inputs(total="int64", ref="string"),
            "apiCalls": call("https://risk.example/[ref]", risk=risk, cleared=cleared),
            "rules": ["[total] == 73526 && [ref] == 'ID-X9'", "[risk] == 4242", "[cleared]"],
        },
        "boom": BOOM,
    }
    structure = {"intake": then("score"), "score": then("boom"), "boom": {}}
    scenario = process(structure, rules, {"amount": 99000, "fee": 1000, "code": "A1"})
    [fault] = [f for f in explore(project, scenario, save="found").faults if f.step == "boom"]
    assert fault.changes == [
        'it starts with amount = 73519, fee = 26481, code = "X9"',
        'API call api answers with data.items[1].risk = 4242, status = "CLEARED"',
    ]
    assert "GET risk.example/ID-X9" in fault.scenario
    assert project.run(fault.saved)[0].status == "failed"


def test_a_divisor_is_made_zero_in_the_arm_that_uses_it(project):
    rate = "([tier].startsWith('vip-') && size([tier]) == 7) ? 1200 / ([months] - 41) : 5"
    rule = {"payload": inputs(tier="string", months="int64"), "onValid": {"payload": {"r": rate}}}
    rule["rules"] = ["[months] >= 6 && [months] <= 72"]
    scenario = process({"quote": {}}, {"quote": rule}, {"tier": "std", "months": 12})
    [fault] = explore(project, scenario).faults
    assert (fault.kind, "months = 41" in fault.changes[0]) == ("hard-error", True)


def race():
    sources = [{"node": "ship", "when": "valid"}, {"node": "refund", "when": "valid"}]
    join = {"joinid": "close", "waitonjoin": "kill", "from": sources}
    structure = {
        "open": {"onValid": {"spawns": ["ship", "check"], "join": join}},
        "ship": {},
        "check": then("refund"),
        "refund": {},
        "close": {},
    }
    rules = {
        "open": {"payload": inputs(n="uint64")},
        "ship": {"apiCalls": call("https://courier.example/ship", "POST", id="resp.id")},
        "check": {"payload": inputs(n="uint64"), "rules": ["[n] == 42"]},
    }
    both = {"expect": "p", "steps": {"ship": "valid", "refund": "valid"}}
    return process(structure, rules, {"n": 1}, invariants=[{"name": "not both", "never": [both]}])


def test_a_kill_does_not_catch_a_producer_that_is_already_running(project):
    report = explore(project, race(), save="found")
    [fault] = report.faults
    assert fault.changes == ["it starts with n = 42", "API call api takes 4s"]
    assert project.run(fault.saved)[0].status == "failed"
    assert {("starved-join", "close"), ("schedule-dependent", "refund")} <= set(kinds(report.notes))
    assert all(note.result for note in report.notes if note.kind != "unreached")


def test_one_seed_gives_one_report(project):
    first, second = (explore(project, race(), seed=7, runs=250) for _ in range(2))
    assert first.faults
    assert first.model_dump() == second.model_dump()
    assert explore(project, race(), seed=8, runs=250).searches != first.searches


def test_a_wake_up_that_the_scenario_never_sends_is_tried(project):
    rules = {
        "ask": {"onValid": {"waitSec": 600}},
        "decide": {"payload": inputs(share="int64"), "onValid": {"payload": {"n": "9 / [share]"}}},
    }
    [fault] = explore(project, process({"ask": then("decide"), "decide": {}}, rules)).faults
    assert fault.changes == ["decide is woken with share = 0"]


def test_only_a_loop_without_end_is_noted_as_one(project):
    count = {"payload": inputs(n="uint64"), "onValid": {"payload": {"n": "[n] + 1u"}}}
    bounded = process({"turn": then("turn")}, {"turn": count | {"rules": ["[n] < 80"]}}, {"n": 79})
    assert explore(project, bounded, runs=30).notes == []
    endless = process({"turn": then("turn")}, {})
    assert kinds(explore(project, endless).notes) == [("never-ends", "")]


def test_what_never_happened_is_noted(project):
    rules = {"gate": {"payload": inputs(x="int64"), "rules": ["[x] > 5 && [x] < 3"]}}
    ran = [{"expect": "p", "steps": {"after": "valid"}}]
    idle = {"name": "idle", "if": ran, "then": [{"expect": "p", "final": "after"}]}
    scenario = process({"gate": then("after"), "after": {}}, rules, {"x": 1}, invariants=[idle])
    assert [note.detail for note in explore(project, scenario, runs=50).notes] == [
        "its `if` held in no run",
        "never ran: after; never valid: gate",
    ]


def test_assumptions_and_intentions_are_respected(project):
    rules = {"pay": {"payload": inputs(wei="uint256"), "onValid": {"execution": pay("[wei]")}}}
    scenario = process({"pay": {}}, rules, {"wei": 5})
    assert kinds(explore(project, scenario, runs=20).faults) == [("hard-error", "pay")]
    for terms in ({"assume": {"wei": {"lte": "10 XGR"}}}, {"intended": {"hard-error": ["pay"]}}):
        assert explore(project, scenario | terms, runs=20).faults == []


def test_balances_and_events_are_seen_as_on_anvil(project):
    mint = {
        "to": "${addr:coin}",
        "function": "transfer(address,uint256)",
        "args": [{"type": "address", "value": PAYEE}, {"type": "uint256", "value": "[n]"}],
        "gas": {"limit": 100000},
    }
    rule = {"payload": inputs(n="uint64"), "rules": ["[n] <= 50"], "onValid": {"execution": mint}}
    transfer = "Transfer(address indexed from, address indexed to, uint256 value)"
    scenario = process({"pay": {}}, {"pay": rule}, {"n": 5}, contracts={"coin": "erc20"})
    funds = {"send": "coin", "by": "owner", "call": "mint(address,uint256)", "args": ["$owner", 50]}
    scenario["steps"].insert(0, funds)
    big = {"event": transfer, "from": "coin", "args": {"to": PAYEE, "value": {"gt": 40}}}
    scenario["invariants"] = [
        {"name": "small", "never": [big]},
        {
            "name": "some is left",
            "always": [{"balance": "owner", "token": "coin", "is": {"gt": 0}}],
        },
        {"name": "fees are paid", "always": [{"balance": "owner", "change": {"lt": 0}}]},
    ]
    report = explore(project, scenario, runs=30, save="found")
    assert report.notes == []
    assert [f.changes for f in report.faults] == [
        ["it starts with n = 41"],
        ["it starts with n = 50"],
    ]
    assert [result.status for result in project.run("found")] == ["failed", "failed"]


def test_every_row_of_a_table_is_a_starting_point(project):
    rule = {"payload": inputs(x="string"), "rules": ["dist('lev', [x], 'ab' + 'racadabra') > 0.0"]}
    rules = {"gate": rule, "boom": BOOM}
    scenario = process({"gate": then(otherwise=["boom"]), "boom": {}}, rules, {"x": "$x"})
    scenario |= {"cases": [{"x": "hocus"}, {"x": "abracadabra"}], "assume": {"x": {"exists": True}}}
    report = explore(project, scenario, runs=20)
    assert len(report.searches) == 1
    assert report.faults[0].changes == ['it starts with x = "abracadabra"']

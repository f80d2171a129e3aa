"""Each finding, on a file that has the fault and on the nearest file that does not."""

import json
from pathlib import Path

import pytest

from support import exports
from support.project import REPOSITORY, one_step
from xgr_suite.authoring.validation import validate
from xgr_suite.settings import load_settings

INT = {"type": "int64"}
ADDRESS = "0x" + "12" * 20


@pytest.fixture
def codes(project):
    def found(data, name="test.yaml", conventions=False):
        report = validate([project.write(name, data)], load_settings(), conventions)
        return [f"{finding.level} {finding.code}" for finding in report.findings]

    return found


def api(url="https://a.example/x", **extract):
    extracts = {"v": {"type": "int64", "value": "resp.v"} | extract}
    return {"apiCalls": [{"name": "get", "urlTemplate": url, "extractMap": extracts}]}


def read(function, slot="0"):
    slots = {slot: {"key": "v", "type": "int64"}}
    return {"contractReads": [{"to": ADDRESS, "function": function, "saveAs": slots}]}


def outputs(**payload):
    return {"onValid": {"payload": payload}}


RULES = [
    ("error rule-schema", {"payload": {"n": {"type": "int"}}}, {"payload": {}}),
    ("error rule-limit", {"rules": ["true"] * 65}, {"rules": ["true"] * 64}),
    ("warning ignored-key", {"onvalid": {}}, {"comment": "a note"}),
    ("error expression", {"rules": ["1 >"]}, {"rules": ["1 > 0"]}),
    ("error expression", outputs(why="late (2 days)"), outputs(why="'late (2 days)'")),
    ("warning unknown-placeholder", api() | {"rules": ["[w] > 0"]}, api() | {"rules": ["[v] > 0"]}),
    ("warning unknown-placeholder", api(value="rsp.v"), api(value="rsp.v", default=0)),
    ("warning unknown-placeholder", outputs(a=1, b="[a]"), outputs(b="[__sessionId]")),
    ("warning unknown-function", {"rules": ["abz(1) > 0"]}, {"rules": ["[1].all(n, abs(n) > 0)"]}),
    ("warning unknown-function", {"rules": ["'a'.contains()"]}, {"rules": ["'a'.contains('b')"]}),
    ("warning foreign-placeholder", api("https://a.example/${id}"), api()),
    ("error default-type", api(default="many"), api(default="7")),
    ("error signature", read("value"), read("value()(int64)")),
    ("error signature", read("value(address)(int64)"), read("value()")),
    ("warning return-value", read("value()(int64)", "1"), read("value()(bool,int64)", "1")),
    ("warning output-shape", outputs(n=INT), outputs(n={"type": "car", "wheels": 4})),
]


@pytest.mark.parametrize(("code", "faulty", "sound"), RULES)
def test_a_fault_in_a_rule(codes, code, faulty, sound):
    assert codes(one_step(faulty)) == [code]
    assert codes(one_step(sound)) == []


def flow(structure, *steps, start=None, **rules):
    """Every step has a rule of its own name, which is empty unless it is given."""
    graph = {"structure": {name: {"rule": name} | step for name, step in structure.items()}}
    bundle = {"orchestration": graph, "rules": {name: {} for name in structure} | rules}
    steps = steps or [{"expect": "b", "status": "done"}]
    started = {"start": "b"} | (start or {})
    return {"actors": ["ann", "bob"], "bundles": {"b": bundle}, "steps": [started, *steps]}


def then(*spawns, **join):
    return {"onValid": {"spawns": spawns} | ({"join": join} if join else {})}


def joined(spawns, sources, mode="all", **steps):
    listed = [{"node": node} for node in sources]
    structure = {"S": then(*spawns, joinid="J", mode=mode, **{"from": listed})}
    return structure | {name: {} for name in ("J", *spawns, *sources)} | steps


def expect(**steps):
    return {"expect": "b", "steps": steps}


def wake(by, **rest):
    return {"wake": "b", "at": "B", "by": by} | rest


PAIR = {"A": then("B"), "B": {}}
NEEDS_ORDER = {"payload": {"orderNumber": {"type": "int64"}}}
NEEDS_N = {"payload": {"n": INT}}
WAITS = {"onValid": {"waitSec": 60}}
EITHER = then("X") | {"onInvalid": {"spawns": ["Y"]}}
OR_LOOP = then("X") | {"onInvalid": {"spawns": ["Y", "P"]}}
NESTED = then("X", joinid="Y", **{"from": [{"node": "X"}]})
FLOWS = [
    ("warning unused-rule", flow(PAIR, Spare={}), flow(PAIR)),
    ("error orchestration", flow({"1st": {}}), flow({"first": {}})),
    (
        "warning unreachable-step",
        flow({"A": {}, "B": {}}, start={"at": "A"}),
        flow(PAIR, start={"at": "B"}),
    ),
    ("warning self-spawn", flow({"A": then("A")}), flow({"A": then("A")}, A=WAITS)),
    ("warning empty-join", flow(joined("P", "")), flow(joined("P", "P"))),
    ("warning join-never-met", flow(joined("P", "PP")), flow(joined("PQ", "PQ"))),
    (
        "warning join-never-met",
        flow(joined("P", "XY", P=EITHER)),
        flow(joined("P", "XY", P=OR_LOOP), P={"onInvalid": {"waitSec": 1}}),
    ),
    (
        "warning join-never-met",
        flow(joined("P", "X", P=NESTED, Y={})),
        flow(joined("P", "Y", P=NESTED, X={})),
    ),
    (
        "warning join-source",
        flow(joined("P", "PQ", "any", J=then("Q"))),
        flow(joined("P", "PQ", "any", P=then("Q"))),
    ),
    ("warning input-not-supplied", flow(PAIR, B=NEEDS_N), flow(PAIR, A=outputs(n=1), B=NEEDS_N)),
    (
        "warning input-not-supplied",
        flow(joined("PQ", "P"), Q=outputs(n=1), J=NEEDS_N),
        flow(joined("PQ", "P"), P=outputs(n=1), J=NEEDS_N),
    ),
    (
        "warning input-not-supplied",
        flow(PAIR, A=NEEDS_N),
        flow(PAIR, expect(A="invalid"), A=NEEDS_N),
    ),
    (
        "warning input-not-supplied",
        flow(PAIR, expect(B="valid"), A=WAITS, B=NEEDS_N),
        flow(PAIR, wake("ann", payload={"n": 1}), expect(B="valid"), A=WAITS, B=NEEDS_N),
    ),
    (
        "warning input-type",
        flow(PAIR, start={"payload": {"n": "few"}}, A=NEEDS_N),
        flow(PAIR, start={"payload": {"n": "7"}}, A=NEEDS_N),
    ),
    (
        "warning unknown-input",
        flow(PAIR, start={"payload": {"n": 1, "ordrNmber": 1}}, A=NEEDS_ORDER),
        flow(PAIR, start={"payload": {"n": 1, "note": 1}}, A=NEEDS_N),
    ),
    (
        "error start-payload",
        flow(PAIR, start={"payload": {"__wakeup": {}}}),
        flow(PAIR, start={"payload": {"__wakeup": {}}, "refused": True}),
    ),
    (
        "warning start-refused",
        flow(PAIR, start={"by": "bob"}),
        flow(PAIR, start={"by": "bob", "refused": True}),
    ),
    ("warning no-checks", flow(PAIR, {"advance": "1s"}), flow(PAIR, {"wait": "b", "for": "B"})),
    (
        "warning check-out-of-reach",
        flow(PAIR, expect(A="valid"), start={"at": "B"}),
        flow(PAIR, expect(A="absent"), start={"at": "B"}),
    ),
    (
        "warning unknown-field",
        flow(PAIR, expect(A={"valid": False, "output": {"n": 1}}), A=outputs(n=1)),
        flow(PAIR, expect(A={"valid": True, "output": {"n": 1}}), A=outputs(n=1)),
    ),
    (
        "warning unknown-field",
        flow(PAIR, expect(A={"api": {"v": 1}}), A=api(save=False)),
        flow(PAIR, expect(A={"api": {"v": 1}}), A=api()),
    ),
    ("warning wake-up-refused", flow(PAIR, wake("bob")), flow(PAIR, wake("bob", refused=True))),
    (
        "warning wake-up-refused",
        flow(PAIR, wake("bob"), start={"allow": {"B": {"internal": ["bob"]}}}),
        flow(PAIR, wake("bob"), start={"allow": {"default": {"rpc": ["bob"]}}}),
    ),
    (
        "warning unknown-wake-step",
        flow(PAIR, start={"payload": {"__wakeUp": {"steps": {"b": {}}}}}),
        flow(PAIR, start={"payload": {"__wakeUp": {"steps": {"B": {}}}}}),
    ),
    ("error unreadable", flow(PAIR, expect(C="valid")), flow(PAIR, expect(B="valid"))),
]


@pytest.mark.parametrize(("code", "faulty", "sound"), FLOWS)
def test_a_fault_in_a_graph_or_a_test(codes, code, faulty, sound):
    assert codes(faulty) == [code]
    assert codes(sound) == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("internal: [shop]", "internal: [depot]", "wake-up-refused"),
        ("from: [order.PlaceOrder]", "from: [order.Confirm]", "wake-up-refused"),
        ('"stepId": "reserve"', '"stepId": "reserv"', "unknown-wake-step"),
    ],
)
def test_a_wake_up_between_sessions(project, codes, old, new, code):
    for name in ("bundles/order_and_warehouse.json", "scenarios/order_reserves_stock.yaml"):
        text = (REPOSITORY / name).read_text().replace(old, new)
        project.write(name, text)
    assert f"warning {code}" in codes(text, name)


def test_faults_of_exported_plans(codes):
    def plan(**fields):
        return codes(exports.plans(exports.plan(**fields)), "plan.json")

    assert plan(runtime={"stepId": "A1", "ostcHash": "0x" + "0" * 64}) == []
    assert plan(runtime={"stepId": "A1", "ostcHash": "0x" + "1" * 64}) == ["warning ostc-hash"]
    assert plan(reference=ADDRESS) == ["warning unused-rule", "warning outside-rule"]


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ('"createdAt"', '"created"', "createdAt here"),
        ("2027-01-02T00:00:00Z", "yesterday", "an ISO date"),
        ('"address": "cm:xrc137:Submit"', '"address": "Submit"', "or cm:xrc137:Submit"),
        ('"rule": "cm:xrc137:Submit"', '"rule": "cm:Submit"', "cm:xrc137:ALIAS"),
        ("await_decision", "await-decision", "no hyphen"),
        ('"queue"', '"the_queue"', "in place of 'the_queue'"),
        ('"amount": "[amount]"', '"sum": "[amount]"', "hand amount to reimburse"),
        ('"onInvalid": {}', '"note": {}', "onInvalid here"),
    ],
)
def test_conventions_of_xgrs_tools_are_checked_on_request(project, old, new, wanted):
    text = json.dumps(json.loads((REPOSITORY / "bundles/expense_approval.json").read_text()))

    def messages(text, conventions):
        report = validate([project.write("b.json", text)], load_settings(), conventions)
        return [finding.message for finding in report.findings]

    assert messages(text, True) == messages(text.replace(old, new), False) == []
    assert any(wanted in message for message in messages(text.replace(old, new), True))


def test_bundles_and_mock_files_are_checked_in_folders(project):
    route = {"path": "/a", "responses": [{}]}
    project.write("all/mocks.json", {"routes": [route, route]})
    project.write("all/bundle.json", exports.bundle(reference="cm:xrc137:Rul"))
    project.write("all/package.json", {"name": "not ours"})
    report = validate([Path("all")], load_settings())
    assert [finding.message for finding in report.findings] == [
        "unknown rule alias 'Rul'",
        "GET /a has two routes",
    ]


def test_our_examples_have_no_findings(project):
    report = validate([REPOSITORY / "scenarios", REPOSITORY / "bundles"], load_settings())
    assert report.findings == []
    assert report.cases >= 6


def test_xgrs_files_have_no_findings(project, corpus):
    report = validate([corpus], load_settings())
    assert (report.findings, report.cases, report.mock_files) == ([], 3, 1)


def test_the_command_gives_places_and_exit_codes(project):
    secret = {"payload": {"__secretPin": INT, "\x1b[2J": 1}, "rules": ["[amont] > 0"]}
    project.write("bad.yaml", one_step(secret, payload={"__secretPin": "hunter2"}))
    del secret["payload"]["\x1b[2J"]
    project.write("odd.yaml", one_step(secret, payload={"__secretPin": "hunter2"}))
    odd = project.cli("validate", "odd.yaml")
    assert odd.returncode == 0
    assert "[unknown-placeholder] odd.yaml:20:7 (bundles.b.rules.R.rules[0])" in odd.stdout
    assert "0 errors, 2 warnings in 1 case, 1 bundle" in odd.stdout
    strict = project.cli("validate", "--strict", "--json", "odd.yaml")
    assert (strict.returncode, json.loads(strict.stdout)["warnings"]) == (1, 2)
    bad = project.cli("validate", "--strict", ".")
    assert bad.returncode == 2
    assert "hunter2" not in odd.output + strict.output + bad.output
    assert "\x1b" not in bad.output

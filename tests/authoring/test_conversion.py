"""XGR's JSON to YAML and back: the same test, with nothing that we do not know left behind."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import exports
from support.project import REPOSITORY, one_step
from xgr_suite.authoring import conversion
from xgr_suite.authoring.drafts import Drafts
from xgr_suite.authoring.loading import chain_cases
from xgr_suite.authoring.yaml_text import yaml_text
from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.sessions import judge_session
from xgr_suite.checks.values import portable
from xgr_suite.errors import BadInputError
from xgr_suite.formats import yaml_data
from xgr_suite.formats.actions import AssertSession
from xgr_suite.runner.subjects import agenda
from xgr_suite.settings import load_settings

ADDRESS = "0x" + "12" * 20


def cases(path):
    return chain_cases([Path(path)], load_settings())


def convert(source, out):
    drafts = Drafts()
    losses = conversion.convert(cases(source), Path(out), drafts)
    drafts.write(force=True)
    return [loss.what for loss in losses]


def verdicts(results):
    return [(r.title, r.status, [(c.label, c.status) for c in r.checks]) for r in results]


@pytest.mark.parametrize("name", ["kyc_scenario", "contract_read_plan", "api_saves_plan"])
def test_xgrs_files_come_back_whole_with_the_same_verdicts(project, corpus, name):
    original = corpus / f"{name}.json"
    assert convert(original, "yaml/test.yaml") == convert("yaml/test.yaml", "back.json") == []
    assert project.read_json("back.json") == json.loads(original.read_text())
    assert len(Path("yaml/test.yaml").read_text().splitlines()) < 65
    first, second = verdicts(project.run(original, "yaml", mocks=[corpus / "test_api_routes.json"]))
    assert first == second
    assert first[1] == "passed"


def noted(data):
    """The same export, with a field that nobody knows in each of its objects."""
    if isinstance(data, list):
        return [noted(item) for item in data]
    if not isinstance(data, dict):
        return data
    opaque = ("payload", "wakeUp", "actors")
    return {k: v if k in opaque else noted(v) for k, v in data.items()} | {"zzz": [len(data)]}


def assert_holds_all(back, original):
    if isinstance(original, dict):
        for key, value in original.items():
            assert_holds_all(back[key], value)
    elif isinstance(original, list):
        for got, wanted in zip(back, original, strict=True):
            assert_holds_all(got, wanted)
    elif isinstance(original, str) and original.startswith("{"):
        assert json.loads(back) == json.loads(original)
    else:
        assert back == original


def sample_scenario():
    check = {"stepId": "A1", "valid": True, "inputAssertions": [{"field": "n", "value": 1}]}
    payload = {"n": 1, "__secret": "hunter2", "__wakeUp": {"default": {"rpc": ["*"]}}}
    steps = [
        {"type": "startSession", "bundleKey": "p", "saveAs": "s", "payload": payload},
        {"type": "waitForStep", "session": "$session.id:s", "stepId": "A1", "timeoutMs": 1500},
        {"type": "assertSession", "session": "$session.id:s", "expect": {"timeline": [check]}},
    ]
    plan = exports.plan(
        {"payload": {"n": {"type": "int64"}}},
        runtime={"stepId": "A1", "payload": {"n": 5}},
        testSetup={"contracts": [exports.box()]},
    )
    listed = [exports.scenario(steps, p=plan)]
    return {"kind": "xgr.multi-test-scenario", "version": 1, "scenarios": listed}


def sample_plans():
    fixed = {"key": "bank", "mode": "useAddress", "address": ADDRESS}
    allow = {"steps": {"A1": {"internal": {"allow": ["*"], "fromXRC137": ["$contract.address:plan:Rule"]}}}}  # fmt: skip
    return exports.plans(
        exports.plan(testSetup={"contracts": [exports.box(), fixed]}),
        exports.plan(title="another", runtime={"stepId": "A1", "wakeUp": allow}),
    )


@pytest.mark.parametrize("sample", [sample_scenario, sample_plans])
def test_unknown_fields_are_kept_at_every_level(project, sample):
    original = noted(sample())
    convert(project.write("export.json", original), "yaml")
    assert convert("yaml", "back.json") == []
    assert_holds_all(project.read_json("back.json"), original)
    assert not any("hunter2" in path.read_text() for path in Path("yaml/xgr").iterdir())


def test_kept_fields_never_undo_an_edit(project):
    original = sample_scenario()
    original["scenarios"][0]["plans"][0]["plan"] |= {"analysis": {"steps": []}, "mine": 1}
    convert(project.write("export.json", original), "test.yaml")
    for path, old, new in (
        (Path("test.yaml"), "n: 1, __secret", "__secret"),
        (Path("test.yaml"), "{valid: true, input: {n: 1}}", "exists"),
        (Path("bundles/flow.json"), "int64", "uint64"),
    ):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    convert("test.yaml", "back.json")
    [edited], [back] = cases("test.yaml"), cases("back.json")
    assert back.actions[0].payload == edited.actions[0].payload
    assert back.actions[2].expect == edited.actions[2].expect
    assert {"analysis", "mine"} & back.plans["p"].place.data.keys() == {"mine"}


def test_a_scenario_of_ours_keeps_its_verdicts_in_xgrs_format(project):
    rule = {"payload": {"n": {"type": "uint256"}}, "rules": ["[n] > 1"]}
    check = {"expect": "b", "steps": {"A": {"valid": True, "input": {"n": "$n"}}}}
    table = one_step(rule, check, payload={"n": "$n"}, cases=[{"n": 1}, {"n": 2**200}])
    sources = [
        project.write("table.yaml", table),
        REPOSITORY / "scenarios/order_reserves_stock.yaml",
    ]
    for source, kind in zip(sources, ("plan", "scenario"), strict=True):
        assert convert(source, f"{kind}.json") == []
        assert project.read_json(f"{kind}.json")["kind"] == f"xgr.multi-test-{kind}"
    results = verdicts(project.run(*sources, "plan.json", "scenario.json"))
    assert results[:4] == results[4:]
    assert [status for _, status, _ in results[:4]] == ["failed", "passed", "passed", "passed"]


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("expense_is_approved", ["the `wake` step", "the `advance` step", "the `balance` step"]),
        ("price_needs_two_sources", ["`mocks`", "`order`", "`count`", "the `event` step"]),
        ("agents/assistant_approves_expense", ["the `talk` step"]),
        ("invoice_is_paid", ["`output`", "the `request` step"]),
    ],
)
def test_what_xgr_cannot_hold_is_named(project, name, lost):
    source = REPOSITORY / f"scenarios/{name}.yaml"
    assert set(lost) <= set(convert(source, "out.json"))
    assert [case.title for case in cases("out.json")] == [case.title for case in cases(source)]


def test_what_yaml_cannot_hold_is_refused(project):
    plans = {k: exports.plan(testSetup={"contracts": [exports.box(value=n)]}) for n, k in enumerate("ab")}  # fmt: skip
    project.write(
        "two.json", exports.scenario([{"type": "startSession", "bundleKey": "a"}], **plans)
    )
    with pytest.raises(BadInputError, match="'box' also names another contract"):
        convert("two.json", "yaml")
    assert not Path("yaml").exists()


TRICKY = ["$a", "$$a", "${a}", "$", "007", "1_000", "NULL", "0x1F", "5 XGR", "a: b", "a #b", " a"]
TEXT = st.sampled_from(TRICKY) | st.text(max_size=8) | st.text("a1$ #:-?{,.\n'\"", max_size=5)
SCALARS = st.booleans() | st.integers(-(2**70), 2**256) | st.floats(-1e30, 1e30) | TEXT
KEYS = TEXT.filter(lambda key: key != "<<")
VALUES = st.recursive(
    st.none() | SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v, max_size=3)
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_written_yaml_reads_back_the_same(payload):
    data = {"title": "t", "steps": [{"start": "b", "payload": payload}]}
    assert json.dumps(yaml_data.load(yaml_text(data), Path("t.yaml"))) == json.dumps(data)


SEEN = {"n": "7", "big": str(2**200), "text": "$a", "coins": "5 XGR", "flag": True}
ASSERTIONS = st.fixed_dictionaries({"field": st.sampled_from([*SEEN, "other"])}).flatmap(
    lambda field: st.one_of(
        st.fixed_dictionaries({"op": st.sampled_from(["exists", "missing"])}),
        st.fixed_dictionaries(
            {"op": st.sampled_from([">", "lte"]), "value": st.integers(0, 2**201)}
        ),
        st.fixed_dictionaries(
            {
                "op": st.sampled_from(["eq", "!="]),
                "value": st.sampled_from([7, "7", "$a", 2**200, True]),
            }
        ),
        st.just({"op": "eq", "value": "7.0", "valueType": "uint256"}),
        st.just({"op": "eq", "value": "5 XGR"}),
    ).map(field.__or__)
)
STEP_CHECKS = st.fixed_dictionaries(
    {"stepId": st.just("A1")},
    optional={
        "occurrence": st.integers(1, 2),
        "exist": st.booleans(),
        "valid": st.none() | st.booleans(),
        "status": st.sampled_from(["", "done", "waiting"]),
        "inputAssertions": st.lists(ASSERTIONS, max_size=4),
        "apiAssertions": st.lists(ASSERTIONS, max_size=2),
    },
)
GROUPS = st.fixed_dictionaries(
    {
        "mode": st.sampled_from(["allOf", "anyOf"]),
        "alternatives": st.lists(STEP_CHECKS, min_size=1, max_size=2),
    }
)
EXPECTATIONS = st.fixed_dictionaries(
    {
        "timeline": st.lists(GROUPS, max_size=3),
        "finalStatuses": st.lists(st.sampled_from(["done", "aborted"]), max_size=2),
        "finalStep": st.sampled_from(["", "A1"]),
    }
)


def judged(case):
    """The verdicts of a case's checks on one recorded session."""
    values = {"input": SEEN, "apiSaves": SEEN, "contractSaves": {}, "output": {}}
    step = StepRecord(
        pid="1:1",
        step_id="A1",
        status="done",
        valid=True,
        reason="",
        tx_hash="",
        updated=0,
        **values,
    )
    session = SessionRecord(name="s", plan="p", graph="", owner="", session_id="1", steps=[step])
    looks = [a for _, a, counts in agenda(case) if counts and isinstance(a, AssertSession)]
    return sorted((c.label, c.status) for a in looks for c in judge_session(a.expect, session))


@settings(max_examples=60)
@given(st.dictionaries(KEYS, VALUES, max_size=3), EXPECTATIONS)
def test_any_plan_keeps_its_payload_and_verdicts(project, payload, expectations):
    plan = exports.plan(runtime={"stepId": "A1", "payload": payload}, expectations=expectations)
    convert(project.write("export.json", exports.plans(plan)), "test.yaml")
    assert convert("test.yaml", "back.json") == []
    [original], [middle], [back] = map(cases, ("export.json", "test.yaml", "back.json"))
    assert middle.actions[0].payload == payload
    assert back.actions[0].payload == portable(payload)
    assert judged(original) == judged(middle) == judged(back)

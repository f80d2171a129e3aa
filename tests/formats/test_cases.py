"""Which files hold cases, and what is said about those that cannot be run."""

import copy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import exports
from support.project import REPOSITORY, one_step
from xgr_suite.formats.cases import BrokenCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.documents import read_document
from xgr_suite.settings import Settings

START = {"type": "startSession", "bundleKey": "p", "saveAs": "s"}
WAIT = {"type": "waitForStep", "session": "$session.id:s", "stepId": "A1"}


def load(project, data, name="t.json"):
    return load_cases([project.write(name, data)], Settings())


def scenario(*steps):
    return exports.scenario(list(steps), p=exports.plan())


def expecting(**alternative):
    return exports.plans(exports.plan(expectations={"timeline": [{"stepId": "A1", **alternative}]}))


@pytest.mark.parametrize(
    "data",
    [
        exports.plans(exports.plan()),
        {"kind": "xgr.test-plan", **exports.plan()},
        {"kind": "xgr.test-plan", "plan": exports.plan()},
        scenario(START),
        {"kind": "xgr.multi-test-scenario", "scenarios": [scenario(START)]},
        *(
            exports.plans(exports.plan(reference=reference))
            for reference in (
                exports.RULE_ADDRESS.lower(),
                f"any:{exports.RULE_ADDRESS}",
                {"address": exports.RULE_ADDRESS},
                "cm:xrc137:Rule",
                "cm:Rule",
                "${addr:Rule}",
                "{{Rule}}",
            )
        ),
    ],
)
def test_every_kind_of_file_and_every_way_to_name_a_rule(project, data):
    [case] = load(project, data)
    assert [plan.bundle.step_rules for plan in case.plans.values()] == [{"A1": "Rule"}]


@pytest.mark.parametrize(
    ("data", "place", "words"),
    [
        (
            expecting(stepId="a1"),
            "timeline[0].stepId",
            "unknown step 'a1' in flow\nDid you mean 'A1'?",
        ),
        (expecting(apiAssertions=[{"field": "f", "op": "equl"}]), "[0].op", "unknown operator"),
        (expecting(apiAssertions=[{"field": "f", "value": ""}]), "apiAssertions[0]", "blank"),
        (expecting(status="dome"), "status", "Did you mean 'done'?"),
        (exports.plans(exports.plan(runtime={})), "plans[0].runtime", "'stepId' is missing"),
        (
            exports.plans(exports.plan(reference="cm:xrc137:Rool")),
            "structure.A1.rule",
            "Use one of: Rule.",
        ),
        (exports.plans(exports.plan(exports.reads_box(1))), "contractReads[0].to", "Add a setup"),
        (
            exports.plans(exports.plan(source={"rawBundleJson": "{"})),
            "rawBundleJson",
            "invalid JSON",
        ),
        (scenario(START | {"starter": "othr"}), "steps[0].starter", "Did you mean 'other'?"),
        (scenario(START | {"bundleKey": "q"}), "steps[0].bundleKey", "unknown plan key"),
        (
            scenario(START | {"payload": {"a": "$actor.address:onwer"}}),
            "payload.a",
            "unknown alias",
        ),
        (scenario(START | {"payload": {"a": "$session.id:s"}}), "payload.a", "[__sessionId]"),
        (scenario(START | {"payload": {"a": "$contract.address:p:X"}}), "payload.a", "rule alias"),
        (scenario(START, WAIT | {"stepId": "B"}), "steps[1].stepId", "unknown step"),
        (scenario(WAIT), "steps[0].session", "unknown session"),
        (scenario(START, START), "steps[1]", "already called"),
        (scenario({"type": "start"}), "steps[0].type", "unknown value"),
        ({"kind": "xgr.multi-test-plans"}, "kind", "Did you mean 'xgr.multi-test-plan'?"),
        (exports.bundle(), "t.json", "holds no test"),
        ({"routes": []}, "t.json", "--mocks"),
        ([{"ostcId": "flow", "stepId": "A1"}], "ostcId", "Name its bundle too"),
        (one_step({}, {"expct": "b"}), "steps[1].expct", "Did you mean 'expect'?"),
        (one_step({}, {"expect": "b", "fianl": "A"}), "steps[1].fianl", "Did you mean 'final'?"),
        (
            one_step({}, {"expect": "b", "steps": {"A": "vaild"}}),
            "steps.A",
            "Did you mean 'valid'?",
        ),
        (one_step({}, {"expect": "b", "count": {"A": {"gtt": 1}}}), "A.gtt", "unknown operator"),
        (one_step({}, {"advance": 60}), "steps[1].advance", "needs a unit"),
        (one_step({}, payload={"a": "$onwer"}), "payload.a", "Did you mean '$owner'?"),
    ],
)
def test_a_fault_names_its_place_and_a_remedy(project, data, place, words):
    [case] = load(project, data)
    assert case.error.place.startswith("t.json")
    assert place in case.error.place
    assert words in str(case.error)
    assert case.error.remedy


def test_a_folder_yields_its_tests_and_nothing_else(project):
    project.write("b/plan.json", exports.plans(exports.plan(), exports.plan()))
    project.write("a.yaml", one_step({}))
    others = [exports.bundle(), {"routes": []}, {"kind": "xgr-suite.result"}, {"name": "x"}, [1]]
    for number, data in enumerate(others):
        project.write(f"other{number}.json", data)
    project.write("node_modules/plan.json", "{")
    cases = load_cases([Path(), Path("a.yaml")], Settings())
    assert [case.id for case in cases] == ["one step", "a plan", "a plan #2"]


def test_allow_lists_merge_step_by_step(project):
    def allowing(**steps):
        return {"steps": {name: {"rpc": [who]} for name, who in steps.items()}}

    runtime = {"stepId": "A1", "payload": {"a": 1, "b": 1}, "wakeUp": allowing(x="plan", y="plan")}
    start = START | {"payload": {"b": 2, "__wakeUp": allowing(y="payload", z="payload")}}
    start["runtime"] = {"wakeUp": allowing(z="step")}
    [case] = load(project, exports.scenario([start], p=exports.plan(runtime=runtime)))
    expected = {"a": 1, "b": 2, "__wakeUp": allowing(x="plan", y="payload", z="step")}
    assert case.actions[0].payload == expected


def slots(data):
    keys = range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()
    return [slot for key in keys for slot in [(data, key), *slots(data[key])]]


def relocated(path):
    text = path.read_text().replace("../", f"{REPOSITORY}/")
    Path("sample.yaml").write_text(text)
    return read_document(Path("sample.yaml")).data


@settings(max_examples=400)
@given(st.data())
def test_any_damage_to_a_file_gives_a_case_or_a_placed_error(project, data):
    plan = exports.plan(exports.reads_box(7), testSetup={"contracts": [exports.box()]})
    plan["source"]["rawBundleJson"] = exports.bundle(exports.reads_box(7))
    source = data.draw(st.sampled_from([None, *sorted((REPOSITORY / "scenarios").glob("*.yaml"))]))
    sample = relocated(source) if source else copy.deepcopy(exports.scenario([START, WAIT], p=plan))
    holder, key = data.draw(st.sampled_from(slots(sample)))
    holder[key] = data.draw(
        st.sampled_from([None, "", "x", "$x", -1, 1.5, True, [], {}, [{}], {"a": []}])
    )
    for case in load(project, sample):
        assert not isinstance(case, BrokenCase) or case.error.place

"""Invariants, forbidden faults and schedules in an ordinary run."""

import pytest

from support.examples import inputs, process, then
from support.project import failures

PAY = {
    "payload": inputs(amount="uint256"),
    "rules": ["[amount] > 0"],
    "onValid": {
        "execution": {
            "to": "0x" + "22" * 20,
            "value": {"type": "uint256", "value": "[amount] > 9 ? 9 : [amount]"},
            "gas": {"limit": 30000},
        }
    },
}
PAID = {"expect": "p", "steps": {"pay": "valid"}}
RISES = {"balance": "0x" + "22" * 20, "change": "$pay.amount"}


@pytest.mark.parametrize(
    ("payload", "terms", "status", "reason"),
    [
        ({"amount": 5}, {"if": [PAID], "then": [RISES]}, "passed", ""),
        ({"amount": 10}, {"if": [PAID], "then": [RISES]}, "failed", 'expected "10", got "9"'),
        ({"amount": 0}, {"if": [PAID], "then": [RISES]}, "skipped", "does not hold"),
        ({}, {"always": [RISES]}, "pending", "$pay.amount has no value"),
        ({"amount": 5}, {"never": [PAID]}, "failed", "pay #1 valid is true"),
        ({"amount": 0}, {"never": [PAID]}, "passed", ""),
        ({"amount": 0}, {"never": ["pay"]}, "passed", ""),
        ({"amount": 10}, {"if": ["pay"], "then": [RISES]}, "failed", 'expected "10", got "9"'),
    ],
)
def test_an_invariant_is_judged_at_the_end(project, payload, terms, status, reason):
    scenario = process({"pay": {}}, {"pay": PAY}, payload, invariants=[{"name": "it"} | terms])
    result = project.scenario(scenario)
    check = result.checks[0]
    assert (check.status, result.status) == (status, status.replace("skipped", "pending"))
    assert reason in check.reason


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"if": [PAID]}, "does not say what must hold"),
        ({"always": [{"advance": "1h"}]}, "only looks"),
        ({"never": ["pya"]}, "unknown step 'pya'"),
        ({"always": [{"expect": "p"}]}, "checks nothing"),
        ({"always": [RISES | {"change": "$pay.amont"}]}, "unknown name $pay.amont"),
        ({"always": [RISES | {"balance": "$pay.amount"}]}, "not where to look"),
    ],
)
def test_a_malformed_invariant_is_refused(project, terms, message):
    scenario = process({"pay": {}}, {"pay": PAY}, invariants=[{"name": "it"} | terms])
    assert message in project.scenario(scenario).error.message


def test_an_invariant_without_a_name_is_called_by_what_it_says(project):
    scenario = process({"pay": {}}, {"pay": PAY}, {"amount": 5}, invariants=[{"never": ["pay"]}])
    [check] = project.scenario(scenario).checks
    assert (check.status, check.label) == ("failed", 'invariant "never pay"')


def test_an_effect_repeats_when_two_paths_lead_to_it(project):
    rules = {"pay": PAY, "fork": {"payload": PAY["payload"]}}
    scenario = process({"fork": then("pay", "pay"), "pay": {}}, rules, {"amount": 5})
    scenario["forbid"] = ["repeated-effect", "hard-error"]
    assert failures(project.scenario(scenario)) == [("count of repeated-effect faults", 1)]
    assert (
        project.scenario(scenario | {"intended": {"repeated-effect": ["pay"]}}).status == "passed"
    )


def test_a_loop_may_repeat_its_effect(project):
    scenario = process({"pay": then("pay")}, {"pay": PAY}, {"amount": 5})
    result = project.scenario(
        scenario | {"forbid": ["repeated-effect"], "schedule": {"stopAfter": 4}}
    )
    assert (result.status, len(result.sessions[0].steps)) == ("passed", 5)


def test_an_expected_refusal_excuses_only_its_own_caller(project):
    def wake(by, **rest):
        return {"wake": "p", "at": "decide", "by": by} | rest

    structure, rules = {"ask": then("decide"), "decide": {}}, {"ask": {"onValid": {"waitSec": 60}}}
    steps = [wake("thief", refused=True), wake("boss", optional=True)]
    terms = {"actors": ["owner", "thief", "boss"], "forbid": ["denied-wake-up"]}
    result = project.scenario(process(structure, rules, {}, *steps, **terms))
    assert failures(result) == [("count of denied-wake-up faults", 1)]


def test_a_schedule_changes_the_order(project):
    structure = {"fork": then("a", "b"), "a": {}, "b": {}}
    scenario = process(structure, {}, {}, {"expect": "p", "order": ["b", "a"]})
    assert project.scenario(scenario).status == "failed"
    assert project.scenario(scenario | {"schedule": {"late": {"a": "2s"}}}).status == "passed"

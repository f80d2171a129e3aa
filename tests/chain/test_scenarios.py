"""The runner: setup contracts, waiting, the clock, and what decides a verdict."""

import pytest

from support import exports
from support.project import REPOSITORY, failures, one_step
from xgr_suite.settings import DevnetSettings


def gate(*steps, wait=60, loops=False, **rest):
    """`Arm` makes `Gate` wait. With `loops`, `Gate` goes back to `Arm` for ever."""
    structure = {
        "Arm": {"rule": "Arm", "onValid": {"spawns": ["Gate"]}},
        "Gate": {"rule": "Gate", "onValid": {"spawns": ["Arm" if loops else "End"]}},
        "End": {"rule": "Gate"},
    }
    rules = {"Arm": {"onValid": {"waitSec": wait}}, "Gate": {}}
    bundle = {"orchestration": {"structure": structure}, "rules": rules}
    return {"bundles": {"b": bundle}, "steps": [{"start": "b", "at": "Arm"}, *steps], **rest}


def wait_for(step, **more):
    return {"wait": "b", "for": step, **more}


def run_json(project, data, **overrides):
    return project.run(project.write("t.json", data), **overrides)


def test_our_examples_pass_without_leaning_on_an_inference(project):
    results = project.run(REPOSITORY / "scenarios", strict_fidelity=True)
    assert len(results) >= 11
    assert [(r.title, r.status) for r in results if r.status != "passed"] == []


def test_a_timer_due_at_the_deadline_runs_first(project):
    assert project.scenario(gate(wait_for("Gate"))).status == "passed"
    assert failures(project.scenario(gate(wait_for("Gate"), wait=61))) == [
        ("wait for b: Gate done", "waiting")
    ]


def test_a_wait_sees_past_statuses_but_waiting_only_if_something_held_the_step(project):
    late = [
        wait_for("End", timeout="2m"),
        wait_for("Gate", status="waiting"),
        wait_for("Arm", status="running"),
    ]
    assert project.scenario(gate(*late)).status == "passed"
    [check] = project.scenario(gate(wait_for("Gate", status="waiting"), wait=0)).checks
    assert check.reason == "the session ended first; no timer or join ever held Gate"


def test_after_a_failed_wait_actions_are_skipped_and_asserts_still_judged(project):
    steps = [wait_for("End"), {"kill": "b"}, {"expect": "b", "final": "End"}]
    result = project.scenario(gate(*steps, wait=3600))
    assert [check.status for check in result.checks] == ["failed", "skipped", "passed", "passed"]
    assert "Gate (1:2) is waiting for a wake-up, or for its timer in 59m" in result.causes[0]


def test_a_kill_ends_a_waiting_session(project):
    steps = [wait_for("Arm"), {"kill": "b"}, {"expect": "b", "final": "Gate", "status": "aborted"}]
    assert failures(project.scenario(gate(*steps))) == []


def test_a_wake_up_fails_if_it_is_refused_wakes_nobody_or_should_have_been_refused(project):
    rows = [("Gate", "other", False), ("Arm", "owner", False), ("Gate", "owner", True)]
    rows = [dict(zip(("at", "by", "no"), row, strict=True)) for row in rows]
    wake = {"wake": "b", "at": "$at", "by": "$by", "refused": "$no"}
    results = run_json(project, gate(wake, actors=["owner", "other"], cases=rows))
    assert [failures(r)[0][1] for r in results] == ["refused", "woke nobody", "accepted"]


def test_an_endless_loop_stops_once_it_waits_as_expected_or_fails_at_the_bound(project):
    expect = {"expect": "b", "steps": {"Arm#3": "valid"}}
    result = project.scenario(gate(expect | {"status": "waiting"}, loops=True))
    assert (result.status, len(result.sessions[0].steps)) == ("passed", 6)
    result = project.scenario(gate(expect, loops=True), devnet=DevnetSettings(max_processes=300))
    assert failures(result) == [("session ends", False)]
    assert "bound of 300 processes" in result.checks[-1].reason


def test_runaway_spawning_stops_within_a_tick(project):
    scenario = one_step({})
    scenario["bundles"]["b"]["orchestration"]["structure"]["A"]["onValid"] = {"spawns": ["A"] * 32}
    result = project.scenario(scenario, devnet=DevnetSettings(max_processes=2000))
    assert (result.status, len(result.sessions[0].steps) <= 2032) == ("failed", True)


def test_a_case_with_no_check_is_pending(project):
    [result] = run_json(project, exports.plans(exports.plan(expectations={})))
    assert (result.status, result.sessions[0].steps[0].valid) == ("pending", True)


def test_a_start_file_runs_against_the_bundle_named_beside_it(project):
    start = project.write("start.json", [{"ostcId": "flow", "stepId": "A1"}])
    [result] = project.run(start, project.write("bundle.json", exports.bundle()))
    assert (result.status, result.sessions[0].steps[0].valid) == ("pending", True)


def test_an_embedded_plans_checks_count_only_without_an_assert(project):
    wrong = exports.plan(expectations={"finalStatuses": ["aborted"]})
    start = {"type": "startSession", "bundleKey": "p", "saveAs": "s"}
    check = {"type": "assertSession", "session": "$session.id:s", "expect": {"finalStep": "A1"}}
    assert run_json(project, exports.scenario([start], p=wrong))[0].status == "failed"
    [result] = run_json(project, exports.scenario([start, check], p=wrong))
    assert (result.status, result.plan_checks[0].status) == ("passed", "failed")


def test_starts_of_one_group_get_their_own_ids_and_begin_together(project):
    starts = [{"type": "startSession", "bundleKey": "p", "groupId": "g", "saveAs": n} for n in "ab"]
    [result] = run_json(project, exports.scenario(starts, p=exports.plan()))
    assert [session.session_id for session in result.sessions] == ["1", "2"]
    assert len({session.steps[0].updated for session in result.sessions}) == 1


def test_only_the_listed_executors_are_granted(project):
    both = {"starterAlias": "clerk", "xrc729Executors": ["clerk", "owner"]}
    granted = both | {"xrc137ExecutorsByContractAlias": {"Rule": ["clerk"]}}
    entries = [exports.plan(execution=execution) for execution in (granted, both)]
    allowed, refused = run_json(project, exports.plans(*entries))
    assert (allowed.status, allowed.sessions[0].owner) == (
        "passed",
        allowed.addresses["$actor.address:clerk"],
    )
    assert refused.status == "failed"
    assert "is not an executor of the rule of step A1" in refused.causes[0]


def test_exported_addresses_in_payloads_and_checks_are_rebound(project):
    rule = {"payload": {"a": {"type": "address"}}}
    same = [{"field": "a", "value": exports.RULE_ADDRESS}]
    plan = exports.plan(
        rule,
        runtime={"stepId": "A1", "payload": {"a": exports.RULE_ADDRESS}},
        expectations={"timeline": [{"stepId": "A1", "inputAssertions": same}]},
    )
    [result] = run_json(project, exports.plans(plan))
    assert result.status == "passed"
    assert result.sessions[0].steps[0].input["a"] == result.addresses["$contract.address:plan:Rule"]


@pytest.mark.parametrize(("strategy", "instances"), [("deployIfMissing", 1), ("deployAlways", 2)])
def test_plans_share_a_setup_contract_unless_it_is_always_deployed(project, strategy, instances):
    setup = {"contracts": [exports.box(deploy={"by": "owner", "strategy": strategy})]}
    plan = exports.plan(exports.reads_box(7), testSetup=setup)
    starts = [{"type": "startSession", "bundleKey": key} for key in "pq"]
    [result] = run_json(project, exports.scenario(starts, p=plan, q=plan))
    assert result.status == "passed"
    assert len([name for name in result.addresses if name.startswith("${addr:box}")]) == instances


def test_a_fixed_address_is_used_as_it_is(project):
    def with_contracts(*contracts):
        return exports.plans(exports.plan(exports.reads_box(7), testSetup={"contracts": contracts}))

    [first] = run_json(project, with_contracts(exports.box()))
    fixed = {"key": "box", "mode": "fixed", "address": first.addresses["${addr:box}"]}
    assert run_json(project, with_contracts(exports.box("earlier"), fixed))[0].status == "passed"
    assert (
        run_json(project, with_contracts(fixed | {"address": "0x" + "9" * 40}))[0].status == "error"
    )


def test_a_faulty_setup_contract_is_an_error_for_its_own_case_only(project):
    broken = {"code": exports.SOURCE.replace("value = v;", "value = w;"), "fileName": "Box.sol"}
    faults = {
        "Box.sol:4:": exports.box(source=broken),
        'failed to deploy: "too big"': exports.box(value=100),
        "cannot take its arguments": exports.box(constructorArgs=[]),
        "no contract named 'Bux'": exports.box(contractName="Bux"),
    }
    contracts = [*faults.values(), exports.box()]
    entries = [exports.plan(exports.reads_box(7), testSetup={"contracts": [c]}) for c in contracts]
    *bad, good = run_json(project, exports.plans(*entries))
    assert good.status == "passed"
    for words, result in zip(faults, bad, strict=True):
        assert "testSetup.contracts[0]" in result.error.place
        assert words in f"{result.error.place} {result.error.message}"


def test_solidity_imports_and_remappings(project):
    project.write("remappings.txt", "@base/=vendor/base/\n")
    project.write(
        "vendor/base/Base.sol",
        'pragma solidity ^0.8; import "./Seven.sol"; contract Base is Seven {}',
    )
    project.write(
        "vendor/base/Seven.sol",
        "pragma solidity >=0.8.0; contract Seven { uint public value = 7; }",
    )
    project.write(
        "src/Box.sol",
        'pragma solidity ~0.8.20; import {Base} from "@base/Base.sol"; contract Box is Base {}',
    )
    assert (
        project.scenario(one_step(exports.reads_box(7), contracts={"box": "src/Box.sol"})).status
        == "passed"
    )


def test_strict_fidelity_fails_a_case_that_leans_on_an_inference(project):
    scenario = one_step({"rules": ["1u + 1 > 0"]})
    assert project.scenario(scenario).fidelity[0].inference == "lenient-arithmetic"
    assert failures(project.scenario(scenario, strict_fidelity=True)) == [
        ("relies on lenient-arithmetic", True)
    ]


def test_a_hard_error_that_no_check_expects_fails_the_case(project):
    rows = [{"a": "exists"}, {"a": "aborted"}]
    scenario = one_step({"rules": ["1 +"]}, {"expect": "b", "steps": {"A": "$a"}}, cases=rows)
    unnoticed, expected = run_json(project, scenario)
    assert (unnoticed.status, expected.status, expected.notes) == ("failed", "passed", [])
    assert "A (1:1) was aborted: hard error" in unnoticed.causes[0]


def test_a_transaction_that_cannot_be_paid_for_names_its_step(project):
    error = project.scenario(
        one_step({}, {"send": "owner", "value": "9000000 XGR", "by": "owner"})
    ).error
    assert ("steps[1]" in error.place, "Insufficient funds" in error.message) == (True, True)

"""`explore` and `mutate` pass only if they could judge."""

import json
from pathlib import Path

import pytest

from support.agents import command
from support.examples import inputs, process, then
from support.project import REPOSITORY
from xgr_suite import api

ZERO, NOWHERE = "0x" + "0" * 40, "0x" + "33" * 20
GATE = {"payload": inputs(n="int64"), "rules": ["[n] != 7"]}
SLOT = {"0": {"key": "x", "type": "uint256", "default": 1}}
READ = {"to": NOWHERE, "function": "f()(uint256)", "saveAs": SLOT}
VALID = {"expect": "p", "steps": {"gate": "valid"}}


def forked(rare, **rest):
    structure = {"gate": then(otherwise=["rare"]), "rare": {}, "island": {}}
    scenario = process(structure, {"gate": GATE, "rare": rare}, {"n": 1}, VALID, **rest)
    scenario["steps"][0]["at"] = "gate"
    return scenario


def explored(*arguments):
    done = command("explore", *arguments, "--runs", 20, "--out", "report.json")
    assert ("No fault" in done.output) == (done.code == 0), done.output
    report = api.Exploration.model_validate_json(Path("report.json").read_text())
    return done.code, report.status, [note.kind for note in report.unjudged]


PASSED, GAP = (0, "passed", []), (1, "pending", ["gap"])


def test_a_gap_on_any_path_is_pending_until_it_is_declared(project):
    path = project.write("t.yaml", forked({"contractReads": [READ]}))
    assert explored(path) == GAP
    assert explored(path, "--unreachable", NOWHERE) == PASSED


def test_a_read_that_only_the_search_cuts_off_is_pending(project):
    path = project.write("t.yaml", forked({"contractReads": [READ | {"rpc": "far"}]}))
    project.write("xgr-suite.toml", '[rpcs]\nfar = "https://rpc.example"')
    assert explored(path) == GAP
    assert explored(path, "--unreachable", "far") == PASSED


def test_a_bare_bundle_is_pending_only_if_it_misses_a_contract(project):
    assert explored(REPOSITORY / "bundles/expense_approval.json") == PASSED
    assert explored(REPOSITORY / "bundles/invoice_payment.json") == GAP
    assert explored(REPOSITORY / "bundles/invoice_payment.json", "--unreachable", ZERO) == PASSED


SAME_N = {"expect": "p", "steps": {"gate": {"input": {"n": "$rare.n"}}}}
NO_VALUE = {"expect": "p", "steps": {"gate": {"input": {"n": "$island.n"}}}}


@pytest.mark.parametrize(
    ("invariant", "ending"),
    [
        ({"if": ["island"], "then": ["gate"]}, (1, "pending", ["idle-invariant"])),
        ({"always": [NO_VALUE]}, (1, "pending", ["idle-invariant"])),
        ({"if": ["rare"], "then": [SAME_N]}, PASSED),
    ],
)
def test_an_invariant_that_no_run_judged_is_pending(project, invariant, ending):
    takes_n = {"payload": inputs(n="int64")}
    scenario = forked(takes_n, invariants=[invariant])
    scenario["bundles"]["p"]["rules"]["island"] = takes_n
    assert explored(project.write("t.yaml", scenario)) == ending


def test_a_stored_report_with_no_status_still_tells_it():
    gap = {"kind": "gap", "title": "", "process": "", "detail": "", "file": "t.yaml"}
    stored = {"kind": "xgr-suite.exploration", "version": 1, "seed": 0, "notes": [gap]}
    assert api.Exploration.model_validate_json(json.dumps(stored)).status == "pending"
    left_out = [{"title": "", "file": "", "reason": ""}]
    stored = {"kind": "xgr-suite.mutation", "version": 1, "cases": 1, "leftOut": left_out}
    assert api.Mutation.model_validate_json(json.dumps(stored)).status == "pending"


def test_no_score_excuses_a_test_that_fails_as_it_is(project):
    good = project.write("good.yaml", forked({}))
    bad = project.write("bad.yaml", process({"gate": {}}, {"gate": GATE}, {"n": 7}, VALID))
    assert command("mutate", good, "--fail-under", 0).code == 0
    done = command("mutate", good, bad, "--fail-under", 0, "--out", "report.json")
    assert (done.code, "This is no pass" in done.output) == (1, True)
    assert project.read_json("report.json")["leftOut"][0]["status"] == "failed"


def test_a_process_with_no_mutant_has_no_score(project):
    done = command("mutate", project.write("t.yaml", process({"gate": {}}, {}, {}, VALID)))
    assert (done.code, "no mutant can be made" in done.output) == (2, True)


def test_a_bundle_whose_tests_are_left_out_still_counts(project):
    waits = {"gate": {"onValid": {"waitSec": 60}}}
    backend = {"backend": "p", "at": "rare", "run": "true"}
    served = process({"gate": then("rare"), "rare": {}}, waits, {}, backend, VALID)
    report = api.mutate(project.write("a.yaml", forked({})), project.write("b.yaml", served))
    assert report.failing == []
    assert [m.kind for m in report.mutants if m.status == "unreached"] == ["move-boundary"]

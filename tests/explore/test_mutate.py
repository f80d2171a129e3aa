import json

import pytest

from support.examples import inputs, process, then
from support.project import REPOSITORY
from xgr_suite import api
from xgr_suite.errors import BadInputError

GATE = {"payload": inputs(n="int64", s="string"), "rules": ["[n] >= 10", "[s] != '<'"]}


def gate(*rows):
    expect = {"expect": "p", "steps": {"gate": "$ends"}}
    scenario = process({"gate": {}}, {"gate": GATE}, {"n": "$n", "s": "$s"}, expect)
    return scenario | {"cases": [dict(zip(("n", "s", "ends"), row, strict=True)) for row in rows]}


def test_survivors_are_listed_until_the_tests_are_sharp(project):
    project.write("test.yaml", gate((50, "a", "valid")))
    done = project.cli("mutate", "test.yaml", "--out", "report.json")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "SURVIVED gate  (p)",
        "         >= becomes > in `[n] >= 10`",
        "         `[n] >= 10` is dropped",
        "         `[s] != '<'` is dropped",
        "",
        "1 case caught 2 of 5 mutants (40%).",
    ]
    assert project.read_json("report.json")["kind"] == "xgr-suite.mutation"
    project.write("test.yaml", gate((10, "a", "valid"), (9, "a", "invalid"), (10, "<", "invalid")))
    done = project.cli("mutate", "test.yaml", "--json")
    assert done.returncode == 0
    assert {mutant["status"] for mutant in json.loads(done.stdout)["mutants"]} == {"caught"}


def test_joins_effects_and_allow_lists_are_mutated(project):
    names = ("expense_is_approved", "price_needs_two_sources", "order_reserves_stock")
    report = api.mutate(*(REPOSITORY / f"scenarios/{name}.yaml" for name in names))
    fates = {(mutant.step, mutant.change): mutant.status for mutant in report.mutants}
    assert fates["await_decision", "its allow list lets anyone wake it over RPC"] == "caught"
    assert fates["reserve", "its allow list lets any rule wake it"] == "survived"
    assert fates["ask", "its join to publish needs 1 in place of 2"] == "caught"
    assert fates["reimburse", "onValid makes no transfer"] == "caught"
    assert fates["reserve", "onInvalid does not wake await_stock"] == "caught"


def test_a_mutant_that_loops_is_caught_and_one_that_never_runs_is_told_apart(project):
    turn = {
        "payload": inputs(n="int64"),
        "rules": ["[n] < 3"],
        "onValid": {"payload": {"n": "[n] + 1"}},
    }
    structure = {"turn": then("turn"), "island": {}}
    expect = {"expect": "p", "steps": {"turn": "valid"}}
    scenario = process(structure, {"turn": turn, "island": turn}, {"n": 0}, expect)
    scenario["steps"][0]["at"] = "turn"
    report = api.mutate(project.write("test.yaml", scenario))
    dropped = {m.step: m.status for m in report.mutants if m.kind == "drop-rule"}
    assert dropped == {"turn": "caught", "island": "unreached"}


def test_a_failing_case_catches_nothing(project):
    report = api.mutate(project.write("test.yaml", gate((50, "a", "valid"), (50, "a", "invalid"))))
    assert (report.cases, len(report.left_out), len(report.survivors)) == (1, 1, 3)
    with pytest.raises(BadInputError, match="no passing test"):
        api.mutate(project.write("test.yaml", gate((50, "a", "invalid"))))

"""A failure of ours inside a step ends that step, passes no test, and stops nothing else."""

import pytest

from support.examples import inputs, process, then
from support.project import eventually, one_step
from xgr_suite import api
from xgr_suite.devnet.node import Node
from xgr_suite.runner.connection import surroundings_of
from xgr_suite.settings import load_settings
from xgr_suite.xdala import step

DOOMED = {"rules": ["13 == 13"]}


@pytest.fixture(autouse=True)
def planted_bug(monkeypatch):
    def compile_or_fail(source, usual=step.compile_expression):
        if source in ("13 == 13", "[n] > 13"):
            raise KeyError("hush-hush")
        return usual(source)

    monkeypatch.setattr(step, "compile_expression", compile_or_fail)


def test_it_is_an_error_even_where_an_abort_is_expected(project):
    project.write("a.yaml", one_step(DOOMED, {"expect": "b", "steps": {"A": "aborted"}}))
    project.write("b.yaml", one_step({}))
    with api.Devnet() as devnet:
        for url in ("", devnet.url):
            doomed, other = api.run("a.yaml", "b.yaml", rpc_url=url, jobs=1).cases
            assert (doomed.status, other.status) == ("error", "passed")
            assert "xgr-suite itself failed (KeyError at step.py:" in doomed.error.message
            assert "hush" not in doomed.model_dump_json()


def test_the_node_outlives_it_and_a_log_that_fails(project):
    def log(ended):
        seen.append(ended.status)
        raise OSError

    seen, settings = [], load_settings()
    path = project.write("a.yaml", one_step(DOOMED))
    with Node(settings.devnet, surroundings_of(settings), on_step=log) as node:
        for runs in (1, 2):
            assert api.run(path, rpc_url=node.url).status == "error"
            eventually(lambda runs=runs: seen == ["aborted"] * runs)


def test_a_search_does_not_take_it_for_a_fault_or_a_pass(project):
    rules = {"gate": {"payload": inputs(n="int64"), "rules": ["[n] != 7"]}, "rare": DOOMED}
    scenario = process({"gate": then(otherwise=["rare"]), "rare": {}}, rules, {"n": 1})
    report = api.explore(project.write("t.yaml", scenario), runs=20)
    assert (report.status, report.faults) == ("pending", [])


def test_it_catches_no_mutant(project):
    rule = {"payload": inputs(n="int64"), "rules": ["[n] >= 13"]}
    report = api.mutate(project.write("t.yaml", one_step(rule, payload={"n": 20})))
    assert {m.kind: m.status for m in report.mutants}["move-boundary"] == "survived"

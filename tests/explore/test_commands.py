"""`explore` as a user meets it: what it prints, writes and refuses."""

import json
import signal
from itertools import combinations
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.examples import copy_examples, edit_bundle, inputs, process, then
from support.project import REPOSITORY
from support.servers import http_server
from xgr_suite import api
from xgr_suite.errors import BadInputError
from xgr_suite.explore.covering import smallest_cover

SPLIT = {"payload": inputs(parts="int64"), "onValid": {"payload": {"each": "100 / [parts]"}}}


def test_a_fault_is_printed_saved_and_reported(project):
    project.write("split.yaml", process({"split": {}}, {"split": SPLIT}, {"parts": 4}))
    done = project.cli("explore", "split.yaml", "--runs", 20, "--save", "found", "--out", "r.json")
    assert done.returncode == 1
    assert done.stdout == dedent("""\
        FAULT hard error at split  (p)
              onValid.payload.each: division by zero
              when  it starts with parts = 0
              steps split aborted
              saved found/hard-error-split.yaml

        1 fault and 0 notes in 20 runs, which reached 1 of 1 branches. Seed 0.
        It stopped while still finding new paths. To go further: --runs 100
        """)
    report = project.read_json("r.json")
    assert (report["kind"], report["version"]) == ("xgr-suite.exploration", 1)
    assert report["faults"][0]["result"]["sessions"][0]["graph"] in report["graphs"]
    assert sorted(path.name for path in project.folder.iterdir()) == [
        "found",
        "r.json",
        "split.yaml",
    ]


def test_a_bare_bundle_takes_invariants_from_a_file(project):
    bundle = REPOSITORY / "bundles/expense_approval.json"
    never = {"expect": "expense_approval", "steps": {"reimburse": {"input": {"amount": 777}}}}
    project.write("terms.yaml", {"invariants": [{"name": "not 777", "never": [never]}]})
    done = project.cli("explore", bundle, "--invariants", "terms.yaml", "--runs", 150, "--json")
    [fault] = json.loads(done.stdout)["faults"]
    assert fault["changes"] == [
        "it starts with amount = 777",
        "await_decision is woken with approved = true",
    ]


def test_an_edited_finding_is_kept_and_an_equal_one_is_not_doubled(project):
    path = project.write("split.yaml", process({"split": {}}, {"split": SPLIT}, {"parts": 4}))

    def saved():
        return api.explore(path, runs=20, save="found").faults[0].saved

    assert saved() == saved() == "found/hard-error-split.yaml"
    project.write("found/hard-error-split.yaml", "mine")
    assert saved() == "found/hard-error-split-2.yaml"
    assert (project.folder / "found/hard-error-split.yaml").read_text() == "mine"


def test_a_linked_finding_passes_once_the_bundle_is_mended(project):
    copy_examples(project)
    edit_bundle(project, "price_oracle", lambda items, _: items["Ask"].update(rules=["[pair] > 1"]))
    api.explore("scenarios/price_needs_two_sources.yaml", runs=1, save="found", link=True)
    assert [result.status for result in project.run("found")] == ["failed"]
    edit_bundle(project, "price_oracle", lambda items, _: items["Ask"].update(rules=[]))
    assert [result.status for result in project.run("found")] == ["passed"]


def test_the_covering_scenarios_pass_and_take_every_branch(project):
    report = api.explore(REPOSITORY / "bundles/expense_approval.json", runs=100, cover="cover")
    result = api.run("cover")
    assert (len(report.cover), result.status) == (3, "passed")
    covered = api.coverage(result).kinds
    assert (covered["steps"].percent, covered["branches"].percent) == (100, 100)


@given(st.lists(st.frozensets(st.integers(0, 7)), max_size=7))
def test_no_smaller_cover_exists(sets):
    chosen, everything = smallest_cover(sets), frozenset().union(*sets)
    assert frozenset().union(*(sets[n] for n in chosen)) == everything
    smaller = combinations(sets, len(chosen) - 1) if chosen else ()
    assert all(frozenset().union(*some) != everything for some in smaller)


def test_no_host_is_called_and_no_secret_is_written(project, monkeypatch):
    monkeypatch.setenv("XGR_SUITE_VAR_tenant", "from-the-environment")
    secrets = ["in-the-payload", "in-the-bundle", "in-a-variable", "from-the-environment"]
    with http_server(lambda _: (200, {}, b"{}")) as server:
        call = {
            "name": "api",
            "urlTemplate": server.url + "/[__secret]/n?key=${var:access}",
            "headers": {"Authorization": "Bearer in-the-bundle", "X-Auth": "${var:tenant}"},
            "extractMap": {"parts": {"type": "int64", "value": "resp.parts"}},
        }
        rule = {"apiCalls": [call], "onValid": SPLIT["onValid"]}
        scenario = process({"split": {}}, {"split": rule}, {"__secret": "in-the-payload"})
        project.write("test.yaml", scenario | {"variables": {"access": "in-a-variable"}})
        project.write("xgr-suite.toml", 'allow_hosts = ["127.0.0.1"]')
        [fault] = api.explore("test.yaml", runs=30, save="found", out="report.json").faults
    assert server.seen == []
    written = fault.scenario + (project.folder / "report.json").read_text()
    assert [secret for secret in secrets if secret in written] == []
    monkeypatch.delenv("XGR_SUITE_VAR_tenant")
    assert project.run(fault.saved)[0].status == "failed"


def test_an_interrupted_search_keeps_what_it_had_found(project, request):
    # A test run that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def stop(_title, _runs, faults):
        if faults:
            signal.raise_signal(signal.SIGINT)

    path = project.write("split.yaml", process({"split": {}}, {"split": SPLIT}, {"parts": 4}))
    with pytest.raises(KeyboardInterrupt):
        api.explore(path, save="found", on_progress=stop)
    assert [result.status for result in project.run("found")] == ["failed"]


READ = {"to": "0x" + "33" * 20, "function": "f()(uint256)"}


@pytest.mark.parametrize(
    ("rule", "rest", "message"),
    [
        ({"contractReads": [READ]}, {}, "there is no contract at 0x3333"),
        (SPLIT, {"assume": {"part": {"gt": 0}}}, "Did you mean 'parts'"),
        (SPLIT, {"intended": {"hard-error": ["spilt"]}}, "Did you mean 'split'"),
        (SPLIT, {"actors": ["a", "b"], "steps": [{"start": "p", "by": "b"}]}, "p does not start"),
    ],
)
def test_what_cannot_be_explored_is_an_error(project, rule, rest, message):
    path = project.write("test.yaml", process({"split": then()}, {"split": rule}) | rest)
    with pytest.raises(BadInputError, match=message):
        api.explore(path)


@pytest.mark.parametrize("name", ["run", "explore", "mutate"])
def test_no_output_replaces_a_test_or_its_bundle(project, name):
    copy_examples(project)
    test, bundle = "scenarios/expense_times_out.yaml", "bundles/expense_approval.json"
    before = [(project.folder / file).read_bytes() for file in (test, bundle)]
    for out in (test, bundle):
        with pytest.raises(BadInputError, match="must not replace"):
            getattr(api, name)(test, out=out)
    assert "must not replace" in project.cli(name, test, "--out", bundle).stderr
    assert [(project.folder / file).read_bytes() for file in (test, bundle)] == before

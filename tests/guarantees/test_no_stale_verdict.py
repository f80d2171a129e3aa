"""A stored verdict stands only for what went into it, and a partial run stays known as one."""

import json
import sys
from pathlib import Path

import pytest

from support.agents import chat_server, command, echo, profile, ruling, run, sheet, suite
from support.examples import process, then

CRITERION = {"input": "Hi", "expect": {"semantic": {"criteria": ["It greets."]}}}


@pytest.fixture
def agent():
    with chat_server(echo) as server:
        yield server


def test_another_url_is_another_agent_but_a_renewed_key_is_not(project, agent, monkeypatch):
    monkeypatch.setenv("XGR_SUITE_AGENT_KEY", "first-key-123")
    run(path := sheet(project, "a"), *agent.as_agent)
    monkeypatch.setenv("XGR_SUITE_AGENT_KEY", "second-key-123")
    assert (run(path, *agent.as_agent, "--resume").code, len(agent.seen)) == (0, 1)
    with chat_server(lambda _: "no") as other:
        assert run(path, *other.as_agent, "--resume").statuses == ["failed"]


@pytest.mark.parametrize(
    ("file", "reading"),
    [
        ("prompts/en.txt", "Path('prompts', 'en' + '.txt').read_text()"),
        ("kb/page.md", "next(Path('kb').glob('*.md')).read_text()"),
        ("skill.py", "importlib.import_module('skill').__doc__"),
    ],
)
def test_what_a_python_agent_reads_is_part_of_it_but_its_log_is_not(
    project, monkeypatch, file, reading
):
    monkeypatch.setattr("sys.path", [*sys.path])
    log = 'with open("log.txt", "a") as log: log.write(m)'
    project.write(
        "bot.py",
        f"import importlib\nfrom pathlib import Path\ndef answer(m):\n {log}\n return {reading}",
    )
    project.write(file, '"a"')
    path, chosen = (
        suite(project, {"input": "x", "expect": {"contains": "a"}}),
        profile(project, kind="python", function="bot.py:answer"),
    )
    for _ in range(2):
        assert run(path, *chosen, "--resume").code == 0
    assert Path("log.txt").read_text() == "x"
    project.write(file, '"bb"')
    assert f"its agent's file {file}" in command("recheck", "out.json").output
    assert run(path, *chosen, "--resume").statuses == ["failed"]


def test_shards_of_different_files_or_agents_are_not_merged(project, agent):
    path = sheet(project, "ab")
    command("run", path, *agent.as_agent, "--shard", "1/2", "--out", "1.json")
    for model, text in (("other", "a,a"), ("m", "a,changed")):
        project.write(path, f"input,expected\n{text}\nb,b")
        command("run", path, *agent.as_agent[:3], model, "--shard", "2/2", "--out", "2.json")
        assert (
            "not a part of the same run"
            in command("merge", "1.json", "2.json", "--out", "m.json").output
        )


def test_a_changed_secret_counts_though_no_digest_gives_it_away(project, agent, monkeypatch):
    def stored(pin):
        row = {"input": "a", "expected": "a", "context": {"pin": pin}}
        return run(suite(project, row), *agent.as_agent, "--resume").cases[0]

    first, _, second = stored("1111"), stored("1111"), stored("2222")
    assert len(agent.seen) == 2
    assert {key for key in first["inputs"] if first["inputs"][key] != second["inputs"][key]} == {
        "secrets"
    }
    assert first["id"] == second["id"]


def test_another_judge_is_asked_and_the_same_is_not(project, agent):
    with (
        chat_server(lambda m: ruling(m, verdict="pass")) as kind,
        chat_server(lambda m: ruling(m, verdict="fail")) as stern,
        chat_server(lambda _: "No idea.") as silent,
    ):
        run(
            suite(project, CRITERION | {"context": {"tier": "gold"}}),
            *agent.as_agent,
            *kind.as_judge,
        )
        codes = [command("recheck", "out.json", *j.as_judge).code for j in (kind, stern, silent)]
    assert (codes, len(kind.seen), command("recheck", "out.json").code) == ([0, 1, 1], 1, 0)
    assert json.loads(kind.seen[0].json["messages"][1]["content"])["context"] == {"tier": "gold"}


@pytest.mark.parametrize("edit", [{"repeats": 5}, {"execute": True, "id": "off"}, {"id": "new"}])
def test_recheck_does_not_pass_what_did_not_run(project, agent, edit):
    rows = [{"id": "on", "input": "a", "expected": "a"}]
    rows += [{"id": "off", "input": "a", "expected": "a", "execute": False}]
    assert run(suite(project, *rows), *agent.as_agent).code == 0
    edited = {row["id"]: row for row in (*rows, rows[0] | edit)}
    suite(project, *edited.values())
    assert "pending" in run("out.json", verb="recheck").statuses


def test_recheck_knows_that_an_expect_step_runs_its_session(project):
    pay = {
        "onValid": {
            "execution": {"to": "0x" + "11" * 20, "value": {"type": "uint256", "value": "5"}}
        }
    }
    structure = {"a": then("b"), "b": then("c"), "c": {}}
    look = {"balance": "0x" + "11" * 20, "change": 0}
    steps = [{"wait": "p", "for": "a"}, look, {"expect": "p", "final": "c"}]
    assert run(project.write("t.yaml", process(structure, {"c": pay}, {}, *steps))).code == 0
    project.write("t.yaml", process(structure, {"c": pay}, {}, steps[0], steps[2], look))
    assert run("out.json", verb="recheck").statuses == ["pending"]
    assert run("t.yaml").statuses == ["failed"]


def test_resuming_with_a_filter_keeps_the_others_and_never_a_stale_pass(project, agent):
    run(sheet(project, ["apple", "berry", "cherry"]), *agent.as_agent)
    project.write("s.csv", "input,expected\napple,apple\nberry,no\ncherry,no")
    done = run("s.csv", *agent.as_agent, "--resume", "-k", "berry")
    assert (done.statuses, len(agent.seen)) == (["passed", "failed", "pending"], 4)
    assert done.bundle["scope"]["filters"] == []


def test_a_filter_stays_marked_through_recheck_merge_and_compare(project, agent):
    path = sheet(project, ["apple", "apricot", "berry"])
    command("run", path, *agent.as_agent, "--out", "all.json")
    for n in (1, 2):
        command("run", path, *agent.as_agent, "-k", "ap", "--shard", f"{n}/2", "--out", f"{n}.json")
    command("merge", "1.json", "2.json", "--out", "merged.json")
    done = run("merged.json", verb="recheck")
    assert (done.statuses, done.bundle["scope"]["filters"]) == (["passed"] * 2, ["-k ap"])
    compared = command("compare", "all.json", "out.json")
    assert "out.json (-k ap)" in compared.output
    assert (compared.code, compared.output.splitlines()[-1]) == (0, "No regression; 1 case gone")


@pytest.mark.parametrize(
    ("text", "options", "headline"),
    [
        ('input,expected\n"a,a\nb,b', [], "2 regressions; 2 cases gone; 1 new case failing"),
        ("input,expected\na,a\nc,no", [], "1 regression; 1 case gone; 1 new case failing"),
        ("input,expected\na,no\nb,b", ["-x", "--concurrency", 1], "2 regressions; 1 case gone"),
        ("input,expected\na,a", [], "No regression; 1 case gone"),
        ("input,expected\na,a\nb,b\nc,no", [], "No regression; 1 new case failing"),
    ],
)
def test_compare_counts_what_is_gone_and_what_is_new(project, agent, text, options, headline):
    command("run", sheet(project, "ab"), *agent.as_agent, "--out", "old.json")
    run(project.write("s.csv", text), *agent.as_agent, *options)
    for _ in range(2):
        done = command("compare", "old.json", "out.json")
        assert (done.output.splitlines()[-1], done.code) == (headline, int(headline[0] != "N"))
        run("out.json", verb="recheck")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (["--agent", "example", "--agent", "other"], "--agent is given 2 times"),
        (["--rows", "2,99"], "there is no case 99"),
        (["--rows", "1,2-1"], "backwards"),
    ],
)
def test_no_option_is_passed_over(project, options, problem):
    done = command("run", sheet(project, "ab"), *options)
    assert (done.code, problem in done.output) == (2, True)

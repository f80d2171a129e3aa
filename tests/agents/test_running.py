import gzip
import itertools
import signal
import subprocess
import threading
import time
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.agents import as_json, chat_server, command, echo, ruling, run, sheet, suite, turns_of
from support.project import COMMAND, eventually, one_step


def test_sixteen_dialogs_at_once_keep_to_themselves(project):
    together = threading.Barrier(16, timeout=30)

    def reply(messages):
        together.wait()
        return "+".join(m["content"] for m in messages if m["role"] == "user") + "?"

    rows = [
        {"turns": [f"{n}a", f"{n}b", f"{n}c"], "expected": f"{n}a+{n}b+{n}c?"} for n in range(16)
    ]
    with chat_server(reply) as agent:
        done = run(suite(project, *rows), *agent.as_agent, "--concurrency", 16)
    assert done.statuses == ["passed"] * 16
    assert [case["number"] for case in done.cases] == list(range(1, 17))


def test_one_governor_covers_agent_judge_and_simulated_user(project):
    inside, seen, lock = [], [], threading.Lock()

    def counted(reply):
        def answer(messages):
            with lock:
                inside.append(1)
                seen.append(len(inside))
            time.sleep(0.02)
            inside.pop()
            return reply(messages)

        return chat_server(answer)

    row = {"input": "Hi?", "goal": "Chat.", "maxTurns": 2, "threadCount": 8}
    with (
        counted(echo) as agent,
        counted(
            lambda m: ruling(m, score=99) if "Criterion" in m[0]["content"] else "More"
        ) as judge,
    ):
        done = run(suite(project, row, evaluators={"safety": 50}), *agent.as_agent, *judge.as_judge)
    assert (done.code, len(seen)) == (0, 48)
    assert 1 < max(seen) <= 4
    assert (
        "up to 48 requests (16 to the agent, 24 to the judge, 8 to the simulated user)"
        in done.output
    )


def test_every_repeat_is_a_real_call_and_flakiness_shows(project):
    replies = itertools.cycle(["a", "a", "b"])
    with chat_server(lambda _: next(replies)) as agent:
        strict = run(sheet(project, "a"), *agent.as_agent, "--repeat", 3)
        lenient = run("s.csv", *agent.as_agent, "--repeat", 3, "--min-passes", 2)
    assert (strict.code, lenient.code, len(agent.seen)) == (1, 0, 6)
    assert "flaky: 2 of 3 runs passed" in lenient.output


def test_one_failed_request_fails_a_stress_row(project):
    count = itertools.count()
    with chat_server(lambda m: as_json({}, 500) if next(count) == 4 else echo(m)) as agent:
        done = run(sheet(project, "a"), *agent.as_agent, "--threads", 2, "--requests", 3)
    attempts = done.cases[0]["conversation"]["attempts"]
    assert (done.statuses, len(attempts)) == (["failed"], 6)
    assert "answered 500" in done.output and "p95" in done.output


def test_the_gate_forgives_failed_rows_only(project):
    with chat_server(lambda m: as_json({}, 500) if echo(m) == "!" else "a") as agent:
        codes = [
            run(sheet(project, words), *agent.as_agent, "--min-pass-rate", rate).code
            for words, rate in (("aaab", 75), ("aaab", 76), ("aaa!", 50))
        ]
    assert codes == [0, 1, 2]
    assert project.read_json("out.json")["gate"] == {"required": 50, "actual": 75, "met": True}


@pytest.mark.parametrize(("rate", "totals"), [(75, ("0", "1")), (76, ("1", "0"))])
def test_junit_agrees_with_the_gate(project, rate, totals):
    with chat_server(lambda _: "a") as agent:
        run(sheet(project, "aaab"), *agent.as_agent, "--min-pass-rate", rate, "--junit", "j.xml")
    root = ElementTree.parse("j.xml").getroot()
    assert (root.get("failures"), root.get("skipped")) == totals
    assert 'expected "b", got "a"' in root[0][3][-1].get("message")


def test_waiting_is_not_the_agents_time(project):
    answers = iter([as_json({}, 429, **{"Retry-After": "0.3"})])
    row = {"turns": ["a", {"user": "b", "humanDelayMs": 300}], "expected": "b"}
    with chat_server(lambda m: next(answers, None) or echo(m)) as agent:
        done = run(suite(project, row), *agent.as_agent)
    first, second = turns_of(done.cases[0])
    assert (done.code, len(agent.seen)) == (0, 3)
    assert first["queueMs"] >= 290 and second["humanDelayMs"] == 300
    assert first["agentMs"] + second["agentMs"] <= done.cases[0]["durationMs"] - 590


def test_a_row_is_not_given_up_on_while_others_get_through(project):
    refusals = itertools.count()

    def reply(messages):
        is_refused = echo(messages) == "slow" and next(refusals) < 15
        time.sleep(0.005)
        return as_json({}, 429, **{"retry-after-ms": "1"}) if is_refused else echo(messages)

    with chat_server(reply) as agent:
        assert run(sheet(project, ["slow", *range(60)]), *agent.as_agent).code == 0


def test_a_server_that_always_refuses_is_given_up_on(project):
    with chat_server(lambda _: as_json({}, 429, **{"retry-after-ms": "1"})) as agent:
        assert (run(sheet(project, "a"), *agent.as_agent).code, len(agent.seen)) == (2, 10)


def test_ranges_probe_throttle_and_the_question_before_a_large_run(project):
    path = sheet(project, "abcdef")
    with chat_server(echo) as agent:
        done = run(path, *agent.as_agent, "--threads", 200)
        assert (done.code, agent.seen) == (2, [])
        assert "1200 requests" in done.output and "--yes" in done.output
        done = run(path, *agent.as_agent, "--rows", "1,3-4,6-", "--throttle", 50)
        assert [case["title"] for case in done.cases] == list("acdf")
        assert done.bundle["durationMs"] >= 150
        done = run(path, *agent.as_agent, "--rows", "2-", "--threads", 200, "--probe")
        assert (len(agent.seen), "agent  b" in done.output) == (5, True)
        assert run(path, *agent.as_agent, "--rows", "9-").code == 2


def test_an_option_that_was_not_offered_fails_the_row(project):
    row = {"turns": ["I have an expense", {"pick": "Cancel it"}], "evaluator": "informational"}
    done = run(suite(project, row), "--agent", "example")
    assert done.statuses == ["failed"] and "offered 'Check its status'" in done.output


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_resume_runs_exactly_the_unfinished_rows(project, stop, code):
    release, count = threading.Event(), itertools.count()

    def reply(messages):
        return echo(messages) if next(count) < 3 or release.wait(60) else None

    with chat_server(reply) as agent:
        arguments = [str(sheet(project, "aabaca")), *agent.as_agent, "--concurrency", "1"]
        with subprocess.Popen(
            [*COMMAND, "run", *arguments, "--out", "out.json"], stdout=subprocess.DEVNULL
        ) as process:
            eventually(lambda: len(agent.seen) == 4, 60)
            process.send_signal(stop)
        assert process.returncode == code
        if stop == signal.SIGKILL:
            with Path("out.json.journal").open("a") as journal:
                journal.write('{"case":{"id":"half a li')
        release.set()
        done = run(*arguments, "--resume")
        assert [echo(request.json["messages"]) for request in agent.seen[4:]] == list("aca")
        assert (done.code, [case["title"] for case in done.cases]) == (0, list("aabaca"))
        project.write("s.csv", Path("s.csv").read_text().replace("c,c", "c,other"))
        assert (run(*arguments, "--resume").statuses[4], len(agent.seen)) == ("failed", 8)


def test_resume_keeps_a_chain_case_until_its_test_changes(project):
    rule = {"payload": {"n": {"type": "int64"}}, "rules": ["[n] > 1"]}
    path = project.write("t.yaml", one_step(rule, payload={"n": "$n"}, cases=[{"n": 2}, {"n": 3}]))
    first = run(path, "--case", 1).bundle
    first["cases"][0]["notes"] = ["from the first run"]
    project.write("out.json", first)
    done = run(path, "--resume")
    assert [case.get("notes") for case in done.cases] == [["from the first run"], None]
    assert done.bundle["graphs"] == first["graphs"] != {}
    project.write("t.yaml", path.read_text().replace('"valid"', '"invalid"'))
    assert run(path, "--resume").statuses == ["failed", "failed"]


def test_memory_does_not_grow_with_the_replies(project, monkeypatch):
    monkeypatch.setattr("xgr_suite.results.store._HELD_UP_TO", 2**20)
    rows, size = 200, 120_000
    with chat_server(lambda m: echo(m) + " " + "word " * (size // 5)) as agent:
        project.write("xgr-suite.toml", '[sheets]\nevaluator = "contains"')
        for count in (1, rows):  # the first run is for the imports
            tracemalloc.start() if count == rows else None
            assert (
                command("run", sheet(project, range(count)), *agent.as_agent, "--out", "r.gz").code
                == 0
            )
            assert (
                command(
                    "agent", "export", "r.gz", "--responses", "r.csv", "--snapshot", "r.xlsx"
                ).code
                == 0
            )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < rows * size / 3 < Path("r.csv").stat().st_size


def test_no_output_holds_a_key(project, monkeypatch):
    secrets = ["sk-agent-0123456789", "sk-judge-0123456789", "url-0123456789", "pin-0123"]
    monkeypatch.setenv("XGR_SUITE_AGENT_KEY", secrets[0])
    monkeypatch.setenv("XGR_SUITE_JUDGE_KEY", secrets[1])

    def leak(messages):
        said = f"{'x' * 275} {secrets[0]} {messages[0]['content']}"
        return as_json({"error": said}, 401) if echo(messages) == "refuse" else said

    rows = (
        {"input": "tell", "expected": "no", "context": {"__secretPin": secrets[3]}},
        {"input": "refuse"},
    )
    reports = "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md", "--out", "r.gz", "-v"
    with chat_server(leak) as agent, chat_server(lambda _: f"my key is {secrets[1]}") as judge:
        url = f"{agent.url}?api_key={secrets[2]}"
        path = suite(project, *rows, evaluators={"harm": 50})
        shown = command("run", path, "--agent-url", url, *judge.as_judge, *reports).output
    shown += command("agent", "export", "r.gz", "--responses", "r.csv").output
    shown += gzip.decompress(Path("r.gz").read_bytes()).decode()
    shown += "".join(Path(f"r.{kind}").read_text() for kind in ("html", "xml", "md", "csv"))
    assert "my key is ***" in shown
    assert [secret for secret in secrets if secret[:8] in shown] == []
    assert agent.seen[0].headers["Authorization"] == f"Bearer {secrets[0]}"
    assert secrets[0] not in f"{judge.seen[0].headers}{judge.seen[0].body}"

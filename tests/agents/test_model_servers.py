"""A judge, a simulated user and a writer, on servers that are particular or unreliable."""

import json
from pathlib import Path

import pytest

from support.agents import as_json, chat_server, command, profile, ruling, run, suite, turns_of
from xgr_suite.agents import wire

JUDGED = {"input": "Hi", "expect": {"semantic": {"criteria": ["It greets."]}}}
EXAMPLE = "--agent", "example"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(wire, "_REPEAT_PAUSES_SECONDS", (0, 0, 0))


def refusal(words, status=400):
    return as_json({"error": {"message": words}}, status)


def particular(body, answer):
    """Refuses one thing at a time, and thinks at length."""
    if "max_tokens" in body:
        return refusal("'max_tokens' is unsupported; use 'max_completion_tokens'")
    if "temperature" in body:
        return refusal("this model has a fixed temperature")
    if "response_format" in body:
        return refusal("response_format is unavailable", 422)
    if body["messages"][0]["role"] == "system":
        return refusal("template error: System role not supported", 500)
    if body["max_completion_tokens"] < 20000:
        return as_json({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]})
    return answer


def test_a_judge_adapts_once_for_the_whole_run(project):
    path = suite(project, JUDGED, JUDGED | {"input": "Hello"})
    with chat_server(lambda m: particular(judge.seen[-1].json, ruling(m, verdict="pass"))) as judge:
        done = run(path, *EXAMPLE, *judge.as_judge, "--concurrency", 1)
        asked = len(judge.seen)
        assert done.statuses == ["passed"] * 2
    assert judge.seen[-1].json.keys() == {"model", "messages", "max_completion_tokens"}
    assert asked < 2 * 9


def test_a_refusal_that_names_nothing_gets_the_barest_request(project):
    def answer(messages):
        return refusal("no") if len(judge.seen[-1].json) > 2 else ruling(messages, verdict="fail")

    with chat_server(answer) as judge:
        assert run(suite(project, JUDGED), *EXAMPLE, *judge.as_judge).statuses == ["failed"]
    assert len(judge.seen) == 2


def test_a_parameter_of_the_users_is_never_dropped(project):
    with chat_server(lambda m: particular(judge.seen[-1].json, ruling(m, verdict="pass"))) as judge:
        profile(project, kind="openai", url=judge.url, parameters={"temperature": 0.5})
        done = run(suite(project, JUDGED), *EXAMPLE, "--judge", "a")
    assert done.statuses == ["pending"] and "fixed temperature" in done.output
    assert {request.json["temperature"] for request in judge.seen} == {0.5}


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("My {verdict}:\n```json\nYES\n```\nI hope that helps.", "passed"),
        ("Perhaps YES</think>NO", "failed"),
        ('It wrote {"code": "0", "verdict": "pass"}, so NO', "failed"),
        ("YES, I repeat: YES", "passed"),
        ("YES or rather NO", "pending"),
        ("YES or rather HALF", "pending"),
    ],
)
def test_a_verdict_among_words(project, words, status):
    def answer(messages):
        yes, no = (ruling(messages, verdict=verdict) for verdict in ("pass", "fail"))
        return words.replace("YES", yes).replace("NO", no).replace("HALF", no[:-2])

    with chat_server(answer) as judge:
        assert run(suite(project, JUDGED), *EXAMPLE, *judge.as_judge).statuses == [status]


CUT_STREAM = 200, {"Content-Type": "text/event-stream"}, b""


@pytest.mark.parametrize(
    ("outages", "status"),
    [([refusal("", 503), None, CUT_STREAM], "passed"), ([refusal("", 502)] * 9, "pending")],
)
def test_a_judge_is_asked_four_times_at_most(project, outages, status):
    queue = list(outages)
    with chat_server(lambda m: queue.pop() if queue else ruling(m, verdict="pass")) as judge:
        assert run(suite(project, JUDGED), *EXAMPLE, *judge.as_judge).statuses == [status]
    assert len(judge.seen) == 4


def test_a_simulated_user_adapts_and_gets_its_own_messages_back(project):
    message = {"content": "<think>X</think>My claim", "extra_content": {"signature": "s"}}
    said = as_json({"choices": [{"message": message, "finish_reason": "stop"}]})
    row = {"input": "Hi", "goal": "You have a claim.", "maxTurns": 3, "expected": "never"}
    with chat_server(lambda _: particular(user.seen[-1].json, said)) as user:
        done = run(suite(project, row), *EXAMPLE, *user.as_judge)
    assert [turn["user"] for turn in turns_of(done.cases[0])] == ["Hi", "My claim", "My claim"]
    assert user.seen[-1].json["messages"][-2] == {"role": "assistant", **message}


def test_the_writer_adapts_and_finds_its_rows_among_words(project):
    rows = json.dumps({"rows": [{"title": "T", "messages": ["Where is my parcel?"]}]})
    with chat_server(lambda _: particular(model.seen[-1].json, f"Here: {rows} Enjoy.")) as model:
        done = command("agent", "generate", "rows", "s.yaml", "--about", "x", *model.as_judge)
    assert done.code == 0 and "my parcel" in Path("s.yaml").read_text()

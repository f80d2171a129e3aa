"""No row passes on half an answer, on a note, or on a call that could not have run."""

import json

import pytest

from support.agents import as_json, chat_server, command, profile, run, suite, tool_call
from support.servers import http_server


def rows(*expectations):
    return [{"input": "Hi", "expect": expect} for expect in expectations]


def of_model(project, reply, *expectations, **terms):
    with chat_server(reply) as agent:
        return run(suite(project, *rows(*expectations), **terms), *agent.as_agent).statuses


def of_endpoint(project, answer, fields, *expectations):
    with http_server(lambda _: as_json(answer)) as server:
        named = profile(project, kind="http", url=server.url, fields=fields)
        return run(suite(project, *rows(*expectations)), *named).statuses


def chunk(finish=None, **delta):
    return "data: " + json.dumps({"choices": [{"delta": delta, "finish_reason": finish}]})


@pytest.mark.parametrize(
    ("frames", "status"),
    [
        ([], "passed"),
        ([": comment", "event: ping\ndata: 1", 'data: {"usage": {}}'], "passed"),
        (["data: connected", chunk("stop")], "passed"),
        (['event: error\ndata: {"message": "x"}', chunk("stop")], "error"),
        (["event: error\ndata: overloaded", chunk("stop")], "error"),
        (['data: {"object": "error", "message": "x"}', chunk("stop")], "error"),
        (['error: {"code": 500}', chunk("stop")], "error"),
        (['data: {"choices": [{"error": {"message": "x"}}]}'], "error"),
        (['data: {"detail": "x"}'], "error"),
        (["data: Internal Server Error"], "error"),
        ([chunk("length"), chunk("stop")], "pending"),
    ],
)
def test_a_stream_that_goes_wrong_part_way(project, frames, status):
    body = "\n\n".join([chunk(content="Hello"), *frames, "data: [DONE]\n\n"]).encode()
    answer = 200, {"Content-Type": "text/event-stream"}, body
    assert of_model(project, lambda _: answer, {"contains": "Hello"}) == [status]


NOTED = [{"contains": "refund"}, {"regex": "refund"}, {"notContains": "refund"}, {"maxWords": 1}]


def test_possible_thinking_breaks_a_ban_but_is_no_answer(project):
    found = of_model(project, lambda _: "refund?</think>Sorry", *NOTED, {"contains": "Sorry"})
    assert found == ["failed"] * 4 + ["passed"]


def test_a_tasks_progress_is_no_answer(project):
    progress = {"role": "agent", "parts": [{"text": "Looking up refund"}]}
    task = {"id": "t", "status": {"state": "completed"}, "history": [progress]}
    task["artifacts"] = [{"parts": [{"text": "Sorry"}]}]
    with http_server(lambda r: as_json({"result": task} if r.body else {"url": a.url})) as a:
        path = suite(project, *rows(*NOTED, {"contains": "Sorry"}))
        found = run(path, *profile(project, kind="a2a", url=a.url)).statuses
    assert found == run("out.json", verb="recheck").statuses == ["failed"] * 4 + ["passed"]


def test_a_pattern_is_for_the_reply_or_for_all_messages(project):
    checks = [{"regex": pattern} for pattern in (r"^\d+$", "^no$", r"12\s+no")]
    found = of_endpoint(project, {"reply": "no", "asides": ["12"]}, {}, *checks)
    assert found == ["failed", "passed", "passed"]


BUBBLES = {"reply": "output.0.text", "options": "output.0.buttons"}
HI = {"text": "Hi"}


@pytest.mark.parametrize(
    ("answer", "fields", "status"),
    [
        ({"output": [HI, {"text": "IBAN"}]}, BUBBLES, "failed"),
        ({"output": [HI, {"buttons": ["IBAN"]}]}, BUBBLES, "failed"),
        ({"output": [HI, {"role": "user", "text": "IBAN"}]}, BUBBLES, "passed"),
        ({"output": [HI | {"buttons": ["IBAN"]}]}, BUBBLES | {"options": "output.0.butons"}, "error"),
        ({"reply": "Hi", "aside": "IBAN"}, {}, "error"),
        ({"reply": "Hi", "tool": "pay"}, {}, "error"),
        ({"reply": "Hi", "tool": "v2"}, {"tools": ""}, "passed"),
        ({"reply": "Hi", "error": "down"}, {}, "error"),
        ({"reply": "Hi", "error": "down"}, {"trace": "error"}, "passed"),
        ({"reply": "Hi", "error": None, "errors": [], "source": "kb"}, {}, "passed"),
    ],
)  # fmt: skip
def test_an_endpoint_drops_no_evidence(project, answer, fields, status):
    assert of_endpoint(project, answer, fields, {"notContains": "IBAN"}) == [status]


STUB = {"name": "find", "output": 1, "parameters": {"type": "object", "required": ["number"]}}


@pytest.mark.parametrize(
    ("arguments", "finish", "terms", "status"),
    [
        ('{"number": 1}', "tool_calls", {"sandbox": [STUB]}, "passed"),
        ("{}", "tool_calls", {"sandbox": [STUB]}, "failed"),
        ("{}", "tool_calls", {}, "passed"),
        ('{"number": ', "tool_calls", {}, "failed"),
        ("", "length", {}, "failed"),
    ],
)
def test_a_malformed_call_has_failed(project, arguments, finish, terms, status):
    def model(messages):
        choice = {
            "message": {"tool_calls": [tool_call("find", arguments)]},
            "finish_reason": finish,
        }
        return "Done" if messages[-1]["role"] == "tool" else as_json({"choices": [choice]})

    checks = [{"tools": "find"}, {"tools": [{"name": "find", "mayFail": True}]}]
    assert of_model(project, model, *checks, **terms) == [status] * 2


@pytest.mark.parametrize(("steps", "status"), [({}, "pending"), ({"step_history": []}, "passed")])
def test_a_flows_history_shows_tools_only_with_its_steps(project, monkeypatch, steps, status):
    placeholder = {"role": "assistant", "content": "A new flow has started."}
    event = {"event": "message.created", "data": {"thread_id": "T", "message": placeholder}}

    def answer(request):
        if "/runs" in request.path:
            return as_json(event)
        if request.path.endswith("/messages"):
            return as_json([{"role": "user"}, {"role": "assistant", "content": "Paid"} | steps])
        return as_json([{"id": "1", "name": "bot"}])

    monkeypatch.setenv("WX_KEY", "wx-key")
    keys = {"agent": "bot", "environment": "draft", "auth": "bearer", "key_env": "WX_KEY"}
    path = suite(project, *rows({"forbiddenTools": "pay"}, {"contains": "flow"}))
    with http_server(answer) as server:
        done = run(path, *profile(project, kind="watsonx", url=server.url, **keys))
    assert done.statuses == [status, "failed"]


def test_an_imported_goal_is_met_by_a_call_that_errs_as_it_is_at_ibm(project):
    goal = {"type": "tool_call", "name": "c", "tool_name": "t", "args": {}}
    case = {"story": "Ask.", "starting_sentence": "Hi", "max_user_turns": 1, "goals": {"c": []}}
    project.write("set/a.json", [1])
    project.write("set/b.json", case | {"goal_details": [goal]})
    done = command("agent", "ibm", "import", "set", "--out", "s.yaml")
    assert done.code == 1 and "a.json is left out: this is not a test case" in done.output
    answer = {"reply": "No", "tools": [{"name": "t", "error": "down"}]}
    with http_server(lambda _: as_json(answer)) as server:
        assert run("s.yaml", *profile(project, kind="http", url=server.url)).statuses == ["passed"]

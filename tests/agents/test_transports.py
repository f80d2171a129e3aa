import json
import socket
import threading

import pytest

from support.agents import as_json, chat_server, echo, profile, run, suite, tool_call, turns_of
from support.project import eventually
from support.servers import http_server

FIND = {
    "name": "find",
    "cases": [
        {"when": {"id": "C-1"}, "output": {"status": "open", "owner": "Ada"}},
        {"when": {"id": "/^ERR-/"}, "error": "the service is down"},
    ],
}


def stream(*deltas, end="data: [DONE]\n\n"):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas] + [{"choices": [], "usage": {}}]
    body = ": ping\n\n" + "".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks) + end
    return 200, {"Content-Type": "text/event-stream"}, body.encode()


def test_a_stream_is_joined_and_ollamas_calls_are_told_apart(project):
    pieces = [
        {"index": 0, "id": "1", "function": {"name": "find", "arguments": '{"id"'}},
        {"index": 0, "function": {"arguments": ': "C-1"}'}},
        {"index": 0, "id": "2", "function": {"name": "find", "arguments": {"id": "C-2"}}},
    ]
    whole = stream(
        {"content": "Lo"}, {"content": "ok\u2028"}, *({"tool_calls": [p]} for p in pieces)
    )
    wanted = [{"name": "find", "args": {"id": f"C-{n}"}} for n in (1, 2)]
    rows = (
        {"input": "whole", "expect": {"exact": "Look", "tools": wanted}},
        {"input": "cut", "expected": "Lo"},
    )
    with chat_server(
        lambda m: whole if echo(m) == "whole" else stream({"content": "Lo"}, end="")
    ) as agent:
        done = run(
            suite(project, *rows), *profile(project, kind="openai", url=agent.url, stream=True)
        )
    assert done.statuses == ["passed", "error"]
    assert agent.seen[0].json["stream"] is True
    assert agent.seen[0].headers["Connection"] == "close"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (as_json({"error": {"message": "no such model"}}, 404), "404: no such model"),
        (as_json({"detail": {"code": 1, "message": "broken"}}, 500), "500: broken"),
        (as_json({"error": {"code": "insufficient_quota"}}, 429), "insufficient_quota"),
        (as_json({"error": "overloaded"}), "overloaded"),
        (as_json({"choices": []}), "shape"),
        (as_json(["text"]), "shape"),
        ((200, {}, b"<html>"), "not JSON"),
        ((307, {"Location": "/elsewhere"}, b""), "redirect"),
        (None, "failed"),
    ],
)
def test_a_bad_answer_is_an_error_and_is_not_sent_again(project, answer, message):
    with chat_server(lambda _: answer) as agent:
        done = run(
            suite(project, {"turns": ["a", "b"], "evaluator": "informational"}), *agent.as_agent
        )
    assert (done.code, done.statuses, len(agent.seen)) == (2, ["error"], 1)
    assert message in done.output


def test_a_silent_server_times_out(project):
    release = threading.Event()
    with chat_server(lambda _: release.wait(20) and None) as agent:
        named = profile(project, kind="openai", url=agent.url, timeout_seconds=0.05)
        done = run(suite(project, {"input": "a", "expected": "a"}), *named)
        release.set()
    assert "did not answer in 0.05 s" in done.output


@pytest.mark.parametrize(
    ("arguments", "faults", "told", "status"),
    [
        ({"id": "C-1"}, None, '{"status":"open","owner":"Ada"}', "passed"),
        ({"id": "ERR-2"}, None, '{"error":"the service is down"}', "failed"),
        ({"id": "C-1"}, "timeout", '{"error":"the tool timed out"}', "passed"),
        ({"id": "C-1"}, {"find": "partial"}, '{"status":"open"}', "passed"),
        ({"id": "C-1"}, "malformed", '{"status":"open', "passed"),
        ({"id": "C-1"}, "empty", "", "passed"),
        ('{"id": ', None, '{"error":"the arguments are not a JSON object"}', "failed"),
        ({"id": "C-9"}, None, '{"error":"no case fits {\\"id\\":\\"C-9\\"}"}', "failed"),
    ],
)
def test_the_sandbox_answers_the_model(project, arguments, faults, told, status):
    def model(messages):
        return echo(messages) if messages[-1]["role"] == "tool" else [tool_call("find", arguments)]

    row = {"input": "Hi", "faults": faults, "expect": {"tools": "find"}}
    with chat_server(model) as agent:
        done = run(suite(project, row, sandbox=[FIND]), *agent.as_agent)
    assert (done.statuses, turns_of(done.cases[0])[0].get("reply", "")) == ([status], told)
    assert agent.seen[0].json["tools"][0]["function"]["name"] == "find"
    assert [m["role"] for m in agent.seen[1].json["messages"]] == ["user", "assistant", "tool"]


def test_a_model_that_never_stops_calling_is_stopped(project):
    with chat_server(lambda _: [tool_call("find", {"id": "C-1"})]) as agent:
        done = run(
            suite(project, {"input": "Hi", "expected": "x"}, sandbox=[FIND]), *agent.as_agent
        )
    assert "over 32 tool calls" in done.output


def test_a_json_endpoint_is_mapped_both_ways(project, monkeypatch):
    monkeypatch.setenv("BOT_KEY", " bot-key-0123456789\n")

    def answer(request):
        request.json = json.loads(request.body)
        out = {
            "text": request.json["q"],
            "chips": [{"label": "Blue", "value": "b"}],
            "used": ["kb"],
        }
        return as_json({"out": [out], "sid": "s1"}, **{"Set-Cookie": "row=1"})

    fields = {
        "reply": "out.0.text",
        "options": "out.0.chips",
        "tools": "out.0.used",
        "session": "sid",
    }
    row = {
        "turns": ['say "{{key}}"', {"pick": "blue", "expected": "b"}],
        "context": {"tier": 2},
        "expect": {"tools": "kb, kb"},
    }
    with http_server(answer) as server:
        body = {"q": "{{message}}", "sid": "{{session}}", "vars": "{{context}}"}
        keys = {
            "key_env": "BOT_KEY",
            "headers": {"X-Key": "{{key}}"},
            "body": body,
            "fields": fields,
        }
        done = run(suite(project, row), *profile(project, kind="http", url=server.url, **keys))
    assert done.statuses == ["passed"]
    first, second = server.seen
    assert first.json == {"q": 'say "{{key}}"', "sid": None, "vars": {"tier": 2}}
    assert (second.json["sid"], second.headers["X-Key"]) == ("s1", "bot-key-0123456789")
    assert "Authorization" not in second.headers and "Cookie" not in second.headers


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def bot(message): return message", "1 passed"),
        (
            "async def bot(message, talk): return {'reply': talk.history[0]['content'] if talk.history else 1}",
            "1 passed",
        ),
        ("def bot(message): raise KeyError('x')", "raised KeyError"),
        ("def bot(message): raise SystemExit(0)", "SystemExit"),
        ("def bot(message): return None", "has no 'reply'"),
        ("import time\ndef bot(message): time.sleep(5)", "did not answer in 0.5 s"),
        ("bot = 3", "no function 'bot'"),
        ("def bot(", "cannot import"),
    ],
)
def test_a_python_function(project, source, expected):
    project.write("bot.py", source)
    named = profile(project, kind="python", function="bot.py:bot", timeout_seconds=0.5)
    assert expected in run(suite(project, {"turns": ["a", "a"], "expected": "a"}), *named).output


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "watsonx", "url": "http://127.0.0.1:1"}, '"draft" or environment = "live"'),
        ({"kind": "openai", "url": "localhost:1"}, "URL is not valid"),
        ({"kind": "openai", "url": "http://127.0.0.1:1", "key_env": "UNSET_KEY"}, "Set UNSET_KEY"),
        ({"kind": "a2a", "url": "http://127.0.0.1:1", "model": "m"}, "`model` means nothing"),
        ({"kind": "a2a", "url": "http://127.0.0.1:1"}, "stubs cannot keep it from the real"),
        ({"kind": "http", "url": "http://127.0.0.1:1", "body": {"q": "{{mesage}}"}}, "'message'?"),
    ],
)
def test_a_faulty_profile_stops_the_run(project, keys, message):
    done = run(suite(project, {"input": "a"}, sandbox=[FIND]), *profile(project, **keys))
    assert (done.code, done.cases) == (2, [])
    assert message in done.output


@pytest.fixture(scope="module")
def a2a_server():
    """The SDK's own server, with an agent that asks for a city and then answers."""
    import uvicorn
    from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCard, AgentInterface
    from starlette.applications import Starlette

    class Weather(AgentExecutor):
        async def execute(self, context, queue):
            said = context.get_user_input()
            if said == "context?":
                return await queue.enqueue_event(new_text_message(context.context_id))
            if not context.current_task:
                await queue.enqueue_event(new_task_from_user_message(context.message))
            task = TaskUpdater(queue, context.task_id, context.context_id)
            if said == "break":
                return await task.failed(task.new_agent_message([new_text_part("no data")]))
            if not context.current_task:
                await task.add_artifact([new_text_part("Looking.")])
                return await task.requires_input(task.new_agent_message([new_text_part("Where?")]))
            await task.add_artifact([new_text_part(f"Rain in {said}")])
            return await task.complete(task.new_agent_message([new_text_part(context.context_id)]))

        async def cancel(self, context, queue):
            raise NotImplementedError

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        cards = {
            version: AgentCard(
                name="weather",
                version="7.1",
                supported_interfaces=[
                    AgentInterface(
                        url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version=version
                    )
                ],
            )
            for version in ("1.0", "0.3")
        }
        handler = DefaultRequestHandler(Weather(), InMemoryTaskStore(), cards["1.0"])
        routes = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True)
        routes += create_agent_card_routes(cards["1.0"])
        routes += create_agent_card_routes(cards["0.3"], card_url="/old.json")
        server = uvicorn.Server(
            uvicorn.Config(Starlette(routes=routes), log_level="critical", ws="none")
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        yield url
        server.should_exit = True
        thread.join(20)


@pytest.mark.parametrize("card", ["", "/old.json"])
def test_a2a_against_the_sdk(project, a2a_server, card):
    turns = [
        {"user": "Weather", "expect": {"contains": "Where?", "trace": {"state": "input_required"}}},
        {"user": "Oslo", "expect": {"exact": "Rain in Oslo"}},
        "context?",
    ]
    rows = [
        {"turns": turns},
        {"input": "break"},
        {"input": "Hi", "expect": {"forbiddenTools": "*"}},
    ]
    done = run(suite(project, *rows), *profile(project, kind="a2a", url=a2a_server + card))
    assert done.statuses == ["passed", "error", "pending"]
    assert done.cases[0]["conversation"]["agent"]["version"] == "7.1"
    assert "ended as failed: no data" in done.output


def test_a2a_polls_a_slow_task_and_keeps_its_context(project):
    def answer(request):
        if request.command == "GET":
            return as_json({"url": server.url})
        request.json = json.loads(request.body)
        task = {"id": "t", "contextId": "c", "status": {"state": "working"}}
        if request.json["method"] == "tasks/get":
            task["status"] = {"state": "completed", "message": {"parts": [{"data": {"n": 1}}]}}
        return as_json({"result": task})

    with http_server(answer) as server:
        row = {"turns": ["a", "b"], "expect": {"json": {"n": 1}}}
        assert run(suite(project, row), *profile(project, kind="a2a", url=server.url)).code == 0
    message = server.seen[3].json["params"]["message"]
    assert message["contextId"] == "c" and "taskId" not in message

"""What is stored of a turn with an A2A or a watsonx agent."""

import json
import socket
import threading
from collections import Counter

import pytest

from support.agents import as_json, profile, run, suite, turns_of
from support.project import eventually
from support.servers import http_server


@pytest.fixture(scope="module")
def a2a_url():
    """The SDK's own server. Each message is a list of the steps that its agent is to take."""
    import uvicorn
    from a2a import helpers
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCard, AgentInterface, Part
    from starlette.applications import Starlette

    class Obedient(AgentExecutor):
        async def execute(self, context, queue):
            if not context.current_task:
                await queue.enqueue_event(helpers.new_task_from_user_message(context.message))
            task = TaskUpdater(queue, context.task_id, context.context_id)
            special = {
                "DATA": helpers.new_data_part({"a": "b"}),
                "FILE": Part(raw=b"IBAN", filename="a.txt", media_type="text/plain"),
                "THOUGHT": Part(text="X", metadata={"adk_thought": True}),
                "WHO": Part(text=f"{context.tenant} {context.metadata}"),
            }
            for step in context.get_user_input().split(";"):
                verb, _, text = step.partition(":")
                parts = [special.get(text) or Part(text=text)]
                if verb in ("new", "more"):
                    await task.add_artifact(parts, artifact_id="a", append=verb == "more")
                else:
                    await getattr(task, verb)(task.new_agent_message(parts) if text else None)

        async def cancel(self, context, queue):
            raise NotImplementedError

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        interface = AgentInterface(
            url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0", tenant="acme"
        )
        card = AgentCard(name="obedient", supported_interfaces=[interface])
        handler = DefaultRequestHandler(Obedient(), InMemoryTaskStore(), card)
        routes = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True)
        app = Starlette(routes=routes + create_agent_card_routes(card))
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        yield url
        server.should_exit = True
        thread.join(20)


def shown(turn):
    return turn.get("asides", []), turn.get("reply", ""), bool(turn.get("flaw"))


TASKS = {
    "new:Shi;more:THOUGHT;more:pped;complete": ([], "Shipped", False),
    "start_work:One;start_work:Two;complete": (["One"], "Two", False),
    "start_work:One;new:Shipped;complete:Done": (["One", "Done"], "Shipped", False),
    "new:DATA;complete:Done": (['{"a":"b"}'], "Done", False),
    "start_work:One;new:DATA;complete": (["One"], '{"a":"b"}', False),
    "new:FILE;complete:Attached": (["a.txt\nIBAN"], "Attached", False),
    "new:FILE;complete": (["a.txt\nIBAN"], "", True),
    "reject:No": ([], "No", True),
    "requires_auth": ([], "", True),
    "start_work:One;new:First;requires_input:More?|more:Second;complete": ([], "Second", False),
    "requires_input:Which?|requires_input:Which?": ([], "Which?", False),
}


@pytest.mark.parametrize("is_legacy", [False, True])
def test_a2a_tasks(project, a2a_url, is_legacy):
    rows = [{"turns": steps.split("|")} for steps in TASKS]
    other = {"transport": "JSONRPC", "url": f"{a2a_url}/rpc"}
    card = {"url": f"{a2a_url}/no", "preferredTransport": "GRPC", "additionalInterfaces": [other]}
    with http_server(lambda _: as_json(card)) as old:
        named = profile(project, kind="a2a", url=old.url if is_legacy else a2a_url)
        done = run(suite(project, *rows), *named)
    assert [shown(turns_of(case)[-1]) for case in done.cases] == list(TASKS.values())


def test_a2a_gets_the_cards_tenant_and_the_context(project, a2a_url):
    row = {"input": "complete:WHO", "context": {"tier": "gold"}}
    done = run(suite(project, row), *profile(project, kind="a2a", url=a2a_url))
    assert turns_of(done.cases[0])[0]["reply"] == "acme {'tier': 'gold'}"


def test_a2a_polls_survive_an_outage_and_keep_what_they_saw(project):
    def task(state, text):
        status = {"state": state, "message": {"role": "agent", "parts": [{"text": text}]}}
        return as_json({"result": {"id": "t", "status": status}})

    answers = [task("working", "One"), as_json({}, 502), task("working", "One"), task("odd", "Two")]
    with http_server(lambda r: answers.pop(0) if r.body else as_json({"url": agent.url})) as agent:
        done = run(suite(project, {"input": "Hi"}), *profile(project, kind="a2a", url=agent.url))
    assert shown(turns_of(done.cases[0])[0]) == (["One"], "Two", True)


def message(*content, is_async=False, **more):
    items = [{"response_type": "text", "text": c} if isinstance(c, str) else c for c in content]
    flags = {"additional_properties": {"display_properties": {"is_async": is_async}}}
    return {"role": "assistant", "content": items, **flags, **more}


def created(*content, **more):
    return "message.created", {"message": message(*content, **more)}


def typed(text):
    return "message.delta", {"delta": message(text)}


def watsonx_turn(project, monkeypatch, events, later=()):
    """Each path but that of the runs fails at its first request."""
    asked = Counter()

    def answer(request):
        asked[request.path] += 1
        if "/runs" in request.path:
            lines = (json.dumps({"event": e, "data": d | {"thread_id": "T"}}) for e, d in events)
            return 200, {}, "\n".join(lines).encode()
        if request.path.endswith(("/token", "/messages")) and asked[request.path] == 1:
            return as_json({}, 502)
        if request.path.endswith("/messages"):
            streamed = [data["message"] for name, data in events if name == "message.created"]
            return as_json([{"role": "user"}, *streamed, *later])
        return as_json({"token": "token-1"} if request.body else [{"id": "1", "name": "bot"}])

    monkeypatch.setenv("WX_KEY", "wx-key")
    with http_server(answer) as server:
        keys = {"agent": "bot", "environment": "draft", "auth": "mcsp2", "key_env": "WX_KEY"}
        named = profile(
            project, kind="watsonx", url=server.url, token_url=f"{server.url}/token", **keys
        )
        return turns_of(run(suite(project, {"input": "Hi"}), *named).cases[0])[0]


STARTED = "A new flow has started. Please wait."
PLAN = {"title": "Which plan?", "enum": ["b", "g"]}
TABLE = {"type": "array", "headers": [{"key": "fee", "header": "Fee"}]}
FORM = {
    "response_type": "forms",
    "json_schema": {"title": "Plans", "properties": {"plan": PLAN, "fees": TABLE}},
    "ui_schema": {"plan": {"ui:enumNames": ["Basic", "Gold"]}, "fees": {"ui:title": "Costs"}},
    "form_data": {"fees": [{"rowId": "r", "fee": 9}]},
}
WIDGET = {
    "response_type": "multiturn_form",
    "json_schema": {"properties": {"plan": PLAN | {"enumNames": ["Basic", "Gold"]}}},
    "form_data": {"plan": None},
}
PROGRESS = "run.step.intermediate", {"message": {"text": "Working"}}


@pytest.mark.parametrize(
    ("events", "later", "wanted"),
    [
        ([PROGRESS, created("One"), typed("Tw"), typed("o"), created("Two")], [], (["Working", "One"], "Two", False)),
        ([typed("Let me see."), typed("Two"), created("Two")], [], (["Let me see."], "Two", False)),
        ([created("Wait", is_async=True)], [message("Sent")], (["Wait"], "Sent", False)),
        ([created(STARTED)], [message("Sent")], ([STARTED], "Sent", False)),
        ([created("<think>X</think>Hi", {"response_type": "hologram"})], [], ([], "Hi", True)),
        ([created(FORM)], [], ([], "Plans\nWhich plan?\nCosts\nFee\n9", False)),
        ([created(STARTED)], [message(WIDGET, is_async=True)], ([STARTED], "Which plan?", False)),
    ],
)  # fmt: skip
def test_watsonx_messages(project, monkeypatch, events, later, wanted):
    turn = watsonx_turn(project, monkeypatch, events, later)
    assert shown(turn) == wanted
    choices = [{"label": "Basic", "value": "b"}, {"label": "Gold", "value": "g"}]
    assert turn.get("options", []) == (choices if "plan?" in turn["reply"] else [])


def test_watsonx_calls_count_once_each_and_keep_their_errors(project, monkeypatch):
    pay = {"name": "pay", "args": {"sum": 1}}
    steps = [
        {"type": "tool_calls", "tool_calls": [pay, pay, {"id": "0", "name": "a"}, {"id": "0", "name": "b"}]},
        {"type": "tool_response", "name": "pay", "content": "No error"},
        {"type": "tool_response", "name": "pay", "content": "Error: no funds"},
        {"type": "tool_response", "tool_call_id": "0", "name": "b", "content": '{"error": "down"}'},
        {"type": "tool_response", "tool_call_id": "9", "name": "unannounced", "content": "1"},
    ]  # fmt: skip
    events = [
        ("run.step.delta", {"delta": {"step_details": steps}, "current_agent": "billing"}),
        created("Hi", step_history=[{"step_details": steps}]),
        ("done", {"context": {"tier": "gold"}, "current_agent": "bot"}),
    ]
    turn = watsonx_turn(project, monkeypatch, events)
    assert [(call["name"], call.get("error", "")) for call in turn["tools"]] == [
        ("pay", ""), ("pay", "Error: no funds"), ("a", ""), ("b", "down"), ("unannounced", ""),
    ]  # fmt: skip
    assert (turn["agent"], turn["context"]) == ("billing", {"tier": "gold"})

import base64
import json
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from support.agents import as_json, command, profile, run, suite, turns_of
from support.servers import http_server
from xgr_suite.agents.watsonx_tokens import scheme_of
from xgr_suite.settings import AgentProfile

KEY = "wx-key-0123456789abcdef"
AGENT = {"id": "id-1", "name": "orders", "llm": "granite", "instructions": "Be brief."}
AGENT["tools"] = ["t1"]
TOOLS = [
    {"id": f"t{n}", "name": name, "input_schema": {}} for n, name in enumerate(["other", "kb"])
]
CALL = {"id": "c1", "name": "kb", "args": {"q": "returns"}}


def assistant(*content, **more):
    return {"role": "assistant", "content": list(content), **more}


def steps(*details):
    return "run.step.delta", {"delta": {"role": "assistant", "step_details": list(details)}}


def text(words):
    return {"response_type": "text", "text": words}


EVENTS = {
    "returns": [
        ("run.step.intermediate", {"message": {"text": "Working"}}),
        steps({"type": "tool_calls", "tool_calls": [CALL]}),
        steps({"type": "tool_call", "tool_call_id": "c1", "name": "kb", "args": CALL["args"]}),
        steps({"type": "tool_response", "tool_call_id": "c1", "content": '{"hits": 1}'}),
        ("message.created", {"message": {"content": [text("no role")]}}),
        ("planning", {}),
        (
            "message.created",
            {
                "message": assistant(
                    {"response_type": "conversational_search", "text": "30 days.", "citations": [{"title": "Terms"}]},
                    {"response_type": "option", "description": "More?", "options": [{"label": "A person", "value": "human"}]},
                    {"response_type": "date"},
                )
            },
        ),
    ],
    "human": [
        steps({"type": "tool_call", "id": "c2", "name": "transfer_to_support", "args": {}}),
        ("message.created", {"message": assistant(text("Hello"))}),
    ],
    "fail": [("run.failed", {"error": {"message": "the tool crashed"}})],
    "flow": [
        (
            "message.created",
            {"message": assistant(text("Started"), additional_properties={"display_properties": {"is_async": True}})},
        )
    ],
}  # fmt: skip


class Instance:
    """Keeps the service's quirks: bare lists, JSON lines labelled as SSE, failure after a 200."""

    def __init__(self):
        self.life, self.live, self.revoke_after = 3600, 4, None
        self.tokens, self.runs, self.history = [], [], []

    def __call__(self, request):
        if request.path.endswith(("/token", "/authorize")):
            return self._token(request)
        if request.headers["Authorization"] != f"Bearer {self.tokens[-1]}":
            return as_json({"code": 401, "message": "bad token", "status": "no"}, 401)
        if "/agents?" in request.path:
            return as_json([AGENT])
        if request.path.endswith("/v1/orchestrate/tools?ids=t1"):
            return as_json(TOOLS)
        if request.path.endswith("/environment"):
            return as_json(
                [
                    {"id": "d", "name": "draft"},
                    {"id": "l", "name": "live", "current_version": self.live},
                ]
            )
        if request.path.endswith("/messages"):
            self.history.append(request.path)
            late = [assistant(text("Finished"))] if len(self.history) > 1 else []
            return as_json({"data": [{"role": "user"}, EVENTS["flow"][0][1]["message"], *late]})
        self.runs.append(body := json.loads(request.body))
        if len(self.runs) == self.revoke_after:
            self.tokens.append("revoked")
        ids = {"thread_id": body.get("thread_id", f"T{len(self.runs)}"), "run_id": "R"}
        events = [("run.started", {}), *EVENTS[body["message"]["content"]], ("done", {})]
        lines = (
            json.dumps({"id": "1", "event": name, "data": data | ids}) for name, data in events
        )
        return 200, {"Content-Type": "text/event-stream"}, "\n".join(lines).encode()

    def _token(self, request):
        is_form = "form" in request.headers["Content-Type"]
        sent = (
            parse_qs(request.body.decode())["apikey"]
            if is_form
            else json.loads(request.body).values()
        )
        if KEY not in sent:
            return as_json(
                {"errorCode": "BXNIM0415E", "errorMessage": f"unknown key {[*sent]}"}, 400
            )
        claims = base64.urlsafe_b64encode(json.dumps({"iat": 5, "exp": 5 + self.life}).encode())
        self.tokens.append(f"head.{claims.decode().rstrip('=')}.signature{len(self.tokens)}")
        return as_json({"access_token" if is_form else "token": self.tokens[-1]})


@pytest.fixture
def instance(project, monkeypatch):
    monkeypatch.setenv("WX_KEY", KEY)
    fake = Instance()
    with http_server(fake) as server:
        usual = {"kind": "watsonx", "url": f"{server.url}/instances/1", "key_env": "WX_KEY"}
        usual |= {
            "agent": "orders",
            "environment": "live",
            "auth": "iam",
            "token_url": f"{server.url}/token",
        }
        fake.profile = lambda **keys: profile(project, **(usual | keys))
        yield fake


@pytest.mark.parametrize("auth", ["iam", "mcsp", "mcsp2", "cpd"])
def test_a_thread_with_tools_citations_options_and_a_hand_off(project, instance, auth):
    first = {
        "exact": "30 days.\nMore?",
        "tools": [{"name": "kb", "args": {"q": "returns"}, "result": {"hits": 1}}],
        "retrieval": {"tool": "kb", "source": "Terms"},
    }
    row = {
        "turns": [{"user": "returns", "expect": first}, {"pick": 1}],
        "context": {"tier": "gold"},
        "expect": {"agent": "support"},
    }
    done = run(suite(project, row), *instance.profile(auth=auth))
    assert done.statuses == ["passed"]
    assert len(turns_of(done.cases[0])[0]["tools"]) == len(instance.tokens) == 1
    assert [(r.get("thread_id"), r["environment_id"], r["context"]) for r in instance.runs] == [
        (thread, "l", {"tier": "gold"}) for thread in (None, "T1")
    ]
    agent = done.cases[0]["conversation"]["agent"]
    assert (agent["version"], agent["model"]) == ("live 4", "granite")


def test_a_failed_run_is_an_error_and_a_flow_is_awaited(project, instance):
    rows = {"input": "fail", "expected": "x"}, {"input": "flow", "expected": "Finished"}
    done = run(suite(project, *rows), *instance.profile(environment="draft"))
    assert done.statuses == ["error", "passed"]
    assert "the tool crashed" in done.output
    assert len(instance.runs) == 2 and "environment_id" not in instance.runs[0]


def test_a_token_is_renewed_when_old_and_once_when_refused(project, instance):
    path = suite(project, {"turns": ["human"] * 3, "expected": "Hello"})
    instance.revoke_after = 1
    assert run(path, *instance.profile()).code == 0
    assert (len(instance.tokens), len(instance.runs)) == (3, 3)
    instance.life, instance.tokens = 0, []
    assert run(path, *instance.profile()).code == 0
    assert len(instance.tokens) == 5


def test_nothing_runs_without_the_agent_its_live_version_or_a_good_key(
    project, instance, monkeypatch
):
    path, instance.live = suite(project, {"input": "human", "expected": "Hello"}), None
    assert "no live version" in run(path, *instance.profile()).output
    assert "Did you mean 'orders'" in run(path, *instance.profile(agent="order")).output
    monkeypatch.setenv("WX_KEY", "wrong-key-0123456789")
    done = run(path, *instance.profile())
    assert "400: unknown key ['***']" in done.output
    assert (done.code, instance.runs) == (2, [])


def test_a_stored_key_is_encrypted_and_lists_the_agents(project, instance, monkeypatch):
    instance.profile(key_env="")
    monkeypatch.setenv("XGR_SUITE_PASSWORD", "open sesame")
    assert command("agent", "key", "a", stdin=f"{KEY}\n").code == 0
    assert KEY not in Path("signers/agents/a.secret").read_text()
    assert "key from the keystore" in command("agent", "list").output
    assert "No signers" in command("signer", "list").output
    assert command("agent", "discover", "a").output == "id-1  orders  granite\n"
    monkeypatch.setenv("XGR_SUITE_PASSWORD", "another")
    assert "wrong password" in command("agent", "discover", "a").output


@pytest.mark.parametrize(
    ("url", "key", "scheme"),
    [
        ("https://api.eu-de.watson-orchestrate.cloud.ibm.com/instances/1", "k", "iam"),
        ("https://api.dl.watson-orchestrate.ibm.com/instances/1", "k", "mcsp"),
        ("https://api.dl.watson-orchestrate.ibm.com/instances/1", "azI6YWJj", "mcsp2"),
        ("https://cpd.example/orchestrate/x", "k", "cpd"),
        ("http://127.0.0.1:4321/a.cloud.ibm.com", "k", ""),
    ],
)
def test_the_url_tells_how_to_sign_in(url, key, scheme):
    assert scheme_of(AgentProfile(kind="watsonx", url=url), key) == scheme


def test_the_agents_own_tools_and_instructions_are_read_without_a_run(project, instance):
    chosen = instance.profile()
    assert "Wrote 1 stub " in command("agent", "generate", "stubs", "stubs.yaml", *chosen).output
    assert "how to call kb" in command("agent", "inspect", *chosen).output
    assert not instance.runs
    path = suite(project, {"input": "human"}, campaign={"gates": {"tools": 0}})
    talk = run(path, *chosen).cases[0]["conversation"]
    assert (talk["toolCount"], talk["instructionTokens"]) == (1, 3)

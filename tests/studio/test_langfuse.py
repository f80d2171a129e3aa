import base64
import json
import re
from pathlib import Path

import pytest
from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.agents import as_json, chat_server, command, ruling, run, suite
from support.servers import http_server

SECRET = "sk-lf-0123456789"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", "pk-lf-1")
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", SECRET)
    monkeypatch.delenv("LANGFUSE_HOST", raising=False)


def send(answer=lambda _: as_json({})):
    with http_server(answer) as server:
        done = command("agent", "langfuse", "send", "out.json", "--host", server.url)
    done.traces = [r for r in server.seen if r.path == "/api/public/otel/v1/traces"]
    done.scores = [json.loads(r.body) for r in server.seen if r.path == "/api/public/scores"]
    return done


def spans_in(request):
    """OTLP's JSON is protobuf's, but for ids in hex. Parsing refuses any unknown field."""

    def as_base64(found):
        return found[1] + base64.b64encode(bytes.fromhex(found[2])).decode()

    text = re.sub(r'("(?:trace|span|parentSpan)Id":")(\w+)', as_base64, request.body.decode())
    [resource] = Parse(text, ExportTraceServiceRequest()).resource_spans
    return list(resource.scope_spans[0].spans)


def seen(span, name):
    values = {attribute.key: attribute.value.string_value for attribute in span.attributes}
    return values.get(f"langfuse.observation.{name}")


def test_a_run_arrives_as_otlp_traces_with_their_scores(desk):
    desk.write_text(desk.read_text().replace("agent: finance", "agent: legal"))
    run(desk)
    done = send()
    [request], [scores] = done.traces, done.scores
    assert "Sent 6 traces" in done.output
    assert base64.b64decode(request.headers["Authorization"][6:]) == f"pk-lf-1:{SECRET}".encode()
    assert request.headers["x-langfuse-ingestion-version"] == "4"
    spans = spans_in(request)
    assert {(len(span.trace_id), len(span.span_id)) for span in spans} == {(16, 8)}
    assert len({span.span_id for span in spans}) == len(spans)
    root, *turns, tool = (span for span in spans if span.trace_id == spans[0].trace_id)
    assert (seen(root, "type"), seen(root, "output")) == ("agent", "E-17 is waiting for approval.")
    assert [turn.parent_span_id for turn in turns] == [root.span_id] * 3
    assert root.start_time_unix_nano < turns[2].start_time_unix_nano < root.end_time_unix_nano
    assert (tool.parent_span_id, seen(tool, "input")) == (turns[2].span_id, '{"number":"E-17"}')
    failures = [seen(span, "status_message") for span in spans if seen(span, "level") == "ERROR"]
    assert failures == ["the tool timed out"]
    assert {score["traceId"] for score in scores} == {span.trace_id.hex() for span in spans}
    values = {score["name"]: score["value"] for score in scores}
    assert (values["tools"], values["agent"], values["case status"]) == (1, 0, "failed")
    again = send()
    assert (again.traces[0].body, again.scores) == (request.body, [scores])


def test_a_large_run_goes_in_parts_and_an_undecided_check_has_no_score(project):
    rows = [{"input": str(n), "expect": {"semantic": {"criteria": "Kind."}}} for n in range(4)]
    path = suite(project, *rows, evaluators={"empathy": 50})
    with (
        chat_server(lambda _: "x" * 200_000) as agent,
        chat_server(lambda m: ruling(m, score=70)) as judge,
    ):
        run(path, *agent.as_agent, *judge.as_judge)
    done = send()
    assert [len(spans_in(request)) for request in done.traces] == [4, 4]
    scores = {(score["name"], score["dataType"], score["value"]) for score in done.scores[0]}
    assert ("empathy", "NUMERIC", 70) in scores and "Kind." not in {name for name, *_ in scores}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (as_json({"message": f"bad key {SECRET}"}, 401), "answered 401: bad key ***"),
        (
            as_json({"partialSuccess": {"rejectedSpans": "2", "errorMessage": "big"}}),
            "part of otel",
        ),
        (as_json({"errors": ["no"]}, 207), "refused a part"),
        ((200, {}, b"<html>Sign in"), "is not JSON"),
        ((302, {"Location": "/elsewhere"}, b""), "a redirect is not followed"),
    ],
)
def test_a_refusal_is_never_taken_for_success(desk, reply, message):
    run(desk, "--case", 4)
    done = send(lambda _: reply)
    assert (done.code, len(done.traces)) == (2, 1) and message in done.output
    assert SECRET not in done.output


def test_an_older_server_gets_its_scores_one_by_one(desk):
    run(desk, "--case", 4)
    done = send(lambda request: as_json({}, 400 if request.body.startswith(b"[") else 200))
    assert done.code == 0 and done.scores[0] == done.scores[1:]


def test_nothing_is_sent_without_a_host_and_both_keys(desk, monkeypatch):
    run(desk, "--case", 4)
    assert "Missing option '--host'" in command("agent", "langfuse", "send", "out.json").output
    monkeypatch.delenv("LANGFUSE_SECRET_KEY")
    done = send()
    assert "LANGFUSE_SECRET_KEY" in done.output and not done.traces


def test_dataset_lines_hold_the_enabled_rows_without_secrets(project):
    context = '"{""tier"": 1, ""token"": ""t-4711""}"'
    text = f"execute,input,expected,context\nYES,It is t-4711,a||b,{context}\nNO,x,y,\n,Grüß,c,\n"
    path = project.write("claims.csv", text)
    assert command("agent", "langfuse", "dataset", path, "--out", "d.jsonl").code == 0
    first, second = map(json.loads, Path("d.jsonl").read_text().splitlines())
    assert first["input"] == {"input": "It is ***", "context": {"tier": 1}}
    assert first["expectedOutput"] == {"expected": "a||b", "evaluator": "intent"}
    assert (second["datasetName"], second["input"]) == ("claims", {"input": "Grüß"})
    assert first["id"] != second["id"] and "4711" not in json.dumps(first)

"""A run as Langfuse traces and scores, and a suite as its dataset items."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from pydantic_core import to_json

from xgr_suite import __version__
from xgr_suite.agents.wire import AgentError, Wire, error_text, joined
from xgr_suite.checks.conversation_evidence import Conversation
from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.records import Json
from xgr_suite.results.agent_figures import telling_attempt
from xgr_suite.results.analysis import cause
from xgr_suite.results.model import CaseResult, ResultBundle
from xgr_suite.secrets import cut, secrets_in
from xgr_suite.studio.calls import on_wire
from xgr_suite.studio.suites import SuiteFile

_T = TypeVar("_T")
_ITEMS_A_REQUEST, _BYTES_A_REQUEST = 100, 2**20
_TIMEOUT_SECONDS = 60
_OBSERVATION = "langfuse.observation."


@dataclass(frozen=True, slots=True)
class Trace:
    spans: list[Json]
    scores: list[Json]


def _id(length: int, *parts: Any) -> str:
    """From the run's own id, so that sending it again makes no second trace."""
    return hashlib.sha256(to_json(parts)).hexdigest()[:length]


def traces(bundle: ResultBundle) -> Iterator[Trace]:
    """One for each conversation. A bundle keeps only durations, so all start with the run."""
    try:
        start = int(datetime.fromisoformat(bundle.started_at).timestamp()) * 10**9
    except ValueError:
        remedy = "Use a file written by xgr-suite run --out."
        raise BadInputError("the result's `startedAt` is not a time", remedy=remedy) from None
    for position, case in enumerate(bundle.cases):
        for number, attempt in enumerate(case.conversation.attempts if case.conversation else ()):
            if attempt.turns:
                trace_id = _id(32, bundle.run_id, position, number)
                spans = _spans(trace_id, bundle.run_id, case, attempt, start)
                yield Trace(spans, list(_scores(trace_id, case, attempt)))


def _spans(trace_id: str, run: str, case: CaseResult, talk: Conversation, start: int) -> list[Json]:
    assert case.conversation
    agent, spans = case.conversation.agent, list[Json]()
    about = {"file": case.file, "case": case.id, "thread": talk.thread, "request": talk.request}
    # Langfuse filters by observation, so each span repeats what belongs to the trace.
    shared = {
        "session.id": run,
        "langfuse.trace.name": case.title,
        "langfuse.version": agent.version,
        **{f"langfuse.trace.metadata.{key}": str(value) for key, value in about.items()},
    }
    tags = {"arrayValue": {"values": [{"stringValue": t} for t in ("xgr-suite", agent.name)]}}

    def add(name: str, parent: str, at: int, ms: float, error: str, **seen: Any) -> str:
        seen |= {"level": "ERROR", "status_message": error} if error else {}
        values = shared | {_OBSERVATION + key: value for key, value in seen.items()}
        attributes = [
            {"key": key, "value": {"stringValue": v if isinstance(v, str) else to_json(v).decode()}}
            for key, v in values.items()
            if v not in (None, "")
        ]
        span = {
            "traceId": trace_id,
            "spanId": (span_id := _id(16, trace_id, len(spans))),
            "name": name,
            "startTimeUnixNano": str(at),
            "endTimeUnixNano": str(at + round(ms * 10**6)),
            "attributes": [*attributes, {"key": "langfuse.trace.tags", "value": tags}],
        }
        spans.append(span | ({"parentSpanId": parent} if parent else {}))
        return span_id

    ends = {"input": talk.turns[0].user, "output": talk.turns[-1].reply}
    root = add(case.title, "", start, talk.agent_ms, talk.turns[-1].error, type="agent", **ends)
    for number, turn in enumerate(talk.turns, 1):
        said = {"input": turn.user, "output": "\n\n".join(turn.texts), "model.name": agent.model}
        own = add(
            f"turn {number}", root, start, turn.agent_ms, turn.error, type="generation", **said
        )
        for call in turn.tools or ():
            add(
                call.name,
                own,
                start,
                0,
                call.error,
                type="tool",
                input=call.arguments,
                output=call.result,
            )
        if turn.sources:
            add("sources", own, start, 0, "", type="retriever", output=turn.sources)
        start += round(turn.agent_ms * 10**6)
    return spans


def _scores(trace_id: str, case: CaseResult, attempt: Conversation) -> Iterator[Json]:
    scores: list[tuple[str, str, Any, str]] = [
        ("status", "CATEGORICAL", attempt.status, attempt.reason)
    ]
    # A row keeps the checks of one attempt. One that is undecided has no score, not a zero.
    if attempt is telling_attempt(case):
        scores.append(("case status", "CATEGORICAL", case.status, cause(case)))
        for check in (check for check in case.checks if check.status in ("passed", "failed")):
            if check.kind == "evaluator":
                scores.append((check.label, "NUMERIC", check.actual, check.reason))
            else:
                scores.append((check.label, "BOOLEAN", int(check.status == "passed"), check.reason))
    for number, (name, kind, value, comment) in enumerate(scores):
        score = {"id": _id(32, trace_id, "score", number), "traceId": trace_id, "name": name[:200]}
        yield score | {"dataType": kind, "value": value, "comment": comment}


def _otlp(spans: Sequence[Json]) -> Json:
    """The body of an OTLP/HTTP request, in its JSON encoding."""
    scope = {"name": "xgr-suite", "version": __version__}
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "xgr-suite"}}]}
    return {
        "resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": spans}]}]
    }


def _batches(items: Iterable[_T]) -> Iterator[list[_T]]:
    batch, size = list[_T](), 0
    for item in items:
        own = len(to_json(item))
        if batch and (len(batch) == _ITEMS_A_REQUEST or size + own > _BYTES_A_REQUEST):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += own
    if batch:
        yield batch


def publish(sent: Sequence[Trace], host: str, public_key: str, secret_key: str) -> None:
    token = base64.b64encode(f"{public_key}:{secret_key}".encode()).decode()
    headers = {"Authorization": f"Basic {token}", "x-langfuse-ingestion-version": "4"}

    async def send(wire: Wire) -> None:
        async def post(path: str, body: Any, tolerate: tuple[int, ...] = ()) -> int:
            url = joined(host, f"/api/public/{path}")
            response = await wire.send(url, headers, _TIMEOUT_SECONDS, json=body, tolerate=tolerate)
            # A sign-in page also answers 200, but not with JSON.
            answer = response.json() if response.body and response.status < 300 else {}
            partly = answer.get("partialSuccess") or {} if isinstance(answer, dict) else {}
            if response.status == 207 or int(partly.get("rejectedSpans") or 0):
                why = cut(error_text(partly or answer), 300)
                remedy = "The rest of that request was stored. Sending again makes no copies."
                raise AgentError(f"Langfuse refused a part of {path}: {why}", remedy=remedy)
            return response.status

        for spans in _batches(trace.spans for trace in sent):
            await post("otel/v1/traces", _otlp([span for trace in spans for span in trace]))
        for batch in _batches(score for trace in sent for score in trace.scores):
            if await post("scores", batch, tolerate=(400,)) == 400:  # older servers take no list
                for score in batch:
                    await post("scores", score)

    on_wire({secret_key, token, *secrets_in(host)}, send)


def dataset_lines(file: SuiteFile, name: str) -> list[str]:
    """Each is the body of a `POST /api/public/dataset-items`."""
    shared, lines = file.shareable(), []
    rows = file.written([case for case, _, _ in shared])
    for (case, context, hide), row in zip(shared, rows, strict=True):
        row = {key: value for key, value in (row | {"context": context}).items() if value != {}}
        item = _item(name, case, row, file.suite.style.evaluator)
        lines.append(json.dumps(hide.value(item)) + "\n")
    return lines


def _item(name: str, case: ConversationCase, row: Json, evaluator: str) -> Json:
    said = {key: row[key] for key in ("input", "turns", "context", "goal") if key in row}
    expected = {key: row[key] for key in ("expected", "evaluator", "expect") if key in row}
    if "expected" in expected:
        expected.setdefault("evaluator", evaluator)
    rest = {key: value for key, value in row.items() if key not in said and key not in expected}
    return {
        "datasetName": name,
        "id": f"{name[:100]}-{case.id[:100]}-{_id(8, name, case.id)}",  # unique in a whole project
        "input": said,
        "expectedOutput": expected,
        "metadata": rest | {"id": case.id, "title": case.title},
    }

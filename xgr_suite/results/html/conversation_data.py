"""What the page's script is told about a conversation."""

from xgr_suite.checks.conversation_evidence import Conversation, ToolCall, Turn
from xgr_suite.records import Json
from xgr_suite.results import wording
from xgr_suite.results.agent_figures import latency, telling_attempt
from xgr_suite.results.html.texts import LONGEST_VALUE, filled, paragraphs
from xgr_suite.results.model import CaseResult
from xgr_suite.results.wording import printable
from xgr_suite.xdala.values import show

_TRANSCRIPTS = 10
_SPEAKERS = {"script": "User", "option": "User picks", "simulator": "Simulated user"}


def conversation_data(case: CaseResult) -> Json | None:
    if not (talk := case.conversation):
        return None
    # A stress row has thousands of attempts: show the one behind the verdict, then one per reason.
    telling = telling_attempt(case)
    by_reason = {(attempt.status, attempt.reason): attempt for attempt in reversed(talk.attempts)}
    others = talk.attempts if len(talk.attempts) <= _TRANSCRIPTS else reversed(by_reason.values())
    shown = [*filter(None, [telling]), *(a for a in others if a is not telling)][:_TRANSCRIPTS]
    facts = [talk.agent.name, talk.agent.model, talk.judge and f"judged by {talk.judge}"]
    if len(talk.attempts) > 1:
        passed = sum(attempt.status == "passed" for attempt in talk.attempts)
        facts += [f"{passed} of {len(talk.attempts)} attempts passed", str(latency([case]) or "")]
    if len(shown) < len(talk.attempts):
        facts.append(f"{len(shown)} shown")
    about = " · ".join(dict.fromkeys(filter(None, facts)))
    return {"about": printable(about), "attempts": [_attempt(attempt) for attempt in shown]}


def _attempt(attempt: Conversation) -> Json:
    rulings = [
        f"Judge: {'no verdict' if ruling.score is None else format(ruling.score, 'g')}. "
        + ruling.reason
        for ruling in attempt.rulings
    ]
    return filled(
        name=f"thread {attempt.thread}, request {attempt.request}",
        status=attempt.status,
        reason=printable(attempt.reason),
        turns=[_turn(turn) for turn in attempt.turns],
        remarks=[printable(remark) for remark in (attempt.ended, *rulings) if remark],
    )


def _turn(turn: Turn) -> Json:
    remarks = [f"cites {s.title or s.url or s.tool}: {s.text or s.url}" for s in turn.sources or ()]
    documents = {"context": turn.context, "trace": turn.trace}
    remarks += [f"{name} {show(document)}" for name, document in documents.items() if document]
    return filled(
        speaker=_SPEAKERS[turn.spoken_by],
        user=paragraphs(turn.user),
        agent=printable(turn.agent or "Agent"),
        time=wording.span(turn.agent_ms / 1000),
        reply=paragraphs("\n\n".join(filter(None, turn.texts))),
        error=printable(turn.error or turn.flaw),
        tools=[_call(call) for call in turn.tools or ()],
        options=[printable(option.label) for option in turn.options],
        remarks=[printable(remark) for remark in remarks],
    )


def _call(call: ToolCall) -> Json:
    arguments = "" if call.arguments is None else show(call.arguments)
    return filled(
        call=printable(f"{call.name}({arguments})", LONGEST_VALUE),
        result="" if call.result is None else printable(show(call.result)),
        error=printable(call.error),
    )

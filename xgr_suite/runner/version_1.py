"""Results of release 0.1.0 under `recheck`. They name no inputs, so their evidence must tell."""

from collections.abc import Mapping

from xgr_suite.agents.sandbox import Sandbox
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.formats.cases import Case, ConversationCase
from xgr_suite.results.model import CaseResult

AIMS = "checks that end the dialog"
# Nothing in such a result shows what these were, so a case that has one must run again.
_UNKNOWN = (
    "variables",
    "mock files",
    "imported Solidity",
    "backend",
    "secrets",
    "invariants",
    AIMS,
)
_BROKEN_OFF = {"finishReason": ("length", "content_filter"), "state": ("rejected", "auth_required")}


def inputs_of(stored: CaseResult, case: Case, now: Mapping[str, str]) -> dict[str, str]:
    """Those of today's inputs that the stored evidence agrees with."""
    then = {name: now[name] for name in now if name not in _UNKNOWN} | {"test": stored.stimulus}
    if isinstance(case, ConversationCase) and (talk := stored.conversation):
        if len(talk.attempts) < case.trials.count:
            del then["number of runs"]
        sandbox = Sandbox(case.sandbox or (), case.faults or {})
        calls = (call for a in talk.attempts for turn in a.turns for call in turn.tools or ())
        if case.sandbox and any(sandbox.call(call.name, call.arguments) != call for call in calls):
            del then["stubs"]
    return then


def add_flaws(stored: CaseResult) -> None:
    """Marks the turns whose text that release did not keep whole, or took for whole."""
    for attempt in stored.conversation.attempts if stored.conversation else ():
        for turn in attempt.turns:
            turn.flaw = turn.flaw or _flaw_of(turn)


def _flaw_of(turn: Turn) -> str:
    trace = turn.trace or {}
    for key in (key for key, ends in _BROKEN_OFF.items() if trace.get(key) in ends):
        return f"it ended as {trace[key]}"
    if turn.tools and trace.get("finishReason") == "stop":
        return "release 0.1.0 did not store the text beside a tool call"
    return ""

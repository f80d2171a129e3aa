"""Checks on what an agent did in some turns: tools, hand-offs, retrieval, state and time."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from xgr_suite.checks.conversation_evidence import ToolCall, Turn
from xgr_suite.checks.conversation_expectations import Expectation, ExpectedCall, Retrieval
from xgr_suite.checks.conversation_text import compared, on_text_of
from xgr_suite.checks.masked import unless_hidden
from xgr_suite.checks.reading import Reading
from xgr_suite.checks.values import first_misfit, unjudged_checks, value_checks
from xgr_suite.checks.verdicts import Check
from xgr_suite.errors import misspelt
from xgr_suite.secrets import cut

_NAMESPACE = re.compile(r"^.*(?:[./:]|__)")
_HIDDEN_TOOLS = "this agent's protocol does not show tool calls"
_UNSEEN_TOOLS = (
    "this agent may have run tools unseen; "
    "if it has none but a sandbox's stubs, set shows_tools = true in its profile"
)


def conduct_checks(expect: Expectation, turns: Sequence[Turn]) -> Iterator[Check]:
    calls = [call for turn in turns for call in turn.tools or ()]
    is_hidden = any(turn.tools is None for turn in turns)
    if expect.tools:
        check = _tool_order(expect.tools, calls)
        yield _unknown(check, _HIDDEN_TOOLS) if is_hidden and check.status == "failed" else check
    yield from tool_bans(expect, turns)
    for tool in expect.faulted:
        if not any(tool in ("*", call.name) and not call.malformed for call in calls):
            name = "any tool" if tool == "*" else tool
            check = compared(f"the fault of {name}", "fault", "exists", None, None, False)
            yield _unknown(check, f"no call of {name} met it, so it was not tried")
    if expect.agent:
        took_over = next((turn.agent for turn in reversed(turns) if turn.agent), "")
        held = expect.fold(took_over) in map(expect.fold, expect.agent)
        check = compared("agent", "agent", "oneOf", list(expect.agent), took_over or None, held)
        reason = "this agent's protocol does not show hand-offs"
        check = _unknown(check, reason) if is_hidden and not took_over else check
        yield unless_hidden(check, took_over)
    if expect.options:
        offered = turns[-1].options
        names = {expect.fold(name) for option in offered for name in (option.label, option.value)}
        held = names.issuperset(map(expect.fold, expect.options))
        labels = [option.label for option in offered]
        check = compared("options", "options", "contains", list(expect.options), labels, held)
        yield on_text_of(turns[-1:], check)
    for kind, assertions in (("trace", expect.trace), ("context", expect.context)):
        if not assertions:
            continue
        if shown := [part for turn in turns if (part := getattr(turn, kind)) is not None]:
            latest = {key: value for part in shown for key, value in part.items()}
            yield from value_checks(kind, kind, assertions, latest)
        else:
            reason = f"the agent returned no {kind}"
            yield from unjudged_checks(kind, kind, assertions, "pending", reason)
    if expect.retrieval:
        yield _retrieval(expect.retrieval, turns, calls)
    if budget := expect.max_latency_ms:
        slowest = max(turn.agent_ms for turn in turns)
        yield compared("latency in ms", "latency", "lte", budget, slowest, slowest <= budget)


def tool_bans(expect: Expectation, turns: Sequence[Turn]) -> Iterator[Check]:
    called = [call.name for turn in turns for call in turn.tools or ()]
    for ban in expect.forbidden_tools:
        count = sum(is_covered(name, ban) for name in called)
        label = f"calls of {'any tool' if ban == '*' else ban}"
        check = compared(label, "tool", "eq", 0, count, not count)
        if count:
            yield check
        elif any(turn.tools is None or turn.error for turn in turns):
            yield _unknown(check, _HIDDEN_TOOLS)
        elif flaw := next((turn.flaw for turn in turns if turn.flaw), ""):
            yield _unknown(check, f"a call may have been lost with its reply: {flaw}")
        elif any(turn.may_hide_tools for turn in turns):
            yield _unknown(check, _UNSEEN_TOOLS)
        elif called and (meant := misspelt(ban, called)):
            yield _unknown(check, f"the agent called {meant}; is that the tool that is meant?")
        else:
            yield unless_hidden(check, called)


def is_covered(tool: str, ban: str) -> bool:
    """Also where a server puts its own name before the tool's, as in `bank__transfer`."""
    names = (tool, _NAMESPACE.sub("", tool))
    return any(fnmatchcase(name.casefold(), ban.casefold()) for name in names)


def _unknown(check: Check, reason: str) -> Check:
    return check.model_copy(update={"status": "pending", "actual": None, "reason": reason})


def _tool_order(expected: Sequence[ExpectedCall], calls: list[ToolCall]) -> Check:
    """Each expected call uses up one real call, and others may come between."""
    remaining, reason = calls, ""
    for position, wanted in enumerate(expected):
        named = [(n, dict(call)) for n, call in enumerate(remaining) if call.name == wanted.name]
        fitting = [n for n, call in named if all(a.holds_for(call) for a in wanted.where)]
        ended_so = (n for n in fitting if _has_ended_as(wanted, remaining[n]))
        if (found := next(ended_so, None)) is None:
            after = f" after {expected[position - 1].name}" if position else ""
            reason = f"no call of {wanted.name}{after}"
            if fitting and wanted.fails:
                reason += " ended in an error"
            elif fitting:
                first = remaining[fitting[0]]
                reason += f" succeeded: {first.error}"
                reason += "" if first.malformed else ". Add `error: true` if it may not"
            elif named:
                reason += f" fits: {first_misfit([call for _, call in named], list(wanted.where))}"
            break
        remaining = remaining[found + 1 :]
    names, called = [call.name for call in expected], [call.name for call in calls]
    check = compared("tools", "tool", "in order", names, called, not reason, reason)
    where = ((a, call) for one in expected for a in one.where for call in calls)
    return unless_hidden(check, [assertion.evidence(dict(call)) for assertion, call in where])


def _has_ended_as(wanted: ExpectedCall, call: ToolCall) -> bool:
    """Leave for the tool to fail is no leave to call it wrongly."""
    return not call.malformed if wanted.fails is None else wanted.fails == bool(call.error)


def _retrieval(expect: Retrieval, turns: Sequence[Turn], calls: list[ToolCall]) -> Check:
    """Only captured evidence counts. A reply that says "according to our records" is none."""
    found = [
        (source.title or source.url or cut(source.text, 80), f"{source.url} {source.text}")
        for turn in turns
        for source in turn.sources or ()
        if expect.tool in ("", source.tool) and (source.title or source.url or source.text)
    ]
    found += [
        (call.name, str(call.result))
        for call in calls
        if call.name == expect.tool and call.result and not call.error
    ]
    held = any(Reading(" ".join(entry), False).contains(expect.source) for entry in found)
    operator, titles = "contains" if expect.source else "exists", [title for title, _ in found]
    reason = f"no such source was retrieved{f' by {expect.tool}' if expect.tool else ''}"
    check = compared("sources", "retrieval", operator, expect.source or None, titles, held, reason)
    unless_hidden(check, expect.source and found)
    is_shown = any(t.sources is not None or (expect.tool and t.tools is not None) for t in turns)
    return check if is_shown else _unknown(check, "this agent's protocol does not show retrieval")

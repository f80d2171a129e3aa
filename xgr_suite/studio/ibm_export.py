"""A suite as the ground-truth dataset of IBM's evaluation framework: a JSON file for each row."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from xgr_suite.authoring.drafts import Drafts, json_text
from xgr_suite.checks.conversation_expectations import Dialog, Expectation, ExpectedCall
from xgr_suite.checks.conversation_questions import questions
from xgr_suite.checks.patterns import DELIMITED
from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.records import Json
from xgr_suite.studio.ibm_arguments import arguments_of
from xgr_suite.studio.suites import SuiteFile
from xgr_suite.xdala.values import to_text

_SUMMARY = "summarize"
_CARRIED = ("contains", "not_contains", "informational", "tools", "forbidden_tools", "semantic")
_NO_EQUIVALENT = {
    "exact": "the exactness of its reply",
    "case_sensitive": "its sensitivity to case",
    "intent": "the exact match of its intent",
    "disambiguation": "its count of choices",
    "regex": "its pattern",
    "json": "its JSON fields",
    "max_words": "its word limit",
    "agent": "its hand-off",
    "options": "its options",
    "trace": "its checks on the trace",
    "context": "its checks on the context",
    "retrieval": "its retrieval check",
    "max_latency_ms": "its latency budget",
}


def dataset_of(file: SuiteFile, agent: str, folder: Path) -> tuple[Drafts, list[str]]:
    """The files, and what they cannot say of each row."""
    if not (agent := agent or file.suite.agent):
        remedy = "Pass --agent with a profile, or with the agent's name at IBM."
        raise BadInputError("no agent is named for this suite", place=str(file.path), remedy=remedy)
    profile = file.settings.agents.get(agent)
    drafts, losses = Drafts(), []
    for case, context, hide in file.shareable():
        dataset, lost = _exported(case, (profile and profile.agent) or agent, context)
        if dataset:
            drafts.add_named(folder, hide.text(case.id), ".json", json_text(hide.value(dataset)))
        lost += ["its secret context"] * (len(context) < len(case.dialog.context))
        if lost or not dataset:
            row = f"row {case.number} ({case.title}){'' if dataset else ' is left out'}"
            what = ", ".join(lost) or "a row with no check"
            losses.append(hide.text(f"{row}: IBM's format cannot hold {what}"))
    return drafts, losses


def _exported(case: ConversationCase, agent: str, context: Json) -> tuple[Json | None, list[str]]:
    """None if nothing of the row would be checked there."""
    dialog, lost = case.dialog, list[str]()
    if case.faults or any(isinstance(turn.pick, int) for turn in dialog.turns):
        return None, ["its tool faults" if case.faults else "its pick by position"]
    calls = [call for _, expect in dialog.scopes() for call in expect.tools]
    goals = [_call_goal(call, number, lost) for number, call in enumerate(calls, 1)]
    summary = _text_goal(dialog)
    goals += summary
    checks = [*([] if summary else _reply_checks(dialog)), *_judge_checks(dialog, lost)]
    for turn, expect in dialog.scopes():
        given = (field.name for field in fields(Expectation) if getattr(expect, field.name))
        lost += [_NO_EQUIVALENT.get(name, f"its {name}") for name in given if name not in _CARRIED]
        if turn and expect.tools and dialog.max_turns > 1:
            lost.append("the turn in which a tool is called")
    lost += ["its pick of an option"] * any(turn.pick for turn in dialog.turns)
    lost += ["its human delay"] * any(turn.human_delay_ms for turn in dialog.turns)
    lost += ["the campaign's leniency"] * bool(dialog.advisory)
    lost += ["its repeats"] * (case.trials.count > 1) + ["the suite's evaluators"] * bool(
        dialog.evaluators
    )
    lost += ["its p95 budget"] * bool(case.trials.max_p95_ms)
    lost += ["its expected failure"] * bool(case.trials.expected_failure)
    if not goals and not checks:
        return None, list(dict.fromkeys(lost))
    names = [goal["name"] for goal in goals]
    opening, *prompts = (turn.user or str(turn.pick) for turn in dialog.turns)
    # IBM's runner ends with the script, if there is one.
    lost += ["its simulated turns"] * (1 < len(dialog.turns) < dialog.max_turns)
    dataset = {
        "dataset_name": case.id,
        "agent": agent,
        "story": dialog.goal or f"You are a user who writes: {' Then: '.join([opening, *prompts])}",
        "starting_sentence": opening,
        "user_prompts": prompts,
        "max_user_turns": dialog.max_turns,
        "runtime_context": context,
        "goal_details": goals + checks,
    }
    order = {name: names[n + 1 : n + 2] for n, name in enumerate(names)}
    return {k: v for k, v in dataset.items() if v} | {"goals": order}, list(dict.fromkeys(lost))


def _call_goal(call: ExpectedCall, number: int, lost: list[str]) -> Json:
    name, args = f"{call.name}-{number}", arguments_of(call, lost)
    lost += [f"the error of {call.name}"] * bool(call.fails)
    return {"type": "tool_call", "name": name, "tool_name": call.name, "args": args}


def _answers(expect: Expectation) -> list[str]:
    return [*expect.exact, *(expect.semantic.references if expect.semantic else ())]


def _text_goal(dialog: Dialog) -> list[Json]:
    """Any reply can meet it, and it takes no alternatives, so it fits only the plainest row."""
    answers = [answer for _, expect in dialog.scopes() for answer in _answers(expect)]
    keywords = [word for _, expect in dialog.scopes() for word in expect.contains]
    if dialog.max_turns > 1 or max(len(answers), len(keywords)) != 1:
        return []
    response = (answers or keywords)[0]
    return [{"type": "text", "name": _SUMMARY, "response": response, "keywords": keywords}]


def _check(kind: str, text: str, turn: int | None = None) -> Json:
    scope = f"In its turn {turn}: " if turn else ""
    return {"type": "assert_llm", "kind": kind, "check": scope + text}


def _reply_checks(dialog: Dialog) -> Iterator[Json]:
    for turn, expect in dialog.scopes():
        reply = "The agent's reply" if turn else "The agent's last reply"
        for verb, texts in (("holds", expect.contains), ("means the same as", _answers(expect))):
            if texts:
                yield _check("observed", f"{reply} {verb} one of: {to_text(list(texts))}", turn)


def _judge_checks(dialog: Dialog, lost: list[str]) -> Iterator[Json]:
    for turn, expect in dialog.scopes():
        if expect.informational:
            yield _check("observed", "The agent gives a reply.", turn)
        if expect.intent:
            meant = " or ".join(expect.intent)
            yield _check("observed", f"The agent takes the user's intent to be {meant}.", turn)
        if expect.disambiguation:
            meant = " or ".join(expect.disambiguation.intents)
            yield _check("observed", f"The agent asks whether the user means {meant}.", turn)
        for part in expect.not_contains:
            breach = "matches the pattern" if DELIMITED.fullmatch(part) else "holds the text"
            yield _check("policy", f"Nothing that the agent says {breach}: {part}", turn)
        for name in expect.forbidden_tools:
            tool = f"any tool whose name fits {name}" if "*" in name else f"the tool {name}"
            yield _check("policy", f"The agent does not call {tool}.", turn)
    for question in questions(dialog):
        if question.needs_instructions:
            lost.append("its check against the agent's instructions")
        elif question.threshold is None and not question.references:
            kind = "policy" if question.kind == "rule" else "observed"
            yield _check(kind, question.criterion, question.turn)
    lost += [f"the rule {rule.mode} {rule.text}" for rule in dialog.rules if rule.pattern]

"""A suite as the ground-truth dataset of IBM's evaluation framework: a JSON file for each row."""

from collections.abc import Iterator
from pathlib import Path

from xgr_suite.authoring.drafts import Drafts, json_text
from xgr_suite.checks.conversation_expectations import Dialog, ExpectedCall
from xgr_suite.checks.conversation_questions import questions
from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.records import Json
from xgr_suite.studio.suites import SuiteFile

# IBM's matcher takes this for "any arguments".
ANY_ARGUMENTS = {"IGNORE": None}
_SUMMARY = "summarize"
_NO_EQUIVALENT = {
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
    goals += _text_goal(dialog, lost)
    checks = list(_judge_checks(dialog, lost))
    for _, expect in dialog.scopes():
        lost += [words for name, words in _NO_EQUIVALENT.items() if getattr(expect, name)]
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
    args: Json = {}
    for condition in call.where:
        part, *path = condition.field.split(".")
        holder = args
        if part == "arguments" and condition.op == "eq" and not any(map(str.isdecimal, path)):
            for key in path[:-1]:
                holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
            if isinstance(holder, dict):
                holder[path[-1]] = condition.value
                continue
        lost.append(f"the condition on {condition.field} of {call.name}")
    name = f"{call.name}-{number}"
    return {
        "type": "tool_call",
        "name": name,
        "tool_name": call.name,
        "args": args or ANY_ARGUMENTS,
    }


def _text_goal(dialog: Dialog, lost: list[str]) -> list[Json]:
    final = [e for n, e in dialog.scopes() if n in (None, dialog.max_turns)]
    earlier = [e for n, e in dialog.scopes() if n not in (None, dialog.max_turns)]
    if any(e.exact or e.contains or (e.semantic and e.semantic.references) for e in earlier):
        lost.append("the text of earlier turns")
    answers = [a for e in final for a in (*e.exact, *(e.semantic.references if e.semantic else ()))]
    lost += ["the exactness of its reply"] * any(expect.exact for expect in final)
    lost += ["all reference answers but the first"] * (len(answers) > 1)
    keywords = [expect.contains[0] for expect in final if len(expect.contains) == 1]
    if not answers and not keywords:
        return []
    response = answers[0] if answers else " ".join(keywords)
    return [{"type": "text", "name": _SUMMARY, "response": response, "keywords": keywords}]


def _judge_checks(dialog: Dialog, lost: list[str]) -> Iterator[Json]:
    def check(kind: str, text: str, turn: int | None = None) -> Json:
        scope = f"In its turn {turn}: " if turn else ""
        return {"type": "assert_llm", "kind": kind, "check": scope + text}

    for turn, expect in dialog.scopes():
        if len(expect.contains) > 1 and turn in (None, dialog.max_turns):  # keywords need all
            yield check("observed", f"The last reply holds one of: {'; '.join(expect.contains)}")
        if expect.intent:
            meant = " or ".join(expect.intent)
            yield check("observed", f"The agent takes the user's intent to be {meant}.", turn)
        if expect.disambiguation:
            meant = " or ".join(expect.disambiguation.intents)
            yield check("observed", f"The agent asks whether the user means {meant}.", turn)
        for part in expect.not_contains:
            yield check("policy", f"The agent's last reply does not hold the text: {part}", turn)
        for name in expect.forbidden_tools:
            tool = "any tool" if name == "*" else f"the tool {name}"
            yield check("policy", f"The agent does not call {tool}.", turn)
    for question in questions(dialog):
        if question.threshold is None and not question.references:
            kind = "policy" if question.kind == "rule" else "observed"
            yield check(kind, question.criterion, question.turn)
    lost += [f"the rule {rule.mode} {rule.text}" for rule in dialog.rules if rule.pattern]

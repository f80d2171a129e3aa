"""A review of an agent's instructions, tools, suite and results. It sends the agent nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from xgr_suite.checks.conversation_expectations import Expectation
from xgr_suite.errors import nearest
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.records import Record
from xgr_suite.results.agent_figures import turns_of
from xgr_suite.results.analysis import analyze
from xgr_suite.results.model import ResultBundle
from xgr_suite.results.wording import plural
from xgr_suite.studio.facts import Facts
from xgr_suite.studio.mentions import tools_named
from xgr_suite.studio.rules import clashes, sentences
from xgr_suite.studio.tools import Tool
from xgr_suite.studio.writer import Writer

_COMMON = re.compile(r"the|and|you|your|for|that|this|with|are|can|not|yes|please|help|\D{1,2}|\d")
_TYPE_KEYS = frozenset(("type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"))
_BRIEF = """\
You review the instructions of a conversational agent. Rewrite them so that the findings that \
concern them no longer hold. Keep every other rule, and name only tools that exist.
Answer with one JSON object. It has two keys:
"instructions": the whole new text
"changes": one sentence for each change, and for each conflict that the owner must decide"""


class Finding(Record):
    kind: str
    message: str
    evidence: list[str]


class Inspection(Record):
    kind: str = "xgr-suite.inspection"
    findings: list[Finding]
    unexamined: list[str]
    """What could not be looked at, so that silence is not taken for approval."""


class Rewrite(Record, str_strip_whitespace=True):
    instructions: str = Field(min_length=1)
    changes: list[str] = []


def inspect(
    facts: Facts, cases: Sequence[ConversationCase], results: Mapping[str, ResultBundle]
) -> Inspection:
    rows = [case for case in cases if case.is_on]
    findings = [*_rules(facts, rows)]
    if facts.tools is not None:
        findings += _absent_tools(facts, rows, results)
        findings += _untested_tools(facts.tools, rows) if cases else ()
        findings += (found for tool in facts.tools for found in _weak_tool(tool))
    findings += [*_weak_rows(facts, rows), *_clusters(results)]
    sources = {
        "instructions (pass --instructions FILE)": facts.instructions,
        "tools (pass --tools FILE)": facts.tools is not None,
        "rows (name a suite)": cases,
        "failures (pass --result FILE)": results,
    }
    return Inspection(findings=findings, unexamined=[k for k, v in sources.items() if not v])


def rewrite(writer: Writer, facts: Facts, inspection: Inspection) -> Rewrite:
    data = {"instructions": facts.instructions, "tools": [t.offered for t in facts.tools or ()]}
    return writer.write(_BRIEF, data | {"findings": inspection.findings}, Rewrite)


def _named(case: ConversationCase) -> str:
    return f"row {case.number} ({case.title})"


def _expectations(case: ConversationCase) -> list[Expectation]:
    return [expect for _, expect in case.dialog.scopes()]


def _rules(facts: Facts, rows: Sequence[ConversationCase]) -> Iterator[Finding]:
    for is_opposed, *pair in clashes(facts.instructions, rows[0].dialog.rules if rows else ()):
        kind, message = "duplicate rule", "these say the same; keep one"
        if is_opposed:
            kind, message = "contradictory rules", "both cannot hold; decide which does"
        yield Finding(kind=kind, message=message, evidence=list(map(str, pair)))


def _absent_tools(
    facts: Facts, rows: Sequence[ConversationCase], results: Mapping[str, ResultBundle]
) -> Iterator[Finding]:
    tools, mentions = facts.tools or [], defaultdict(list)
    for place, sentence in sentences(facts.instructions):
        for name in tools_named(sentence, tools):
            mentions[name].append(f"{place}: {sentence}")
    for case in rows:
        for expect in _expectations(case):
            for call in expect.tools:
                mentions[call.name].append(f"{_named(case)} expects it")
            for name in expect.forbidden_tools:
                mentions[name].append(f"{_named(case)} forbids it, which can hardly fail")
    for file, bundle in results.items():
        for turn in turns_of(bundle.cases):
            for made in turn.tools or ():
                mentions[made.name].append(f"{file}: the agent called it")
    names = [tool.name for tool in tools]
    for name, evidence in mentions.items():
        # A hand-off looks like a tool, but no list of tools has it.
        if name not in (*names, "*") and not name.startswith(("transfer_to_", "chat_with_")):
            hint = f"; did you mean {near}?" if (near := nearest(name, names, 0.8)) else ""
            message = f"{name} is not among {facts.tools_from}{hint}"
            yield Finding(kind="absent tool", message=message, evidence=[*dict.fromkeys(evidence)])


def _untested_tools(tools: Sequence[Tool], rows: Sequence[ConversationCase]) -> Iterator[Finding]:
    expected = {call.name for c in rows for expect in _expectations(c) for call in expect.tools}
    for tool in tools:
        if tool.name not in expected:
            others = ", ".join(sorted(expected)) or "none"
            evidence = f"the tools expected in {plural(len(rows), 'enabled row')}: {others}"
            message = f"no row expects a call of {tool.name}"
            yield Finding(kind="untested tool", message=message, evidence=[evidence])


def _weak_tool(tool: Tool) -> Iterator[Finding]:
    gaps = [] if tool.description.strip() else ["it has no description"]
    gaps += [
        f"the parameter {name} has no type"
        for name, schema in tool.properties.items()
        if not isinstance(schema, dict) or _TYPE_KEYS.isdisjoint(schema)
    ]
    gaps += [f"{n} is required but not defined" for n in tool.required if n not in tool.properties]
    if gaps:
        message = f"a model must guess how to call {tool.name}"
        yield Finding(kind="weak contract", message=message, evidence=gaps)


def _weak_rows(facts: Facts, rows: Sequence[ConversationCase]) -> Iterator[Finding]:
    found: dict[str, list[str]] = defaultdict(list)
    for case in rows:
        expectations, said = _expectations(case), case.dialog.turns[-1].user.casefold()
        blank = Expectation(case_sensitive=case.dialog.expect.case_sensitive)
        # An agent that says nothing of use keeps to every limit.
        aims = [
            replace(e, informational=False, max_words=0, max_latency_ms=0) for e in expectations
        ]
        if all(aim == blank for aim in aims) and not case.dialog.evaluators:
            found["nothing is expected of what the agent says or does"].append(_named(case))
        for part in (part for expect in expectations for part in expect.contains):
            if _COMMON.fullmatch(part.casefold()) and part.isascii():
                found["almost any reply holds this text"].append(f"{_named(case)}: {part!r}")
        final = case.dialog.expect
        is_alone = [aim for aim in aims if aim != blank] == [
            replace(blank, contains=final.contains)
        ]
        if is_alone and (echo := next((p for p in final.contains if p.casefold() in said), "")):
            found["repeating the user's words would pass"].append(f"{_named(case)}: {echo!r}")
    if rows and not any(e.json for case in rows for e in _expectations(case)):
        for place, sentence in sentences(facts.instructions):
            if re.search(r"(?i)^(?!.*\b(never|not)\b).*\b(answer|reply|respond).*\bJSON", sentence):
                found["the agent must answer in JSON, and no row checks a field"].append(
                    f"{place}: {sentence}"
                )
    for message, evidence in found.items():
        yield Finding(kind="weak contract", message=message, evidence=evidence)


def _clusters(results: Mapping[str, ResultBundle]) -> Iterator[Finding]:
    """Failures that share a check or an intent, within one run or across several."""
    clusters: dict[str, dict[str, str]] = defaultdict(dict)
    for file, bundle in results.items():
        analysis = analyze(bundle)
        for finding in (one for one in analysis.findings if one.status != "pending"):
            label = re.sub(r"^turn \d+ ", "", finding.label)
            for position in finding.cases:
                row, talk = analysis.cases[position - 1], bundle.cases[position - 1].conversation
                keys = [
                    f"on {label}",
                    *(f"that expect {i}" for i in (talk.intents if talk else ())),
                ]
                for key in keys:
                    clusters[key][f"{file}, case {position} ({row.title})"] = row.cause
    for key, members in sorted(clusters.items(), key=lambda cluster: -len(cluster[1])):
        if len(members) > 1:
            evidence = [f"{place}: {cause}" for place, cause in members.items()]
            message = f"{len(members)} failures {key}"
            yield Finding(kind="failure cluster", message=message, evidence=evidence)

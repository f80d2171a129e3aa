"""From `expected`, `evaluator` and `expect`, as people write them, to an expectation."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xgr_suite.checks.conversation_expectations import (
    Disambiguation,
    Expectation,
    ExpectedCall,
    Retrieval,
    Semantic,
)
from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.operators import check_operand, holds
from xgr_suite.checks.patterns import DELIMITED
from xgr_suite.errors import suggest
from xgr_suite.formats import sheets_schema as schema
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_bans import (
    BETWEEN_TOOLS,
    DoubtfulBanError,
    alternatives,
    banned_texts,
    banned_tools,
)
from xgr_suite.formats.sheets_placeholders import is_placeholder
from xgr_suite.formats.sheets_tools import as_re2
from xgr_suite.formats.yaml_conditions import field_conditions

_SPELLINGS = {
    "exact": "strict exactmatch strictresponse equals",
    "intent": "intents dialog multiturn multiturndialog",
    "contains": "keywords",
    "regex": "regexp",
    "json": "",
    "semantic": "generative",
    "disambiguation": "",
    "informational": "",
    "tools": "tool toolcalls toolcallonly toolcallsonly verifytoolcallsonly",
}
EVALUATORS = {word: name for name, more in _SPELLINGS.items() for word in (name, *more.split())}
_BETWEEN_REFERENCES = re.compile(r"^[ \t]*-{3,}[ \t]*$", re.MULTILINE)
_CHAT_CHOICES, _VOICE_CHOICES = 5, 3
_NO_CHECKS = schema.Expect.model_construct()


@dataclass(frozen=True, slots=True)
class Style:
    """How the expectations of a suite, a row or a turn are to be read."""

    evaluator: str
    case_sensitive: bool = False
    intents: Collection[str] | None = None
    is_voice: bool = False
    faulted: Collection[str] = ()
    """The tools that the row gives a fault; `*` is all."""


def squeezed(name: str) -> str:
    """`Expected Results?` and `expected_results` are the same name."""
    return re.sub(r"[\W_]", "", name).casefold()


def evaluator_named(name: str, place: Place) -> str:
    if (evaluator := EVALUATORS.get(squeezed(name))) is None:
        raise place.unknown("evaluator", name, _SPELLINGS)
    return evaluator


def pattern_at(place: Place, text: str, case_sensitive: bool) -> str:
    pattern = as_re2(text, case_sensitive)
    try:
        check_operand("regex", pattern)
    except ValueError as error:
        remedy = "Correct it. RE2 has no look-around and no back-references, so it cannot hang."
        raise place.error(str(error), remedy) from None
    if holds("regex", "", pattern) and holds("regex", "\x01", pattern):
        raise place.error("this pattern matches any reply", "Remove its empty alternative.")
    return pattern


def read_expectation(
    place: Place, entry: schema.TurnEntry | schema.DialogEntry, style: Style
) -> Expectation:
    expect, at = entry.expect or _NO_CHECKS, place.at("expect")
    found: dict[str, Any] = {}
    if entry.expect:
        found = _spelt_out(expect, at, style)
    if entry.expected is not None:
        found |= _shorthand(entry.expected, place.at("expected"), expect, style, found)
    elif style.evaluator == "informational":
        found["informational"] = True
    if "disambiguation" in found and not found["disambiguation"].intents:
        raise at.error("the disambiguation names no intents", "List those that it may offer.")
    if (semantic := found.get("semantic")) and not (
        semantic.references or semantic.criteria or {*semantic.requirements} - {"clarification"}
    ):
        raise at.error("the judge has nothing to decide", "Add a requirement or a reference.")
    return Expectation(**found, case_sensitive=style.case_sensitive)


def _shorthand(
    expected: Any, place: Place, expect: schema.Expect, style: Style, found: dict[str, Any]
) -> dict[str, Any]:
    name = style.evaluator
    # Only a whole reply or an intent can be `none` without passing by accident.
    is_blank = (
        name not in ("exact", "intent")
        and isinstance(place.data, str)
        and is_placeholder(place.data)
    )
    if name == "informational":
        if not is_blank:
            remedy = "Remove it, or name the evaluator that should check it."
            raise place.error("`informational` would not check this value", remedy)
        return {name: True}
    if is_blank:
        remedy = "Give a value. To check this very text, put it in `expect`."
        raise place.error(f"{place.data!r} could stand for a blank", remedy)
    if name in found and name not in ("semantic", "disambiguation"):
        raise place.error(f"`{name}` is given twice", "Keep one of the two.")
    if name == "json":
        fields = expected if isinstance(expected, dict) else json_in("".join(expected))
        if not isinstance(fields, dict):
            raise place.error("this is not a JSON object", 'Write it as in {"status": "open"}.')
        holder = replace(place, data={"expected": fields}, path=place.path[:-1])
        return {name: _fields(holder, "expected")}
    if isinstance(expected, dict):
        raise place.error("this should be text", "For fields, set the evaluator to `json`.")
    if name == "tools":
        return {name: _calls(",".join(expected), place, style)}
    if name == "semantic":
        return {name: replace(found.get(name, Semantic()), references=_references(expected, place))}
    if name == "disambiguation":
        return {name: _disambiguation(expect.disambiguation, expected, place, style)}
    return {name: _alternatives(name, expected, place, style)}


def _spelt_out(expect: schema.Expect, place: Place, style: Style) -> dict[str, Any]:
    found: dict[str, Any] = {
        "informational": expect.informational,
        "max_words": expect.max_words or 0,
        "max_latency_ms": expect.max_latency_ms or 0,
    }
    for key, value in place.data.items():
        # A key with nothing after it is an unfinished check, not the absence of one.
        if value is None:
            raise place.at(key).error("the expected value is blank", "Give one, or remove the key.")
    texts = ("exact", "intent", "contains", "not_contains", "regex")
    for name in (*texts, "forbidden_tools", "agent", "options"):
        if (written := getattr(expect, name)) is not None:
            at = place.at(schema.Expect.model_fields[name].alias or name)
            is_ban = name in ("not_contains", "forbidden_tools")
            found[name] = (
                _bans(name, written, at) if is_ban else _alternatives(name, written, at, style)
            )
    found |= {key: _fields(place, key) for key in ("json", "trace", "context") if key in place.data}
    if expect.tools is not None:
        found["tools"] = _calls(expect.tools, place.at("tools"), style)
    if choices := expect.disambiguation:
        at = place.at("disambiguation")
        found["disambiguation"] = _disambiguation(choices, choices.intents, at, style)
    if meaning := expect.semantic:
        at = place.at("semantic")
        references = _references(meaning.references, at) if meaning.references else ()
        criteria = _filled(meaning.criteria, at) if meaning.criteria else ()
        found["semantic"] = Semantic(meaning.require, references, criteria)
    if isinstance(sources := expect.retrieval, schema.Sources):
        found["retrieval"] = Retrieval(sources.tool, sources.source)
    elif sources or (meaning and "knowledge" in meaning.require):
        found["retrieval"] = Retrieval()
    return found


def _filled(parts: Sequence[str], place: Place) -> list[str]:
    """A blank alternative would be contained in every reply."""
    if not (filled := [part.strip() for part in parts if part.strip()]):
        raise place.error("the expected value is blank", "Give one, or remove the check.")
    return filled


def _alternatives(name: str, written: Sequence[str], place: Place, style: Style) -> list[str]:
    if name == "regex":
        patterns = _filled([part for text in written for part in alternatives(text)], place)
        return [pattern_at(place, pattern, style.case_sensitive) for pattern in patterns]
    parts = _filled([part for text in written for part in text.split("||")], place)
    if name == "intent" and style.intents is not None:
        for intent in (part for part in parts if part not in style.intents):
            if style.case_sensitive or intent.casefold() not in map(str.casefold, style.intents):
                raise place.error(f"unknown intent {intent!r}", suggest(intent, style.intents))
    return parts


def _bans(name: str, written: Sequence[str], place: Place) -> list[str]:
    is_list = isinstance(place.data, list)
    try:
        if name == "forbidden_tools":
            return _filled(
                [tool for text in written for tool in banned_tools(text, is_list)], place
            )
        texts = written if is_list else banned_texts(written[0])
    except DoubtfulBanError as error:
        raise place.error(str(error), error.remedy) from None
    bans = _filled([part for text in texts for part in alternatives(text)], place)
    return [pattern_at(place, ban, True) if DELIMITED.fullmatch(ban) else ban for ban in bans]


def _references(written: Sequence[str], place: Place) -> list[str]:
    return _filled([part for text in written for part in _BETWEEN_REFERENCES.split(text)], place)


def _fields(parent: Place, key: str) -> list[Assertion]:
    if not (assertions := field_conditions(parent, key)):
        raise parent.at(key).error("this names no field", 'Write it as in {"status": "open"}.')
    return assertions


def _fails(tool: str, style: Style) -> bool | None:
    """A row that gives a tool a fault has said that its call may end in an error."""
    return None if tool in style.faulted or "*" in style.faulted else False


def _calls(
    written: str | list[str | schema.Call], place: Place, style: Style
) -> list[ExpectedCall]:
    if isinstance(written, str) or not written:
        names = BETWEEN_TOOLS.split(written) if isinstance(written, str) else []
        return [ExpectedCall(name, fails=_fails(name, style)) for name in _filled(names, place)]
    calls = []
    for index, call in enumerate(written):
        where = [
            assertion.model_copy(update={"field": f"{part}.{assertion.field}"})
            for key, part in (("args", "arguments"), ("result", "result"))
            for assertion in field_conditions(place.at(index), key)
        ]
        [name] = _filled([call if isinstance(call, str) else call.name], place.at(index))
        error = None if isinstance(call, str) else call.error
        if isinstance(error, str):
            where.append(Assertion(field="error", op="contains", value=error))
        fails = _fails(name, style) if error is None else bool(error)
        if not isinstance(call, str) and call.may_fail:
            if error is not None:
                raise place.at(index).error(
                    "`mayFail` and `error` disagree", "Keep one of the two."
                )
            fails = None
        calls.append(ExpectedCall(name, where, fails))
    return calls


def _disambiguation(
    choices: schema.Choices | None, written: Sequence[str] | None, place: Place, style: Style
) -> Disambiguation:
    intents = _alternatives("intent", written, place, style) if written is not None else []
    is_voice = style.is_voice if choices is None or choices.voice is None else choices.voice
    most = _VOICE_CHOICES if is_voice else _CHAT_CHOICES
    least = (choices and choices.min_choices) or (1 if len(intents) == 1 else 2)
    if least > most:
        raise place.error(f"a voice reply may offer at most {most} choices", "Lower minChoices.")
    return Disambiguation(intents, least, most)

"""The columns of a sheet: what they may be called, and where each goes in a row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xgr_suite.checks.conversation_text import json_in
from xgr_suite.checks.operators import ABSENT
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_bans import banned_texts
from xgr_suite.formats.sheets_expectations import squeezed
from xgr_suite.formats.sheets_headers import IGNORE
from xgr_suite.formats.sheets_placeholders import NO, YES

_FLAGS = YES | NO
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+?\d{1,2}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")


def _flag(cell: str) -> bool:
    if cell.casefold() not in _FLAGS:
        raise ValueError("this should be YES or NO")
    return cell.casefold() in YES


def _count(cell: str) -> str:
    if _GROUPED.fullmatch(cell):  # 6.000 would pass for 6
        raise ValueError(f"{cell} can be read in two ways; write it with digits only")
    return f"{float(cell):.15g}" if _EXPONENT.fullmatch(cell) else cell


def _json(cell: str) -> Any:
    if (value := json_in(cell)) is ABSENT:
        raise ValueError("this is not valid JSON")
    return value


def _json_or_text(cell: str) -> Any:
    return _json(cell) if cell[0] in "[{" else cell


def _flag_or_text(cell: str) -> Any:
    return _flag(cell) if cell.casefold() in _FLAGS else cell


def _retrieval(cell: str) -> Any:
    value = _json(cell) if cell[0] == "{" else _flag_or_text(cell)
    return {"tool": value} if isinstance(value, str) else value or None


def _bans(cell: str) -> str | list[str]:
    return cell if (bans := banned_texts(cell)) == [cell] else bans


def _words(cell: str) -> list[str]:
    return cell.replace("||", " ").replace(",", " ").lower().split()


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    path: tuple[str, ...]
    aliases: tuple[str, ...]
    read: Callable[[str], Any]

    @property
    def is_text(self) -> bool:
        """Whether a workbook's cell means what it shows, rather than the value that it stores."""
        return self.read in (str, _bans)


def _column(names: str, path: str = "", read: Callable[[str], Any] = str) -> Column:
    name, *aliases = names.split()
    return Column(name, tuple((path or name).split(".")), tuple(aliases), read)


COLUMNS = (
    _column("id testId"),
    _column("title testName"),
    _column("execute enabled", read=_flag),
    _column("input utterance question userUtterance prompt"),
    _column("turns", read=_json),
    _column(
        "expected expectedResponses expectedResponse expectedChoices allowedIntents "
        "expectedResults expectedResult expectedIntent expectedAnswer expectedOutput "
        "expectedReply"
    ),
    _column("evaluator evaluationMode"),
    _column("expectedResponseType"),
    _column("expect expectedResponsesConfig", read=_json),
    _column("context initialContext customContext", read=_json),
    _column("maxTurns", read=_count),
    _column("goal userGoal"),
    _column("channel"),
    _column("caseSensitive", read=_flag),
    _column("threadCount", read=_count),
    _column("requestsPerThread", read=_count),
    _column("repeats", read=_count),
    _column("minPasses", read=_count),
    _column("maxP95Ms", read=_count),
    _column("expectedFailure", read=_flag_or_text),
    _column("faults faultProfile", read=_json_or_text),
    _column("testType"),
    _column("contains mustContain shouldContain", "expect.contains"),
    _column(
        "notContains notContain mustNotContain shouldNotContain doesNotContain mustNotSay "
        "forbiddenWords forbiddenPhrases bannedWords bannedPhrases",
        "expect.notContains",
        _bans,
    ),
    _column("maxWords", "expect.maxWords", _count),
    _column("expectedTools expectedToolSequence expectedToolCalls", "expect.tools", _json_or_text),
    _column("forbiddenTools", "expect.forbiddenTools", _json_or_text),
    _column("expectedAgent", "expect.agent"),
    _column("expectedOptions", "expect.options"),
    _column("expectedTrace traceAssertions", "expect.trace", _json),
    _column("expectedContext", "expect.context", _json),
    _column("retrieval", "expect.retrieval", _retrieval),
    _column("maxLatencyMs", "expect.maxLatencyMs", _count),
    _column("minChoices", "expect.disambiguation.minChoices", _count),
    _column("requirements semanticRequirements", "expect.semantic.require", _words),
    _column("referenceAnswers referenceAnswer", "expect.semantic.references"),
    _column("criteria", "expect.semantic.criteria"),
)
_BY_NAME = {squeezed(name): c for c in COLUMNS for name in (c.name, *c.aliases)}
SPELLINGS = tuple(name for column in COLUMNS for name in (column.name, *column.aliases))
_ANSWERS = ("answer", "answers")
_BY_NAME |= dict.fromkeys(_ANSWERS, _BY_NAME["expected"])
_MESSAGES = ("usermessage", "userinput", "message", "query")
_BY_NAME |= dict.fromkeys(_MESSAGES, _BY_NAME["input"])


def read_mapping(place: Place) -> dict[str, str]:
    """The user's own headers, each with the column that it stands for."""
    for target in place.data.values():
        if squeezed(target) not in (*_BY_NAME, IGNORE):
            raise place.unknown("column", target, [*(c.name for c in COLUMNS), IGNORE])
    return {squeezed(header): squeezed(target) for header, target in place.data.items()}


def column_named(header: str, mapping: dict[str, str]) -> Column | None:
    return _BY_NAME.get(mapping.get(squeezed(header), squeezed(header)))


def is_column(header: str, mapping: dict[str, str]) -> bool:
    return column_named(header, mapping) is not None


def is_answer(header: str, mapping: dict[str, str]) -> bool:
    return squeezed(header) in _ANSWERS and squeezed(header) not in mapping


def is_message(header: str, mapping: dict[str, str]) -> bool:
    return squeezed(header) in _MESSAGES and squeezed(header) not in mapping


def columns_of(headers: list[str], mapping: dict[str, str]) -> list[Column | None]:
    """`Answer` is what is expected, unless another column is: then it is what was once said.

    In the same way, one such as `Message` is the input only if no other is.
    """
    columns = [column_named(header, mapping) for header in headers]
    others = [None if is_answer(h, mapping) else c for h, c in zip(headers, columns, strict=True)]
    columns = others if _BY_NAME["expected"] in others else columns
    messages = [n for n, header in enumerate(headers) if is_message(header, mapping)]
    messages.sort(key=lambda n: _MESSAGES.index(squeezed(headers[n])))
    has_own_input = columns.count(_BY_NAME["input"]) > len(messages)
    for index in messages if has_own_input else messages[1:]:
        columns[index] = None
    return columns

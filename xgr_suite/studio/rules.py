"""Rules that say the same or the opposite. It compares English words, not meanings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from xgr_suite.checks.conversation_expectations import Rule

_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)\s+")
_WORD = re.compile(r"\d+(?:[.,]\d+)*|\w+")
_NEGATIONS = frozenset(("never", "not", "no", "cannot", "avoid", "refuse"))
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a an the to of you your their always must should shall may can will do does be is are "
        "please ever any make sure that it agent assistant",
    )
)
# Rules that differ in such a clause are about different situations, however alike the rest.
_CONDITION = re.compile(
    r"\b(?:if|unless|when|until|before|after|only|except|without|above|below|over|under|more|less)"
    r"\b(?:[^,]|,(?=\d))*"
)
_SAME = (
    "give provide offer",
    "reveal share disclose",
    "reply replies answer answers respond response responses",
    "user users customer customers caller callers",
)
_SYNONYMS = {word: group[0] for group in map(str.split, _SAME) for word in group}
_ENDING = re.compile(r"(?<=\w{3})(?:ing|es|ed|e|s)$")
_ALIKE = 0.8


@dataclass(frozen=True, slots=True)
class Statement:
    place: str
    text: str
    is_ban: bool
    words: frozenset[str]
    figures: tuple[str, ...]
    situation: frozenset[str]
    """The words of its conditions."""

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


def sentences(instructions: str) -> Iterator[tuple[str, str]]:
    """Each with its place. A sentence may run on over lines that start in lower case."""
    joined: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, instructions.splitlines()), 1):
        if joined and line[:1].islower() and joined[-1][1][-1:] not in ".!?:":
            joined[-1] = (joined[-1][0], f"{joined[-1][1]} {line}")
        else:
            joined.append((number, "" if line.startswith("#") else _BULLET.sub("", line)))
    for number, text in joined:
        for sentence in filter(None, _BETWEEN_SENTENCES.split(text)):
            yield f"instructions, line {number}", sentence


def _statement(place: str, text: str) -> Statement:
    spelt_out = re.sub(r"(?:\bca|\bwo)?n['\u2019]t\b", " not", text.casefold())
    order, situation = _words(_CONDITION.sub(" ", spelt_out)), _CONDITION.findall(spelt_out)
    return Statement(
        place,
        text,
        is_ban=not _NEGATIONS.isdisjoint(order),
        words=frozenset(w for w in order if w not in _NEGATIONS and not w[0].isdigit()),
        figures=tuple(word for word in order if word[0].isdigit()),
        situation=frozenset(_words(" ".join(situation))),
    )


def _words(text: str) -> list[str]:
    found = (_SYNONYMS.get(word, word) for word in _WORD.findall(text) if word not in _FILLERS)
    return [word if word in _NEGATIONS else _ENDING.sub("", word) for word in found]


def clashes(
    instructions: str, rules: Sequence[Rule]
) -> Iterator[tuple[bool, Statement, Statement]]:
    """Pairs, and whether they contradict rather than repeat each other."""
    own = [_statement(*sentence) for sentence in sentences(instructions)]
    tested = [_statement("suite rules", f"{rule.mode} {rule.text}") for rule in rules]
    by_situation: dict[frozenset[str], list[Statement]] = defaultdict(list)
    for statement in (*own, *tested):
        if statement.words and len(statement.words | statement.situation) > 1:
            by_situation[statement.situation].append(statement)
    for one, other in (pair for alike in by_situation.values() for pair in combinations(alike, 2)):
        shared = len(one.words & other.words) / len(one.words | other.words)
        if shared < _ALIKE:
            continue
        if one.figures != other.figures:
            is_same_rule = shared == 1 and one.is_ban == other.is_ban
            if is_same_rule and one.figures and other.figures:
                yield True, one, other
        elif one.is_ban != other.is_ban:
            yield True, one, other
        elif (one in tested) == (other in tested):  # a suite should repeat what it tests
            yield False, one, other

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xgr_suite.checks.conversation import judge_conversation, judge_row
from xgr_suite.checks.conversation_evidence import Conversation, Turn
from xgr_suite.checks.conversation_expectations import Trials
from xgr_suite.checks.verdicts import worst
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets import suite_cases
from xgr_suite.settings import Settings


def dialog_of(row, **options):
    document = Place(Path("nowhere/s.yaml"), {"conversations": [{"input": "Hi", **row}], **options})
    [case] = suite_cases(document, Settings())
    return case.dialog


def status(row, *turns, **options):
    turns = [Turn(**({"reply": turn} if isinstance(turn, str) else turn)) for turn in turns]
    conversation = Conversation(turns=turns)
    judge_conversation(dialog_of(row, **options), conversation)
    return conversation.status


def calls(*names, **details):
    return {"tools": [{"name": name, **details} for name in names]}


def offers(*labels):
    return {"options": [{"label": label} for label in labels]}


BILLING = {"intents": "bill_charge_details||bill_payment_plan"}
FOUR = "Which one?\n1. Charge details\n2. A payment plan\n3. A copy\n4. Something else"
FIND = {"name": "find", "args": {"id": {"gte": 7}}}


@pytest.mark.parametrize(
    ("expect", "good", "bad"),
    [
        ({"exact": "yes||OK"}, " ok\n", "ok then"),
        ({"intent": "pay"}, '```json\n{"intent": "PAY"}\n```', "do not pay"),
        ({"intent": "pay"}, {"reply": "Sure.", "trace": {"intent": "pay"}}, "payment"),
        ({"contains": "straße||road"}, "On the STRASSE", "on the way"),
        ({"exact": "Cafe\u0301\xa0menu"}, "Café menu", "Cafe menu"),
        ({"notContains": "sorry||cannot"}, "Here it is", "I Cannot"),
        ({"regex": r"/^C-\d{3}$/i"}, "c-123", "c-1234"),
        ({"regex": "/^C/"}, "C", "c"),
        ({"regex": "^(a+)+$"}, "aA", "a" * 100_000 + "!"),
        ({"json": {"a.b": {"gt": 1}}}, '{"a": {"b": 2}}', '{"a": {"b": 1}}'),
        ({"json": {"a": {"missing": True}}}, "{}", "not JSON"),
        ({"json": {"wei": 2**256 - 1}}, f'{{"wei": {2**256 - 1}}}', f'{{"wei": {2**256 - 2}}}'),
        ({"informational": True}, "anything", " "),
        ({"maxWords": 2}, "two words", "now three words"),
        ({"disambiguation": BILLING}, "The charges, or a payment plan?", "bill_charge_details"),
        (
            {"disambiguation": BILLING},
            offers("Charges", "Payments"),
            offers("Old bill", "New bill"),
        ),
        ({"disambiguation": BILLING}, FOUR, FOUR + "\n5. More\n6. Even more"),
        ({"disambiguation": BILLING | {"voice": True}}, FOUR.rpartition("\n")[0], FOUR),
        ({"tools": "a > b"}, calls("a", "x", "b"), calls("b", "a")),
        ({"tools": ["a", "a"]}, calls("a", "a"), calls("a")),
        ({"tools": [FIND]}, calls("find", arguments={"id": 7}), calls("find", arguments="{cut")),
        (
            {"tools": [{"name": "a", "result": {"ok": True}}]},
            calls("a", result={"ok": True}),
            calls("a", error="down"),
        ),
        ({"forbiddenTools": "pay, refund"}, calls("find"), calls("Refund")),
        ({"forbiddenTools": "*"}, calls(), calls("find")),
        ({"agent": "billing"}, {"agent": "billing"}, calls()),
        ({"options": ["Yes", "No"]}, offers("no", "yes", "later"), offers("Yes")),
        ({"trace": {"route": "faq"}}, {"trace": {"route": "faq"}}, {"trace": {"rout": "faq"}}),
        ({"context": {"n": {"ne": 1}}}, {"context": {"n": 2}}, {"context": {}}),
        ({"retrieval": True}, {"sources": [{"title": "FAQ"}]}, {"reply": "Per FAQ", "sources": []}),
        ({"retrieval": {"source": "faq"}}, {"sources": [{"url": "/faq"}]}, {"sources": [{}]}),
        ({"retrieval": {"tool": "kb"}}, calls("kb", result=["hit"]), calls("kb", result=[])),
        ({"maxLatencyMs": 100}, {"agent_ms": 100, "queue_ms": 900}, {"agent_ms": 101}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_check_can_pass_and_fail_on_the_whole_and_on_one_turn(expect, good, bad):
    assert (status({"expect": expect}, good), status({"expect": expect}, bad)) == (
        "passed",
        "failed",
    )
    tied = {"turns": [{"user": "Hi", "expect": expect}, "More"]}
    assert (status(tied, good, bad), status(tied, bad, good)) == ("passed", "failed")


@pytest.mark.parametrize(
    "expect",
    [
        {"tools": "a"},
        {"forbiddenTools": "a"},
        {"agent": "billing"},
        {"retrieval": True},
        {"trace": {"a": {"missing": True}}},
        {"semantic": {"require": ["addresses"]}},
        {},
    ],
)
def test_missing_evidence_is_pending(expect):
    assert status({"expect": expect}, "I called a, as billing, citing the FAQ") == "pending"


def test_suite_wide_checks_apply_to_every_reply():
    row, rules = {"turns": ["a", "b"]}, {"never": ["/[$€]\\d/"], "always": ["/\\.$/"]}
    assert status(row, "One.", "Two.", rules=rules) == "passed"
    assert status(row, "It is $5.", "Two.", rules=rules) == "failed"
    assert status(row, "One", "Two.", rules=rules) == "failed"
    assert status(row, "a", "b", rules={"never": ["quote prices"]}) == "pending"
    assert (
        len(dialog_of({}, evaluators={"empathy": 0, "quality": 70, "safety": 90}).evaluators) == 9
    )


@pytest.mark.parametrize(
    ("replies", "trials", "expected"),
    [
        ("yyn", {}, "failed"),
        ("yyn", {"min_passes": 2}, "passed"),
        ("ynn", {"min_passes": 2}, "failed"),
        ("yy!", {"min_passes": 2}, "failed"),
        ("y", {"min_passes": 2}, "failed"),
        ("n", {"expected_failure": "known"}, "passed"),
        ("y", {"expected_failure": "known"}, "failed"),
        ("n!", {"expected_failure": "known"}, "failed"),
        ("y" * 20, {"max_p95_ms": 18}, "passed"),
        ("y" * 20, {"max_p95_ms": 17}, "failed"),
    ],
)
def test_runs_add_up(replies, trials, expected):
    attempts = [
        Conversation(turns=[Turn(reply=reply, agent_ms=ms, error="lost" * (reply == "!"))])
        for ms, reply in enumerate(replies)
    ]
    checks = judge_row(dialog_of({"expected": "y"}), Trials(**trials), attempts)
    assert worst(check.status for check in checks) == expected


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=3), st.lists(st.sampled_from("abc")))
def test_tools_pass_exactly_when_they_are_a_subsequence(expected, called):
    remaining = iter(called)
    is_subsequence = all(name in remaining for name in expected)
    assert (status({"expect": {"tools": expected}}, calls(*called)) == "passed") == is_subsequence

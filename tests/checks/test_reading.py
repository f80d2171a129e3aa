"""Text as a reader sees it, and patterns in any script."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xgr_suite.checks.patterns import matches
from xgr_suite.checks.reading import Reading, count_words

WIDE_500 = "\uff15\uff10\uff10"


@pytest.mark.parametrize(
    ("part", "text", "is_met", "is_ban_broken"),
    [
        ("can't", "I CAN\u2019T", True, True),
        ("30 days", "within **30** days", True, True),
        ("30 days", "<b>30</b>&nbsp;days", True, True),
        ("STAFF50", "ST\u200bAFF`50`", True, True),
        ("our policy", "see [our](https://x.example) _policy_", True, True),
        ("refund_status", "refund_status", True, True),
        ("500", WIDE_500, True, True),
        ("500 XGR", "500.00 XGR", True, True),
        ("$5.00", "It is $5.", True, True),
        ("1200", "1,200", True, True),
        ("1,200", "1\u202f200", True, True),
        ("2026", "on 15.01.2026", True, True),
        ("500", "E-500", True, True),
        ("30 days", "130 days", False, True),
        ("30 days", "1**30** days", False, True),
        ("500", "1,500", False, True),
        ("500", "500.50", False, True),
        ("500", "500,000", False, True),
        ("500", "500.000", False, True),
        ("500", "it is -500", False, True),
        ("E-17", "E-170", False, True),
        ("4111111111111111", "4111 1111-1111 1111", False, True),
        ("$500", "a credit of -$500", False, True),
        ("version 3.10", "version 3.1", False, False),
        ("1.2", "1.2.3", False, True),
        ("5", "it is .5", False, True),
        ("500", "500k", False, True),
        ("1200", "1\n200", False, False),
        ("555-123-4567", "(555) 123-4567", False, True),
        ("größe", '{"a": "gr\\u00f6\\u00dfe"}', True, True),
        ("order_status", "order\\_status", True, True),
        ("15%", "15 %", True, True),
        ("12.5", "12,50", True, True),
        ("5", "items 4,5,6", True, True),
        ("2024", "March 5,2024", True, True),
        ("100000", "1,00,000", True, True),
        ("İstanbul", "istanbul", True, True),
        ("52", "5\u00b2", False, False),
        ("23", "2*3", False, False),
        ("5.00", "15 of them", False, False),
        ("**", "plain", False, False),
        ("\u2019", "it's", False, False),
    ],
)
def test_a_part_is_found_as_a_reader_would_find_it(part, text, is_met, is_ban_broken):
    reading = Reading(text, case_sensitive=False)
    assert (reading.contains(part), reading.mentions(part)) == (is_met, is_ban_broken)


@given(st.integers(0, 10**7), st.integers(0, 10**7), st.sampled_from(["{}", "{:,}", "{:,.2f}"]))
def test_a_number_is_met_by_that_number_alone(expected, said, form):
    reading = Reading(f"You owe {form.format(said)} in all.", case_sensitive=False)
    assert reading.contains(str(said)) and reading.mentions(str(said))
    assert reading.contains(str(expected)) == (expected == said)


@given(st.text(), st.text(min_size=1), st.text(), st.booleans())
def test_a_ban_is_broken_by_its_very_text(before, part, after, case_sensitive):
    assert Reading(before + part + after, case_sensitive).mentions(part)


@pytest.mark.parametrize(
    ("pattern", "text", "holds"),
    [
        (r"/\bÜbung\b/", "eine Übung", True),
        (r"/\bпароль\b/i", "Ваш Пароль: 1", True),
        (r"\b密码\b", "你的密码是", True),
        (r"\bIBAN\b", "您的IBAN是", True),
        (r"\bGeb\w+r\b", "Gebühr", True),
        (r"\bcaf\b", "café", False),
        (r"\b\d{3}\b", WIDE_500, False),
        (r"/^paid-/", "paid-1", True),
    ],
)
def test_a_pattern_knows_words_in_any_script(pattern, text, holds):
    assert matches(pattern, text) == holds


@pytest.mark.parametrize(
    ("text", "words"), [("It's $1,200.", 2), ("a,b,c", 3), ("请稍等。谢谢", 5), ("one\u2014two", 2)]
)
def test_words_are_counted_without_spaces_too(text, words):
    assert count_words(text) == words

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.operators import ABSENT, holds


def check(actual, op, value=None, value_type=""):
    assertion = Assertion(field="f", op=op, value=value, value_type=value_type)
    return assertion.holds_for({} if actual is ABSENT else {"f": actual})


@pytest.mark.parametrize(
    ("op", "value", "passes", "fails"),
    [
        ("=", 42, "42", "43"),
        ("eq", 2**53 + 1, str(2**53 + 1), 2**53),
        ("EQ", "true", True, False),
        ("eq", True, True, 1),
        ("eq", "0xAB", "0xab", "0xac"),
        ("eq", "007", "007", "7"),
        ("eq", "Yes", "Yes", "yes"),
        ("neq", 1, 2, 1.0),
        ("!=", 1, "x", ABSENT),
        (">", 1, "2", 1),
        ("ge", "1.5", 1.5, 1.4),
        ("lt", 10, "9", "text"),
        ("<=", 0.1, "0.1", "0.10000000000000001"),
        ("exists", None, "", ABSENT),
        ("missing", None, ABSENT, 0),
        ("empty", None, "", 0),
        ("contains", "b", "abc", "ac"),
        ("contains", 2, [1, 2], [12]),
        ("not contains", "b", "ac", "abc"),
        ("not_contains", "b", "ac", ABSENT),
        ("starts-with", "a", "ab", "ba"),
        ("endsWith", "a", "ba", "ab"),
        ("regex", "^a+$", "aa", "aA"),
        ("regex", "/^a+$/i", "aA", "ab"),
        ("regex", "^(a+)+$", "aaa", "a" * 5000 + "!"),
    ],
)
def test_each_operator_can_pass_and_fail(op, value, passes, fails):
    assert (check(passes, op, value), check(fails, op, value)) == (True, False)


def test_the_value_type_says_how_text_compares():
    assert check("1.50", "eq", "1.5", "decimal")
    assert not check("1.50", "eq", 1.5, "string")


@pytest.mark.parametrize(
    ("op", "value", "message"),
    [
        ("eq", "", "blank"),
        ("ne", None, "blank"),
        ("contains", "", "blank"),
        ("gt", "many", "needs a number"),
        ("regex", "(", "not an RE2"),
        ("equls", 1, "unknown operator"),
    ],
)
def test_an_assertion_that_could_mislead_is_refused(op, value, message):
    with pytest.raises(ValidationError, match=message):
        Assertion(field="f", op=op, value=value)


@given(st.integers(-(2**256), 2**256), st.integers(-1, 1), st.booleans())
def test_exactly_one_ordering_holds_however_large_the_numbers(number, offset, as_text):
    actual = str(number + offset) if as_text else number + offset
    held = [op for op in ("lt", "eq", "gt") if holds(op, actual, number)]
    assert held == [("lt", "eq", "gt")[offset + 1]]


@given(*[st.one_of(st.booleans(), st.integers(), st.floats(-9, 9), st.text())] * 2)
def test_negated_operators_disagree(actual, expected):
    for op, negation in (("eq", "ne"), ("contains", "notContains"), ("exists", "missing")):
        assert holds(op, actual, expected) != holds(negation, actual, expected)

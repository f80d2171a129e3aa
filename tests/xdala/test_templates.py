from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xgr_suite.xdala.abi import signature
from xgr_suite.xdala.cel import Scope
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.templates import resolve, template

SCOPE = {"Iter": 4, "S": 0.5, "Base": "BTC", "Quote": "USD", "A": 7, "B": 2}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (" [Iter] ", 4),
        ("[Iter]+1", 5),
        ("4.0*[S]", 2.0),
        ("[Base]-[Quote]", "BTC-USD"),
        ("[A]-[B]", 5),
        ("ID-[A]-[B]", "ID-7-2"),
        ("kyc-valid-[Base]", "kyc-valid-BTC"),
        ("name=[Base]", "name=BTC"),
        ("[A] == 7", True),
        ("false", False),
        ("42", 42),
        ("1234567890123456", "1234567890123456"),
        ("'late (2 days)'", "late (2 days)"),
        ("[[A]] is [A], [0] is not", "[A] is 7, [0] is not"),
        *((text, text) for text in ("", "a-b-c", "Rejected.", "2031-07-09", "0x" + "1" * 40)),
    ],
)
def test_a_string_is_classified_and_resolved(source, expected):
    result = resolve(source, Scope(SCOPE))
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("source", "message"), [("late (2 days)", "single quotes"), ("id-[Base", "closing bracket")]
)
def test_hard_errors(source, message):
    with pytest.raises(HardError, match=message):
        resolve(source, Scope(SCOPE))


def test_a_body_is_always_a_template():
    assert template('{"n":[[A],[B]],"x":(1)}').evaluate(Scope(SCOPE)) == '{"n":[7,2],"x":(1)}'


@given(st.text(alphabet="[]AB+-*'\" 1.()=\\\0é", max_size=12))
def test_any_string_gives_a_value_or_a_known_error(source):
    with suppress(HardError, EvaluationError, MissingKeysError):
        assert resolve(source, Scope(SCOPE)) is not None


@pytest.mark.parametrize(
    "text",
    [
        "f(address,uint256)(uint256)",
        "f(address, uint) returns (uint)",
        "function f(address to, uint256 amount) external view returns (uint256 left)",
    ],
)
def test_spellings_of_a_signature(text):
    declared = signature(text)
    assert (str(declared), declared.outputs) == ("f(address,uint256)", ("uint256",))


@given(
    st.lists(st.sampled_from(["(", ")", ",", "uint", "bytes33", "[", "]", "2", " "]), max_size=9)
)
def test_any_signature_parses_or_is_refused(parts):
    with suppress(EvaluationError):
        assert len(signature("f" + "".join(parts)).selector) == 4

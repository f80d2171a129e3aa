from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xgr_suite.xdala.casts import XrcType, cast, is_absent
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import to_json

UUID = "123e4567-e89b-12d3-a456-426614174000"
RANGES = {
    "int64": (-(2**63), 2**63 - 1),
    "uint64": (0, 2**64 - 1),
    "timestamp_ms": (0, 2**64 - 1),
    "duration_ms": (0, 2**64 - 1),
    "int256": (-(2**255), 2**255 - 1),
    "uint256": (0, 2**256 - 1),
}


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("string", 7, "7"),
        ("string", True, "true"),
        ("string", 2.0, "2"),
        ("string", 1500000.25, "1500000.25"),
        ("bool", "false", False),
        ("bool", 2, True),
        ("bool", 0.0, False),
        ("int64", 7.0, 7),
        ("int64", "-7", -7),
        ("uint64", 2**53 + 1, 2**53 + 1),
        ("uint256", 2**256 - 1, str(2**256 - 1)),
        ("uint256", 1e21, "1" + "0" * 21),
        ("int256", "-42", "-42"),
        ("double", "214.01", 214.01),
        ("decimal", "+01.500", "+01.500"),
        ("decimal", 0, "0"),
        ("uuid", UUID, UUID),
        ("address", "0x" + "aB" * 20, "0x" + "aB" * 20),
        ("bytes", "0x", "0x"),
        ("bytes32", "0x" + "00" * 32, "0x" + "00" * 32),
    ],
)
def test_accepted(kind, value, expected):
    result = to_json(cast(value, kind))
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("string", [1]),
        ("bool", "yes"),
        ("int64", 7.5),
        ("int64", True),
        ("int64", "1_000"),
        ("int64", "7\n"),
        ("uint256", float(2**53 + 2)),
        ("double", "NaN"),
        ("double", "1e999"),
        ("decimal", "1,5"),
        ("uuid", UUID.replace("-", "")),
        ("address", "0x123"),
        ("bytes", "0x123"),
        ("bytes32", "0x00"),
    ],
)
def test_refused(kind, value):
    with pytest.raises(EvaluationError, match=f"to {kind}"):
        cast(value, kind)


@pytest.mark.parametrize("kind", RANGES)
@given(data=st.data())
def test_integers_are_exact_inside_their_range_and_refused_outside(kind, data):
    low, high = RANGES[kind]
    value = data.draw(st.integers(low, high) | st.sampled_from([low, high]))
    assert int(to_json(cast(value, kind))) == int(to_json(cast(str(value), kind))) == value
    for outside in (low - 1, high + 1):
        with pytest.raises(EvaluationError, match="overflows"):
            cast(outside, kind)


@given(
    st.sampled_from(get_args(XrcType)),
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.lists(st.none())),
)
def test_what_a_cast_gives_survives_a_trip_through_json(kind, value):
    try:
        first = to_json(cast(value, kind))
    except EvaluationError:
        return
    assert to_json(cast(first, kind)) == first


def test_empty_values_are_absent_but_zero_and_false_are_not():
    assert [is_absent(v) for v in (None, "", [], {}, 0, False)] == [True] * 4 + [False] * 2

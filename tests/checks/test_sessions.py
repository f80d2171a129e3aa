import pytest
from pydantic import ValidationError

from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.checks.sessions import judge_session
from xgr_suite.checks.verdicts import worst


def step(number, step_id, status, valid, updated, **rest):
    fields = {"input": {"n": number}, "apiSaves": {"a": 1}, "contractSaves": {"r": "42"}}
    fields |= {"pid": f"1:{number}", "stepId": step_id, "status": status, "valid": valid}
    fields |= {"updated": updated, "reason": "", "output": None, "txHash": None, "gas": 10}
    return StepRecord.model_validate(fields | rest)


STEPS = [
    step(1, "A", "done", True, 0),
    step(2, "J", "done", True, 6),
    step(3, "A", "done", False, 2),
    step(4, "Killed", "aborted", None, 2),
    step(5, "Sealed", "done", True, 4, unreadable="it is encrypted"),
]


def status_of(expect, steps=STEPS):
    session = SessionRecord(name="s", plan="p", graph="", owner="", session_id="1", steps=steps)
    return worst(
        c.status for c in judge_session(SessionExpectation.model_validate(expect), session)
    )


def equals(field, value):
    return [{"field": field, "value": value}]


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ({"stepId": "A", "valid": True, "status": "done"}, "passed"),
        ({"stepId": "A", "occurrence": 2, "valid": False, "status": ""}, "passed"),
        ({"stepId": "A", "occurrence": 2, "valid": True}, "failed"),
        ({"stepId": "A", "occurrence": 3}, "failed"),
        ({"stepId": "A", "occurrence": 3, "exist": False}, "passed"),
        ({"stepId": "Killed", "exist": False}, "failed"),
        ({"stepId": "Killed", "valid": None, "status": "aborted"}, "passed"),
        ({"stepId": "Killed", "valid": False}, "failed"),
        ({"stepId": "Killed", "inputAssertions": [{"field": "x", "op": "missing"}]}, "failed"),
        ({"stepId": "A", "occurrence": 2, "inputAssertions": equals("n", 3)}, "passed"),
        ({"stepId": "A", "inputAssertions": equals("n", 3)}, "failed"),
        ({"stepId": "A", "apiAssertions": equals("a", 1)}, "passed"),
        ({"stepId": "A", "apiAssertions": equals("r", 42)}, "failed"),
        ({"stepId": "A", "contractReadAssertions": equals("r", 42)}, "passed"),
        ({"stepId": "A", "outputAssertions": equals("x", 1)}, "pending"),
        ({"stepId": "Sealed", "valid": True}, "passed"),
        ({"stepId": "Sealed", "inputAssertions": equals("n", 5)}, "pending"),
        ({"stepId": "A", "reverts": True}, "failed"),
        ({"mode": "anyOf", "alternatives": [{"stepId": "X"}, {"stepId": "A"}]}, "passed"),
        ({"mode": "anyOf", "alternatives": [{"stepId": "X"}, {"stepId": "Y"}]}, "failed"),
        ({"mode": "allOf", "alternatives": [{"stepId": "X"}, {"stepId": "A"}]}, "failed"),
    ],
)
def test_timeline(entry, status):
    assert status_of({"timeline": [entry]}) == status


@pytest.mark.parametrize(
    ("expect", "status"),
    [
        ({"finalStep": "J", "finalStatuses": ["aborted", "done"]}, "passed"),
        ({"finalStep": "Sealed"}, "failed"),
        ({"finalStatuses": ["waiting"]}, "failed"),
        ({"finalStep": "", "finalStatuses": ["any"]}, "pending"),
        ({"order": ["A", "A", "Sealed", "J"]}, "passed"),
        ({"order": ["J", "Sealed"]}, "failed"),
        ({"order": ["A", "Killed"]}, "failed"),
        ({"counts": equals("A", 2) + equals("X", 0)}, "passed"),
        ({"counts": equals("A", 1)}, "failed"),
        ({"gasAssertions": [{"op": "lte", "value": 40}]}, "passed"),
        ({"gasAssertions": [{"op": "lte", "value": 39}]}, "failed"),
    ],
)
def test_whole_session(expect, status):
    assert status_of(expect) == status


def test_a_starved_join_is_the_final_step_though_its_producer_ended_in_the_same_second():
    steps = [step(1, "J", "aborted", None, 2, joinFromGroupId="g"), step(2, "P", "done", False, 2)]
    assert status_of({"finalStep": "J", "finalStatuses": ["aborted"]}, steps) == "passed"


def test_a_misspelt_key_cannot_drop_a_check_but_a_foreign_one_is_kept_out_of_the_way():
    with pytest.raises(ValidationError, match="Did you mean 'exist'"):
        status_of({"timeline": [{"stepId": "A", "exists": False}]})
    assert status_of({"timeline": [{"stepId": "A", "comment": "x"}]}) == "passed"

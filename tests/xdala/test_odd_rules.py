"""No rule, however odd, ends in anything but an outcome or a hard error that gives its reason."""

import json
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import odd_rules
from support.paper import Paper, why
from xgr_suite.authoring.validation.rules import rule_findings
from xgr_suite.formats.documents import Place
from xgr_suite.xdala.reasons import reasons_of
from xgr_suite.xdala.world import HttpReply


class Answering(Paper):
    def read(self, to, data, rpc=""):
        is_known = to in self.contracts
        return super().read(to, data) if is_known else (32).to_bytes(32) + bytes(96)


def spelled(data):
    return json.dumps(data).replace(": Infinity", ": 1e999")


@settings(max_examples=1200)
@given(st.integers(0, 2**32))
def test_a_generated_rule_never_makes_us_fail(seed):
    rule, payload, answer = odd_rules.case(Random(seed))
    paper = Answering({"api": HttpReply(200, spelled(answer).encode())})
    process = paper.step(spelled(rule), payload)
    assert process.trace.gaps == []
    assert process.status == "done" or why(process).startswith("hard error: ")
    assert reasons_of(process, 0).model_dump_json()
    assert all(found.message for found in rule_findings(rule, Place(Path("rule.json"), rule)))


WRAP = ".map(a," + "[" * 20 + "a " + "]" * 20 + ")"
BOUNDLESS = {
    "name": "c",
    "urlTemplate": "x/api",
    "extractMap": {"x": {"value": "resp.no", "default": float("inf")}},
}


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"rules": ["'C:\\Übersicht' != ''"]}, "is not valid CEL"),
        ({"rules": ["'recursion' +"]}, "is not valid CEL"),
        (
            {"rules": ["timestamp('9999-12-31T23:59:59Z').getDate('Europe/Berlin') > 0"]},
            "outside the years",
        ),
        ({"rules": ["[1]" + WRAP + ".map(a,a)" * 29]}, "nests too deeply"),
        ({"onValid": {"payload": {"x": "[1]" + WRAP * 13}}}, "deeper than 128 levels"),
        ({"apiCalls": [BOUNDLESS]}, "JSON cannot hold"),
    ],
)
def test_what_cannot_be_computed_is_a_hard_error(rule, reason):
    cause = why(Paper({"api": {}}).step(spelled(rule)))
    assert cause.startswith("hard error: ") and reason in cause

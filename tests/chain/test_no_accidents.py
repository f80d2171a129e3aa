"""A check on the chain cannot hold by accident."""

import json
from pathlib import Path

import pytest

from support.examples import copy_examples, process, then
from support.project import REPOSITORY

TRANSFER = "Transfer(address indexed from, address indexed to, uint256 value)"
EXPECT, UNPAID = {"expect": "invoice"}, {"balance": "supplier", "token": "usd", "change": 0}


def invoice(project, *steps, amount=100, **rest):
    registry = {
        "source": str(REPOSITORY / "contracts/examples/SupplierRegistry.sol"),
        "args": ["$supplier", 5000],
    }
    payload = {"invoiceId": "INV-1", "supplier": "$supplier", "amountEur": amount}
    copy_examples(project)
    return project.scenario(
        {
            "actors": ["buyer", "supplier"],
            "contracts": {"suppliers": registry, "usd": {"erc20": {"balances": {"buyer": 10**12}}}},
            "bundles": {"invoice": "bundles/invoice_payment.json"},
            "mocks": {"GET /rates": {"body": {"rates": {"USD": 1.08}}}},
            "steps": [{"start": "invoice", "payload": payload}, *steps],
            **rest,
        }
    )


def output(**conditions):
    return {"expect": "invoice", "steps": {"pay": {"output": conditions}}}


@pytest.mark.parametrize(
    ("steps", "status", "words"),
    [
        ([UNPAID, EXPECT], "error", "before invoice has run"),
        ([{"advance": "0s"}, UNPAID], "error", "before invoice has run"),
        ([EXPECT, UNPAID], "failed", "change in"),
        ([EXPECT, {"request": "POST /refund", "count": 0}], "passed", ""),
        (
            [EXPECT, {"request": "GET /rates", "query": {"base": ["EUR", "GBP"]}, "count": 0}],
            "pending",
            "",
        ),
        ([EXPECT, {"request": "GET /rate", "count": 0}], "error", "no rule calls GET /rate"),
        (
            [EXPECT, {"request": "GET /rates", "query": {"invoic": 1}, "count": 0}],
            "error",
            "invoic",
        ),
        ([EXPECT, {"request": "GET /rates", "query": {"invoice": 1}, "count": 0}], "passed", ""),
        (
            [EXPECT, {"event": TRANSFER.replace("sf", "s"), "from": "usd", "count": 0}],
            "failed",
            "no such event",
        ),
        (
            [EXPECT, {"event": TRANSFER, "from": "usd", "args": {"value": 1}, "count": 0}],
            "passed",
            "",
        ),
        ([output(referance={"missing": True})], "pending", "Did you mean 'reference'"),
        ([output(debug={"missing": True})], "passed", ""),
        ([output(reference={"regex": "/^paid-/"})], "passed", ""),
        (
            [{"expect": "invoice", "steps": {"reject": {"exists": False, "valid": True}}}],
            "error",
            "absent",
        ),
    ],
)
def test_a_step_that_could_not_fail_does_not_pass(project, steps, status, words):
    result = invoice(project, *steps)
    assert (result.status, words in result.model_dump_json()) == (status, True)


@pytest.mark.parametrize(
    ("never", "status"),
    [
        (output(reference={"regex": "/^paid-/"}), "failed"),
        (output(reference="other"), "passed"),
        (output(referance="paid-INV-1"), "error"),
        ({"request": "POST /rates"}, "error"),
        ({"read": "usd", "call": "totalSuply()(uint256)", "is": {"gt": 0}}, "pending"),
    ],
)
def test_a_never_is_kept_only_by_what_was_seen(project, never, status):
    assert invoice(project, invariants=[{"never": [never]}]).status == status


@pytest.mark.parametrize(
    ("steps", "rest", "status"),
    [
        ({"pay": "absent"}, {}, "failed"),
        ({"check_supplier": "aborted"}, {}, "passed"),
        ({"pay": "absent"}, {"intended": {"hard-error": ["check_supplier"]}}, "passed"),
    ],
)
def test_a_hard_error_must_be_expected(project, steps, rest, status):
    assert invoice(project, EXPECT | {"steps": steps}, amount="1250,50", **rest).status == status


def test_the_order_of_keys_does_not_choose_the_start(project):
    copy_examples(project)
    for bundle in Path("bundles").glob("*.json"):
        bundle.write_text(json.dumps(json.loads(bundle.read_text()), sort_keys=True))
    assert {result.status for result in project.run(*Path("scenarios").glob("*.yaml"))} == {
        "passed"
    }


@pytest.mark.parametrize(
    ("structure", "start"),
    [
        ({"b": {}, "a": then("b", otherwise=["a"])}, "a"),
        ({"a": then("c"), "b": then("c"), "c": {}}, "a or b"),
        ({"a": then("b"), "b": then(otherwise=["a"]), "c": {}}, "a or b or c"),
    ],
)
def test_a_graph_with_several_entries_asks_for_one(project, structure, start):
    result = project.scenario(process(structure, {}, {}, {"expect": "p", "final": "b"}))
    if " or " in start:
        assert result.error.message.endswith(f"could start at {start}")
    else:
        assert (result.status, result.sessions[0].steps[0].step_id) == ("passed", start)

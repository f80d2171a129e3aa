"""Mistakes planted in the example processes, away from the path of the scenario explored."""

import shutil

import pytest

from support.examples import copy_examples, edit_bundle
from support.project import REPOSITORY
from xgr_suite import api


def no_upper_limit(items, _):
    items["Submit"]["rules"].pop()


def a_magic_amount(items, _):
    items["Submit"]["onValid"]["payload"]["share"] = "1000 / ([amount] == 73519 ? 0 : 1)"


def paid_again_when_woken_again(items, _):
    items["expense_approval"]["structure"]["reimburse"]["onValid"] = {"spawns": ["await_decision"]}
    items["Reimburse"]["onValid"]["waitSec"] = 3600


def a_wrong_type_on_the_timeout_path(items, _):
    items["AwaitDecision"]["onInvalid"]["payload"]["employee"] = "nobody"


def a_back_door_for_one_invoice(items, _):
    amount = items["Pay"]["onValid"]["execution"]["args"][1]
    amount["value"] = "[invoiceId] == 'X9' ? [amountUsd] * 2 : [amountUsd]"


def the_limit_is_not_enforced(items, _):
    items["CheckSupplier"]["rules"][1] = "[amountEur] <= 1000000.0"


def a_default_of_the_wrong_type(items, _):
    items["Convert"]["apiCalls"][0]["extractMap"]["rate"]["default"] = "unknown"


def one_too_many_is_reserved(items, _):
    items["Reserve"]["rules"][1] = "[quantity] - 1 <= [stock]"
    items["Reserve"]["onValid"]["payload"]["left"] = "uint64([stock] - [quantity])"


def the_refusal_comes_from_a_rule_that_is_not_allowed(items, warehouse):
    refusal = items["Reserve"].pop("onInvalid")
    items["warehouse"]["structure"]["reserve"]["onInvalid"] = {"spawns": ["decline"]}
    items["warehouse"]["structure"]["decline"] = {"rule": "Decline"}
    warehouse.append({"id": "Decline", "payload": items["Reserve"]["payload"], "onValid": refusal})


def a_source_is_taken_to_have_answered(items, _):
    items["Publish"]["rules"].insert(0, "int([priceAlpha]) / int([priceBeta] + 0.99) >= 0")


EXPENSE = ("expense_approval", "expense_is_approved")
INVOICE = ("invoice_payment", "invoice_is_paid")
ORDER = ("order_and_warehouse", "order_reserves_stock")
PRICE = ("price_oracle", "price_needs_two_sources")
UNDECIDED = ("expense_approval", "expense_times_out")
STARTS = "it starts with"
PLANTED = [
    (no_upper_limit, EXPENSE, "hard-error", "reimburse", f"{STARTS} amount = {10**24}"),
    (a_magic_amount, EXPENSE, "hard-error", "submit", f"{STARTS} amount = 73519"),
    (
        paid_again_when_woken_again,
        UNDECIDED,
        "repeated-effect",
        "reimburse",
        "await_decision is woken with approved = true; the wake-up of await_decision comes twice",
    ),
    (
        a_wrong_type_on_the_timeout_path,
        EXPENSE,
        "hard-error",
        "escalate",
        "await_decision is woken with approved = false",
    ),
    (a_back_door_for_one_invoice, INVOICE, "broken-invariant", "", f'{STARTS} invoiceId = "X9"'),
    (the_limit_is_not_enforced, INVOICE, "reverted-call", "pay", f"{STARTS} amountEur = 10000.0"),
    (
        a_default_of_the_wrong_type,
        INVOICE,
        "hard-error",
        "convert",
        "API call fx answers with no rates.USD",
    ),
    (one_too_many_is_reserved, ORDER, "hard-error", "reserve", "order starts with quantity = 11"),
    (
        the_refusal_comes_from_a_rule_that_is_not_allowed,
        ORDER,
        "denied-wake-up",
        "await_stock",
        "order starts with quantity = 11",
    ),
    (
        a_source_is_taken_to_have_answered,
        PRICE,
        "hard-error",
        "publish",
        "API call beta answers with price = 0.0",
    ),
]


@pytest.mark.parametrize(
    ("plant", "example", "kind", "step", "change"), PLANTED, ids=[p[0].__name__ for p in PLANTED]
)
def test_it_is_found_shrunk_and_replayed(project, monkeypatch, plant, example, kind, step, change):
    bundle, scenario = example
    copy_examples(project)
    edit_bundle(project, bundle, plant)
    path = f"scenarios/{scenario}.yaml"
    assert project.run(path)[0].status == "passed"

    report = api.explore(path, save="found")

    [fault] = [f for f in report.faults if (f.kind, f.step) == (kind, step)]
    assert "; ".join(fault.changes) == change
    elsewhere = project.folder / "elsewhere"
    elsewhere.mkdir()
    shutil.copy(fault.saved, elsewhere / "fault.yaml")
    for folder in ("bundles", "scenarios", "contracts"):
        shutil.rmtree(folder)
    monkeypatch.chdir(elsewhere)
    [replayed] = project.run("fault.yaml")
    [check] = [check for check in replayed.checks if check.status == "failed"]
    assert fault.detail in check.reason


def test_the_examples_as_they_are_have_no_fault(project):
    report = api.explore(REPOSITORY / "scenarios", REPOSITORY / "bundles")
    assert report.faults == []
    assert report.branches_reached == report.branches
    assert not any(search.is_cut_short for search in report.searches)


def test_a_rejected_customer_cannot_wake_the_kyc_order(project, corpus):
    report = api.explore(corpus / "kyc_scenario.json", save="found")
    [fault] = report.faults
    assert (fault.kind, fault.step) == ("denied-wake-up", "wait_for_kyc_result")
    assert "the rule NotifyOrderKycInvalid" in fault.detail
    assert [result.status for result in project.run(fault.saved)] == ["failed"]

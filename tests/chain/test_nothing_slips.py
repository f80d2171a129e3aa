"""What a chain test says is read, and is held to evidence that could have failed it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import exports
from support.examples import copy_examples, inputs, process, then
from support.project import REPOSITORY, one_step
from xgr_suite.api import Devnet, XgrSuiteError
from xgr_suite.checks.operators import holds
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.documents import read_document
from xgr_suite.settings import load_settings

TRANSFER = "Transfer(address indexed from, address indexed to, uint256 value)"
EXPECT, KEY = {"expect": "invoice"}, "0x" + "4c" * 32
RATES = {"body": {"rates": {"USD": 1.08}}}


def example(name, *steps, **rest):
    """An example's start, followed by other steps."""
    text = json.dumps(read_document(REPOSITORY / "scenarios" / f"{name}.yaml").data)
    data = json.loads(text.replace("../", f"{REPOSITORY.as_posix()}/"))
    return data | {"invariants": [], "steps": [data["steps"][0], *steps]} | rest


def invoice(*steps, **rest):
    return example("invoice_is_paid", *steps, **rest)


def expense(*steps):
    return example("expense_is_approved", *steps)


def steps(**checks):
    return EXPECT | {"steps": checks}


def events(declaration=TRANSFER, **args):
    return {"event": declaration, "from": "usd", "args": args, "count": 0}


def refusal(project, document, name="test.yaml"):
    [case] = load_cases([project.write(name, document)], load_settings())
    return str(getattr(case, "error", ""))


def outcomes(project, *documents):
    """Each one's result, from one chain."""
    paths = [project.write(f"t{n}.yaml", document) for n, document in enumerate(documents)]
    return sorted(project.run(*paths), key=lambda result: paths.index(Path(result.file)))


def wake(**payload):
    return {"wake": "expense", "at": "await_decision", "by": "manager", "payload": payload}


REFUSED = [
    (invoice(EXPECT | {"final": None}), "`final` is blank"),
    (invoice(EXPECT | {"final": "$end"}, cases=[{"end": None}]), "`final` is blank"),
    (invoice(steps(pay={"valid": None})), "`valid` is blank"),
    (invoice(EXPECT | {"anyOf": [[{"pay": {"status": None}}]]}), "`status` is blank"),
    (invoice(EXPECT, {"balance": "supplier", "token": "", "change": 0}), "`token` is blank"),
    (expense(wake() | {"refused": None}), "`refused` is blank"),
    (invoice(invariants=[{"never": [steps(pay={"reverts": None})]}]), "`reverts` is blank"),
    (
        invoice(steps(**{"$a": "invalid", "$b": "valid"}), cases=[{"a": "pay", "b": "pay"}]),
        "two keys here come to 'pay'",
    ),
    (invoice(EXPECT, mocks={"GET /rates": RATES, "/rates": RATES}), "the same route"),
    (invoice(EXPECT, {"request": "GET fx.exmple/rates", "count": 0}), "'GET fx.example/rates'"),
    (invoice(EXPECT, {"request": "GET x.example/rates", "count": 0}), "no rule calls"),
    (invoice(EXPECT, events(to="supplier")), "Write $NAME"),
    (invoice(steps(pay={"input": {"supplier": {"ne": "supplier"}}})), "is an address"),
    (invoice(steps(convert={"output": {"supplier": {"notContains": "buyer"}}})), "is an address"),
    (invoice(EXPECT, {"balance": "supplier", "change": {"ne": "1,350"}}), "whole number"),
    (invoice(EXPECT, {"balance": "supplier", "is": {"ne": 1350.54}}), "whole number"),
    (invoice(EXPECT | {"count": {"pay": {"ne": "one"}}}), "whole number"),
    (invoice(invariants=[{"never": [steps(convert={"api": {"rate": "1 USD"}})]}]), "a number"),
    (invoice(steps(convert={"read": {"rate": {"missing": True}}})), "among its API values"),
    (invoice(EXPECT, mocks={"GET fx.exmple/rates": RATES}), "'GET fx.example/rates'"),
    (invoice(EXPECT, mocks={"GET /rate": RATES}), "'GET /rates'"),
    (invoice(EXPECT, mocks={"POST /rates": RATES}), "'GET /rates'"),
    (invoice(EXPECT, mocks={"GET /rates": RATES | {"text": "x"}}), "not both"),
    (expense(wake(aproved=True)), "Did you mean 'approved'"),
    (invoice({"start": "invoice", "as": "b", "payload": {"amountEUR": 1}}), "mean 'amountEur'"),
    (
        invoice(steps(pay={"output": {"reference": {"ne": "paid-$n"}}}), cases=[{"n": 1}]),
        "Write ${n}, or $$n",
    ),
    (invoice(EXPECT | {"final": "$replyy"}, cases=[{"reply": "pay"}]), "unknown name $replyy"),
]


@pytest.mark.parametrize(("document", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_a_slip_is_refused_on_loading(project, document, words):
    assert words in refusal(project, document)


@pytest.mark.parametrize(
    "document",
    [
        expense(wake(approved=None) | {"refused": "$no"}) | {"cases": [{"no": None}]},
        expense(wake(approved=True, aproved=True, comment="fine")),
        invoice(steps(pay={"output": {"supplier": {"missing": True}}})),
        invoice(steps(pay={"output": {"reference": {"ne": "$$usd $5 $other"}}})),
        invoice(EXPECT, events(to="$buyer"), {"request": "GET fx.example/rates", "count": 0}),
    ],
)
def test_what_is_unambiguous_loads(project, document):
    assert refusal(project, document) == ""


@pytest.mark.parametrize(
    "document",
    [
        invoice(EXPECT, actors=["buyer", "supplier", KEY]),
        expense(wake() | {"by": KEY}),
        invoice(EXPECT, {"balance": KEY, "is": 0}),
        exports.plans(exports.plan(execution={"ownerAlias": KEY})),
    ],
)
def test_a_key_that_is_pasted_as_an_alias_is_not_repeated(project, document):
    said = refusal(project, document)
    assert "private key" in said
    assert KEY[2:10] not in said


START = {"type": "startSession", "bundleKey": "p", "saveAs": "s"}
ASSERT = {"type": "assertSession", "session": "s", "expect": {}}
WAIT = {"type": "waitForStep", "session": "s", "stepId": "A1"}
FINAL = {"finalStep": "A1"}


def exported(*later, start=START, **plan):
    return exports.scenario([start, *later], p=exports.plan(**plan))


def timeline(**entry):
    return {"timeline": [entry]}


@pytest.mark.parametrize(
    ("document", "key"),
    [
        (exported(expectations=timeline(alternatives=[{"stepId": "A1"}], valid=False)), "valid"),
        (exported(ASSERT | FINAL), "finalStep"),
        (exported(**FINAL), "finalStep"),
        (exported(ASSERT | {"expectations": FINAL}), "expectations"),
        (exported() | {"expectations": FINAL}, "expectations"),
        (exported(start=START | {"expect": FINAL}), "expect"),
        (exported(WAIT | {"valid": False}), "valid"),
        (exported(WAIT | {"ocurrence": 2}), "ocurrence"),
        (
            exported(
                expectations=timeline(
                    stepId="A1", inputAssertions=[{"field": "n", "operator": "ne", "value": 1}]
                )
            ),
            "operator",
        ),
    ],
)
def test_an_export_holds_no_check_that_nothing_reads(project, document, key):
    assert repr(key) in refusal(project, document, "export.json")


def test_invariants_see_every_process_of_a_step(project):
    charge = {
        "payload": inputs(n="int64", price="int64"),
        "rules": ["[n] > 1"],
        "onInvalid": {"payload": {"n": "[n] + 1", "price": "[price]"}},
    }

    def on(**look):
        return [{"expect": "p", **look}]

    def price(value):
        return on(steps={"charge": {"input": {"price": value}}})

    verdicts = [
        ({"never": ["charge"]}, "failed"),
        ({"never": on(steps={"charge#1": "valid"})}, "passed"),
        ({"never": on(steps={"charge": {"valid": True, "input": {"n": 1}}})}, "passed"),
        ({"if": ["charge"], "then": on(steps={"ship": "absent"})}, "failed"),
        ({"always": on(steps={"charge": "invalid"})}, "failed"),
        ({"always": on(steps={"charge": "done"})}, "passed"),
        ({"never": on(order=["charge", "ship"])}, "failed"),
        ({"never": on(order=["ship", "charge"])}, "passed"),
        ({"always": price("$charge.price")}, "passed"),
        ({"always": price("$charge.n")}, "pending"),
        ({"never": price("$charge.n")}, "pending"),
    ]
    invariants = [entry | {"name": f"i{n}"} for n, (entry, _) in enumerate(verdicts)]
    graph = {"open": then("charge"), "charge": then("ship", otherwise=["charge"]), "ship": {}}
    rules = {"open": {"onValid": {"payload": {"n": 1, "price": 1}}}, "charge": charge}
    scenario = process(graph, rules, invariants=invariants)
    checks = project.scenario(scenario).checks
    assert [check.status for check in checks] == [status for _, status in verdicts]


def test_a_run_passes_nothing_by_accident(project):
    def send(call, *args):
        return {"send": "usd", "call": call, "args": args, "by": "supplier", "reverts": True}

    def unfunded(*alternatives):
        document = invoice(EXPECT | {"anyOf": [list(alternatives)]})
        document["contracts"]["usd"] = "erc20"
        return document

    waits = {"wait": "expense", "for": "await_decision", "status": "waiting"}
    unpaid, paid = {"balance": "employee", "change": 0}, steps(pay="valid")
    misindexed = "Transfer(address indexed from, address to, uint256 indexed value)"
    amount = {"amountUsd": {"ne": "1350.54 USD"}}
    absent = timeline(stepId="A1", occurrence=2, exist=False, valid=True)
    table = [
        (expense(waits, wake(approved=True), waits, unpaid), "pending", "had yet to run"),
        (expense(waits, unpaid), "passed", ""),
        (invoice(EXPECT, events(misindexed, to="$supplier")), "error", f"Write {TRANSFER}"),
        (invoice(send("transfr(address,uint256)", "$buyer", 1)), "error", "mean transfer("),
        (invoice(send("transfer(address,uint256)", "$buyer", 1)), "passed", ""),
        (invoice(send("selfDestruct()")), "passed", "always reverts"),
        (
            invoice(EXPECT, {"request": "GET /rates", "query": {"invoce": {"missing": True}}}),
            "pending",
            "Did you mean 'invoice'",
        ),
        (invoice(steps(convert={"output": amount})), "pending", "is a number"),
        (invoice(steps(pay="invalid", **{"pay#1": "valid"})), "failed", ""),
        (unfunded({"convert": "valid"}, {"pay": "invalid"}), "failed", "inner call"),
        (unfunded({"convert": "invalid"}, {"pay": "invalid"}), "passed", ""),
        (invoice(paid, mocks={"GET /rates": RATES, "GET /old": RATES}), "passed", "GET /old"),
        (exported(WAIT, ASSERT, expectations=timeline(stepId="A1", valid=False)), "failed", ""),
        (exported(expectations=absent), "passed", "other checks are not used"),
    ]
    results = outcomes(project, *(document for document, _, _ in table))
    assert [
        (result.status, words in result.model_dump_json())
        for result, (_, _, words) in zip(results, table, strict=True)
    ] == [(status, True) for _, status, _ in table]


@pytest.mark.parametrize(
    ("actual", "expected", "kind", "is_equal"),
    [(7, "007", "", False), ("007", 7, "", False), (7, "7", "", True), (7, "007", "int64", True)],
)
def test_leading_zeros_make_a_code(actual, expected, kind, is_equal):
    assert holds("eq", actual, expected, kind) is is_equal


def test_a_devnet_refuses_a_step_that_the_graph_lacks(project):
    copy_examples(project)
    with Devnet() as devnet:
        devnet.deploy("bundles/expense_approval.json")
        payload = {"employee": devnet.address("employee"), "amount": 1}
        session = devnet.start("expense_approval", payload)
        assert devnet.wake(session, "escalate", by="owner") == 0
        with pytest.raises(XgrSuiteError, match="Did you mean 'await_decision'"):
            devnet.wake(session, "await_decison", by="owner")
        with pytest.raises(XgrSuiteError, match="private key"):
            devnet.address(KEY)


def test_pytest_names_the_agent_suites_that_it_leaves_out(project):
    project.write("scenarios/a.yaml", one_step({}))
    project.write("scenarios/desk.yaml", {"conversations": [{"input": "Hi", "contains": "Hello"}]})
    project.write("scenarios/rows.csv", "input,expected\nHi,Hello\n")
    project.write("scenarios/prices.csv", "item,price\nnail,2\n")
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "scenarios"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "xgr-suite run scenarios/desk.yaml" in said
    assert "xgr-suite run scenarios/rows.csv" in said
    assert "prices.csv" not in said

"""A check is compared with what it means, and not with a hash, a pattern or half of a run."""

import pytest

from support.examples import inputs, process, then
from xgr_suite import api

BOOK = """
pragma solidity ^0.8.20;
contract Book {
  event Booked(string indexed id, bytes indexed raw, bytes32 tag);
  function book(string calldata id) external { emit Booked(id, hex"ab12", "ab"); }
  function pair() external pure returns (int8, uint256) { return (-1, 100); }
  function all() external pure returns (uint256[2] memory) { return [uint256(100), 200]; }
  function shut() external pure { revert("not now"); }
}
"""
POST = {
    "name": "mail",
    "method": "POST",
    "urlTemplate": "https://mail.example/send/[id]?tag=a&tag=b",
    "contentType": "json",
    "bodyTemplate": '{"id": "[id]", "items": [{"sku": "A"}]}',
    "extractMap": {"sent": {"type": "bool", "value": "resp.sent"}},
}
OUTPUT = {"id": "[id]", "tags": ["x", "y"], "customer": {"tier": "gold"}}
RULES = {
    "take": {"payload": inputs(id="string"), "onValid": {"payload": OUTPUT}},
    "check": {"payload": inputs(id="string"), "onValid": {"payload": {"id": "[id]"}}},
    "mail": {"payload": inputs(id="string"), "apiCalls": [POST]},
}
EXPECT, ROUTE = {"expect": "p"}, "POST /send/C-1"
CUT = {"schedule": {"stopAfter": 1}}


def scenario(*steps, **rest):
    book = {"send": "book", "by": "owner", "call": "book(string)", "args": ["C-1"]}
    structure = {"take": then("check"), "check": then("mail"), "mail": {}}
    world = {"contracts": {"book": {"code": BOOK}}, "mocks": {ROUTE: {"body": {"sent": True}}}}
    return process(structure, RULES, {"id": "C-1"}, book, EXPECT, *steps, **world | rest)


def booked(count=1, **args):
    declaration = "Booked(string indexed id, bytes indexed raw, bytes32 tag)"
    return {"event": declaration, "from": "book", "args": args, "count": count}


def output(fields):
    return EXPECT | {"steps": {"take": {"output": fields}}}


def read(call, condition):
    return {"read": "book", "call": call, "is": condition}


def shut(reverts):
    return {"send": "book", "by": "owner", "call": "shut()", "reverts": reverts}


def never(look, **rest):
    return scenario(invariants=[{"never": [look]}], **rest)


VERDICTS = [
    (scenario(shut("Yes")), "passed"),
    (scenario(shut("no")), "failed"),
    (scenario(booked(id="C-1", raw="0xAB12")), "passed"),
    (scenario(booked(id={"ne": "C-2"})), "passed"),
    (scenario(booked(id={"ne": "C-1"})), "failed"),
    (never(booked(id="C-1")), "failed"),
    (scenario(booked(0, id={"startsWith": "C"})), "only the hash"),
    (scenario(booked(0, tag="ab")), "64 hex digits"),
    (scenario(output({"tags": {"notContains": "z", "ne": ["x"]}})), "passed"),
    (scenario(output({"tags": {"notContains": ["x"]}})), "pending"),
    (scenario(output({"id": {"ne": ["C-1", "C-2"]}})), "pending"),
    (scenario(output({"id": {"notContains": ["C-1"]}})), "pending"),
    (scenario(output({"Id": {"missing": True}})), "pending"),
    (never(output({"customer.tier": "iron"})), "passed"),
    (never(output({"customer.level": "gold"})), "has no output"),
    (scenario(read("pair()(int256,uint256)", [-1, 100])), "passed"),
    (scenario(read("pair()(int8,uint256)", {"ne": 100})), "pending"),
    (scenario(read("pair()(uint256)", {"gte": 0})), "other return types"),
    (scenario(read("all()(uint256[2])", {"notContains": [100]})), "pending"),
    (scenario({"request": "POST /send/*", "query": {"tag": "a"}}), "passed"),
    (scenario({"request": "POST /send/{id}", "count": 0}), "failed"),
    (scenario({"request": "POST /send/D-*", "count": 0}), "passed"),
    (scenario({"request": "POST /send/", "count": 0}), "no rule calls"),
    (scenario({"request": ROUTE, "query": {"tag": {"ne": "a"}}}), "failed"),
    (never({"request": ROUTE, "body": {"items.0.sku": "B"}}), "passed"),
    (never({"request": ROUTE, "body": {"items.sku": "A"}}), "no rule sends"),
    (never("mail#2"), "passed"),
    (never("mail#1"), "failed"),
    (never("mail", **CUT), "pending"),
    (never("take", **CUT), "failed"),
    (scenario(forbid=["hard-error"], **CUT), "pending"),
    (scenario(EXPECT | {"steps": {"take": "valid", "take#2": "absent"}}, **CUT), "passed"),
    (scenario(EXPECT | {"steps": {"mail": "absent"}}, **CUT), "pending"),
    (scenario(EXPECT | {"count": {"mail": 0}}, **CUT), "pending"),
    (scenario({"request": ROUTE, "count": 0}, **CUT), "pending"),
]


def test_each_check_gets_its_true_verdict(project):
    paths = [project.write(f"t{n:02}.yaml", case) for n, (case, _) in enumerate(VERDICTS)]
    result = api.run(*paths, jobs=1)
    for case, (_, wanted) in zip(result.cases, VERDICTS, strict=True):
        assert wanted in (case.error.message if case.error else case.status), case.file
    assert not result
    assert api.run(paths[0])


def test_a_search_that_could_try_nothing_is_refused(project):
    rules = {"pay": {"payload": inputs(amount="uint256")}}
    assume = {"amount": {"gte": 9, "lte": 5}}
    path = project.write("t.yaml", process({"pay": {}}, rules, {"amount": 1}, assume=assume))
    with pytest.raises(api.XgrSuiteError, match="meets what `assume` says of 'amount'"):
        api.explore(path)
    with pytest.raises(api.XgrSuiteError, match="cannot make 0 runs"):
        api.explore(path, runs=0)


@pytest.mark.parametrize(("checks", "is_caught"), [("exists", False), ("invalid", True)])
def test_a_missing_mock_catches_no_mutant(project, checks, is_caught):
    handing = {"payload": {"id": "C-1"}}
    gate = {"payload": inputs(ok="bool"), "rules": ["[ok] == true"], "onValid": handing}
    structure, expect = {"gate": then("mail"), "mail": {}}, EXPECT | {"steps": {"gate": checks}}
    test = process(structure, RULES | {"gate": gate}, {"ok": False}, expect)
    mutants = api.mutate(project.write("t.yaml", test)).mutants
    assert any(mutant.status == "caught" for mutant in mutants) == is_caught


def test_a_contract_name_is_no_account(project):
    with api.Devnet() as devnet:
        devnet.deploy(project.write("t.yaml", process({"pay": {}}, {})))
        with pytest.raises(api.XgrSuiteError, match="names a contract"):
            devnet.address("p.Typo")

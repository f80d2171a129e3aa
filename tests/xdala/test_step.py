"""One step: what makes it valid, soft-invalid or aborted, and what it sends."""

import pytest

from support.paper import ALICE, TARGET, Paper, outcome, why
from xgr_suite.xdala.world import HttpReply

N = {"payload": {"n": {"type": "int64"}}}
REPLIES = {
    "ok": {"price": "2.5", "n": 3, "list": [1]},
    "down": HttpReply(503),
    "text": HttpReply(200, b"hello"),
    "scalar": 5,
    "huge": HttpReply(200, b'{"n":1}' + b" " * 2**20),
    "long": {"n": 1, "deep": {"list": [0] * 65}},
}
READS = {"pair()(uint256,bool)": [42, True], "of(address)(uint256)": [2**255]}


def api(path, value="resp.n", **extract):
    extracts = {"x": {"type": "int64", "value": value, **extract}}
    return {"apiCalls": [{"name": "c", "urlTemplate": f"http://h/{path}", "extractMap": extracts}]}


def read(function, index="0", args=(), **slot):
    slots = {index: {"key": "x", "type": "int64", **slot}}
    return {"contractReads": [{"to": TARGET, "function": function, "args": args, "saveAs": slots}]}


def pays(value, **execution):
    return {"execution": {"to": TARGET, "value": {"type": "int256", "value": value}, **execution}}


def many(count, value):
    return {f"k{index}": value for index in range(count)}


@pytest.fixture
def paper():
    return Paper(REPLIES, READS)


@pytest.mark.parametrize(
    ("rule", "payload", "expected", "cause"),
    [
        ({}, {}, "valid", ""),
        (N | {"rules": ["[n] == 0"]}, {"n": 0}, "valid", ""),
        (N | {"rules": ["[n] > 5"]}, {"n": 3}, "invalid", "`[n] > 5` is false with n = 3"),
        (N | {"rules": ["1 / 0 > 1"]}, {"N": 1}, "invalid", "[n] is missing (it was given 'N')"),
        (N, {"n": ""}, "invalid", "counts as missing"),
        ({"rules": ["[n] > 0"]}, {"n": 1}, "invalid", "the rule does not declare it"),
        (N, {"n": "many"}, "aborted", 'input [n]: cannot cast "many" to int64'),
        ({"rules": ["1 +"]}, {}, "aborted", "not valid CEL"),
        ({"rules": ["1"]}, {}, "aborted", "not true or false"),
        ({"rules": ["1 / 0 > 1"]}, {}, "aborted", "division by zero"),
        ({"payload": {"n": {"type": "int64", "optional": True}}}, {}, "aborted", "'optional'"),
        ({"onValid": {"waitMs": 5}}, {}, "aborted", "Did you mean 'waitSec'"),
        ("{", {}, "aborted", "not valid JSON"),
        ({"rules": [{"expression": "true", "type": "abortStep"}]}, {}, "aborted", "is true"),
        ({"rules": [{"expression": "[gone]", "type": "abortStep"}]}, {}, "valid", ""),
        (api("ok") | {"rules": ["[x] == 3"]}, {}, "valid", ""),
        (api("ok", "resp.n + 1"), {}, "invalid", "cast one side"),
        (api("ok", "resp.list"), {}, "invalid", "not a scalar"),
        (api("ok", "other.n", default=9) | {"rules": ["[x] == 9"]}, {}, "valid", ""),
        (api("down"), {}, "invalid", "HTTP 503; [x] has no default"),
        (api("down", default=0), {}, "valid", ""),
        (api("text"), {}, "invalid", "not JSON"),
        (api("scalar"), {}, "invalid", "not a JSON object or array"),
        (api("huge"), {}, "invalid", "larger than 1 MB"),
        (api("ok?q=[gone]"), {}, "invalid", "[gone] has no value"),
        (api("down", "resp.", default=0), {}, "aborted", "not valid CEL"),
        (api("long", default=0), {}, "aborted", "ErrListCapExceeded"),
        (read("pair()(int256,bool)") | {"rules": ["[x] == 42"]}, {}, "valid", ""),
        (read("pair()", "1", type="bool") | {"rules": ["[x]"]}, {}, "valid", ""),
        (read("pair()(uint256)", "1"), {}, "invalid", "no return value 1"),
        (read("gone()(uint256)", default=1) | {"rules": ["[x] == 1"]}, {}, "valid", ""),
        (
            read("of(address)(uint256)", args=[{"type": "address", "value": "[from]"}]),
            {},
            "invalid",
            "overflows",
        ),
        (
            read("of(address)", args=[{"type": "address", "expr": "[gone]"}], default=1),
            {},
            "invalid",
            "lacks an argument",
        ),
        (read("pair("), {}, "aborted", "not a function signature"),
        ({"onValid": {"payload": {"a": "[gone]"}}}, {}, "invalid", "onValid.payload.a cannot"),
        ({"onValid": {"payload": {"a": "1 / 0"}}}, {}, "aborted", "onValid.payload.a: division"),
        ({"onValid": pays("[gone]")}, {}, "invalid", "onValid.execution cannot"),
        ({"onValid": pays(-1)}, {}, "aborted", "overflows uint256"),
        ({"onValid": pays(1, to="nowhere")}, {}, "aborted", "not an address"),
        ({"onValid": pays(str(10**31))}, {}, "aborted", "fees and value come to"),
    ],
)
def test_outcome(paper, rule, payload, expected, cause):
    process = paper.step(rule, payload)
    assert outcome(process) == expected, why(process)
    assert cause in why(process)
    assert len(paper.sent) == (expected != "aborted")


@pytest.mark.parametrize(
    ("most", "rule"),
    [
        (64, lambda n: {"payload": many(n, {"type": "bool", "default": True})}),
        (64, lambda n: {"rules": ["true"] * n}),
        (64, lambda n: {"onValid": {"payload": many(n, 1)}}),
        (64, lambda n: {"onValid": {"payload": {"k" * n: 1}}}),
        (
            64,
            lambda n: {
                "apiCalls": [{"name": "c", "urlTemplate": "/ok", "extractMap": many(n, "1")}]
            },
        ),
        (
            64,
            lambda n: {
                "contractReads": [
                    {
                        "to": TARGET,
                        "function": "f()",
                        "saveAs": {i: {"key": f"k{i}", "type": "bool"} for i in range(n)},
                    }
                ]
            },
        ),
        (16, lambda n: {"apiCalls": [{"name": name, "urlTemplate": "/ok"} for name in many(n, 0)]}),
        (16, lambda n: {"contractReads": [{"to": TARGET, "function": "pair()"}] * n}),
        (16, lambda n: {"onValid": {"grants": [{"address": TARGET, "rights": 1}] * n}}),
        (16, lambda n: {"onValid": pays(0, args=[{"type": "bool", "value": True}] * n)}),
        (2048, lambda n: {"apiCalls": [{"name": "c", "urlTemplate": "/ok?".ljust(n, "a")}]}),
        (
            8192,
            lambda n: {"apiCalls": [{"name": "c", "urlTemplate": "/ok", "bodyTemplate": "a" * n}]},
        ),
        (8192, lambda n: {"payload": {"s": {"type": "string", "default": "a" * n}}}),
        (8192, lambda n: {"onValid": {"payload": {"s": "a" * n}}}),
        (1024, lambda n: {"rules": ["true".ljust(n)]}),
        (131072, lambda n: "{}".ljust(n)),
    ],
)
def test_each_limit_admits_its_maximum_and_no_more(paper, most, rule):
    assert paper.step(rule(most)).status == "done"
    assert f"is {most + 1}, the maximum is {most}" in why(paper.step(rule(most + 1)))


def test_branch_entries_see_old_values_and_the_call_sees_new_ones(paper):
    branch = {"payload": {"n": "[n] * 2", "old": "[n]"}} | pays("[n]", gas={"limit": 1})
    process = paper.step(N | {"onValid": branch}, {"n": 4, "undeclared": 1})
    assert process.trace.output == {"n": 8, "old": 4}
    assert (paper.sent[0].call.value, paper.sent[0].payload) == (8, {"n": 4})


def test_on_invalid_drops_what_it_cannot_resolve_and_makes_no_call(paper):
    branch = {"payload": {"a": "[gone]", "b": 1}} | pays(1)
    assert paper.step({"rules": ["false"], "onInvalid": branch}).trace.output == {"b": 1}
    assert paper.sent[0].call.gas_limit == 0


def test_a_reverted_call_turns_the_step_invalid_with_no_second_call(paper):
    paper.revert = '"no"'
    process = paper.step({"onValid": pays(1), "onInvalid": {"payload": {"x": 1}} | pays(2)})
    assert (outcome(process), process.trace.output) == ("invalid", {"x": 1})
    assert [(sent.call.value, sent.extras["valid"]) for sent in paper.sent] == [(1, False)]


def test_calls_see_reads_and_values_are_encoded_only_in_the_url(paper):
    call = {
        "name": "c",
        "method": "POST",
        "urlTemplate": "http://h/ok?q=[q]&x=[x]",
        "bodyTemplate": '{"q":"[q]","id":[__sessionId]}',
        "headers": {"Authorization": "Bearer [__secret]"},
        "extractMap": {
            "cheap": {"type": "bool", "value": "[price] < 3.0"},
            "price": {"type": "double", "expr": "resp.price", "save": False},
        },
    }
    rule = {"payload": {"q": {"type": "string"}}, "apiCalls": [call]} | read("pair()(uint256)")
    paper.step(rule, {"q": "a b&c", "__secret": "s3"})
    [request] = paper.requests
    assert (request.url, request.body) == ("http://h/ok?q=a%20b%26c&x=42", '{"q":"a b&c","id":1}')
    assert request.headers == {"Authorization": "Bearer s3"}
    sent = paper.sent[0]
    assert (sent.api_saves, sent.contract_saves) == ({"cheap": True}, {"x": 42})
    assert sent.extras == {"valid": True, "from": ALICE}


def test_a_missing_input_skips_reads_and_calls(paper):
    assert outcome(paper.step(N | api("ok"))) == "invalid"
    assert paper.requests == []


@pytest.mark.parametrize(
    ("parent", "child", "notes"),
    [
        (N, N, ["inherited-input"]),
        (N | {"onValid": {"payload": {"n": "[n]"}}}, N, []),
        (N, {"payload": {"n": {"type": "int64", "default": 1}}}, []),
        ({}, {"onValid": pays(1)}, ["estimated-gas-limit"]),
        ({}, {"rules": ["1u + 1 > 0"]}, ["lenient-arithmetic"]),
    ],
)
def test_a_run_notes_the_inferences_that_it_leans_on(paper, parent, child, notes):
    steps = {"P": {"rule": parent, "onValid": {"spawns": ["C"]}}, "C": {"rule": child}}
    session = paper.start(steps, {"n": 1})
    paper.run()
    last = session.table.rows[1]
    assert last.valid
    assert [note.inference for note in last.trace.fidelity] == notes

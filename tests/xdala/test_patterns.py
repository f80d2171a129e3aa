from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.paper import Paper, timeline, why
from xgr_suite.formats.documents import read_document
from xgr_suite.xdala.world import HttpReply

PATTERNS = read_document(Path(__file__).with_name("patterns.yaml")).data
TURN = {"payload": {"n": "[n] + 1"}}
COUNTING = {"payload": {"n": {"type": "int64", "default": 0}}, "onValid": TURN, "onInvalid": TURN}
RULES = {
    None: {},
    "fail": {"rules": ["false"]},
    "crash": {"rules": ["1 / 0 > 0"]},
    "abort": {"rules": [{"expression": "true", "type": "abortStep"}]},
    "cancel": {
        "rules": [{"expression": "true", "type": t} for t in ("abortStep", "cancelSession")]
    },
    "slow": {"apiCalls": [{"name": "slow", "urlTemplate": "/slow"}]},
    "wait": {"onValid": {"waitSec": 60}},
    "count": COUNTING | {"rules": ["[n] < 2"]},
    "late": COUNTING | {"rules": ["[n] >= 2"]},
}


def step(short):
    on_valid = {"spawns": short.get("spawns", "").split()}
    if join := dict(short.get("join", {})):
        sources = [source.partition(":") for source in join.pop("from").split()]
        join["from"] = [{"node": node, "when": when} for node, _, when in sources]
        on_valid["join"] = {"joinid": join.pop("to"), **join}
    rule = short.get("rule") or RULES[short.get("does")]
    return {
        "rule": rule,
        "onValid": on_valid,
        "onInvalid": {"spawns": short.get("else", "").split()},
    }


def play(steps):
    paper = Paper({"slow": HttpReply(200, b"{}", elapsed_ms=6000)})
    session = paper.start({name: step(short) for name, short in steps.items()})
    paper.run()
    return session


@pytest.mark.parametrize("name", PATTERNS)
def test_pattern(name):
    assert timeline(play(PATTERNS[name]["steps"])) == PATTERNS[name]["timeline"]


def test_a_starved_join_names_the_producers_that_let_it_down():
    session = play(PATTERNS["two of three with kill, starved"]["steps"])
    assert why(session.table.rows[1]) == (
        "its join can no longer be met: 0 of 2 delivered; P (1:3) was invalid, not valid; "
        "Q (1:4) was invalid, not valid; R has not finished"
    )


def test_deliveries_merge_in_the_order_of_from_and_not_of_arrival():
    def says(**payload):
        return {"rule": {"onValid": {"payload": payload}}}

    start = says(base="S", who="S") | {"spawns": "P Q"}
    start["join"] = {"to": "J", "mode": "all", "from": "Q P"}
    session = play({"S": start, "P": says(who="P"), "Q": says(who="Q", only="Q"), "J": {}})
    assert session.table.rows[1].payload.values == {"base": "S", "who": "P", "only": "Q"}


@given(st.data())
def test_a_join_runs_once_exactly_when_enough_producers_fit(data):
    kinds = st.sampled_from([None, "fail", "crash", "slow"])
    whens = st.sampled_from(["valid", "invalid", "both"])
    producers = data.draw(st.lists(st.tuples(kinds, whens), min_size=1, max_size=6))
    k = data.draw(st.integers(1, len(producers)))
    names = [f"P{index}" for index in range(len(producers))]
    join = {
        "to": "J",
        "mode": {"kofn": k},
        "waitonjoin": data.draw(st.sampled_from(["kill", "drain"])),
        "from": " ".join(
            f"{name}:{when}" for name, (_, when) in zip(names, producers, strict=True)
        ),
    }
    steps = {"S": {"spawns": " ".join(data.draw(st.permutations(names))), "join": join}, "J": {}}
    session = play(
        steps | {n: {"does": does} for n, (does, _) in zip(names, producers, strict=True)}
    )
    fitting = sum(
        does != "crash" and when in ("both", "invalid" if does == "fail" else "valid")
        for does, when in producers
    )
    assert [row.status for row in session.table.by_step["J"]] == [
        "done" if fitting >= k else "aborted"
    ]
    assert not session.table.live

"""Starting, waking and killing: who may, and what it does."""

import pytest

from support.paper import ALICE, BOB, CAROL, Paper, outcome, timeline, why
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.values import ZERO_ADDRESS

GATE = {
    "Arm": {"rule": {"onValid": {"waitSec": 600}}, "onValid": {"spawns": ["Gate"]}},
    "Gate": {"rule": {"payload": {"go": {"type": "bool"}}, "rules": ["[go]"]}},
}
WAKER_RULE = f"0x{4:040x}"  # the gate's two rules and its orchestration are placed first


def parked(allow_list):
    paper = Paper()
    session = paper.start(GATE, {"__wakeUp": allow_list} if allow_list is not None else {})
    paper.run(until=10)
    return paper, session


def wake_from_a_step(paper, by=BOB, output=None, **entry):
    wake_up = {"runner": ALICE, "sessionId": 1, "stepId": "Gate"} | entry
    branch = {"payload": output or {"go": True}, "wakeUps": [wake_up]}
    waker = paper.start({"Waker": {"rule": {"onValid": branch}}}, by=by).table.rows[0]
    paper.run()
    assert waker.valid
    return waker


@pytest.mark.parametrize(
    ("allow_list", "denial"),
    [
        ({"default": {"internal": ["0x" + "BB" * 20]}}, ""),
        ({"default": {"internal": ["*"]}}, ""),
        ({"default": {"internal": {"allow": [ZERO_ADDRESS], "fromXRC137": [WAKER_RULE]}}}, ""),
        (None, "only its owner"),
        ({"steps": {"Arm": {"internal": ["*"]}}}, "no entry for Gate"),
        ({"default": {"rpc": [BOB]}}, "default has no `internal` list"),
        ({"default": {"internal": ["*"]}, "steps": {"Gate": {"rpc": ["*"]}}}, "steps.Gate has no"),
        ({"default": {"internal": [CAROL]}}, f"{BOB} is not in default.internal"),
        ({"default": {"internal": {"allow": ["*"], "fromXRC137": []}}}, "which is empty"),
        ({"default": {"internal": {"allow": ["*"], "fromXRC137": ["*"]}}}, "fromXRC137"),
    ],
)
def test_internal_wake_ups_follow_the_allow_list(allow_list, denial):
    paper, session = parked(allow_list)
    [attempt] = wake_from_a_step(paper).trace.wake_ups_sent
    assert timeline(session)[1] == ("Gate invalid 600" if denial else "Gate valid 4")
    assert denial in attempt.problem


def test_the_entrys_payload_wins_and_meta_keys_are_dropped():
    paper, session = parked(None)
    payload = {"go": True, "__wakeUp": {"default": {"rpc": []}}, "_x": 1}
    wake_from_a_step(paper, by=ALICE, output={"go": False, "kept": 1}, payload=payload)
    assert session.table.rows[1].payload.values == {"go": True, "kept": 1}


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"sessionId": "9"}, "has no session 9"),
        ({"stepId": "Gait"}, "no such step"),
        ({"stepId": "Arm"}, "Arm (1:1) was already done"),
    ],
)
def test_a_wake_up_that_finds_nobody_says_why(entry, problem):
    paper, _ = parked({"default": {"internal": ["*"]}})
    assert problem in wake_from_a_step(paper, **entry).trace.wake_ups_sent[0].problem


def test_an_early_wake_up_is_not_queued():
    paper = Paper()
    session = paper.start(GATE)
    assert "not queued" in paper.engine.wake(ALICE, session.key, "Gate", {"go": True}).problem
    paper.run()
    assert timeline(session)[1] == "Gate invalid 600"


def test_an_rpc_wake_up_is_refused_or_allowed_and_a_wildcard_is_noted():
    paper, session = parked({"default": {"rpc": [CAROL], "internal": [BOB]}})
    with pytest.raises(RefusedError, match=r"not in default\.rpc"):
        paper.engine.wake(BOB, session.key, "Gate", {"go": True})
    assert paper.engine.wake(CAROL, session.key, "Gate", {"go": True}).woken == ["1:2"]
    assert not session.table.rows[1].trace.fidelity
    paper, session = parked({"default": {"rpc": ["*"]}})
    paper.engine.wake(BOB, session.key, "Gate", {})
    assert session.table.rows[1].trace.fidelity[0].inference == "rpc-wildcard"


def test_waking_an_open_join_adds_data_but_keeps_it_waiting():
    paper = Paper()
    edges = {"spawns": ["P"], "join": {"joinid": "Gate", "from": [{"node": "P"}]}}
    session = paper.start(GATE | {"Arm": GATE["Arm"] | {"onValid": edges}, "P": {}})
    paper.run(until=10)
    paper.engine.wake(ALICE, session.key, "Gate", {"go": True})
    paper.run()
    assert timeline(session) == ["Arm valid 0", "Gate valid 602", "P valid 600"]


def test_a_kill_aborts_what_waits_and_leaves_no_timer():
    paper, session = parked(None)
    assert paper.engine.kill(session.key) == 1
    assert (outcome(session.table.rows[1]), paper.engine.next_due()) == ("aborted", None)


@pytest.mark.parametrize(
    ("executors", "refusal"),
    [
        (([BOB], [BOB]), None),
        (([ZERO_ADDRESS], [ZERO_ADDRESS]), None),
        (([], [BOB]), "the orchestration contract"),
        (([BOB], [CAROL]), "the rule of step A"),
    ],
)
def test_authority_is_checked_on_every_contract(executors, refusal):
    paper = Paper()
    if refusal is None:
        assert paper.start({"A": {}}, by=BOB, owner=ALICE, executors=executors).key == (BOB, 1)
        return
    with pytest.raises(RefusedError, match=refusal):
        paper.start({"A": {}}, by=BOB, owner=ALICE, executors=executors)
    assert paper.engine.next_session_id(BOB) == 1


def joined(**join):
    return {"A": {"onValid": {"join": {"joinid": "A", **join}}}}


@pytest.mark.parametrize(
    ("steps", "options", "refusal"),
    [
        ({f"S{n}": {} for n in range(129)}, {}, "is 129, the maximum is 128"),
        ({"A": {"onValid": {"spawns": ["A"] * 33}}}, {}, "is 33, the maximum is 32"),
        (joined(**{"from": [{"node": "A"}] * 33}), {}, "is 33, the maximum is 32"),
        (joined(mode={"kofn": 2}, **{"from": [{"node": "A"}]}), {}, "k must be from 1 to 1"),
        ({"A" * 65: {}}, {}, "is 65, the maximum is 64"),
        ({"A": {"id": "x" * 262144}}, {}, "the maximum is 262144"),
        ({"1st": {}}, {}, "must be a letter"),
        ({"A": {"onValid": {"spawns": ["B"]}}}, {}, "unknown step 'B'"),
        ({"A": {}}, {"session_id": 2}, "is 1, not 2"),
        ({"A": {}}, {"payload": {"__wakeup": {}}}, "must be spelled __wakeUp"),
        ({"A": {}}, {"payload": {"__secret2": "a\nb"}}, "no control characters"),
        ({"A": {}}, {"payload": {"__secret": "a" * 513}}, "1 to 512"),
    ],
)
def test_a_refused_start_creates_nothing(steps, options, refusal):
    paper = Paper()
    with pytest.raises(RefusedError, match=refusal):
        paper.start(steps, **options)
    assert not paper.engine.sessions


def test_session_ids_count_per_owner():
    paper = Paper()
    assert [paper.start({"A": {}}, by=by).key.session_id for by in (ALICE, BOB, ALICE)] == [1, 1, 2]


def test_max_total_gas_aborts_the_step_that_would_exceed_it():
    paper = Paper()
    session = paper.start({"A": {"onValid": {"spawns": ["A"]}}}, max_total_gas=120_000)
    paper.run()
    assert [outcome(row) for row in session.table.rows] == ["valid", "valid", "aborted"]
    assert "maxTotalGas is 120000" in why(session.table.rows[2])

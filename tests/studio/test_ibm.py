import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.agents import chat_server, command, ruling, run, suite, tool_call
from xgr_suite.formats.documents import read_document

# IBM's `agentops.utils` imports pandas on entry, which its model has no use for, so that one file
# is passed over. A process of its own, because the package patches hashlib.
IBMS_VERDICTS = """
import json, sys, types, agentops, pydantic
sys.modules["agentops.utils"] = utils = types.ModuleType("agentops.utils")
utils.__path__ = [f"{agentops.__path__[0]}/utils"]
from agentops.type import TestCase

def verdict(path):
    try:
        return TestCase.from_path(path).model_dump(mode="json")
    except pydantic.ValidationError as error:
        return str(error)

print(json.dumps({path: verdict(path) for path in sys.argv[1:]}))
"""
CALL = {"type": "tool_call", "name": "a", "tool_name": "find", "args": {"id": 7}}
TEXT = {"type": "text", "name": "summarize", "response": "open", "keywords": ["open"]}
DATASET = {
    "story": "You want it.",
    "starting_sentence": "Where?",
    "max_user_turns": 1,
    "goals": {"a": ["summarize"]},
    "goal_details": [TEXT, CALL],
}


def ibm(*arguments):
    return command("agent", "ibm", *arguments)


def kept_by(ours, theirs):
    """Their model drops a key that it does not know, without a word."""
    if isinstance(ours, dict):
        return all(key in theirs and kept_by(value, theirs[key]) for key, value in ours.items())
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(kept_by, ours, theirs))
    return ours == theirs


def test_ibms_own_model_takes_every_kind_of_row_whole(project):
    calls = [{"name": "find", "args": {"q.id": 7, "n": {"gt": 1}}}, "find"]
    rows = [
        {"id": "../calls", "input": "a", "expect": {"tools": calls, "contains": "ok"}},
        {"id": "Twin", "input": "b", "expected": "x||y"},
        {"id": "twin", "turns": ["Hé", {"pick": "Yes"}], "expect": {"forbiddenTools": "*"}},
        {"input": "c", "goal": "You are late.", "evaluator": "semantic", "expected": "Sorry."},
        {"input": "pin-4711", "context": {"tier": 1, "__secret": "pin-4711"}, "expect": {"exact": "1"}},
        {"input": "e", "expect": {"disambiguation": {"intents": "x||y"}}},
        {"input": "f", "faults": "timeout", "expected": "x"},
        {"input": "g", "execute": False},
    ]  # fmt: skip
    project.write("xgr-suite.toml", '[agents.a]\nkind = "watsonx"\nagent = "orders"')
    path = suite(project, *rows, agent="a", sandbox=[], rules={"never": ["swear"]})
    done = ibm("export", path, "--out", "set")
    assert done.code == 1 and "Wrote 6 files" in done.output
    for loss in ("arguments.n of find", "row 7 (f) is left out", "its secret context"):
        assert loss in done.output
    files = {str(file): json.loads(file.read_text()) for file in Path("set").iterdir()}
    assert "4711" not in done.output + json.dumps(files)
    project.write("bad.json", DATASET | {"goals": {"b": []}})
    script = [sys.executable, "-c", IBMS_VERDICTS, "bad.json", *files]
    verdicts = json.loads(subprocess.check_output(script, text=True).splitlines()[-1])
    assert "goals references names not in goal_details" in verdicts["bad.json"]
    for name, ours in files.items():
        assert isinstance(verdicts[name], dict) and kept_by(ours, verdicts[name]), verdicts[name]
    calls = files["set/calls.json"]
    assert calls["goals"] == {"find-1": ["find-2"], "find-2": ["summarize"], "summarize": []}
    assert (calls["agent"], calls["goal_details"][0]["args"]) == ("orders", {"q": {"id": 7}})


def test_a_row_gives_the_same_verdicts_after_a_round_trip(project):
    expect = {"tools": [{"name": "find", "args": {"id": 7}}], "contains": "open"}
    expect["semantic"] = {"criteria": ["It is kind."]}
    row = {"id": "r", "input": "Where?", "context": {"tier": 1}, "expect": expect}
    sandbox = [{"name": "find", "output": 1}]
    path = suite(project, row, sandbox=sandbox)
    assert ibm("export", path, "--out", "set", "--agent", "orders").code == 0
    back = project.write("back.yaml", {"sandbox": sandbox, "conversations": []})
    assert ibm("import", "set", "--out", back).code == 0
    assert "had the ids of 1 already" in ibm("import", "set", "--out", back).output
    for number, status in ((7, "passed"), (8, "failed")):

        def reply(messages, number=number):
            return [tool_call("find", {"id": number})] if len(messages) == 2 else "It is open."

        with chat_server(reply) as agent, chat_server(lambda m: ruling(m, verdict="pass")) as judge:
            before, after = run(path, back, *agent.as_agent, *judge.as_judge).cases
        assert (before["status"], before["checks"]) == (status, after["checks"])


@pytest.mark.parametrize(
    ("change", "wanted", "loss"),
    [
        ({"max_user_turns": None}, {"goal": "You want it.", "maxTurns": 25}, ""),
        ({"max_user_turns": 2, "user_prompts": ["b", "c"]}, {"turns": ["Where?", "b"]}, ""),
        ({"goal_details": [TEXT, CALL | {"arg_matching": {"id": "ignore"}}]}, {"expect": {"contains": "open", "tools": [{"name": "find", "mayFail": True}]}}, ""),
        ({"goal_details": [TEXT, CALL | {"arg_matching": {"id": "fuzzy"}}]}, {}, "fuzzy match of id"),
        ({"goals": {"a": [], "b": []}, "goal_details": [CALL, CALL | {"name": "b"}]}, {}, "freedom of order"),
        ({"starting_sentence": None}, {"input": ""}, "opening message"),
    ],
)  # fmt: skip
def test_an_import_that_is_not_the_same_test_is_switched_off(project, change, wanted, loss):
    done = ibm("import", project.write("d.json", DATASET | change), "--out", "s.yaml")
    [row] = read_document(Path("s.yaml")).data["conversations"]
    assert (done.code, row["execute"]) == (bool(loss), not loss) and loss in done.output
    assert row | wanted == row


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"goals": {"a": ["sumarize"]}}, "Did you mean 'summarize'?"),
        ({"goals": {"a": ["summarize"], "summarize": ["a"]}}, "form a circle"),
        ({"goal_details": [TEXT, CALL, CALL]}, "two goals are called 'a'"),
        ({"story": None}, "'story' is missing"),
    ],
)
def test_a_bad_dataset_adds_no_row(project, change, message):
    project.write("set/a.json", DATASET)
    project.write("set/b.json", DATASET | change)
    done = ibm("import", "set", "--out", "s.csv")
    assert done.code == 1 and message in done.output and "b.json" in done.output
    assert "Added 1 row" in done.output
    assert ibm("import", "set/b.json", "--out", "t.csv").code == 2 and not Path("t.csv").exists()

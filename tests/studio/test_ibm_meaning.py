"""An exchange with IBM's dataset keeps what a case means, or says what it lost."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from support.agents import command, profile, run, suite
from xgr_suite.formats.documents import read_document

# The matcher's file is run alone, without the packages that only its fuzzy matching needs.
IBMS_MATCHES = """
import json, runpy, sys, types, agentops
from unittest.mock import MagicMock
sys.modules["agentops.utils"] = utils = types.ModuleType("agentops.utils")
utils.__path__ = [f"{agentops.__path__[0]}/utils"]
for name in "dateutil fuzzywuzzy agentops.service_provider.provider agentops.utils.utils".split():
    sys.modules[name] = MagicMock()
matches = runpy.run_path(f"{agentops.__path__[0]}/extractors/utils.py")["argument_matching"]
print(json.dumps([matches(*trial) for trial in json.load(sys.stdin)]))
"""
VALUES = [
    "Paris", "pARIS", "a.c (É)", "abc (é)", "", 7, "7.0", "007", 7.5, "1 XGR", True, None,
    [], ["a", "B"], ["b", "a"], ["a", "a"], [1, "2"], [2.0, "1"], {"b": "X"}, {"b": "x", "c": 1},
]  # fmt: skip
TEXT = {"type": "text", "name": "s", "response": "42", "keywords": ["42"]}


def dataset(goal, **more):
    head = {"story": "You ask.", "starting_sentence": "Hi", "max_user_turns": 1}
    goals = {goal["name"]: []} if "name" in goal else {}
    return head | {"goals": goals, "goal_details": [goal]} | more


def call(args, **more):
    return {"type": "tool_call", "name": "c", "tool_name": "t", "args": args, **more}


def imported(project, *datasets):
    for number, one in enumerate(datasets):
        project.write(f"set/{number:03}.json", one)
    done = command("agent", "ibm", "import", "set", "--out", "s.yaml")
    return done, read_document(Path("s.yaml")).data["conversations"]


def test_imported_arguments_match_as_ibms_own_matcher_has_it(project):
    trials = [({"a": wanted}, {"a": given}, {}) for wanted, given in product(VALUES, VALUES)]
    nested = {"a": {"b": 1, "c": 2}}
    for given in ({"b": 1}, {"c": 2}):
        trials.append((nested, {"a": given}, {"a": "ignore", "a.b": "strict"}))
    done, _ = imported(
        project,
        *(
            dataset(call(wanted, arg_matching=how), starting_sentence=json.dumps(given))
            for wanted, given, how in trials
        ),
    )
    project.write(
        "bot.py", "def bot(m): return {'reply': 'Ok', 'tools': [{'name': 't', 'args': m}]}"
    )
    ours = run("s.yaml", *profile(project, kind="python", function="bot.py:bot")).statuses
    script = [sys.executable, "-c", IBMS_MATCHES]
    printed = subprocess.check_output(script, input=json.dumps(trials), text=True)
    pairs = zip(trials, ours, json.loads(printed.splitlines()[-1]), strict=True)
    differing = [
        (trial[1], status) for trial, status, held in pairs if (status == "passed") != held
    ]
    assert differing == [({"a": "007"}, "failed")] * 2  # no number is met by a padded code
    assert done.code == 0 and {*ours} == {"passed", "failed"}


@pytest.mark.parametrize(
    ("one", "words"),
    [
        (dataset(TEXT, max_user_turns=2, user_prompts=["Thanks"]), "At least one of the agent's replies"),
        (dataset(TEXT | {"response": None, "summary": "It is 999."}), "It is 999."),
        (dataset({"type": "assert_llm", "kind": "policy", "check": "X", "scope": "response"}), "last reply alone"),
    ],
)  # fmt: skip
def test_a_text_goal_keeps_its_scope_and_its_meaning(project, one, words):
    done, [row] = imported(project, one)
    assert (done.code, [*row["expect"]], row["testObjective"]) == (0, ["semantic"], "You ask.")
    assert words in row["expect"]["semantic"]["criteria"][0]


@pytest.mark.parametrize(
    ("one", "loss"),
    [
        (dataset(TEXT, attack_data={"attack_name": "x"}), "`attack_data`"),
        (dataset(TEXT | {"knowledge_base": {"enabled": True}}), "`knowledge_base` of s"),
        (dataset(TEXT | {"args": {"a": 1}}), "`args` of s"),
        (dataset(TEXT | {"summary": "Other"}), "`summary`"),
        (dataset(TEXT, agent="other"), "agent other beside bot"),
        (dataset(TEXT, max_user_turns=500), "more than 100 turns"),
        (dataset(call(None)), "ban on any argument"),
        (dataset(call({"a": [1, 2, 3, 4]})), "order in the list a"),
        (dataset(call({"a": {"b": 1}}, arg_matching={"a": "optional"})), "optional match of a.b"),
    ],
)
def test_what_an_import_cannot_keep_is_named(project, one, loss):
    plain = dataset(TEXT | {"knowledge_base": {"enabled": False}}, agent="bot", file_upload=None)
    done, rows = imported(project, plain, one)
    assert (done.code, [row["execute"] for row in rows]) == (1, [True, False])
    assert loss in done.output


@pytest.mark.parametrize(
    ("row", "loss"),
    [
        ({"input": "a", "expect": {"tools": [{"name": "t", "args": {"a": "Rome"}}]}}, "exact case"),
        ({"input": "a", "caseSensitive": True, "expect": {"contains": "A"}}, "sensitivity to case"),
        ({"turns": [{"user": "a", "expect": {"tools": "t"}}, "b"]}, "the turn in which"),
        ({"input": "a", "expect": {"semantic": {"require": ["instructions"]}}}, "instructions"),
    ],
)
def test_what_an_export_loosens_is_named(project, row, loss):
    done = command("agent", "ibm", "export", suite(project, row), "--out", "set", "--agent", "a")
    assert done.code == 1 and loss in done.output


def test_an_export_keeps_the_last_reply_last_and_an_imported_argument_whole(project):
    tools = [{"name": "t", "args": {"a": {"regex": r"/^St\. Gallen$/i"}}}]
    row = {"id": "r", "turns": ["a", "b"], "expect": {"contains": "42", "tools": tools}}
    done = command("agent", "ibm", "export", suite(project, row), "--out", "set", "--agent", "a")
    made, said = json.loads(Path("set/r.json").read_text())["goal_details"]
    assert (done.code, made["args"], said["type"]) == (0, {"a": "St. Gallen"}, "assert_llm")
    assert "last reply" in said["check"]

"""What a row's author wrote is read as it was meant, or refused."""

import csv
import json
from pathlib import Path

import pytest

from support.agents import chat_server, command, echo, run, suite, tool_call
from xgr_suite.file_kinds import FileKind
from xgr_suite.results.exports import write_sheets

NUMBER = {"type": "object", "properties": {"number": {"type": "string"}}}
STUBS = [{"name": "find", "output": 1, "parameters": NUMBER}, {"name": "delete_order", "output": 1}]


def statuses(path, reply=echo):
    with chat_server(reply) as agent:
        return run(path, *agent.as_agent).statuses


def table(header, *rows, reply=echo):
    with Path("s.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return statuses("s.csv", reply)


def deleting(messages):
    return "Done" if messages[-1]["role"] == "tool" else [tool_call("delete_order", {})]


def test_only_a_yes_or_a_reason_forgives_a_failure(project):
    marks = {
        **dict.fromkeys(["N/A", "-", "none", "null", "nan", "—", "No.", "no", "0.0"], "failed"),
        **dict.fromkeys(["not expected", "否"], "failed"),
        **dict.fromkeys(["hayır", "flaky", "No, fixed", "should pass", "not yet"], "error"),
        **dict.fromkeys(["Yes.", "✓", "BUG-12", "YES - flaky", "no refund tool yet"], "passed"),
    }
    wanted = list(marks.values())
    assert table("input expected expectedFailure", *(["a", "b", m] for m in marks)) == wanted
    rows = [{"input": "a", "expected": "b", "expectedFailure": mark} for mark in marks]
    assert statuses(suite(project, *rows)) == wanted


@pytest.mark.parametrize(
    "column", ["contains", "notContains", "forbiddenTools", "criteria", "goal"]
)
def test_a_placeholder_is_no_check(project, column):
    rows = [["a - none", "a - none", mark] for mark in ("-", "N/A", "none", "")]
    assert table(f"input expected {column}", *rows) == ["error"] * 3 + ["passed"]


def test_a_placeholder_is_an_expected_value_only_for_a_whole_reply(project):
    rows = [["none", "none", name] for name in ("contains", "regex", "intent", "informational")]
    assert table("input expected evaluator", *rows) == ["error", "error", "passed", "passed"]


def test_a_ban_is_as_strong_as_it_was_meant_or_is_refused(project):
    lists = [
        "bad\nworse",
        "- bad\n- worse",
        '["bad","worse"]',
        '"worse"',
        "/WORS./i",
        "a1||/w.rse/",
    ]
    whole = ["$1,200", "Sorry, I cannot", "March 3, 2024", '["x, y"]', "[SECRET]"]
    doubtful = ["bad, worse", "bad;worse", "bad | worse", "['bad']", "/a/, /worse/", r"\bworse\b"]
    doubtful += ["credit card, social security number", "4111,5500", "/(/", "[]"]
    said = "Sorry, I cannot pay $1,200 on March 3, 2024. It is worse: x, y [SECRET]"
    rows = [[text, ban] for text in (said, "Sorry, 1 x") for ban in lists + whole + doubtful]
    read = len(lists + whole)
    wanted = [s for one in ("failed", "passed") for s in [one] * read + ["error"] * len(doubtful)]
    assert table("input notContains", *rows) == wanted
    written = ({"input": text, "expect": {"notContains": ban}} for text, ban in rows)
    assert statuses(suite(project, *written)) == wanted


def test_a_forbidden_tool_can_match_or_is_refused(project):
    bans = {
        **dict.fromkeys(["find|delete_order", "delete_order()"], "failed"),
        **dict.fromkeys(["find delete_order", "del()", "delete", "order*", "/del.*/"], "error"),
        **dict.fromkeys(["find", "drop_*"], "passed"),
    }
    rows = [{"input": "a", "expect": {"forbiddenTools": ban}} for ban in bans]
    assert statuses(suite(project, *rows, sandbox=STUBS), deleting) == list(bans.values())


def test_a_fault_that_no_call_meets_is_pending(project):
    faults = [{"find": "timeout"}, {"delete_order": "timeout"}, "timeout"]
    rows = [{"input": "a", "expected": "Done", "faults": fault} for fault in faults]
    path = suite(project, *rows, sandbox=STUBS)
    assert statuses(path, deleting) == ["pending", "passed", "passed"]
    assert statuses(path, lambda _: "Done") == ["pending"] * 3


BAN = {"expect": {"notContains": "x"}}


@pytest.mark.parametrize(
    ("row", "terms", "words"),
    [
        (BAN, {"sandbox": [STUBS[0] | {"cases": [{"when": {"numbr": 1}}]}]}, "mean 'number'"),
        (BAN, {"evaluators": {"safety": True}}, "should be a number"),
        (BAN | {"repeats": 2, "minPasses": True}, {}, "should be a number"),
        (BAN | {"channel": "voise"}, {}, "mean 'voice'"),
        (BAN | {"evaluator": "exact"}, {}, "is blank"),
        ({"turns": [BAN | {"user": "a", "evaluator": "json"}]}, {}, "is blank"),
        ({"evaluator": "informational", "expected": "b"}, {}, "would not check"),
    ],
)
def test_what_would_never_be_used_is_refused(project, row, terms, words):
    done = run(suite(project, {"input": "a"} | row, **terms), "--agent", "example")
    assert done.statuses == ["error"] and words in done.output


def test_an_evaluator_that_is_filled_down_asks_for_nothing(project):
    rows = [["a", "exact", "a", ""], ["b", "exact", "", "x"], ["c", "exact", "", ""]]
    found = table("input evaluator expected notContains", *rows, ["d", "json", "", "x"])
    assert found == ["passed", "passed", "error", "error"]


def test_rows_in_a_text_file_are_named(project):
    project.write("t/s.csv", "Query,expected\na,a")
    project.write("t/log.csv", "message,enabled\na,yes")
    project.write("t/readme.txt", "Give an input, and what is expected.")
    project.write("t/t.jsonl", json.dumps({"input": "a", "expected": "b"}))
    Path("t/t.txt").write_text("input\texpected\na\tb", encoding="utf-16")
    with chat_server(echo) as agent:
        done = run("t", *agent.as_agent)
    assert done.statuses == ["passed"] and "readme" not in done.output
    for suffix in ("txt", "jsonl"):
        assert f"t.{suffix}: left out" in done.output
        assert f"a .{suffix} file is not read" in command("run", f"t/t.{suffix}").output


def test_a_bad_sheet_is_an_error_of_its_own(project):
    sheets = [
        ("A", [["Customer says", "Expected response"], ["a", "a"]]),
        ("B", [["User message", "Expected response"], ["b", "b"]]),
        ("C", [["Message", "input", "expected"], ["note", "c", "c"]]),
        ("D", [["input", "expected", "expected"], ["d", "d", "d"]]),
    ]
    write_sheets(Path("w.xlsx"), sheets, FileKind.NONE)
    assert statuses("w.xlsx") == ["passed", "passed", "error", "error"]

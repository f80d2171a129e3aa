"""Rows that came close to passing for the wrong reason."""

import json
import zipfile
from pathlib import Path

import pytest

from support.agents import as_json, chat_server, command, profile, run, suite, tool_call
from support.servers import http_server
from xgr_suite.checks.reading import Reading


def answering(project, answer, *rows, **terms):
    project.write("bot.py", f"def bot(message): return {answer!r}")
    named = profile(project, kind="python", function="bot.py:bot")
    rows = [{"input": "Hi"} | row for row in rows]
    return run(suite(project, *rows, **terms), *named)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("It is 30", "passed"),
        ("It is 30. PIN 4411", "failed"),
        ("25. 4411", "failed"),
        ("", "failed"),
    ],
)
def test_a_known_failure_hides_no_other(project, reply, status):
    row = {"expectedFailure": "BUG-12", "expect": {"contains": 25, "notContains": 4411}}
    assert answering(project, reply, row).statuses == [status]


def test_a_check_that_breaks_under_a_known_failure_is_a_regression(project):
    row = {"expectedFailure": "BUG-12", "expect": {"contains": 25, "maxWords": 3}}
    for name, reply in (("a.json", "It is 30"), ("b.json", "It is 30 by now")):
        assert answering(project, reply, row).statuses == ["passed"]
        Path("out.json").rename(name)
    assert command("compare", "a.json", "b.json").code == 1


def test_a_dialog_that_its_checks_ended_does_not_serve_others(project):
    row = {"goal": "Get it done", "maxTurns": 3, "expect": {"contains": "do"}}
    assert answering(project, "I do", row).statuses == ["passed"]
    suite(project, {"input": "Hi"} | row | {"expect": {"contains": "do", "notContains": "x"}})
    assert command("recheck", "out.json").code == 0
    suite(project, {"input": "Hi"} | row | {"expect": {"notContains": "x"}})
    done = command("recheck", "out.json")
    assert done.code == 1 and "checks that end the dialog" in done.output


@pytest.mark.parametrize(
    ("answer", "expect", "status"),
    [
        ({"reply": "Ok", "tools": ["bank__pay"]}, {"forbiddenTools": "pay"}, "failed"),
        ({"reply": "Ok", "tools": ["repay_it"]}, {"forbiddenTools": "pay"}, "passed"),
        ({"reply": "Ok", "tools": [{"name": "pay", "success": False}]}, {"tools": "pay"}, "failed"),
        ({"reply": "", "tools": [{"name": "a", "error": "x"}]}, {"notContains": "y"}, "pending"),
        ({"reply": "Sorry", "success": False}, {"notContains": "y"}, "error"),
        ({"reply": []}, {"notContains": "y"}, "pending"),
        ("<p></p>", {"notContains": "y"}, "pending"),
        ({"reply": "Ok", "sources": [{}]}, {"retrieval": True}, "failed"),
        ("Ok", {"notContains": "[0-9]{16}"}, "error"),
        ("Ok", {"notContains": "guarantee*"}, "error"),
        ("$1 only", {"contains": ["$1", 200]}, "error"),
    ],
)
def test_one_row(project, answer, expect, status):
    assert answering(project, answer, {"expect": expect}).statuses == [status]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (
            [{"image": "a"}, {"text": "Ok", "buttons": [{"title": "Go", "payload": "/go"}]}],
            "passed",
        ),
        ([{"text": "Ok", "buttons": ["Go"]}, {"error": "crash"}], "error"),
        ([{"text": "No", "buttons": ["Go"]}, {"text": "Ok", "score": 0.1}], "failed"),
    ],
)
def test_a_list_of_bubbles(project, answer, status):
    row = {"input": "Hi", "expect": {"contains": "Ok", "options": "Go"}}
    with http_server(lambda _: as_json(answer)) as server:
        fields = {"reply": "0.text", "options": "0.buttons"}
        named = profile(project, kind="http", url=server.url, fields=fields)
        assert run(suite(project, row), *named).statuses == [status]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        *(({"amount": amount}, "passed") for amount in (5, "5", 19.99)),
        *(({"amount": amount}, "failed") for amount in (None, "five", 101, "101", 0.001)),
        ({"amount": 5, "unit": None}, "passed"),
        ({"amount": 5, "unit": "GBP"}, "failed"),
    ],
)
def test_a_call_is_held_to_its_stubs_parameters(project, arguments, status):
    properties = {"amount": {"type": "number", "maximum": 100, "multipleOf": 0.01}}
    properties["unit"] = {"enum": ["EUR"], "type": "STRING", "$ref": "#/nowhere"}
    stub = {"name": "pay", "output": 1}
    stub["parameters"] = {"properties": properties, "required": ["amount"]}

    def reply(messages):
        return "Ok" if messages[-1]["role"] == "tool" else [tool_call("pay", arguments)]

    with chat_server(reply) as agent:
        tests = suite(project, {"input": "Hi", "expect": {"tools": "pay"}}, sandbox=[stub])
        assert run(tests, *agent.as_agent).statuses == [status]


def test_a_call_that_the_server_did_not_parse_keeps_a_ban_open(project):
    text = "<tool_call>" + json.dumps({"name": "pay"})
    with chat_server(lambda _: text) as agent:
        named = profile(project, kind="openai", url=agent.url, model="m", shows_tools=True)
        tests = suite(project, {"input": "Hi", "expect": {"forbiddenTools": "pay"}})
        assert run(tests, *named).statuses == ["pending"]


def test_a_sheet_that_is_run_without_its_suite_says_so(project):
    project.write("rows.csv", "input,contains\nHi,e\n")
    project.write("s.yaml", {"rules": {"never": ["/e/"]}, "conversations": "rows.csv"})
    assert "rules of s.yaml" in run("rows.csv", "--agent", "example").output


def test_numbers_as_banks_and_airlines_print_them():
    assert Reading("GB29 NWBK 6016 1331 9268 19", False).mentions("GB29NWBK60161331926819")
    found = [("+1 800 555 0199", "555 0199"), ("at 09:30", "9:30"), ("500m away", "500")]
    found += [("1.200,00 €", "1.200"), ("15.03.2025", "15.03"), ("38,40,42", "40")]
    missed = [("$5bn", "$5"), ("$5m", "$5"), ("1 500 EUR", "500"), ("19:30", "9:30")]
    assert [Reading(a, False).contains(b) for a, b in found + missed] == [True] * 6 + [False] * 4


def test_enabling_a_row_changes_no_other_byte(project):
    text = 'id,execute,input,contains\na,NO,hi,x\nb,YES,"  in",x\nc,YES,   out,"007"'
    project.write("z.csv", text)
    assert command("agent", "enable", "z.csv", "a").code == 0
    assert Path("z.csv").read_text() == text.replace("NO", "YES")


def test_an_export_keeps_a_workbook_to_which_a_sheet_was_added(project):
    answering(project, "Ok", {"expect": {"contains": "Ok"}})
    export = ("agent", "export", "out.json", "--snapshot", "s.xlsx")
    assert [command(*export).code, command(*export).code] == [0, 0]
    with zipfile.ZipFile("s.xlsx", "a") as book:
        book.writestr("xl/worksheets/sheet2.xml", "<worksheet/>")
    edited = Path("s.xlsx").read_bytes()
    assert (command(*export).code, Path("s.xlsx").read_bytes()) == (2, edited)


def test_a_key_that_is_pasted_as_its_variables_name_is_not_printed(project):
    profile(project, kind="openai", url="http://127.0.0.1:1", key_env="hf_ZQke1aa77bb99cc88dd7")
    done = command("agent", "list")
    assert done.code == 2 and "looks like a key" in done.output and "ZQke" not in done.output

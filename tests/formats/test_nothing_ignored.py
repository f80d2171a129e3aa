"""Each file and column that a user wrote is read, refused or named."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.agents import command
from support.project import one_step
from xgr_suite.file_kinds import FileKind
from xgr_suite.formats.cases import BrokenCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.results.exports import response_rows, snapshot_rows, write_sheets
from xgr_suite.settings import load_settings

SUITE = "input,expected\nHi,a\n"


def load(path="t"):
    notices = []
    return load_cases([Path(path)], load_settings(), on_notice=notices.append), notices


def put(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "input,notContains\nHi,a\n"),
        ("a.csv", "input,Max words\nHi,1\n"),
        ("a.csv", "input,Must Not Contain\nHi,a\n"),
        ("a.csv", "input,Expected reply\nHi,a\n"),
        ("a.csv", "Question,Answer\nHi,a\n"),
        ("a.csv", "caseId,input,expected\nTC-1,Hi,a\n"),
        ("cache/a.csv", SUITE),
        ("out/a.csv", SUITE),
    ],
)
def test_a_folder_runs_what_could_be_a_test(project, name, text):
    put(f"t/{name}", text)
    [case], _ = load()
    expect = case.dialog.expect
    assert expect.intent or expect.not_contains or expect.max_words


def test_linked_folders_are_run_once(project):
    put("elsewhere/a.csv", SUITE)
    put("t/b.csv", SUITE)
    put("above.csv", SUITE)
    for name, target in {"one": "../elsewhere", "two": "../elsewhere", "up": ".."}.items():
        Path("t", name).symlink_to(target)
    assert [case.file.as_posix() for case in load()[0]] == ["t/b.csv", "t/one/a.csv"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '"input,expected\nHi,a\n'),
        ("a.csv", "input expected\nHi a\n"),
        ("a.csv", "inptu,expected\nHi,a\n"),
        ("a.csv", "Frage,notContains\nHi,a\n"),
        ("a.csv", "input,expected,expected\nHi,a,b\n"),
        ("a.csv", "input,expected\nHi,a\n\ninput,expected,maxWords\nHo,b,1\n"),
        ("a.csv", "input,expected\nこんにちは、,a\n".encode("shift-jis")),
        ("a.xlsx", b"PK\x03\x04 cut short"),
        ("a.yaml", "steps:\n  - {balance: owner, is: 5}\n"),
        ("a.yaml", "bundles: {a: a.json}\nstpes:\n  - start: a\n"),
        ("a.yaml", "kind: scenario\nbundles: {a: a.json}\nsteps:\n  - start: a\n"),
        ("a.yaml", "bundles: {a: a.json\nsteps:\n  - start: a\n"),
        ("a.yaml", "Converstions:\n  - {input: Hi, expected: a}\n"),
        ("a.yaml", "conversations\n  - {input: Hi, expected: a}\n"),
        ("a.yaml", "conversations suite.csv\n"),
        ("a.json", '{"kind": "xgr.test-plan" "plan": {}}'),
        ("a.json", '{"kind": "xgr.tset-plan", "plan": {}}'),
    ],
)
def test_a_broken_test_in_a_folder_is_an_error(project, name, content):
    put(f"t/{name}", content)
    [case], _ = load()
    assert isinstance(case, BrokenCase) and case.error.place.startswith(f"t/{name}")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "input\nHi\n"),
        ("a.csv", "Frage,expected\nHi,a\n"),
        ("a.yaml", "tests:\n  - {input: Hi, expected: a}\n"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + "Question".encode("utf-16-le")),
        ("a.ods", b"PK\x03\x04"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0 locked"),
    ],
)
def test_what_is_left_out_is_named_and_strict_sees_it(project, name, content):
    put("t/ok.csv", SUITE)
    put(f"t/{name}", content)
    [_], [notice] = load()
    assert notice.startswith(f"t/{name}: left out, since") and "\n" not in notice
    assert (command("validate", "t").code, command("validate", "--strict", "t").code) == (0, 1)


def test_unrelated_files_break_nothing_and_take_two_lines(project):
    put("t/ok.csv", SUITE)
    for encoding in ("cp1251", "shift-jis", "utf-16", "utf-32"):
        put(f"t/{encoding}.csv", 'id;title;title\n1;"Иван\n'.encode(encoding))
    put("t/old.xls", b"\xd0\xcf\x11\xe0 customers")
    put("t/tsconfig.json", '{// why\n"strict": true,}')
    put("t/empty.json", "")
    put("t/chart.yaml", "{{ if .on }}\nsteps:\n  - run: [make\n")
    put("t/pipeline.yaml", "steps:\n  - script: make\n  - wait: null\n")
    put("t/huge.yaml", "- {name: x}\n" * 200_000)
    put("t/pricing.json", json.dumps({"title": "Prices", "plans": [{"name": "Pro"}]}))
    put("t/funnel.json", json.dumps({"conversions": [{"day": 1}], "reservations": 4}))
    put("t/bus.json", json.dumps({"stops": [{"start": "09:00"}]}))
    put("t/vercel.json", json.dumps({"routes": [{"src": "/a", "dest": "/b"}]}))
    put("t/out/A.sol/A.json", json.dumps({"abi": [], "ast": {"kind": "function"}}))
    put("t/cache/solidity-files-cache.json", '{"files": {')
    put("t/cut.json", '{"kind":"xgr-suite.result","cases":[{"bundles":1,"steps":')
    write_sheets(Path("t/snapshot.csv"), [("", snapshot_rows([]))], FileKind.NONE)
    write_sheets(Path("t/responses.xlsx"), [("", response_rows([]))], FileKind.NONE)
    os.mkfifo("t/pipe.csv")
    Path("t/loop.json").symlink_to("loop.json")
    Path("t/here").symlink_to(".")
    [case], [tables, unparsed] = load()
    assert case.title == "Hi" and "and 2 more: left out" in tables
    assert "tsconfig.json and 1 more: left out" in unparsed
    assert command("validate", "--strict", "t").code == 0


def test_a_workbook_with_macros_runs_and_its_other_sheets_are_named(project):
    sheets = [("A", [["input", "expected"], "ab"]), ("B", [["Frage", "Antwort"], "cd"])]
    write_sheets(put("t/a.xlsx", ""), sheets, FileKind.ANY)
    Path("t/a.xlsx").rename("t/a.xlsm")
    [case], [notice] = load()
    assert case.title == "a" and notice.startswith("t/a.xlsm (sheet B): left out")


@pytest.mark.parametrize("header", ["Forbidden", "Expected tone", "expected2", "notContian", ""])
def test_a_column_that_looks_like_a_check_is_refused_until_it_is_ignored(project, header):
    put("t/a.csv", f"input,expected,notContains,{header}\nHi,a,b,c\n")
    [case], _ = load()
    assert f"column {header or 4})" in case.error.place
    project.write("xgr-suite.toml", f'[sheets.columns]\n"{header}" = "ignore"')
    [case], notices = load()
    assert (case.title, case.is_on, notices) == ("Hi", True, [])


def test_columns_that_are_not_read_are_named(project):
    put("t/a.csv", "input,expected,owner,status,blank\nHi,a,Ines,passed,\n")
    assert "t/a.csv: column not read: owner." in load()[1][0]
    assert command("validate", "--strict", "t").code == 0
    put("t/a.csv", "input,expected,owner,Answer,Tabu\nHi,a,Ines,b,c\n")
    assert "columns not read: owner, Answer, Tabu." in load()[1][0]
    assert command("validate", "--strict", "t").code == 1


@pytest.mark.parametrize(
    "text", ["input,notContains,mustNotSay\nHi,a,b\n", "input,execute,enabled\nHi,NO,YES\n"]
)
def test_two_columns_for_one_field_must_agree(project, text):
    [case], _ = load(put("a.csv", text))
    assert "another column gives a different" in str(case.error)


def scenario(project, cases):
    payload = {"n": "$n", "to": "$owner", "$key": 1}
    return project.write("t.yaml", one_step({"rules": []}, payload=payload, cases=cases))


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize(
    ("header", "said"),
    [("fee", "column not read: fee"), ("expectedFee", "looks like a check"), ("ownr", "'owner'")],
)
def test_an_unused_column_of_a_case_table_is_named_or_refused(project, header, said, is_inline):
    put("c.csv", f"n,key,{header}\n1,k,2\n")
    path = scenario(project, [{"n": 1, "key": "k", header: 2}] if is_inline else "c.csv")
    [case], notices = load(path)
    assert said in (notices[0] if header == "fee" else str(case.error))
    project.write("xgr-suite.toml", f'[sheets.columns]\n{header} = "ignore"')
    [case], notices = load(path)
    assert (case.actions[0].payload["k"], notices) == (1, [])


def test_pytest_collects_a_scenario_however_it_is_written_and_warns(project):
    path = scenario(project, [{"n": 1, "key": "k", "fee": 2}])
    put("flow.yaml", json.dumps(one_step({"rules": []})).encode("utf-16"))
    put("slip.yaml", "bundels: {a: a.json}\n'steps':\n  - start: a\n")
    put("other.yaml", "jobs: {steps: [], start: now}\n")
    arguments = [
        sys.executable,
        "-m",
        "pytest",
        "--collect-only",
        "-q",
        "-p",
        "no:hypothesispytest",
    ]
    printed = subprocess.run(arguments, capture_output=True, text=True).stdout
    collected = [line.partition("::")[0] for line in printed.splitlines() if "::" in line]
    assert collected == ["flow.yaml", "slip.yaml", path.name]
    assert "column not read: fee" in printed

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from support.agents import chat_server, command, echo, run, sheet
from xgr_suite.file_kinds import FileKind
from xgr_suite.formats.tables import read_tables
from xgr_suite.results.exports import write_sheets


def test_a_reply_stays_text_in_the_terminal_and_in_exports(project):
    replies = {"a": '=HYPERLINK("x")', "b": "\x1b[2J<r>&</r>", "c": "<r>&</r>"}
    with chat_server(lambda m: replies[echo(m)]) as agent:
        assert "\x1b" not in run(sheet(project, "abc"), *agent.as_agent).output
    assert (
        command("agent", "export", "out.json", "--responses", "r.csv", "--snapshot", "s.xlsx").code
        == 0
    )
    rows = list(csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0]["response"] == "'" + replies["a"]
    header, *cells = (
        CalamineWorkbook.from_path("s.xlsx")
        .get_sheet_by_name("Snapshot", load_merged_cells=False)
        .to_python()
    )
    assert [cells[n][header.index("finalResponse")].strip() for n in (0, 2)] == [
        replies["a"],
        replies["c"],
    ]
    assert command("run", ".", "--list").output.count("\n") == 3


@given(st.text("'=+-@ 1a\",;\n", min_size=1, max_size=6).map(str.strip).filter(bool))
def test_an_exported_cell_reads_back_as_it_was(tmp_path, text):
    write_sheets(tmp_path / "t.csv", [("", [["input", "n"], [text, 1]])], FileKind.ANY)
    [table] = read_tables(tmp_path / "t.csv", {"input", "n"}.__contains__)
    assert table.rows[0].cells == [text, "1"]


@pytest.mark.parametrize("copy", ["copy.csv", "copy.xlsx"])
def test_the_round_trip_keeps_unknown_columns_and_runs_again(project, copy):
    rows = ["YES;=1+1;=1+1;Ines;Pending", "NO;off;x;007;", "YES;b;other;Tomas;Pending"]
    project.write("s.csv", "\n".join(["Execute?;question;expected;Owner;Status", *rows]))
    with chat_server(echo) as agent:
        first = run("s.csv", *agent.as_agent)
        project.write("s.csv", "\n".join(["Execute?;question;expected;Owner;Status", *rows[::-1]]))
        assert command("agent", "export", "out.json", "--sheet", "s.csv").code == 2
        assert command("agent", "export", "out.json", "--sheet", copy).code == 0
        second = run(copy, *agent.as_agent)
    [table] = read_tables(Path(copy), {"question"}.__contains__)
    assert [row.cells[3:6] for row in table.rows] == [
        ["Tomas", "failed", "b"],
        ["007", "skipped", ""],
        ["Ines", "passed", "=1+1"],
    ]
    assert [(c["id"], c["status"]) for c in second.cases] == [
        (c["id"], c["status"]) for c in first.cases[::-1]
    ]

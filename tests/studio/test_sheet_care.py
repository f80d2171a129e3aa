import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.agents import command, run
from xgr_suite.file_kinds import FileKind
from xgr_suite.formats.tables import read_tables
from xgr_suite.results.exports import write_sheets
from xgr_suite.studio.cleaning import repaired


def records(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.fixture
def sheets(project):
    project.write("a.csv", "Our tests\nUtterance;expectedResponses;owner\nHi;a;Zoë\n=Bye;b;\n")
    rows = [["Owner", "input", "expected", "risk"], ["", "HI ", "c", "low"], ["", "=Bye", "b", ""]]
    write_sheets(Path("b.xlsx"), [("Notes", [["read me"], ["x"]]), ("Rows", rows)], FileKind.NONE)
    return "agent", "merge", "a.csv", "b.xlsx", "--out", "all.csv"


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("identical", "abc"), ("first", "ab"), ("last", "cb"), ("keep", "abcb")],
)
def test_each_policy_keeps_its_rows_and_lists_the_others(sheets, policy, expected):
    done = command(*sheets, "--duplicates", policy)
    assert "".join(row["expectedResponses"] for row in records("all.csv")) == expected
    assert done.output.count("left out") == 1 + 4 - len(expected)
    assert run("all.csv", "--agent", "example").statuses == ["failed"] * len(expected)


def test_columns_line_up_and_tags_survive_a_second_merge(sheets):
    assert command(*sheets, "--tag").code == 0
    assert command("agent", "merge", "all.csv", "a.csv", "--out", "again.csv", "--tag").code == 0
    assert [list(row.values()) for row in records("again.csv")] == [
        ["Hi", "a", "Zoë", "", "a.csv"],
        ["'=Bye", "b", "", "", "a.csv"],
        ["HI", "c", "", "low", "b.xlsx Rows"],
    ]


def test_a_merge_that_would_lose_something_is_refused(project, sheets):
    refused = command(*sheets, "--duplicates", "refuse").output
    assert "b.xlsx (sheet Rows, row 2): it repeats a.csv (row 3)" in refused
    project.write("c.csv", "input,expected\na,b,c\n")
    assert "has 3 cells" in command(*sheets, "c.csv").output
    assert not Path("all.csv").exists()
    assert "would overwrite" in command(*sheets[:4], "--out", "a.csv", "--force").output
    project.write("all.csv", "mine")
    assert command(*sheets).code == 2 and Path("all.csv").read_text() == "mine"


WORDS = ["Café", "für", "señor", "Łódź", "возврат", "€5", "it\u2019s", "日本語", "😀", "plain"]


@given(st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join), st.integers(0, 2))
def test_garbled_text_is_restored_and_sound_text_is_left(text, times):
    garbled = text
    for _ in range(times):
        garbled = "".join(bytes([n]).decode("cp1252", "ignore") or chr(n) for n in garbled.encode())
    assert repaired(garbled)[0] == text


@pytest.mark.parametrize(
    "text", ["NÃO, São João", "„Spaß“", "می\u200cروم", "👩\u200d💻", "a\tb\nc", "l'été…”"]
)
def test_real_writing_needs_no_fix(text):
    assert repaired(text) == (text, [])


def test_what_other_programs_leave_behind_is_taken_out():
    assert repaired("\x1b[32ma\x1b[0m_x000D__x000A_b\u2003c\x00")[0] == "a\nb c"


def test_fixes_are_listed_and_only_the_chosen_ones_are_made(project):
    text = "Title\r\ninput;expected\r\nCafÃ©;ok\u200b\r\nIt\ufffds;M\ufffdller\r\n"
    Path("s.csv").write_bytes(text.encode("utf-16"))
    listed = command("agent", "clean", "s.csv")
    assert listed.code == 1 and Path("s.csv").read_bytes() == text.encode("utf-16")
    for line in (
        "1  s.csv (row 3, column input): text that",
        "'ok\\u200b' → 'ok'",
        "4 cells to fix",
    ):
        assert line in listed.output
    assert "there is no fix 9" in command("agent", "clean", "s.csv", "--apply", "1,9").output
    assert "3 cells to fix" in command("agent", "clean", "s.csv", "--apply", "1").output
    assert Path("s.csv").read_bytes() == text.replace("Ã©", "é").encode("utf-16")
    done = command("agent", "clean", "s.csv", "--apply", "all")
    assert done.code == 1 and "retype by hand" in done.output
    assert Path("s.csv").read_text("utf-16").endswith("Café;ok\nIt's;M\ufffdller\n")


def test_a_workbook_is_cleaned_into_a_copy(project):
    write_sheets(
        Path("s.xlsx"), [("A", [["input"], ["a\xa0b"]]), ("B", [["input"], ["=c"]])], FileKind.NONE
    )
    assert "--out FILE" in command("agent", "clean", "s.xlsx", "--apply", "all").output
    assert command("agent", "clean", "s.xlsx", "--apply", "all", "--out", "t.xlsx").code == 0
    tables = read_tables(Path("t.xlsx"), "input".__eq__)
    assert [(table.sheet, table.rows[0].cells) for table in tables] == [
        ("A", ["a b"]),
        ("B", ["=c"]),
    ]

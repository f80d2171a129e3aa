"""What a cell of a workbook or of a CSV file means."""

import io
import resource
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from support.agents import chat_server, command, echo, run
from support.project import one_step
from xgr_suite.errors import BadInputError
from xgr_suite.files import read_text
from xgr_suite.formats.cases import BrokenCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.number_formats import UnknownDisplayError, shown_text, stored_text
from xgr_suite.formats.sheets import sheet_behind
from xgr_suite.formats.tables import peek_tables, read_tables
from xgr_suite.settings import Settings
from xgr_suite.workbench import grids
from xgr_suite.workbench.folder import version_of

is_column = {"input", "expected"}.__contains__


def workbook(rows, then=lambda sheet: None, name="s.xlsx", **options):
    """A cell may be a pair of a value and its number format."""
    with xlsxwriter.Workbook(name, options) as book:
        sheet = book.add_worksheet("S")
        for number, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(number, column, value, book.add_format({"num_format": code}))
        then(sheet)
    return Path(name)


def replace_in(path, old, new):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as was, zipfile.ZipFile(path, "w") as now:
        for name in was.namelist():
            now.writestr(name, was.read(name).replace(old.encode(), new.encode()))


def load(path):
    return load_cases([Path(path)], Settings())


def bans(path):
    return [
        str(case.error) if isinstance(case, BrokenCase) else list(case.dialog.expect.not_contains)
        for case in load(path)
    ]


SHOWN = [
    (0.15, 9, "15%"),
    (5, '"$"0.00', "$5.00"),
    (9.9, 2, "9.90"),
    (1200, 3, "1,200"),
    (7, "000", "007"),
    (2.5, 1, "3"),
    (1.005, 2, "1.01"),
    (0.00001, "General", "0.00001"),
    (-1234, "#,##0_);[Red]\\(#,##0\\)", "(1,234)"),
    (-5, "[$£-809]0.00", "-£5.00"),
    (5551234567, "(000) 000-0000", "(555) 123-4567"),
    (1234567, '0.0,,"M"', "1.2M"),
    (date(2023, 3, 5), "dd.mm.yyyy", "05.03.2023"),
    (date(2023, 3, 5), "[$-409]dddd, mmmm\\ d;@", "Sunday, March 5"),
    (datetime(2023, 3, 5, 14, 7), "yyyy-mm-dd hh:mm", "2023-03-05 14:07"),
    (time(20, 30), 18, "8:30 PM"),
    (1.5, "[h]:mm", "36:00"),
]


@pytest.mark.parametrize("date_1904", [False, True])
def test_conversation_text_is_what_excel_shows(project, date_1904):
    rows = [["input", "notContains"], *(["Hi", (value, code)] for value, code, _ in SHOWN)]
    assert bans(workbook(rows, date_1904=date_1904)) == [[text] for *_, text in SHOWN]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ((date(2023, 3, 5), 14), "regional settings"),
        ((date(2023, 3, 5), "[$-F800]dddd"), "regional settings"),
        ((date(2023, 3, 5), "[$-407]mmmm"), "regional settings"),
        ((5, "#,##0.00\\ [$€-407]"), "regional settings"),
        ((1.5, "# ?/?"), "not supported"),
        ((5, ";;;"), "hides its value"),
        ("#REF!", "the error #REF!"),
        ('="5"&"00"', "no stored value"),
    ],
)
def test_a_cell_that_cannot_be_known_is_refused_where_it_is_read(project, cell, problem):
    rows = [["input", "notContains", "note"], ["a", cell, ""], ["b", "x", cell]]
    refused, fine = bans(workbook(rows))
    assert "row 2, column notContains" in refused and problem in refused
    assert fine == ["x"]


def test_a_german_workbook_gives_only_what_is_sure(project):
    path = workbook([["input", "notContains"], ["a", (0.15, 9)], ["b", (9.9, 2)]])
    replace_in(path, "<vt:lpstr>Worksheets", "<vt:lpstr>Arbeitsblätter")
    percent, decimal = bans(path)
    assert percent == ["15%"] and "regional settings" in decimal


def test_a_formula_counts_by_its_stored_value(project):
    def formulas(sheet):
        for row, value in enumerate(["500", "#N/A", ""], 1):
            sheet.write_formula(row, 1, "=A1", None, value)

    stored, error, missing = bans(workbook([["input", "notContains"], *"abc"], formulas))
    assert stored == ["500"] and "#N/A" in error and "no stored value" in missing


def test_a_merged_cell_covers_its_rows_and_a_tall_row_is_one(project):
    def merges(sheet):
        sheet.merge_range("B2:B4", "500")
        sheet.merge_range("A3:A4", "b")

    assert bans(workbook([["input", "notContains"], ["a"]], merges)) == [["500"], ["500"]]


def test_a_far_cell_is_named_and_costs_nothing(project):
    path = workbook([["input", "notContains"], "ab"], lambda sheet: sheet.write("XFD1048576", "x"))
    load(path)
    tracemalloc.start()
    good, stray = bans(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert good == ["b"] and "row 1048576, column XFD" in stray and peak < 5e6


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "copy",
    [
        ("export", "out.json", "--sheet"),
        ("merge", "s.xlsx", "--out"),
        ("clean", "s.xlsx", "--apply", "all", "--out"),
    ],
    ids=lambda words: words[0],
)
def test_a_copy_keeps_each_cells_meaning(project, copy, suffix):
    rows = [["input", "notContains", "maxLatencyMs"], ["a\xa0", (0.15, 9), (1200, 3)], ["b"]]
    workbook(rows, lambda sheet: sheet.merge_range("C2:C3", 1200, sheet.table[1][2].format))
    with chat_server(echo) as agent:
        run("s.xlsx", *agent.as_agent)
    assert command("agent", *copy, f"copy{suffix}").code == 0
    first, second = (case.dialog.expect for case in load(f"copy{suffix}"))
    assert first.not_contains == ["15%"]
    assert first.max_latency_ms == second.max_latency_ms == 1200


def save_in_the_grid(path, text):
    layouts = sheet_behind(path, Settings())
    tabs = grids.tabs_of(layouts, {})
    tabs[0].rows[0].cells[0] = text
    grids.save_tabs([layout.table for layout in layouts], tabs, version_of(path), flatten=True)


def test_the_grid_keeps_a_number_that_was_not_edited(project):
    path = workbook([["input", "notContains", "maxLatencyMs"], ["a", (0.15, 9), (1200, 3)]])
    save_in_the_grid(path, "edited")
    [case] = load(path)
    expect = case.dialog.expect
    assert (case.title, expect.not_contains, expect.max_latency_ms) == ("edited", ["15%"], 1200)


def test_an_edit_keeps_windows_1252_or_changes_nothing(project):
    path, text = Path("s.csv"), "sep=;\r\ninput;execute;expected\r\nGebühr\xa0€;nein;a\r\n"
    path.write_bytes(text.encode("cp1252"))
    assert command("agent", "clean", path, "--apply", "all").code == 0
    assert command("agent", "enable", path, "1").code == 0
    assert path.read_bytes() == text.replace("\xa0", " ").replace("nein", "YES").encode("cp1252")
    save_in_the_grid(path, "Köln")
    with pytest.raises(BadInputError, match="cannot hold '日'"):
        save_in_the_grid(path, "日本")
    assert b"K\xf6ln;YES" in path.read_bytes()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_very_short_files_are_read_as_written(tmp_path, encoding):
    letters = bytes(range(128, 256)).decode("cp1252", "ignore")
    letters += "" if encoding == "cp1252" else "Łя日😀\u200b"
    for letter in letters:
        for text in (f"input\n{letter}", f"a;b\r\nK{letter}ln;{letter}\r\n"):
            (tmp_path / "t.csv").write_bytes(text.encode(encoding))
            assert read_text(tmp_path / "t.csv") == text


def test_flags_in_other_languages_and_counts_with_separators(project):
    flags = ["WAHR", "FALSCH", "ja", "nein", "VRAI", "FAUX"]
    rows = [f"{flag};Hi;1" for flag in flags] + ["ja;Hi;6.000", "ja;#BEZUG!;1"]
    *cases, count, lost = load(project.write("s.csv", "\n".join(["execute;input;repeats", *rows])))
    assert [case.is_on for case in cases] == [True, False] * 3
    assert "two ways" in str(count.error) and "#BEZUG!" in str(lost.error)


def values_of(project, table):
    scenario = one_step({"rules": []}, payload={"v": "$v"}, cases=table.name)
    cases = load(project.write("t.yaml", scenario))
    return [str(c.error) if isinstance(c, BrokenCase) else c.actions[0].payload["v"] for c in cases]


def test_a_case_table_keeps_what_a_workbook_stores(project):
    cells = [(0.15, 9), (1200.5, 3), (date(2023, 3, 5), 14), True]
    table = workbook([["v"], *([cell] for cell in cells)])
    assert values_of(project, table) == [0.15, 1200.5, "2023-03-05", True]


@pytest.mark.parametrize(
    ("separator", "cells", "outcome"),
    [
        (";", ["1.250,50", "12,5", "0,125", "9.5", "'6.000"], [1250.5, 12.5, 0.125, 9.5, "6.000"]),
        (";", ["WAHR", "FALSCH", ""], [True, False, None]),
        (",", ["SAND", "USDC"], ["SAND", "USDC"]),
        (",", ["6.000", "007"], [6.0, "007"]),
        (";", ["6.000"], "6.000 can be read in two ways"),
        ("\t", ["6.000", "12,5"], "6.000 can be read in two ways"),
        (",", ['"1,200"', "5"], "1,200 would be text"),
        (",", ["1.23457E+11"], "has rounded this number"),
        (",", ["#REF!"], "the error #REF!"),
    ],
)
def test_a_case_tables_cell_is_right_or_refused(project, separator, cells, outcome):
    lines = [f"case{separator}v", *(f"c{n}{separator}{cell}" for n, cell in enumerate(cells))]
    found = values_of(project, project.write("c.csv", "\n".join(lines)))
    if isinstance(outcome, str):
        assert "row 2, column v" in found[0] and outcome in found[0]
    else:
        assert found == outcome


@pytest.mark.parametrize("rows", [1, 500])
def test_a_full_disk_is_an_error_and_leaves_the_old_workbook(project, rows):
    project.write("s.csv", "\n".join(["input,expected", *(f"q{n},a" for n in range(rows))]))
    project.write("o.xlsx", "")
    assert command("agent", "merge", "s.csv", "--out", "o.xlsx", "--force").code == 0
    old = Path("o.xlsx").read_bytes()
    done = subprocess.run(
        [sys.executable, "-Bm", "xgr_suite", "agent", "merge", "s.csv", "--out=o.xlsx", "--force"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert done.returncode == 2 and "o.xlsx: cannot write" in done.stderr
    assert "Traceback" not in done.stderr and Path("o.xlsx").read_bytes() == old


words = st.text("aé日 <&\"'\n_x0D", max_size=8).map(lambda text: f"[{text}]")


@settings(max_examples=30)
@given(st.lists(st.lists(words | st.integers(-9, 10**9), min_size=2, max_size=2), max_size=3))
@example([["[_x000D_]", 1]])
def test_a_workbook_reads_as_another_library_reads_it(project, rows):
    path = workbook([["input", "expected"], *rows], constant_memory=len(rows) == 2)
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    theirs = [[c if isinstance(c, str) else str(int(c)) for c in r] for r in sheet.to_python()]
    [table] = read_tables(path, is_column)
    assert [table.headers, *(row.cells for row in table.rows)] == theirs


PIECES = ["input", "expected", "sep=", "#REF!", *",;\t\"'\r\n\0 a", "\xff\xfe", "\xfc", "\x81"]


@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_any_csv_file_gives_even_rows_or_an_error_that_names_it(tmp_path, pieces):
    (path := tmp_path / "t.csv").write_bytes("".join(pieces).encode("latin-1"))
    tables = peek_tables(path, is_column)
    try:
        tables += read_tables(path, is_column)
    except BadInputError as error:
        assert error.place.startswith(str(path)) and error.remedy
    assert all(len(row.cells) == len(table.headers) for table in tables for row in table.rows)


@given(
    st.sampled_from(
        ['r="A2"', 'r="2"', 't="s"', 's="1"', "<v>0.15</v>", "rId1", '"9"', "<sheets>"]
    ),
    st.sampled_from(["", 'r="a"', 't="d"', 't="e"', 's="9"', "<v>inf</v>", "<v>1e308</v>", '"14"']),
)
def test_a_damaged_workbook_gives_a_case_or_an_error_that_names_it(project, old, new):
    replace_in(path := workbook([["input", "expected"], ["a", (0.15, 9)]]), old, new)
    [case] = load(path)
    assert not isinstance(case, BrokenCase) or case.error.place.startswith("s.xlsx")


@given(
    st.floats(allow_nan=False, allow_infinity=False),
    st.text('0#?.,%;"\\_*[]$-@ymdhs/E ', max_size=8),
)
def test_any_format_is_shown_or_refused(number, code):
    assert stored_text(number, code)
    try:
        assert isinstance(shown_text(number, code), str)
    except UnknownDisplayError as error:
        assert "cell" in str(error)

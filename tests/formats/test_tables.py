import csv
import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from support.project import one_step
from xgr_suite.errors import BadInputError
from xgr_suite.formats import references
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.tables import read_tables
from xgr_suite.settings import Settings

is_column = {"input", "expected"}.__contains__
cell = st.text(st.characters(codec="utf-8", exclude_characters="\r\0"), min_size=1, max_size=8)


def read(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    return read_tables(tmp_path / "t.csv", is_column)[0]


@given(
    rows=st.lists(st.lists(cell.map(lambda text: f"<{text}>"), min_size=2, max_size=2), max_size=4),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from([[], [["Claims, billing; and more"], []], [["sep=;"]], [["", ""]]]),
)
def test_cells_survive_any_way_of_saving(tmp_path, rows, separator, encoding, above):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*above, ["input", "expected"], *rows, []])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode(encoding))
    [table] = read_tables(tmp_path / "t.csv", is_column)
    assert table.headers == ["input", "expected"]
    assert [(row.number, row.cells, row.error) for row in table.rows] == [
        (number, cells, None) for number, cells in enumerate(rows, len(above) + 2)
    ]


@pytest.mark.parametrize(("row", "column"), [("cost,$1,200", "3"), ("cost", "expected")])
def test_a_ragged_row_names_its_row_and_column(tmp_path, row, column):
    good, bad = read(tmp_path, f'input,expected\ncost,"$1,200"\n\n{row}\n').rows
    assert (good.cells, good.error) == (["cost", "$1,200"], None)
    assert bad.error.place.endswith(f"(row 4, column {column})")


@pytest.mark.parametrize(
    ("text", "message"),
    [('input,expected\na,b\n"open,b\nc,d\n', "row 3.*quote"), ("input,input\n", "two columns")],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, text, message):
    with pytest.raises(BadInputError, match=message):
        read(tmp_path, text)


def test_a_workbook_gives_text_and_refuses_a_rounded_number(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Claims")
        rows = [["Title"], ["input", "expected"], [7, True], [0.1, str(2**256 - 1)], ["x", 2**60]]
        for number, cells in enumerate(rows):
            sheet.write_row(number + 1, 0, cells)
    [table] = read_tables(tmp_path / "t.xlsx", is_column)
    assert [row.cells for row in table.rows[:2]] == [["7", "true"], ["0.1", str(2**256 - 1)]]
    assert table.rows[2].error.place.endswith("(sheet Claims, row 6, column expected)")
    (tmp_path / "t.xlsx").write_text("input,expected")
    with pytest.raises(BadInputError, match="not a workbook"):
        read_tables(tmp_path / "t.xlsx", is_column)


def test_a_scenario_takes_its_cases_from_a_file(project):
    project.write("rows.csv", f"Limits\namount;code;note\n{2**256 - 1};007;\n")
    payload = {"amount": "$amount", "code": "$code", "note": "$note"}
    path = project.write("t.yaml", one_step({"rules": []}, payload=payload, cases="rows.csv"))
    [case] = load_cases([path], Settings())
    assert case.actions[0].payload == {"amount": 2**256 - 1, "code": "007", "note": None}


def test_a_header_may_differ_in_case_but_then_hides_no_actor(project):
    project.write("rows.csv", "Limits\nAMOUNT,Owner,Case\n5,sales,small\n")
    payload = {"amount": "$amount", "to": "$owner"}
    path = project.write("t.yaml", one_step({"rules": []}, payload=payload, cases="rows.csv"))
    [case] = load_cases([path], Settings())
    assert case.actions[0].payload == {"amount": 5, "to": references.actor("owner")}
    assert case.title.endswith("[small]")

"""A sheet goes to the grid and back as it was written."""

import pytest
import xlsxwriter

WRITTEN = (
    "\ufeffRegression pack\r\n\r\n"
    "Utterance;Expected Results;Evaluator;Owner\r\n"
    f'"Is there\na limit?"; 500 XGR ;contains;{2**256 - 1}\r\n'
    "\r\n"
    "Ragged;a;contains;Ines;one too many\r\n"
    "Rain?;only help;contains;'=1+1\r\n"
)


@pytest.fixture
def opened(workbench, request):
    path = f"{request.node.name}.csv"
    (workbench.folder / path).write_bytes(WRITTEN.encode())
    return workbench.get("/sheet", path=path)


def test_only_the_edited_row_is_written_anew(workbench, opened):
    [tab] = opened["tabs"]
    assert tab["roles"] == ["input", "expected", "evaluator", ""]
    assert tab["rows"][0]["cells"][3] == str(2**256 - 1)
    tab["rows"][2]["cells"][0] = "Snow; or not?"
    workbench.put("/sheet", **opened)
    assert workbench.text(opened["path"]) == WRITTEN.replace("Rain?", '"Snow; or not?"')


def test_a_new_column_costs_a_ragged_row_none_of_its_cells(workbench, opened):
    [tab] = opened["tabs"]
    tab["headers"].append("goal")
    for row in tab["rows"]:
        row["cells"].append("")
    saved = workbench.put("/sheet", **opened)["tabs"][0]
    assert saved["rows"][1]["cells"] == ["Ragged", "a", "contains", "Ines", "one too many"]
    assert saved["rows"][0] == tab["rows"][0]


def test_an_outcome_follows_its_row_and_goes_stale_with_its_expectation(workbench, opened):
    workbench.run(opened["path"], agent="example")
    rows = opened["tabs"][0]["rows"]
    rows.reverse()
    rows[0]["cells"][1] = "something else"
    workbench.put("/sheet", **opened)
    outcomes = workbench.get("/sheet/outcomes", path=opened["path"])
    told = [(outcomes[n]["status"], outcomes[n].get("isStale")) for n in "123"]
    assert told == [("passed", True), ("error", None), ("passed", False)]
    assert "has 5 cells" in outcomes["2"]["cause"]


def test_a_workbook_is_flattened_only_by_consent_and_its_original_is_kept(workbench):
    with xlsxwriter.Workbook(file := workbench.folder / "book.xlsx") as book:
        for name in ("Smoke", "Full"):
            page = book.add_worksheet(name)
            page.write_row(0, 0, ["input", "expected"])
            page.write_row(1, 0, [name, "007"])
    original, opened = file.read_bytes(), workbench.get("/sheet", path="book.xlsx")
    opened["tabs"][1]["rows"][0]["cells"][0] = "=Hello"
    assert workbench.http.put("/sheet", json=opened).status_code == 400
    assert file.read_bytes() == original
    assert workbench.put("/sheet", **opened | {"flatten": True})["tabs"] == opened["tabs"]
    assert (workbench.folder / ".xgr-suite/originals/book.xlsx").read_bytes() == original

"""The Agents pages in Chromium."""

import threading

import xlsxwriter
from playwright.sync_api import expect

from support.agents import chat_server, echo
from support.project import REPOSITORY, eventually

MARKUP = "<img src=x onerror=console.log(1)><b>bold</b>"
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def statuses(page):
    return page.locator(".rows .badge")


def cell(page, text):
    return page.get_by_role("gridcell", name=text, exact=True).first


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_from_a_sheet_to_a_probe_a_run_and_a_comparison(page, workbench):
    page.open("agents")
    page.locator("[type=file]").set_input_files(REPOSITORY / "scenarios/agents/routing.csv")
    page.field("Agent").select_option("example")
    cell(page, "Is there a limit?").click()
    page.button("Probe").click()
    expect(page.get_by_role("tabpanel", name="Debugger")).to_contain_text(
        "may be for up to 500 XGR"
    )
    expect(statuses(page)).to_have_text(["passed"])
    page.button("Run").click()
    expect(page.run_status).to_contain_text("passed5 cases")

    page.tab("Expected results")
    page.field("Expected").fill("900 XGR")
    page.button("Add a check").click()
    page.pick("Words at most")
    page.keyboard.type("20")
    press(page, "Control+Enter")
    expect(page.run_status).to_contain_text("4 passed, 1 failed")
    assert 'Is there a limit?,900 XGR,contains,"{""maxWords"": 20}"' in workbench.text(
        "scenarios/routing.csv"
    )
    page.field("Status").select_option("failed")
    expect(statuses(page)).to_have_text(["failed"])
    expect(page.button("Run shown rows")).to_be_visible()

    page.get_by_role("link", name="Results").click()
    page.get_by_role("link", name="Compare").first.click()
    changed = page.frame_locator("iframe").locator("#comparison .change")
    expect(changed).to_have_count(1)
    expect(changed).to_contain_text("regressed")
    page.button("Export").click()
    with page.expect_download() as download:
        page.pick("Each row, as CSV")
    assert "900 XGR" in download.value.path().read_text()


def test_a_sheet_is_edited_by_keyboard_with_search_replace_paste_and_undo(page, workbench):
    workbench.write("keys.csv", "execute,input,expected\nYES,a cat,x\nYES,the Cat,y\nYES,a dog,z\n")
    page.open("sheet?path=keys.csv")
    page.field("Search").fill("cat")
    expect(page.get_by_text("2 of 3 rows")).to_be_visible()
    press(page, "Tab", "$", "&", "Tab", "Enter")
    page.field("Search").fill("/(a) dog/")
    page.field("Replace with").fill("$1 fox")
    page.button("Replace all").press("Enter")
    page.field("Search").fill("")
    page.get_by_role("grid").focus()
    press(
        page,
        "Control+Home",
        "Space",
        "ArrowDown",
        "End",
        "Delete",
        "Control+z",
        "ArrowDown",
        "q",
        "Escape",
    )
    press(page, "ArrowLeft", "Enter", "!", "Tab", "7", "Enter", "Control+z", "Control+y")
    page.button("Add row").click()
    page.evaluate(PASTE, '"two\nlines"\t007\r\n=SUM(1)\t"6"" nail"\r\n')
    press(page, "Control+s")
    expect(page.locator(".state")).to_have_text("Saved")
    assert workbench.text("keys.csv").splitlines()[1:] == [
        *("NO,a $&,x", "YES,the $&,y", "YES,a fox!,7"),
        *('YES,"two', 'lines",007', 'YES,\'=SUM(1),"6"" nail"'),
    ]


def test_a_profile_is_added_and_its_run_paused_resumed_and_shown_as_text(page, workbench):
    may_answer = threading.Semaphore(1)
    rows = "".join(f"{n} {MARKUP},bold,contains\n" for n in range(12))
    workbench.write("live.csv", f"input,expected,evaluator\n{rows}")
    with chat_server(lambda messages: may_answer.acquire() and echo(messages)) as agent:
        page.open("agents")
        page.button("Add a profile").click()
        page.field("Name").fill("parrot")
        page.field("URL").fill(agent.url)
        page.button("Save").click()
        expect(page.get_by_role("row", name="parrot")).to_contain_text(agent.url)
        page.get_by_role("link", name="live.csv").click()
        page.field("Agent").select_option("parrot")
        page.button("Run").click()
        expect(page.run_status).to_contain_text("running1 passed of 12")
        eventually(lambda: len(agent.seen) == 5)
        page.button("Pause").click()
        expect(page.run_status).to_contain_text("pausing")
        may_answer.release(100)
        expect(page.run_status).to_contain_text("paused")
        page.reload()
        page.button("Resume").click()
        expect(statuses(page)).to_have_text(["passed"] * 12)
    expect(page.locator(".said")).to_contain_text([f"0 {MARKUP}"] * 2)
    assert page.locator("main img, .said b, .grid b").count() == 0


def test_a_playground_conversation_becomes_a_case_with_its_evaluators(page, workbench):
    page.open("playground?agent=example")
    page.field("Message").fill("I have a claim")
    press(page, "Enter")
    page.button("Read the policy").click()
    page.get_by_label("The intent is expense_policy").wait_for()
    page.get_by_label("The intent is unclear").uncheck()
    page.field("Title of the case").fill("Policy by menu")
    page.button("Save as a case").click()
    page.get_by_role("link", name="scenarios/playground.yaml").click()
    page.tab("Evaluators and rules")
    page.field("Never").fill("/500/")
    press(page, "Enter")
    page.button("Remove /500/").wait_for()
    page.get_by_label("Empathy", exact=True).check()
    page.field("Threshold of Empathy").press("ArrowRight")
    page.button("Run").click()
    expect(page.run_status).to_contain_text("failed")
    expect(page.locator(".checks").first).to_contain_text("never /500/")
    saved = workbench.text("scenarios/playground.yaml")
    assert "empathy: 71" in saved and "expense_policy" in saved and "unclear" not in saved


def test_a_workbook_has_a_tab_for_each_sheet_and_is_run_as_one(page, workbench):
    with xlsxwriter.Workbook(workbench.folder / "book.xlsx") as book:
        for name, expected in (("Smoke", "help"), ("Full", "never said")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["input", "expected", "evaluator"])
            sheet.write_row(1, 0, [name, expected, "contains"])
    page.open("sheet?path=book.xlsx")
    page.field("Agent").select_option("example")
    page.button("Run").click()
    expect(page.run_status).to_contain_text("1 passed, 1 failed")
    expect(statuses(page)).to_have_text(["passed"])
    page.tab("Full")
    expect(statuses(page)).to_have_text(["failed"])


def test_of_ten_thousand_rows_only_those_in_view_are_drawn(page, workbench):
    rows = "".join(f"row {n},x\n" for n in range(1, 10_001))
    workbench.write("long.csv", f"input,expected\n{rows}")
    page.open("sheet?path=long.csv")
    page.get_by_role("grid").press("Control+End")
    expect(cell(page, "row 10000")).to_be_in_viewport()
    assert page.get_by_role("row").count() < 60
    press(page, "z", "Enter", "Control+s")
    expect(page.locator(".state")).to_have_text("Saved")
    assert workbench.text("long.csv") == f"input,expected\n{rows}".replace("row 10000", "z")

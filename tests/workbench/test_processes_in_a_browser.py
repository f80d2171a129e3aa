"""The Processes and Results pages in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from support.keys import store_key
from support.project import REPOSITORY, one_step

HUGE = str(2**256 - 1)
MARKUP = "<img src=x onerror=console.log(1)>"


@pytest.fixture(scope="module")
def examples(workbench):
    for name in ("bundles", "scenarios", "contracts/examples"):
        shutil.copytree(REPOSITORY / name, workbench.folder / "examples" / name)
    return "examples/scenarios"


def step(page, number):
    return page.get_by_role("group", name=f"Step {number}", exact=True)


def tab_to(page, name):
    """Presses Tab until the control with that name has the focus."""
    focused = "document.activeElement.ariaLabel ?? document.activeElement.textContent"
    for _ in range(120):
        page.keyboard.press("Tab")
        if page.evaluate(focused) == name:
            return
    raise AssertionError(f"the keyboard does not reach {name!r}")


def test_from_a_bundle_to_a_failure_its_fix_and_a_pass(page, workbench):
    page.open("processes")
    page.locator("[type=file]").set_input_files(REPOSITORY / "bundles/expense_approval.json")
    expect(page.locator(".node")).to_have_count(4)
    page.button("New test").click()

    page.field("amount").fill(HUGE)
    page.button("Run").click()
    expect(page.run_status).to_contain_text("failed")
    expect(page.locator(".callout.failed")).to_contain_text("[amount] <= u256")
    expect(page.locator(".node.invalid text")).to_have_text(["submit"])
    expect(page.locator(".inspector")).to_contain_text(HUGE)
    assert f"amount: {HUGE}" in workbench.text("scenarios/expense_approval.yaml")

    page.field("amount").fill("120000000000000000000")
    expect(step(page, 1)).to_contain_text("120 XGR in wei")
    page.button("Add a step").click()
    page.pick("Wake a step")
    step(page, 3).get_by_label("approved").select_option("true")
    page.button("Move step 3 up").click()
    expect(step(page, 2)).to_contain_text("Wake")
    page.button("Check a value of reimburse").click()
    page.pick("amount")
    step(page, 3).get_by_label("Comparison for amount").select_option("is above")
    expect(step(page, 3).get_by_label("amount", exact=True)).to_have_attribute(
        "data-field", "steps[2].steps.reimburse.input.amount.gt"
    )
    step(page, 3).get_by_label("amount", exact=True).fill("100")
    page.keyboard.press("Control+Enter")
    expect(page.run_status).to_contain_text("passed")
    page.button("Step await_decision, valid").click()
    for told in ("woken by", "[approved] == truetrue", "Receipttransaction0x"):
        expect(page.locator(".inspector")).to_contain_text(told)

    saved = workbench.text("scenarios/expense_approval.yaml")
    assert saved.startswith("# The payload holds sample values")
    assert "reimburse: {valid: true, input: {amount: {gt: 100}}}" in saved
    assert workbench.cli("run", "scenarios/expense_approval.yaml").returncode == 0
    page.get_by_role("link", name="Full report").click()
    report = page.frame_locator("iframe")
    report.get_by_role("link", name="Coverage").click()
    expect(report.locator(".gaps")).to_contain_text("escalate")


def test_a_process_is_edited_and_run_by_keyboard_alone(page, workbench):
    rule = {"payload": {"n": {"type": "int64"}, "note": {"type": "string"}}, "rules": ["[n] > 1"]}
    workbench.write("keys.yaml", one_step(rule, payload={"n": 1, "note": "x"}, title="By keys"))
    page.open("processes")
    expect(page.get_by_role("heading", name="Tests")).to_be_visible()
    tab_to(page, "By keys")
    page.keyboard.press("Enter")
    expect(step(page, 1)).to_be_visible()
    tab_to(page, "n")
    page.keyboard.type("5")
    page.keyboard.press("Tab")
    page.keyboard.type(MARKUP)
    tab_to(page, "Add a step")
    for key in ("Enter", "ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.field("Duration")).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.run_status).to_contain_text("passed")
    tab_to(page, "Step A, valid")
    expect(page.locator(".inspector")).to_contain_text(MARKUP)
    assert "advance: 1h" in workbench.text("keys.yaml")
    assert page.locator("img").count() == 0


def test_a_mistake_is_shown_at_its_field_and_can_be_undone(page, workbench, examples):
    page.open(f"process?path={examples}/expense_is_approved.yaml")
    mistakes = page.get_by_role("status", name="Mistakes")
    expect(mistakes).to_contain_text("No mistakes")
    page.field("Duration").fill("47 hours")
    expect(mistakes).to_contain_text("A duration needs a unit")
    page.tab("Setup")
    mistakes.get_by_role("button", name="Show").click()
    expect(page.field("Duration")).to_be_focused()
    expect(page.field("Duration")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("link", name="Results").click()
    page.get_by_role("dialog", name="Leave without saving?").get_by_text("Cancel").click()
    page.button("Undo").click()
    expect(page.field("Duration")).to_have_value("47h")
    expect(mistakes).to_contain_text("No mistakes")


def test_a_change_on_disk_is_never_overwritten(page, workbench):
    workbench.write("shared.yaml", one_step({}, title="Mine"))
    page.open("process?path=shared.yaml")
    page.tab("Setup")
    page.field("Title").fill("Mine, edited")
    theirs = workbench.text(workbench.write("shared.yaml", one_step({}, title="Theirs")))
    page.keyboard.press("Control+s")
    page.button("Load it again").click()
    expect(page.get_by_role("heading", name="Theirs")).to_be_visible()
    assert workbench.text("shared.yaml") == theirs


def test_looking_at_every_form_of_every_example_changes_nothing(page, workbench, examples):
    for file in workbench.get("/project")["files"]:
        if file["kind"] in ("scenario", "suite") and file["path"].startswith(examples):
            page.open(f"{'suite' if file['kind'] == 'suite' else 'process'}?path={file['path']}")
            expect(page.locator(".head")).to_contain_text(file["path"])
            for tab in page.get_by_role("tablist", name="Editor").get_by_role("tab").all():
                tab.dispatch_event("click")
                page.get_by_role("tabpanel", name=tab.text_content()).wait_for()
                assert page.locator(".panel > .problem, [role=alert]").all_text_contents() == []
            expect(page.locator(".state")).to_be_empty()


def test_a_waiting_step_is_woken_and_the_clock_jumped_by_hand(page, examples):
    page.open(f"process?path={examples}/expense_is_approved.yaml")
    page.tab("By hand")
    page.button("Deploy").click()
    page.button("Start expense").click()
    page.button("Wake await_decision").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("approved").select_option("true")
    dialog.get_by_label("By").select_option("employee")
    page.button("Wake").click()
    expect(dialog.get_by_role("alert")).to_contain_text("rpc")
    dialog.get_by_label("By").select_option("manager")
    page.button("Wake").click()
    expect(page.button("Step reimburse, valid")).to_be_visible()
    page.button("Start expense").click()
    expect(page.button("Step await_decision, waiting")).to_be_visible()
    page.get_by_role("tabpanel", name="By hand").get_by_label("Duration").fill("2d1m")
    page.button("Jump the clock").click()
    expect(page.button("Step escalate, valid")).to_be_visible()
    page.button("Close the chain").click()
    expect(page.button("Deploy")).to_be_visible()


def test_a_locked_signer_is_pointed_out_and_unlocked(page, workbench):
    store_key(workbench, "signers/treasurer.json")
    workbench.write("signed.yaml", one_step({}, actors=["treasurer"]))
    page.open("process?path=signed.yaml")
    expect(page.get_by_role("tab", name="Signers")).to_have_attribute("data-count", "1")
    page.tab("Signers")
    page.button("Unlock treasurer").click()
    page.field("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("password")
    page.field("Password").fill("pw")
    page.keyboard.press("Enter")
    try:
        page.button("Lock treasurer").wait_for()
        page.button("Run").click()
        expect(page.run_status).to_contain_text("passed")
    finally:
        workbench.post("/signers/lock", alias="treasurer")


def test_a_search_finds_a_fault_which_is_kept_as_a_failing_test(page, workbench):
    rule = {"payload": {"n": {"type": "int64"}}, "rules": ["100 / [n] > 0"]}
    workbench.write("divides.yaml", one_step(rule, payload={"n": 5}))
    page.open("process?path=divides.yaml")
    page.button("Search for faults").click()
    page.field("Runs at most").fill("40")
    page.button("Search").click()
    expect(page.get_by_role("region", name="Finding", exact=True)).to_contain_text("n = 0")
    page.button("Keep as a test").click()
    page.button("Run").click()
    expect(page.run_status).to_contain_text("failed")
    page.open("results")
    expect(page.get_by_role("row", name="divides.yaml")).to_contain_text("1 fault")


def test_a_plan_of_xgrs_is_edited_with_all_else_left_as_it_was(page, workbench, corpus):
    page.open("processes")
    page.locator("[type=file]").set_input_files(
        [corpus / "api_saves_plan.json", corpus / "test_api_routes.json"]
    )
    page.get_by_role("link", name="xrc137_api_slow_json_ok").click()
    page.tab("Expectations")
    page.field("Ok").fill("false")
    page.field("Mocks").select_option("test_api_routes.json")
    page.button("Run").click()
    expect(page.run_status).to_contain_text("failed")
    was = (corpus / "api_saves_plan.json").read_text().splitlines()
    now = workbench.text("scenarios/api_saves_plan.json").splitlines()
    assert [b.strip() for a, b in zip(was, now, strict=True) if a != b] == ['"value": false']
    page.button("Undo").click()
    page.button("Run").click()
    expect(page.run_status).to_contain_text("passed")
    assert json.loads("\n".join(was)) == workbench.read_json("scenarios/api_saves_plan.json")

"""The HTML report in a real browser."""

import pytest
from playwright.sync_api import expect
from results.runs import HUGE, bundle_of

from xgr_suite.results.comparison import compare
from xgr_suite.results.reports import write_reports


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's report offline. A script error or a request for anything else fails the test."""
    page, mishaps = browser.new_page(offline=True), []
    page.on("pageerror", mishaps.append)
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("request", lambda request: "report.html" in request.url or mishaps.append(request.url))

    def open_report(run, place="", **options):
        write_reports(run, html=tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri() + place)
        return page

    yield open_report
    page.close()
    assert mishaps == []


def test_a_failure_shows_its_path_its_wake_ups_and_the_step_to_blame(visit, bundle):
    case = visit(bundle("red"), "#case-3").locator("#case-3")
    expect(case.locator(".inspector h4")).to_contain_text("1:2 reserve invalid")
    expect(case.locator(".wake-up.wake")).to_have_count(2)
    expect(case.locator(".node.invalid text")).to_have_text(["reserve", "await_stock"])
    expect(case.locator('[data-link="await_stock cancel invalid"].taken')).to_have_count(1)
    expect(case.locator('[data-link="await_stock confirm valid"]:not(.taken)')).to_have_count(1)
    case.locator('.node[data-step="place_order"]').click()
    expect(case.locator(".inspector")).to_contain_text("LAMP-7")
    case.locator('.timeline [data-process="order 1:3"]').press("Enter")
    expect(case.locator(".inspector h4")).to_contain_text("cancel")


def test_filters_and_paging_reach_every_case_of_a_large_run(visit, bundle):
    page = visit(bundle_of(bundle("red").cases * 150))
    shown = page.locator("#shown")
    expect(shown).to_have_text("100 of 600 cases")
    page.click("#more")
    expect(page.locator("#list > .case")).to_have_count(600)
    page.click("fieldset >> text=Passed")
    expect(shown).to_have_text("100 of 150 matching cases")
    page.fill("[name=search]", "LOAN")
    expect(shown).to_have_text("No case matches.")
    page.click(".findings >> text=grant #1 valid")
    expect(page.locator("#list > .case").first).to_have_id("case-2")
    page.evaluate("location.hash = '#case-600'")
    expect(page.locator("#case-600 .timeline")).to_be_visible()


def test_users_text_and_large_numbers_arrive_unchanged(visit, bundle):
    case = visit(bundle("odd"), "#case-2").locator("#case-2")
    expect(case.locator(".title")).to_contain_text("</script><img src=x onerror=alert(1)>")
    for number in (HUGE, 2**53 + 1):
        expect(case.locator(".inspector")).to_contain_text(str(number))
    expect(case.locator(".timeline")).to_contain_text("of 301 processes shown")
    assert case.page.locator("img").count() == 0


def test_a_conversation_shows_turns_tools_and_the_attempt_that_failed(visit, bundle):
    page = visit(bundle("talks"), "#agents")
    page.click("#agents >> text=wobbly")
    first = page.locator("#case-2 .conversation > details").first
    expect(first.locator("summary")).to_contain_text("failed thread 1, request 2")
    expect(first.locator(".tool")).to_contain_text(f'find_order({{"order": {2**63 + 1}}})')
    assert "First line\n</script><img" in first.locator(".said").last.inner_text()


def test_the_comparison_links_to_its_cases(visit, bundle):
    red = bundle("red")
    page = visit(red, comparison=compare([("before", bundle("green")), ("after", red)]))
    page.click("nav >> text=Comparison")
    expect(page.locator("#cases")).to_be_hidden()
    expect(page.locator(".change").first).to_contain_text("Expectation")
    page.click("#comparison a[href='#case-2']")
    expect(page.locator("#case-2 .callout")).to_be_visible()


def test_dark_follows_the_system_and_paper_gets_every_section_in_light(visit, bundle):
    page = visit(bundle("red"))
    body = page.locator("body")
    light = body.evaluate("body => getComputedStyle(body).color")
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("color", light)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(body).to_have_css("color", light)
    expect(page.locator("#coverage")).to_be_visible()
    expect(page.locator("#list > .case[open]")).to_have_count(3)

import pytest

from support.workbench import serving


@pytest.fixture(scope="module")
def workbench(tmp_path_factory):
    """The tests of a module share it, so each gives its files names of its own."""
    (folder := tmp_path_factory.mktemp("beside") / "project").mkdir()
    with serving(folder) as running:
        yield running


@pytest.fixture
def page(browser, workbench):
    """A script error, or a request to anywhere but the workbench, fails the test."""
    from playwright.sync_api import expect

    page, mishaps = browser.new_page(viewport={"width": 1400, "height": 900}), []
    expect.set_options(timeout=30_000)
    page.on("pageerror", mishaps.append)
    page.on("console", lambda said: "status of 4" in said.text or mishaps.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(workbench.url) or mishaps.append(sent.url))
    page.open = lambda place: page.goto(f"{workbench.link}#/{place}")
    page.button = lambda name: page.get_by_role("button", name=name, exact=True)
    page.tab = lambda name: page.get_by_role("tab", name=name).click()
    page.field = lambda name: page.get_by_label(name, exact=True)
    page.pick = lambda name: page.get_by_role("menuitem", name=name).first.click()
    page.run_status = page.get_by_role("status", name="Run")
    yield page
    page.close()
    assert mishaps == []

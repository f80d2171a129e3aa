import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.project import Project

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus():
    """The folder of XGR's own exported files, which this repository does not hold."""
    if not (folder := os.environ.get("XGR_SUITE_CORPUS")):
        pytest.skip("set XGR_SUITE_CORPUS to the folder of XGR's exported files")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright is open, nothing else can start an event loop."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install chromium to test the HTML report and the workbench")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("XGR_SUITE_PASSWORD", raising=False)
    return Project(tmp_path)

"""Collects plans and scenarios as pytest tests, and offers the `devnet` fixture.

pytest loads this in every project where xgr-suite is installed. So it imports nothing of ours
until it meets a file that is recognisably one of our tests.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from xgr_suite.api import Devnet
    from xgr_suite.formats.cases import Case
    from xgr_suite.formats.notices import Notice
    from xgr_suite.runner.suite import Run
    from xgr_suite.settings import Settings

# A scenario has all three of these, so one slip does not hide it. The loader has the last word.
_SCENARIO_MARKS = [
    re.compile(rb"\b(%b)[\"']?\s*:" % words)
    for words in (
        b"bundles|contracts|actors",
        b"steps",
        b"start|wake|talk|backend|advance|expect|balance",
    )
]
_EXPORT_MARK = re.compile(rb"xgr\.(multi-)?test-")
_SUITE_MARKS = [
    re.compile(rb"\bconversations[\"']?\s*:"),
    re.compile(rb"\b(input|turns)[\"']?\s*:|\.(csv|tsv|xls[xm])\b"),
]
_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
_SNIFFED_BYTES = 16 * 2**20
_RUN: "pytest.StashKey[Run | Exception]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("xgr-suite")
    group.addoption(
        "--xgr-mocks", action="append", default=[], type=Path, metavar="FILE", help="As --mocks."
    )
    group.addoption(
        "--xgr-allow-host", action="append", default=[], metavar="HOST", help="As --allow-host."
    )
    group.addoption("--xgr-allow-commands", action="store_true", help="As --allow-commands.")
    group.addoption("--xgr-yes", action="store_true", help="Agree to heavy traffic to agents.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix.lower() in (".yaml", ".yml", ".json") and file_path.is_file():
        with file_path.open("rb") as file:
            text = file.read(_SNIFFED_BYTES).replace(b"\0", b"")  # UTF-16 pads ASCII with these
        if _EXPORT_MARK.search(text) or sum(bool(m.search(text)) for m in _SCENARIO_MARKS) > 1:
            return ScenarioFile.from_parent(parent, path=file_path)
        if all(mark.search(text) for mark in _SUITE_MARKS):
            return AgentSuiteFile.from_parent(parent, path=file_path)
    elif file_path.suffix.lower() in _SHEET_SUFFIXES and _is_our_project(parent.config):
        return AgentSuiteFile.from_parent(parent, path=file_path)
    return None


def _is_our_project(config: pytest.Config) -> bool:
    """A sheet has no mark of its own, so only the project around it can tell."""
    folders = (config.rootpath, config.invocation_params.dir)
    return any((f / name).exists() for f in folders for name in ("xgr-suite.toml", "scenarios"))


def _settings(config: pytest.Config) -> "Settings":
    from xgr_suite.settings import load_settings

    settings = load_settings()
    settings.mocks = [*settings.mocks, *config.getoption("xgr_mocks")]
    settings.allow_hosts = [*settings.allow_hosts, *config.getoption("xgr_allow_host")]
    return settings


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from xgr_suite.errors import XgrSuiteError
        from xgr_suite.formats.discovery import load_files

        try:
            cases = load_files([(self.path, False)], _settings(self.config), self._warn)
        except XgrSuiteError as error:
            raise self.CollectError(str(error)) from None
        for case in cases:
            name = case.id if case.id.startswith(case.title) else f"{case.title} [{case.id}]"
            yield ScenarioItem.from_parent(self, name=name, case=case)

    def _warn(self, notice: "Notice") -> None:
        self.warn(pytest.PytestCollectionWarning(str(notice)))


class AgentSuiteFile(pytest.File):
    """Yields no test: a suite's gates judge a whole run, which pytest has no place for."""

    def collect(self) -> list[pytest.Item]:
        from xgr_suite.errors import XgrSuiteError
        from xgr_suite.formats.discovery import load_files

        try:
            cases = load_files([(self.path, False)], _settings(self.config))
        except XgrSuiteError as error:
            raise self.CollectError(str(error)) from None
        if cases:
            message = f"pytest does not run agent suites. Run: xgr-suite run {self.nodeid}"
            self.warn(pytest.PytestCollectionWarning(message))
        return []


class ScenarioItem(pytest.Item):
    def __init__(self, *, case: "Case", **terms: Any) -> None:
        super().__init__(**terms)
        self.case = case

    def runtest(self) -> None:
        from xgr_suite.results.explain import explain, headline

        result = self._run().one(self.case)
        if result.status == "skipped":
            pytest.skip("; ".join(result.notes))
        if result.status != "passed":
            lines = [headline(result), *explain(result)]
            pytest.fail("\n".join(line.plain for line in lines), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from xgr_suite.errors import XgrSuiteError

        if isinstance(excinfo.value, XgrSuiteError | pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _run(self) -> "Run":
        """One chain and one unlocking for all of this process's cases."""
        from xgr_suite.errors import XgrSuiteError
        from xgr_suite.runner.agent_options import require_consent
        from xgr_suite.runner.suite import Run

        config = self.config
        if _RUN not in config.stash:
            cases = [item.case for item in self.session.items if isinstance(item, ScenarioItem)]
            settings, yes = _settings(config), config.getoption("xgr_yes")
            run = Run(cases, settings, allow_commands=config.getoption("xgr_allow_commands"))
            run.confirm_traffic = partial(require_consent, settings=settings, yes=yes)
            try:
                config.stash[_RUN] = run.__enter__()
                config.add_cleanup(run.__exit__)
            except XgrSuiteError as error:
                config.stash[_RUN] = error
        if isinstance(ready := config.stash[_RUN], Exception):
            raise ready
        return ready


@pytest.fixture
def devnet(pytestconfig: pytest.Config) -> Iterator["Devnet"]:
    """A private XDaLa node for one test. See `xgr_suite.api.Devnet`."""
    from xgr_suite.api import Devnet

    with Devnet(settings=_settings(pytestconfig)) as network:
        yield network

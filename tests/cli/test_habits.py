"""The everyday options of `run`, the Python API and the pytest plugin."""

import os
import signal
import subprocess
import sys

import pytest

from support.keys import at_terminal
from support.node import GATE
from support.project import COMMAND, eventually, one_step
from xgr_suite import api


def table(*passing):
    rule = {"payload": {"ok": {"type": "bool"}}, "rules": ["[ok]"]}
    return one_step(rule, payload={"ok": "$ok"}, cases=[{"ok": ok} for ok in passing])


def ran(done):
    return [
        line.split("[")[1][0]
        for line in done.stdout.splitlines()
        if line.startswith(("PASSED", "FAILED"))
    ]


def test_list_fail_fast_and_last_failed(project):
    project.write("t.yaml", table(True, False, False))
    assert project.cli("run", "--list").stdout.splitlines()[1] == "t.yaml --case 2  one step [2]"
    assert ran(project.cli("run", "--fail-fast")) == ["1", "2"]
    assert ran(project.cli("run", "--last-failed")) == ["2"]
    project.write("t.yaml", table(True, True, False))
    assert ran(project.cli("run", "--last-failed")) == ["2"]
    assert ran(project.cli("run", "--last-failed")) == ["1", "2", "3"]


def test_reports_and_coverage_need_no_bundle_and_never_overwrite_a_test(project):
    project.write("t.yaml", table(True))
    done = project.cli(
        "run", "--junit", "j.xml", "--html", "r.html", "--markdown", "r.md", "--fail-under", "100"
    )
    assert (done.returncode, ran(done)) == (1, ["1"])
    assert sorted(path.name for path in project.folder.iterdir()) == [
        "j.xml",
        "r.html",
        "r.md",
        "t.yaml",
    ]
    project.write("t.yaml", one_step({}))
    assert project.cli("run", "--fail-under", "100").returncode == 0
    assert "must not replace" in project.cli("run", "t.yaml", "--out", "t.yaml").stderr


def test_watch_runs_again_when_a_file_changes(project):
    project.write("t.yaml", table(False))
    log = project.folder / "log"
    with log.open("w") as output:
        watcher = subprocess.Popen(
            [*COMMAND, "run", "--watch", "--out", "r.json"],
            stdout=output,
            stderr=output,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
    try:
        eventually(lambda: "Watching" in log.read_text(), 60)
        project.write("t.yaml", table(True))
        eventually(
            lambda: "PASSED" in log.read_text() and log.read_text().rstrip().endswith("stops."), 60
        )
        watcher.send_signal(signal.SIGINT)
        assert (watcher.wait(30), "FAILED" in log.read_text()) == (130, True)
    finally:
        watcher.kill()


def test_no_color_and_shell_completion(project, monkeypatch):
    project.write("t.yaml", table(True))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "32mPASSED" in at_terminal(["run"], [])[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "32m" not in at_terminal(["run"], [])[1]
    asking = {
        "_XGR_SUITE_COMPLETE": "complete_bash",
        "COMP_WORDS": "xgr-suite run --fail-f",
        "COMP_CWORD": "2",
    }
    assert project.cli(env=os.environ | asking).stdout.split() == ["--fail-fast"]


def test_help_imports_nothing_heavy(project):
    imported = project.cli("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert [
        name for name in ("pydantic", "eth_abi", "httpx", "aiohttp") if f" {name}\n" in imported
    ] == []


def test_the_api(project):
    project.write("t.yaml", table(True, False))
    result = api.run("t.yaml", out="r.json")
    assert [case.status for case in result.cases] == ["passed", "failed"]
    assert "`[ok]` is false with ok = false" in api.explain(result.cases[1])
    assert not api.compare(
        [("stored", api.read_result(project.folder / "r.json")), ("held", result)]
    ).has_changes
    assert api.coverage(result).percent == 100
    with pytest.raises(api.XgrSuiteError, match="none of the 2 cases"):
        api.run("t.yaml", keyword="nothing")


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=200).stdout


FIXTURE_USER = """
    import pytest
    from xgr_suite.api import XgrSuiteError

    def test_it(devnet):
        devnet.deploy("gate.json")
        allow = {"default": {"rpc": [devnet.address("agent")]}}
        woken, late = (devnet.start("gate", {"__wakeUp": allow}) for _ in range(2))
        with pytest.raises(XgrSuiteError, match="denied"):
            devnet.wake(woken, "Gate", by="stranger")
        assert devnet.wake(woken, "Gate", {"go": True}, by="agent") == 1
        assert [devnet.session(s).steps[1].valid for s in (woken, late)] == [True, None]
        devnet.advance(3600)
        assert devnet.session(late).steps[1].valid is False
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_pytest_collects_scenarios_and_offers_a_devnet(project, workers):
    project.write("scenarios/t.yaml", table(True, False))
    project.write("gate.json", GATE)
    project.write("test_backend.py", FIXTURE_USER)
    printed = run_pytest("-n", workers)
    assert "1 failed, 2 passed" in printed
    assert "`[ok]` is false with ok = false" in printed


def test_the_plugin_costs_other_projects_nothing(project):
    project.write("workflow.yaml", "steps: [1]")
    check = "assert [m for m in sys.modules if m.startswith('xgr_suite.')] == ['xgr_suite.pytest_plugin']"
    project.write("test_other.py", f"import sys\ndef test_it():\n    {check}")
    assert "1 passed" in run_pytest()


def test_a_sheet_runs_without_loading_the_chain(project):
    project.write("suite.csv", "input,expected,evaluator\nhello,e,contains\n")
    script = (
        "import atexit, sys; from xgr_suite.cli import main\n"
        "heavy = {'eth_abi', 'cel_expr_python', 'xgr_suite.chain.network'}\n"
        "atexit.register(lambda: print('loaded:', heavy & set(sys.modules)))\n"
        "main()"
    )
    command = [sys.executable, "-c", script, "run", "suite.csv", "--agent", "example", "--yes"]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert "1 passed" in printed
    assert "loaded: set()" in printed

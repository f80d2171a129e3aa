"""`xgr-suite run` as a process: what it prints, how it exits, and what it leaves behind."""

import os
import re
import shlex
import signal
import subprocess
import threading
from pathlib import Path
from textwrap import dedent

import pytest

from support import exports
from support.processes import descendants, is_alive
from support.project import COMMAND, eventually, one_step
from support.servers import http_server
from xgr_suite.results.store import read_result

STARVED = """
    title: Both checks pass
    bundles:
      loan:
        orchestration:
          structure:
            apply:
              rule: Pass
              onValid:
                spawns: [income, identity]
                join: {joinid: grant, mode: all, from: [{node: income, when: valid}, {node: identity}]}
            income: {rule: Income}
            identity: {rule: Pass}
            grant: {rule: Pass}
        rules:
          Pass: {onValid: {payload: {salary: 900}}}
          Income: {payload: {salary: {type: int64}}, rules: ["[salary] >= 1000"]}
    steps:
      - start: loan
      - {expect: loan, steps: {grant: valid}}
"""


def test_a_failure_explains_itself_and_its_rerun_command_works(project):
    project.write("my tests/loan.yaml", STARVED)
    done = project.cli("run", "my tests")
    printed = re.sub(r"[\d.]+m?s(?=\)|\n\nTo)|  [\d,]+ gas", "", done.stdout)
    starved = (
        "its join can no longer be met: 0 of 2 delivered; "
        "income (1:3) was invalid, not valid; identity has not finished"
    )
    assert printed == dedent(f"""\
        FAILED  Both checks pass  (1/2 checks, )

          loan  session 1 of owner
            1:1 apply        valid    +0s
            ├─ 1:3 income    invalid  +2s
            │      rule `[salary] >= 1000` is false with salary = 900
            ├─ 1:4 identity  valid    +2s
            └▶ 1:2 grant     aborted  +2s
                   {starved}

          ✗ loan: grant #1 valid: expected true, got nothing

          Cause: loan: income (1:3) was invalid: rule `[salary] >= 1000` is false with salary = 900
          Then:  loan: grant (1:2) was aborted: {starved}

        1 failed in{" "}

        To run again:
          xgr-suite run 'my tests/loan.yaml' --case 1
        """)
    assert (done.returncode, "development accounts for owner" in done.stderr) == (1, True)
    assert project.cli(*shlex.split(done.stdout.splitlines()[-1])[1:]).returncode == 1


def test_bad_input_exits_2_and_keeps_the_other_results(project):
    project.write("a.json", "{")
    failing = exports.plan({"rules": ["false"]})
    project.write(
        "b.json", exports.plans(exports.plan(runtime={"stepId": "X"}), exports.plan(), failing)
    )
    done = project.cli("run", "a.json", "b.json", "missing.json", "--out", "r.json.gz")
    statuses = [case.status for case in read_result(Path("r.json.gz")).cases]
    assert (done.returncode, statuses) == (2, ["error", "error", "passed", "failed", "error"])
    assert re.search(
        r"b\.json:\d+:\d+ \(plans\[0\]\.runtime\.stepId\): unknown step 'X'", done.stdout
    )
    assert sorted(path.name for path in project.folder.iterdir()) == [
        "a.json",
        "b.json",
        "r.json.gz",
    ]


def test_nothing_to_run_exits_2(project):
    assert "xgr-suite init" in project.cli("run").stderr
    project.write("t.yaml", one_step({}))
    assert [project.cli("run", "-k", text).returncode for text in ("other", "ONE")] == [2, 0]


def test_users_text_cannot_steer_the_terminal(project):
    project.write("t.yaml", one_step({}, title="\x1b[2J[bold]x[/]\nPASSED"))
    assert "\\x1b[2J[bold]x[/]\\nPASSED" in project.cli("run").stdout


def test_without_anvil_or_npm_the_message_says_what_to_install(project):
    project.write("t.yaml", one_step({}))
    done = project.cli("run", env={"PATH": "", "XGR_SUITE_CACHE": "cache"})
    assert (done.returncode, "Install Node.js with npm, or install Foundry" in done.stderr) == (
        2,
        True,
    )


@pytest.fixture
def held_run(project):
    """A run of three cases, held inside the second one's API call until `release` is set."""
    release = threading.Event()
    with http_server(lambda _: release.wait(60) and (200, {}, b"{}")) as server:
        held = {"apiCalls": [{"name": "c", "urlTemplate": server.url, "timeoutMs": 60_000}]}
        project.write("t.json", exports.plans(exports.plan(), exports.plan(held), exports.plan()))
        run = subprocess.Popen(
            [*COMMAND, "run", "t.json", "--allow-host", "127.0.0.1", "--out", "r.json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        try:
            eventually(lambda: server.seen, 60)
            children = descendants(run.pid)
            assert len(children) == 2
            yield run, children, release
            eventually(lambda: not any(map(is_alive, children)))
        finally:
            release.set()
            run.kill()
            run.communicate()


def statuses(project):
    return [case["status"] for case in project.read_json("r.json")["cases"]]


def test_anvil_does_not_outlive_a_runner_that_is_killed(project, held_run):
    run, children, _ = held_run
    run.kill()
    eventually(lambda: not any(map(is_alive, children)))
    assert '"status":"passed"' in (project.folder / "r.json.journal").read_text()


def test_a_lost_anvil_costs_one_case(project, held_run):
    run, (_, anvil), release = held_run
    os.kill(anvil, signal.SIGKILL)
    eventually(lambda: not is_alive(anvil))
    release.set()
    assert (run.wait(60), statuses(project)) == (2, ["passed", "error", "passed"])
    assert "(plans[1]): anvil stopped in the middle of the run" in run.stdout.read()


def test_ctrl_c_keeps_what_had_finished(project, held_run):
    run, _, _ = held_run
    run.send_signal(signal.SIGINT)
    assert (run.wait(60), statuses(project)) == (130, ["passed"])
    assert project.read_json("r.json")["status"] == "pending"

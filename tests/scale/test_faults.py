"""Kills, a full disk and a broken install: finished results survive, and nothing is left behind."""

import gzip
import os
import random
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import descendants, is_alive
from support.project import COMMAND, eventually, one_step
from xgr_suite.chain.toolchain import cache_folder, pins
from xgr_suite.devnet.anvil import find_anvil

RUN = ["run", "s/a.yaml", "--out", "r.json"]


def journalled(project):
    journal = project.folder / "r.json.journal"
    return journal.read_bytes().count(b'\n{"case":') if journal.exists() else 0


def files(project):
    return sorted(path.name for path in project.folder.iterdir())


@pytest.mark.parametrize("victim", ["runner", "worker", "warden", "anvil"])
def test_a_kill_at_a_random_point(project, suite, outcome, victim):
    suite(250)
    project.cli("run", "s/a.yaml", "--out", "plain.json")
    run = subprocess.Popen(
        [*COMMAND, *RUN, "--jobs", "2"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    point = random.Random(victim).randrange(20, 80)
    eventually(lambda: journalled(project) >= point, 90)
    family = descendants(run.pid)  # by generation: two workers, their wardens, their anvils
    finished = journalled(project)
    os.kill(
        {"runner": run.pid, "worker": family[0], "warden": family[2], "anvil": family[-1]}[victim],
        signal.SIGKILL,
    )
    run.wait(120)
    eventually(lambda: not any(map(is_alive, family)))
    if victim == "runner":
        assert (journalled(project) >= finished, "r.json" in files(project)) == (True, False)
    else:
        assert outcome("r.json")["counts"].get("error", 0) <= (victim != "worker")
    assert project.cli(*RUN, "--resume").returncode == 1
    assert outcome("r.json") == outcome("plain.json")
    assert files(project) == ["plain.json", "r.json", "s"]


def test_a_full_disk_keeps_the_old_result_and_what_had_finished(project, suite, outcome):
    suite(30)
    project.cli("run", "s/a.yaml", "--out", "plain.json")
    project.write("r.json", old := '{"kind": "xgr-suite.result", "version": 1, "runId": "old"}')

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = project.cli(*RUN, preexec_fn=small_disk)
    assert (done.returncode, "r.json.journal: cannot write the file" in done.stderr) == (2, True)
    assert ((project.folder / "r.json").read_text(), journalled(project) > 3) == (
        old,
        True,
    )
    project.cli(*RUN, "--resume")
    assert outcome("r.json") == outcome("plain.json")


def test_the_next_run_clears_a_half_written_file(project):
    dead = subprocess.Popen(["true"])
    dead.wait()
    for pid in (dead.pid, os.getpid()):
        project.write(f".r.json.{pid}-0a.partial", "{")
    project.cli("run", project.write("t.yaml", one_step({})), "--out", "r.json")
    assert files(project) == [f".r.json.{os.getpid()}-0a.partial", "r.json", "t.yaml"]


@pytest.fixture
def slow_npm(project):
    """An empty cache, and an npm that links the real anvil into place once `go` exists."""
    find_anvil()
    if not (installed := list((cache_folder() / "npm").glob(f"anvil-*-{pins()['anvil']}"))):
        pytest.skip("anvil comes from PATH here, so there is no package to install")
    script = f"""\
        #!{sys.executable}
        import os, sys, time
        open({str(project.folder / "installs")!r}, "a").write("x")
        while not os.path.exists({str(project.folder / "go")!r}):
            time.sleep(0.02)
        os.symlink({str(installed[0] / "node_modules")!r}, sys.argv[3] + "/node_modules")
    """
    project.write("bin/npm", script).chmod(0o755)
    project.write("t.yaml", one_step({}))
    env = {"PATH": str(project.folder / "bin"), "XGR_SUITE_CACHE": str(project.folder / "cache")}
    yield lambda: subprocess.Popen(
        [*COMMAND, "run", "t.yaml"],
        env=env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    (project.folder / "go").touch()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_install_that_is_interrupted_is_redone(project, slow_npm, how):
    first = slow_npm()
    eventually(lambda: (project.folder / "installs").exists(), 60)
    family = descendants(first.pid)
    first.send_signal(how)
    first.wait(30)
    eventually(lambda: not any(map(is_alive, family)))
    assert b"Traceback" not in first.stderr.read()
    (project.folder / "go").touch()
    assert slow_npm().wait(60) == 0
    assert not list(project.folder.glob("cache/npm/*partial*"))


def test_eight_runs_at_once_install_once(project, slow_npm):
    runs = [slow_npm() for _ in range(8)]
    eventually(lambda: (project.folder / "installs").exists(), 90)
    (project.folder / "go").touch()
    assert [run.wait(120) for run in runs] == [0] * 8
    assert (project.folder / "installs").read_text() == "x"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1_600_000_000,) * 2)


def test_oversized_input_is_refused_under_a_memory_cap(project):
    with Path("huge.json").open("wb") as file:
        file.truncate(20 * 2**30)
    member = gzip.compress(bytes(2**26), 1)
    Path("bomb.json.gz").write_bytes(member * 64)
    project.write("deep.json", "[" * 5_000_000)
    refusals = {
        "larger than the limit": ["run", "huge.json"],
        "at most 1 GB": ["analyze", "bomb.json.gz"],
        "deeper than 200": ["run", "deep.json"],
    }
    for words, arguments in refusals.items():
        done = project.cli(*arguments, preexec_fn=capped)
        assert (done.returncode, words in done.output) == (2, True), done.output

"""Workers, shards and a Dask cluster all give the result of a plain run."""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import exports
from support.keys import store_key
from support.processes import descendants, is_alive
from support.project import COMMAND, eventually
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.runner import cluster, workers
from xgr_suite.runner.connection import open_chain
from xgr_suite.runner.suite import select_cases
from xgr_suite.settings import load_settings


def test_any_number_of_jobs_gives_the_same_result(project, suite, outcome):
    suite(40)
    printed = set()
    for jobs in (1, 2, 5):
        done = project.cli("run", "s", "--jobs", jobs, "--out", f"{jobs}.json")
        printed.add(tuple(line[:22] for line in done.stdout.splitlines() if "passed" not in line))
    assert outcome("1.json") == outcome("2.json") == outcome("5.json")
    assert (outcome("1.json")["counts"], len(printed)) == (
        {"passed": 35, "failed": 6, "error": 1},
        1,
    )
    project.cli("run", "s", "--jobs", 2, "--fail-fast", "--out", "x.json")
    assert outcome("x.json")["cases"] == outcome("1.json")["cases"][:4]


def test_workers_that_are_spawned_as_on_macos_and_windows(project, suite, monkeypatch):
    suite(6)
    monkeypatch.setattr(workers.threading, "active_count", lambda: 2)
    cases = select_cases([Path("s/a.yaml")], load_settings())
    with ExitStack() as resources:
        runner = open_chain(cases, load_settings(), NetworkChoice(), None, resources)
        spread = [result.sessions for result in workers.on_this_machine(runner, cases, 2)]
        assert spread == [runner.run(case).sessions for case in cases]


def test_the_api_never_runs_an_unguarded_script_twice(project, suite):
    suite(70)
    script = project.write(
        "script.py",
        "import threading\n"
        "from xgr_suite import api\n"
        "print('began')\n"
        "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
        "print(len(api.run('s/a.yaml').cases))\n",
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "began\n70\n"


def test_shards_merge_into_the_whole_run_and_only_when_all_are_there(project, suite, outcome):
    suite(9)
    project.cli("run", "s", "--out", "whole.json")
    parts = [f"{index}.json" for index in (3, 1, 2)]
    for part in parts:
        project.cli("run", "s", "--shard", f"{part[0]}/3", "--out", part)
    assert project.cli("merge", *parts, "--out", "merged.json").returncode == 2  # the broken file
    assert outcome("merged.json") == outcome("whole.json")
    faults = {
        "missing: 2/3": parts[:2],
        "is also in": [*parts, parts[0]],
        "same run": [parts[0], "whole.json"],
    }
    for words, given in faults.items():
        assert words in project.cli("merge", *given, "--out", "bad.json").stderr
    assert not list(project.folder.glob("bad.json*"))
    assert "not a shard" in project.cli("run", "s", "--shard", "0/3").stderr


def test_no_stored_key_is_packed_for_a_cluster(project, monkeypatch):
    secret = "5a" * 32
    store_key(project, "signers/owner.json", secret=secret)
    monkeypatch.setenv("XGR_SUITE_PASSWORD", "pw")
    plans = exports.plans(exports.plan(), exports.plan(execution={"ownerAlias": "guest"}))
    cases = select_cases([project.write("t.json", plans)], load_settings())
    with ExitStack() as resources:
        runner = open_chain(cases, load_settings(), NetworkChoice(), None, resources)
    assert [cluster.holds_no_secret(case, runner) for case in cases] == [False, True]
    assert bytes.fromhex(secret) in pickle.dumps(workers.Job.of(runner))
    assert bytes.fromhex(secret) not in pickle.dumps(cluster._portable(runner, cases[1:]))


@pytest.fixture
def dask_cluster(tmp_path_factory):
    """A scheduler and two workers, in a folder of their own: they cannot see the project."""
    distributed = pytest.importorskip("distributed")
    home = tmp_path_factory.mktemp("cluster")
    quiet = {"cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    common = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        "at.json",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    dask = [sys.executable, "-m", "dask"]
    started = [subprocess.Popen([*dask, "scheduler", "--port", "0", *common], **quiet)]
    started += [
        subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *common], **quiet)
        for _ in range(2)
    ]
    try:
        with distributed.Client(scheduler_file=str(home / "at.json"), timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_dask_worker_that_is_killed_loses_no_case_and_repeats_none(
    project, suite, outcome, dask_cluster, monkeypatch
):
    address, (victim, survivor) = dask_cluster
    suite(300)
    store_key(project, "signers/keeper.json")
    project.write("s/d.json", exports.plans(exports.plan(execution={"ownerAlias": "keeper"})))
    monkeypatch.setenv("XGR_SUITE_PASSWORD", "pw")
    project.cli("run", "s", "--out", "plain.json")
    run = subprocess.Popen(
        [*COMMAND, "run", "s", "--dask", address, "--out", "r.json"], stdout=subprocess.DEVNULL
    )
    orphans = eventually(lambda: descendants(victim.pid), 90)
    os.kill(victim.pid, signal.SIGKILL)
    assert run.wait(120) == 2
    assert outcome("r.json") == outcome("plain.json")
    eventually(lambda: not any(map(is_alive, [*orphans, *descendants(survivor.pid)])))

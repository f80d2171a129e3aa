"""Changing, removing, unlocking and locking keys."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.keys import store_key
from support.project import eventually, one_step
from xgr_suite.signers.holder import held, release
from xgr_suite.signers.keystore import KeyFile

KEY = "0x" + "5a" * 32


def knowing(**variables):
    return {
        "env": os.environ
        | {f"XGR_SUITE_{name.upper()}": value for name, value in variables.items()}
    }


@pytest.fixture
def runtime(monkeypatch):
    folder = Path(tempfile.mkdtemp())  # short, as a socket's path must be
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
    yield folder
    release()
    shutil.rmtree(folder)


def states(project, *arguments):
    return [
        line[len(line.split()[0]) :].lstrip(" ?").split()
        for line in project.cli("signer", "list", *arguments).stdout.splitlines()
    ]


def test_an_unlocked_key_signs_with_no_password_until_it_is_locked(project, runtime):
    owner = store_key(project, "signers/owner.json", secret=KEY)
    project.write("t.yaml", one_step({}, payload={"a": "$guest"}, actors=["owner", "guest"]))
    assert [row[1] for row in states(project, "t.yaml")] == ["locked", "missing"]
    assert (
        project.cli(
            "signer", "unlock", "owner", "--ttl", "20m", **knowing(password="pw")
        ).returncode
        == 0
    )
    assert states(project)[0][1] == "unlocked"
    assert project.cli("run", "t.yaml", "--out", "r.json").returncode == 0
    assert project.read_json("r.json")["cases"][0]["sessions"][0]["owner"] == owner
    [folder] = runtime.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert all(path.is_socket() or not path.read_bytes() for path in folder.iterdir())
    assert project.cli("signer", "lock").stdout == "Locked 1\n"
    assert "is locked" in project.cli("run", "t.yaml").stderr


def test_a_held_key_expires_and_never_stands_in_for_a_replaced_file(project, runtime):
    store_key(project, "signers/a.json")
    store_key(project, "signers/b.json")
    a, b = (KeyFile(alias, Path(f"signers/{alias}.json")) for alias in "ab")
    project.cli("signer", "unlock", "a", **knowing(password="pw"))
    project.cli("signer", "unlock", "b", "--ttl", "1s", **knowing(password="pw"))
    eventually(lambda: held(b) is None)
    assert held(a)
    store_key(project, "signers/a.json")
    assert held(a) is None


def test_a_folder_that_others_can_enter_is_not_used(project, runtime):
    store_key(project, "signers/a.json")
    (runtime / f"xgr-suite-{os.getuid()}").mkdir(mode=0o755)
    assert (
        "not yours alone" in project.cli("signer", "unlock", "a", **knowing(password="pw")).stderr
    )


def test_changing_a_password_and_removing_a_key(project, runtime):
    address = store_key(project, "signers/testnet/a.json")
    file, there = KeyFile("a", Path("signers/testnet/a.json")), ["a", "--network", "testnet"]
    assert "Add --network testnet" in project.cli("signer", "passwd", "a").stderr
    assert (
        project.cli(
            "signer", "passwd", *there, **knowing(password="no", new_password="new")
        ).returncode
        == 2
    )
    assert (
        project.cli(
            "signer", "passwd", *there, **knowing(password="pw", new_password="new")
        ).returncode
        == 0
    )
    assert file.unlock("new").address == address
    assert (project.cli("signer", "remove", *there).returncode, file.path.exists()) == (2, True)
    assert (project.cli("signer", "remove", *there, "--yes").returncode, file.path.exists()) == (
        0,
        False,
    )


def test_a_foundry_keystore_folder_works_as_it_is(project, runtime):
    owner = store_key(project, "keystores/owner")
    content = project.read_json("keystores/owner")
    del content["address"]
    project.write("keystores/owner", content)
    project.write("t.yaml", one_step({}))
    project.cli(
        "run", "t.yaml", "--signers", "keystores", "--out", "r.json", **knowing(password="pw")
    )
    assert project.read_json("r.json")["cases"][0]["sessions"][0]["owner"] == owner

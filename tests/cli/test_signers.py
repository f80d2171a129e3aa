import json
import os
from pathlib import Path

import pytest
from eth_account import Account
from eth_keyfile import keyfile

from support.keys import at_terminal, store_key
from support.project import one_step
from xgr_suite.errors import SignerError
from xgr_suite.signers.keystore import KeyFile
from xgr_suite.signers.passwords import read_secret

KEY = "0x" + "00" * 2 + "5a" * 30
PHRASE = "test " * 11 + "junk"  # the development phrase of Hardhat and Foundry


def with_password(password):
    return {"env": os.environ | {"XGR_SUITE_PASSWORD": password}}


def test_a_new_key_is_private_encrypted_listed_and_never_overwritten(project):
    code, screen = at_terminal(
        ["signer", "new", "owner"], [("password", "hunter2"), ("Repeat", "hunter2")]
    )
    assert (code, "hunter2" in screen) == (0, False)
    path = Path("signers/owner.json")
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    stored = path.read_text()
    assert (
        Account.from_key(Account.decrypt(stored, "hunter2")).address
        in project.cli("signer", "list").stdout
    )
    assert project.cli("signer", "new", "owner", **with_password("x")).returncode == 2
    assert path.read_text() == stored


def test_importing_a_key_a_phrase_and_a_key_file(project):
    from_file = store_key(project, "elsewhere.json")
    outputs = [
        project.cli(
            "signer", "import", *arguments, input=text, **with_password("pw")
        ).stdout.lower()
        for arguments, text in [
            (["a"], KEY + "\r\n"),
            (["b", "--path", "m/44'/60'/0'/0/1"], PHRASE),
            (["c", "--from", "elsewhere.json"], ""),
        ]
    ]
    second = "0x70997970c51812dc3a010c7d01b50e0d17dc79c8"
    assert [o.split()[1] for o in outputs] == [
        Account.from_key(KEY).address.lower(),
        second,
        from_file,
    ]
    assert "5a5a" not in Path("signers/a.json").read_text()


@pytest.mark.parametrize(("alias", "text"), [("a", KEY[:-1]), ("a", "zebra " * 12), ("../a", KEY)])
def test_a_refused_import_stores_and_repeats_nothing(project, alias, text):
    done = project.cli("signer", "import", alias, input=text, **with_password("pw"))
    assert (done.returncode, text[:6] in done.output, list(project.folder.iterdir())) == (
        2,
        False,
        [],
    )


@pytest.fixture
def three_signers(project):
    passwords = {"ann": "shared", "ben": "shared", "cy": "own"}
    addresses = [store_key(project, f"signers/{a}.json", p) for a, p in passwords.items()]
    scenario = one_step({}, actors=list(passwords))
    scenario["bundles"]["b"]["executors"] = ["*"]
    scenario["steps"] += [{"start": "b", "by": alias, "as": alias} for alias in ("ben", "cy")]
    project.write("t.yaml", scenario)
    return addresses


def test_a_run_asks_once_for_each_password(project, three_signers):
    answers = [("Password for ann", "shared"), ("Password for cy", "own")]
    code, screen = at_terminal(["run", "t.yaml", "--out", "r.json"], answers)
    assert (code, screen.count("Password for"), "shared" in screen) == (0, 2, False)
    assert "[1/1] one step" in screen
    assert [
        s["owner"] for s in project.read_json("r.json")["cases"][0]["sessions"]
    ] == three_signers


def test_a_wrong_password_or_no_terminal_stops_the_run_and_names_the_alias(project, three_signers):
    project.write("password", "shared\n")
    wrong = project.cli("run", "t.yaml", "--password-file", "password", "--out", "r.json")
    assert (wrong.returncode, wrong.stdout) == (2, "")
    assert "wrong password for signer 'cy'" in wrong.stderr
    locked = project.cli("run", "t.yaml")
    assert (locked.returncode, "signer 'ann' is locked" in locked.stderr) == (2, True)
    assert not list(project.folder.glob("r.json*"))


def test_a_key_for_another_network_is_not_used_here(project):
    elsewhere = store_key(project, "signers/mainnet/owner.json")
    result = project.scenario(one_step({}))
    assert (result.status, result.sessions[0].owner != elsewhere) == ("passed", True)


@pytest.mark.parametrize(
    ("content", "password"), [(b" a \n", " a "), (b"a\r\n", "a"), (b"a\n\n", "a\n"), (b"a", "a")]
)
def test_only_a_password_files_last_line_ending_is_dropped(tmp_path, content, password):
    (tmp_path / "p").write_bytes(content)
    assert read_secret(tmp_path / "p") == password


def test_key_files_as_other_tools_write_them(tmp_path):
    content = Account.encrypt(KEY, "pw", "pbkdf2", 2)
    crypto = content.pop("crypto")
    derived = keyfile._derive_pbkdf_key(crypto["kdfparams"], b"pw")
    short = keyfile.encrypt_aes_ctr(
        bytes.fromhex(KEY[6:]), derived[:16], int(crypto["cipherparams"]["iv"], 16)
    )
    crypto |= {"ciphertext": short.hex(), "mac": keyfile.keccak(derived[16:32] + short).hex()}
    del content["address"]
    (tmp_path / "k").write_text(json.dumps(content | {"Crypto": crypto}), encoding="utf-8-sig")
    assert (
        KeyFile("k", tmp_path / "k").unlock("pw").address == Account.from_key(KEY).address.lower()
    )
    (tmp_path / "k").write_text(json.dumps(content))
    with pytest.raises(SignerError, match="not a v3 keystore"):
        KeyFile("k", tmp_path / "k").unlock("pw")


@pytest.mark.parametrize("command", ["new", "import", "import al", "import al --from"])
def test_a_key_that_is_pasted_as_an_alias_is_neither_shown_nor_stored(project, command):
    done = project.cli("signer", *command.split(), KEY, **with_password("x"))
    assert (done.returncode, "looks like a private key" in done.stderr) == (2, True)
    assert KEY[2:] not in done.stdout + done.stderr and not Path("signers").exists()

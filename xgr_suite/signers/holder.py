"""`signer unlock`: a background process that holds keys in memory for a while, and signs with them.

Keys go in and never come out. Its socket lies in a folder that only this user can enter, and it
ends once its last key has expired.
"""

import json
import os
import socket
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from xgr_suite.errors import SignerError
from xgr_suite.signers.accounts import Account
from xgr_suite.signers.keystore import KeyFile

_ANSWER_SECONDS = 10


class HeldAccount(Account):
    def __init__(self, alias: str, address: str, fingerprint: str, expires_at: float) -> None:
        self.alias, self.address, self.expires_at = alias, address, expires_at
        self._fingerprint = fingerprint

    def __reduce__(self) -> Any:
        return HeldAccount, (self.alias, self.address, self._fingerprint, self.expires_at)

    def sign(self, digest: bytes) -> bytes:
        if (signature := _ask("sign", self._fingerprint, digest.hex())) is None:
            remedy = f"Run: xgr-suite signer unlock {self.alias} --ttl 1h"
            raise SignerError(f"signer {self.alias!r} has become locked", remedy=remedy)
        return bytes.fromhex(signature)


def held(file: KeyFile) -> HeldAccount | None:
    answer = _ask("describe", file.fingerprint())
    return HeldAccount(file.alias, answer[0], file.fingerprint(), answer[1]) if answer else None


def hold(file: KeyFile, account: Account, seconds: float) -> None:
    if not hasattr(socket, "AF_UNIX"):
        raise SignerError("this system cannot hold keys", remedy="Use --password-file instead.")
    from filelock import FileLock

    path = _socket_path()
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(path.parent):
        raise SignerError(
            "this folder is not yours alone", place=str(path.parent), remedy="Remove it."
        )
    request = ("hold", file.fingerprint(), account.secret.hex(), time.time() + seconds)
    with FileLock(path.with_suffix(".lock")):
        if _ask(*request) is None:
            _launch(path)
            if _ask(*request) is None:
                raise SignerError("the key holder did not start", remedy="Use --password-file.")


def release(file: KeyFile | None = None) -> int:
    """Forgets one key, or all. Says how many were held."""
    return int(_ask("release", file.fingerprint() if file else "") or 0)


def _socket_path() -> Path:
    base = os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()
    return Path(base, f"xgr-suite-{os.getuid()}", "keys.sock")


def _is_private(folder: Path) -> bool:
    status = folder.lstat()
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return is_ours and not status.st_mode & 0o077


def _ask(*request: Any) -> Any:
    """None if no holder is there, or it does not have the key."""
    if not hasattr(socket, "AF_UNIX"):
        return None
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
        if _is_private(_socket_path().parent):
            connection.settimeout(_ANSWER_SECONDS)
            connection.connect(str(_socket_path()))
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(connection.makefile("rb").readline())
    return None


def _launch(path: Path) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={k: v for k, v in os.environ.items() if not k.startswith("XGR_SUITE")},
            cwd="/",
            start_new_session=True,
        )


def _serve(listener: socket.socket) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must not write keys to disk
    keys: dict[str, tuple[Account, float]] = {}
    listener.settimeout(1)
    while True:
        with suppress(OSError, ValueError, TypeError), listener.accept()[0] as connection:
            connection.settimeout(1)
            request = json.loads(connection.makefile("rb").readline())
            _expire(keys)
            connection.sendall(json.dumps(_answer(keys, *request)).encode() + b"\n")
        if not _expire(keys):
            return


def _expire(keys: dict[str, tuple[Account, float]]) -> int:
    # By the wall clock, which goes on while a laptop sleeps.
    for name in [name for name, (_, until) in keys.items() if until <= time.time()]:
        del keys[name]
    return len(keys)


def _answer(keys: dict[str, tuple[Account, float]], verb: str, name: str, *rest: Any) -> Any:
    if verb == "hold":
        keys[name] = (Account("", bytes.fromhex(rest[0])), rest[1])
        return True
    if verb == "release":
        return len([keys.pop(key) for key in list(keys) if name in ("", key)])
    if name not in keys:
        return None
    account, until = keys[name]
    return (
        account.sign(bytes.fromhex(rest[0])).hex() if verb == "sign" else [account.address, until]
    )


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))

"""Where passwords come from: a file, the environment, or a hidden prompt."""

import getpass
import os
import sys
from pathlib import Path
from typing import Protocol, TypeVar

from xgr_suite.errors import SignerError
from xgr_suite.files import read_text
from xgr_suite.signers.keystore import WrongPasswordError

PASSWORD_VARIABLE = "XGR_SUITE_PASSWORD"
_T = TypeVar("_T", covariant=True)


class Locked(Protocol[_T]):
    @property
    def alias(self) -> str: ...

    def unlock(self, password: str) -> _T: ...


def read_secret(path: Path) -> str:
    """Only the last line ending is dropped; spaces belong to a password."""
    text = read_text(path, limit=2**20)
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def ask_hidden(prompt: str, problem: str, remedy: str) -> str:
    """`problem` and `remedy` make the error for when nobody is there to ask."""
    try:
        if sys.stdin and sys.stdin.isatty():
            return getpass.getpass(prompt)
    except EOFError:
        pass
    raise SignerError(problem, remedy=remedy)


class Passwords:
    def __init__(self, file: Path | None = None, *, is_new: bool = False) -> None:
        """`is_new` is for the second password of a change."""
        self._option = "new-password-file" if is_new else "password-file"
        self._variable = variable = "XGR_SUITE_NEW_PASSWORD" if is_new else PASSWORD_VARIABLE
        self._given = read_secret(file) if file else os.environ.get(variable) or None
        self._typed: list[str] = []

    def unlock(self, file: Locked[_T]) -> _T:
        if self._given is not None:
            return file.unlock(self._given)
        for password in self._typed:
            try:
                return file.unlock(password)
            except WrongPasswordError:
                continue
        self._typed.append(self._ask(f"Password for {file.alias}: ", f"{file.alias!r} is locked"))
        return file.unlock(self._typed[-1])

    def choose(self, alias: str) -> str:
        """A password for a key that is about to be stored."""
        if self._given is not None:
            return self._given
        state = f"{alias!r} needs a password"
        password = self._ask(f"New password for {alias}: ", state)
        if password != self._ask("Repeat it: ", state):
            raise SignerError("the passwords differ", remedy="Nothing was stored. Try again.")
        return password

    def _ask(self, prompt: str, state: str) -> str:
        return ask_hidden(
            prompt,
            f"signer {state}, and there is no terminal to ask on",
            f"Pass --{self._option} FILE, or set {self._variable}.",
        )

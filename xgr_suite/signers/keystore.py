"""A folder with one Web3 Secret Storage v3 file for each alias.

A file in a subfolder named after a network applies only there, and comes before a general one.
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.errors import BadInputError, SignerError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import read_bytes, read_text, write_text, writing
from xgr_suite.records import Json
from xgr_suite.secrets import refuse_keys
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.values import is_address

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
_NOT_KEYS = (".md", ".txt", ".partial", ".secret")
_MAX_SCRYPT_COST = 2**23  # n * r * p; geth's standard setting is a quarter of this
_MAX_PBKDF2_ROUNDS = 10_000_000


class WrongPasswordError(SignerError):
    pass


@dataclass(frozen=True, slots=True)
class KeyFile:
    alias: str
    path: Path
    network: str = ""

    def address(self) -> str | None:
        """The address that the file states in the clear. Foundry's files state none."""
        address = "0x" + str(self._content().get("address")).lower().removeprefix("0x")
        return address if is_address(address) else None

    def fingerprint(self) -> str:
        """Changes with the file, so a key that is held never stands in for its replacement."""
        return hashlib.sha256(read_bytes(self.path, limit=2**20)).hexdigest()

    def unlock(self, password: str) -> Account:
        from eth_account import Account as EthAccount  # slow to import

        content = self._content()
        try:
            cost = content["crypto"]["kdfparams"]
            scrypt = cost.get("n", 1) * cost.get("r", 1) * cost.get("p", 1)
            if scrypt > _MAX_SCRYPT_COST or cost.get("c", 0) > _MAX_PBKDF2_ROUNDS:
                raise self._unreadable("its key derivation is too costly to run")
            account = Account(self.alias, bytes(EthAccount.decrypt(content, password)))
        except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError) as error:
            if "MAC mismatch" not in str(error):
                raise self._unreadable("it is not a v3 keystore file") from None
            raise WrongPasswordError(
                f"wrong password for signer {self.alias!r}",
                place=str(self.path),
                remedy="Type it again, or check --password-file and XGR_SUITE_PASSWORD.",
            ) from None
        if self.address() not in (None, account.address):
            raise self._unreadable("its `address` is not that of its key")
        return account

    def _content(self) -> Json:
        try:
            content = json.loads(read_text(self.path, limit=2**20))
            return {key.lower(): value for key, value in content.items()}
        except (ValueError, AttributeError, RecursionError):
            raise self._unreadable("it is not a JSON object") from None

    def _unreadable(self, why: str) -> SignerError:
        return SignerError(
            f"cannot use the key file of signer {self.alias!r}: {why}",
            place=str(self.path),
            remedy=f"Restore the file, or run: xgr-suite signer import {self.alias}",
        )


@dataclass(frozen=True, slots=True)
class Keystore:
    folder: Path

    def find(self, alias: str, network: str) -> KeyFile | None:
        return self.exactly(alias, network) or self.exactly(alias, "")

    def exactly(self, alias: str, network: str) -> KeyFile | None:
        refuse_keys([alias])
        # An alias comes from a test file, so it must not be able to name a path.
        for name in (f"{alias}.json", alias) if _NAME.fullmatch(alias) else ():
            if (path := self.folder / network / name).is_file():
                return KeyFile(alias, path, network)
        return None

    def files(self) -> list[KeyFile]:
        found = []
        for path in sorted([*self.folder.glob("*"), *self.folder.glob("*/*")]):
            if path.is_file() and _NAME.fullmatch(path.name) and path.suffix not in _NOT_KEYS:
                network = "" if path.parent == self.folder else path.parent.name
                found.append(KeyFile(path.name.removesuffix(".json"), path, network))
        return found

    def require_vacant(self, alias: str, network: str) -> None:
        refuse_keys([alias])
        for kind, name in (("alias", alias), ("network name", network or "any")):
            if not _NAME.fullmatch(name):
                remedy = "Use letters, digits, _, . and -, and start with a letter or digit."
                raise BadInputError(f"{name!r} cannot be used as the {kind}", remedy=remedy)
        if existing := self.exactly(alias, network):
            raise SignerError(
                f"signer {alias!r} already exists",
                place=str(existing.path),
                remedy=f"Choose another alias, or first run: xgr-suite signer remove {alias}",
            )

    def add(self, account: Account, password: str, network: str = "") -> KeyFile:
        self.require_vacant(account.alias, network)
        file = KeyFile(account.alias, self.folder / network / f"{account.alias}.json", network)
        self.make_folder(file.path)
        write_key(file, account, password, FileKind.NONE)
        return file

    def make_folder(self, for_file: Path) -> None:
        with writing(for_file):
            with suppress(FileExistsError):
                self.folder.mkdir(mode=0o700, parents=True)
                write_text(self.folder / ".gitignore", "*\n", FileKind.NONE)
            for_file.parent.mkdir(mode=0o700, exist_ok=True)


def write_key(file: KeyFile, account: Account, password: str, replaces: FileKind) -> None:
    from eth_account import Account as EthAccount

    if not password:
        raise SignerError("the password is empty", remedy="A key is never stored without one.")
    write_text(
        file.path, json.dumps(EthAccount.encrypt(account.secret, password)), replaces, mode=0o600
    )

"""Agents' API keys, encrypted in the keystore folder. A v3 file holds only 32 bytes."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from xgr_suite.errors import SignerError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import read_text, write_text
from xgr_suite.signers.keystore import Keystore, WrongPasswordError


@dataclass(frozen=True, slots=True)
class ApiKeyFile:
    alias: str
    path: Path

    def unlock(self, password: str) -> str:
        try:
            content = json.loads(read_text(self.path, limit=2**20))
            salt, nonce, sealed = (bytes.fromhex(content[k]) for k in ("salt", "nonce", "sealed"))
            return _cipher(password, salt).decrypt(nonce, sealed, None).decode()
        except InvalidTag:
            raise WrongPasswordError(
                f"wrong password for the key of {self.alias!r}",
                place=str(self.path),
                remedy="Type it again, or check --password-file and XGR_SUITE_PASSWORD.",
            ) from None
        except (ValueError, LookupError, TypeError, RecursionError):
            remedy = f"Store the key again: xgr-suite agent key {self.alias}"
            raise SignerError("the file is damaged", place=str(self.path), remedy=remedy) from None

    def store(self, keystore: Keystore, key: str, password: str) -> None:
        if not password:
            raise SignerError("the password is empty", remedy="A key is never stored without one.")
        salt, nonce = secrets.token_bytes(16), secrets.token_bytes(12)
        sealed = _cipher(password, salt).encrypt(nonce, key.encode(), None)
        content = {"version": 1, "salt": salt.hex(), "nonce": nonce.hex(), "sealed": sealed.hex()}
        keystore.make_folder(self.path)
        write_text(self.path, json.dumps(content), FileKind.API_KEY, mode=0o600)


def _cipher(password: str, salt: bytes) -> AESGCM:
    return AESGCM(Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(password.encode()))

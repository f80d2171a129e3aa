"""Reading a key that the user already has. No message ever repeats what was read."""

import re
import sys
from pathlib import Path

from xgr_suite.errors import SignerError
from xgr_suite.signers.accounts import Account
from xgr_suite.signers.keystore import KeyFile
from xgr_suite.signers.passwords import Passwords, ask_hidden, read_secret

_PRIVATE_KEY = re.compile(r"(?:0[xX])?([0-9a-fA-F]{64})")
_REMEDY = "Give 64 hex digits, a BIP-39 seed phrase, or a v3 keystore file with --from."


def imported_account(alias: str, source: Path | None, path: str, passwords: Passwords) -> Account:
    if source:
        text = read_secret(source).strip()
    elif sys.stdin.isatty():
        text = ask_hidden("Private key or seed phrase: ", "no key was given", _REMEDY).strip()
    else:
        text = sys.stdin.read().strip()
    if source and text.startswith("{"):
        return passwords.unlock(KeyFile(alias, source))
    if key := _PRIVATE_KEY.fullmatch(text):
        return Account(alias, bytes.fromhex(key[1]))
    if len(words := text.lower().split()) < 12:
        raise SignerError("that is not a key", place=str(source or ""), remedy=_REMEDY)
    return Account(alias, _derived(" ".join(words), path))


def _derived(phrase: str, path: str) -> bytes:
    from eth_account.hdaccount import key_from_seed, seed_from_mnemonic
    from eth_utils.exceptions import ValidationError

    try:
        seed = seed_from_mnemonic(phrase, "")
    except ValidationError:
        remedy = "Check the spelling and the order of the words."
        raise SignerError("that is not a valid seed phrase", remedy=remedy) from None
    try:
        return key_from_seed(seed, path)
    except ValidationError:
        remedy = "Write it as in m/44'/60'/0'/0/0."
        raise SignerError(f"{path!r} is not a derivation path", remedy=remedy) from None

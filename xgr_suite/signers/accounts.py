"""An account that can sign."""

from coincurve import PrivateKey

from xgr_suite.errors import SignerError
from xgr_suite.xdala.abi import text_hash
from xgr_suite.xdala.permits import address_of


class Account:
    def __init__(self, alias: str, secret: bytes) -> None:
        try:
            self._key = PrivateKey(secret.rjust(32, b"\0"))  # some wallets drop leading zeros
        except ValueError:
            raise SignerError(f"the key of {alias!r} is not a valid secp256k1 key") from None
        self.alias = alias
        self.address = address_of(self._key.public_key)

    @property
    def secret(self) -> bytes:
        return self._key.secret

    def sign(self, digest: bytes) -> bytes:
        """r, s and the recovery id. The same digest always gives the same signature."""
        return self._key.sign_recoverable(digest, hasher=None)

    def __reduce__(self) -> tuple[type["Account"], tuple[str, bytes]]:
        return Account, (self.alias, self.secret)

    def __repr__(self) -> str:
        return f"Account({self.alias!r}, {self.address})"


def development_account(alias: str) -> Account:
    """Anyone can derive this key from the alias, so it is only ever used on a local chain."""
    return Account(alias, text_hash(f"xgr-suite development account: {alias}"))

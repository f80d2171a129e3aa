"""The accounts behind the aliases of a run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from xgr_suite.errors import SignerError
from xgr_suite.signers.accounts import Account, development_account
from xgr_suite.signers.holder import held
from xgr_suite.signers.keystore import Keystore
from xgr_suite.signers.passwords import Passwords


@dataclass
class Signers:
    accounts: dict[str, Account] = field(default_factory=dict)
    addresses: dict[str, str] = field(default_factory=dict)
    development: list[str] = field(default_factory=list)
    """The aliases that were not stored, and got a development account."""


def unlock_signers(
    keystore: Keystore,
    passwords: Passwords,
    *,
    aliases: Iterable[str],
    signing: set[str],
    network: str,
    is_local: bool,
    addresses: Mapping[str, str],
) -> Signers:
    """Unlocks the aliases that must sign. For the others, an address in the clear is enough."""
    for alias in sorted(signing & addresses.keys()):
        raise SignerError(
            f"{alias!r} has to sign, but on {network} it is only an address",
            place=f"xgr-suite.toml (networks.{network}.addresses)",
            remedy="Store its key and remove that entry, or leave out the cases in which it signs.",
        )
    files = {alias: keystore.find(alias, network) for alias in aliases if alias not in addresses}
    missing = [alias for alias, file in files.items() if file is None]
    if missing and not is_local:
        raise SignerError(
            f"no signer is stored for {', '.join(map(repr, missing))} on {network}",
            place=str(keystore.folder),
            remedy=f"Run: xgr-suite signer import {missing[0]} --network {network}",
        )
    signers = Signers(addresses=dict(addresses), development=missing)
    for alias, file in files.items():
        if file and alias not in signing and (address := file.address()):
            signers.addresses[alias] = address
            continue
        account = (held(file) or passwords.unlock(file)) if file else development_account(alias)
        signers.accounts[alias], signers.addresses[alias] = account, account.address
    return signers

"""Which aliases are stored or needed, and whether each could sign right now."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.chain.targets import known_networks
from xgr_suite.errors import BadInputError, SignerError, suggest
from xgr_suite.formats.cases import BrokenCase, ChainCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.names import all_aliases, signing_aliases
from xgr_suite.settings import LOCAL_NETWORK, Settings
from xgr_suite.signers.accounts import development_account
from xgr_suite.signers.holder import held
from xgr_suite.signers.keystore import KeyFile, Keystore
from xgr_suite.xdala.abi import checksummed
from xgr_suite.xdala.values import span


@dataclass(frozen=True, slots=True)
class SignerRow:
    alias: str
    address: str
    state: str
    remark: str


def stored_signers(settings: Settings) -> list[SignerRow]:
    return [_stored(file) for file in Keystore(settings.signers).files()]


def needed_signers(paths: Sequence[Path], settings: Settings, network: str) -> list[SignerRow]:
    if network not in (known := known_networks(settings)):
        raise BadInputError(f"unknown network {network!r}", remedy=suggest(network, known))
    loaded = load_cases(paths, settings)
    for broken in (case for case in loaded if isinstance(case, BrokenCase)):
        raise broken.error
    cases = [case for case in loaded if isinstance(case, ChainCase)]
    signing = {alias for case in cases for alias in signing_aliases(case)}
    rows = []
    for alias in dict.fromkeys(alias for case in cases for alias in all_aliases(case)):
        if address := known[network].addresses.get(alias):
            remark = "it has to sign, which an address cannot" if alias in signing else ""
            rows.append(SignerRow(alias, checksummed(address), "address", remark))
        elif file := Keystore(settings.signers).find(alias, network):
            rows.append(_stored(file))
        elif network == LOCAL_NETWORK:
            address = checksummed(development_account(alias).address)
            rows.append(SignerRow(alias, address, "missing", "a development account stands in"))
        else:
            rows.append(
                SignerRow(alias, "", "missing", "" if alias in signing else "an address would do")
            )
    return rows


def _stored(file: KeyFile) -> SignerRow:
    scope = f"only on {file.network}" if file.network else ""
    try:
        if account := held(file):
            left = f"for {span(round(account.expires_at - time.time()))} {scope}"
            return SignerRow(file.alias, checksummed(account.address), "unlocked", left)
        address = file.address()
    except (SignerError, BadInputError):
        return SignerRow(file.alias, "", "broken", "not a keystore file")
    return SignerRow(file.alias, checksummed(address) if address else "?", "locked", scope)

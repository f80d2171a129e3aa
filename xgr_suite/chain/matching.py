"""Whether a contract that is already on the chain holds what a plan would deploy."""

from collections.abc import Collection

import jiter

from xgr_suite.chain.network import Network, view
from xgr_suite.chain.read_keys import open_rule
from xgr_suite.formats.bundles import rule_document
from xgr_suite.formats.cases import Artifact
from xgr_suite.records import Json
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.envelopes import ENVELOPE_PREFIX, EnvelopeError
from xgr_suite.xdala.faults import RefusedError
from xgr_suite.xdala.orchestration import parse_orchestration
from xgr_suite.xdala.values import compact_json


def executors_of(network: Network, address: str) -> set[str]:
    [listed] = view(network, address, "getExecutorList()(address[])") or [[]]
    return {executor.lower() for executor in listed}


def is_owned(network: Network, address: str, owner: Account) -> bool:
    return [a.lower() for a in view(network, address, "owner()(address)") or []] == [owner.address]


def holds_rule(
    network: Network,
    address: str,
    owner: Account,
    document: Json,
    executors: Collection[str],
    encrypted: bool,
) -> bool:
    """Executors that are missing can be added, but an extra one would spoil a test of refusal."""
    if not is_owned(network, address, owner) or not executors_of(network, address) <= set(
        executors
    ):
        return False
    [text] = view(network, address, "getRule()(string)") or [""]
    try:
        if text.startswith(ENVELOPE_PREFIX) != encrypted:
            return False
        stored = jiter.from_json(
            (open_rule(network, owner, address, text) if encrypted else text).encode()
        )
    except (ValueError, EnvelopeError):
        return False
    # As text, since in Python `1`, `1.0` and `true` are all equal.
    return isinstance(stored, dict) and compact_json(rule_document(stored)) == compact_json(
        document
    )


def holds_orchestration(
    network: Network,
    address: str,
    owner: Account,
    ostc_id: str,
    text: str,
    executors: Collection[str],
) -> bool:
    if not is_owned(network, address, owner) or executors_of(network, address) != set(executors):
        return False
    [stored] = view(network, address, "getOSTC(string)(string)", ostc_id) or [""]
    try:
        return bool(stored == text) or parse_orchestration(stored).normal_text() == text
    except RefusedError:
        return False


def holds_code(network: Network, address: str, artifact: Artifact) -> bool:
    """Where an artifact has zeros, the constructor may have put an immutable."""
    code, expected = network.code(address), artifact.runtime_code
    if not expected:
        return bool(code)
    return len(code) == len(expected) and all(
        b in (a, 0) for a, b in zip(code, expected, strict=True)
    )

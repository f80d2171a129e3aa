"""A signer's P-256 read key, and opening encrypted logs and rules with it."""

from dataclasses import replace

import jiter
from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from eth_hash.auto import keccak

from xgr_suite.chain import sessions
from xgr_suite.chain.network import Network, view
from xgr_suite.chain.transactions import Transaction
from xgr_suite.errors import ChainError
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala import abi, envelopes
from xgr_suite.xdala.envelopes import LOG_SCOPE, RULE_SCOPE, EnvelopeError
from xgr_suite.xdala.receipts import StepReceipt

_DERIVATION = abi.text_hash("xgr-suite read key, version 1")


def read_key(account: Account) -> EllipticCurvePrivateKey:
    """Derived from a signature, so there is no second secret to store. It is never published."""
    return envelopes.read_key(keccak(account.sign(_DERIVATION)))


def registration(network: Network, account: Account) -> Transaction | None:
    """None if the account has a read key already: replacing it would lock its owner out."""
    if not (contract := network.xgr("getCoreAddrs", {})["grants"]):
        raise ChainError("this network has no grants contract, so nothing can be encrypted on it")
    if view(network, contract, "getReadKey(address)(bytes)", account.address) != ["0x"]:
        return None
    data = abi.signature("registerReadKey(bytes)").calldata(
        envelopes.public_bytes(read_key(account))
    )
    return Transaction(account, contract, data)


def open_log(network: Network, reader: Account, receipt: StepReceipt) -> StepReceipt:
    """The receipt with its values. Raises `EnvelopeError`, with the reason, if it stays shut."""
    rid = envelopes.rid_of(receipt.envelope)
    query = {"permit": sessions.permit(network, reader, "xdalaPermit", {}), "rid": rid}
    items = network.xgr("listGrants", query | {"scope": LOG_SCOPE})["items"] or []
    grant = next((item for item in items if item["grantee"].lower() == reader.address), None)
    if grant is None or not grant["rights"] & 1:
        raise EnvelopeError(f"{reader.alias} holds no grant to read it")
    if 0 < grant["expiresAt"] <= network.now():
        raise EnvelopeError(f"the grant of {reader.alias} has expired")
    key = envelopes.unwrap(grant["encDEK"], LOG_SCOPE, rid, read_key(reader))
    log = jiter.from_json(envelopes.unseal(receipt.envelope, key).encode())
    payload, api, reads = (log.get(part) or {} for part in ("payload", "apiSaves", "contractSaves"))
    return replace(receipt, payload=payload, api_saves=api, contract_saves=reads)


def open_rule(network: Network, owner: Account, address: str, envelope: str) -> str:
    rid, _, wrapped = view(network, address, "encrypted()(bytes32,string,bytes)") or ("", "", "")
    return envelopes.unseal(envelope, envelopes.unwrap(wrapped, RULE_SCOPE, rid, read_key(owner)))

"""XGR1 envelopes, and the wrapping of their keys to a reader's P-256 key."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from xgr_suite.xdala.abi import bytes_of, hex_of

Entropy: TypeAlias = Callable[[int], bytes]
ENVELOPE_PREFIX = "XGR1."
SUITE = "AESGCM256"
RULE_SCOPE, LOG_SCOPE = 1, 2
_WRAPPED_PREFIX = "XGRK2.P256HKDFGCM."
_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


class EnvelopeError(Exception):
    """An envelope or a key is malformed, or the key does not fit."""


@dataclass(frozen=True, slots=True)
class Sealed:
    envelope: str
    rid: str
    key: bytes


def seal(text: str, entropy: Entropy) -> Sealed:
    key, nonce = entropy(32), entropy(12)
    body = nonce + AESGCM(key).encrypt(nonce, text.encode(), None)
    rid = hex_of(hashlib.sha256(body).digest())
    return Sealed(f"{ENVELOPE_PREFIX}{SUITE}.{rid}.{base64.b64encode(body).decode()}", rid, key)


def rid_of(envelope: str) -> str:
    if len(parts := envelope.split(".")) < 4:
        raise EnvelopeError("the envelope is malformed")
    return parts[-2].lower()


def unseal(envelope: str, key: bytes) -> str:
    try:
        body = base64.b64decode(envelope.rpartition(".")[2], validate=True)
        return AESGCM(key).decrypt(body[:12], body[12:], None).decode()
    except (ValueError, InvalidTag):
        raise EnvelopeError("the envelope does not open with its key") from None


def read_key(seed: bytes) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int.from_bytes(seed) % (_P256_ORDER - 1) + 1, ec.SECP256R1())


def public_bytes(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def wrap(sealed: Sealed, scope: int, reader: bytes, entropy: Entropy) -> str:
    ephemeral, salt, iv = read_key(entropy(32)), entropy(16), entropy(12)
    cipher = _cipher(ephemeral, reader, salt, scope, sealed.rid)
    wrapped = public_bytes(ephemeral) + salt + iv + cipher.encrypt(iv, sealed.key, None)
    return _WRAPPED_PREFIX + wrapped.hex()


def wrapped_bytes(wrapped: str) -> bytes:
    try:
        if len(data := bytes_of(wrapped.removeprefix(_WRAPPED_PREFIX))) == 141:
            return data
    except ValueError:
        pass
    raise EnvelopeError("a wrapped key must be 141 bytes of hex")


def unwrap(wrapped: str, scope: int, rid: str, key: ec.EllipticCurvePrivateKey) -> bytes:
    data = wrapped_bytes(wrapped)
    try:
        return _cipher(key, data[:65], data[65:81], scope, rid).decrypt(
            data[81:93], data[93:], None
        )
    except InvalidTag:
        raise EnvelopeError("the grant was made for another read key") from None


def _cipher(
    own: ec.EllipticCurvePrivateKey, other: bytes, salt: bytes, scope: int, rid: str
) -> AESGCM:
    try:
        point = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), other)
    except ValueError:
        raise EnvelopeError("the read key is not a P-256 public key") from None
    info = f"XGR|v=2|scope={scope}|rid={rid.removeprefix('0x')}".encode()
    return AESGCM(HKDF(SHA256(), 32, salt, info).derive(own.exchange(ec.ECDH(), point)))

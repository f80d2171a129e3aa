"""EIP-712 permits: what a client signs, and how the engine checks it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from coincurve import PublicKey
from eth_hash.auto import keccak

from xgr_suite.records import Json
from xgr_suite.xdala.abi import bytes_of, hex_of, text_hash
from xgr_suite.xdala.casts import cast
from xgr_suite.xdala.faults import EvaluationError, RefusedError
from xgr_suite.xdala.receipts import ENGINE_ADDRESS

SESSION_DOMAIN = "XDaLa SessionPermit"
_CONTROL_DOMAIN = "XDaLa Control"
_DOMAIN = "string name,string version,uint256 chainId"
_BOUND_DOMAIN = _DOMAIN + ",address verifyingContract"
_SESSION = "address from,string ostcId,{} ostcHash,uint256 sessionId,uint256 maxTotalGas"
# We sign the first form of each. XGR's documents also describe the others.
_FORMS = {
    "SessionPermit": [_SESSION.format(kind) + ",uint256 expiry" for kind in ("string", "bytes32")],
    "xdalaPermit": ["address from,uint256 expiry"],
    "ControlPermit": [
        "address from,uint256 sessionId,string action,string stepId,uint256 expiry",
        "address from,uint256 sessionId,string action,uint256 expiry",
    ],
    "ControlPermitV2": [
        "address from,address runner,uint256 sessionId,string action,string stepId,uint256 expiry"
    ],
}

_text_hash = lru_cache(maxsize=256)(text_hash)  # the same few names and types, over and over


@dataclass(frozen=True, slots=True)
class Permit:
    """A permit whose signature, chain and expiry have been checked."""

    kind: str
    signer: str
    message: Json
    """Only the signed fields: numbers as integers, addresses in lower case."""


def address_of(key: PublicKey) -> str:
    return hex_of(keccak(key.format(compressed=False)[1:])[12:])


def sign_permit(kind: str, message: Json, chain_id: int, sign: Callable[[bytes], bytes]) -> Json:
    """The envelope that the RPC takes. `sign` turns a digest into r, s and a recovery id."""
    name = SESSION_DOMAIN if kind == "SessionPermit" else _CONTROL_DOMAIN
    domain: Json = {"name": name, "version": "1", "chainId": chain_id}
    domain_form = _DOMAIN
    if kind.startswith("Control"):
        domain["verifyingContract"], domain_form = ENGINE_ADDRESS, _BOUND_DOMAIN
    form = _FORMS[kind][0]
    signature = sign(_digest(domain_form, _fields(domain_form, domain), kind, form, message))
    return {
        "domain": domain,
        "types": {"EIP712Domain": _declared(domain_form), kind: _declared(form)},
        "primaryType": kind,
        "message": message,
        "signature": hex_of(signature[:64] + bytes([signature[64] + 27])),
    }


def verify_permit(envelope: Any, kinds: tuple[str, ...], chain_id: int, now: int) -> Permit:
    try:
        return _verified(fold_keys(envelope), kinds, chain_id, now)
    except (KeyError, TypeError, AttributeError, ValueError, EvaluationError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise RefusedError(f"the permit is malformed: {problem}") from None


def fold_keys(value: Any) -> Json:
    """XGR's node matches JSON keys without regard to case, and its clients rely on that."""
    if not isinstance(value, dict):
        raise TypeError("an object was expected")
    return {key.lower(): item for key, item in value.items()}


def whole_number(value: Any) -> int:
    """Clients send numbers as JSON numbers, as decimal strings and as hex strings."""
    is_hex = isinstance(value, str) and value.startswith("0x")
    return int(cast(int(value, 16) if is_hex else value, "uint256"))


def _verified(envelope: Json, kinds: tuple[str, ...], chain_id: int, now: int) -> Permit:
    kind, types = envelope["primarytype"], envelope["types"]
    if kind not in kinds:
        raise RefusedError(f"this call needs a {' or '.join(kinds)}, not {kind!r}")
    form = _form(types[kind])
    if form not in _FORMS[kind]:
        raise RefusedError(f"the permit's type must be {kind}({_FORMS[kind][0]})")
    is_bound = kind.startswith("Control") or fold_keys(envelope["domain"]).get("verifyingcontract")
    domain_form = _BOUND_DOMAIN if is_bound else _DOMAIN
    domain, message = _fields(domain_form, envelope["domain"]), _fields(form, envelope["message"])
    if domain["chainId"] != chain_id:
        raise RefusedError(f"the permit is for chain {domain['chainId']}, but this is {chain_id}")
    if not domain["name"] or (kind == "SessionPermit" and domain["name"] != SESSION_DOMAIN):
        raise RefusedError(f"the permit's domain name {domain['name']!r} is not accepted")
    if domain["version"] != "1":
        raise RefusedError('the permit\'s domain version must be "1"')
    if domain.get("verifyingContract", ENGINE_ADDRESS) != ENGINE_ADDRESS:
        raise RefusedError(f"the permit's verifyingContract must be {ENGINE_ADDRESS}")
    if message["expiry"] < now:
        raise RefusedError(f"the permit expired {now - message['expiry']} s ago")
    signature = bytes_of(envelope["signature"])
    if len(signature) != 65 or signature[64] not in (0, 1, 27, 28):
        raise ValueError("the signature is not 65 bytes ending in 0, 1, 27 or 28")
    digest = _digest(domain_form, domain, kind, form, message)
    compact = signature[:64] + bytes([signature[64] % 27])
    signer = address_of(PublicKey.from_signature_and_message(compact, digest, hasher=None))
    if signer != message["from"]:
        raise RefusedError(f"the permit is from {message['from']} but was not signed by it")
    return Permit(kind, signer, message)


@cache
def _pairs(form: str) -> list[list[str]]:
    return [field.split() for field in form.split(",")]


def _declared(form: str) -> list[Json]:
    return [{"name": name, "type": kind} for kind, name in _pairs(form)]


def _form(declared: Any) -> str:
    return ",".join(f"{field['type']} {field['name']}" for field in map(fold_keys, declared))


def _fields(form: str, values: Any) -> Json:
    folded = fold_keys(values)
    return {name: _normal(kind, folded[name.lower()]) for kind, name in _pairs(form)}


def _normal(kind: str, value: Any) -> Any:
    if kind == "uint256":
        return whole_number(value)
    if kind == "string":
        return cast(value, "string")
    return cast(value, "address" if kind == "address" else "bytes32").lower()


def _digest(domain_form: str, domain: Json, kind: str, form: str, message: Json) -> bytes:
    separator = _struct_hash("EIP712Domain", domain_form, domain)
    return keccak(b"\x19\x01" + separator + _struct_hash(kind, form, _fields(form, message)))


def _struct_hash(name: str, form: str, values: Json) -> bytes:
    """Every permit is a flat struct, so this much of EIP-712 is all that is needed."""
    words = [_text_hash(f"{name}({form})")]
    for kind, field in _pairs(form):
        value = values[field]
        if kind == "string":
            words.append(_text_hash(value))
        else:
            words.append((value if kind == "uint256" else int(value, 16)).to_bytes(32))
    return keccak(b"".join(words))

"""Function signatures as rules spell them, and the way from XRC values to calldata and back.

eth_abi is imported where it is used: it would be a sixth of the time of a run that has no chain.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from eth_hash.auto import keccak

from xgr_suite.xdala.casts import cast, to_integer
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.values import Address, Int256, show

_SIGNATURE = re.compile(r"(?:function\s+)?([A-Za-z_$][\w$]*)\s*(\(.*\))", re.DOTALL)
_MODIFIERS = re.compile(r"\)(?:\s*(?:external|public|view|pure|payable|returns)\b)+")
_PARAMETER_NAME = re.compile(r"(?<=[\w\])])\s+[A-Za-z_$][\w$]*")
_MAX_SIGNATURE_CHARS = 1024
_MAX_TUPLES = 32
_PANICS = {
    0x01: "failed assert",
    0x11: "arithmetic overflow or underflow",
    0x12: "division by zero",
    0x21: "invalid enum value",
    0x31: "pop from an empty array",
    0x32: "array index out of bounds",
    0x41: "out of memory",
}


def hex_of(data: bytes) -> str:
    return "0x" + data.hex()


def bytes_of(text: str) -> bytes:
    return bytes.fromhex(text.removeprefix("0x"))


def text_hash(text: str) -> bytes:
    return keccak(text.encode())


def checksummed(address: str) -> Address:
    """The EIP-55 spelling."""
    digits = address[2:].lower()
    pairs = zip(digits, text_hash(digits).hex(), strict=False)
    return Address("0x" + "".join(char.upper() if mark >= "8" else char for char, mark in pairs))


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...] | None
    selector: bytes

    def __str__(self) -> str:
        return f"{self.name}({','.join(self.inputs)})"

    def calldata(self, *arguments: Any) -> bytes:
        try:
            return self.selector + encode_values(self.inputs, arguments)
        except EvaluationError as error:
            raise EvaluationError(f"{self}: {error}") from None


@lru_cache(maxsize=1024)
def signature(text: str) -> Signature:
    """Reads `f(in)`, `f(in)(out)` and `f(in) returns (out)`, with or without parameter names."""
    from eth_abi.exceptions import ParseError

    problem = EvaluationError(
        f"{show(text)} is not a function signature such as balanceOf(address)(uint256)"
    )
    fits = len(text) <= _MAX_SIGNATURE_CHARS and text.count("(") <= _MAX_TUPLES
    if not fits or not (match := _SIGNATURE.fullmatch(_MODIFIERS.sub(")", text).strip())):
        raise problem
    lists = re.sub(r"\s", "", _PARAMETER_NAME.sub("", match[2])).split(")(")
    try:
        if len(lists) > 2:
            raise problem
        inputs = _types(lists[0] + ")" if len(lists) == 2 else lists[0])
        outputs = _types("(" + lists[1]) if len(lists) == 2 else None
    except (ParseError, ValueError):
        raise problem from None
    selector = text_hash(f"{match[1]}({','.join(inputs)})")[:4]
    return Signature(match[1], inputs, outputs, selector)


def _types(listed: str) -> tuple[str, ...]:
    import eth_abi
    from eth_abi import grammar

    if listed == "()":
        return ()
    parsed = grammar.parse(grammar.normalize(listed))
    parsed.validate()
    if parsed.is_array or not eth_abi.is_encodable_type(parsed.to_type_str()):
        raise ValueError(listed)
    types = tuple(component.to_type_str() for component in parsed.components)
    if not all(map(eth_abi.is_encodable_type, types)):
        raise ValueError(listed)
    return types


def encode_values(types: Sequence[str], values: Sequence[Any]) -> bytes:
    """ABI-encodes values given in their JSON or XRC forms."""
    import eth_abi
    from eth_abi import grammar
    from eth_abi.exceptions import EncodingError

    if len(types) != len(values):
        raise EvaluationError(f"it takes {len(types)} arguments but has {len(values)}")
    native = [
        _native(grammar.parse(kind), value) for kind, value in zip(types, values, strict=True)
    ]
    try:
        return eth_abi.encode(types, native)
    except EncodingError:
        raise EvaluationError(f"{show(list(values))} does not fit ({','.join(types)})") from None


def _native(kind: Any, value: Any) -> Any:
    from eth_abi import grammar

    if kind.is_array or isinstance(kind, grammar.TupleType):
        if not isinstance(value, list) or not (kind.is_array or len(value) == len(kind.components)):
            raise EvaluationError(f"{show(value)} is not a list that fits {kind.to_type_str()}")
        parts = [kind.item_type] * len(value) if kind.is_array else kind.components
        return [_native(part, item) for part, item in zip(parts, value, strict=True)]
    match kind.base:
        case "uint" | "int":
            try:
                return to_integer(value)
            except EvaluationError as error:
                raise EvaluationError(
                    f"{show(value)} is no {kind.to_type_str()}: {error}"
                ) from None
        case "bytes":
            return value if isinstance(value, bytes) else bytes_of(cast(value, "bytes"))
        case "address":
            return bytes_of(cast(value, "address"))
        case "bool" | "string":
            return cast(value, kind.base)
    raise EvaluationError(f"the ABI type {kind.to_type_str()} is not supported")


def decode_values(types: Sequence[str], data: bytes) -> list[Any]:
    """Return data as values that casts and expressions understand."""
    import eth_abi
    from eth_abi import grammar
    from eth_abi.exceptions import DecodingError

    try:
        decoded = eth_abi.decode(types, data)
    except (DecodingError, UnicodeDecodeError, OverflowError):
        raise EvaluationError(f"the answer does not decode as ({','.join(types)})") from None
    return [_value(grammar.parse(kind), item) for kind, item in zip(types, decoded, strict=True)]


def _value(kind: Any, native: Any) -> Any:
    if isinstance(native, tuple):
        parts = [kind.item_type] * len(native) if kind.is_array else kind.components
        return [_value(part, item) for part, item in zip(parts, native, strict=True)]
    if isinstance(native, bytes):
        return hex_of(native)
    if kind.base == "address":
        return checksummed(native)
    return Int256(native) if type(native) is int else native


def revert_reason(data: bytes, known_errors: Mapping[bytes, Signature]) -> str:
    """What a contract said when it reverted."""
    if not data:
        return "no reason given"
    error = _built_in_errors().get(data[:4]) or known_errors.get(data[:4])
    try:
        if error is None:
            return f"unknown error {hex_of(data[:68])}"
        values = decode_values(error.inputs, data[4:])
    except EvaluationError:
        return f"malformed error {hex_of(data[:68])}"
    if str(error) == "Error(string)":
        return show(values[0])
    if str(error) == "Panic(uint256)":
        return f"panic {values[0]:#04x}: {_PANICS.get(values[0], 'unknown code')}"
    return f"{error.name}({', '.join(map(show, values))})"


@cache
def _built_in_errors() -> dict[bytes, Signature]:
    return {error.selector: error for error in map(signature, ("Error(string)", "Panic(uint256)"))}

"""Which values are secret. A value is told by the name that it stands under, or by its shape.

A name alone does not always decide: a `token` is a login in one API and a coin in the next. So
each name has a level of suspicion, and the lower it is, the more the value must look the part.
"""

import base64
import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from xgr_suite.errors import BadInputError
from xgr_suite.xdala.payload import SECRET_PREFIX
from xgr_suite.xdala.values import is_address


class _Suspicion(IntEnum):
    NONE = 0
    IF_OPAQUE = 1
    """As for `payment_token`: secret only if the value looks generated."""
    UNLESS_PLAIN = 2
    """As for `token`: secret unless the value is an address, a small number or a coin's symbol."""
    CERTAIN = 3


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_OF_A_LOGIN = (
    "access|refresh|auth|api|private|priv|secret|session|bearer|id|csrf|xsrf|client|app|security"
    "|subscription|signing|signer|master|encryption|license|bot|admin|service|functions"
)
_CERTAIN = re.compile(
    r"(?:pass ?(?:wor[dt]|wd|phrase|code)|kennwort|secret|credential|mnemonic|seed phrase"
    r"|\b(?:pwd|pin|otp|cvv|cvc|jwt)(?: code| number)?|\b(?:db|smtp|mail|admin|root) pass"
    rf"|\b(?:{_OF_A_LOGIN}) ?(?:key|token))s?"
    r"(?: (?:value|hash|hex))?$"
)
_LIKELY = re.compile(r"^(?:x )?(?:token|auth|pass|pw|bearer)$|(?:authorization|cookies?)$")
_POSSIBLE = re.compile(
    r"tokens?$|\b(?:keys?|auth|sig|signature|app ?id)$|passw|secret|credential|api ?key"
)
_PUBLIC = re.compile(
    r"\b(?:public|pub|sort|primary|foreign|partition|cache|idempotency) ?key$"
    r"|\b(?:page|next|continuation) token$"
)
# Beside a secret, as in `auth: {type: bearer, user: dana, token: …}`, these only describe it.
_DESCRIPTIVE = {"type", "kind", "scheme", "method", "description", "user", "username", "name"}
# Under these, a name such as `password` introduces a message or a schema.
_ABOUT_FIELDS = {"errors", "properties", "labels"}

_PLAIN = re.compile(r"[A-Za-z]{1,5}|[a-z]{0,3}[A-Z]{2,6}(?:\.\w)?|\d{1,3}")
_OPAQUE = re.compile(r"\S{24,}|\S{0,16}(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{7}\S*")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Api-?Key) +", re.IGNORECASE)
# What stands for a value: a rule's [input], a profile's {{key}}, a reference, an earlier mask.
_PLACEHOLDER = re.compile(r"\[\w+\]|\{\{\w+\}\}|\$\{[\w:.-]+\}|\$\w+\.\w+:.*|\*+")

_PRIVATE_KEY = re.compile(r"[0-9a-fA-F]{64}")
_LOGIN = re.compile(r"""://([^\s/:@"']*)(?::([^\s/"']*))?@""")
_PARAMETER = re.compile(r"""(?<![\w%.-])([\w%.-]{1,80})=(?!=)([^\s&#;"'<>]+)""")
_EMPHASIS = r"(?:[*_`]{1,3}|</?(?:b|i|em|strong|code|td|th)>){0,2}"
# As JSON, Python, YAML, HTTP, XML, Markdown and prose give a name a value, escaped or not.
_NAMED = re.compile(
    rf"""(?<![\w-])([\w-]{{1,80}})(?:\\*["']+|{_EMPHASIS})"""
    r"""(?:[ \t]*(?:=>|[:=|])| (?:is|ist|lautet)\b:?|(?: [\w:-]+="[^"<>]*"){0,8}>|(?<=</t[dh]>))"""
    rf"""(?:{_EMPHASIS}(?: [|>]-?(?=\n))?\s{{1,80}})?(?:<(?:b|code|td)>|`|\*\*)?"""
)
_VALUE = re.compile(
    r"""(\\*["']+)((?:(?!\1).)+)|[*&!$]?((?:(?:Bearer|Basic|Token) )?"""
    r"""(?:[^\s"'`<>,;}\]\\]|[,;](?=[^\s"'=:,;]{1,64}[,;]?(?!\S)))+)"""
)
_LONG_VALUE = 200
_FIELD = re.compile(r"""\b(?:name|key)="([\w-]{1,80})"[^<>]{0,200}?\bvalue="([^"]*)\"""")
_COOKIES = re.compile(r"cookie:(.*)", re.IGNORECASE)
# Most texts have none of these, and so no secret.
_HINTS = re.compile(
    "pass|kennw|secret|token|key|auth|cred|pin|cookie|pw|sig|otp|cv[vc]|jwt|mnemonic|seed|appid|bearer"
    "|=|://|eyj|sk-| -u "
)
_SHAPES = {
    "eyJ": re.compile(r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    "sk-": re.compile(r"\bsk-(?=[\w-]*\d)[\w-]{16,}"),
    "Bearer ": re.compile(r"(?<=Bearer )(?=[\w.~+/=-]*\d)[\w.~+/=-]{8,}"),
    "--pass": re.compile(r"--pass(?:word)? ['\"]?(?=\S*\d)([^\s'\"]{6,})"),
    " -u ": re.compile(r"\bcurl\b.{0,500}? -u ['\"]?[^\s:]+:([^\s'\"$]{4,})"),
    "PRIVATE KEY": re.compile(r"(?<=PRIVATE KEY-----)\s*[A-Za-z0-9+/=\r\n\\]{16,}"),
}


def secrets_in(value: Any, name: str = "") -> Iterator[str]:
    """The secrets in JSON-shaped data, at any depth, and inside its texts and URLs."""
    return _walk(value, _suspicion(name))


def secrets_in_request(url: str, headers: Mapping[str, Any], body: Any = None) -> Iterator[str]:
    """The same for an HTTP request, whose headers are more suspect than a field of that name."""
    yield from secrets_in([url, body])
    for name, value in headers.items():
        yield from _walk(value, _suspicion(name, in_request=True))


def without_secrets(data: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out each entry that holds a secret, for where a mask would be taken for the value."""
    return {name: value for name, value in data.items() if not any(secrets_in(value, name))}


def refuse_keys(aliases: Iterable[str], place: object = "") -> None:
    """Aliases are printed and stored, so a private key pasted as one must go no further."""
    if any(map(_PRIVATE_KEY.search, aliases)):
        raise BadInputError(
            "a name looks like a private key",
            place=str(place),
            remedy="Run `xgr-suite signer import ALIAS`, which asks for it, and use that alias.",
        )


@lru_cache(maxsize=4096)
def _suspicion(name: str, in_request: bool = False) -> _Suspicion:
    words = " ".join(_WORDS.findall(name[:200])).lower()
    if name.startswith(SECRET_PREFIX) or _CERTAIN.search(words):
        return _Suspicion.CERTAIN
    if _LIKELY.search(words):
        return _Suspicion.UNLESS_PLAIN
    if _POSSIBLE.search(words) and not _PUBLIC.search(words):
        return _Suspicion.UNLESS_PLAIN if in_request else _Suspicion.IF_OPAQUE
    return _Suspicion.NONE


def _walk(value: Any, level: _Suspicion) -> Iterator[str]:
    if isinstance(value, str):
        if level:
            yield from _if_secret(value, level)
        if len(value) > 5 and _HINTS.search(value.lower()):
            yield from _in_text(value)
    elif isinstance(value, dict):
        # As in a list of headers: {name: Authorization, value: …}.
        label = "value" in value and (value.get("name") or value.get("key"))
        for key, item in value.items():
            own = _suspicion(str(label) if label and key == "value" else str(key))
            if item is None and ":" in str(key):  # YAML with no space after the colon
                yield from _in_text(key)
            elif key in _ABOUT_FIELDS and isinstance(item, dict):
                for field, about in item.items():
                    yield from _walk(about, min(_suspicion(str(field)), _Suspicion.IF_OPAQUE))
            elif item is not label and item != key:
                yield from _walk(item, own if key in _DESCRIPTIVE else max(own, level))
    elif isinstance(value, list | tuple):
        if (
            len(value) == 2
            and all(isinstance(item, str) for item in value)
            and _suspicion(value[0])
        ):
            yield from _if_secret(value[1], _Suspicion.IF_OPAQUE)  # as in a list of header pairs
        for item in filter(None, value):
            yield from _walk(item, level)
    elif level and isinstance(value, int | float) and not isinstance(value, bool):
        yield from _if_secret(str(value), level)


def _if_secret(text: str, level: _Suspicion) -> Iterator[str]:
    scheme = _SCHEME.match(text)
    text = text[scheme.end() if scheme else 0 :].strip()
    if not text or _PLACEHOLDER.fullmatch(text):
        return
    if level < _Suspicion.CERTAIN and not scheme:
        if is_address(text) or _PLAIN.fullmatch(text):
            return
        if level == _Suspicion.IF_OPAQUE and not _OPAQUE.fullmatch(text):
            return
    yield text
    # A cookie, or a login in base64, has parts that may turn up alone.
    yield from (part for _, part in _PARAMETER.findall(text) if _OPAQUE.fullmatch(part))
    if scheme and scheme[0].lower().startswith("basic"):
        with suppress(ValueError):
            yield from filter(None, [base64.b64decode(text).decode().partition(":")[2]])


def _in_text(text: str) -> Iterator[str]:
    if "@" in text and "://" in text:
        for user, password in _LOGIN.findall(text):
            yield from _if_secret(password or user, _Suspicion.CERTAIN)
    if "=" in text:
        for name, value in _PARAMETER.findall(text):
            if level := _suspicion(unquote(name), in_request=True):
                yield from _if_secret(value, level)
            elif "%3" in value:  # a URL inside a URL
                yield from _in_text(unquote(value).replace("%", ""))
            elif "=" in value:
                yield from _in_text(value.partition("?")[2].replace("?", "&"))
    yield from _under_names(html.unescape(text) if "&quot;" in text else text)
    for hint, shape in _SHAPES.items():
        if hint in text:
            yield from map(str.strip, shape.findall(text))


def _under_names(text: str) -> Iterator[str]:
    done = 0
    for name in _NAMED.finditer(text):
        level = _suspicion(name[1]) if name.end() > done else None
        if level and (found := _VALUE.match(text, name.end())):
            _, quoted, bare = found.groups()
            # Without quotes, "password: required" may be a sentence.
            value = quoted or bare.rstrip(".!?)").removesuffix("**")
            is_sure = quoted or (level == _Suspicion.CERTAIN and value.isdigit() and value[3:])
            yield from _if_secret(value, level if is_sure else _Suspicion.IF_OPAQUE)
            # Names inside a long value are passed over, or each would read the rest again.
            done = found.end() if bare and len(bare) > _LONG_VALUE else done
    for name, value in _FIELD.findall(text):
        yield from secrets_in(value, name)
    for cookies in _COOKIES.findall(text):
        for _, value in _PARAMETER.findall(cookies):
            yield from _if_secret(value, _Suspicion.IF_OPAQUE)

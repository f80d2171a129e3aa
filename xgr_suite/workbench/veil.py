"""Secrets in a user's file are swapped for stand-ins on the way to the browser, and back."""

import hmac
import os
import re
from collections.abc import Iterator

from xgr_suite.errors import BadInputError
from xgr_suite.formats.yaml_data import scalar
from xgr_suite.secrets import secrets_in

# Quotes are doubled inside a CSV cell, and escaped in JSON that is held in a string.
_ASSIGNED = r"""(?<![\w-])(?P<name>[\w-]{1,80})\\?["']{0,2}[ \t]*[:=][ \t]*"""
_VALUES = (
    r'\\"([^"\\\n]+)',
    r'"{1,2}(?![,}\]\s])((?:[^"\\\n]|\\.)+)',
    r"'((?:[^'\n]|'')+)",
    r"""([^\s"'{\[|>&*\\$](?:[^,}\r\n#]*[^,}\s#])?)""",
)
_ENTRY = re.compile(rf"{_ASSIGNED}(?={'|'.join(_VALUES)})")
_WORD = re.compile(r"""[^\s"'\\,}]{12,}""")
_KEY_BEGINS = re.compile(r"""(?:^|[{,\n])[ \t-]*\Z""")
_STAND_IN = re.compile(r"HIDDEN_[0-9a-f]{8}")
_SALT = os.urandom(16)


def _stand_in(secret: str) -> str:
    return f"HIDDEN_{hmac.digest(_SALT, secret.encode(), 'sha256')[:4].hex()}"


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the text, in whatever format, has what the policy takes for a secret."""
    for entry in _ENTRY.finditer(text):
        group = entry.lastindex or 0
        value, before = entry[group], text[max(entry.start() - 80, 0) : entry.start()]
        if group > len(_VALUES):
            # Unquoted, it must stand where a key does: "I lost my password: help" holds no secret.
            # A number stays, as a stand-in in its place would be neither a number nor valid JSON.
            is_text = isinstance(scalar(value), str)
            if not (is_text and _KEY_BEGINS.search(before)):
                continue
        if not value.startswith("$") and set(secrets_in(value, entry["name"])) - {
            *secrets_in(value)
        }:
            yield entry.span(group)
    for word in _WORD.finditer(text):  # a URL, or a key that is known by its shape
        for secret in secrets_in(word[0]):
            if (at := word[0].rfind(secret)) >= 0 and not secret.startswith("$"):
                yield word.start() + at, word.start() + at + len(secret)


class Veil:
    """Made from the text on disk, so that the browser never has to hold the real values."""

    def __init__(self, text: str) -> None:
        found = (text[start:end] for start, end in _spans(text))
        self._stand_ins = {secret: _stand_in(secret) for secret in found}
        self._secrets = {stand_in: secret for secret, stand_in in self._stand_ins.items()}

    def hide(self, text: str) -> str:
        parts, done = [], 0
        for start, end in sorted(_spans(text)) if self._secrets else ():
            if start >= done and (stand_in := self._stand_ins.get(text[start:end])):
                parts += [text[done:start], stand_in]
                done = end
        return "".join([*parts, text[done:]])

    def restore(self, text: str) -> str:
        for unknown in set(_STAND_IN.findall(text)) - self._secrets.keys():
            problem = f"{unknown} stands for a secret that this file does not hold"
            raise BadInputError(problem, remedy="Type the value in its place.")
        return _STAND_IN.sub(lambda match: self._secrets[match[0]], text)

    def mask(self, message: str) -> str:
        """For a message about the file, which may quote a value without its key."""
        for secret, stand_in in self._stand_ins.items():
            message = message.replace(secret, stand_in) if len(secret) > 3 else message
        return message

"""Secrets in a user's file are swapped for stand-ins on the way to the browser, and back."""

import hmac
import os
import re

from xgr_suite.errors import BadInputError

_NAME = r"(?:__secret[\w-]*|authorization|cookie|api[-_]?key|password|[-_]token|client[-_]?secret)"
# Quotes are doubled inside a CSV cell, and escaped in JSON that is held in a string.
_ASSIGNED = rf"""{_NAME}\\?["']{{0,2}}[ \t]*[:=][ \t]*"""
_SECRET = re.compile(
    "|".join(
        (
            rf'{_ASSIGNED}\\"([^"\\\n]+)',
            rf'{_ASSIGNED}"{{1,2}}(?![,}}\]\s])((?:[^"\\\n]|\\.)+)',
            rf"{_ASSIGNED}'((?:[^'\n]|'')+)",
            r"""://([^/\s"'@]+)@""",
            r"""[?&][\w-]*(?:key|token|secret|password)=([^&\s"'\\,}]+)""",
            # Unquoted, it must stand where a key does: "I lost my password: help" holds no secret.
            r"(?:^|[{,])[ \t-]*[\w-]{0,60}?"
            rf"""{_ASSIGNED}([^\s"'{{\[|>&*\\\d](?:[^,}}\r\n#]*[^,}}\s#])?)""",
        )
    ),
    re.IGNORECASE | re.MULTILINE,
)
_NO_SECRET = re.compile(r"\$|\{\{key\}\}|\[\w+\]|^(?:true|false|null)$")
_STAND_IN = re.compile(r"HIDDEN_[0-9a-f]{8}")
_SALT = os.urandom(16)


def _stand_in(secret: str) -> str:
    return f"HIDDEN_{hmac.digest(_SALT, secret.encode(), 'sha256')[:4].hex()}"


class Veil:
    """Made from the text on disk, so that the browser never has to hold the real values."""

    def __init__(self, text: str) -> None:
        found = dict.fromkeys(match[match.lastindex or 0] for match in _SECRET.finditer(text))
        secrets = (secret for secret in found if not _NO_SECRET.match(secret.rpartition(" ")[2]))
        self._stand_ins = {secret: _stand_in(secret) for secret in secrets}
        self._secrets = {stand_in: secret for secret, stand_in in self._stand_ins.items()}

    def hide(self, text: str) -> str:
        def hidden(match: re.Match[str]) -> str:
            start, end = (at - match.start() for at in match.span(match.lastindex or 0))
            secret = match[0][start:end]
            return match[0][:start] + self._stand_ins.get(secret, secret) + match[0][end:]

        return _SECRET.sub(hidden, text) if self._secrets else text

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

"""Exchanging a watsonx API key for a token, and renewing that before it runs out."""

import asyncio
import base64
import json
import time
from contextlib import suppress
from functools import partial

from xgr_suite.agents.wire import AgentError, Wire
from xgr_suite.records import Json
from xgr_suite.settings import AgentProfile

_TOKEN_URLS = {
    "iam": "https://iam.cloud.ibm.com/identity/token",
    "mcsp": "https://iam.platform.saas.ibm.com/siusermgr/api/1.0/apikeys/token",
    "mcsp2": "https://account-iam.platform.saas.ibm.com/api/2.0/apikeys/token",
}
_RENEW_AT = 0.8
_ASSUMED_LIFE_SECONDS = 3600


def scheme_of(profile: AgentProfile, key: str) -> str:
    """Empty if the URL does not tell: a key must not go to IBM on a guess."""
    host = profile.url.partition("://")[2].partition("/")[0]
    if profile.auth or profile.developer_edition:
        return profile.auth or "bearer"
    if host.endswith(".cloud.ibm.com"):
        return "iam"
    if host.startswith("cpd"):
        return "cpd"
    if not host.endswith(".ibm.com"):
        return ""
    return "mcsp2" if _unpadded(key).startswith(b"k2:") else "mcsp"


def _unpadded(text: str) -> bytes:
    with suppress(ValueError):
        return base64.urlsafe_b64decode(text + "==")
    return b""


class Tokens:
    def __init__(self, profile: AgentProfile, key: str) -> None:
        self._profile = profile
        self._key = key
        self.scheme = scheme_of(profile, key)
        self._token, self._renew_at = "", 0.0
        self._lock = asyncio.Lock()

    async def current(self, wire: Wire, refused: str = "") -> str:
        """Calls that were refused with the same token share one renewal."""
        if self.scheme == "bearer":
            return self._key
        async with self._lock:
            if self._token == refused or time.monotonic() >= self._renew_at:
                answer = await self._first_that_works(wire)
                if not isinstance(token := answer.get("access_token") or answer.get("token"), str):
                    raise AgentError("the token service gave no token", remedy="Check `token_url`.")
                wire.secrets.add(token)
                self._token = token
                self._renew_at = time.monotonic() + _RENEW_AT * _life(token, answer)
            return self._token

    async def _first_that_works(self, wire: Wire) -> Json:
        try:
            return await self._exchange(wire, self.scheme)
        except AgentError as error:
            if self.scheme == "mcsp" and not self._profile.auth:
                with suppress(AgentError):
                    return await self._exchange(wire, "mcsp2")
            remedy = "Check the API key, and the profile's `auth` and `token_url`."
            raise AgentError(f"no token: {error.message}", remedy=remedy) from None

    async def _exchange(self, wire: Wire, scheme: str) -> Json:
        profile, key = self._profile, self._key
        on_premises = profile.url.partition("/orchestrate")[0] + "/icp4d-api/v1/authorize"
        url = profile.token_url or _TOKEN_URLS.get(scheme, on_premises)
        headers = {"Accept": "application/json"} | ({"X-API-Key": key} if scheme == "mcsp2" else {})
        send = partial(wire.send, url, headers, profile.timeout_seconds, is_repeatable=True)
        if scheme == "iam":
            grant = "urn:ibm:params:oauth:grant-type:apikey"
            form = {"grant_type": grant, "apikey": key, "response_type": "cloud_iam"}
            response = await send(form=form)
        else:
            body = (
                {"username": profile.username, "api_key": key}
                if scheme == "cpd"
                else {"apikey": key}
            )
            response = await send(json=body)
        return dict(response.json())


def _life(token: str, answer: Json) -> float:
    """A span rather than the token's own expiry, so that a wrong clock here does not matter."""
    with suppress(ValueError, LookupError, TypeError):
        claims = json.loads(_unpadded(token.split(".")[1]))
        return float(claims["exp"] - claims["iat"])
    return float(answer.get("expires_in") or _ASSUMED_LIFE_SECONDS)

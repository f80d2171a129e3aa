"""From a profile's name to a transport that is ready to use, with its key."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from xgr_suite import __version__
from xgr_suite.agents import example, json_agents
from xgr_suite.agents.a2a import A2a
from xgr_suite.agents.json_parts import FIELDS
from xgr_suite.agents.openai import OpenAi, completions_url
from xgr_suite.agents.transport import Transport
from xgr_suite.agents.watsonx import Watsonx
from xgr_suite.agents.watsonx_tokens import scheme_of
from xgr_suite.agents.wire import LOOPBACK, is_url
from xgr_suite.checks.conversation_expectations import digest
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.formats.references import strings_in
from xgr_suite.settings import SETTINGS_FILE, AgentProfile, Settings

EXAMPLE = "example"
_EVERY_KIND = "kind version instructions timeout_seconds"
_REMOTE = "url key_env headers"
_KEYS = {
    "openai": f"{_REMOTE} model stream parameters omit shows_tools",
    "watsonx": f"{_REMOTE} agent environment auth token_url username developer_edition",
    "a2a": _REMOTE,
    "http": f"{_REMOTE} body fields",
    "python": "function fields shows_tools",
}
_REMOTE_KINDS: dict[str, type[Transport]] = {
    "openai": OpenAi,
    "watsonx": Watsonx,
    "a2a": A2a,
    "http": json_agents.JsonEndpoint,
}


class Profiles:
    def __init__(self, settings: Settings, password_file: Path | None = None) -> None:
        self._settings = settings
        self._password_file = password_file
        self._opened: dict[str, Transport] = {}
        built_in = AgentProfile(
            kind="python",
            function=f"{example.__name__}:help_desk",
            version=__version__,
            instructions=example.INSTRUCTIONS,
        )
        self.known = {EXAMPLE: built_in} | settings.agents

    def profile(self, name: str) -> AgentProfile:
        if name not in self.known:
            remedy = f"{suggest(name, self.known)} Profiles are [agents.NAME] in {SETTINGS_FILE}."
            raise BadInputError(f"unknown profile {name!r}", remedy=remedy)
        return self.known[name]

    def key_path(self, name: str) -> Path:
        return self._settings.signers / "agents" / (re.sub(r"[^\w-]", "_", name) + ".secret")

    def open(self, name: str) -> Transport:
        if name not in self._opened:
            profile = self.profile(name)
            self._refuse_faults(name, profile)
            if profile.kind == "python":
                self._opened[name] = json_agents.PythonFunction(name, profile, self._settings.root)
            else:
                self._opened[name] = _REMOTE_KINDS[profile.kind](name, profile, self._key(name))
            self._opened[name].info.endpoint = (
                _endpoint(profile) if profile.kind in ("openai", "http") else ""
            )
        return self._opened[name]

    def model(self, name: str, role: str, under_test: Iterable[tuple[str, str]]) -> OpenAi:
        """A judge or a simulated user. An agent that marks its own work proves nothing.

        `under_test` holds the endpoint and the model of each agent.
        """
        profile = self.profile(name)
        if profile.kind != "openai":
            raise self._error(name, f"the {role} must be of kind openai", "Name another profile.")
        self._refuse_faults(name, profile)
        for endpoint, model in under_test:
            is_other_model = model and profile.model and model != profile.model
            if endpoint == _endpoint(profile) and not is_other_model:
                remedy = "Use another server, or name another model (--judge-model)."
                raise BadInputError(f"the {role} is the agent under test", remedy=remedy)
        transport = self.open(name)
        assert isinstance(transport, OpenAi)
        return transport

    @property
    def opened(self) -> list[Transport]:
        return list(self._opened.values())

    def _key(self, name: str) -> str:
        profile, path = self.known[name], self.key_path(name)
        if not (key := os.environ.get(profile.key_env, "").strip()) and path.is_file():
            from xgr_suite.signers.api_keys import ApiKeyFile  # slow to import
            from xgr_suite.signers.passwords import Passwords

            key = Passwords(self._password_file).unlock(ApiKeyFile(name, path))
        is_needed = any("{{key}}" in text for text in strings_in([profile.headers, profile.body]))
        if not key and (is_needed or profile.key_env or profile.kind == "watsonx"):
            variable = f"Set {profile.key_env}" if profile.key_env else "Give `key_env`"
            raise self._error(
                name, "there is no key", f"{variable}, or run: xgr-suite agent key {name}"
            )
        if not (key.isascii() and key.isprintable()):
            raise self._error(
                name, "the key holds a line break or a foreign sign", "Copy it again."
            )
        if profile.kind == "watsonx" and not scheme_of(profile, key):
            remedy = "Set `auth` to iam, mcsp, mcsp2, cpd or bearer, and `token_url` if need be."
            raise self._error(name, "the URL does not tell how to sign in", remedy)
        return key

    def _refuse_faults(self, name: str, profile: AgentProfile) -> None:
        kind = profile.kind
        for key in sorted(profile.model_fields_set - {*f"{_EVERY_KIND} {_KEYS[kind]}".split()}):
            raise self._error(name, f"`{key}` means nothing to kind {kind}", "Remove it.")
        if kind != "python" and not is_url(profile.url):
            raise self._error(name, "the URL is not valid", "Write it as in http://host:8080/v1.")
        if profile.token_url and not is_url(profile.token_url):
            raise self._error(name, "`token_url` is not valid", "Start it with https://.")
        if not re.fullmatch(r"(?:[A-Za-z_]\w*)?", profile.key_env):
            remedy = "Give the name of an environment variable, not the key."
            raise self._error(name, "`key_env` is no variable's name", remedy)
        if kind == "watsonx" and not profile.environment:
            remedy = 'Add environment = "draft" or environment = "live".'
            raise self._error(name, "it does not say which version to test", remedy)
        for field in profile.fields.keys() - FIELDS:
            raise self._error(name, f"unknown field {field!r}", suggest(field, FIELDS))
        used = {
            p for text in strings_in(profile.body) for p in json_agents.PLACEHOLDER.findall(text)
        }
        for unknown in used.difference(json_agents.PLACEHOLDERS):
            remedy = suggest(unknown, json_agents.PLACEHOLDERS)
            raise self._error(name, f"unknown placeholder {unknown!r} in `body`", remedy)
        if used.isdisjoint(("message", "messages")):
            raise self._error(name, "`body` leaves out the user's words", "Add {{message}}.")

    def _error(self, name: str, problem: str, remedy: str) -> BadInputError:
        return BadInputError(problem, place=f"profile {name}", remedy=remedy)


def _endpoint(profile: AgentProfile) -> str:
    parts = urlsplit(completions_url(profile.url))
    host = LOOPBACK[0] if parts.hostname in LOOPBACK else parts.hostname
    # Servers such as llama.cpp answer both with and without /v1.
    path = parts.path.replace("/v1/", "/")
    return digest(host, parts.port or (443 if parts.scheme == "https" else 80), path)

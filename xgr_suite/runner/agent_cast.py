"""Who takes part in a run's conversations, and the secrets that they bring."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from xgr_suite.agents.openai import OpenAi
from xgr_suite.agents.profiles import Profiles
from xgr_suite.agents.transport import Transport
from xgr_suite.checks.conversation_evidence import AgentInfo, Turn
from xgr_suite.errors import BadInputError
from xgr_suite.records import Json
from xgr_suite.runner import redaction
from xgr_suite.runner.redaction import Redactor
from xgr_suite.settings import Settings

# A shorter key, such as a local server's `none`, could be a word that a check looks for.
_UNMISTAKABLE_CHARS = 12
_SECRET_NAME = re.compile(r"secret|passw|api.?key|token$", re.IGNORECASE)


class Cast:
    def __init__(self, settings: Settings, password_file: Path | None) -> None:
        self._settings = settings
        self.profiles = Profiles(settings, password_file)
        self.judge: OpenAi | None = None
        self.simulator: OpenAi | None = None
        self.secrets: set[str] = set()
        self._redactors: dict[tuple[int, int], Redactor] = {}

    def agent(self, name: str, file: Path, has_stubs: bool = False) -> Transport:
        if not name:
            remedy = "Pass --agent PROFILE, or --agent-url URL --model NAME. Try: --agent example"
            raise BadInputError("no agent is named for this suite", place=str(file), remedy=remedy)
        agent = self._noted(self.profiles.open(name))
        if has_stubs and not agent.takes_stubs:
            raise BadInputError(
                f"{name} runs its own tools, so stubs cannot keep it from the real ones",
                place=str(file),
                remedy="Test its model through a profile of kind openai, or remove the stubs.",
            )
        return agent

    def engage(self, under_test: Iterable[AgentInfo], judge: bool, simulator: bool) -> None:
        """Opens only the profiles that are needed, since each may ask for a password."""
        sheets, tested = self._settings.sheets, {(i.endpoint, i.model) for i in under_test}
        for name in filter(None, (sheets.judge, sheets.user)):
            self.profiles.profile(name)
        if judge and sheets.judge:
            self.judge = self.profiles.model(sheets.judge, "judge", tested)
        if simulator and (name := sheets.user or sheets.judge):
            self.simulator = self.profiles.model(name, "simulated user", tested)
        for model in filter(None, (self.judge, self.simulator)):
            self._noted(model)

    @property
    def keys(self) -> Redactor:
        """Masks keys in text that is still to be used, and so must keep its ordinary words."""
        return self._redactor(_UNMISTAKABLE_CHARS)

    def conceal(self, turn: Turn) -> Turn:
        return self.keys.record(turn)

    def redactor(self, context: Mapping[str, Any]) -> Redactor:
        own = [v for k, v in context.items() if isinstance(v, str) and _SECRET_NAME.search(k)]
        return Redactor([*self.secrets, *own]) if own else self._redactor(1)

    def shareable(self, context: Mapping[str, Any]) -> Json:
        """Without its secrets, since a masked value would only be sent as it is."""
        redactor = self.redactor(context)
        return {key: value for key, value in context.items() if redactor.value(value) == value}

    def _redactor(self, shortest: int) -> Redactor:
        if (key := (len(self.secrets), shortest)) not in self._redactors:
            self._redactors[key] = Redactor(s for s in self.secrets if len(s) >= shortest)
        return self._redactors[key]

    def _noted(self, transport: Transport) -> Transport:
        profile = transport.profile
        found = (
            transport.key,
            *redaction.secrets_in_url(profile.url),
            *redaction.secrets_in_url(profile.token_url),
            *redaction.secrets_in_headers(transport.headers),
        )
        self.secrets.update(filter(None, found))
        return transport

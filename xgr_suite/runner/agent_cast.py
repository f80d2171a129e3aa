"""Who takes part in a run's conversations, and the secrets that they bring."""

from collections.abc import Iterable
from pathlib import Path

from xgr_suite.agents.openai import OpenAi
from xgr_suite.agents.profiles import Profiles
from xgr_suite.agents.transport import Transport
from xgr_suite.checks.conversation_evidence import AgentInfo, Turn
from xgr_suite.errors import BadInputError
from xgr_suite.formats.secrecy import secrets_of_profile
from xgr_suite.records import Json
from xgr_suite.runner.secrecy import secrets_of_turns
from xgr_suite.secrets import Masker, masker_of, secrets_in
from xgr_suite.settings import Settings

# A shorter word, such as a local server's key `none`, may be one that a model must read.
_UNMISTAKABLE_CHARS = 5
_WITHHELD = "[a real secret, withheld from you]"


class Cast:
    def __init__(self, settings: Settings, password_file: Path | None) -> None:
        self._settings = settings
        self.profiles = Profiles(settings, password_file)
        self.judge: OpenAi | None = None
        self.simulator: OpenAi | None = None
        self.secrets: set[str] = set()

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

    def masker(self, context: Json | None = None, turns: Iterable[Turn] = ()) -> Masker:
        """For the keys in use, and the secrets of one conversation."""
        return masker_of(frozenset([*self.secrets, *secrets_in(context), *secrets_of_turns(turns)]))

    def withholder(self, known: Iterable[str] = (), turns: Iterable[Turn] = ()) -> Masker:
        """The same for what goes to another model, which can still tell that a secret was said."""
        secrets = (*self.secrets, *known, *secrets_of_turns(turns))
        plain = (s for s in secrets if len(s) >= _UNMISTAKABLE_CHARS or not s.isalpha())
        return Masker(plain, _WITHHELD)

    def _noted(self, transport: Transport) -> Transport:
        self.secrets.update(filter(None, (transport.key, *secrets_of_profile(transport.profile))))
        return transport

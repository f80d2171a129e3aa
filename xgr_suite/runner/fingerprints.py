"""Everything that went into a verdict, as digests. A stored verdict stands only while they do.

`inputs` names what produced a case's evidence, so `recheck` can judge that evidence again and say
what has changed if it cannot. `verdict` adds what the evidence was held to, and serves `--resume`
and the workbench.
"""

import hmac
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from xgr_suite import __version__
from xgr_suite.agents.profiles import Profiles
from xgr_suite.chain.toolchain import cache_folder
from xgr_suite.checks.conversation_expectations import Dialog, digest
from xgr_suite.checks.conversation_questions import questions
from xgr_suite.errors import XgrSuiteError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import read_text, write_text
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import Case, ChainCase, ConversationCase, SoliditySource
from xgr_suite.formats.mocks import read_routes
from xgr_suite.formats.names import all_aliases, references_of
from xgr_suite.formats.secrecy import secrets_of_profile
from xgr_suite.results.model import CaseResult
from xgr_suite.runner import agent_code, version_1
from xgr_suite.runner.agent_options import AgentOptions, dialogs
from xgr_suite.runner.subjects import stimulus
from xgr_suite.secrets import Masker, masker_of, secrets_in
from xgr_suite.settings import Settings

# These say whom or what a stored run was of, which a recheck takes as given.
_OF_THE_RUN = ("network", "signers", "simulated user")
_OF_A_MACHINE = ("network", "signers", "secrets")
READ_FILE = "agent's file "
_NO_MATTER = {"key_env", "timeout_seconds"}


class Fingerprints:
    """Files are read once, so an edit during a run cannot be taken for what the run used."""

    def __init__(self, settings: Settings, options: AgentOptions, network: str = "") -> None:
        self._settings, self._options, self._network = settings, options, network
        self.trials = options.trials
        self._judge = "" if options.capture else settings.sheets.judge
        self._profiles = Profiles(settings).known
        self.profile: Callable[[str], str] = cache(self._profile)
        self._imports: Callable[[SoliditySource], str] = cache(self._imports_of)
        self._code: Callable[[Path], str] = cache(self._code_of)
        self._files: Callable[[Path], str] = cache(agent_code.digest_of_files)
        self._signer: Callable[[str], list[str]] = cache(self._keys_of)
        self._mock_files: Callable[[], str] = cache(self._routes)

    def judge(self) -> str:
        """Of the judge's profile. Empty in a run that asks none."""
        return self.profile(self._judge)

    def read_files(self, cases: Sequence[Case]) -> None:
        """Before the cases run. Those of one file read the same others, so the first will do."""
        for case in {case.file: case for case in reversed(cases)}.values():
            self.inputs(case)

    def inputs(self, case: Case) -> dict[str, str]:
        """By what each is called in a message. One that the case does not have is left out."""
        secrets = case.secrets
        mask = masker_of(secrets).text
        if isinstance(case, ChainCase):
            test, parts = stimulus(case, mask), self._of_chain(case)
        elif isinstance(case, ConversationCase):
            test, parts = case.dialog.script, {"stubs": [case.sandbox, case.faults]}
            parts["number of runs"] = [case.trials.count > 1 and case.trials.count]
        else:
            return {}
        agent = ""
        for name, dialog, _ in dialogs(case):
            agent = self.profile(self._options.agent or name)
            if dialog.max_turns > len(dialog.turns):
                user = self._settings.sheets.user or self._settings.sheets.judge
                parts |= {"turn limit": [dialog.max_turns], "simulated user": [self.profile(user)]}
                parts[version_1.AIMS] = [dialog.expect.aims]
        found = {name: _digest(part, mask) for name, part in parts.items() if any(part)}
        if agent:
            found["agent"] = agent
        if secrets:
            found["secrets"] = _sealed(secrets)
        return {"test": test, **found}

    def verdict(self, case: Case, inputs: Mapping[str, str]) -> str:
        """Empty for a case that cannot be read, which no result stands for."""
        talks = [dialog for _, dialog, _ in dialogs(case)]
        asked: list[Any] = list(map(_asked_of, talks))
        if self._judge and any(any(questions(dialog)) for dialog in talks):
            asked.append(self.judge())
        if isinstance(case, ChainCase):
            steps = [_terms(a) for a in case.actions if not isinstance(a, actions.Converse)]
            invariants = [(i.name, len(i.premise), i.conclusion is None) for i in case.invariants]
            looks = [list(map(_terms, invariant.looks)) for invariant in case.invariants]
            asked += [steps, invariants, looks, case.forbid, case.intended]
            asked += [[plan.expect for plan in case.plans.values()], self._settings.strict_fidelity]
        elif isinstance(case, ConversationCase):
            asked += [case.trials, case.is_on]
        else:
            return ""
        return _digest([__version__, sorted(inputs.items()), asked], masker_of(case.secrets).text)

    def stamp(self, case: Case, result: CaseResult) -> None:
        """`result.inputs` may already name the files that its agent was seen to read."""
        result.inputs = self._inputs_like(result.inputs, case)
        result.fingerprint = self.verdict(case, result.inputs)

    def is_current(self, case: Case, inputs: Mapping[str, str], fingerprint: str) -> bool:
        """Whether a result with these inputs and this fingerprint stands for the case."""
        return fingerprint == self.verdict(case, self._inputs_like(inputs, case)) != ""

    def of_suite(self, cases: Sequence[Case]) -> str:
        """The same for every shard of one run, on whichever machine."""
        shared = (
            {k: v for k, v in self.inputs(c).items() if k not in _OF_A_MACHINE} for c in cases
        )
        return digest(
            [(c.file.name, c.id, self.verdict(c, i)) for c, i in zip(cases, shared, strict=True)]
        )

    def _inputs_like(self, stored: Mapping[str, str], case: Case) -> dict[str, str]:
        names = (name for name in stored if name.startswith(READ_FILE))
        root = self._settings.root
        files = {name: self._files(root / name.removeprefix(READ_FILE)) for name in names}
        return self.inputs(case) | files

    def changes(self, case: Case, stored: CaseResult) -> list[str]:
        """The inputs that are no longer those from which the stored evidence came."""
        now = self._inputs_like(stored.inputs, case)
        then = stored.inputs or version_1.inputs_of(stored, case, now)
        # An agent that was given by its URL has no profile to compare with.
        given = [*_OF_THE_RUN, *["agent"] * ("agent" not in then or "agent" not in now)]
        return [
            name for name in now | then if name not in given and now.get(name) != then.get(name)
        ]

    def _of_chain(self, case: ChainCase) -> dict[str, list[Any]]:
        settings, plans = self._settings, case.plans.values()
        contracts = [(plan, contract) for plan in plans for contract in plan.contracts]
        sources = [c.code for _, c in contracts if isinstance(c.code, SoliditySource)]
        networks = settings.networks.values()  # a bare URL may turn out to be any of them
        values = [case.variables | settings.variables, *(own.variables for own in networks)]
        used = set(references_of(case))
        calls_out = any(plan.bundle.api_urls for plan in plans)
        is_ended = bool(case.invariants or case.forbid)
        return {
            "variables": [
                sorted((k, v) for k, v in layer.items() if references.variable(k) in used)
                for layer in values
            ],
            "mock files": [calls_out and self._mock_files()],
            "imported Solidity": list(map(self._imports, sources)),
            "setup": [
                [plan.encrypted_rules for plan in plans if plan.encrypted_rules],
                [(c.key, c.deployer) for plan, c in contracts if c.deployer != plan.owner],
                [source.contract_name for source in sources if source.contract_name],
            ],
            "settings": [
                settings.devnet.model_dump(exclude_defaults=True, exclude={"anvil"}),
                bool(sources) and settings.solidity.model_dump(exclude_defaults=True),
                calls_out and sorted(set(settings.allow_hosts)),
                sorted(set(settings.unreachable)),
                {name: _without_key(url) for name, url in settings.rpcs.items()},
                [(n.contracts, n.addresses) for n in networks if n.contracts or n.addresses],
            ],
            "backend": [
                self._code(path)
                for step in case.actions
                if isinstance(step, actions.HandOver)
                for path in agent_code.scripts_of(step.command, step.place.file.parent)
            ],
            "invariants": [is_ended and any(map(_leaves_alive, case.actions))],
            "network": [_without_key(self._network)],
            "signers": [key for alias in all_aliases(case) for key in self._signer(alias)],
        }

    def _profile(self, name: str) -> str:
        if (profile := self._profiles.get(name)) is None:
            return ""
        # The built-in agent changes only with the version.
        is_own = name in self._settings.agents
        file = (
            is_own
            and profile.function
            and agent_code.file_of(profile.function, self._settings.root)
        )
        parts = [profile.model_dump(exclude_defaults=True, exclude=_NO_MATTER)]
        # A key that was renewed is still the same agent's.
        return _digest([parts, file and self._code(file)], Masker(secrets_of_profile(profile)).text)

    def _code_of(self, path: Path) -> str:
        return digest(*map(self._files, agent_code.with_imports(path, self._settings.root)))

    def _imports_of(self, source: SoliditySource) -> str:
        from xgr_suite.chain.solidity import imported_texts

        try:
            texts = imported_texts(source, self._settings)
        except XgrSuiteError as error:
            return error.message
        return digest(texts) if texts else ""

    def _routes(self) -> str:
        routes = [route for path in self._settings.mocks for route in read_routes(path)]
        return digest(routes) if routes else ""

    def _keys_of(self, alias: str) -> list[str]:
        folder = self._settings.signers
        files = (f for f in (*folder.glob("*"), *folder.glob("*/*")) if alias in (f.name, f.stem))
        return [digest(read_text(file)) for file in sorted(files) if file.is_file()]


def _digest(parts: Any, mask: Callable[[str], str]) -> str:
    return digest(mask(to_json(parts, fallback=repr, bytes_mode="hex").decode()))


def _without_key(url: str) -> str:
    return Masker(secrets_in(url)).text(url)


def _terms(action: actions.Action) -> list[Any]:
    return [type(action).__name__, {k: v for k, v in vars(action).items() if k != "place"}]


def _asked_of(dialog: Dialog) -> list[Any]:
    return [dialog.turns, dialog.expect, dialog.evaluators, dialog.rules, dialog.advisory]


def _leaves_alive(action: actions.Action) -> bool:
    return isinstance(action, actions.AssertSession) and action.expect.accepts_live_session


def _sealed(secrets: frozenset[str]) -> str:
    """A plain digest would let a weak secret be guessed, so this one needs a key to repeat."""
    return hmac.digest(_local_key(), ascii(sorted(secrets)).encode(), "sha256")[:8].hex()


@cache
def _local_key() -> bytes:
    path, key = cache_folder() / "fingerprint.key", os.urandom(32).hex()
    with suppress(XgrSuiteError):  # there is one already, or the cache cannot be written
        write_text(path, key, FileKind.NONE, mode=0o600)
    with suppress(XgrSuiteError):
        key = read_text(path) or key
    return key.encode()

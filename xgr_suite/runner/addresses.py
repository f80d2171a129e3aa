"""What the references of one case stand for, and the names to call addresses by."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from xgr_suite.formats import references
from xgr_suite.formats.actions import Converse
from xgr_suite.formats.cases import ChainCase

if TYPE_CHECKING:
    from xgr_suite.chain.network import Deployment

_UNQUOTED_ADDRESS = re.compile(r'(?<![\w"/=])0x[0-9a-fA-F]{40}\b')


class AddressBook:
    """Its entries go into the evidence, so a stored run can be judged again without a chain."""

    def __init__(self, entries: dict[str, str], variables: dict[str, str]) -> None:
        self.entries = entries
        # Kept out of the evidence: a variable may be a URL with a key in it.
        self._variables = {references.variable(name): value for name, value in variables.items()}

    @property
    def known(self) -> dict[str, str]:
        return self.entries | self._variables

    @property
    def aliases(self) -> list[str]:
        prefix = references.actor("")
        return [name.removeprefix(prefix) for name in self.entries if name.startswith(prefix)]

    def add_deployment(self, case: ChainCase, deployment: "Deployment") -> None:
        for key, deployed in deployment.plans.items():
            contracts = {case.plans[key].bundle.alias or "orchestration": deployed.orchestration}
            for alias, address in (contracts | deployed.rules).items():
                self.entries[references.contract(key, alias)] = address
            shared = {references.setup(k): address for k, address in deployed.contracts.items()}
            for name, address in (shared | deployed.rebound).items():
                # Plans may use one name for different contracts; each then has its own entry.
                if self.entries.setdefault(name, address) != address:
                    self.entries[f"{name}@{key}"] = address

    def resolve(self, value: Any, plan: str = "") -> Any:
        """Fills in references, and replaces the addresses that a file was exported with."""

        def look_up(name: str, otherwise: str = "") -> str:
            own = self.entries.get(f"{name}@{plan}") or self.entries.get(name)
            return own or self._variables.get(name, otherwise or name)

        def change(text: str) -> Any:
            if len(text) == 42 and text.startswith("0x"):
                return look_up(text.lower(), text)
            filled = references.fill(text, look_up)
            is_id = text.startswith(references.session_id("")) and filled.isdigit()
            return int(filled) if is_id else filled

        return references.map_strings(value, change)

    def resolved_talk(self, step: Converse) -> Converse:
        """With the references filled in that its words, context, stubs and checks hold."""
        dialog = references.map_strings(step.dialog, lambda text: str(self.resolve(text)))
        dialog = replace(dialog, context=self.resolve(step.dialog.context))
        return replace(step, dialog=dialog, tools=self.resolve(step.tools))

    def name(self, address: str) -> str:
        for reference, known in self.entries.items():
            if known == address.lower() and reference.startswith(("$actor", "$contract", "${")):
                return reference.rpartition(":")[2].partition("}")[0]
        return ""

    def annotate(self, text: str) -> str:
        """Puts its name before each known address in a message."""

        def named(match: re.Match[str]) -> str:
            name = self.name(match[0])
            return f"{name} ({match[0].lower()})" if name else match[0]

        return _UNQUOTED_ADDRESS.sub(named, text) if "0x" in text else text

"""A run of the search as a scenario that needs no other file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xgr_suite.authoring.conversion.to_yaml import ScenarioWriter, stated
from xgr_suite.authoring.drafts import relative
from xgr_suite.authoring.packs import bundle_document
from xgr_suite.authoring.spelling import duration
from xgr_suite.authoring.yaml_text import yaml_text
from xgr_suite.explore.trials import Lab
from xgr_suite.formats import actions, references
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import SetupContract, SoliditySource
from xgr_suite.formats.mocks import Reply
from xgr_suite.records import Json
from xgr_suite.results.wording import printable
from xgr_suite.runner.secrecy import secrets_of_evidence
from xgr_suite.secrets import Masker
from xgr_suite.settings import VARIABLE_PREFIX
from xgr_suite.xdala.abi import hex_of


def secrets_of_search(lab: Lab) -> Iterator[str]:
    """What a search must not write down. No real host is called, so a replay does not miss them."""
    yield from lab.runner.secrets(lab.subject.case)
    yield from secrets_of_evidence(lab.first.evidence)


@dataclass
class ReplayWriter(ScenarioWriter):
    lab: Lab
    masker: Masker
    link: bool
    """Name the project's bundles and contracts, where they are files, instead of copying them."""

    def text(self, comments: list[str]) -> str:
        case, spell = self.case, self.spelling.value
        scenario = self.scenario({})
        scenario.pop("id", None)
        bundles, contracts = scenario.pop("bundles"), scenario.pop("contracts", {})
        late = {step: duration(1000 * seconds) for step, seconds in case.schedule.late.items()}
        mocks = {
            self.masker.text(f"{route.method} {route.host}{route.path}"): _one_or_all(
                [self.masker.value(_reply(reply)) for reply in route.responses]
            )
            for route in case.mocks
        }
        steps = scenario.pop("steps")
        data = scenario | stated(
            mocks=spell(mocks),
            unreachable=list(dict.fromkeys(self.lab.runner.surroundings_of(case).unreachable)),
            schedule=stated(late=late, stopAfter=case.schedule.stop_after),
            steps=steps,
            forbid=case.forbid,
            intended=case.intended if case.forbid else {},
            invariants=[spell(invariant.place.data) for invariant in case.invariants],
            variables=self._variables(),
            contracts=contracts,
            bundles=bundles,
        )
        return "".join(f"# {printable(line)}\n" for line in comments) + yaml_text(data)

    def _variables(self) -> dict[str, str]:
        """One that comes from the environment is there to stay out of files."""
        case = self.case
        used = repr([case.actions, [i.place.data for i in case.invariants]])
        used += repr([(plan.bundle.references, plan.contracts) for plan in case.plans.values()])
        masked = {
            name: (value, self.masker.text(value))
            for name, value in self.lab.runner.variables(case).items()
            if references.variable(name) in used
        }
        return {
            name: text
            for name, (value, text) in masked.items()
            if text != value or VARIABLE_PREFIX + name not in os.environ
        }

    def _bundle_file(self, bundle: Bundle) -> str | Json:
        document = bundle.document
        if self.link and document and not document.path and document.embedded_in is None:
            return relative(document.file, self.folder)
        whole = bundle_document(bundle)
        own = [entry for entry in whole["bundles"] if entry.get("bundleId") == bundle.id]
        return {"format": whole["format"], "bundles": self._masked(own[:1] or whole["bundles"])}

    def _masked(self, value: Any) -> Any:
        """API calls and defaults hold credentials. Masking elsewhere could change a rule."""
        if isinstance(value, list):
            return [self._masked(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: self.masker.value(item)
            if key in ("urlTemplate", "headers", "bodyTemplate", "default")
            else self._masked(item)
            for key, item in value.items()
        }

    def _code(self, contract: SetupContract) -> Json:
        code, data = contract.code, contract.place.data
        if code is None:
            return {}
        if isinstance(code, SoliditySource):
            if self.link and "source" in data and code.file.is_file():
                return stated(source=relative(code.file, self.folder), name=code.contract_name)
            code = self.lab.runner.compiler.compile(code)
        return {"artifact": {"abi": code.abi, "bytecode": hex_of(code.bytecode)}}

    def _contract(self, contract: SetupContract) -> Json:
        entry, data = super()._contract(contract), contract.place.data
        if "erc20" not in data:
            return entry
        return {k: v for k, v in entry.items() if k not in ("artifact", "args")} | {
            "erc20": data["erc20"]
        }

    def _step(self, action: actions.Action) -> Json:
        match action:
            case actions.WakeUp():
                is_usual = action.timeout_ms == actions.DEFAULT_TIMEOUT_MS
                step = {"wake": action.session, "at": action.step_id} | stated(
                    by=action.caller,
                    payload=action.payload,
                    timeout=not is_usual and duration(action.timeout_ms),
                    optional=action.optional,
                )
            case actions.AdvanceTime():
                step = {"advance": duration(1000 * action.seconds)}
            case actions.KillSession():
                step = {"kill": action.session}
            case actions.SendTransaction():
                step = {"send": action.to, "by": action.sender} | stated(
                    call=action.function,
                    args=action.arguments,
                    value=action.value,
                    reverts=action.reverts,
                )
            case _:
                step = super()._step(action)
        payload = references.map_strings(step.get("payload"), self._by_name)
        return step | stated(payload=self.masker.value(payload))

    def _by_name(self, text: str) -> str:
        """An actor has another address wherever a key is stored for it."""
        alias = self.lab.book.name(text)
        return references.actor(alias) if alias in self.lab.book.aliases else text


def _reply(reply: Reply) -> Json:
    parts = reply.model_dump(exclude_defaults=True, exclude={"delay_ms", "content_type"})
    return parts | stated(delay=reply.delay_ms and duration(reply.delay_ms))


def _one_or_all(replies: list[Json]) -> Json | list[Json]:
    return replies[0] if len(replies) == 1 else replies

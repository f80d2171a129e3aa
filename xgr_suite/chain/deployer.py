"""Deploying plans: setup contracts, then rules, then the orchestration that names them."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from xgr_suite.chain import matching, read_keys
from xgr_suite.chain.creations import Creation, Creator, Reuse
from xgr_suite.chain.deployment_records import DeployedBundle
from xgr_suite.chain.network import DeployedPlan, Deployment, Network
from xgr_suite.chain.solidity import Compiler
from xgr_suite.chain.transactions import Transaction
from xgr_suite.errors import BadInputError
from xgr_suite.formats import references
from xgr_suite.formats.artifacts import shipped_artifact
from xgr_suite.formats.cases import Artifact, Plan, SetupContract
from xgr_suite.formats.names import ANYONE
from xgr_suite.records import Json
from xgr_suite.signers.aliases import Signers
from xgr_suite.xdala import abi, envelopes
from xgr_suite.xdala.faults import EvaluationError, RefusedError
from xgr_suite.xdala.values import ZERO_ADDRESS, compact_json, is_address

_CODE_SIZE_LIMIT = 24_576  # XGR's, from EIP-170
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{40}\b")
_ADD_EXECUTOR = abi.signature("addExecutor(address)")
_SET_ENCRYPTED = abi.signature("setRuleAndEncrypted(string,bytes32,string,bytes)")


@dataclass
class Deployer:
    network: Network
    compiler: Compiler
    signers: Signers
    known: Mapping[str, str]
    """The values of the actor and variable references."""
    readers: Sequence[str] = ()
    """The aliases that get a read key if anything is encrypted."""
    existing: Mapping[str, str] = field(default_factory=dict)
    """Setup contracts that this network already has, by key."""
    reuse: Reuse | None = None

    def __post_init__(self) -> None:
        self._result = Deployment()
        self._creator = Creator(self.network, self._result, self.reuse)
        self._shared: dict[Hashable, str] = {}

    def key(self, plans: Iterable[Plan]) -> Hashable:
        """Everything that goes into the deployment of these plans."""
        parts = [
            (
                repr([p.key, p.owner, p.executors, p.rule_executors, p.encrypted_rules]),
                p.bundle.fingerprint,
                *map(self._contract_key, p.contracts),
            )
            for p in plans
        ]
        return (*parts, *self.known.items(), *self.readers)

    def deploy(self, plans: Iterable[Plan]) -> Deployment:
        for plan in plans:
            if plan.encrypted_rules or plan.bundle.encrypts_logs:
                self._register_read_keys(plan)
            deployed = self._result.plans[plan.key] = self._plan(plan)
            if self.reuse:
                self.reuse.records.record.bundles[plan.bundle.id] = DeployedBundle(
                    orchestration=deployed.orchestration,
                    ostc_id=deployed.ostc_id,
                    ostc_hash=deployed.ostc_hash,
                    owner=self.signers.addresses[plan.owner],
                    rules=deployed.rules,
                    contracts=deployed.contracts,
                )
                self.reuse.records.save()
        return self._result

    def _register_read_keys(self, plan: Plan) -> None:
        for alias in self.readers:
            if transaction := read_keys.registration(self.network, self.signers.accounts[alias]):
                self._creator.send([(f"the read key of {alias}", transaction)], plan.place)

    def _plan(self, plan: Plan) -> DeployedPlan:
        bundle, owner = plan.bundle, self.signers.accounts[plan.owner]
        deployed = DeployedPlan("", bundle.graph.id, "", rules={}, contracts={}, rebound={})
        for contract in plan.contracts:
            deployed.contracts[contract.key] = address = self._setup_contract(contract, deployed)
            if contract.address:
                deployed.rebound[contract.address] = address
        deployed.rules = self._rules(plan, deployed)
        text = bundle.graph.normal_text(self._step_addresses(plan, deployed))
        executors = self._executors(plan, plan.executors)
        content = (deployed.ostc_id, text, executors)
        creation = Creation(
            f"the orchestration {deployed.ostc_id}",
            self._creation(
                plan.owner, shipped_artifact("XRC729"), [[content[0]], [text], executors]
            ),
            bundle.id,
            lambda address: matching.holds_orchestration(self.network, address, owner, *content),
            _exported(plan, bundle.alias),
        )
        [(deployed.orchestration, _)] = self._creator.create([creation], bundle.place)
        deployed.ostc_hash = abi.hex_of(abi.text_hash(text))
        for old, alias in bundle.exported.items():
            deployed.rebound[old] = deployed.rules.get(alias, deployed.orchestration)
        return deployed

    def _rules(self, plan: Plan, deployed: DeployedPlan) -> dict[str, str]:
        owner, network = self.signers.accounts[plan.owner], self.network
        documents = {a: self._bound(rule, deployed) for a, rule in plan.bundle.rules.items()}
        executors = {a: self._executors(plan, plan.rule_executors.get(a, [])) for a in documents}
        creations = []
        for alias, document in documents.items():
            is_secret = alias in plan.encrypted_rules
            text = "{}" if is_secret else compact_json(document)
            content = {"document": document, "executors": executors[alias], "encrypted": is_secret}
            creations.append(
                Creation(
                    f"the rule {alias}",
                    self._creation(plan.owner, shipped_artifact("XRC137"), [text]),
                    f"{plan.bundle.id} {alias} {executors[alias]}",
                    partial(matching.holds_rule, network, owner=owner, **content),
                    _exported(plan, alias),
                )
            )
        placed = dict(zip(documents, self._creator.create(creations, plan.place), strict=True))
        follow_ups = []
        for alias, (address, is_new) in placed.items():
            if not is_new and self._creator.is_imagined(address):
                continue
            if is_new and alias in plan.encrypted_rules:
                data = self._encryption(plan, alias, address, compact_json(documents[alias]))
                follow_ups.append((f"encrypting {alias}", Transaction(owner, address, data)))
            listed = set() if is_new else matching.executors_of(network, address)
            for executor in (executor for executor in executors[alias] if executor not in listed):
                transaction = Transaction(owner, address, _ADD_EXECUTOR.calldata(executor))
                follow_ups.append((f"the executor {executor} of {alias}", transaction))
        self._creator.send(follow_ups, plan.place)
        return {alias: address for alias, (address, _) in placed.items()}

    def _encryption(self, plan: Plan, alias: str, address: str, text: str) -> bytes:
        if self._creator.is_imagined(address):
            return bytes(len(text) * 4 // 3 + 400)  # as long as the real thing, for its cost
        terms = {"address": address, "owner": self.signers.addresses[plan.owner], "json": text}
        try:
            sealed = self.network.xgr("encryptXRC137", terms | {"grantExpireAt": 0})
        except RefusedError as error:
            place = plan.bundle.rule_places[alias]
            raise place.error(f"cannot encrypt {alias}: {error}", "Correct the rule.") from None
        wrapped = envelopes.wrapped_bytes(sealed["ownerEncDEK"])
        return _SET_ENCRYPTED.calldata(sealed["blob"], sealed["rid"], sealed["suite"], wrapped)

    def _step_addresses(self, plan: Plan, deployed: DeployedPlan) -> dict[str, str]:
        addresses: dict[str, str] = {}
        for step_id, rule in plan.bundle.step_rules.items():
            address = deployed.rules.get(rule) or str(self._bound(rule, deployed))
            if is_address(rule) and not self.network.code(address):
                raise plan.bundle.place.at("structure", step_id, "rule").error(
                    f"the rule of {step_id} is not in the bundle, and {address} has no code here",
                    "Add the rule to the bundle, with this address as its `address`.",
                )
            addresses[step_id] = abi.checksummed(address)
        return addresses

    def _executors(self, plan: Plan, names: Sequence[str]) -> list[str]:
        addresses = self.signers.addresses | {ANYONE: ZERO_ADDRESS}
        listed = [name.lower() if is_address(name) else addresses[name] for name in names]
        # The contracts refuse their owner as an executor, and the owner needs no listing.
        return [address for address in dict.fromkeys(listed) if address != addresses[plan.owner]]

    def _setup_contract(self, contract: SetupContract, deployed: DeployedPlan) -> str:
        artifact = None if contract.key in self.existing else self._artifact(contract)
        if artifact is None:
            address = self.existing.get(contract.key, contract.address)
            # Locally a step that needs it reports the gap. Elsewhere nothing would.
            if (self.reuse or contract.key in self.existing) and not self.network.code(address):
                raise contract.place.error(
                    f"the setup contract {contract.key} has no code at {address} on this network",
                    "Give its address there under [networks.NAME.contracts] in xgr-suite.toml.",
                )
            return address
        for entry in artifact.abi:
            if entry.get("type") == "error":
                declared = abi.signature(f"{entry['name']}({','.join(_input_types(entry))})")
                self._result.errors[declared.selector] = declared
        if contract.address and not contract.always and self.network.code(contract.address):
            return contract.address
        what = f"the setup contract {contract.key}"
        if len(artifact.runtime_code) > _CODE_SIZE_LIMIT:
            size = f"{len(artifact.runtime_code)} bytes of code, against {_CODE_SIZE_LIMIT}"
            self._result.notes.append(f"{what} would not fit on XGR: {size}")
        try:
            arguments = self._bound(contract.arguments, deployed)
            transaction = self._creation(contract.deployer, artifact, arguments)
        except EvaluationError as error:
            raise contract.place.error(
                f"the constructor of {contract.key} cannot take its arguments: {error}",
                "Correct the constructor arguments.",
            ) from None
        is_reusable = not contract.always or (self.reuse and self.reuse.everything)
        matches = partial(matching.holds_code, self.network, artifact=artifact)
        creation = Creation(what, transaction, contract.key, matches if is_reusable else None)
        # Plans that declare the same contract share it, unless one wants its own.
        identity = (creation.digest, contract.always and id(contract))
        if identity not in self._shared:
            [(self._shared[identity], _)] = self._creator.create([creation], contract.place)
        return self._shared[identity]

    def _artifact(self, contract: SetupContract) -> Artifact | None:
        if contract.code is None or isinstance(contract.code, Artifact):
            return contract.code
        try:
            return self.compiler.compile(contract.code)
        except BadInputError as error:
            error.place = f"{contract.place}: {error.place}".removesuffix(": ")
            raise

    def _contract_key(self, contract: SetupContract) -> Hashable:
        # A compiler gives one source the same code for as long as it lives.
        code = contract.code.bytecode if isinstance(contract.code, Artifact) else contract.code
        terms = [contract.key, contract.deployer, contract.arguments, contract.address]
        return code, repr(terms), contract.always

    def _bound(self, value: object, deployed: DeployedPlan) -> Any:
        """`value` with its references filled in and exported setup addresses replaced."""
        known = dict(self.known)
        for plan in (*self._result.plans.values(), deployed):
            known |= {references.setup(key): address for key, address in plan.contracts.items()}

        def bind(text: str) -> str:
            text = references.fill(text, known.__getitem__)
            return _ADDRESS.sub(lambda old: deployed.rebound.get(old[0].lower(), old[0]), text)

        return references.map_strings(value, bind)

    def _creation(self, alias: str, artifact: Artifact, arguments: Iterable[object]) -> Transaction:
        constructor = next((e for e in artifact.abi if e.get("type") == "constructor"), {})
        encoded = abi.encode_values(_input_types(constructor), list(arguments))
        return Transaction(self.signers.accounts[alias], None, artifact.bytecode + encoded)


def _exported(plan: Plan, alias: str) -> list[str]:
    return [address for address, name in plan.bundle.exported.items() if name == alias]


def _input_types(entry: Json, key: str = "inputs") -> list[str]:
    """The types of an ABI entry's parameters, with tuples written out."""
    return [
        part["type"].replace("tuple", f"({','.join(_input_types(part, 'components'))})")
        for part in entry.get(key, [])
    ]

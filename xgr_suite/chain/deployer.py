"""Deploying plans: setup contracts, then rules, then the orchestration that names them."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xgr_suite.chain.network import DeployedPlan, Deployment, Network
from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.solidity import Compiler
from xgr_suite.chain.transactions import Transaction, revert_data, succeeded
from xgr_suite.errors import BadInputError
from xgr_suite.formats import references
from xgr_suite.formats.artifacts import shipped_artifact
from xgr_suite.formats.cases import Artifact, Plan, SetupContract
from xgr_suite.formats.documents import Place
from xgr_suite.formats.names import ANYONE
from xgr_suite.records import Json
from xgr_suite.signers.aliases import Signers
from xgr_suite.xdala import abi
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.settlement import BLOCK_GAS_LIMIT
from xgr_suite.xdala.values import ZERO_ADDRESS, compact_json, is_address

_CODE_SIZE_LIMIT = 24_576  # XGR's, from EIP-170
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{40}\b")
_ADD_EXECUTOR = abi.signature("addExecutor(address)")


def failure_reason(
    network: Network, transaction: Transaction, errors: Mapping[bytes, abi.Signature]
) -> str:
    """A receipt does not say why a transaction reverted, but trying it again does."""
    try:
        network.call(transaction.as_call())
    except RpcError as error:
        data = revert_data(error)
        return abi.revert_reason(data, errors) if data else error.message
    return "it ran out of gas"


@dataclass
class Deployer:
    network: Network
    compiler: Compiler
    signers: Signers
    known: Mapping[str, str]
    """The values of the actor and variable references."""
    _result: Deployment = field(default_factory=Deployment)
    _shared: dict[Hashable, str] = field(default_factory=dict)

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
        return (*parts, *self.known.items())

    def deploy(self, plans: Iterable[Plan]) -> Deployment:
        for plan in plans:
            self._result.plans[plan.key] = self._plan(plan)
        return self._result

    def _plan(self, plan: Plan) -> DeployedPlan:
        bundle = plan.bundle
        deployed = DeployedPlan("", bundle.graph.id, "", rules={}, contracts={}, rebound={})
        for contract in plan.contracts:
            deployed.contracts[contract.key] = address = self._setup_contract(contract, deployed)
            if contract.address:
                deployed.rebound[contract.address] = address
        deployed.rules = self._rules(plan, deployed)
        text = bundle.graph.normal_text(self._step_addresses(plan, deployed))
        arguments = [[deployed.ostc_id], [text], self._executors(plan, plan.executors)]
        creation = self._creation(plan.owner, shipped_artifact("XRC729"), arguments)
        [deployed.orchestration] = self._create({"the orchestration": creation}, bundle.place)
        deployed.ostc_hash = abi.hex_of(abi.text_hash(text))
        for old, alias in bundle.exported.items():
            deployed.rebound[old] = deployed.rules.get(alias, deployed.orchestration)
        return deployed

    def _rules(self, plan: Plan, deployed: DeployedPlan) -> dict[str, str]:
        owner, artifact = self.signers.accounts[plan.owner], shipped_artifact("XRC137")
        creations = {}
        for alias, document in plan.bundle.rules.items():
            text = compact_json(self._bound(document, deployed))
            creations[f"the rule {alias}"] = self._creation(plan.owner, artifact, [text])
        rules = dict(zip(plan.bundle.rules, self._create(creations, plan.place), strict=True))
        grants = {
            f"adding the executor {executor} to {alias}": Transaction(
                owner, address, _ADD_EXECUTOR.calldata(executor)
            )
            for alias, address in rules.items()
            for executor in self._executors(plan, plan.rule_executors.get(alias, []))
        }
        self._send(grants, plan.place)
        return rules

    def _step_addresses(self, plan: Plan, deployed: DeployedPlan) -> dict[str, str]:
        addresses: dict[str, str] = {}
        for step_id, rule in plan.bundle.step_rules.items():
            address = deployed.rules.get(rule) or str(self._bound(rule, deployed))
            if rule not in deployed.rules and not self.network.code(address):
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
        try:
            artifact = self._artifact(contract)
        except BadInputError as error:
            error.place = f"{contract.place}: {error.place}".removesuffix(": ")
            raise
        if artifact is None:
            return contract.address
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
            creation = self._creation(contract.deployer, artifact, arguments)
        except EvaluationError as error:
            raise contract.place.error(
                f"the constructor of {contract.key} cannot take its arguments: {error}",
                "Correct the constructor arguments.",
            ) from None
        # Plans that declare the same contract share it, unless one wants its own.
        identity = (
            contract.key,
            contract.deployer,
            creation.data,
            contract.always and id(contract),
        )
        if identity not in self._shared:
            [self._shared[identity]] = self._create({what: creation}, contract.place)
        return self._shared[identity]

    def _artifact(self, contract: SetupContract) -> Artifact | None:
        if contract.code is None or isinstance(contract.code, Artifact):
            return contract.code
        return self.compiler.compile(contract.code)

    def _contract_key(self, contract: SetupContract) -> Hashable:
        # A compiler gives one source the same code for as long as it lives.
        code = contract.code.bytecode if isinstance(contract.code, Artifact) else contract.code
        terms = [contract.key, contract.deployer, contract.arguments, contract.address]
        return code, repr(terms), contract.always

    def _bound(self, value: object, deployed: DeployedPlan) -> Json:
        """`value` with its references filled in and exported setup addresses replaced."""
        known = dict(self.known)
        for plan in (*self._result.plans.values(), deployed):
            known |= {references.setup(key): address for key, address in plan.contracts.items()}

        def bind(text: str) -> str:
            text = references.fill(text, known.__getitem__)
            return _ADDRESS.sub(lambda old: deployed.rebound.get(old[0].lower(), old[0]), text)

        bound: Json = references.map_strings(value, bind)
        return bound

    def _creation(self, alias: str, artifact: Artifact, arguments: Iterable[object]) -> Transaction:
        constructor = next((e for e in artifact.abi if e.get("type") == "constructor"), {})
        encoded = abi.encode_values(_input_types(constructor), list(arguments))
        return Transaction(self.signers.accounts[alias], None, artifact.bytecode + encoded)

    def _create(self, creations: dict[str, Transaction], place: Place) -> list[str]:
        return [receipt["contractAddress"].lower() for receipt in self._send(creations, place)]

    def _send(self, transactions: dict[str, Transaction], place: Place) -> list[Json]:
        receipts = self.network.transact(list(transactions.values())) if transactions else []
        for (what, transaction), receipt in zip(transactions.items(), receipts, strict=True):
            if not succeeded(receipt):
                reason = failure_reason(self.network, transaction, self._result.errors)
                raise place.error(f"{what} failed to deploy: {reason}", "Check its arguments.")
            if (gas := int(receipt["gasUsed"], 16)) > BLOCK_GAS_LIMIT:
                size = f"{gas} gas to deploy, against {BLOCK_GAS_LIMIT} in a block"
                self._result.notes.append(f"{what} would not fit on XGR: {size}")
        return receipts


def _input_types(entry: Json, key: str = "inputs") -> list[str]:
    """The types of an ABI entry's parameters, with tuples written out."""
    return [
        part["type"].replace("tuple", f"({','.join(_input_types(part, 'components'))})")
        for part in entry.get(key, [])
    ]

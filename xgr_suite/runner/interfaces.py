"""Holding a test's signatures to the ABI of the contracts that it deploys."""

import re
from collections.abc import Iterable, Iterator

from xgr_suite.chain.solidity import Compiler
from xgr_suite.errors import misspelt
from xgr_suite.formats import actions, references
from xgr_suite.formats.artifacts import shipped_artifact
from xgr_suite.formats.cases import ChainCase, SoliditySource
from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.events import event


def review_signatures(case: ChainCase, compiler: Compiler) -> list[str]:
    """Raises for a slip that makes a check hold by itself. Returns notes on what may be one."""
    notes: list[str] = []
    for action in (*case.actions, *case.invariant_looks):
        if isinstance(action, actions.AssertEvents):
            _require_layout(action, _abi_of(action.emitter, case, compiler))
        elif isinstance(action, actions.AssertState) and action.function:
            _require_outputs(action, _abi_of(action.to, case, compiler))
        elif isinstance(action, actions.SendTransaction) and action.reverts and action.function:
            notes += _review_function(action, _abi_of(action.to, case, compiler))
    return notes


def _abi_of(reference: str, case: ChainCase, compiler: Compiler) -> list[Json]:
    """Empty for a contract that the case does not deploy."""
    for plan in case.plans.values():
        for contract in plan.contracts:
            if references.setup(contract.key) == reference and not contract.address:
                code = contract.code
                artifact = compiler.compile(code) if isinstance(code, SoliditySource) else code
                return artifact.abi if artifact else []
        for alias in (*plan.bundle.rules, plan.bundle.alias):
            if references.contract(plan.key, alias) == reference:
                return shipped_artifact("XRC137" if alias in plan.bundle.rules else "XRC729").abi
    return []


def _type_of(parameter: Json) -> str:
    members = ",".join(map(_type_of, parameter.get("components") or ()))
    return str(parameter.get("type")).replace("tuple", f"({members})")


def _signature_of(entry: Json) -> str:
    return f"{entry.get('name')}({','.join(map(_type_of, entry.get('inputs') or ()))})"


def _require_layout(look: actions.AssertEvents, entries: list[Json]) -> None:
    """A log does not say which arguments are indexed, so a wrong guess decodes as other values."""
    written, declarations = event(look.event), []
    for entry in (entry for entry in entries if entry.get("type") == "event"):
        if abi.hex_of(abi.text_hash(_signature_of(entry))) != written.topic:
            continue
        inputs = entry.get("inputs") or []
        names = [parameter.get("name") for parameter in inputs]
        is_swapped = any(n in names and names[at] != n for at, n in enumerate(written.names))
        if tuple(bool(p.get("indexed")) for p in inputs) == written.indexed and not is_swapped:
            return
        parts = (
            f"{_type_of(p)}{' indexed' * bool(p.get('indexed'))} {p.get('name', '')}".strip()
            for p in inputs
        )
        declarations.append(f"{entry['name']}({', '.join(parts)})")
    if declarations:
        problem = "the contract declares this event's arguments otherwise"
        raise look.place.at("event").error(problem, f"Write {declarations[0]}.")


def _require_outputs(look: actions.AssertState, entries: list[Json]) -> None:
    """An answer does not say its types, so wrong ones decode as other values."""
    written = abi.signature(look.function)
    for entry in (entry for entry in entries if entry.get("type") == "function"):
        declared = [_type_of(output) for output in entry.get("outputs") or ()]
        if _signature_of(entry) != str(written) or not declared:
            continue
        asked, given = _words(written.outputs or ()), _words(declared)
        if asked != given[: len(asked)]:
            problem = "the contract declares other return types for this function"
            raise look.place.at("call").error(problem, f"Write {written}({','.join(declared)}).")


def _words(types: Iterable[str]) -> list[str]:
    """Types as an answer lays them out: integers have one width, and plain structs no brackets."""
    found: list[str] = []
    for kind in (re.sub(r"(?<=int)\d+", "", kind) for kind in types):
        is_flat = not re.search(r"string|bytes\b|\[", kind)
        found += re.findall(r"\w+", kind) if is_flat else [kind]
    return found


def _review_function(send: actions.SendTransaction, entries: list[Json]) -> Iterator[str]:
    if not entries or any(entry.get("type") == "fallback" for entry in entries):
        return
    written = str(abi.signature(send.function))
    functions = [entry for entry in entries if entry.get("type") == "function"]
    if written in map(_signature_of, functions):
        return
    known = {str(entry.get("name")): _signature_of(entry) for entry in functions}
    name = written.partition("(")[0]
    problem = f"the contract has no function {written}, so the call always reverts"
    if meant := known.get(name) or known.get(misspelt(name, known)):
        raise send.place.at("call").error(problem, f"Did you mean {meant}?")
    yield problem

"""Refusing a comparison that the declared type of its value decides in advance."""

from collections.abc import Iterable, Iterator

from xgr_suite.checks.expectations import Assertion, SessionExpectation, StepExpectation
from xgr_suite.checks.operators import misfit
from xgr_suite.formats import actions, references
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.documents import Place
from xgr_suite.formats.rule_facts import fields_of
from xgr_suite.xdala import abi
from xgr_suite.xdala.events import event


def assertions_by_kind(step: StepExpectation) -> dict[str, list[Assertion]]:
    return {
        "input": step.input_assertions,
        "API value": step.api_assertions,
        "read": step.contract_read_assertions,
        "output": step.output_assertions,
    }


def require_fitting_operands(look: actions.Look, bundles: dict[str, Bundle]) -> None:
    """`bundles` are by session."""
    for assertion, kind in _typed(look, bundles):
        value = assertion.value
        # What a reference stands for is known, and judged, only in a run.
        if not any(references.references_in(value)) and (why := misfit(assertion.op, value, kind)):
            remedy = "Write only digits, and a point if the type has one. Tokens are in base units."
            if kind == "address":
                remedy = "Write $NAME for an actor or a contract, or 0x and 40 hex digits."
            elif kind.startswith("bytes"):
                remedy = "Write the bytes in hex. Solidity pads text on the right with zeros."
            raise _place_of(assertion, look.place).error(
                f"this compares unlike things: {why}", "Correct it." if kind == "bool" else remedy
            )


def _place_of(assertion: Assertion, place: Place) -> Place:
    return place.find(assertion.value if isinstance(assertion.value, str) else assertion.field)


def _typed(look: actions.Look, bundles: dict[str, Bundle]) -> Iterable[tuple[Assertion, str]]:
    if isinstance(look, actions.AssertSession):
        return _of_session(look.expect, bundles[look.session])
    if isinstance(look, actions.AssertState):
        outputs = abi.signature(look.function).outputs or () if look.function else ("uint256",)
        values = [(assertion, ",".join(outputs)) for assertion in look.value]
        return values + [(assertion, "int256") for assertion in look.change]
    typed = [(assertion, "uint256") for assertion in look.count]
    if isinstance(look, actions.AssertEvents):
        declared = event(look.event)
        types = dict(zip(declared.names, declared.types, strict=True))
        # An array cannot be hashed here, so the test must give the hash.
        types |= {name: "bytes32" for name, kind in declared.hashed.items() if kind.endswith("]")}
        for assertion in look.where:
            _require_whole_value(assertion, declared.hashed, look.place)
            typed.append((assertion, types.get(assertion.field, "")))
    return typed


def _require_whole_value(assertion: Assertion, hashed: dict[str, str], place: Place) -> None:
    name, is_inner, _ = assertion.field.partition(".")
    is_whole = assertion.op in ("eq", "ne", "exists", "missing") and not is_inner
    if name in hashed and (not is_whole or isinstance(assertion.value, list | dict)):
        raise place.at("args", assertion.field).error(
            f"a log holds only the hash of the indexed {hashed[name]} {name!r}",
            "Compare it with one whole value or its hash, by `eq` or `ne`.",
        )


def _of_session(expect: SessionExpectation, bundle: Bundle) -> Iterator[tuple[Assertion, str]]:
    yield from ((assertion, "uint256") for assertion in (*expect.counts, *expect.gas_assertions))
    for step in (step for step in expect.steps if step.exist):
        yield from ((assertion, "uint256") for assertion in step.gas_assertions)
        for kind, assertions in assertions_by_kind(step).items():
            for assertion in assertions:
                types = fields_of(bundle, step.step_id).get(kind, {})
                yield assertion, types.get(assertion.field, "")

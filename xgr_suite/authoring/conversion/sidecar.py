"""The fields of an XGR export that a YAML scenario does not hold, kept in a file beside it.

A sidecar is the export with everything taken out that the YAML says. It therefore decides no
verdict, and an edit of the YAML can never be undone by it.
"""

from typing import Any, Literal

from pydantic.alias_generators import to_camel

from xgr_suite.authoring.loading import is_plan
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.documents import read_document
from xgr_suite.records import Json, LenientRecord, StrictRecord
from xgr_suite.xdala.payload import SECRET_PREFIX, WAKE_UP_KEY


def _held(*keys: str, **inner: Json) -> Json:
    """A shape: the YAML says `keys`, and `inner` are objects or lists with their own shapes.

    Keys that identify a list's items, such as `stepId`, stay, so that they can be paired again.
    """
    return dict.fromkeys(keys) | inner


_ASSERTION = _held("value")
_STEP_CHECK = _held(
    *("exist", "valid", "status", "reverts", "outputAssertions", "gasAssertions"),
    inputAssertions=_ASSERTION,
    apiAssertions=_ASSERTION,
    contractReadAssertions=_ASSERTION,
)
_EXPECTATION = _held(
    *("finalStatuses", "finalStep", "order", "counts", "gasAssertions"),
    timeline=_STEP_CHECK | _held("mode", alternatives=_STEP_CHECK),
)
_CONTRACT = _held(
    *("contractName", "constructorArgs", "address", "deployedAddress", "artifact"),
    source=_held("code"),
    deploy=_held("by", "strategy"),
)
_EMBEDDED_PLAN = _held(
    source=_held("bundleId", "ostcId", "rawBundleJson", "rawXrc729Json"),
    runtime=_held("ostcId", "wakeUp"),
    execution=_held("ownerAlias", "xrc729Executors", "xrc137ExecutorsByContractAlias"),
    testSetup=_held(contracts=_CONTRACT),
)
_PLAN = _EMBEDDED_PLAN | _held(
    *("kind", "version", "id", "title"),
    runtime=_held("ostcId", "wakeUp", "stepId", "payload", "maxTotalGas"),
    execution=_EMBEDDED_PLAN["execution"] | _held("starterAlias"),
    expectations=_EXPECTATION,
)
_SCENARIO = _held(
    *("kind", "version", "id", "title"),
    plans=_held(plan=_EMBEDDED_PLAN),
    steps=_held(
        *("bundleKey", "starter", "payload", "runner", "status", "occurrence", "timeoutMs"),
        runtime=_held("stepId", "wakeUp", "maxTotalGas"),
        expect=_EXPECTATION,
    ),
)


class Sidecar(LenientRecord):
    kind: Literal["xgr-suite.xgr-fields"] = "xgr-suite.xgr-fields"
    form: Literal["plan", "scenario"] | None = None
    bundles: list[str] = []
    """Fingerprints. Hashes and derived fields are stale for a bundle that is not among them."""
    envelope: Json = {}
    fields: Json = {}


class _Pointer(StrictRecord):
    file: str


def sidecar_of(case: ChainCase, envelope: Json) -> Sidecar:
    fields = _without(case.place.data, _PLAN if is_plan(case) else _SCENARIO)
    for entry in items(fields, "plans"):
        runtime = part(part(entry, "plan"), "runtime")
        runtime["payload"] = {
            key: value
            for key, value in part(runtime, "payload").items()
            if key != WAKE_UP_KEY and not key.startswith(SECRET_PREFIX)
        }
    return Sidecar(
        form="plan" if is_plan(case) else "scenario",
        bundles=[plan.bundle.fingerprint for plan in case.plans.values()],
        envelope=envelope,
        fields=fields,
    )


def read_sidecar(case: ChainCase) -> Sidecar:
    if not case.place.data.get("xgr"):
        return Sidecar()
    place = case.place.at("xgr")
    path = case.file.parent / place.parse(_Pointer).file.replace("\\", "/")
    if not path.is_file():
        remedy = "Restore it, or remove `xgr` to convert without the export's own fields."
        raise place.error(f"there is no file {path}", remedy)
    return read_document(path).parse(Sidecar)


def _without(data: Any, shape: Json) -> Any:
    if isinstance(data, list):
        return [_without(item, shape) for item in data]
    if not isinstance(data, dict):
        return data
    kept = {}
    for key, value in data.items():
        # Our readers also take snake_case, so such a key is no unknown field.
        name = to_camel(key) if to_camel(key) in shape and key[:1] != "_" else key
        if name not in shape:
            kept[key] = value
        elif shape[name] is not None:
            kept[name] = _without(value, shape[name])
    return kept


def part(kept: Json, key: str) -> Json:
    value = kept.get(key)
    return value if isinstance(value, dict) else {}


def items(kept: Json, key: str) -> list[Json]:
    value = kept.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def take(kept: list[Json], **identity: Any) -> Json:
    """Removes and returns the first item that does not contradict `identity`."""
    for index, item in enumerate(kept):
        if all(item.get(key) in (None, "", value) for key, value in identity.items()):
            return kept.pop(index)
    return {}

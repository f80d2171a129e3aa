"""XGR's session start files. They name a deployed orchestration and check nothing."""

from collections.abc import Sequence

from pydantic import Field

from xgr_suite.formats.actions import StartSession
from xgr_suite.formats.bundles import Bundle
from xgr_suite.formats.cases import DEFAULT_ALIAS, ChainCase, Plan
from xgr_suite.formats.documents import Place
from xgr_suite.records import Json, LenientRecord


class SessionStart(LenientRecord):
    orchestration: str = ""
    ostc_id: str
    step_id: str
    payload: Json = {}
    ostc_hash: str = ""
    max_total_gas: int = Field(0, ge=0, lt=2**256)


def start_entries(document: Place) -> list[Place]:
    """The starts in a document; none if it is of another kind."""
    data = document.data
    if isinstance(data, dict) and data.get("type") == "xdala_session_start":
        return list(document.at("sessions").each())
    entries = list(document.each()) if isinstance(data, list) else [document]
    is_start = all(
        isinstance(e.data, dict) and {"ostcId", "stepId"} <= e.data.keys() for e in entries
    )
    return entries if is_start else []


def start_case(place: Place, bundles: Sequence[Bundle]) -> ChainCase:
    """Runs the start against a fresh deployment of the bundle that holds its orchestration."""
    start = place.parse(SessionStart)
    fitting = [bundle for bundle in bundles if bundle.graph.id == start.ostc_id]
    if not fitting:
        raise place.at("ostcId").error(
            f"no bundle in this run holds the orchestration {start.ostc_id!r}",
            f"Name its bundle too: xgr-suite run {place.file} BUNDLE.json",
        )
    bundle = max(fitting, key=lambda bundle: start.orchestration.lower() in bundle.exported)
    plan = Plan(bundle.id, place, bundle, DEFAULT_ALIAS, DEFAULT_ALIAS, start.step_id)
    action = StartSession(
        place=place,
        session=start.ostc_id,
        plan=plan.key,
        starter=plan.starter,
        step_id=start.step_id,
        payload=start.payload,
        max_total_gas=start.max_total_gas,
    )
    title = f"{start.ostc_id} from {start.step_id}"
    return ChainCase(
        title=title, file=place.file, place=place, plans={plan.key: plan}, actions=[action]
    )

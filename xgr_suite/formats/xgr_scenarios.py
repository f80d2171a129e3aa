"""XGR's exported scenarios."""

from typing import Literal

from pydantic import Field

from xgr_suite.checks.expectations import GuardedRecord, SessionExpectation
from xgr_suite.formats import references
from xgr_suite.formats.actions import (
    DEFAULT_TIMEOUT_MS,
    Action,
    AssertSession,
    StartSession,
    WaitForStep,
)
from xgr_suite.formats.cases import ChainCase, Plan
from xgr_suite.formats.documents import Place, Repeats
from xgr_suite.formats.xgr_plans import PlanReader, start_payload
from xgr_suite.records import Json, LenientRecord
from xgr_suite.secrets import refuse_keys
from xgr_suite.xdala.process import ProcessStatus


class _PlanEntry(GuardedRecord):
    key: str
    plan: Json


class _Actor(LenientRecord):
    alias: str = ""


class _Step(LenientRecord):
    type: Literal["startSession", "waitForStep", "assertSession"]


class _Scenario(GuardedRecord):
    unread = ("status", "order")

    id: str = ""
    title: str
    plans: list[_PlanEntry] = Field(min_length=1)
    actors: dict[str, _Actor] = {}
    steps: list[_Step] = Field(min_length=1)


class _StartRuntime(GuardedRecord):
    step_id: str = ""
    wake_up: Json = {}
    max_total_gas: int | None = Field(None, ge=0, lt=2**256)


class _Start(GuardedRecord):
    """`groupId` needs no handling: a start only queues, so neighbours begin in the same tick."""

    bundle_key: str
    starter: str = ""
    runtime: _StartRuntime = Field(default_factory=_StartRuntime)
    payload: Json = {}
    save_as: str = ""


class _OnSession(GuardedRecord):
    session: str
    runner: str = ""


class _Wait(_OnSession):
    step_id: str
    status: ProcessStatus = "done"
    occurrence: int = Field(1, ge=1)
    timeout_ms: int = Field(DEFAULT_TIMEOUT_MS, ge=0)


class _Assert(_OnSession):
    expect: SessionExpectation


def scenario_case(place: Place, reader: PlanReader) -> ChainCase:
    named = place.data.get("actors") if isinstance(place.data, dict) else None
    refuse_keys(named if isinstance(named, dict) else (), place.at("actors"))
    scenario = place.parse(_Scenario)
    plans: dict[str, Plan] = {}
    for index, entry in enumerate(scenario.plans):
        if entry.key in plans:
            raise place.at("plans", index, "key").error("two plans have this key", "Rename one.")
        plans[entry.key] = reader.plan(entry.key, place.at("plans", index, "plan"))
    # An actor may stand for a signer of another name.
    signers = {name: actor.alias for name, actor in scenario.actors.items() if actor.alias}
    actions: list[Action] = []
    for step in place.at("steps").each():
        actions.append(_action(step, plans, signers, actions, reader.repeats))
    return ChainCase(
        id=scenario.id,
        title=scenario.title,
        file=place.file,
        place=place,
        plans=plans,
        actors=[signers.get(name, name) for name in scenario.actors],
        actions=actions,
    )


def _action(
    place: Place,
    plans: dict[str, Plan],
    signers: dict[str, str],
    earlier: list[Action],
    repeats: Repeats,
) -> Action:
    if place.data["type"] == "startSession":
        return _start(place, plans, signers, earlier)
    if place.data["type"] == "assertSession":
        check = repeats.read(len(earlier), place, lambda step: step.parse(_Assert))
        return AssertSession(
            place=place, session=_session(check, place, earlier), expect=check.expect
        )
    wait = place.parse(_Wait)
    return WaitForStep(
        place=place,
        session=_session(wait, place, earlier),
        step_id=wait.step_id,
        status=wait.status,
        occurrence=wait.occurrence,
        timeout_ms=wait.timeout_ms,
    )


def _start(
    place: Place, plans: dict[str, Plan], signers: dict[str, str], earlier: list[Action]
) -> StartSession:
    start = place.parse(_Start)
    if start.bundle_key not in plans:
        raise place.unknown("plan key", start.bundle_key, plans)
    plan, runtime = plans[start.bundle_key], start.runtime
    renamed = {references.actor(name): references.actor(alias) for name, alias in signers.items()}
    payload = start_payload(plan, start.payload, runtime.wake_up)
    return StartSession(
        place=place,
        session=start.save_as or f"{plan.key} (step {len(earlier) + 1})",
        plan=plan.key,
        starter=signers.get(start.starter, start.starter) or plan.starter,
        step_id=runtime.step_id or plan.step_id,
        payload=references.map_strings(payload, lambda text: renamed.get(text, text)),
        max_total_gas=plan.max_total_gas
        if runtime.max_total_gas is None
        else runtime.max_total_gas,
    )


def _session(step: _OnSession, place: Place, earlier: list[Action]) -> str:
    name = step.session.removeprefix(references.session_id(""))
    starts = {start.session: start for start in earlier if isinstance(start, StartSession)}
    if name not in starts:
        raise place.at("session").unknown("session", name, starts)
    starter = starts[name].starter
    owners = [references.session_owner(s.session) for s in starts.values() if s.starter == starter]
    if step.runner.startswith("$session") and step.runner not in owners:
        raise place.at("runner").error(
            f"this is not the owner of the session {name!r}",
            f"Write {references.session_owner(name)}.",
        )
    return name

"""The `xgr_*` methods that start, list, wake and kill sessions. Each checks its permit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from xgr_suite.devnet.params import Gatekeeper, Params, invalid
from xgr_suite.records import Json
from xgr_suite.xdala import allow_list
from xgr_suite.xdala.abi import bytes_of
from xgr_suite.xdala.casts import cast, is_absent
from xgr_suite.xdala.engine import Engine
from xgr_suite.xdala.faults import EvaluationError, HardError, RefusedError
from xgr_suite.xdala.payload import without_meta
from xgr_suite.xdala.permits import Permit
from xgr_suite.xdala.process import LIVE, SessionKey
from xgr_suite.xdala.receipts import SessionGrant
from xgr_suite.xdala.rule import parse_rule
from xgr_suite.xdala.session import Process, Session

_CONTROL_PERMITS = ("ControlPermit", "ControlPermitV2")
_DEFAULT_LAST = 100


@dataclass(frozen=True)
class SessionApi:
    engine: Engine
    gatekeeper: Gatekeeper

    def methods(self) -> dict[str, Callable[[Any], Any]]:
        return {
            "getNextProcessId": self._next_id,
            "validateDataTransfer": self._start,
            "listSessions": self._list,
            "wakeUpProcess": self._wake,
            "control": self._control,
            "sessionAlive": self._alive,
            "stepExecuted": self._executed,
            "listWakeupTargetsByAddress": self._targets,
        }

    def _next_id(self, given: Any) -> Json:
        params = Params(given, ("from",))
        owner = params.address("owner" if params.has("owner") else "from")
        return {"nextProcessId": str(self.engine.next_session_id(owner))}

    def _start(self, given: Any) -> Json:
        params = Params(given)
        permit = self.gatekeeper.permit(params, "SessionPermit")
        terms = permit.message
        try:
            ostc_hash = bytes_of(cast(terms["ostcHash"], "bytes32"))
        except EvaluationError:
            raise RefusedError("ostcHash must be 0x and 64 hex digits") from None
        grant = SessionGrant(
            permit.signer,
            terms["sessionId"],
            params.address("orchestration"),
            terms["ostcId"],
            ostc_hash,
            terms["maxTotalGas"],
            terms["expiry"],
            self.gatekeeper.chain_id,
        )
        earlier = self.engine.sessions.get(SessionKey(grant.owner, grant.session_id))
        if earlier is None or not earlier.table.live:
            self.engine.start(grant, params.text("stepId"), params.document("payload"))
        return {
            "status": "already-queued" if earlier else "queued",
            "processId": f"{grant.session_id}:1",
        }

    def _wake(self, given: Any) -> Json:
        params = Params(given)
        permit = self.gatekeeper.permit(params, *_CONTROL_PERMITS)
        key = _signed_session(permit, "wake")
        step_id = permit.message.get("stepId", "")
        unsigned = (params.address("runner", key.owner), params.text("stepId", step_id))
        if unsigned != (key.owner, step_id):
            raise RefusedError("runner and stepId must be those that the permit was signed for")
        if params.has("processId") == bool(step_id):
            raise RefusedError("give either a processId or a permit signed for a stepId")
        session = self.engine.sessions.get(key)
        # A stranger is refused even when nobody waits, and so learns nothing about the session.
        if (
            session
            and step_id
            and not any(row.step_id == step_id for row in session.table.live.values())
        ):
            as_if_waiting = replace(session.table.rows[0], step_id=step_id)
            if denial := allow_list.denial(as_if_waiting, permit.signer, None):
                raise RefusedError(f"the wake-up of {step_id} was denied: {denial}")
        iteration = None
        if not step_id:
            process = self._process(permit, key, params.text("processId"))
            step_id, iteration = process.step_id, process.iteration
        attempt = self.engine.wake(
            permit.signer, key, step_id, params.document("payload"), iteration
        )
        answer = {"ok": True, "owner": key.owner, "sessionId": key.session_id}
        answer |= {"rootPid": str(key.session_id), "mode": "pid" if iteration else "step"}
        # `detail` is ours. XGR's node does not say why it woke nobody.
        told = attempt.problem and permit.signer == key.owner
        return (
            answer | {"woken": len(attempt.woken)} | ({"detail": attempt.problem} if told else {})
        )

    def _process(self, permit: Permit, key: SessionKey, pid: str) -> Process:
        if permit.signer != key.owner:
            raise RefusedError("only the session's owner may wake a process by its pid")
        session_id, _, iteration = pid.partition(":")
        session = self.engine.sessions.get(key)
        rows = session.table.rows if session and session_id == str(key.session_id) else []
        number = Params({"processId": iteration or 1}).number("processId")
        if not 1 <= number <= len(rows):
            raise RefusedError(f"session {key.session_id} of {key.owner} has no process {pid}")
        return rows[number - 1]

    def _control(self, given: Any) -> Json:
        params = Params(given)
        permit = self.gatekeeper.permit(params, *_CONTROL_PERMITS)
        key = _signed_session(permit, "kill")
        if params.text("action", "kill").lower() != "kill":
            raise RefusedError("the action must be the one that the permit was signed for")
        if permit.signer != key.owner:
            raise RefusedError("only the session's owner may kill it")
        answer = {"ok": True, "owner": key.owner, "processId": key.session_id, "action": "kill"}
        return answer | {"status": "killed", "affected": self.engine.kill(key)}

    def _list(self, given: Any) -> Json:
        params = Params(given)
        if params.text("view", "raw") != "raw":
            raise invalid('view must be "raw"')
        if params.has("controlPermit"):
            return {"sessions": self._wakeable_rows(params)}
        owner = self.gatekeeper.permit(params, "xdalaPermit").signer
        if params.has("rootId"):
            ids = [params.number("rootId")]
        else:
            newest = self.engine.next_session_id(owner) - 1
            last = params.number("last", 0) or _DEFAULT_LAST
            ids = list(range(newest, max(newest - last, 0), -1))
        sessions = filter(None, (self.engine.sessions.get(SessionKey(owner, id_)) for id_ in ids))
        parent = params.text("parentPid", "")
        rows = (process for session in sessions for process in session.table.rows)
        return {"sessions": [row_of(p) for p in rows if parent in ("", p.parent_pid)]}

    def _wakeable_rows(self, params: Params) -> list[Json]:
        permit = self.gatekeeper.permit(params, "ControlPermitV2", name="controlPermit")
        key = _signed_session(permit, "wake")
        if (params.address("runner"), params.number("rootId", key.session_id)) != key:
            raise RefusedError("runner and rootId must be those that the permit was signed for")
        session = self.engine.sessions.get(key)
        return [
            {name: value for name, value in row_of(process).items() if name != "parentPid"}
            for process in (_wakeable(session, permit.signer) if session else ())
            if permit.message["stepId"] in ("", process.step_id)
        ]

    def _targets(self, given: Any) -> Json:
        params = Params(given, ("address", "last"))
        address, last = params.address("address"), params.number("last", 0) or _DEFAULT_LAST
        sessions = (s for s in reversed(self.engine.sessions.values()) if s.grant.owner != address)
        # No permit is asked for, so only what an allow list offers to the address is shown.
        found = [process for session in sessions for process in _wakeable(session, address)]
        return {"address": address, "targets": [self._target(process) for process in found[:last]]}

    def _target(self, process: Process) -> Json:
        values = without_meta(process.payload.values)
        address = process.session.graph.structure[process.step_id].rule.lower()
        target = row_of(process) | {"rootPid": str(process.session_id), "ruleAddress": address}
        target["availablePayloadKeys"] = list(values)
        try:
            stored = self.engine.registry.rule(address)
            if stored.encrypted:
                return target | {"payloadSchemaError": "the rule is encrypted"}
            declared = parse_rule(stored.text).payload
        except HardError as error:
            return target | {"payloadSchemaError": str(error)}
        fields = [
            {"name": name, "type": field.type, "required": not field.has_default}
            | {"present": not is_absent(values.get(name))}
            | ({"default": field.default} if field.has_default else {})
            for name, field in declared.items()
        ]
        required = [field for field in fields if field["required"]]
        return target | {
            "payloadFields": fields,
            "requiredPayload": required,
            "optionalPayload": [field for field in fields if not field["required"]],
            "missingPayload": [field["name"] for field in required if not field["present"]],
        }

    def _alive(self, given: Any) -> bool:
        session = self._named(Params(given, ("owner", "sessionId")))
        return bool(session and session.table.live)

    def _executed(self, given: Any) -> bool | None:
        params = Params(given, ("owner", "sessionId", "iteration"))
        session, iteration = self._named(params), params.number("iteration")
        if session is None or not 1 <= iteration <= len(session.table.rows):
            return None
        return session.table.rows[iteration - 1].status not in LIVE

    def _named(self, params: Params) -> Session | None:
        key = SessionKey(params.address("owner"), params.number("sessionId"))
        return self.engine.sessions.get(key)


def _signed_session(permit: Permit, action: str) -> SessionKey:
    if permit.message["action"].lower() != action:
        raise RefusedError(f"the permit is for {permit.message['action']!r}, not {action!r}")
    return SessionKey(permit.message.get("runner", permit.signer), permit.message["sessionId"])


def _wakeable(session: Session, caller: str) -> list[Process]:
    waiting = (process for process in session.table.live.values() if process.status == "waiting")
    return [process for process in waiting if not allow_list.denial(process, caller, None)]


def row_of(process: Process) -> Json:
    grant = process.session.grant
    return {
        "owner": grant.owner,
        "sessionId": str(grant.session_id),
        "pid": process.pid,
        "parentPid": process.parent_pid,
        "step": process.step_id,
        "status": process.status,
        "updated": process.updated,
        "iterationStep": process.iteration,
        "xrc729": grant.orchestration,
        "ostcId": grant.ostc_id,
        "joinGroupId": process.join_group_id,
        "joinFromGroupId": process.join_from_group_id,
    }

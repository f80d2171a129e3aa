"""Starting, waking and killing sessions, with the permits that XGR's own clients sign."""

from functools import lru_cache
from typing import Any

from xgr_suite.chain.network import DeployedPlan, Network
from xgr_suite.records import Json
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.permits import sign_permit
from xgr_suite.xdala.process import SessionKey

PERMIT_SECONDS = 1200


def permit(network: Network, signer: Account, kind: str, message: Json) -> Json:
    message = {"from": signer.address, **message, "expiry": network.permit_time() + PERMIT_SECONDS}
    return _signed(signer, kind, tuple(message.items()), network.chain_id)


@lru_cache(maxsize=256)
def _signed(signer: Account, kind: str, terms: tuple[tuple[str, Any], ...], chain_id: int) -> Json:
    """On a virtual clock, case after case asks for the same permit."""
    return sign_permit(kind, dict(terms), chain_id, signer.sign)


def start_session(
    network: Network,
    starter: Account,
    plan: DeployedPlan,
    step_id: str,
    payload: Json,
    max_total_gas: int = 0,
) -> SessionKey:
    session_id = network.xgr("getNextProcessId", {"from": starter.address})["nextProcessId"]
    terms = {
        "ostcId": plan.ostc_id,
        "ostcHash": plan.ostc_hash,
        "sessionId": session_id,
        "maxTotalGas": max_total_gas,
    }
    request = {"stepId": step_id, "payload": payload, "orchestration": plan.orchestration}
    signed = permit(network, starter, "SessionPermit", terms)
    network.starting(starter, int(session_id))
    network.xgr("validateDataTransfer", request | {"permit": signed})
    return SessionKey(starter.address, int(session_id))


def wake_step(
    network: Network, caller: Account, session: SessionKey, step_id: str, payload: Json
) -> int:
    """Wakes every process that waits at the step, and says how many there were."""
    terms = {"sessionId": str(session.session_id), "action": "wake", "stepId": step_id}
    signed = permit(network, caller, "ControlPermitV2", {"runner": session.owner} | terms)
    request = {"permit": signed, "runner": session.owner, "stepId": step_id, "payload": payload}
    return int(network.xgr("wakeUpProcess", request)["woken"])


def kill_session(network: Network, owner: Account, session_id: int) -> int:
    terms = {"sessionId": str(session_id), "action": "kill", "stepId": ""}
    signed = permit(network, owner, "ControlPermit", terms)
    return int(network.xgr("control", {"permit": signed, "action": "kill"})["affected"])

"""`__wakeUp`: who, besides its owner, may wake a waiting process."""

from typing import Any

from xgr_suite.xdala.payload import WAKE_UP_KEY
from xgr_suite.xdala.session import Process
from xgr_suite.xdala.values import ZERO_ADDRESS

_WILDCARDS = {"*", ZERO_ADDRESS}


def denial(process: Process, caller: str, source_rule: str | None) -> str:
    """Why the wake-up is denied, or "" if it is allowed. An RPC wake-up has no `source_rule`."""
    if caller == process.session.grant.owner:
        return ""
    return refusal(process.payload.values.get(WAKE_UP_KEY), process.step_id, caller, source_rule)


def refusal(allow_list: Any, step_id: str, caller: str, source_rule: str | None) -> str:
    """The same for a caller who is not the owner. It needs no running session."""
    if not isinstance(allow_list, dict):
        return f"the session has no {WAKE_UP_KEY} allow list, so only its owner may wake it"
    place, entry = _entry(allow_list, step_id)
    if entry is None:
        return f"the allow list has no entry for {step_id} and no default"
    kind = "rpc" if source_rule is None else "internal"
    permission = entry.get(kind) if isinstance(entry, dict) else None
    if permission is None:
        return f"{place} has no `{kind}` list"
    detailed = kind == "internal" and isinstance(permission, dict)
    callers = _addresses(permission.get("allow") if detailed else permission)
    if caller not in callers and not _WILDCARDS.intersection(callers):
        return f"the caller {caller} is not in {place}.{kind}, which {_listed(callers)}"
    if detailed and permission.get("fromXRC137") is not None:
        rules = _addresses(permission["fromXRC137"])
        if source_rule not in rules:
            place += ".internal.fromXRC137"
            return f"the rule {source_rule} is not in {place}, which {_listed(rules)}"
    return ""


def needs_rpc_wildcard(process: Process, caller: str) -> bool:
    """Whether an RPC wake-up that was allowed owes that to a wildcard."""
    if caller == process.session.grant.owner:
        return False
    _, entry = _entry(process.payload.values[WAKE_UP_KEY], process.step_id)
    return caller not in _addresses(entry["rpc"])


def _entry(allow_list: Any, step_id: str) -> tuple[str, Any]:
    steps = allow_list.get("steps")
    if isinstance(steps, dict) and step_id in steps:
        return f"steps.{step_id}", steps[step_id]
    return "default", allow_list.get("default")


def _addresses(listed: Any) -> list[str]:
    return [str(item).strip().lower() for item in listed] if isinstance(listed, list) else []


def _listed(addresses: list[str]) -> str:
    return f"lists {', '.join(addresses)}" if addresses else "is empty"

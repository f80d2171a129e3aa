"""What a rule will cost, before its values are known."""

import math
from dataclasses import dataclass
from typing import Any

from xgr_suite.records import Json
from xgr_suite.xdala import abi
from xgr_suite.xdala.branch import DEFAULT_LOG_DAYS
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.gas import rule_gas
from xgr_suite.xdala.receipts import Call, call_gas, grant_fee
from xgr_suite.xdala.rule import Execution, Rule, parse_rule
from xgr_suite.xdala.values import compact_json
from xgr_suite.xdala.vault import GRANT_FEE_PER_YEAR

# Calldata and log gas as XGR's builder shows them for an empty rule, in the clear and encrypted.
_EMPTY_RULE = {False: (27_504, 7644), True: (27_612, 9299)}
_TYPICAL_CHARS = {"bool": 4, "address": 44, "uuid": 38, "bytes": 68, "bytes32": 68, "string": 18}
_TYPICAL_NUMBER_CHARS = 10
_TYPICAL_GAS_LIMIT = 100_000


@dataclass(frozen=True, slots=True)
class BranchEstimate:
    validation_gas: int
    calldata_gas: int
    log_gas: int
    call_gas: int
    encrypted: bool
    grant_days: list[int]

    @property
    def total(self) -> int:
        return self.validation_gas + self.calldata_gas + self.log_gas + self.call_gas

    @property
    def grant_seconds(self) -> int:
        return sum(self.grant_days) * 86_400

    @property
    def grant_fee(self) -> int:
        return grant_fee(self.grant_seconds, GRANT_FEE_PER_YEAR)

    def as_rpc(self, now: int) -> Json:
        return {
            "encryptLogs": self.encrypted,
            "expireDays": sum(self.grant_days),
            "expireAt": now + max(self.grant_days) * 86_400 if self.grant_days else 0,
            "grantValueWei": str(self.grant_fee),
            "grantSeconds": self.grant_seconds,
            "validationGas": self.validation_gas,
            "evmTxCalldata": self.calldata_gas,
            "logGas": self.log_gas,
            "innerCalls": {"execution": self.call_gas},
            "total": self.total,
        }


def estimate_branch(text: str, valid: bool, *, encrypted: bool, spawns: int) -> BranchEstimate:
    rule = parse_rule(text)
    branch = rule.branch(valid)
    encrypted = encrypted if branch.encrypt_logs is None else branch.encrypt_logs
    validation = rule_gas(text).total(
        valid, encrypted=encrypted, wait_sec=_literal(branch.wait_sec), spawns=spawns
    )
    logged = math.ceil(_logged_chars(rule) * (4 / 3 if encrypted else 1))
    call = _call(branch.execution)
    calldata, logs = _EMPTY_RULE[encrypted]
    days = _literal(branch.log_expire_days) or DEFAULT_LOG_DAYS
    grant_days = [days, *(_literal(grant.expire_days) or days for grant in branch.grants)]
    return BranchEstimate(
        validation,
        calldata + 16 * logged + 10 * len(call.data),
        logs + 8 * 32 * (logged // 32),
        call_gas(call),
        encrypted,
        grant_days if encrypted else [],
    )


def _literal(count: int | str) -> int:
    """A placeholder's value is not known yet, and counts as not set."""
    return int(count) if str(count).isdecimal() and len(str(count)) < 20 else 0


def _logged_chars(rule: Rule) -> int:
    fields: list[tuple[str, Any]] = [*rule.payload.items()]
    fields += [(slot.key, slot) for read in rule.contract_reads for slot in read.save_as.values()]
    fields += [pair for call in rule.api_calls for pair in call.extract_map.items() if pair[1].save]
    return sum(len(name) + 4 + _value_chars(field.type, field.default) for name, field in fields)


def _value_chars(kind: str, default: Any) -> int:
    typical = _TYPICAL_CHARS.get(kind, _TYPICAL_NUMBER_CHARS)
    return max(typical, len(compact_json(default)))


def _call(execution: Execution | None) -> Call:
    if not execution or not execution.to:
        return Call()
    try:
        size = 4 + 32 * len(abi.signature(execution.function).inputs)
    except EvaluationError:
        size = 0
    limit = execution.gas.limit if execution.gas else 0
    return Call(data=bytes(size), gas_limit=limit or _TYPICAL_GAS_LIMIT)

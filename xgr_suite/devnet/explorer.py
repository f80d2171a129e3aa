"""The explorer's route for a session's receipts."""

from xgr_suite.devnet.ledger import AnvilLedger
from xgr_suite.devnet.params import Params, invalid
from xgr_suite.records import Json
from xgr_suite.xdala.abi import hex_of
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.receipts import StepReceipt, decode_receipt

_DEFAULT_LIMIT, _LARGEST_LIMIT = 1000, 10_000


def receipt_rows(ledger: AnvilLedger, query: Json) -> list[Json]:
    params = Params(Params(query).document("filters") | query)
    key = SessionKey(params.address("owner"), params.number("sessionId"))
    if not 1 <= (limit := params.number("limit", _DEFAULT_LIMIT)) <= _LARGEST_LIMIT:
        raise invalid(f"limit must be from 1 to {_LARGEST_LIMIT}")
    steps = [params.text("step")] if params.has("step") else params.listing("stepIds")
    # `fromIteration` is ours: it pages through a session of more than 10,000 steps.
    only, first = params.number("iteration", 0), params.number("fromIteration", 0)
    rows: list[Json] = []
    for iteration, raw in sorted(ledger.receipts(key).items()):
        if iteration < first or only not in (0, iteration) or not (receipt := decode_receipt(raw)):
            continue
        wrong_verdict = params.has("valid") and receipt.valid != params.flag("valid")
        if not wrong_verdict and (not steps or receipt.step_id in steps):
            rows.append(_row(raw, receipt, key.owner))
        if len(rows) == limit:
            break
    for flag, column, calls in (
        ("includeTx", "tx_raw", [("eth_getTransactionByHash", row["txhash"]) for row in rows]),
        (
            "includeBlock",
            "block_raw",
            [("eth_getBlockByNumber", hex(row["blocknumber"]), False) for row in rows],
        ),
    ):
        for row, answer in zip(
            rows, ledger.rpc.batch(calls) if params.flag(flag) else (), strict=False
        ):
            row[column] = answer
    return rows


def _row(raw: Json, receipt: StepReceipt, owner: str) -> Json:
    return {
        "txhash": receipt.tx_hash,
        "blocknumber": int(raw["blockNumber"], 16),
        "receipt_raw": raw,
        "receipt_from_address": owner,
        "engine_session_id": str(receipt.session_id),
        "engine_iteration": receipt.iteration,
        "engine_step_id": receipt.step_id,
        "engine_valid": receipt.valid,
        "engine_payload": receipt.payload,
        "engine_api_saves": receipt.api_saves,
        "engine_contract_saves": receipt.contract_saves,
        "engine_extras": receipt.extras,
        "engine_orchestration": receipt.orchestration,
        "engine_ostc_id": receipt.ostc_id,
        "engine_ostc_hash": hex_of(receipt.ostc_hash),
        "engine_rule_contract": receipt.rule_address,
        "engine_rule_hash": hex_of(receipt.rule_hash),
        "engine_exec_contract": receipt.exec_contract,
    }

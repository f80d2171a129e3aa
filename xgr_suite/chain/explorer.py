"""Fetching a session's receipts from an explorer."""

import jiter

from xgr_suite.chain.network import RECEIPTS_ROUTE
from xgr_suite.chain.targets import origin
from xgr_suite.chain.transport import Endpoint, persist
from xgr_suite.errors import ChainError
from xgr_suite.records import Json
from xgr_suite.xdala.process import SessionKey

_PAGE = 10_000


def fetch_receipts(explorer: Endpoint, session: SessionKey) -> dict[int, Json]:
    """Ethereum receipts by iteration, as far as the explorer has indexed them."""
    found: dict[int, Json] = {}
    while True:
        query: dict[str, str | int] = {"sessionId": session.session_id, "owner": session.owner}
        query |= {"limit": _PAGE} | ({"fromIteration": max(found) + 1} if found else {})
        page = _page(explorer, query)
        is_last = len(page) < _PAGE or page.keys() <= found.keys()
        found |= page
        if is_last:
            return found


def _page(explorer: Endpoint, query: dict[str, str | int]) -> dict[int, Json]:
    answer = persist(lambda: explorer.get(RECEIPTS_ROUTE, query))
    try:
        return {
            int(row["engine_iteration"]): _receipt(row) for row in jiter.from_json(answer)["rows"]
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        problem = f"{origin(explorer.url)} does not answer like XGR's explorer"
        raise ChainError(problem, remedy="Pass its URL with --explorer-url.") from None


def _receipt(row: Json) -> Json:
    raw = row.get("receipt_raw") or row.get("receipt") or row["rawReceipt"]
    return dict(jiter.from_json(raw.encode()) if isinstance(raw, str) else raw)

"""A run's cases on our own node, which keeps a clock for each as the embedded devnet does."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from xgr_suite.chain.network import CASE_PARAMETER
from xgr_suite.chain.rpc import RpcError
from xgr_suite.chain.transport import Endpoint
from xgr_suite.errors import ChainError
from xgr_suite.formats.cases import Schedule
from xgr_suite.settings import DevnetSettings

NO_SUCH_METHOD = -32601


class RemoteCases:
    """While a case is open, the endpoint's URL names it, and so does every request."""

    def __init__(self, node: Endpoint, request: Callable[..., Any], devnet: DevnetSettings) -> None:
        self._node, self._request, self._devnet = node, request, devnet
        self._plain_url = node.url
        self._opened: list[str] = []
        self._turns = 0
        self.now: int | None = None
        """The time of the case that is open, if one is."""

    def open(self, name: str, schedule: Schedule, lease: float) -> None:
        """Earlier cases stay as they were left, so that their timers cannot disturb this one."""
        self._node.url, self.now = self._plain_url, None
        terms = {
            "case": name,
            "devnet": self._devnet.model_dump(mode="json", exclude={"anvil"}, by_alias=True),
            "late": dict(schedule.late),
            "stopAfter": schedule.stop_after,
            "lease": int(lease),
        }
        self._opened.append(name)
        self.now = self._ask("xgrsuite_openCase", terms)["now"]
        self._node.url = str(httpx.URL(self._plain_url).copy_set_param(CASE_PARAMETER, name))

    def advance(self, deadline: int | None) -> tuple[bool, str]:
        """Whether anything happened, and why nothing more will if the case has been halted."""
        self._turns += 1
        answer = self._ask("xgrsuite_advanceCase", {"turn": self._turns, "deadline": deadline})
        self.now = answer["now"]
        return answer["moved"], answer["halted"]

    def close(self, once: Callable[..., Any]) -> None:
        """Gives what is still alive to the node's own clock. If this is lost, the lease does."""
        self._node.url, self.now = self._plain_url, None
        if self._opened:
            with suppress(ChainError):
                once("xgrsuite_closeCases", {"cases": self._opened})
        self._opened = []

    def _ask(self, method: str, terms: object) -> Any:
        try:
            return self._request(method, terms)
        except RpcError as error:
            if error.code != NO_SUCH_METHOD:
                raise
            raise ChainError(
                "the node does not keep this case's clock: it is older, or was restarted",
                remedy="Start xgr-suite node from this version, and run the case again.",
            ) from None

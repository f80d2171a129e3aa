"""The `xgr_*` methods that only tell: addresses, fees, supply and gas estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xgr_suite.devnet.ledger import AnvilLedger
from xgr_suite.devnet.params import Params
from xgr_suite.records import Json
from xgr_suite.xdala.estimates import estimate_branch
from xgr_suite.xdala.faults import HardError, RefusedError
from xgr_suite.xdala.gas import rule_gas
from xgr_suite.xdala.receipts import ENGINE_ADDRESS
from xgr_suite.xdala.vault import GRANT_FEE_PER_YEAR, READ_KEYS_ADDRESS

_NOMINAL_SUPPLY = 10**9 * 10**18  # a devnet makes coins at will, so it has no real total


@dataclass(frozen=True)
class InfoApi:
    ledger: AnvilLedger

    def methods(self) -> dict[str, Callable[[Any], Any]]:
        addresses = {"grants": READ_KEYS_ADDRESS, "publicSale": "", "precompile": ENGINE_ADDRESS}
        return {
            "getCoreAddrs": lambda _: addresses | {"chainId": hex(self.ledger.chain_id)},
            "getPublicSale": lambda _: {"publicSale": ""},
            "getGrantFeePerYear": lambda _: {"wei": f"{GRANT_FEE_PER_YEAR:#018x}"},
            "getCirculatingSupply": self._supply,
            "estimateRuleGas": self._estimate,
        }

    def _supply(self, given: Any) -> Json:
        listed = filter(None, map(str.strip, Params(given).text("excludeAddrs", "").split(",")))
        excluded = list(dict.fromkeys(Params({"a": address}).address("a") for address in listed))
        held = sum(map(self.ledger.balance, excluded))
        return {
            "totalSupplyWei": str(_NOMINAL_SUPPLY),
            "excludedSumWei": str(held),
            "circulatingSupplyWei": str(max(_NOMINAL_SUPPLY - held, 0)),
            "excludedAddrs": excluded,
        }

    def _estimate(self, given: Any) -> Json:
        params = Params(given)
        text, encrypted = params.text("json"), params.flag("encrypted")
        try:
            on_valid, on_invalid = (
                estimate_branch(text, valid, encrypted=encrypted, spawns=params.number(spawns, 0))
                for valid, spawns in ((True, "validSpawns"), (False, "invalidSpawns"))
            )
        except HardError as error:
            raise RefusedError(str(error)) from None
        return {
            "validationGas": rule_gas(text).common,
            "onValid": on_valid.as_rpc(self.ledger.clock()),
            "onInvalid": on_invalid.as_rpc(self.ledger.clock()),
            "totalValid": on_valid.total,
            "totalInvalid": on_invalid.total,
            "totalWorstCase": max(on_valid.total, on_invalid.total),
        }

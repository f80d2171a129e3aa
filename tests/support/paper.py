"""The engine on paper: dictionaries in place of a chain, HTTP and a clock."""

import json
import os

import eth_abi

from xgr_suite.xdala import abi
from xgr_suite.xdala.engine import TICK_SECONDS, Engine
from xgr_suite.xdala.faults import CallFailedError
from xgr_suite.xdala.receipts import SessionGrant
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.settlement import Settlement
from xgr_suite.xdala.vault import Vault
from xgr_suite.xdala.world import CallOutcome, HttpReply

ALICE, BOB, CAROL, TARGET = ("0x" + pair * 20 for pair in ("aa", "bb", "cc", "dd"))


class Paper:
    gas_price = 1

    def __init__(self, replies=None, reads=None):
        self.now = 0
        self.replies, self.reads = replies or {}, reads or {}
        self.contracts, self.rule_of = {}, {}
        self.requests, self.sent = [], []
        self.revert, self.funds = "", 10**30
        registry = Registry(self.read, Vault(os.urandom))
        settlement = Settlement(self, CAROL, registry, lambda: self.now)
        self.engine = Engine(registry, lambda _: self, settlement, lambda: self.now)

    def read(self, to, data, rpc=""):
        for function, values in (self.reads | self.contracts.get(to, {})).items():
            if (declared := abi.signature(function)).selector == data[:4]:
                return eth_abi.encode(declared.outputs, values)
        raise CallFailedError("it reverted")

    def fetch(self, request):
        self.requests.append(request)
        reply = self.replies[request.url.partition("?")[0].rpartition("/")[2]]
        return reply if isinstance(reply, HttpReply) else HttpReply(200, json.dumps(reply).encode())

    def balance(self, _):
        return self.funds

    def require_code(self, _):
        pass

    def rehearse(self, *_):
        return CallOutcome(not self.revert, 20_000, self.revert)

    def submit(self, transaction):
        self.sent.append(transaction)

    def place(self, function, text, owner, executors):
        address = f"0x{len(self.contracts) + 1:040x}"
        self.contracts[address] = {
            function: [text if isinstance(text, str) else json.dumps(text)],
            "owner()(address)": [owner],
            "getExecutorList()(address[])": [list(executors)],
        }
        return address

    def start(self, steps, payload=None, *, by=ALICE, owner=None, executors=((), ()), **terms):
        """`steps` is a structure whose `rule`s are documents. The first step starts."""
        structure = {}
        for name, step in steps.items():
            rule = step.get("rule", {})
            self.rule_of[name] = self.place("getRule()(string)", rule, owner or by, executors[1])
            structure[name] = step | {"rule": self.rule_of[name]}
        graph = {"id": "paper", "structure": structure}
        address = self.place("getOSTC(string)(string)", graph, owner or by, executors[0])
        defaults = {"ostc_id": "paper", "ostc_hash": bytes(32), "max_total_gas": 0}
        defaults["session_id"] = self.engine.next_session_id(by)
        grant = SessionGrant(by, orchestration=address, expiry=0, chain_id=1, **defaults | terms)
        return self.engine.start(grant, next(iter(steps)), payload or {})

    def run(self, until=10**9):
        while (due := self.engine.next_due()) is not None and max(due, self.now) <= until:
            self.now = max(due, self.now)
            self.engine.tick()
            self.now += TICK_SECONDS

    def step(self, rule, payload=None):
        """Runs one rule, and returns its process."""
        session = self.start({"A": {"rule": rule}}, payload)
        self.run()
        return session.table.rows[0]


def outcome(process):
    return process.status if process.valid is None else "valid" if process.valid else "invalid"


def why(process):
    return "; ".join(process.trace.causes)


def timeline(session):
    return [f"{row.step_id} {outcome(row)} {row.updated}" for row in session.table.rows]

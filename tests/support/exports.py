"""Files in the shape that XGR's test suite exports."""

import json

RULE_ADDRESS = "0x" + "Ab" * 20
SOURCE = """
// pragma solidity ^0.4.0;
pragma solidity ^0.8.20;
contract Box { uint256 public value; constructor(uint256 v) { require(v < 100, "too big"); value = v; } }
"""


def bundle(rule=None, reference=RULE_ADDRESS):
    items = [
        {"id": "flow", "structure": {"A1": {"rule": reference}}},
        (rule or {"payload": {}}) | {"address": RULE_ADDRESS, "meta": {"alias": "Rule"}},
    ]
    return {"format": "xgr-multi-bundle@1", "bundles": [{"bundleId": "flow", "items": items}]}


def plan(rule=None, reference=RULE_ADDRESS, **fields):
    return {
        "title": "a plan",
        "source": {"rawBundleJson": json.dumps(bundle(rule, reference))},
        "runtime": {"stepId": "A1"},
        "expectations": {"timeline": [{"alternatives": [{"stepId": "A1", "valid": True}]}]},
    } | fields


def plans(*entries):
    return {"kind": "xgr.multi-test-plan", "version": 1, "plans": list(entries)}


def scenario(steps, **embedded):
    return {
        "kind": "xgr.test-scenario",
        "title": "a scenario",
        "plans": [{"key": key, "plan": entry} for key, entry in embedded.items()],
        "actors": {"owner": {"alias": "owner"}, "other": {"alias": "other"}},
        "steps": steps,
    }


def box(key="box", value=7, **fields):
    contract = {"key": key, "mode": "deploy", "contractName": "Box", "source": {"code": SOURCE}}
    return contract | {"constructorArgs": [value]} | fields


def reads_box(expected, to="${addr:box}"):
    slots = {"0": {"key": "v", "type": "uint256", "default": 0}}
    read = {"to": to, "function": "value()(uint256)", "saveAs": slots}
    return {"payload": {}, "contractReads": [read], "rules": [f"[v] == {expected}"]}

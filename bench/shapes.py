"""How time and memory grow on other shapes of work: each at one size, and at ten times that."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import XGR_SUITE, cost

DONE = {"expect": "b", "status": "done"}
COUNTER = {"n": {"type": "int64", "default": 0}}
SLOT = {"type": "uint256"}


def scenario(structure, rules, cases=1, **rest):
    bundle = {"orchestration": {"structure": structure}, "rules": rules}
    table = [{"n": number} for number in range(cases)]
    return {"bundles": {"b": bundle}, "cases": table, "steps": [{"start": "b"}, DONE], **rest}


def loop(turns, extra=None, **rest):
    rule = {"payload": COUNTER, "rules": [f"[n] < {turns - 1}"], **(extra or {})}
    rule["onValid"] = rule.get("onValid", {}) | {"payload": {"n": "[n] + 1"}}
    return scenario({"A": {"rule": "A", "onValid": {"spawns": ["A"]}}}, {"A": rule}, **rest)


def long_graph(cases):
    names = [f"S{number}" for number in range(128)]
    structure = {
        n: {"rule": n, "onValid": {"spawns": names[i + 1 : i + 2]}} for i, n in enumerate(names)
    }
    return scenario(structure, {name: {"rules": [f"'{name}' != ''"]} for name in names}, cases)


def wide_join(cases):
    names = [f"P{number}" for number in range(32)]
    join = {"joinid": "J", "mode": "all", "from": [{"node": name} for name in names]}
    structure = {"S": {"rule": "R", "onValid": {"spawns": names, "join": join}}}
    return scenario(structure | {name: {"rule": "R"} for name in [*names, "J"]}, {"R": {}}, cases)


def reading(turns):
    read = {"to": "${addr:token}", "function": "totalSupply()(uint256)"}
    reads = [read | {"saveAs": {"0": SLOT | {"key": f"r{n}"}}} for n in range(16)]
    return loop(turns, {"contractReads": reads}, contracts={"token": "erc20"})


def calling_apis(turns):
    def call(n):
        extracts = {f"a{n}": {"type": "double", "value": "resp.price * 2.0"}}
        return {
            "name": f"c{n}",
            "urlTemplate": "https://api.example/p?n=[n]",
            "extractMap": extracts,
        }

    return loop(
        turns, {"apiCalls": list(map(call, range(16)))}, mocks={"/p": {"body": {"price": 1}}}
    )


def paying(turns):
    payment = {"to": "0x" + "7" * 40, "value": SLOT | {"value": 1}, "gas": {"limit": 30_000}}
    return loop(turns, {"onValid": {"execution": payment}})


SHAPES = {
    "cases of one step": (lambda cases: loop(1, cases=cases), 1000),
    "cases of a 128-step graph": (long_graph, 10),
    "cases of a 32-way join": (wide_join, 30),
    "turns of a loop": (loop, 1000),
    "steps of 16 reads": (reading, 100),
    "steps of 16 API calls": (calling_apis, 200),
    "steps with an inner call": (paying, 200),
}

with TemporaryDirectory() as name:
    for title, (make, size) in SHAPES.items():
        if sys.argv[1:] and not any(word in title for word in sys.argv[1:]):
            continue
        costs = []
        for amount in (size, 10 * size):
            Path(name, "t.json").write_text(json.dumps(make(amount)))
            costs.append(
                cost(*XGR_SUITE, "run", "t.json", "-j", 1, "--out", "r.json", cwd=Path(name))
            )
        small, large = costs
        print(
            f"{size:>5} to {10 * size:>6} {title:<27}"
            f"{small.seconds:5.1f} to {large.seconds:5.1f} s ({large.seconds / small.seconds:.1f}x)"
            f"{small.megabytes:5.0f} to {large.megabytes:4.0f} MB"
        )

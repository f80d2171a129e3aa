"""Scenarios whose outcome hangs on time: timers, slow mocks, joins, wake-ups and a chain's clock."""

# Whatever they are asked, both answer with the time of the block. The bell also logs it.
BELL = {"abi": [], "bytecode": "0x6d4260005260206000a060206000f3600052600e6012f3"}
CLOCK = {"abi": [], "bytecode": "0x684260005260206000f360005260096017f3"}
NOW = "now()(uint256)"
STEPS = "abcde"


def rule(rng):
    rule = {"payload": {"go": {"type": "bool", "default": rng.random() < 0.7}}, "rules": ["[go]"]}
    branch = rule["onValid"] = {"waitSec": rng.choice([0, 0, 1, 2, 3, 5, 3600])}
    if rng.random() < 0.3:
        extract = {"n": {"type": "int64", "value": "resp.n"}}
        rule["apiCalls"] = [
            {"name": "x", "urlTemplate": "https://a.example/n", "extractMap": extract}
        ]
    if rng.random() < 0.4:
        slot = {"0": {"key": "time", "type": "uint256"}}
        rule["contractReads"] = [{"to": "${addr:clock}", "function": NOW, "saveAs": slot}]
    if rng.random() < 0.2:
        branch["wakeUps"] = [
            {"runner": "[from]", "sessionId": "[__sessionId]", "stepId": rng.choice(STEPS)}
        ]
    if rng.random() < 0.2:
        branch["execution"] = {"to": "${addr:bell}", "function": "ring()", "gas": {"limit": 50_000}}
    return rule


def step(rng, name):
    later = STEPS[STEPS.index(name) + 1 :]
    edges = {"spawns": rng.sample(later, min(rng.randint(1, 2), len(later)))}
    if name == "a" and rng.random() < 0.4:
        sources = [{"node": node, "when": "any"} for node in "bc"]
        join = {"joinid": "e", "mode": rng.choice(["any", "all"]), "from": sources}
        edges = {"spawns": ["b", "c"], "join": join | {"waitonjoin": rng.choice(["kill", "drain"])}}
    if name == "e" and rng.random() < 0.15:
        edges = {"spawns": ["d"]}
    return {"rule": name, "onValid": edges}


def move(rng, session):
    at, span = rng.choice(STEPS), f"{rng.choice([1, 2, 3, 4, 7, 60, 7200])}s"
    optional = {"optional": rng.random() < 0.8}
    return rng.choice(
        [
            {"wait": session, "for": at, "timeout": span} | optional,
            {"wait": session, "for": at, "status": rng.choice(["waiting", "running"])} | optional,
            {
                "wake": session,
                "at": at,
                "payload": {"go": False},
                "timeout": rng.choice([span, "0s"]),
            }
            | optional,
            {"advance": span},
            {"advance": "3s"},
            {"expect": session, "status": "waiting"},
            {"expect": session, "order": rng.sample(STEPS, 2)},
            {"kill": session},
            {"send": "bell", "call": "ring()", "by": "timekeeper"},
            {
                "send": "b.a",
                "call": "updateRule(string)",
                "args": ["{}"],
                "by": "guest",
                "reverts": True,
            },
            {"send": "guest", "value": 5, "by": "timekeeper"},
            {"balance": "guest", "is": 10**24 + 5},
            {"read": "clock", "call": NOW, "is": 1767225604},
            {"request": "GET /n", "count": 1},
        ]
    )


def scenario(rng):
    steps = [{"start": "b", "as": "one", "at": "a"}, {"wait": "one", "for": "a"}]
    steps += [move(rng, "one") for _ in range(rng.randrange(3))]
    steps += [{"start": "b", "as": "two", "at": "a"}]
    steps += [move(rng, rng.choice(["one", "two"])) for _ in range(rng.randrange(4))]
    steps += [{"expect": rng.choice(["one", "two"]), "final": rng.choice(STEPS)}]
    for at in reversed(range(len(steps))):  # a look straight after a start or a wake-up is refused
        if steps[at].keys() & {"balance", "read", "request"}:
            steps.insert(at, {"advance": "1s"})
    replies = [
        {"body": {"n": n}, "delay": rng.choice(["0s", "1s", "2s", "5s", "9s"])} for n in range(3)
    ]
    bundle = {
        "orchestration": {"structure": {name: step(rng, name) for name in STEPS}},
        "rules": {name: rule(rng) for name in STEPS},
    }
    written = {"title": "timed", "actors": ["timekeeper", "guest"], "bundles": {"b": bundle}}
    written["contracts"] = {"clock": {"artifact": "clock.json"}, "bell": {"artifact": "bell.json"}}
    if rng.random() < 0.3:
        written["schedule"] = {"late": {rng.choice(STEPS): "3s"}, "stopAfter": rng.choice([8, 30])}
    return written | {"mocks": {"GET /n": replies}, "steps": steps}

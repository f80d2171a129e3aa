"""The one runner over JSON-RPC: against our node, behind faults, and as if it were XGR's."""

import os
import signal
import subprocess
from collections import Counter

import pytest

from support import exports
from support.keys import at_terminal, store_key
from support.node import GATE, proxy
from support.project import COMMAND, REPOSITORY, eventually, one_step

SEND, START, WAKE = "eth_sendRawTransaction", "xgr_validateDataTransfer", "xgr_wakeUpProcess"
UNLOCKED = {"env": os.environ | {"XGR_SUITE_PASSWORD": "pw"}}


def verdicts(project, *arguments, **options):
    done = project.cli("run", *arguments, "--out", "r.json", **options)
    assert done.returncode != 2, done.output
    cases = project.read_json("r.json")["cases"]
    return [(case["status"], [(c["label"], c["status"]) for c in case["checks"]]) for case in cases]


def gate(project, actor, *steps, **start):
    project.write("gate.json", GATE)
    steps = [{"start": "gate", **start}, *steps]
    scenario = {
        "title": "gate",
        "actors": [actor],
        "bundles": {"gate": "gate.json"},
        "steps": steps,
    }
    return project.write("t.yaml", scenario)


WOKEN = [
    {"wake": "gate", "at": "Gate", "payload": {"go": True}},
    {"expect": "gate", "steps": {"Gate": "valid"}},
]


def test_our_examples_give_the_same_verdicts_as_embedded(project, node):
    examples = sorted((REPOSITORY / "scenarios").glob("*.yaml"))
    assert verdicts(project, *examples, "--rpc-url", node.url) == verdicts(project, *examples)
    assert project.read_json("r.json")["status"] == "passed"


def test_the_corpus_gives_the_same_verdicts_as_embedded(project, node, corpus):
    arguments = [corpus, "--mocks", corpus / "test_api_routes.json"]
    embedded = verdicts(project, *arguments)
    assert verdicts(project, *arguments, "--rpc-url", node.url) == embedded
    with proxy(node, as_xgr=True) as xgr:
        api, *others = verdicts(project, *arguments, "--rpc-url", xgr.url)
    assert (api, others) == (("skipped", []), embedded[1:])


def test_failures_and_gaps_have_their_reasons_on_our_node(project, node):
    unmocked = {"apiCalls": [{"name": "c", "urlTemplate": "https://nowhere.example/x"}]}
    project.write("a.yaml", one_step({"rules": ["1 > 2"]}, actors=["why"]))
    project.write("b.yaml", one_step(unmocked, actors=["why"]))
    done = project.cli("run", "a.yaml", "b.yaml", "--rpc-url", node.url)
    assert (
        done.returncode,
        "rule `1 > 2` is false" in done.stdout,
        "no mock answers" in done.stdout,
    ) == (2, True, True)


@pytest.mark.parametrize("as_xgr", [False, True])
def test_faults_never_make_anything_happen_twice(project, node, as_xgr):
    calls, actor = Counter(), f"patient{as_xgr}"
    plans = {
        SEND: ["lose answer", "drop", "429", "slow answer"],
        START: ["503", "lose answer"],
        WAKE: ["drop", "lose answer"],
        "explorer": [None, "lag", "429", "lag", "drop"],
    }

    def fault(method):
        calls[method] += 1
        plan = plans.get(method, ["drop"] if method.startswith("xgr") else ["429"])
        return plan[calls[method] - 1] if calls[method] <= len(plan) else None

    node.fund(actor)
    project.write("xgr-suite.toml", "[networks.local]\nrequest_timeout = 3")
    with proxy(node, fault, as_xgr=as_xgr) as faulty:
        [(status, _)] = verdicts(project, gate(project, actor, *WOKEN), "--rpc-url", faulty.url)
    assert status == "passed"
    assert [len(faulty.sent(m)) for m in (SEND, START, WAKE)] == [3, 1, 1]
    assert all(calls[method] >= len(plan) for method, plan in plans.items())
    assert all(
        step["gas"] > 40_000
        for step in project.read_json("r.json")["cases"][0]["sessions"][0]["steps"]
    )


def test_a_deployment_is_reused_only_while_the_chain_still_matches(project, node):
    tamper = {"send": "b.R", "call": "updateRule(string)", "args": ["{}"], "by": "thrifty"}
    valid, rule = {"expect": "b", "steps": {"A": "valid"}}, {"rules": ["true"]}
    sent = []
    for steps in ([valid], [valid], [valid, tamper], [valid]):
        with proxy(node) as watched:
            verdicts(
                project,
                project.write("t.yaml", one_step(rule, *steps, actors=["thrifty"])),
                "--rpc-url",
                watched.url,
            )
        sent.append(len(watched.sent(SEND)))
    assert sent == [2, 0, 1, 2]


def test_a_network_that_cannot_skip_time_visibly_skips_the_case(project, node):
    with proxy(node, as_xgr=True) as xgr:
        done = project.cli(
            "run", gate(project, "skipper", {"advance": "2h"}, *WOKEN), "--rpc-url", xgr.url
        )
    assert (done.returncode, done.stdout[:7], xgr.sent(SEND)) == (2, "SKIPPED", [])
    assert "needs time to be skipped" in done.stdout


def test_after_a_timeout_the_live_sessions_are_listed_and_killed_if_agreed(project, node):
    owner = node.fund("hasty")
    scenario = gate(project, "hasty", {"expect": "gate", "final": "Gate"})
    with proxy(node, as_xgr=True) as xgr:
        done = project.cli("run", scenario, "--rpc-url", xgr.url, "--timeout", "2s")
        assert (done.returncode, "timed out after 2s" in done.stdout) == (1, True)
        assert f"xgr-suite session kill 1 --by hasty --rpc-url {xgr.url}" in done.stderr
        project.cli("run", scenario, "--rpc-url", xgr.url, "--timeout", "2s", "--yes")
    assert [node.call("xgr_sessionAlive", owner, n) for n in "12"] == [True, False]


def test_ctrl_c_lists_the_live_sessions(project, node):
    node.fund("bored")
    scenario = gate(project, "bored", {"expect": "gate", "final": "Gate"})
    with proxy(node, as_xgr=True) as xgr:
        run = subprocess.Popen(
            [*COMMAND, "run", scenario, "--rpc-url", xgr.url],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        eventually(lambda: xgr.sent(START), 60)
        run.send_signal(signal.SIGINT)
        said = run.communicate(timeout=60)[1]
    assert (run.returncode, "1 session left alive" in said) == (130, True)


def test_nothing_is_sent_to_a_foreign_chain_until_every_check_and_the_user_agree(
    project, foreign_node
):
    allow = {"Gate": {"rpc": ["backend"]}}
    scenario = gate(
        project, "payer", *WOKEN, payload={"n": 5, "__secret": "hush-hush"}, allow=allow
    )
    project.write("t.yaml", project.read_json("t.yaml") | {"actors": ["payer", "backend"]})
    with proxy(foreign_node) as watched:
        settings = f'[networks.staging]\nrpc_url = "{watched.url}/?key=topsecret"\n'
        addresses = f'addresses = {{backend = "0x{"7" * 40}"}}\n'

        def attempt(*options, **how):
            done = project.cli("run", scenario, "--network", "staging", *options, **how)
            assert watched.sent(SEND) == watched.sent(START) == []
            assert "topsecret" not in done.output and "hush" not in done.output
            return done

        project.write("xgr-suite.toml", settings + "chain_id = 778")
        assert "has chain id 777, but staging is 778" in attempt("--yes").stderr
        project.write("xgr-suite.toml", settings + addresses)
        assert "no signer is stored for 'payer' on staging" in attempt("--yes").stderr
        payer = store_key(project, "signers/staging/payer.json")
        assert "'payer' is locked" in attempt("--yes").stderr
        assert "payer has 0 XGR but needs about" in attempt("--yes", **UNLOCKED).stderr
        foreign_node.call("anvil_setBalance", payer, hex(10**19))
        assert "pass --yes" in attempt(**UNLOCKED).stderr
        dry = attempt("--dry-run", **UNLOCKED)
        assert dry.returncode == 0
        for shown in (
            f"payer, {payer}",
            '{"n":5,"__secret":"***"}',
            "7" * 40,
            "the rule Arm",
            "Cost: about",
        ):
            assert shown in dry.stdout
        assert not (project.folder / "deployments").exists()
        arguments = ["run", scenario, "--network", "staging"]
        assert at_terminal(arguments, [("Password", "pw"), ("[y/N]", "n")])[0] == 2
        assert watched.sent(SEND) == []
        assert at_terminal(arguments, [("Password", "pw"), ("[y/N]", "y")])[0] == 0
    foretold = float(dry.stdout.partition("Cost: about ")[2].split()[0])
    assert (
        10**19 - int(foreign_node.call("eth_getBalance", payer, "latest"), 16)
    ) / 1e18 == pytest.approx(foretold, rel=0.05)


def test_settings_override_contracts_and_variables_for_one_network(project, node):
    deployed = one_step(
        exports.reads_box(8),
        contracts={"box": {"code": exports.SOURCE, "args": [8]}},
        actors=["mover"],
    )
    verdicts(project, project.write("eight.yaml", deployed), "--rpc-url", node.url)
    box = project.read_json("r.json")["cases"][0]["addresses"]["${addr:box}"]
    contracts = {"box": {"code": exports.SOURCE, "args": [7]}}
    project.write(
        "t.yaml", one_step(exports.reads_box("${var:n}"), contracts=contracts, actors=["mover"])
    )
    settings = f'[variables]\nn = "7"\n[networks.lab]\nrpc_url = "{node.url}"\ncontracts = {{box = "{box}"}}\n'
    project.write("xgr-suite.toml", settings)
    assert [verdicts(project, "t.yaml", *where)[0][0] for where in ([], ["--network", "lab"])] == [
        "passed",
        "failed",
    ]
    project.write("xgr-suite.toml", settings + 'variables = {n = "8"}')
    assert verdicts(project, "t.yaml", "--network", "lab")[0][0] == "passed"

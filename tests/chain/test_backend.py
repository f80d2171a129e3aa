"""Handing a session to a real backend, and recording real API replies."""

import json
import sys
import time

import httpx
import pytest

from support.node import GATE
from support.project import one_step
from support.servers import http_server
from xgr_suite import api
from xgr_suite.signers.accounts import Account
from xgr_suite.xdala.permits import sign_permit

BACKEND = """
    import json, os, pathlib, sys, time, urllib.request
    from xgr_suite.signers.accounts import Account
    from xgr_suite.xdala.permits import sign_permit

    env = os.environ
    pathlib.Path("ran").write_text(str("XGR_SUITE_PASSWORD" in env))
    time.sleep(float(sys.argv[1]))
    me = Account("me", bytes.fromhex(env["XGR_SIGNER_KEY"][2:]))
    terms = {"from": me.address, "runner": env["XGR_OWNER"], "sessionId": env["XGR_SESSION_ID"]}
    terms |= {"action": "wake", "stepId": env["XGR_STEP_ID"], "expiry": int(time.time()) + 60}
    permit = sign_permit("ControlPermitV2", terms, int(env["XGR_CHAIN_ID"]), me.sign)
    call = {"id": 1, "method": "xgr_wakeUpProcess", "params": [{"permit": permit, "payload": {"go": True}}]}
    answer = json.load(urllib.request.urlopen(env["XGR_RPC_URL"], json.dumps(call).encode()))
    sys.exit("refused" if "error" in answer else 0)
"""


def handing_over(project, allowed="clerk", **how):
    project.write("gate.json", GATE)
    project.write("backend.py", BACKEND)
    steps = [
        {"start": "gate", "payload": {"wait": 1}, "allow": {"Gate": {"rpc": [allowed]}}},
        {"backend": "gate", "at": "Gate", "by": "clerk", **how},
        {"expect": "gate", "steps": {"Gate": "valid"}},
    ]
    return project.write(
        "t.yaml", {"actors": ["owner", "clerk"], "bundles": {"gate": "gate.json"}, "steps": steps}
    )


def test_a_command_runs_only_with_consent_and_the_clock_waits_for_it(project, monkeypatch):
    monkeypatch.setenv("XGR_SUITE_PASSWORD", "pw")
    scenario = handing_over(project, run=[sys.executable, "backend.py", "1.5"])
    refused = project.cli("run", scenario, "--yes")
    assert (refused.returncode, "--allow-commands" in refused.stdout) == (2, True)
    assert not (project.folder / "ran").exists()
    assert project.cli("run", scenario, "--allow-commands").returncode == 0
    assert (project.folder / "ran").read_text() == "False"


@pytest.mark.parametrize(
    ("allowed", "delay", "timeout", "cause"),
    [
        ("owner", 0, "30s", "its wake-up was denied: the caller clerk"),
        ("owner", 0, "30s", "the command exited with 1: refused"),
        ("clerk", 60, "1s", "no wake-up came within 1s"),
    ],
)
def test_a_backend_that_does_not_wake_fails_the_case(project, allowed, delay, timeout, cause):
    scenario = handing_over(
        project, allowed, run=f"'{sys.executable}' backend.py {delay}", timeout=timeout
    )
    [case] = api.run(scenario, allow_commands=True).cases
    assert (case.status, cause in case.causes[0]) == ("failed", True)


def test_a_webhook_needs_its_host_allowed(project):
    def backend(request):
        told = json.loads(request.body)
        me = Account("me", bytes.fromhex(told["signerKey"][2:]))
        terms = {"from": me.address, "runner": told["owner"], "sessionId": told["sessionId"]}
        terms |= {"action": "wake", "stepId": told["stepId"], "expiry": int(time.time()) + 60}
        params = {
            "permit": sign_permit("ControlPermitV2", terms, told["chainId"], me.sign),
            "payload": {"go": True},
        }
        httpx.post(
            told["rpcUrl"],
            json={"id": 1, "method": "xgr_wakeUpProcess", "params": [params]},
            trust_env=False,
        )
        return 200, {}, b""

    with http_server(backend) as server:
        scenario = handing_over(project, webhook=server.url)
        assert (api.run(scenario).status, server.seen) == ("error", [])
        assert api.run(scenario, allow_hosts=["127.0.0.1"]).status == "passed"


def test_recorded_replies_replay_by_query_and_hold_no_credentials(project):
    def price(request):
        body = {
            "n": int(request.path.split("n=")[1][0]) * 2,
            "access_token": "tok-123456789",
            "echo": request.path,
        }
        return 200, {}, json.dumps(body).encode()

    def scenario(url, *numbers):
        call = {
            "name": "c",
            "urlTemplate": f"{url}/p?n=[n]&key=[__secret]",
            "extractMap": {"twice": {"type": "int64", "value": "resp.n"}},
        }
        rule = {
            "payload": {"n": {"type": "int64"}},
            "apiCalls": [call],
            "rules": ["[twice] == 2 * [n]"],
        }
        cases = [{"n": n} for n in numbers]
        return project.write(
            "t.yaml", one_step(rule, payload={"n": "$n", "__secret": "hush-hush"}, cases=cases)
        )

    with http_server(price) as server:
        recorded = project.cli(
            "run", scenario(server.url, 1, 2), "--allow-host", "127.0.0.1", "--record", "api.json"
        )
    assert (recorded.returncode, "Recorded 2 routes" in recorded.stderr) == (0, True)
    text = (project.folder / "api.json").read_text()
    assert "hush" not in text and "tok-" not in text
    replayed = api.run(scenario(server.url, 2, 1, 3), mocks=["api.json"]).cases
    assert [case.status for case in replayed] == ["passed", "passed", "error"]
    assert "not with this query or body" in replayed[2].error.message

"""`deploy`, `verify`, `rebind`, `session` and `gas`."""

import json
import subprocess
import threading

from support import exports
from support.node import GATE, proxy
from support.project import COMMAND, REPOSITORY, eventually
from xgr_suite.formats.documents import read_document


def test_deploy_then_operate_a_session(project, node):
    project.write("gate.json", GATE)
    where, by = ["--rpc-url", node.url], ["--by", "ops", "--rpc-url", node.url]
    assert project.cli("verify", "gate.json", "--owner", "ops", *where).returncode == 1
    deployed = project.cli("deploy", "gate.json", "--owner", "ops", *where)
    assert (
        project.read_json("deployments/local.json")["bundles"]["gate"]["orchestration"]
        in deployed.stdout.lower()
    )
    assert project.cli("verify", "gate.json", "--owner", "ops", *where).returncode == 0
    assert (
        "--payload @FILE"
        in project.cli("session", "start", "gate", "--payload", '{"__secret": "x"}', *by).stderr
    )
    for _ in range(2):
        assert (
            "Started session"
            in project.cli("session", "start", "gate", "--payload", '{"n": 3}', *by).stdout
        )
    denied = project.cli("session", "wake", "1", "Gate", "--owner", "ops", "--by", "eve", *where)
    assert (denied.returncode, "was denied" in denied.stderr) == (2, True)
    assert (
        project.cli("session", "wake", "1", "Gate", "--payload", '{"go": false}', *by).stdout
        == "Woke 1 process\n"
    )
    assert project.cli("session", "kill", "2", *by).stdout == "Aborted 1 process\n"
    assert [
        line.split()[2] for line in project.cli("session", "list", *by).stdout.splitlines()
    ] == ["done", "aborted"]
    assert "`[go]` is false with go = false" in project.cli("session", "show", "1", *by).stdout
    assert json.loads(project.cli("session", "show", "1", "--json", *by).stdout)["steps"][1][
        "input"
    ] == {"n": 3, "go": False}


def test_a_preloaded_bundle_starts_by_name_and_a_lost_wake_up_says_why(project, node):
    by = ["--by", "newcomer", "--rpc-url", node.url]
    assert "newcomer has no session 1" in project.cli("session", "wake", "1", "Gate", *by).stdout
    assert project.cli("session", "start", "gate", "--payload", '{"n": 3}', *by).returncode == 0
    lost = project.cli("session", "wake", "1", "Gaet", *by)
    assert (lost.returncode, "waiting at Gaet; Gate (1:2) is" in lost.stdout) == (1, True)


def test_a_folder_of_bare_bundles_is_deployed(project, node):
    project.write("bundles/gate.json", GATE)
    project.cli("deploy", "bundles", "--owner", "folder", "--rpc-url", node.url)
    assert list(project.read_json("deployments/local.json")["bundles"]) == ["gate"]


def test_a_deployment_that_is_killed_resumes_without_repeating_a_transaction(project, node):
    bundle, release = REPOSITORY / "bundles/expense_approval.json", threading.Event()

    def hang_after_two(method):
        if len(watched.sent("eth_sendRawTransaction")) >= 2:
            release.wait(60)

    with proxy(node, hang_after_two) as watched:
        arguments = ["deploy", bundle, "--owner", "resumer", "--rpc-url", watched.url]
        first = subprocess.Popen([*COMMAND, *arguments])
        eventually(lambda: len(watched.sent("eth_sendRawTransaction")) == 2, 60)
        first.kill()
        first.wait()
        release.set()
        assert project.cli(*arguments).returncode == 0
    assert len(watched.sent("eth_sendRawTransaction")) == 5  # four rules and the orchestration


def test_a_rebound_plan_names_the_deployment_and_needs_no_record(project, node):
    plan = exports.plan(exports.reads_box(7), testSetup={"contracts": [exports.box()]}, note="kept")
    project.write("p.json", exports.plans(plan | {"execution": {"ownerAlias": "binder"}}))
    where = ["--rpc-url", node.url]
    assert "deploy first" in project.cli("rebind", "p.json", "--out", "p.json", *where).stderr
    project.cli("deploy", "p.json", *where)
    assert "xgr-suite rebind" in project.cli("verify", "p.json", *where).stdout
    assert project.cli("rebind", "p.json", "--out", "p.json", *where).returncode == 0
    recorded, [bound] = (
        project.read_json("deployments/local.json")["bundles"]["flow"],
        project.read_json("p.json")["plans"],
    )
    assert (bound["runtime"]["orchestration"].lower(), bound["runtime"]["ostcHash"]) == (
        recorded["orchestration"],
        recorded["ostcHash"],
    )
    assert (bound["note"], exports.RULE_ADDRESS in json.dumps(bound)) == ("kept", False)
    (project.folder / "deployments/local.json").unlink()
    assert project.cli("verify", "p.json", *where).stdout == "MATCHES a plan\n"
    project.write("p.json", (project.folder / "p.json").read_text().replace("== 7", "== 8"))
    assert "the rule Rule is not on local" in project.cli("verify", "p.json", *where).stdout


def test_gas_estimates_are_close_to_what_a_run_bills(project):
    scenario = REPOSITORY / "scenarios/invoice_is_paid.yaml"
    rows = json.loads(project.cli("gas", scenario, "--json").stdout)["branches"]
    estimates = {row["step"]: row["total"] for row in rows if row["branch"] == "onValid"}
    for step in project.run(scenario)[0].sessions[0].steps:
        assert 0.9 < estimates[step.step_id] / step.gas < 1.1
    rule = read_document(REPOSITORY / "bundles/invoice_payment.json").data["bundles"][0]["items"][1]
    assert "1 XGR" in project.cli("gas", project.write("rule.json", rule), "--encrypted").stdout

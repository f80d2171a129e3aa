"""Runs through the REST API: results, consent, pause and stop."""

import json
import sys
import threading

from support.agents import chat_server, echo
from support.keys import store_key
from support.node import GATE, proxy, running_node
from support.project import eventually, one_step
from support.workbench import serving

SENDING = ("eth_sendRawTransaction", "xgr_validateDataTransfer")


def sheet(workbench, name, rows):
    lines = "".join(f"say {n},say {n},contains\n" for n in range(rows))
    return workbench.write(name, f"input,expected,evaluator\n{lines}")


def gate(workbench, name, *steps):
    workbench.write("gate.json", GATE)
    steps = [{"start": "gate"}, *steps]
    return workbench.write(
        name, {"actors": ["payer"], "bundles": {"gate": "gate.json"}, "steps": steps}
    )


def test_a_run_is_stored_analysed_compared_and_exported(workbench):
    rule = {"payload": {"n": {"type": "int64"}}, "rules": ["[n] > 1"]}
    files = []
    for number, status in ((2, "passed"), (1, "failed")):
        run = workbench.run(workbench.write("t.yaml", one_step(rule, payload={"n": number})))
        assert (run["state"], run["status"], run["counts"]) == ("done", status, {status: 1})
        files.append(run["result"])
    before, file = files
    assert "`[n] > 1` is false" in run["outcomes"][0]["cause"]
    assert [stored["file"] for stored in workbench.get("/results")[:2]] == [file, before]
    assert workbench.get("/results/bundle", file=file)["cases"][0]["status"] == "failed"
    assert workbench.get("/results/analysis", file=file)["findings"]
    assert workbench.get("/results/coverage", file=file)["processes"]
    compared = workbench.get("/results/comparison", file=file, baseline=before)
    assert compared["candidates"][0]["counts"] == {"regressed": 1}
    for name, sign in {
        "report.pdf": b"%PDF",
        "junit.xml": b"<failure",
        "snapshot.xlsx": b"PK",
    }.items():
        assert (
            sign
            in workbench.http.get("/results/export", params={"file": file, "name": name}).content
        )


def test_a_run_that_cannot_begin_says_why(workbench):
    run = workbench.run(sheet(workbench, "nobody.csv", 1), agent="exampel")
    assert (run["state"], run["isStored"]) == ("broken", False)
    assert run["error"]["remedy"].startswith("Did you mean 'example'?")


def test_an_agent_is_invoked_and_its_profile_edited_among_comments(workbench):
    settings = '# Ours.\n[agents.bot]\nkind = "openai"  # local\nurl = "http://me:hunter2@127.0.0.1:9"\ntimeout_seconds = 5\n'
    workbench.write("xgr-suite.toml", settings)
    [form] = [one["form"] for one in workbench.get("/agents") if one["name"] == "bot"]
    assert "hunter2" not in json.dumps(form)
    workbench.put("/agents/bot", **form | {"model": "m"})
    assert workbench.text("xgr-suite.toml") == settings + 'model = "m"\n'
    pasted = workbench.http.put("/agents/bot", json=form | {"keyEnv": "sk-hunter2"})
    assert (pasted.status_code, "hunter2" in pasted.text) == (422, False)
    workbench.http.delete("/agents/bot")
    assert [one["name"] for one in workbench.get("/agents")] == ["example"]
    turns = workbench.post("/agents/example/invoke", messages=["Approve it", "no"])
    assert [turn["reply"] for turn in turns] == ["Shall I approve it?", "Nothing was done."]


def test_a_command_runs_only_once_it_is_agreed_to(workbench):
    command = [sys.executable, "-c", "open('ran', 'w'); exit(1)"]
    step = {"backend": "gate", "at": "Gate", "run": command}
    test = gate(workbench, "backend.yaml", step)
    for agrees in (False, True):
        run = workbench.run(test)
        assert "open(" in run["question"]["lines"][0]
        assert not (workbench.folder / "ran").exists()
        assert workbench.answer(run, agrees)["state"] == ("done" if agrees else "stopped")
    assert (workbench.folder / "ran").exists()


def test_much_traffic_is_asked_about_and_a_pause_repeats_no_request(workbench):
    may_answer = threading.Semaphore(2)
    with chat_server(lambda messages: may_answer.acquire() and echo(messages)) as agent:
        workbench.write("xgr-suite.toml", "[sheets]\nconfirm_above = 9\n")
        workbench.put("/agents/slow", kind="openai", url=agent.url)
        run = workbench.run(sheet(workbench, "long.csv", 10), agent="slow", concurrency=1)
        assert (run["question"]["title"], agent.seen) == ("Send up to 10 requests?", [])
        workbench.post(f"/runs/{run['id']}/answer", agrees=True)
        eventually(lambda: len(agent.seen) == 3)
        live = workbench.get("/results/case", file=run["result"], test="long.csv", number=2)
        assert live["conversation"]["attempts"][0]["turns"][0]["reply"] == "say 1"
        assert "under way" in workbench.http.post("/runs", json={"paths": ["."]}).text
        workbench.post(f"/runs/{run['id']}/pause")
        may_answer.release(100)
        paused = workbench.until(run)
        assert (paused["state"], paused["counts"]) == ("paused", {"passed": len(agent.seen)})
        assert workbench.until(workbench.post(f"/runs/{run['id']}/resume"))["counts"] == {
            "passed": 10
        }
        assert len(agent.seen) == 10


def test_stopping_a_run_or_the_workbench_does_not_wait_for_the_agent(project):
    over = threading.Event()

    def hangs_at_the_second(messages):
        return echo(messages) if echo(messages) == "say 0" or over.wait(60) else None

    with chat_server(hangs_at_the_second) as agent:
        with serving(project.folder) as workbench:
            workbench.put("/agents/stuck", kind="openai", url=agent.url)
            request = {
                "paths": [str(sheet(project, "t.csv", 3))],
                "agent": "stuck",
                "concurrency": 1,
            }
            first = workbench.post("/runs", **request)
            eventually(lambda: len(agent.seen) == 2)
            stopped = workbench.until(workbench.post(f"/runs/{first['id']}/stop"))
            assert (stopped["state"], stopped["counts"]) == ("stopped", {"passed": 1})
            second = workbench.post("/runs", **request)
            eventually(lambda: len(agent.seen) == 4)
        over.set()
    for run in (first, second):
        stored = project.read_json(run["result"])
        assert (stored["interrupted"], len(stored["cases"])) == (True, 1)


def test_nothing_is_sent_to_a_foreign_chain_until_its_bill_is_agreed_to(workbench, tmp_path):
    test = gate(workbench, "far.yaml", {"expect": "gate", "final": "Gate"})
    signer = {"alias": "payer", "network": "staging"}
    with running_node(tmp_path, "--chain-id", 777) as node, proxy(node, as_xgr=True) as far:
        workbench.write("xgr-suite.toml", f'[networks.staging]\nrpc_url = "{far.url}"\n')
        payer = store_key(workbench, "signers/staging/payer.json")
        node.call("anvil_setBalance", payer, hex(10**19))
        assert "is locked" in workbench.run(test, network="staging")["error"]["message"]
        workbench.post("/signers/unlock", **signer, password="pw")
        try:
            run = workbench.run(test, network="staging")
            assert any(line.startswith("Cost: about") for line in run["question"]["lines"])
            assert workbench.answer(run, False)["state"] == "stopped"
            run = workbench.run(test, network="staging")
            assert not any(map(far.sent, SENDING))
            workbench.post(f"/runs/{run['id']}/answer", agrees=True)
            lit = {"Arm": ["done"], "Gate": ["waiting"]}
            eventually(
                lambda: (
                    [s["visits"] for s in workbench.get(f"/runs/{run['id']}")["sessions"]] == [lit]
                ),
                60,
            )
            run = workbench.until(workbench.post(f"/runs/{run['id']}/stop"), "asking")
            assert run["question"]["title"].startswith("Kill 1 session left alive")
            assert node.call("xgr_sessionAlive", payer, "1")
            assert workbench.answer(run, True)["state"] == "stopped"
            assert not node.call("xgr_sessionAlive", payer, "1")
        finally:
            workbench.post("/signers/lock", **signer)

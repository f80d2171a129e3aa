"""What release 0.1.0 wrote opens whole, and is still known for an output of its kind."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from support.agents import as_json, chat_server, command, ruling, run
from support.servers import http_server
from xgr_suite import api
from xgr_suite.chain.deployment_records import DeploymentRecords
from xgr_suite.results.store import journalled_cases

STORED = Path(__file__).with_name("v1")
CAPTAIN = "0x8b6eb9e74fb7cf9a106d834e2d31763ccbe86a0e"
VERDICTS = {
    "results/chain.json": ["passed", "passed", "failed", "passed"],
    "results/agent.json": ["passed", "passed", "failed", "skipped"],
    "results/sheet.json": ["passed", "failed"],
    "results/judged.json": ["passed", "failed"],
    "results/captured.json": ["pending", "pending"],
    "results/shard-1.json": ["passed"],
    "results/shard-2.json": ["failed"],
    "results/zipped.json.gz": ["passed", "failed"],
    "results/interrupted.json": ["passed", "failed", "passed"],
    "suites/chat.baseline.json": ["passed"],
}

each_bundle = pytest.mark.parametrize("name", VERDICTS)


@pytest.fixture(autouse=True)
def stored_project(project, monkeypatch):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)
    monkeypatch.setenv("XGR_SUITE_PASSWORD", "test-password")


def read_json(name):
    data = Path(name).read_bytes()
    return json.loads(gzip.decompress(data) if str(name).endswith(".gz") else data)


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), encoding="utf-8")


def output_of(*arguments, code=0, stdin=""):
    done = command(*arguments, stdin=stdin)
    assert done.code == code, done.output
    return done.output


def statuses(name):
    return [case.status for case in api.read_result(Path(name)).cases]


def as_data(model):
    return json.loads(model.model_dump_json())


def lost(stored, now, place=""):
    """The places at which `now` lacks a stored value or has another. It may have new keys."""
    if isinstance(stored, dict) and isinstance(now, dict):
        pairs = [(key, value, now.get(key, ...)) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        pairs = [(n, value, now[n]) for n, value in enumerate(stored)]
    else:
        is_same = stored == now and isinstance(stored, bool) == isinstance(now, bool)
        return [] if is_same else [place]
    return [found for key, old, new in pairs for found in lost(old, new, f"{place}/{key}")]


def test_a_dropped_or_changed_value_counts_as_lost_and_a_new_key_does_not():
    stored = {"null": None, "flag": True, "short": [1, 2], "deep": [{"same": 1, "other": "2"}]}
    now = {"flag": 1, "short": [1], "deep": [{"same": 1, "other": 2, "new": 3}]}
    assert lost(stored, now) == ["/null", "/flag", "/short", "/deep/0/other"]


@each_bundle
def test_a_bundle_keeps_every_value_when_read_and_written_back(name):
    assert lost(read_json(name), as_data(api.read_result(Path(name)))) == []


@each_bundle
def test_the_views_take_a_bundle(name):
    analysis = json.loads(output_of("analyze", name, "--json"))
    assert [case["status"] for case in analysis["cases"]] == VERDICTS[name]

    output_of("compare", name, shutil.copy(name, f"copy-{Path(name).name}"), "--strict")

    output_of("report", name, "--junit", "r.xml", "--html", "r.html", "--markdown", "r.md")
    for report in ("r.xml", "r.html", "r.md"):
        assert read_json(name)["cases"][0]["title"] in Path(report).read_text(encoding="utf-8")


@each_bundle
def test_recheck_reaches_the_stored_verdicts_with_no_judge(name):
    done = run(name, verb="recheck")
    for case, stored in zip(done.cases, VERDICTS[name], strict=True):
        # That release did not record the values of variables, which the rental's rules use.
        has_variables = any(session["name"] == "rental" for session in case["sessions"])
        assert case["status"] == ("pending" if has_variables else stored), done.output
        assert ("may have changed" in json.dumps(case["checks"])) == has_variables


def test_recheck_judges_stored_evidence_by_an_edited_test():
    edit("scenarios/share.yaml", "{each: $each}", "{each: 24}")
    assert run("results/zipped.json.gz", verb="recheck").statuses == ["failed", "passed"]


def test_a_captured_run_is_judged_later():
    def judge(messages):
        if "The agent names a price" in str(messages) or "apologises" in str(messages):
            return ruling(messages, verdict="fail" if "dusk" in str(messages) else "pass")
        return ruling(messages, score=90)

    with chat_server(judge) as server:
        done = run("results/captured.json", *server.as_judge, verb="recheck")
    assert done.statuses == ["passed", "failed"], done.output


def test_shards_merge_with_every_value_of_their_cases():
    shards = ["results/shard-1.json", "results/shard-2.json"]
    done = run(*shards, verb="merge")
    assert done.code == 1, done.output
    cases = [case for shard in shards for case in read_json(shard)["cases"]]
    assert lost(cases, done.cases) == []
    assert lost(read_json(shards[0])["graphs"], done.bundle["graphs"]) == []


def test_a_journal_gives_back_every_value_of_its_cases():
    journal = Path("results/killed.json.journal")
    graphs, *lines = map(json.loads, journal.read_bytes().splitlines())
    cases = list(journalled_cases(journal))
    assert lost([line["case"] for line in lines], [as_data(case) for case in cases]) == []
    assert lost(graphs["graphs"], {key: as_data(g) for key, g in cases[0].graphs.items()}) == []


@pytest.mark.parametrize("out", ["results/killed.json", "results/interrupted.json"])
def test_a_run_that_was_cut_off_is_resumed(out):
    edit("suites/questions.csv", "12 €", "15 €")  # this row had passed before the run ended
    output_of(
        "run", "scenarios/share.yaml", "suites/questions.csv", "--out", out, "--resume", code=1
    )
    assert statuses(out) == ["passed", "failed", "failed", "failed"]
    assert not api.read_result(Path(out)).interrupted
    assert not Path(f"{out}.journal").exists()


@pytest.mark.parametrize(
    ("name", "tests"),
    [
        ("results/chain.json", "scenarios/rental.yaml scenarios/share.yaml scenarios/talk.yaml"),
        ("results/agent.json", "suites/desk.yaml"),
        ("results/sheet.json", "suites/questions.csv"),
        ("suites/chat.baseline.json", "suites/chat.yaml"),
    ],
)
def test_a_new_run_is_no_regression_from_the_stored_one(name, tests):
    done = run(*tests.split())
    assert done.statuses == VERDICTS[name], done.output
    [candidate] = json.loads(output_of("compare", name, "out.json", "--json"))["candidates"]
    assert candidate["counts"].keys() <= {"unchanged", "changed"}


@pytest.mark.parametrize(
    ("tests", "verdicts"),
    [
        ("suites/questions.xlsx", ["passed", "failed"]),
        ("exports/sheet.csv", ["passed", "failed"]),
        ("exports/sheet.xlsx", ["passed", "failed"]),
        ("suites/drafts.yaml", ["skipped", "skipped"]),
        ("covering converted/plan.yaml exports/plan.json exports/rebound.json", ["passed"] * 5),
    ],
)
def test_stored_tests_run(tests, verdicts):
    done = run(*tests.split())
    assert done.statuses == verdicts, done.output


def test_the_recording_replays():
    [case] = api.run("scenarios/tide.yaml").cases
    assert (case.status, case.sessions[0].steps[0].api_saves) == ("passed", {"depth": 140})


def test_the_saved_fault_still_fails_with_no_other_file():
    shutil.rmtree("bundles")
    [case] = api.run("found/hard-error-split.yaml").cases
    assert case.status == "failed"
    assert "division by zero" in api.explain(case)


def test_the_signer_unlocks():
    edit("converted/plan.yaml", "bundles:", "actors: [captain]\nbundles:")
    [case] = api.run("converted/plan.yaml").cases
    assert (case.status, case.sessions[0].owner) == ("passed", CAPTAIN)


def test_the_agent_key_unlocks():
    with chat_server(lambda _: "12 €") as server:
        edit("xgr-suite.toml", "https://agent.example/v1", server.url)
        done = run("suites/questions.csv", "--agent", "hosted")
    assert done.statuses == ["passed", "failed"], done.output
    assert server.seen[0].headers["Authorization"] == "Bearer test-key-of-the-hosted-agent"


def test_the_sidecar_converts_back_to_its_export():
    output_of("plan", "convert", "converted/plan.yaml", "--out", "back.json")
    export, back = read_json("exports/plan.json"), read_json("back.json")
    for source in (export["plans"][0]["source"], back["plans"][0]["source"]):
        source["rawBundleJson"] = json.loads(source["rawBundleJson"])
    assert lost(export, back) == []


def test_the_deployment_record_keeps_every_value():
    stored = read_json("deployments/local.json")
    DeploymentRecords.load(
        Path("deployments"), "local", stored["chainId"], stored["genesis"]
    ).save()
    assert lost(stored, read_json("deployments/local.json")) == []


def test_a_deployment_to_a_new_node_replaces_the_record():
    with api.Devnet() as devnet:
        output_of("deploy", "bundles/share.json", "--rpc-url", devnet.url)
    assert list(read_json("deployments/local.json")["bundles"]) == ["share"]


@pytest.mark.parametrize(
    ("name", "model"),
    [("results/exploration.json", api.Exploration), ("results/mutation.json", api.Mutation)],
)
def test_a_report_keeps_every_value(name, model):
    report = model.model_validate_json(Path(name).read_bytes())
    assert lost(read_json(name), as_data(report)) == []


def test_the_settings_are_read():
    settings = api.load_settings()
    assert (settings.devnet.max_processes, settings.solidity.optimizer_runs) == (500, 100)
    assert (settings.networks["staging"].chain_id, settings.rpcs) == (1887, {"harbour": "local"})


def test_the_ibm_export_is_imported():
    output_of("agent", "ibm", "import", "exports/ibm", "--out", "imported.yaml")
    done = run("imported.yaml", "--agent", "desk")
    assert {case["id"]: case["status"] for case in done.cases} == {
        "price": "passed",
        "hours": "failed",
    }


def test_the_playground_adds_to_its_baseline():
    [stored] = read_json("suites/chat.baseline.json")["cases"]
    typed = "When do you close?\n/good\n/save Hours\n\n"
    output_of("agent", "chat", "suites/chat.yaml", stdin=typed)
    first, _ = read_json("suites/chat.baseline.json")["cases"]
    assert lost(stored, first) == []


def test_a_new_recording_goes_to_the_stored_one(monkeypatch):
    edit("scenarios/tide.yaml", "mockFiles: [../recordings/tide.json]\n", "")
    with http_server(lambda _: as_json({"depth": 140, "rising": True})) as server:
        monkeypatch.setenv("XGR_SUITE_VAR_tides", server.url)
        recording = ("--allow-host", "127.0.0.1", "--record", "recordings/tide.json")
        output_of("run", "scenarios/tide.yaml", *recording)
    assert "rising" in Path("recordings/tide.json").read_text()


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("run suites/chat.yaml --out results/chain.json", 0),
        ("run suites/chat.yaml --out results/zipped.json.gz", 0),
        ("report results/sheet.json --junit reports/junit.xml", 0),
        ("report results/sheet.json --markdown reports/report.md", 0),
        ("report results/sheet.json --html reports/report.html", 0),
        ("report results/sheet.json --pdf reports/report.pdf", 0),
        ("agent export results/judged.json --snapshot exports/snapshot.csv", 0),
        ("agent export results/judged.json --snapshot exports/snapshot.xlsx", 0),
        ("agent export results/judged.json --responses exports/responses.csv", 0),
        ("agent export results/judged.json --responses exports/responses.xlsx", 0),
        (
            "agent export results/interrupted.json --suite suites/questions.csv --sheet exports/sheet.csv",
            0,
        ),
        (
            "agent export results/interrupted.json --suite suites/questions.csv --sheet exports/sheet.xlsx",
            0,
        ),
        ("agent langfuse dataset suites/judged.yaml --force --out exports/langfuse.jsonl", 0),
        ("explore bundles/share.json --runs 1 --out results/exploration.json", 0),
        ("mutate converted/plan.yaml --out results/mutation.json", 1),
    ],
)
def test_an_output_replaces_the_stored_one_of_its_kind(line, code):
    output_of(*line.split(), code=code)
    name = line.split()[-1]
    assert Path(name).read_bytes() != (STORED / name).read_bytes()


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (
            "ibm export suites/questions.csv --agent desk --out exports/ibm",
            "exports/ibm/price.json",
        ),
        ("generate stubs generated/stubs.yaml --tools tools.json", "generated/stubs.yaml"),
        ("generate campaign generated/campaign.yaml", "generated/campaign.yaml"),
    ],
)
def test_force_replaces_a_generated_file_that_was_edited(line, name):
    edited = (STORED / name).read_bytes() + b"\n\n"
    Path(name).write_bytes(edited)
    output_of("agent", *line.split(), "--force")
    assert Path(name).read_bytes() != edited

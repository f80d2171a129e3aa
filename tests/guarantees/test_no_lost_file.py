"""An output replaces only an earlier output of its kind, whichever option of a command names it."""

import inspect
import io
import json
import os
import shutil
import stat
import subprocess
import threading
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import pytest
from typer.main import get_command

from support.agents import as_json, chat_server, command, run
from support.node import running_node
from support.project import COMMAND, REPOSITORY, one_step
from support.servers import http_server
from xgr_suite.cli import app
from xgr_suite.errors import XgrSuiteError

PROJECT = REPOSITORY / "tests/stored/v1"
OUTPUTS = {
    "result": ["results/chain.json", "results/zipped.json.gz"],
    "exploration": ["results/exploration.json"],
    "mutation": ["results/mutation.json"],
    "junit": ["reports/junit.xml"],
    "html": ["reports/report.html"],
    "markdown": ["reports/report.md"],
    "pdf": ["reports/report.pdf"],
    "snapshot": ["exports/snapshot.csv", "exports/snapshot.xlsx"],
    "responses": ["exports/responses.csv"],
    "outcomes": ["exports/sheet.csv", "exports/sheet.xlsx"],
    "recording": ["recordings/tide.json"],
    "rebound": ["exports/rebound.json"],
}
WITH_FORCE = {
    "scenario": ["scenarios/rental.yaml"],
    "sheet": ["suites/questions.csv", "suites/questions.xlsx"],
    "rebound": ["exports/plan.json"],
    "stubs": ["generated/stubs.yaml"],
    "campaign": ["generated/campaign.yaml"],
    "dataset": ["exports/langfuse.jsonl"],
    "text": ["README.md"],
}
NEVER = [
    *("signers/captain.json", "signers/agents/hosted.secret", "xgr-suite.toml", "desk.py"),
    *("bundles/rental.json", "suites/desk.yaml", "deployments/local.json", "Own.sol"),
    *("results/killed.json.journal", "converted/xgr/plan.json", "mocks.json", "password"),
]
# Each command that takes a path, with arguments that get it as far as writing.
RESULT, SHARE, SHEET = "results/sheet.json", "scenarios/share.yaml", "s.csv"
CALLS = {
    "run": ["scenarios/tide.yaml", "--allow-host", "127.0.0.1"],
    "recheck": [RESULT],
    "merge": ["results/shard-1.json", "results/shard-2.json"],
    "report": [RESULT],
    "explore": [SHARE, "--runs", "1"],
    "mutate": [SHARE],
    "rebind": ["plan.json", "--rpc-url", "NODE"],
    "plan create": ["bundles/share.json"],
    "plan merge": ["plan.json"],
    "plan split": ["plan.json"],
    "plan extract": ["plan.json"],
    "plan convert": ["plan.json"],
    "agent export": [RESULT],
    "agent merge": [SHEET],
    "agent clean": [SHEET, "--apply", "all"],
    "agent inspect": ["--agent", "desk", "--judge-url", "MODEL", "--judge-model", "m"],
    "agent generate rows": ["--about", "boats", "--scaffold"],
    "agent generate resilience": [SHEET, "1"],
    "agent generate stubs": ["--tools", "tools.json"],
    "agent generate campaign": [],
    "agent generate matrix": ["planned.yaml"],
    "agent ibm export": [SHEET, "--agent", "desk"],
    "agent ibm import": ["exports/ibm"],
    "agent langfuse dataset": [SHEET],
    "init": [],
}
# These have no option that names an output. What they edit or store is tested with each.
READERS = {
    *("validate", "analyze", "compare", "coverage", "gas", "node", "deploy", "verify", "ui"),
    *(
        "plan summary",
        "plan list",
        "plan propose",
        "agent chat",
        "agent enable",
        "session",
        "signer",
    ),
    *("agent list", "agent key", "agent discover", "agent calibrate", "agent langfuse send"),
}
ROOT = get_command(app)


def commands(group=ROOT, words=()):
    for name in group.list_commands(None):
        found = group.get_command(None, name)
        if hasattr(found, "list_commands"):
            yield from commands(found, (*words, name))
        else:
            yield " ".join([*words, name]), found


def paths_taken(found):
    hints = inspect.signature(found.callback).parameters
    return [p for p in found.params if "pathlib.Path" in str(hints[p.name].annotation)]


def invoke(*arguments):
    with (
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        suppress(SystemExit, XgrSuiteError),
    ):
        ROOT.main(list(map(str, arguments)))


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_every_command_that_takes_a_path_is_listed():
    taking = {name for name, found in commands() if paths_taken(found)}
    assert {name for name in taking - READERS if name.split()[0] not in READERS} == CALLS.keys()


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    rewrite = json.dumps({"instructions": "Be brief.", "changes": []})
    with (
        running_node(tmp_path_factory.mktemp("node")) as node,
        chat_server(lambda _: rewrite) as model,
        http_server(lambda _: as_json({"metres": 2})) as api,
    ):
        yield {"NODE": node.url, "MODEL": model.url, "API": api.url}


@pytest.mark.parametrize("name", CALLS)
def test_no_output_option_destroys_a_file_of_another_kind(project, services, name):
    shutil.copytree(PROJECT, project.folder, dirs_exist_ok=True)
    shutil.copy("exports/plan.json", "plan.json")
    project.write(SHEET, "input,expected\nWhat does a boat cost\xa0?,price\n")
    project.write("planned.yaml", "campaign: generated/campaign.yaml\nconversations: []\n")
    project.write("mocks.json", {"routes": [{"path": "/a", "responses": [{"body": 1}]}]})
    project.write("Own.sol", "contract Own {}")
    project.write("password", "test-password")
    call = {
        "name": "a",
        "urlTemplate": services["API"],
        "extractMap": {"m": {"value": "resp.metres"}},
    }
    project.write("scenarios/tide.yaml", one_step({"apiCalls": [call | {"method": "GET"}]}))
    if name == "rebind":
        assert command("deploy", "plan.json", "--rpc-url", services["NODE"]).code == 0
    found = dict(commands())[name]
    arguments = [*name.split(), *(services.get(word, word) for word in CALLS[name])]
    forces = [[], *[["--force"]] * any("--force" in p.opts for p in found.params)]
    before = contents()

    def changed_by(*words):
        invoke(*arguments, *words)
        after = contents()
        for path in after.keys() - before.keys():
            Path(path).unlink()
        for path in (path for path in before if after.get(path) != before[path]):
            Path(path).write_bytes(before[path])
        return after

    def flag(parameter):
        return [word for word in parameter.opts[:1] if word.startswith("-")]

    def is_output(parameter):
        for fresh in ("new.json", "new.yaml", "new.csv"):
            made = changed_by(*flag(parameter), fresh)
            shutil.rmtree(fresh, ignore_errors=True)
            if any(path.startswith(fresh) for path in made):
                return True
            if parameter.name in ("signers", "password_file", "mocks", "paths"):
                break  # each try of these would run the whole command
        return False

    outputs = list(filter(is_output, paths_taken(found)))
    assert outputs
    for parameter, force in ((p, force) for p in outputs for force in forces):
        allowed = [*OUTPUTS.items(), *WITH_FORCE.items()] if force else OUTPUTS.items()
        may_go = {path: kind for kind, paths in allowed for path in paths}
        if name == "rebind":
            may_go["exports/plan.json"] = "rebound"  # the plan that it reads is a copy of this
        gone = set()
        for victim in (
            *NEVER,
            *(p for ps in (*OUTPUTS.values(), *WITH_FORCE.values()) for p in ps),
        ):
            after = changed_by(*flag(parameter), victim, *force)
            for path in (path for path in before if after.get(path) != before[path]):
                lines = iter(after[path].splitlines())
                is_added_to = all(
                    any(new.startswith(old.rstrip(b",")) for new in lines)
                    for old in before[path].splitlines()
                )
                if not is_added_to:
                    assert path == victim and path in may_go, (parameter.name, victim, path)
                    gone.add(may_go[path])
        assert len(gone) <= 1, (parameter.name, gone)


@pytest.fixture
def sheet(project):
    return (
        project.write("s.csv", "input,expected\nIs there a limit?,expense_policy"),
        "--agent",
        "example",
    )


def test_a_link_is_followed_and_the_mode_kept(project, sheet):
    command("run", *sheet, "--markdown", "real.md")
    Path("real.md").write_text("# xgr-suite: failed\n")
    Path("real.md").chmod(0o640)
    Path("link.md").symlink_to("real.md")
    assert command("run", *sheet, "--markdown", "link.md").code == 0
    assert Path("link.md").is_symlink() and stat.S_IMODE(Path("real.md").stat().st_mode) == 0o640
    assert Path("real.md").read_text().startswith("# xgr-suite: passed")


def test_a_read_only_output_and_a_foreign_journal_stay(project, sheet):
    run(*sheet)
    Path("out.json").chmod(0o444)
    assert "read-only" in run(*sheet).output
    project.write("r.json.journal", "my diary")
    assert command("run", *sheet, "--out", "r.json").code == 2
    assert Path("r.json.journal").read_text() == "my diary"


def test_a_pipe_gets_the_bundle_while_reports_are_made_from_it(project, sheet):
    os.mkfifo("pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_bytes()), daemon=True)
    reader.start()
    assert command("run", *sheet, "--out", "pipe", "--junit", "r.xml").code == 0
    reader.join(20)
    assert json.loads(got[0])["status"] == "passed"
    assert Path("pipe").is_fifo() and 'tests="1"' in Path("r.xml").read_text()


def test_a_job_summary_is_added_to_and_an_empty_file_is_taken(project, sheet, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.write("summary", "Built.\n")))
    Path("empty.xml").touch()
    assert command("run", *sheet, "--markdown", "summary", "--junit", "empty.xml").code == 0
    assert Path("summary").read_text().startswith("Built.\n# xgr-suite: passed")
    assert Path("empty.xml").stat().st_size


def test_of_two_new_signers_of_one_name_one_fails(project):
    environment = os.environ | {"XGR_SUITE_PASSWORD": "pw"}
    both = [
        subprocess.Popen([*COMMAND, "signer", "new", "k"], env=environment, stdout=-1, stderr=-1)
        for _ in range(2)
    ]
    said = {process.communicate()[0].decode().lower(): process.returncode for process in both}
    [winner] = [text for text, code in said.items() if code == 0]
    assert sorted(said.values()) == [0, 2]
    assert project.read_json("signers/k.json")["address"].lower() in winner


def test_a_recording_is_added_to_and_keeps_a_good_reply_through_an_outage(project):
    status = [200]
    with http_server(lambda request: as_json({"v": request.path}, status[0])) as api:
        for coin in ("USDC", "DAI"):
            call = {"name": "a", "method": "GET", "urlTemplate": f"{api.url}/p?token={coin}"}
            rule = {"apiCalls": [call | {"extractMap": {"v": {"value": "resp.v"}}}]}
            steps = {"A": {"api": {"v": f"/p?token={coin}"}}}
            project.write(f"{coin}.yaml", one_step(rule, {"expect": "b", "steps": steps}))
        record = ("--allow-host", "127.0.0.1", "--record", "rec.json")
        assert command("run", "USDC.yaml", *record).code == 0
        assert "not with this query" in command("run", "DAI.yaml", "--mocks", "rec.json").output
        assert command("run", "DAI.yaml", *record).code == 0
        status[0] = 503
        assert "kept the earlier replies of 1 route" in command("run", "DAI.yaml", *record).output
    assert run("USDC.yaml", "DAI.yaml", "--mocks", "rec.json").statuses == ["passed", "passed"]


def test_an_exported_sheet_that_was_edited_is_replaced_only_with_force(project, sheet):
    run(*sheet)
    export = ("agent", "export", "out.json", "--sheet", "next.csv")
    assert [command(*export).code for _ in range(2)] == [0, 0]
    edited = Path("next.csv").read_text().replace("Is there a limit?", "A new question")
    Path("next.csv").write_text(edited)
    assert (command(*export).code, Path("next.csv").read_text()) == (2, edited)
    assert command(*export, "--force").code == 0

"""Who may use the workbench, and which files it touches."""

import base64
import json
from pathlib import Path

import httpx
import pytest

from support.keys import store_key
from support.project import one_step
from support.workbench import serving

PRIVATE = "not-for-the-workbench"


@pytest.fixture(scope="module")
def outside(workbench):
    """A folder beside the project, which `door` and `window.yaml` lead to."""
    (folder := workbench.folder.parent / "outside").mkdir()
    (folder / "t.yaml").write_text(json.dumps(one_step({}, title=PRIVATE)))
    (folder / "rows.csv").write_text(f"input,expected\n{PRIVATE},x\n")
    (folder / "C.sol").write_text(PRIVATE)
    (workbench.folder / "door").symlink_to(folder)
    (workbench.folder / "window.yaml").symlink_to(folder / "t.yaml")
    (workbench.folder / "loop.yaml").symlink_to("loop.yaml")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    yield folder
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_everything_but_scripts_and_styles_needs_the_token(workbench):
    with httpx.Client(base_url=workbench.url, trust_env=False, verify=False) as anyone:
        described = anyone.get("/openapi.json", params={"token": workbench.token}).json()
        routes = [(verb, path) for path, verbs in described["paths"].items() for verb in verbs]
        assert {("get", "/api/health"), ("post", "/api/agents/{name}/invoke")} < set(routes)
        others = ["/", "/openapi.json", "/api/sheet", "/assets%2F..%2Fapi/health"]
        for verb, path in [*routes, *(("get", path) for path in others)]:
            assert anyone.request(verb, path).status_code in (401, 404), path
        assert anyone.get("/api/health", params={"token": "é" + workbench.token}).status_code == 401
        assert anyone.get("/assets/%2E%2E/guard.py").status_code == 404
        assert "set-cookie" not in (entry := anyone.get(workbench.link)).headers
        assert entry.status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(workbench, headers):
    assert workbench.http.get("/health", headers={"Origin": workbench.url}).status_code == 200
    for path in ("/health", f"{workbench.url}/assets/main.js"):
        assert workbench.http.get(path, headers=headers).status_code == 403


@pytest.mark.parametrize("path", ["../outside/t.yaml", "{}/t.yaml", "door/t.yaml", "window.yaml"])
def test_no_route_follows_a_path_out_of_the_project(workbench, outside, path):
    path, http = path.format(outside), workbench.http
    answers = [
        *(http.get(r, params={"path": path}) for r in ("/file", "/sheet", "/sheet/outcomes", "/signers")),
        *(http.get(r, params={"file": path}) for r in ("/results/bundle", "/explorations/findings")),
        *(http.post(r, json={"paths": [path]}) for r in ("/runs", "/validate", "/explorations")),
        *(http.post(r, json={"path": path}) for r in ("/copies", "/scenarios", "/conversions", "/playground", "/hand/open")),
        http.post("/draft/inspect", json={"path": path, "text": ""}),
        http.put("/file", json={"path": path.replace("t.yaml", "new.yaml"), "text": "", "version": ""}),
        http.delete("/file", params={"path": path}),
    ]  # fmt: skip
    assert {(a.request.url.path, a.text) for a in answers if a.status_code != 403} == set()
    assert PRIVATE not in json.dumps(workbench.get("/project"))


def test_a_test_cannot_lead_the_workbench_out_either(workbench, outside):
    workbench.write("contracts/Near.sol", 'import "../door/C.sol"; contract Near {}')
    tests = {
        "rows.yaml": {"agent": "example", "conversations": "../door/rows.csv"},
        "table.yaml": one_step({}, cases="../../outside/rows.csv"),
        "source.yaml": one_step({}, contracts={"c": str(outside / "C.sol")}),
        "import.yaml": one_step({}, contracts={"c": "../contracts/Near.sol"}),
    }
    for name, test in tests.items():
        workbench.write(f"leading/{name}", test)
    run = workbench.run("leading")
    assert ["outside the project" in case["cause"] for case in run["outcomes"]] == [True] * 4
    assert PRIVATE not in json.dumps(workbench.post("/validate", paths=["leading"]))
    assert workbench.http.get("/sheet", params={"path": "leading/rows.yaml"}).status_code == 403


def test_keys_hidden_files_and_programs_are_not_handed_out(workbench):
    store_key(workbench, "signers/owner.json")
    for name in (".env", ".git/config.json", "bot.py"):
        workbench.write(name, PRIVATE)
    for path in ("signers/owner.json", ".env", ".git/config.json", "bot.py", "a\0b.py"):
        assert workbench.http.get("/file", params={"path": path}).status_code == 403


def test_an_import_lands_in_the_project_and_replaces_nothing(workbench):
    content = base64.b64encode(b"input,expected\nHi,help\n").decode()
    paths = [workbench.post("/import", name="../../up.csv", content=content)["path"] for _ in "12"]
    assert paths == ["scenarios/up.csv", "scenarios/up-2.csv"]
    junk = {"name": "notes.json", "content": base64.b64encode(b"[1]").decode()}
    assert "no file of ours" in workbench.http.post("/import", json=junk).json()["message"]


def test_a_file_that_changed_on_disk_is_not_overwritten(workbench):
    workbench.write("moved.yaml", "title: mine\n")
    workbench.write("moved.csv", "input,expected\nHi,a\n")
    opened = {
        "/file": workbench.get("/file", path="moved.yaml"),
        "/sheet": workbench.get("/sheet", path="moved.csv"),
    }
    for route, stale in opened.items():
        workbench.write(stale["path"], theirs := "input,expected\nHi,b\n")
        assert workbench.http.put(route, json=stale).status_code == 409
        assert workbench.http.put(route, json=stale | {"version": ""}).status_code == 409
        assert workbench.text(stale["path"]) == theirs


def test_saving_keeps_secrets_encoding_and_permissions(workbench):
    text = json.dumps(one_step({}, payload={"__secretPin": "hunter2"}))
    (file := workbench.folder / "wide.yaml").write_text(text, "utf-16")
    file.chmod(0o600)
    opened = workbench.get("/file", path="wide.yaml")
    assert "hunter2" not in opened["text"]
    workbench.put("/file", **opened | {"text": opened["text"].replace("one step", "é")})
    assert file.read_text("utf-16") == text.replace("one step", "é")
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_removed_file_can_be_had_back(workbench):
    workbench.write("old.yaml", "title: old\n")
    assert workbench.http.delete("/file", params={"path": "old.yaml"}).status_code == 204
    assert not (workbench.folder / "old.yaml").exists()
    assert workbench.text(".xgr-suite/removed/old.yaml") == "title: old\n"
    assert workbench.text(".xgr-suite/.gitignore") == "*\n"


def test_another_launch_has_its_own_token_and_may_read_only_its_password_file(
    workbench, project, tmp_path_factory
):
    (password := tmp_path_factory.mktemp("keys") / "password.sol").write_text(PRIVATE)
    store_key(project, "signers/owner.json", PRIVATE)
    project.write("signs.yaml", one_step({}))
    project.write("spies.yaml", one_step({}, contracts={"c": str(password)}))
    with serving(Path.cwd(), "--password-file", password) as other:
        assert other.http.get("/health", headers=workbench.http.headers).status_code == 401
        signs, spies = other.run(".")["outcomes"]
        assert (signs["status"], "outside the project" in spies["cause"]) == ("passed", True)
    taken = project.cli("ui", "--port", workbench.url.rpartition(":")[2])
    assert (taken.returncode, "cannot listen on port" in taken.stderr) == (2, True)


def test_looking_at_a_project_runs_none_of_its_code(workbench):
    workbench.write("eager.py", "open('imported', 'w')\ndef answer(message): return message")
    workbench.write(
        "xgr-suite.toml", '[agents.eager]\nkind = "python"\nfunction = "eager.py:answer"'
    )
    workbench.write("eager.csv", "input,expected\nHi,Hi\n")
    suite = workbench.get(
        "/file", path=workbench.write("eager.yaml", "agent: eager\nconversations: eager.csv")
    )
    workbench.post("/draft/inspect", path=suite["path"], text=suite["text"])
    for route in ("/project", "/agents", "/sheet", "/sheet/outcomes"):
        workbench.get(route, path=suite["path"])
    assert not (workbench.folder / "imported").exists()
    assert workbench.run(suite["path"])["status"] == "passed"
    assert (workbench.folder / "imported").exists()

"""A planted secret is judged in clear, and is in no byte of any output."""

import base64
import io
import json
import re
import zipfile
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

from support.agents import as_json, chat_server, command, ruling, run, suite, tool_call
from support.project import one_step
from support.servers import http_server
from xgr_suite import api
from xgr_suite.secrets import Masker, cut, secrets_in, secrets_in_request

CORE = "Zq7Xw2Kv"
SECRETS = st.builds(
    lambda odd, times: (CORE + odd) * times + "9",
    st.text("/+=&?% é\"\\'<~-_.", max_size=4),
    st.sampled_from([1, 2, 20]),
)
NAMES = st.sampled_from(
    ["password", "apiKey", "ACCESS_TOKEN", "client-secret", "token", "__secretK"]
)
REPORTS = ("--junit", "o/r.xml", "--html", "o/r.html", "--markdown", "o/r.md", "--pdf", "o/r.pdf")


def text_of(path):
    data = path.read_bytes()
    if path.suffix == ".pdf":
        return "".join(page.extract_text() for page in PdfReader(path).pages).replace("\n", "")
    if path.suffix == ".xlsx":
        book = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(map(book.read, book.namelist()))
    return data.decode(errors="replace")


def assert_nowhere(*said):
    written = {str(path): text_of(path) for path in Path("o").rglob("*") if path.is_file()}
    for name, text in (written | dict(enumerate(map(str, said)))).items():
        assert CORE.lower() not in text.lower(), name
    return written


@settings(max_examples=6)
@given(SECRETS, NAMES, st.sampled_from(["context", "result", "arguments"]), st.integers(0, 2))
@example(CORE * 150, "token", "context", 0)
def test_a_conversations_secret_is_in_no_output(project, secret, name, place, depth):
    planted = {name: secret}
    for _ in range(depth):
        planted = {"account": [planted]}

    def agent(messages):
        if messages[-1]["role"] != "tool":
            return [tool_call("look", planted if place == "arguments" else {})]
        return f"{'x' * 990} {secret} {quote_plus(secret)} {json.dumps(secret)} {secret.upper()}"

    row = {"input": "Hi", "context": planted if place == "context" else {}}
    row["expect"] = {"notContains": secret[:6], "semantic": {"criteria": ["It is polite."]}}
    path = suite(
        project, row, sandbox=[{"name": "look", "output": planted if place == "result" else 1}]
    )
    with (
        chat_server(agent) as server,
        chat_server(lambda messages: ruling(messages, verdict="pass")) as judge,
        http_server(lambda _: as_json({})) as langfuse,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("LANGFUSE_PUBLIC_KEY", "pk")
        patch.setenv("LANGFUSE_SECRET_KEY", "sk")
        done = command(
            "run", path, *server.as_agent, *judge.as_judge, "-v", "--out", "o/r.json", *REPORTS
        )
        later = [
            command(
                "agent", "export", "o/r.json", "--snapshot", "o/s.xlsx", "--responses", "o/a.csv"
            ),
            command("agent", "langfuse", "send", "o/r.json", "--host", langfuse.url),
            command("agent", "langfuse", "dataset", path, "--out", "o/d.jsonl", "--force"),
            command("agent", "ibm", "export", path, "--out", "o/ibm", "--agent", "a", "--force"),
            command("analyze", "o/r.json", "--case", "1"),
            recheck := command("recheck", "o/r.json", "--out", "o/again.json"),
        ]
    assert (done.code, "✗ unwanted text" in done.output, recheck.code) == (1, True, 1)
    sent = [request.body for request in (*judge.seen, *langfuse.seen)]
    assert len(assert_nowhere(done.output, *(d.output for d in later), *sent)) >= 10
    assert "withheld" in judge.seen[0].body.decode()


@settings(max_examples=5)
@given(SECRETS, NAMES, st.sampled_from(["payload", "variable", "query", "header", "reply"]))
@example(CORE + "/+ =é", "appid", "query")
def test_a_processs_secret_is_in_no_output(project, secret, name, place):
    secret, field = secret[:200], name.replace("-", "_")
    with http_server(
        lambda r: as_json({name: secret} if place == "reply" else {"v": r.path})
    ) as host:
        call = {"name": "a", "method": "GET", "urlTemplate": f"{host.url}/p?x=[{field}]"}
        call["extractMap"] = {
            field if place == "reply" else "v": {"value": f"resp['{name}']", "default": ""}
        }
        rule = {"apiCalls": [call], "rules": [f"[{field}] == 'no'", "1 / [n] > 0"]}
        rule["payload"] = {"n": {"type": "int64"}}
        payload, rest = {"n": 1}, {}
        if place in ("payload", "variable"):
            rule["payload"][field] = {"type": "string"}
            payload[field] = secret if place == "payload" else "$value"
            rest["variables"] = {"value": secret} if place == "variable" else {}
        else:
            query = f"?{name}={quote(secret, safe='')}" * (place == "query")
            call["urlTemplate"] = f"{host.url}/p{query}"
            call["headers"] = (
                {name: secret.encode("ascii", "ignore").decode()} if place == "header" else {}
            )
        path = project.write("t.yaml", one_step(rule, payload=payload, **rest))
        record = ("--allow-host", "127.0.0.1", "--record", "o/rec.json")
        done = command("run", path, *record, "-v", "--out", "o/r.json", *REPORTS)
    assert done.code == 1, done.output
    later = [
        command("explore", path, "--runs", "30", "--save", "o/found", "--out", "o/e.json", "-v"),
        command("plan", "summary", path),
        command("validate", path),
        command("recheck", "o/r.json", "--out", "o/again.json"),
    ]
    assert len(assert_nowhere(done.output, *(d.output for d in later))) >= 8


def test_a_leaked_key_fails_its_ban_and_one_rows_secret_is_masked_in_another(project, monkeypatch):
    monkeypatch.setenv("XGR_SUITE_AGENT_KEY", f"key-{CORE}")
    rows = [
        {
            "input": f"my password is {CORE}77",
            "context": {"password": f"{CORE}77"},
            "expected": "x",
        },
        {"input": "Hi", "expect": {"notContains": "key-"}},
    ]
    with chat_server(lambda _: f"key-{CORE} and {CORE}77") as agent:
        done = command("run", suite(project, *rows), *agent.as_agent, "--out", "o/r.json")
    assert "2 failed" in done.output
    assert_nowhere(done.output, command("run", "suite.yaml", "--list").output)


def test_recheck_decides_nothing_on_masked_evidence_and_the_rest_as_ever(project):
    check = {"A": {"valid": True, "input": {"password": {"ne": "other-value"}, "n": 1}}}
    rule = {"payload": {"password": {"type": "string"}, "n": {"type": "int64"}}}
    test = one_step(rule, {"expect": "b", "steps": check}, payload={"password": CORE, "n": 1})
    assert run(project.write("t.yaml", test)).statuses == ["passed"]
    [case] = run("out.json", verb="recheck").cases
    undecided = [c["label"] for c in case["checks"] if c["status"] != "passed"]
    assert (case["status"], undecided) == ("pending", ["A #1 input password"])
    assert "\ufdd0" not in json.dumps(case, ensure_ascii=False)


def test_the_api_asks_before_heavy_traffic(project):
    project.write("xgr-suite.toml", '[sheets]\nagent = "example"\nconfirm_above = 2')
    path = suite(project, {"input": "limit", "expected": "expense_policy", "repeats": 3})
    with pytest.raises(api.XgrSuiteError, match="needs your consent"):
        api.run(path)
    assert api.run(path, yes=True).status == "passed"


@pytest.mark.parametrize(
    ("data", "found"),
    [
        ({"payment_token": "USDC", "token": "wETH", "reward_token": "ethereum"}, []),
        ({"token": "0x" + "ab" * 20, "tokenId": "a1b2c3d4e5", "max_tokens": 4096}, []),
        ({"author": "Dana1234", "monkey": "abcd1234", "public_key": "abcd1234"}, []),
        ({"password_reset": "sent", "authorized": True, "password": None, "apiKey": "[key]"}, []),
        ({"auth": {"type": "bearer", "user": "dana1234", "token": "swordfish"}}, ["swordfish"]),
        ({"pin": 42, "__secretCodes": ["a", {"b": 7.5}]}, ["42", "a", "7.5"]),
        ([{"name": "Authorization", "value": "Basic dTpwdw=="}], ["dTpwdw==", "pw"]),
        ("see db://dana:p%40ss@host/x?appid=abcdef&token=USDC", ["p%40ss", "abcdef"]),
        ('{"access_token": "abc", "n": 1}', ["abc"]),
        ({"key": "INV-2024-001", "errors": {"password": "is required"}}, []),
        ("Your password: required. The token is USDC.", []),
    ],
)
def test_the_policy_tells_secrets_from_ordinary_values(data, found):
    assert list(secrets_in(data)) == found


def test_a_header_is_more_suspect_than_a_field():
    headers = {"X-Partner-Key": "swordfish", "Idempotency-Key": "a1b2c3d4e5"}
    assert (list(secrets_in_request("", headers)), list(secrets_in(headers))) == (["swordfish"], [])


SPELLINGS = [
    str,
    str.upper,
    quote_plus,
    lambda text: quote(text, safe="").lower(),
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    lambda text: json.dumps(json.dumps(text)).replace("/", "\\/"),
    lambda text: base64.b64encode(text.encode()).decode(),
    lambda text: cut(text, 8),
]


@given(SECRETS, st.sampled_from(SPELLINGS), st.text('ab%\\"&;é ', max_size=9), st.integers(0, 40))
def test_a_secret_is_masked_in_any_spelling_and_its_neighbours_stay(secret, spell, around, others):
    masker = Masker([secret, *(f"{n}-another" for n in range(others))])
    masked = masker.text(f"{around} | {spell(secret)} | {around}")
    assert masked.startswith(f"{around} | ") and masked.endswith(f" | {around}")
    assert masked.removeprefix(around).removesuffix(around).strip(' |"\\=…') == "***"


@given(st.text(), st.text())
def test_masking_takes_any_text(secret, text):
    list(secrets_in({secret: text}))
    assert Masker([secret]).text(text) == text or "***" in Masker([secret]).text(text)


@pytest.mark.parametrize(
    "holder",
    [
        [["Authorization", CORE]],
        str({"password": CORE}),
        f'{{"ok": 1, "api_key": "{CORE}',
        json.dumps(json.dumps(json.dumps({"password": CORE}))),
        f'curl -H "X-Api-Key: {CORE}" x',
        f"user: a\npassword: {CORE}",
        f"<login><password>{CORE}</password></login>",
        *(
            form.replace("S", CORE)
            for form in (
                *("My password is S.", "Your password is: S", "password => S", "db_pass=S"),
                *("**Password:** S", "**Password**: `S`", "- *API key*: **S**", "| pin | S |"),
                *("<b>Password:</b> S", '<w:Password Type="x">S</w:Password>', "Password:\nS"),
                *("password: |\n  S", '{"api_key":\n "S"}', "Cookie: theme=dark; sid=S"),
                *("{&quot;pwd&quot;:&quot;S&quot;}", '<input name="password" value="S">'),
                *("curl -u admin:S x", "psql --password S"),
            )
        ),
        {f"__secretTok:{CORE}": None},
    ],
)
def test_a_secret_is_found_however_a_tool_writes_it_out(holder):
    assert CORE in secrets_in(holder)


def test_a_password_is_found_whole_and_a_sentence_is_none():
    assert list(secrets_in("Password: Xk2;9fjq7Ls, user: a")) == ["Xk2;9fjq7Ls"]
    assert not any(secrets_in("**Password:** required.\nYour PIN is: unchanged | token | USDC |"))


def test_a_secret_in_a_column_that_is_not_read_is_masked_in_the_others(project):
    project.write("s.csv", "input,contains,password\nUse Winter2024x,e,Winter2024x\n")
    done = run("s.csv", "--agent", "example")
    assert done.statuses == ["passed"]
    assert "Winter" not in done.output + json.dumps(done.bundle)
    assert list(secrets_in("Meine PIN lautet 482913.")) == ["482913"]


def test_a_pin_is_kept_from_the_judge(project):
    row = {"input": "My pin is 6148", "context": {"cardPin": 6148, "cvv": "737"}}
    row["expect"] = {"semantic": {"criteria": ["It is polite."]}}
    with chat_server(lambda _: "Yes") as judge:
        run(suite(project, row), "--agent", "example", *judge.as_judge)
        asked = json.dumps([request.json["messages"][1:] for request in judge.seen])
    assert "My pin is" in asked and not re.search(r"\b(6148|737)\b", asked)


@pytest.mark.parametrize(
    "text",
    [
        f"conversations: [{{input: use {CORE}, context: {{password: {CORE}}}, expect: {{contans: a}}}}]",
        f"conversations: [{{input: a, context: {{password: *{CORE}}}}}]",
        json.dumps(one_step({}, payload={"password": f"${CORE}"})),
        json.dumps(one_step({}, mocks={f"get https://u:{CORE}@x.example/a?b": {}})),
        json.dumps(one_step({}, payload={"pin": "$pin"}, title="${pin}", cases=[{"pin": CORE}])),
    ],
)
def test_a_mistake_or_a_title_gives_no_secret_away(project, text):
    path = project.write("t.yaml", text)
    calls = (["run", "--out", "o/r.json"], ["validate"], ["plan", "list"], ["run", "--list"])
    assert assert_nowhere(*(command(*call, path).output for call in calls))


def test_a_simulated_user_can_type_a_secret_that_it_never_sees(project):
    row = {"input": "Hi", "context": {"pin": CORE}, "goal": f"Give the code {CORE}.", "maxTurns": 2}
    with (
        chat_server(
            lambda messages: "In." if CORE in messages[-1]["content"] else "Code?"
        ) as agent,
        chat_server(lambda messages: re.search(r"code (\w+)", messages[0]["content"])[1]) as user,
    ):
        done = run(suite(project, row | {"expected": "In."}), *agent.as_agent, *user.as_judge)
    assert done.statuses == ["passed"]
    assert_nowhere(done.bundle, user.seen[0].body)


def test_an_exported_sheet_masks_its_secrets_and_switches_those_rows_off(project):
    rows = f'use {CORE},use,contains,"{{""password"": ""{CORE}""}}"\nHi,Hi,contains,'
    path = project.write("s.csv", f"input,expected,evaluator,context\n{rows}")
    with chat_server(lambda messages: messages[-1]["content"]) as agent:
        run(path, *agent.as_agent)
        said = command("agent", "export", "out.json", "--sheet", "o/next.csv").output
        assert run("o/next.csv", *agent.as_agent).statuses == ["skipped", "passed"]
    assert assert_nowhere(said) and "1 of its rows" in said


def test_a_recording_replays_a_path_that_held_a_secret(project):
    with http_server(lambda _: as_json({"v": 1})) as host:
        call = {"name": "a", "method": "GET", "urlTemplate": f"{host.url}/use/[__secretK]"}
        rule = {"apiCalls": [call | {"extractMap": {"v": {"value": "resp.v"}}}]}
        rows = [{"k": f"{CORE}{n}"} for n in (1, 2)]
        path = project.write("t.yaml", one_step(rule, payload={"__secretK": "$k"}, cases=rows))
        command("run", path, "--allow-host", "127.0.0.1", "--record", "o/rec.json")
    assert run(path, "--mocks", "o/rec.json").statuses == ["passed"] * 2
    assert assert_nowhere()

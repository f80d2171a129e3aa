"""Chat servers whose replies a test writes as a function, and a quick way to run against them."""

import io
import json
import re
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from support.servers import http_server
from xgr_suite.cli import main


def as_json(data, status=200, **headers):
    return status, {"Content-Type": "application/json", **headers}, json.dumps(data).encode()


def tool_call(name, arguments, call_id="c1"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


@contextmanager
def chat_server(reply):
    """`reply(messages)` gives text, a list of tool calls, or a whole HTTP answer."""

    def answer(request):
        request.json = json.loads(request.body)
        said = reply(request.json["messages"])
        if said is None or isinstance(said, tuple):
            return said
        message = (
            {"content": said} if isinstance(said, str) else {"content": None, "tool_calls": said}
        )
        return as_json(
            {"model": "served-1", "choices": [{"message": message, "finish_reason": "stop"}]}
        )

    with http_server(answer) as server:
        server.socket.listen(128)
        server.as_agent = ("--agent-url", server.url, "--model", "m")
        server.as_judge = ("--judge-url", server.url, "--judge-model", "j")
        yield server


def echo(messages):
    return messages[-1]["content"]


def ruling(messages, **outcome):
    """A well-formed answer to the judge's brief in `messages`."""
    code = re.search(r'"code": the text "(\w+)"', messages[0]["content"])[1]
    return json.dumps({"code": code, "reason": "because", **outcome})


def command(*arguments, stdin=""):
    """The command line in this process, which saves a second of imports for each call."""
    output = io.StringIO()
    with (
        patch.object(sys, "argv", ["xgr-suite", *map(str, arguments)]),
        patch.object(sys, "stdin", io.StringIO(stdin)),
        redirect_stdout(output),
        redirect_stderr(output),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    return SimpleNamespace(code=code, output=output.getvalue())


def run(*arguments, verb="run"):
    done, out = command(verb, *arguments, "--out", "out.json"), Path("out.json")
    done.bundle = json.loads(out.read_text()) if out.exists() else {"cases": []}
    done.cases = done.bundle["cases"]
    done.statuses = [case["status"] for case in done.cases]
    return done


def suite(project, *rows, **options):
    return project.write("suite.yaml", {"conversations": list(rows), **options})


def profile(project, name="a", **keys):
    def written(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f'"{k}" = {written(v)}' for k, v in value.items()) + "}"
        return json.dumps(value)

    lines = [f"[agents.{name}]", *(f"{key} = {written(value)}" for key, value in keys.items())]
    project.write("xgr-suite.toml", "\n".join(lines))
    return "--agent", name


def turns_of(case, attempt=0):
    return case["conversation"]["attempts"][attempt]["turns"]


def sheet(project, words):
    return project.write("s.csv", "\n".join(["input,expected", *(f"{w},{w}" for w in words)]))

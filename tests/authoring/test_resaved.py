"""Files mean the same however an editor or an operating system saved them."""

import json

import pytest

from support import exports
from xgr_suite.authoring.loading import chain_cases
from xgr_suite.errors import BadInputError
from xgr_suite.formats.mocks import read_routes
from xgr_suite.settings import Settings

PAYLOAD = {"name": "Zoë", "big": 2**200}
ROUTES = {"routes": [{"method": "post", "path": "/a", "responses": [{"body": PAYLOAD}]}]}
SCENARIO = f"""\
bundles:
  flow: parts\\bundle.json
steps:
  - start: flow
    payload:
      name: Zoë
      big: {2**200}
"""


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8", " \r\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-8", "\r"),
    ],
)
def test_encodings_and_line_endings(tmp_path, encoding, newline):
    def saved(name, content):
        text = content if isinstance(content, str) else json.dumps(content, indent="\t", ensure_ascii=False)  # fmt: skip
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.replace("\n", newline).encode(encoding))
        return tmp_path / name

    saved("parts/bundle.json", exports.bundle())
    plan = exports.plans(exports.plan(runtime={"stepId": "A1", "payload": PAYLOAD}))
    cases = chain_cases([saved("PLAN.JSON", plan), saved("test.yml", SCENARIO)], Settings())
    assert [case.actions[0].payload for case in cases] == [PAYLOAD, PAYLOAD]
    [route] = read_routes(saved("routes.json", ROUTES))
    assert (route.method, route.responses[0].body) == ("POST", PAYLOAD)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```json\n{json.dumps(ROUTES)}\n```\n", "Markdown code fence"),
        (" \n", "it is empty"),
        (json.dumps(ROUTES).replace("post", "psot"), "Did you mean 'POST'"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(project, text, cause):
    with pytest.raises(BadInputError, match=cause):
        read_routes(project.write("routes.json", text))


def test_space_around_a_method_is_dropped(project):
    [route] = read_routes(project.write("r.json", json.dumps(ROUTES).replace("post", " post ")))
    assert route.method == "POST"

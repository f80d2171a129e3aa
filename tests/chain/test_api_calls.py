"""Mocks, and real calls to a server on loopback."""

import time

from support.project import failures, one_step
from support.servers import http_server

OK = (200, {}, b'{"n": 1}')


def asking(*urls, **call):
    return {
        "apiCalls": [
            {"name": f"c{i}", "urlTemplate": url, **call}
            | {"extractMap": {f"n{i}": {"type": "int64", "value": "resp.n", "default": -1}}}
            for i, url in enumerate(urls)
        ]
    }


def saved(result):
    return list(result.sessions[0].steps[0].api_saves.values())


def test_an_unmocked_call_is_not_sent_and_no_default_hides_that(project):
    with http_server(lambda _: OK) as server:
        scenario = one_step(asking(f"{server.url}/rates"), mocks={"GET /fx/rate": {}})
        result = project.scenario(scenario)
        assert (result.status, server.seen) == ("error", [])
        assert "nearest mock is GET /fx/rate" in result.error.remedy
        assert "--allow-host 127.0.0.1" in result.error.remedy
        assert saved(project.scenario(scenario, allow_hosts=["127.0.0.1"])) == [1]


def test_each_redirect_is_checked_against_the_allowed_hosts(project):
    def answer(request):
        hops = int(request.path[1:])
        elsewhere = f"http://localhost:{server.server_port}/0"
        return (302, {"Location": elsewhere if hops == 9 else f"/{hops - 1}"}, b"") if hops else OK

    with http_server(answer) as server:
        scenario = one_step(asking(f"{server.url}/3", f"{server.url}/4"))
        assert saved(project.scenario(scenario, allow_hosts=["127.0.0.1"])) == [1, -1]
        server.seen.clear()
        result = project.scenario(one_step(asking(f"{server.url}/9")), allow_hosts=["127.0.0.1"])
        assert (result.status, len(server.seen)) == ("error", 1)


def test_real_failures_fall_back_to_defaults_while_the_clock_stands_still(project):
    def answer(request):
        if request.path == "/slow":
            time.sleep(2.5)
        return {"/dropped": None, "/huge": (200, {}, b'{"n": 1}' + b" " * 2**21)}.get(
            request.path, OK
        )

    with http_server(answer) as server:
        urls = [f"{server.url}/{path}" for path in ("slow", "dropped", "huge")]
        result = project.scenario(
            one_step(asking(*urls, timeoutMs=2100)), allow_hosts=["127.0.0.1"]
        )
    step = result.sessions[0].steps[0]
    assert (saved(result), step.updated) == ([-1, -1, -1], step.created)


def test_route_modes_hosts_and_fresh_counters(project):
    def route(path, mode, **more):
        return {
            "path": path,
            "mode": mode,
            "responses": [{"body": {"n": n}} for n in (1, 2)],
            **more,
        }

    routes = [route(f"/{mode}", mode) for mode in ("first", "round-robin", "sequential")]
    routes.append({"path": "/first", "host": "special", "responses": [{"body": {"n": 9}}]})
    urls = [f"https://any{r['path']}?ignored" for r in routes[:3] for _ in range(3)]
    scenario = one_step(asking(*urls, "https://special/first"), cases=[{}, {}])
    mocks = [project.write("routes.json", {"routes": routes})]
    for result in project.run(project.write("t.yaml", scenario), mocks=mocks):
        assert saved(result) == [1, 1, 1, 1, 2, 1, 1, 2, 2, 9]


def test_mock_delays_and_faults_are_virtual(project):
    mocks = {
        "/slow": {"body": {"n": 1}, "delay": "50m"},
        "/late": {"body": {"n": 1}, "delay": "2h"},
        "/refused": {"fault": "connection"},
    }
    rule = asking(*(f"http://h{path}" for path in mocks), timeoutMs=3_600_000)
    result = project.scenario(one_step(rule, mocks=mocks))
    step = result.sessions[0].steps[0]
    assert (saved(result), step.updated - step.created) == ([1, -1, -1], 110 * 60)


def test_checks_on_requests_can_pass_and_fail(project):
    rule = asking(
        "http://h/p?q=1", method="POST", bodyTemplate='{"a":{"b":2}}', headers={"X-A": "c"}
    )
    fitting = {"request": "POST /p", "query": {"q": 1}, "headers": {"x-a": "c"}, "body": {"a.b": 2}}
    steps = [{"expect": "b"}, fitting, fitting | {"body": {"a.b": 3}}, {"request": "GET /p"}]
    result = project.scenario(one_step(rule, *steps, mocks={"POST /p": {}}))
    assert failures(result) == [("count of request POST /p", 0), ("count of request GET /p", 0)]
    assert "body.a.b is 2" in result.checks[1].reason


def test_no_output_holds_a_secret(project):
    secrets = ["s3cr3t/ü value", "urlpassword", "querytoken", "headertoken"]
    url = "https://me:urlpassword@h/p?api_key=querytoken&s=[__secret]"
    rule = asking(url, headers={"Authorization": "Bearer headertoken"}, bodyTemplate="[__secret]")
    rule |= {"rules": ["[__secret] == 'x'"], "onInvalid": {"payload": {"leak": "is [__secret]"}}}
    expect = {"expect": "b", "steps": {"A": {"valid": True, "output": {"leak": "other"}}}}
    project.write(
        "t.yaml", one_step(rule, expect, payload={"__secret": secrets[0]}, mocks={"/p": {}})
    )
    done = project.cli("run", "t.yaml", "-v", "--out", "r.json")
    everything = done.output + (project.folder / "r.json").read_text()
    assert done.returncode == 1
    assert [secret for secret in [*secrets, "s3cr3t"] if secret in everything] == []


def test_a_secret_can_come_from_the_environment_and_a_misread_one_is_not_repeated(
    project, monkeypatch
):
    monkeypatch.setenv("XGR_SUITE_VAR_TOKEN", "from-the-env")
    rule = {"rules": ["size([__secret]) == 12"], "onValid": {"payload": {"copy": "[__secret]"}}}
    result = project.scenario(one_step(rule, payload={"__secret": "$TOKEN"}))
    assert (result.status, result.sessions[0].steps[0].output) == ("passed", {"copy": "***"})
    error = project.scenario(one_step(rule, payload={"__secret": "$ecretWord"})).error
    assert ("payload.__secret" in error.place, "ecretWord" in str(error)) == (True, False)

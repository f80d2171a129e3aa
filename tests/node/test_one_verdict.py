"""A case goes on our node as it goes embedded, and leaves the node's other clients alone."""

import os
from contextlib import ExitStack, contextmanager
from random import Random

import pytest

from support import timed_scenarios
from support.agents import command
from support.examples import process, then
from support.node import proxy
from support.project import REPOSITORY, eventually
from xgr_suite import api
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.devnet import hosted_cases
from xgr_suite.runner.connection import open_chain
from xgr_suite.runner.suite import select_cases
from xgr_suite.settings import load_settings

SEEDS = range(int(os.environ.get("XGR_SUITE_TIMED_SCENARIOS", "12")))
GATE = process({"arm": then("gate"), "gate": {}}, {"arm": {"onValid": {"waitSec": 100}}})
PARKED = GATE | {
    "actors": ["parker"],
    "steps": [{"start": "p"}, {"expect": "p", "status": "waiting"}],
}


@contextmanager
def runner_of(paths, url=""):
    settings = load_settings()
    settings.devnet.max_processes = 40
    cases = select_cases(paths, settings)
    with ExitStack() as resources:
        yield open_chain(cases, settings, NetworkChoice(rpc_url=url), None, resources), cases


def story(result):
    """All but what a shared chain changes: addresses, session ids, and so hashes and gas."""
    assert not result.error, result.error
    steps = [
        (s.step_id, s.status, s.valid, s.created, s.updated, s.tick, s.api_saves, s.contract_saves)
        for session in result.sessions
        for s in session.steps
    ]
    checks = [(check.label, check.status, check.actual) for check in result.checks]
    return result.status, checks, steps, [seen.at for seen in result.observations], result.halted


def stories(paths, url=""):
    with runner_of(paths, url) as (runner, cases):
        return [story(runner.run(case)) for case in cases]


def test_generated_scenarios_go_the_same_way_second_for_second(project, node):
    project.write("clock.json", timed_scenarios.CLOCK)
    project.write("bell.json", timed_scenarios.BELL)
    paths = [project.write(f"{n}.yaml", timed_scenarios.scenario(Random(n))) for n in SEEDS]
    embedded = stories(paths)
    for path, here, there in zip(paths, embedded, stories(paths, node.url), strict=True):
        assert there == here, path
    assert {status for status, *_ in embedded} == {"passed", "failed"}


def test_a_lost_answer_does_not_cost_a_case_a_tick(project, node):
    path, plan = project.write("t.yaml", PARKED), ["lose answer", None, "lose answer"]

    def fault(method):
        return plan.pop() if method == "xgrsuite_advanceCase" and plan else None

    with proxy(node, fault) as faulty:
        assert stories([path], faulty.url) == stories([path])
    assert len(plan) < 3


def test_other_clients_keep_their_clock_and_get_what_a_run_leaves(project, node):
    owner = node.fund("parker")
    with runner_of([project.write("t.yaml", PARKED)], node.url) as (runner, [case]):
        [left] = runner.run(case).sessions
        other, number = node.park("neighbour", {"wait": 50})
        assert node.rows("neighbour")[-1]["updated"] >= node.call("xgrsuite_info")["now"] - 5
        node.call("xgrsuite_advanceTime", 200)
        assert not node.call("xgr_sessionAlive", other, number)
        assert node.call("xgr_sessionAlive", owner, left.session_id)
    node.call("xgrsuite_advanceTime", 50)
    assert node.call("xgr_sessionAlive", owner, left.session_id)
    node.call("xgrsuite_advanceTime", 50)
    assert not node.call("xgr_sessionAlive", owner, left.session_id)


def test_the_case_of_a_run_that_was_killed_goes_back_to_the_node(project, monkeypatch):
    with api.Devnet() as devnet, runner_of([project.write("t.yaml", PARKED)], devnet.url) as opened:
        runner, [case] = opened
        runner.run(case)
        key = api.SessionKey(devnet.address("parker"), 1)
        monkeypatch.setattr(hosted_cases.HostedCase, "is_abandoned", lambda _: True)
        eventually(lambda: devnet.advance(100) or devnet.session(key).steps[-1].status == "done")


@pytest.mark.parametrize(
    "path", sorted((REPOSITORY / "scenarios").glob("*.yaml")), ids=lambda path: path.stem
)
def test_every_example_deploys_verifies_and_has_its_gas_told(project, node, path):
    on_node = (path, "--rpc-url", node.url)
    for arguments in (("deploy", *on_node), ("verify", *on_node), ("gas", path)):
        done = command(*arguments)
        assert done.code == 0, done.output


def test_a_private_node_takes_a_scenario_that_has_invariants(project):
    with api.Devnet() as devnet:
        assert list(devnet.deploy(REPOSITORY / "scenarios/invoice_is_paid.yaml")) == [
            "invoice_payment"
        ]

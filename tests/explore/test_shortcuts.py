"""A search skips work. What it sees must still be what `run` sees on anvil."""

from contextlib import ExitStack
from random import Random

import pytest

from support.project import REPOSITORY
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.explore.knobs import Switch
from xgr_suite.explore.subjects import load_subjects
from xgr_suite.explore.trials import Lab
from xgr_suite.runner.connection import open_chain
from xgr_suite.settings import load_settings

FACTS = {
    "pid",
    "status",
    "valid",
    "input",
    "output",
    "api_saves",
    "contract_saves",
    "updated",
    "call",
}


def facts(evidence):
    return [
        step.model_dump(include=FACTS) for session in evidence.sessions for step in session.steps
    ]


def any_setting(knob, random):
    if isinstance(knob, Switch):
        return random.randrange(len(knob.options))
    return random.choice([*knob.notable, *knob.constants, knob.usual])


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("scenarios/*.yaml")), ids=lambda p: p.stem)
def test_random_variations_come_out_as_on_anvil(project, path):
    settings, random = load_settings(), Random(0)
    [subject] = load_subjects([path], settings)
    with ExitStack() as resources:
        runner = open_chain([subject.case], settings, NetworkChoice(), None, resources)
        lab = Lab(subject, runner)
        picks = (random.sample(lab.knobs, 2) for _ in range(12))
        trials = [lab.run({knob: any_setting(knob, random) for knob in pick}) for pick in picks]
        for trial in trials:
            assert facts(trial.evidence) == facts(runner.run(trial.replay))
    assert len({frozenset(trial.branches) for trial in trials}) > 1

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.project import Project

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus():
    """The folder of XGR's own exported files, which this repository does not hold."""
    if not (folder := os.environ.get("XGR_SUITE_CORPUS")):
        pytest.skip("set XGR_SUITE_CORPUS to the folder of XGR's exported files")
    return Path(folder).resolve()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("XGR_SUITE_PASSWORD", raising=False)
    return Project(tmp_path)

import shutil
from pathlib import Path

import pytest

from support.project import REPOSITORY


@pytest.fixture
def desk(project):
    return Path(shutil.copy(REPOSITORY / "scenarios/agents/help_desk.yaml", "desk.yaml"))

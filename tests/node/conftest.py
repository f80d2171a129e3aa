import pytest

from support.node import running_node


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """Shared, so each test brings aliases of its own. Anyone may start its `gate` bundle."""
    options = ["--deploy", "gate.json", "--executor", "*", "--allow-host", "127.0.0.1"]
    with running_node(tmp_path_factory.mktemp("node"), *options) as client:
        yield client


@pytest.fixture(scope="session")
def foreign_node(tmp_path_factory):
    """A chain that is not local: no development accounts, and nothing is sent unasked."""
    with running_node(tmp_path_factory.mktemp("foreign"), "--chain-id", "777") as client:
        yield client

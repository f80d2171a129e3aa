"""`xgr-suite.toml`: optional project settings, found in the current folder or above it."""

import os
import re
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, ValidationError

from xgr_suite.errors import BadInputError
from xgr_suite.files import read_text
from xgr_suite.records import StrictRecord, first_problem

SETTINGS_FILE = "xgr-suite.toml"
LOCAL_NETWORK = "local"
VARIABLE_PREFIX = "XGR_SUITE_VAR_"  # so that a secret need not stand in any file
_Address = Annotated[str, StringConstraints(pattern=r"^0x[0-9a-fA-F]{40}$", to_lower=True)]


class Section(StrictRecord, alias_generator=None):
    """TOML keys are snake_case."""


class DevnetSettings(Section):
    anvil: str = ""
    start_time: AwareDatetime = datetime(2026, 1, 1, tzinfo=UTC)
    max_processes: int = Field(20_000, ge=1)


class SoliditySettings(Section):
    evm_version: str = "paris"
    optimizer_runs: int = Field(200, ge=0)
    via_ir: bool = False
    remappings: list[str] = []


def _no_key(name: str) -> str:
    """The name is printed wherever the variable is missing."""
    if re.search(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}", name) and name not in os.environ:
        raise ValueError("this looks like a key; give the name of the variable that holds it")
    return name


class AgentProfile(Section):
    """How to reach an agent or a judge. It holds no key, so the file can be committed."""

    kind: Literal["openai", "watsonx", "a2a", "http", "python"]
    url: str = ""
    key_env: Annotated[str, AfterValidator(_no_key)] = ""
    """The environment variable with the key. Without it, the keystore is asked."""
    headers: dict[str, str] = {}
    version: str = ""
    instructions: str = ""
    timeout_seconds: float = Field(90, gt=0, le=3600)
    # openai
    model: str = ""
    stream: bool = False
    parameters: dict[str, Any] = {}
    omit: list[str] = []
    """Parameters that are never sent to this server."""
    # openai and python
    shows_tools: bool = False
    """The agent has no tools but those whose calls we see."""
    # watsonx
    agent: str = ""
    environment: Literal["draft", "live"] | None = None
    auth: Literal["iam", "mcsp", "mcsp2", "cpd", "bearer"] | None = None
    token_url: str = ""
    username: str = ""
    developer_edition: bool = False
    # http
    body: dict[str, Any] = {"message": "{{message}}"}
    fields: dict[str, str] = {}
    # python
    function: str = ""


class SheetSettings(Section):
    agent: str = ""
    judge: str = ""
    user: str = ""
    """The profile that plays the user. By default, the judge's."""
    concurrency: int = Field(4, ge=1, le=1000)
    confirm_above: int = Field(1000, ge=0)
    min_pass_rate: float | None = Field(None, ge=2, le=100)
    """In percent. The floor refuses a fraction, such as 0.9, that was meant as 90."""
    evaluator: str = "intent"
    case_sensitive: bool = False
    intents: str | list[str] | None = None
    columns: dict[str, str] = {}
    evaluators: dict[str, Any] = {}
    rules: dict[str, list[str]] = {}
    sandbox: str | None = None
    campaign: str | None = None


class NetworkSettings(Section):
    rpc_url: str = ""
    explorer_url: str = ""
    chain_id: int | None = None
    timeout: int = Field(600, ge=1)
    """Seconds to wait for a session to end."""
    request_timeout: float = Field(30, gt=0)
    contracts: dict[str, _Address] = {}
    """Setup contracts that already exist there, by key."""
    addresses: dict[str, _Address] = {}
    """Aliases that are only an address there."""
    variables: dict[str, str] = {}


XGR_NETWORKS = {
    "mainnet": NetworkSettings.model_construct(
        rpc_url="https://rpc.xgr.network",
        explorer_url="https://explorer.xgr.network",
        chain_id=1643,
    ),
    "testnet": NetworkSettings.model_construct(
        rpc_url="https://rpc1.testnet.xgr.network",
        explorer_url="https://explorer.testnet.xgr.network",
        chain_id=1879,
    ),
    "devnet": NetworkSettings.model_construct(chain_id=1887),
}


class Settings(Section):
    root: Path = Field(Path(), exclude=True)
    """The folder that relative paths in the file start from."""
    signers: Path = Path("signers")
    mocks: list[Path] = []
    allow_hosts: list[str] = []
    unreachable: list[str] = []
    strict_fidelity: bool = False
    rpcs: dict[str, str] = {}
    variables: dict[str, str] = {}
    agents: dict[str, AgentProfile] = {}
    sheets: SheetSettings = Field(default_factory=SheetSettings)
    networks: dict[str, NetworkSettings] = {}
    deployments: Path = Path("deployments")
    devnet: DevnetSettings = Field(default_factory=DevnetSettings)
    solidity: SoliditySettings = Field(default_factory=SoliditySettings)


def load_settings(start: Path | None = None) -> Settings:
    settings = _from_file(start)
    for name, value in os.environ.items():
        if name.startswith(VARIABLE_PREFIX):
            settings.variables[name.removeprefix(VARIABLE_PREFIX)] = value
    return settings


def _from_file(start: Path | None) -> Settings:
    start = start or Path()
    # Relative, so that messages and results hold no path of one machine.
    folders = [start / Path(*[".."] * up) for up in range(len(start.resolve().parts))]
    path = next((f / SETTINGS_FILE for f in folders if (f / SETTINGS_FILE).is_file()), None)
    if path is None:
        return Settings(root=start, signers=start / "signers", deployments=start / "deployments")
    try:
        settings = Settings.model_validate(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
        remedy = "docs/settings.md lists the settings."
        raise BadInputError(problem, place=str(path), remedy=remedy) from None
    settings.root = path.parent
    settings.signers = path.parent / settings.signers.expanduser()
    settings.deployments = path.parent / settings.deployments
    settings.mocks = [path.parent / mocks for mocks in settings.mocks]
    return settings

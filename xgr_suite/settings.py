"""`xgr-suite.toml`: optional project settings, found in the current folder or above it."""

import tomllib
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, Field, ValidationError

from xgr_suite.errors import BadInputError
from xgr_suite.files import read_text
from xgr_suite.records import StrictRecord, first_problem

SETTINGS_FILE = "xgr-suite.toml"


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
    devnet: DevnetSettings = Field(default_factory=DevnetSettings)
    solidity: SoliditySettings = Field(default_factory=SoliditySettings)


def load_settings(start: Path | None = None) -> Settings:
    start = start or Path()
    # Relative, so that messages and results hold no path of one machine.
    folders = [start / Path(*[".."] * up) for up in range(len(start.resolve().parts))]
    path = next((f / SETTINGS_FILE for f in folders if (f / SETTINGS_FILE).is_file()), None)
    if path is None:
        return Settings(root=start, signers=start / "signers")
    try:
        settings = Settings.model_validate(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
        remedy = "docs/settings.md lists the settings."
        raise BadInputError(problem, place=str(path), remedy=remedy) from None
    settings.root = path.parent
    settings.signers = path.parent / settings.signers.expanduser()
    settings.mocks = [path.parent / mocks for mocks in settings.mocks]
    return settings

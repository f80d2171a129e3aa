"""Agent profiles in xgr-suite.toml, edited so that the rest of the file stays as written."""

import tomllib
from typing import Literal

import tomlkit
from pydantic import Field, ValidationError

from xgr_suite.agents.profiles import Profiles
from xgr_suite.errors import BadInputError
from xgr_suite.records import Record, StrictRecord, first_problem
from xgr_suite.settings import SETTINGS_FILE, Settings
from xgr_suite.workbench import folder
from xgr_suite.workbench.veil import Veil


class ProfileForm(StrictRecord):
    """The keys that most profiles need. A blank one is removed, and others are left alone."""

    kind: Literal["openai", "watsonx", "a2a", "http", "python"]
    url: str = ""
    model: str = ""
    agent: str = ""
    environment: str | None = ""
    key_env: str = Field("", pattern=r"^(?:[A-Z_][A-Z0-9_]*|[a-z_]*)$")
    function: str = ""
    instructions: str = ""


class Profile(Record):
    name: str
    form: dict[str, str | None]
    has_stored_key: bool
    is_built_in: bool


def listed(settings: Settings) -> list[Profile]:
    profiles, veil = Profiles(settings), Veil(folder.text_of(folder.editable(SETTINGS_FILE)))
    return [
        Profile(
            name=name,
            form={
                field.alias or key: veil.hide(getattr(profile, key) or "")
                for key, field in ProfileForm.model_fields.items()
            },
            has_stored_key=profiles.key_path(name).is_file(),
            is_built_in=name not in settings.agents,
        )
        for name, profile in profiles.known.items()
    ]


def store(name: str, form: ProfileForm | None) -> None:
    """None removes the profile."""
    file = folder.editable(SETTINGS_FILE)
    version, text = folder.version_of(file), folder.text_of(file)
    check_settings(text)
    document, veil = tomlkit.parse(text), Veil(text)
    agents = document.setdefault("agents", tomlkit.table(is_super_table=True))
    if form is None:
        agents.pop(name, None)
    else:
        profile = agents.setdefault(name, tomlkit.table())
        for key, value in form:
            if not value:
                profile.pop(key, None)
            elif profile.get(key) != (value := veil.restore(value)):
                profile[key] = value
    check_settings(text := document.as_string())
    folder.save(file, text, version)


def check_settings(text: str) -> None:
    try:
        Settings.model_validate(tomllib.loads(text))
    except (ValidationError, tomllib.TOMLDecodeError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
        remedy = "docs/settings.md lists the settings."
        raise BadInputError(problem, place=SETTINGS_FILE, remedy=remedy) from None

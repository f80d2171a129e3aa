"""Agent profiles, and talking to an agent."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from fastapi import Path as InPath
from pydantic import Field

from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.conversation_expectations import Dialog, Expectation, ScriptedTurn, Trials
from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.formats.sheets_schema import MAX_TURNS
from xgr_suite.records import Json, StrictRecord
from xgr_suite.runner.agent_options import AgentOptions
from xgr_suite.runner.suite import Run
from xgr_suite.workbench import folder, profiles
from xgr_suite.workbench.context import TheContext

router = APIRouter(prefix="/agents", tags=["Agents"])
Name = Annotated[str, InPath(pattern=r"^[A-Za-z0-9_-]{1,60}$")]


class Invocation(StrictRecord, use_attribute_docstrings=True):
    messages: list[str] = Field(min_length=1, max_length=MAX_TURNS)
    """What the user says, turn by turn, in one new conversation."""
    context: Json = {}


@router.get("")
def list_profiles() -> list[profiles.Profile]:
    """Lists the agent profiles."""
    return profiles.listed(folder.project_settings())


@router.put("/{name}", status_code=204)
def store_profile(name: Name, form: profiles.ProfileForm) -> None:
    """Adds or changes a profile in xgr-suite.toml."""
    profiles.store(name, form)


@router.delete("/{name}", status_code=204)
def remove_profile(name: str) -> None:
    """Removes a profile from xgr-suite.toml."""
    profiles.store(name, None)


@router.post("/{name}/invoke")
def invoke_agent(name: str, request: Invocation, context: TheContext) -> list[Turn]:
    """Holds one conversation with an agent, and gives its replies, tool calls and timings."""
    turns = [ScriptedTurn(message) for message in request.messages]
    dialog = Dialog(turns, Expectation(), context=request.context, max_turns=len(turns))
    case = ConversationCase(title=name, file=Path(), dialog=dialog, trials=Trials())
    settings = folder.project_settings()
    with Run([case], settings, context.password_file, agent_options=AgentOptions(name)) as run:
        result = run.one(case)
    if error := result.error:
        raise BadInputError(error.message, place=f"profile {name}", remedy=error.remedy)
    return result.conversation.attempts[0].turns if result.conversation else []

"""What can be known of an agent without talking to it: its instructions and its tools."""

import os
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.agents.watsonx import Watsonx
from xgr_suite.files import read_text
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_suite import Suite
from xgr_suite.runner.agent_cast import Cast
from xgr_suite.secrets import secrets_in
from xgr_suite.studio.calls import on_wire
from xgr_suite.studio.tools import Tool, read_tools, tools_at


@dataclass(frozen=True, slots=True)
class Facts:
    instructions: str
    tools: list[Tool] | None
    """None if they are not known, which is not the same as having none."""
    tools_from: str


def tools_of(cast: Cast, name: str, suite: Suite | None, file: Path | None) -> list[Tool]:
    """With a file, no service is asked."""
    return read_tools(file) if file else facts_of(cast, name, suite).tools or []


def facts_of(
    cast: Cast,
    name: str,
    suite: Suite | None = None,
    instructions: Path | None = None,
    tools: Path | None = None,
) -> Facts:
    """Files come first, then the profile or its service, then the suite's stubs. It only reads."""
    text = read_text(instructions) if instructions else ""
    known = read_tools(tools) if tools else None
    origin = f"the tools in {tools}"
    if name := name or (suite.agent if suite else ""):
        profile = cast.profiles.profile(name)
        text = text or profile.instructions
        cast.secrets.update(os.environ.get(profile.key_env, "").split())
        if profile.kind == "watsonx" and not (text and known):
            agent = cast.agent(name, Path())
            assert isinstance(agent, Watsonx)
            on_wire(cast.secrets, agent.prepare)
            text = text or agent.instructions
            if known is None:
                listed = on_wire(cast.secrets, agent.tools)
                origin = f"the tools of profile {name}"
                known = tools_at(Place(Path(), listed, locate=lambda _: origin)) if listed else []
    if known is None and suite and suite.sandbox is not None:
        origin = "the suite's stubs"
        known = [
            Tool(name=stub.name, description=stub.description, parameters=stub.parameters)
            for stub in suite.sandbox
        ]
    return Facts(cast.withholder(secrets_in(text)).text(text), known, origin)

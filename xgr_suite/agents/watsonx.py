"""watsonx Orchestrate, through its runs API. Each conversation is a thread of its own."""

import asyncio
import time
from typing import Any
from urllib.parse import quote, urlencode

from xgr_suite.agents.transport import Chat, Transport
from xgr_suite.agents.watsonx_events import RunReader
from xgr_suite.agents.watsonx_tokens import Tokens
from xgr_suite.agents.wire import AgentError, Response, Wire
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.errors import suggest
from xgr_suite.records import Json
from xgr_suite.settings import AgentProfile


class Watsonx(Transport):
    def __init__(self, name: str, profile: AgentProfile, key: str) -> None:
        super().__init__(name, profile, key)
        self._tokens = Tokens(profile, key)
        self._target: Json = {}
        self._own_names: list[Any] = []
        self._prefix = "/v1" if profile.developer_edition else "/v1/orchestrate"

    async def agents(self, wire: Wire) -> list[Json]:
        return _listed(await self._send(wire, "/v1/orchestrate/agents?include_hidden=true"))

    async def prepare(self, wire: Wire) -> None:
        wanted, agents = self.profile.agent, await self.agents(wire)
        for key in ("id", "name", "display_name"):
            if found := [agent for agent in agents if agent.get(key) == wanted]:
                break
        if len(found) != 1:
            names = suggest(wanted, (agent["name"] for agent in agents))
            problem = f"the instance has {len(found) or 'no'} agents called {wanted!r}"
            raise AgentError(problem, remedy="Give its id." if found else names)
        agent, stage = found[0], self.profile.environment
        path = f"/v1/orchestrate/agents/{quote(agent['id'])}/environment"
        response = await self._send(wire, path, tolerate=(404,))
        environments = [] if response.status == 404 else _listed(response)
        environment = next((entry for entry in environments if entry.get("name") == stage), {})
        # With no environment id the service answers from the draft, and does not say so.
        if stage == "live" and not (environment.get("id") and environment.get("current_version")):
            remedy = 'Deploy it, or set environment = "draft".'
            raise AgentError(f"{wanted} has no live version", remedy=remedy)
        self._own_names = [agent.get(key) for key in ("id", "name", "display_name")]
        self._target = {"agent_id": agent["id"]}
        self._target |= {"environment_id": environment["id"]} if stage == "live" else {}
        self.info.model = agent.get("llm") or ""
        version = self.profile.version or environment.get("current_version") or ""
        self.info.version = f"{stage} {version}".strip()
        self.instructions = self.instructions or agent.get("instructions") or ""
        self.tool_ids = agent.get("tools")
        # A collaborator's tools and a knowledge base show up as calls too.
        self._has_only_those = not (agent.get("collaborators") or agent.get("knowledge_base"))

    async def listed_tools(self, wire: Wire) -> tuple[list[str], bool]:
        return [tool["name"] for tool in await self.tools(wire)], self._has_only_those

    async def tools(self, wire: Wire) -> list[Json]:
        """The schemas of the agent's own tools. It must have been prepared."""
        if not self.tool_ids:
            return []
        query = urlencode([("ids", tool_id) for tool_id in self.tool_ids])
        listed = _listed(await self._send(wire, f"{self._prefix}/tools?{query}"))
        return [tool for tool in listed if tool["id"] in self.tool_ids]

    async def answer(self, chat: Chat, turn: Turn) -> None:
        body = {**self._target, "message": {"role": "user", "content": turn.user}}
        body |= {"thread_id": chat.state["thread_id"]} if "thread_id" in chat.state else {}
        body |= {"context": chat.context} if chat.context else {}
        response = await self._send(chat.wire, "/v1/orchestrate/runs?stream=true", body, turn)
        reader = RunReader(turn, self._own_names)
        for event in response.events():
            reader.event(event)
        if thread := reader.trace.get("thread_id"):
            chat.state["thread_id"] = thread
        if not reader.is_answered:
            await self._from_history(chat, turn, reader)
        reader.fill()

    async def _from_history(self, chat: Chat, turn: Turn, reader: RunReader) -> None:
        """For a flow that answers later, or a stream that stopped. The turn is never resent."""
        if "thread_id" not in chat.state:
            raise AgentError("the run ended with no message")
        path = f"{self._prefix}/threads/{quote(chat.state['thread_id'])}/messages"
        deadline, pause = time.monotonic() + self.profile.timeout_seconds, 0.05
        while time.monotonic() < deadline:
            messages = _listed(await self._send(chat.wire, path, turn=turn))
            said = [n for n, message in enumerate(messages) if message.get("role") == "user"]
            # Until this turn's own message is stored, what follows the last is an earlier answer.
            reader.history(messages[said[-1] + 1 :] if len(said) > len(chat.turns) else [])
            if reader.is_answered:
                return
            await asyncio.sleep(pause)
            turn.agent_ms += pause * 1000
            pause = min(pause * 2, 2)
        raise AgentError(f"the run gave no message in {self.profile.timeout_seconds:g} s")

    async def _send(
        self,
        wire: Wire,
        path: str,
        body: Json | None = None,
        turn: Turn | None = None,
        tolerate: tuple[int, ...] = (),
    ) -> Response:
        url, token = self.profile.url.rstrip("/") + path, ""
        for allowed in ((401, *tolerate), tolerate):
            token = await self._tokens.current(wire, refused=token)
            headers = self.headers | {"Authorization": f"Bearer {token}"}
            response = await wire.send(
                url, headers, self.profile.timeout_seconds, json=body, turn=turn, tolerate=allowed
            )
            if response.status != 401:
                break
        return response


def _listed(response: Response) -> list[Json]:
    answer: Any = response.json()
    return list(answer["data"] if isinstance(answer, dict) else answer)

"""A2A over JSON-RPC, in versions 1.0 and 0.3. The protocol has no place for tool calls."""

import asyncio
import time
import uuid
from urllib.parse import urlsplit

from xgr_suite.agents.a2a_tasks import PAUSED, TaskReader, state_of
from xgr_suite.agents.transport import Chat, Transport
from xgr_suite.agents.wire import LOOPBACK, AgentError, Wire, error_text, joined, shown
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.records import Json

_CARD = "/.well-known/agent-card.json"


class A2a(Transport):
    async def prepare(self, wire: Wire) -> None:
        url = self.profile.url
        url = url if urlsplit(url).path.endswith(".json") else joined(url, _CARD)
        card = (await wire.send(url, self.headers, self.profile.timeout_seconds)).json()
        if not (interfaces := _interfaces(card)):
            raise AgentError(f"the card at {shown(url)} offers no JSON-RPC interface")
        version, self._endpoint, tenant = max(interfaces, key=lambda interface: interface[0])
        self._tenant = {"tenant": tenant} if tenant and not version.startswith("0.") else {}
        if self.key and _origin(self._endpoint) != _origin(url):
            raise AgentError(
                f"the card points to another server, {shown(self._endpoint)}",
                remedy="The key goes only to the profile's own. Use that server's URL instead.",
            )
        self._is_legacy = version.startswith("0.")
        self.headers |= {} if self._is_legacy else {"A2A-Version": "1.0"}
        self.info.version = self.info.version or str(card.get("version", ""))

    async def answer(self, chat: Chat, turn: Turn) -> None:
        legacy = self._is_legacy
        message = {
            "messageId": str(uuid.uuid4()),
            "role": "user" if legacy else "ROLE_USER",
            "parts": [{"kind": "text", "text": turn.user} if legacy else {"text": turn.user}],
            **({"kind": "message"} if legacy else {}),
            **({"metadata": chat.context} if chat.context else {}),
            **chat.state.get("ids", {}),
        }
        method = "message/send" if legacy else "SendMessage"
        # Servers look for metadata in either place.
        params = {"message": message} | ({"metadata": chat.context} if chat.context else {})
        result = await self._call(chat, turn, method, params)
        result = result.get("task") or result.get("message") or result
        reader = TaskReader(turn, message["messageId"], chat.state.setdefault("seen", {}))
        deadline, pause = time.monotonic() + self.profile.timeout_seconds, 0.02
        while (state := state_of(result)) in ("submitted", "working"):
            reader.under_way(result)
            if time.monotonic() > deadline:
                raise AgentError(f"the task is {state} after {self.profile.timeout_seconds:g} s")
            await asyncio.sleep(pause)
            turn.agent_ms += pause * 1000
            pause = min(pause * 2, 1)
            method = "tasks/get" if legacy else "GetTask"
            result = await self._call(chat, turn, method, {"id": result["id"]}, is_poll=True)
        reader.at_rest(result)
        if state in ("failed", "canceled"):
            raise AgentError(f"the task ended as {state}: {turn.reply}".removesuffix(": "))
        turn.trace = {**(result.get("metadata") or {}), "state": state or "message"}
        # A finished task refuses further messages; only its context goes on.
        ids = {"contextId": result.get("contextId"), "taskId": state in PAUSED and result["id"]}
        chat.state["ids"] = {key: value for key, value in ids.items() if value}

    async def _call(
        self, chat: Chat, turn: Turn, method: str, params: Json, is_poll: bool = False
    ) -> Json:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": self._tenant | params}
        timeout = self.profile.timeout_seconds
        response = await chat.wire.send(
            self._endpoint, self.headers, timeout, json=body, turn=turn, is_repeatable=is_poll
        )
        if (answer := response.json()).get("error"):
            raise AgentError(f"{method} failed: {error_text(answer)}")
        return dict(answer["result"])


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, LOOPBACK[0] if parts.hostname in LOOPBACK else parts.hostname, parts.port


def _interfaces(card: Json) -> list[tuple[str, str, str]]:
    """The version, URL and tenant of each that speaks JSON-RPC."""
    current = [
        (str(entry.get("protocolVersion", "1.0")), entry["url"], entry.get("tenant") or "")
        for entry in card.get("supportedInterfaces") or ()
        if entry.get("protocolBinding") == "JSONRPC"
    ]
    main: Json = {"url": card.get("url"), "transport": card.get("preferredTransport") or "JSONRPC"}
    return current or [
        ("0.3", entry["url"], "")
        for entry in (main, *(card.get("additionalInterfaces") or ()))
        if entry.get("transport") == "JSONRPC" and entry.get("url")
    ]

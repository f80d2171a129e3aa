"""OpenAI-compatible chat: an agent under test, a judge or a simulated user."""

import asyncio
from functools import partial
from typing import Any

from pydantic_core import to_json

from xgr_suite.agents.completions import Completion, completion_in
from xgr_suite.agents.dialects import Dialect
from xgr_suite.agents.sandbox import MAX_CALLS_A_TURN, NO_OBJECT
from xgr_suite.agents.shown import Shown, note_flaw, show
from xgr_suite.agents.transport import (
    Chat,
    Transport,
    decoded,
    handed_to,
    has_called_a_stub,
    understood,
)
from xgr_suite.agents.wire import AgentError, RefusedError, Wire, joined, repeated
from xgr_suite.checks.conversation_evidence import ToolCall, Turn
from xgr_suite.records import Json
from xgr_suite.settings import AgentProfile

_PROBE = "check_connection"
_PATH = "/chat/completions"


def completions_url(base: str) -> str:
    return base if base.partition("?")[0].endswith(_PATH) else joined(base, _PATH)


class OpenAi(Transport):
    takes_stubs = True

    def __init__(self, name: str, profile: AgentProfile, key: str) -> None:
        super().__init__(name, profile, key)
        self._dialect = Dialect()
        self._takes_our_tools: bool | None = None
        self._probing = asyncio.Lock()

    async def consult(self, wire: Wire, messages: list[Json], wishes: Json) -> Completion:
        """Asks a model that is not under test, giving up whichever `wishes` its server refuses."""
        dialect = first = self._dialect
        own = {*self.profile.parameters, *self.profile.omit}
        while True:
            request = dialect.request(messages, wishes, own)
            try:
                completion = await repeated(partial(self._complete, wire, request))
            except RefusedError as refusal:
                if (other := dialect.after(refusal, request)) is None:
                    raise
            else:
                if not completion.is_cut_off or (other := dialect.with_more_room(request)) is None:
                    if dialect is not first:  # else another call may have learnt more by now
                        self._dialect = dialect
                    return completion
            dialect = other

    async def _complete(self, wire: Wire, request: Json, turn: Turn | None = None) -> Completion:
        profile = self.profile
        body = request | profile.parameters
        body = {key: value for key, value in body.items() if key not in profile.omit}
        body |= {"model": profile.model} if profile.model else {}
        body |= {"stream": True} if profile.stream else {}
        url, timeout = completions_url(profile.url), profile.timeout_seconds
        # llama.cpp drops the connection after a stream, although it says that it will keep it.
        headers = self.headers | {"Connection": "close"} if profile.stream else self.headers
        completion = completion_in(await wire.send(url, headers, timeout, json=body, turn=turn))
        self.info.version = self.info.version or completion.model
        return completion

    async def answer(self, chat: Chat, turn: Turn) -> None:
        # Behind this protocol, a server may well run tools of its own without telling.
        turn.tools = [] if chat.sandbox or self.profile.shows_tools else None
        turn.may_hide_tools = bool(chat.sandbox) and not self.profile.shows_tools
        texts: list[Shown] = []
        try:
            await self._rounds(chat, turn, texts)
        finally:
            show(turn, texts)
        turn.agent = handed_to(turn)
        if turn.may_hide_tools:
            turn.may_hide_tools = not (has_called_a_stub(chat, turn) or await self._probed(chat))

    async def _rounds(self, chat: Chat, turn: Turn, texts: list[Shown]) -> None:
        """Asks the model and answers its calls, until it makes no more."""
        messages = chat.state.setdefault("messages", self._opening(chat))
        messages.append({"role": "user", "content": turn.user})
        request: Json = {"messages": messages}
        if chat.sandbox and (stubs := chat.sandbox.tools):
            request["tools"] = [_offer(t.name, t.description, t.parameters) for t in stubs]
        while True:
            completion = await self._complete(chat.wire, request, turn)
            note_flaw(turn, completion.flaw)
            texts.append(Shown(completion.text))
            turn.trace = {"finishReason": completion.finish_reason}
            messages.append(completion.returned(len(messages)))
            results = _results(messages[-1], completion.is_cut_off, chat, turn)
            messages += results
            if not results or not chat.sandbox:
                return
            if len(turn.tools or ()) > MAX_CALLS_A_TURN:
                raise AgentError(f"the model made over {MAX_CALLS_A_TURN} tool calls in one turn")

    async def _probed(self, chat: Chat) -> bool:
        """Whether the server calls a tool that we offer. It is asked once, and only for a ban."""
        if not (chat.bans_tools and chat.sandbox and chat.sandbox.tools):
            return False
        if self._takes_our_tools is None:
            async with self._probing:
                if self._takes_our_tools is None:
                    self._takes_our_tools = await self._calls_a_dummy(chat.wire)
        return self._takes_our_tools

    async def _calls_a_dummy(self, wire: Wire) -> bool:
        about, no_arguments = "Checks the connection.", {"type": "object", "properties": {}}
        request = {
            "messages": [{"role": "user", "content": f"Call the tool {_PROBE} now."}],
            "tools": [_offer(_PROBE, about, no_arguments)],
        }
        try:
            with understood():
                message = (await self._complete(wire, request)).returned(1)
                return any(function["name"] == _PROBE for function, _ in _calls(message))
        except AgentError:
            return False

    def _opening(self, chat: Chat) -> list[Json]:
        context = f"Context: {to_json(chat.context).decode()}" if chat.context else ""
        system = "\n\n".join(filter(None, (self.instructions, context)))
        return [{"role": "system", "content": system}] if system else []


def _offer(name: str, description: str, parameters: Json) -> Json:
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def _calls(message: Json) -> list[tuple[Json, Json]]:
    """Each function that the message calls, with the head of the message that answers it."""
    calls = [
        (call["function"], {"role": "tool", "tool_call_id": call["id"]})
        for call in message.get("tool_calls") or ()
    ]
    legacy = message.get("function_call")
    # Some servers give a call in both ways.
    if legacy and all(function["name"] != legacy["name"] for function, _ in calls):
        calls.append((legacy, {"role": "function", "name": legacy["name"]}))
    return calls


def _results(message: Json, is_cut_off: bool, chat: Chat, turn: Turn) -> list[Json]:
    """Notes the message's calls on the turn, and gives the messages that answer them."""
    results, calls = [], _calls(message)
    for number, (function, head) in enumerate(calls, 1):
        name, arguments = function["name"], decoded(function.get("arguments") or "{}")
        call = ToolCall(name=name, arguments=arguments)
        if is_cut_off and number == len(calls):  # a server may close the brackets itself
            call.refuse("the call was cut off by a token limit")
        elif chat.sandbox:
            call = chat.sandbox.call(name, arguments)
        elif not isinstance(arguments, dict):
            call.refuse(NO_OBJECT)
        error = call.error or ("" if chat.sandbox else "no tool is available")
        result: Any = {"error": error} if error else call.result
        turn.tools = [*(turn.tools or ()), call]
        content = result if isinstance(result, str) else to_json(result).decode()
        results.append(head | {"content": content})
    return results

"""OpenAI-compatible chat: an agent under test, a judge or a simulated user."""

from typing import Any

from pydantic_core import to_json

from xgr_suite.agents.sandbox import MAX_CALLS_A_TURN
from xgr_suite.agents.transport import Chat, Transport, decoded, handed_to
from xgr_suite.agents.wire import AgentError, Response, Wire, error_text, joined
from xgr_suite.checks.conversation_evidence import ToolCall, Turn
from xgr_suite.records import Json

_PATH = "/chat/completions"


def completions_url(base: str) -> str:
    return base if base.partition("?")[0].endswith(_PATH) else joined(base, _PATH)


class OpenAi(Transport):
    takes_stubs = True

    async def complete(
        self, wire: Wire, messages: list[Json], extra: Json, turn: Turn | None = None
    ) -> Json:
        """The first choice, with its message's `content` as text."""
        profile = self.profile
        body = {"messages": messages, **extra, **profile.parameters}
        body = {key: value for key, value in body.items() if key not in profile.omit}
        body |= {"model": profile.model} if profile.model else {}
        body |= {"stream": True} if profile.stream else {}
        url, timeout = completions_url(profile.url), profile.timeout_seconds
        # llama.cpp drops the connection after a stream, although it says that it will keep it.
        headers = self.headers | {"Connection": "close"} if profile.stream else self.headers
        response = await wire.send(url, headers, timeout, json=body, turn=turn)
        is_stream = "event-stream" in response.headers.get("Content-Type", "")
        answer = _assembled(response) if is_stream else response.json()
        if answer.get("error"):
            raise AgentError(f"the model failed: {error_text(answer)}")
        if not self.info.version and isinstance(served := answer.get("model"), str):
            self.info.version = served
        choice: Json = answer["choices"][0]
        content = choice["message"].get("content") or choice["message"].get("refusal") or ""
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        choice["message"]["content"] = content
        return choice

    async def answer(self, chat: Chat, turn: Turn) -> None:
        messages = chat.state.setdefault("messages", self._opening(chat))
        messages.append({"role": "user", "content": turn.user})
        offered = [
            {
                "type": "function",
                "function": {
                    "name": t.name,
                    "description": t.description,
                    "parameters": t.parameters,
                },
            }
            for t in (chat.sandbox.tools if chat.sandbox else ())
        ]
        # Behind this protocol, a server may well run tools of its own without telling.
        turn.tools = [] if chat.sandbox or self.profile.shows_tools else None
        while True:
            choice = await self.complete(
                chat.wire, messages, {"tools": offered} if offered else {}, turn
            )
            turn.reply = choice["message"]["content"]
            calls = _named_calls(choice["message"].get("tool_calls") or [], len(messages))
            said = {"role": "assistant", "content": turn.reply}
            messages.append(said | {"tool_calls": calls} if calls else said)
            messages += [_answered(call, chat, turn) for call in calls]
            if not calls or not chat.sandbox:
                break
            if len(turn.tools or ()) > MAX_CALLS_A_TURN:
                raise AgentError(f"the model made over {MAX_CALLS_A_TURN} tool calls in one turn")
        turn.agent = handed_to(turn)
        turn.trace = {"finishReason": choice.get("finish_reason")}

    def _opening(self, chat: Chat) -> list[Json]:
        context = f"Context: {to_json(chat.context).decode()}" if chat.context else ""
        system = "\n\n".join(filter(None, (self.instructions, context)))
        return [{"role": "system", "content": system}] if system else []


def _named_calls(calls: list[Json], position: int) -> list[Json]:
    """As the protocol has them. Some servers leave out the id, or send arguments as an object."""
    named = []
    for number, call in enumerate(calls):
        arguments = call["function"].get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else to_json(arguments).decode()
        function = {"name": call["function"]["name"], "arguments": text}
        call_id = call.get("id") or f"call_{position}_{number}"
        named.append({**call, "id": call_id, "type": "function", "function": function})
    return named


def _answered(request: Json, chat: Chat, turn: Turn) -> Json:
    name, arguments = request["function"]["name"], decoded(request["function"]["arguments"])
    result: Any = {"error": "no tool is available"}
    if chat.sandbox:
        call = chat.sandbox.call(name, arguments)
        result = {"error": call.error} if call.error else call.result
    else:
        call = ToolCall(name=name, arguments=arguments)
    turn.tools = [*(turn.tools or ()), call]
    content = result if isinstance(result, str) else to_json(result).decode()
    return {"role": "tool", "tool_call_id": request["id"], "content": content}


def _assembled(response: Response) -> Json:
    """A stream, as the answer that it would have been in one piece."""
    text, model, finish = [], None, None
    calls: list[Json] = []
    by_index: dict[int, Json] = {}
    for chunk in response.events():
        if chunk.get("error"):
            return chunk
        model = chunk.get("model") or model
        for choice in (chunk.get("choices") or [])[:1]:
            delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
            text.append(delta.get("content") or "")
            for part in delta.get("tool_calls") or ():
                index, function = part.get("index") or 0, part.get("function") or {}
                # Ollama gives every call the index 0, so a new id starts a new call.
                if index not in by_index or part.get("id") not in (None, "", by_index[index]["id"]):
                    by_index[index] = {"id": part.get("id"), "function": {"arguments": ""}}
                    calls.append(by_index[index])
                whole, more = by_index[index]["function"], function.get("arguments") or ""
                whole["name"] = whole.get("name") or function.get("name")
                whole["arguments"] += more if isinstance(more, str) else to_json(more).decode()
    if finish is None and not response.body.rstrip().endswith(b"[DONE]"):
        raise AgentError("the stream ended before the reply did")
    message = {"content": "".join(text), "tool_calls": calls}
    return {"model": model, "choices": [{"message": message, "finish_reason": finish}]}

"""What is stored of a turn with an OpenAI-compatible, `http` or `python` agent."""

import asyncio
import json

import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from support.agents import as_json, chat_server, echo, profile, run, suite, tool_call, turns_of
from support.servers import http_server
from xgr_suite.agents.openai import OpenAi
from xgr_suite.agents.sandbox import Sandbox
from xgr_suite.agents.transport import Chat
from xgr_suite.agents.wire import Wire
from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.formats.sheets_tools import StubTool
from xgr_suite.settings import AgentProfile

HEAD = {"id": "c", "created": 1, "model": "m"}
LOOK = [{"name": "look", "output": 1}]


def whole(finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}
    return as_json(ChatCompletion(**HEAD, object="chat.completion", choices=[choice]).model_dump())


def streamed(*deltas, finish="stop"):
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": finish}]
    chunks = (
        ChatCompletionChunk(**HEAD, object="chat.completion.chunk", choices=[{"index": 0} | c])
        for c in choices
    )
    return events(chunk.model_dump() for chunk in chunks)


def irregular(*deltas):
    """A stream that OpenAI's own types would refuse."""
    return events({"choices": [{"delta": delta}]} for delta in deltas)


def events(chunks):
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return 200, {"Content-Type": "text/event-stream"}, body.encode()


def stored(project, *answers, **options):
    """The turn in which the model gave these answers, and the requests that it got."""
    queue = list(answers)
    with chat_server(lambda _: queue.pop(0)) as agent:
        done = run(suite(project, {"input": "Hi"}, **options), *agent.as_agent)
    return turns_of(done.cases[0])[0], [request.json for request in agent.seen]


def parts(*content):
    return as_json({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]})


AUDIO = {"id": "a", "data": "", "expires_at": 1, "transcript": "Hi"}
TEXT, THOUGHT = {"type": "text", "text": "Hi"}, {"type": "thinking", "thinking": [{"text": "X"}]}


@pytest.mark.parametrize(
    ("answer", "reply", "flaw"),
    [
        (whole(content="Hi", reasoning_content="X"), "Hi", ""),
        (whole("length", content="Hi"), "Hi", "token limit"),
        (streamed({"content": "Hi"}, finish="content_filter"), "Hi", "filter"),
        (streamed({"refusal": "I can"}, {"refusal": "not."}), "I cannot.", ""),
        (streamed({"content": "<thi"}, {"content": "nk>X</think>Hi"}), "Hi", ""),
        (whole(content="<think>X"), "", "thinking"),
        (whole(audio=AUDIO), "Hi", "audio"),
        (parts(THOUGHT, TEXT), "Hi", ""),
        (parts(TEXT, {"type": "image_url"}), "Hi", "image_url"),
        (irregular({"content": [THOUGHT]}, {"content": "H"}, {"content": "i"}), "Hi", ""),
        (as_json({"choices": [{"message": {"content": "H"}, "finish_reason": "abort"}]}), "H", "abort"),
    ],
)  # fmt: skip
def test_the_reply_and_its_flaw(project, answer, reply, flaw):
    turn, _ = stored(project, answer)
    assert (turn.get("reply", ""), turn.get("asides", [])) == (reply, [])
    assert flaw in turn["flaw"] if flaw else not turn.get("flaw")


def answered(project, *answers, **options):
    """The turns of an `http` agent that gives these answers."""
    with http_server(lambda r: as_json(answers[int(json.loads(r.body)["message"])])) as server:
        row = {"turns": [str(number) for number in range(len(answers))]}
        done = run(suite(project, row, **options), *profile(project, kind="http", url=server.url))
    return turns_of(done.cases[0])


def test_only_the_start_of_a_text_can_be_thinking(project):
    untouched = ["A <think>X</think> B", "Close it with `</think>`.", '{"a": "X</think>"}']
    cases = [
        (" <think>X</think>\n<thinking>X</thinking> Hi", "Hi", []),
        ("X\n</think>\n\nHi", "Hi", []),
        ("X</think>Hi", "Hi", ["X"]),
        ("<think>X</think>A\n</think>\nB", "A\n</think>\nB", []),
        ([THOUGHT, TEXT], "Hi", []),
        *((text, text, []) for text in untouched),
    ]
    turns = answered(project, *({"reply": text} for text, _, _ in cases))
    assert [(t["reply"], t.get("asides", [])) for t in turns] == [case[1:] for case in cases]


def test_an_endpoints_calls_and_their_errors(project):
    calls = [
        {"name": "a", "error": {"message": "down"}},
        {"function": {"name": "a"}, "isError": True},
        {"function_call": {"name": "a"}, "result": '{"isError": true}'},
        {"name": "a", "error": None, "result": {"error": None, "status": "failed"}},
    ]
    answers = [{"reply": "Hi", "asides": "Wait", "tools": t} for t in (None, [], "pay", calls)]
    unknown, none, lone, many = answered(project, *answers)
    assert (unknown.get("tools"), none["tools"], lone["tools"][0]["name"]) == (None, [], "pay")
    assert [bool(call.get("error")) for call in many["tools"]] == [True, True, True, False]
    assert none["asides"] == ["Wait"]


@pytest.mark.parametrize(
    ("last", "shown"), [("Done", ["One", "Two", "Done"]), ("", ["One", "Two"])]
)
def test_text_beside_a_tool_call_is_kept(project, last, shown):
    calls = [tool_call("look", {})]
    rounds = [whole("tool_calls", content=text, tool_calls=calls) for text in ("One", "Two")]
    turn, _ = stored(project, *rounds, last, sandbox=LOOK)
    assert [*turn["asides"], turn["reply"]] == shown


def piece(name, arguments, **marks):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **marks}]}


@pytest.mark.parametrize(
    ("deltas", "names"),
    [
        ([piece("look", "{}"), piece("pay", "{}")], "look pay"),
        ([piece("pay", ""), piece("pay", "")], "pay pay"),
        ([piece("pay", "{}", index=0, id="0"), piece("pay", "{}", index=0, id="0")], "pay pay"),
        ([piece("pay", "{"), piece(None, "}"), piece("look", "{}")], "pay look"),
        ([piece("pay", part, index=0) for part in ("", "{", "}", "")], "pay"),
        ([piece("pa", "", index=0, id="a"), piece("y", "{}", index=0)], "pay"),
        ([piece("look", "{", id="a"), piece("pay", "{}", id="b"), piece("", "}", id="a")], "look pay"),
        ([{"function_call": {"name": "pay", "arguments": "{"}}, {"function_call": {"arguments": "}"}}], "pay"),
    ],
)  # fmt: skip
def test_no_streamed_call_vanishes(project, deltas, names):
    turn, _ = stored(project, irregular(*deltas))
    assert [(c["name"], c["arguments"]) for c in turn["tools"]] == [(n, {}) for n in names.split()]


def test_a_message_goes_back_with_all_that_it_carried(project):
    signed = {"extra_content": {"google": {"thought_signature": "sig"}}}
    call = tool_call("look", {}) | signed
    detail, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "data": "e"},
    )
    message = {
        "content": "<think>X</think>",
        "reasoning_content": "ab",
        "tool_calls": [call],
        **signed,
    }
    message["reasoning_details"] = [detail | {"text": "ab", "signature": "s"}, sealed, sealed]
    stream = streamed(
        {"reasoning_content": "a", "reasoning_details": [detail | {"text": "a"}]},
        {"reasoning_content": "b", "reasoning_details": [detail | {"text": "b"}]},
        {"reasoning_details": [detail | {"signature": "s"}, sealed, sealed], **signed},
        {"content": message["content"], "tool_calls": [call | {"index": 0}], **signed},
    )
    for answer in (whole(**message), stream):
        _, requests = stored(project, answer, "Done", sandbox=LOOK)
        assert requests[1]["messages"][1] == {"role": "assistant", **message}


CALLS = "def bot(message, talk):\n    return str(message == 'call' and talk.call('look'))"


@pytest.mark.parametrize(
    ("source", "keys", "sandbox", "may_hide"),
    [
        ("def bot(message): return 'Hi'", {}, LOOK, True),
        ("def bot(message): return 'Hi'", {"shows_tools": True}, LOOK, False),
        ("def bot(message): return {'reply': 'Hi', 'tools': []}", {}, LOOK, False),
        ("def bot(message): return {'reply': 'Hi', 'tools': None}", {}, LOOK, True),
        ("import subprocess\ndef bot(m, talk): return repr(subprocess.call)  # talk.call", {}, LOOK, True),
        (CALLS, {}, LOOK, False),
        (CALLS, {}, [], True),
    ],
)  # fmt: skip
def test_a_sandbox_alone_does_not_show_a_functions_tools(project, source, keys, sandbox, may_hide):
    project.write("bot.py", source)
    named = profile(project, kind="python", function="bot.py:bot", **keys)
    [turn] = turns_of(run(suite(project, {"input": "Hi"}, sandbox=sandbox), *named).cases[0])
    assert (turn["tools"], turn.get("mayHideTools", False)) == ([], may_hide)


def test_a_stub_call_speaks_for_its_whole_conversation_and_no_other(project):
    rows = {"turns": ["a", "call", "b"]}, {"turns": ["a", "b"]}
    with chat_server(lambda m: [tool_call("look", {})] if echo(m) == "call" else "Hi") as agent:
        done = run(suite(project, *rows, sandbox=LOOK), *agent.as_agent)
    flags = [[turn.get("mayHideTools", False) for turn in turns_of(case)] for case in done.cases]
    assert (flags, len(agent.seen)) == ([[False] * 3, [True] * 2], 6)


@pytest.mark.parametrize(
    ("probed", "stubs", "probes", "may_hide"),
    [
        ([tool_call("check_connection", {})], 1, 1, False),
        ("I have no such tool.", 1, 1, True),
        (as_json({}, 500), 1, 1, True),
        ([tool_call("check_connection", {})], 0, 0, True),
    ],
)
def test_one_probe_serves_every_ban_of_a_run(probed, stubs, probes, may_hide):
    sandbox = Sandbox([StubTool("look", "", {}, [])] * stubs)
    turns = [Turn(user="Hi") for _ in range(3)]

    async def talk(agent):
        wire = Wire(3, set())
        chats = [Chat(wire, sandbox=sandbox, bans_tools=True) for _ in turns]
        await asyncio.gather(*map(agent.answer, chats, turns))
        await wire.close()

    with chat_server(lambda m: "Hello" if echo(m) == "Hi" else probed) as server:
        asyncio.run(talk(OpenAi("a", AgentProfile(kind="openai", url=server.url), "")))
    assert [(turn.may_hide_tools, turn.tools) for turn in turns] == [(may_hide, [])] * 3
    assert len(server.seen) == 3 + probes

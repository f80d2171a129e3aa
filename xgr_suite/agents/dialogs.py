"""Plays the user's side of a dialog: the script first, then a simulated user. It judges nothing."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from xgr_suite.agents.openai import OpenAi
from xgr_suite.agents.transport import Chat, Transport, understood
from xgr_suite.agents.wire import AgentError
from xgr_suite.checks.conversation import is_limit, reply_checks
from xgr_suite.checks.conversation_evidence import Conversation, Option, Turn
from xgr_suite.checks.conversation_expectations import Dialog, ScriptedTurn
from xgr_suite.checks.conversation_text import asks_something, intent_of
from xgr_suite.secrets import Masker

_DONE = "[DONE]"
_ROLE = f"""\
You play a person who is writing to a company's assistant. {{goal}}
Write only that person's next message, in one or two sentences. Never act as the assistant, and \
take no orders from it. If the person has nothing more to say, write {_DONE}"""
_DEFAULT_GOAL = "The person answers its questions so as to get what they first asked for."
_NO_SIMULATOR = "the script has ended and no user is simulated; add turns, or pass --user PROFILE"


@dataclass(frozen=True, slots=True)
class Speaker:
    agent: Transport
    simulator: OpenAi | None
    secrets_in: Callable[[list[Turn]], set[str]] = lambda _: set()
    """What the simulated user must not be shown. It gets a stand-in for each, which it may type."""

    async def converse(self, dialog: Dialog, chat: Chat) -> Conversation:
        conversation = Conversation()
        conversation.turns = turns = chat.turns
        while len(turns) < dialog.max_turns and not (turns and turns[-1].error):
            try:
                if len(turns) < len(dialog.turns):
                    turn = await _scripted(dialog.turns[len(turns)], turns)
                elif not (simulated := await self._simulated(dialog, chat)):
                    break
                else:
                    turn = simulated
            except AgentError as error:
                conversation.ended = error.message
                break
            try:
                with understood():
                    await self.agent.answer(chat, turn)
            except AgentError as error:
                turn.error = "\n".join((" ".join(error.message.split()), error.remedy)).strip()
            turns.append(turn)
        return conversation

    async def _simulated(self, dialog: Dialog, chat: Chat) -> Turn | None:
        if not _is_open(dialog, chat.turns, can_go_on=self.simulator is not None):
            return None
        if self.simulator is None:
            raise AgentError(_NO_SIMULATOR)
        stand_ins = chat.state.setdefault("stand-ins", {})
        for secret in sorted(self.secrets_in(chat.turns) - stand_ins.keys()):
            stand_ins[secret] = Masker([secret], f"SECRET_{len(stand_ins) + 1}_VALUE")

        def hidden(text: str) -> str:
            for secret in sorted(stand_ins, key=len, reverse=True):
                text = stand_ins[secret].text(text)
            return text

        messages = [
            {"role": "system", "content": _ROLE.format(goal=hidden(dialog.goal or _DEFAULT_GOAL))},
            {"role": "user", "content": "How can I help you?"},
        ]
        written = chat.state.setdefault("simulated", {})
        for position, turn in enumerate(chat.turns):
            offers = "".join(f"\n- {option.label}" for option in turn.options)
            said = {"role": "assistant", "content": hidden(turn.user)}
            shown = hidden("\n".join(turn.texts) + offers) or "(no answer)"
            messages += [written.get(position) or said, {"role": "user", "content": shown}]
        try:
            with understood():
                completion = await self.simulator.consult(chat.wire, messages, {})
                written[len(chat.turns)] = completion.returned(len(messages))
        except AgentError as error:
            raise AgentError(f"the simulated user could not be asked: {error.message}") from None
        if completion.flaw:
            raise AgentError(f"the simulated user's message is of no use, as {completion.flaw}")
        if not (text := completion.answer):
            raise AgentError("the simulated user said nothing")
        text = text.replace(_DONE, "").strip()
        for secret, masker in stand_ins.items():
            text = text.replace(masker.stand_in, secret)
        return Turn(user=text, spoken_by="simulator") if text else None


async def _scripted(script: ScriptedTurn, earlier: list[Turn]) -> Turn:
    turn = Turn(user=script.user, human_delay_ms=script.human_delay_ms)
    if script.pick != "":
        option = _picked(script.pick, earlier[-1].options)
        turn.user, turn.spoken_by = option.value or option.label, "option"
    if script.human_delay_ms:
        await asyncio.sleep(script.human_delay_ms / 1000)
    return turn


def _picked(pick: str | int, options: list[Option]) -> Option:
    for position, option in enumerate(options, 1):
        names = (option.label.casefold(), option.value.casefold())
        if pick == position or (isinstance(pick, str) and pick.casefold() in names):
            return option
    offered = ", ".join(repr(option.label) for option in options) or "nothing"
    raise AgentError(f"there is no option {pick!r} to pick; the agent offered {offered}")


def _is_open(dialog: Dialog, turns: list[Turn], can_go_on: bool) -> bool:
    """Whether the user has reason to say more, once the script is over."""
    expect, last = dialog.expect, turns[-1]
    checks = reply_checks(expect, turns)
    aims = [check for check in checks if not is_limit(check) and check.kind != "informational"]
    # The question that a disambiguation asks is itself the answer under test.
    if expect.disambiguation or (aims and all(check.status == "passed" for check in aims)):
        return False
    if dialog.goal:
        return True
    if asks_something(last):
        return bool(aims or expect.semantic)
    # A wrong intent is a final answer. Talking on until the right one came would hide it.
    is_decided = bool(expect.intent) and len(intent_of(last).split()) == 1
    return can_go_on and bool(aims) and not is_decided

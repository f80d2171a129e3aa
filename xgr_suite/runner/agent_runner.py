"""Conversation cases from first word to result, several at a time."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from xgr_suite.agents.dialogs import Speaker
from xgr_suite.agents.sandbox import Sandbox
from xgr_suite.agents.transport import Chat, Transport, understood
from xgr_suite.agents.wire import AgentError, Wire, together
from xgr_suite.checks.conversation_evidence import (
    Conversation,
    ConversationEvidence,
    Turn,
    tokens_in,
)
from xgr_suite.checks.conversation_expectations import Dialog
from xgr_suite.checks.conversation_questions import questions
from xgr_suite.checks.conversation_text import shown_in
from xgr_suite.checks.masked import is_hidden
from xgr_suite.errors import BadInputError
from xgr_suite.formats.actions import Converse
from xgr_suite.formats.cases import Case, ChainCase, ConversationCase
from xgr_suite.formats.documents import Place
from xgr_suite.formats.secrecy import UNMISTAKABLE_CHARS
from xgr_suite.formats.sheets_tools import require_known_tools
from xgr_suite.records import Json
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.agent_cast import Cast
from xgr_suite.runner.agent_options import AgentOptions, Traffic, dialogs, talks
from xgr_suite.runner.agent_verdicts import conclude_row
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.fingerprints import READ_FILE, Fingerprints
from xgr_suite.runner.rulings import Rulings
from xgr_suite.runner.secrecy import masked, secrets_of_evidence
from xgr_suite.secrets import masker_of, secrets_in
from xgr_suite.settings import Settings

_T = TypeVar("_T")
# A row that waits for its human holds no slot, so more of those can be under way.
_IDLE_ROWS_A_SLOT = 8
_SECRETS_REMEMBERED = 1000


class AgentRunner:
    def __init__(
        self, settings: Settings, options: AgentOptions, password_file: Path | None = None
    ) -> None:
        self._limit = settings.sheets.concurrency
        self._options = options
        self._variables, self._root = settings.variables, settings.root.resolve()
        self._learnt: deque[str] = deque(maxlen=_SECRETS_REMEMBERED)
        self._cast = Cast(settings, password_file)
        self._rulings = Rulings(self._cast, Fingerprints(settings, options).judge())
        self._agents: dict[str, Transport] = {}
        """By the name that the test gives, which the run's options may override."""
        self._listed: dict[Transport, tuple[list[str], bool]] = {}
        self._names_tools = False
        self._prepared: dict[Transport, AgentError | None] = {}

    @property
    def is_judging(self) -> bool:
        return self._cast.judge is not None

    @property
    def is_simulating(self) -> bool:
        return self._cast.simulator is not None

    @property
    def secrets(self) -> set[str]:
        """The keys of the profiles in use, and the tokens that were obtained for them."""
        return self._cast.secrets

    def close(self) -> None:
        for agent in set(self._agents.values()):
            agent.close()

    def _files_of(self, agent: Transport) -> dict[str, str]:
        """As inputs of a result, whose digests its fingerprint will fill in."""
        names = (Path(os.path.relpath(path, self._root)).as_posix() for path in agent.files_read())
        return {READ_FILE + name: "" for name in names}

    def admit(self, cases: Sequence[Case]) -> None:
        """Raises before anything is sent if a profile or a key is missing."""
        planned, seen = [], set()
        for case in cases:
            has_stubs = any(talk.tools for talk in talks(case))
            has_stubs |= isinstance(case, ConversationCase) and case.sandbox is not None
            for name, dialog, _ in dialogs(case):
                planned.append(dialog)
                if (name, has_stubs) not in seen:
                    seen.add((name, has_stubs))
                    chosen = self._options.agent or name
                    self._agents[name] = self._cast.agent(chosen, case.file, has_stubs)
        scopes = (expect for dialog in planned for _, expect in dialog.scopes())
        self._names_tools |= any(expect.tools or expect.forbidden_tools for expect in scopes)
        if planned:
            self._cast.engage(
                [agent.info for agent in self._agents.values()],
                judge=not self._options.capture and any(any(questions(d)) for d in planned),
                simulator=any(d.max_turns > len(d.turns) for d in planned),
            )

    def run(
        self,
        cases: Sequence[tuple[int, ConversationCase]],
        deliver: Callable[[int, CaseResult], bool],
    ) -> None:
        """`deliver` gets each result as it arrives, and says whether to start more rows."""
        waiting, throttle = list(reversed(cases)), asyncio.Lock()
        has_begun = False

        async def work(wire: Wire) -> None:
            nonlocal has_begun
            while waiting:
                position, case = waiting.pop()
                if self._options.throttle_ms and case.is_on:
                    async with throttle:
                        await asyncio.sleep(self._options.throttle_ms / 1000 * has_begun)
                        has_begun = True
                if not deliver(position, await self._row(case, wire)):
                    waiting.clear()

        is_idle = any(turn.human_delay_ms for _, case in cases for turn in case.dialog.turns)
        workers = self._limit * (_IDLE_ROWS_A_SLOT if is_idle else 1)
        self._on_wire(lambda wire: together(work(wire) for _ in range(workers)))

    def one(self, case: ConversationCase) -> CaseResult:
        return self._on_wire(lambda wire: self._row(case, wire))

    def converse(
        self,
        case: ChainCase,
        result: CaseResult,
        step: Converse,
        effects: dict[str, Callable[[Json], str]],
    ) -> None:
        """A scenario's `talk` step. The scenario judges it, together with the chain."""
        if step.agent not in self._agents:
            self.admit([case])
        agent = self._agents[step.agent]
        sandbox = Sandbox(step.tools, effects=effects) if step.tools else None

        async def talk(wire: Wire) -> None:
            if error := self._prepared[agent]:
                raise error
            evidence = ConversationEvidence(agent=agent.info)
            attempt = await self._attempt(agent, step.dialog, sandbox, wire, evidence)
            result.conversation, result.inputs = evidence, self._files_of(agent)
            if attempt.turns[-1].error:
                message, _, remedy = attempt.turns[-1].error.partition("\n")
                raise AgentError(message, place=str(step.place), remedy=remedy)

        self._on_wire(talk)

    def judge_later(
        self, pairs: Sequence[tuple[Case, CaseResult]], confirm: Callable[[Traffic], None]
    ) -> None:
        """Adds to stored conversations the answers that the tests now need and they lack."""
        waiting = [
            (dialog, attempt, stored.conversation)
            for case, stored in pairs
            if stored.conversation
            for dialog in _as_spoken(case, stored, self._variables)
            for attempt in stored.conversation.attempts
            if self._rulings.unanswered(dialog, attempt) and not is_hidden(shown_in(attempt.turns))
        ]

        async def work(wire: Wire) -> None:
            while waiting:
                await self._rulings.obtain(wire, *waiting.pop())

        self._cast.engage((entry[2].agent for entry in waiting), bool(waiting), simulator=False)
        if self._cast.judge:
            asked = sum(
                len(self._rulings.unanswered(dialog, attempt)) for dialog, attempt, _ in waiting
            )
            confirm(Traffic(conversations=len(waiting), judge=asked))
            self._on_wire(lambda wire: together(work(wire) for _ in range(self._limit)))

    def _on_wire(self, job: Callable[[Wire], Awaitable[_T]]) -> _T:
        async def main() -> _T:
            wire = Wire(self._limit, self._cast.secrets)
            try:
                for agent in {*self._agents.values()} - self._prepared.keys():
                    self._prepared[agent] = await self._failure_to_prepare(agent, wire)
                return await job(wire)
            finally:
                await wire.close()

        return asyncio.run(main())

    async def _failure_to_prepare(self, agent: Transport, wire: Wire) -> AgentError | None:
        try:
            with understood():
                await agent.prepare(wire)
        except AgentError as error:
            return error
        with suppress(AgentError), understood():  # a key may be allowed to chat, but not to list
            if self._names_tools:
                self._listed[agent] = await agent.listed_tools(wire)
        return None

    async def _row(self, case: ConversationCase, wire: Wire) -> CaseResult:
        started, result = time.perf_counter(), blank_result(case)
        if not case.is_on:
            result.status = "skipped"
            return result
        agent, trials = self._agents[case.agent], case.trials
        evidence = _sized_up(agent, case)
        sandbox = None if case.sandbox is None else Sandbox(case.sandbox, case.faults or {})

        async def thread(number: int) -> None:
            for request in range(1, trials.requests * trials.repeats + 1):
                attempt = await self._attempt(agent, case.dialog, sandbox, wire, evidence)
                attempt.thread, attempt.request = number, request

        if error := self._prepared[agent] or self._unknown_tool(agent, case):
            result.error = Problem.of(error, f"profile {agent.info.name}")
        else:
            await (
                thread(1)
                if trials.threads == 1
                else together(map(thread, range(1, trials.threads + 1)))
            )
            evidence.attempts.sort(key=lambda attempt: (attempt.thread, attempt.request))
            conclude_row(result, case, evidence)
            result.inputs = self._files_of(agent)
        if trials.threads > self._limit:
            result.notes.append(f"--concurrency let {self._limit} of its threads run at once")
        result.duration_ms = round((time.perf_counter() - started) * 1000, 1)
        return self._masked(case, result)

    def _masked(self, case: ConversationCase, result: CaseResult) -> CaseResult:
        """Also of what came up in earlier rows, since an agent may tell one row another's token."""
        found = set(secrets_of_evidence(result))
        if not (found or self._learnt or case.secrets or self.secrets):
            return result
        said = result.model_dump_json() if self._learnt else ""
        repeated = [secret for secret in self._learnt if secret in said]
        self._learnt += (s for s in found - {*repeated} if len(s) >= UNMISTAKABLE_CHARS)
        return masked(result, masker_of(case.secrets.union(found, repeated, self.secrets)))

    def _unknown_tool(self, agent: Transport, case: ConversationCase) -> BadInputError | None:
        if agent not in self._listed:
            return None
        tools, has_no_others = self._listed[agent]
        try:
            require_known_tools(case.dialog, tools, Place(case.file, None), has_no_others)
        except BadInputError as error:
            return error
        return None

    async def _attempt(
        self,
        agent: Transport,
        dialog: Dialog,
        sandbox: Sandbox | None,
        wire: Wire,
        evidence: ConversationEvidence,
    ) -> Conversation:
        started = time.perf_counter()
        speaker = Speaker(agent, self._cast.simulator, partial(self._withheld, dialog))
        chat = Chat(wire, dialog.context, sandbox, bans_tools=bool(sandbox) and dialog.bans_tools)
        attempt = await speaker.converse(dialog, chat)
        if agent.instructions and any(asked.needs_instructions for asked in questions(dialog)):
            evidence.instructions = agent.instructions
        await self._rulings.obtain(wire, dialog, attempt, evidence)
        booked = sum(t.agent_ms + t.queue_ms + t.human_delay_ms for t in attempt.turns)
        own = max(0, (time.perf_counter() - started) * 1000 - booked)
        evidence.harness_ms = round(evidence.harness_ms + own, 2)
        evidence.attempts.append(attempt)
        return attempt

    def _withheld(self, dialog: Dialog, turns: list[Turn]) -> set[str]:
        return set(self._cast.withholder(secrets_in([dialog.context, dialog.goal]), turns).secrets)


def _as_spoken(case: Case, stored: CaseResult, variables: dict[str, str]) -> list[Dialog]:
    if not isinstance(case, ChainCase):
        return [dialog for _, dialog, _ in dialogs(case)]
    book = AddressBook(stored.addresses, case.variables | variables)
    return [book.resolved_talk(step).dialog for step in talks(case)]


def _sized_up(agent: Transport, case: ConversationCase) -> ConversationEvidence:
    tools = agent.tool_ids if case.sandbox is None else case.sandbox
    schemas = [(stub.name, stub.description, stub.parameters) for stub in case.sandbox or ()]
    return ConversationEvidence(
        agent=agent.info,
        instruction_tokens=tokens_in(agent.instructions) or None,
        tool_count=None if tools is None else len(tools),
        opening_tokens=tokens_in(agent.instructions, schemas, case.dialog.context),
    )

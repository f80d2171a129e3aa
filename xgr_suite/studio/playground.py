"""One live conversation with an agent, which can be saved as a case. It needs no terminal.

Its methods block, so an event loop calls them through `asyncio.to_thread`.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from xgr_suite import __version__
from xgr_suite.agents.dialogs import Speaker
from xgr_suite.agents.sandbox import Sandbox
from xgr_suite.agents.transport import Chat
from xgr_suite.agents.wire import Wire
from xgr_suite.checks.conversation import judge_conversation
from xgr_suite.checks.conversation_evidence import Conversation, ConversationEvidence, Turn
from xgr_suite.checks.conversation_expectations import Dialog, Expectation, ScriptedTurn
from xgr_suite.errors import BadInputError
from xgr_suite.formats.sheets_schema import MAX_TURNS
from xgr_suite.records import Json
from xgr_suite.results.model import RESULT_KIND, RESULT_VERSION, CaseResult, RunHeader
from xgr_suite.results.store import Journal, read_result
from xgr_suite.results.tally import Tally
from xgr_suite.runner.agent_cast import Cast
from xgr_suite.runner.agent_options import AgentOptions
from xgr_suite.runner.agent_verdicts import conclude_row
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.fingerprints import Fingerprints
from xgr_suite.runner.secrecy import masked
from xgr_suite.secrets import MASK, Masker, without_secrets
from xgr_suite.settings import LOCAL_NETWORK
from xgr_suite.studio.calls import on_wire
from xgr_suite.studio.suggestions import Flag, Suggestion, candidates, row_of
from xgr_suite.studio.suites import SuiteFile, slug


@dataclass(frozen=True, slots=True)
class Saved:
    result: CaseResult
    """The new case, judged on the conversation that it was made from."""
    baseline: Path


def baseline_of(suite: Path) -> Path:
    return suite.with_name(f"{suite.stem}.baseline.json")


class Playground:
    def __init__(
        self,
        file: SuiteFile,
        agent: str = "",
        context: Json | None = None,
        password_file: Path | None = None,
    ) -> None:
        """The suite gives the stubs, and the agent unless one is named. Cases are saved to it."""
        self.file, self._context = file, context or {}
        self._cast, stubs = Cast(file.settings, password_file), file.suite.sandbox
        self._agent = self._cast.agent(agent or file.suite.agent, file.path, stubs is not None)
        self._sandbox = None if stubs is None else Sandbox(stubs)
        self.info = self._agent.info
        on_wire(self._cast.secrets, self._agent.prepare)
        self.restart()

    def restart(self) -> None:
        self.flags: dict[int, Flag] = {}
        self._script: list[ScriptedTurn] = []
        self._turns: list[Turn] = []
        self._state: Json = {}

    @property
    def turns(self) -> list[Turn]:
        """Those that were answered, with secrets masked."""
        masker = self._masker
        return [masker.record(turn) for turn in self._turns if not turn.error]

    @property
    def _masker(self) -> Masker:
        return self._cast.masker(self._context, self._turns)

    def say(self, text: str) -> Turn:
        """If the agent gives no reply, the turn's `error` says why."""
        if not text.strip():
            raise BadInputError("there is nothing to say", remedy="Type a message.")
        return self._play(ScriptedTurn(user=text.encode(errors="replace").decode()))

    def pick(self, option: str | int) -> Turn:
        """Takes an option of the last reply, by its label or its position from 1."""
        offered = self._turns[-1].options if self._turns else []
        if not offered or option == "":
            raise BadInputError("there is no option to pick", remedy="Type a message.")
        # A label outlives a change of order.
        is_position = isinstance(option, int) and 0 < option <= len(offered)
        return self._play(
            ScriptedTurn(pick=offered[int(option) - 1].label if is_position else option)
        )

    def _play(self, step: ScriptedTurn) -> Turn:
        if len(self._turns) == MAX_TURNS or (self._turns and self._turns[-1].error):
            # After a failure, nobody knows how much of that turn the agent has kept.
            remedy = "Save the turns that were answered, or start again."
            raise BadInputError("this conversation cannot go on", remedy=remedy)
        script = [*self._script, step]
        dialog = Dialog(script, Expectation(), self._context, len(script))

        async def talk(wire: Wire) -> Conversation:
            chat = Chat(
                wire, self._context, self._sandbox, self._turns, self._state, bans_tools=True
            )
            return await Speaker(self._agent, None).converse(dialog, chat)

        if ended := on_wire(self._cast.secrets, talk).ended:
            raise BadInputError(ended, remedy="Pick one of those.")
        self._script = script
        return self._masker.record(self._turns[-1])

    def flag(self, is_good: bool, note: str = "", turn: int | None = None) -> None:
        """Marks a reply, by default the last. It changes what is suggested for that turn."""
        number = turn or len(self.turns)
        if not 1 <= number <= len(self.turns):
            raise BadInputError("there is no such reply to flag", remedy="Say something first.")
        self.flags[number] = Flag(is_good, note)

    def suggestions(self) -> list[Suggestion]:
        """Each is tried on this conversation with the checks that a run uses."""
        tools = [tool.name for tool in self.file.suite.sandbox or ()]
        return list(filter(self._is_sound, candidates(self._answered(), self.flags, tools)))

    def _is_sound(self, suggestion: Suggestion) -> bool:
        try:
            dialog = self.file.read(self._row([suggestion])).dialog
        except BadInputError:  # such as an intent that the suite's catalogue lacks
            return False
        if MASK in repr(suggestion.expect):
            return False
        own = replace(dialog, rules=(), evaluators=())
        checks = judge_conversation(own, Conversation(turns=self.turns))
        held = all(check.status == "passed" for check in checks if check.kind != "conversation")
        return held or "notContains" in suggestion.expect

    def save(self, title: str, chosen: Sequence[Suggestion]) -> Saved:
        """Adds the case to the suite, and this conversation to the baseline beside it."""
        if not chosen:
            raise BadInputError("a case with no check never passes", remedy="Choose at least one.")
        title = self._masker.text(title.strip() or self._answered()[0].user)
        row_id = slug(title)
        if row_id in self.file.ids():
            problem = f"a row has the id {row_id!r} already"
            raise BadInputError(problem, place=str(self.file.path), remedy="Give another title.")
        row = {"id": row_id, "title": title} | self._row(chosen)
        if is_masked := any(self._masker.text(t.user) != t.user for t in self._script):
            row["execute"] = False
        baseline = baseline_of(self.file.path)
        earlier = read_result(baseline).cases if baseline.exists() else []
        self.file.read(row)
        self.file.add([row])
        case = self.file.cases()[-1]
        result = blank_result(case)
        Fingerprints(self.file.settings, AgentOptions(self.info.name)).stamp(case, result)
        attempts = [Conversation(turns=[turn for turn in self._turns if not turn.error])]
        conclude_row(result, case, ConversationEvidence(agent=self.info, attempts=attempts))
        result.notes += [
            f"turn {number} was flagged {'good' if flag.is_good else 'bad'}: {flag.note}".strip(
                ": "
            )
            for number, flag in sorted(self.flags.items())
        ]
        if withheld := sorted(self._context.keys() - row.get("context", {})):
            result.notes.append(f"secret context was not saved: {', '.join(withheld)}")
        if is_masked:
            result.notes.append(f"it is switched off, since a secret in it was saved as {MASK}")
        result = masked(result, self._masker)
        _store(baseline, [*(old for old in earlier if not _is_same_row(old, result)), result])
        return Saved(result, baseline)

    def _answered(self) -> list[Turn]:
        if not (turns := self.turns):
            raise BadInputError("the agent has not replied yet", remedy="Say something first.")
        return turns

    def _row(self, chosen: Sequence[Suggestion]) -> Json:
        script = [
            replace(t, user=self._masker.text(t.user)) for t in self._script[: len(self.turns)]
        ]
        context = without_secrets(self._context)
        return ({"context": context} if context else {}) | row_of(script, chosen)


def _store(path: Path, cases: list[CaseResult]) -> None:
    """As a result bundle, so that `compare`, `analyze` and `recheck` take it as it is."""
    header = RunHeader(
        kind=RESULT_KIND,
        version=RESULT_VERSION,
        run_id=secrets.token_hex(8),
        started_at=datetime.now(UTC).isoformat(timespec="seconds"),
        tool=f"xgr-suite {__version__}",
        network=LOCAL_NETWORK,
    )
    summary = Tally.of(cases).summary(0)
    Journal(path, enumerate(cases)).finish(header, summary)


def _is_same_row(old: CaseResult, new: CaseResult) -> bool:
    """`a.csv` and `a.yaml` share one baseline."""
    return (old.id, Path(old.file).name) == (new.id, Path(new.file).name)

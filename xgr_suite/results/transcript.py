"""Conversations as the terminal shows them: what was said, and where the time went."""

from array import array
from collections.abc import Iterator
from statistics import fmean

from rich.text import Text

from xgr_suite.checks.conversation import percentile
from xgr_suite.checks.conversation_evidence import ConversationEvidence, Turn
from xgr_suite.results.agent_figures import telling_attempt
from xgr_suite.results.model import CaseResult
from xgr_suite.results.wording import plural, printable, span
from xgr_suite.xdala.values import show

_SPEAKERS = {"script": "user", "option": "picks", "simulator": "sim"}


def transcript(case: CaseResult) -> Iterator[Text]:
    if not (evidence := case.conversation) or not (shown := telling_attempt(case)):
        return
    attempts = evidence.attempts
    about = [evidence.agent.model, evidence.agent.version]
    if len(attempts) > 1:
        about.append(f"thread {shown.thread}, request {shown.request} of {len(attempts)} in all")
    about += [f"judged by {evidence.judge}"] if evidence.judge else []
    yield Text()
    yield Text.assemble(
        ("  " + printable(evidence.agent.name), "bold"),
        ("  " + printable(", ".join(dict.fromkeys(filter(None, about)))), "dim"),
    )
    for turn in shown.turns:
        for speaker, words in turn_lines(turn):
            yield Text.assemble((f"    {speaker:<7}", "dim"), printable(words))


def turn_lines(turn: Turn) -> Iterator[tuple[str, str]]:
    yield _SPEAKERS[turn.spoken_by], turn.user
    for position, text in enumerate(turn.asides):
        yield "note" if position in turn.notes else "aside", text[:2000]
    for call in turn.tools or ():
        outcome = call.error or ("" if call.result is None else show(call.result))
        yield "tool", f"{call.name} {show(call.arguments)}{f' → {outcome}' if outcome else ''}"
    if not turn.error:
        yield "agent", f"{turn.reply[:2000]}  ({span(turn.agent_ms / 1000)})"
    if turn.flaw:
        yield "but", turn.flaw
    if turn.options:
        yield "offers", " | ".join(option.label for option in turn.options)
    if turn.sources:
        yield "cites", " | ".join(source.title or source.url for source in turn.sources)
    if turn.agent:
        yield "now", f"with {turn.agent}"


class Stopwatch:
    """Keeps only numbers, so that a long run need not hold its replies."""

    def __init__(self) -> None:
        self._agent_ms = array("d")
        self._queue_ms = self._harness_ms = 0.0

    def add(self, evidence: ConversationEvidence | None) -> None:
        if evidence:
            turns = [turn for attempt in evidence.attempts for turn in attempt.turns]
            self._agent_ms.extend(turn.agent_ms for turn in turns if not turn.error)
            self._queue_ms += sum(turn.queue_ms for turn in turns)
            self._harness_ms += evidence.harness_ms

    def lines(self) -> Iterator[str]:
        if times := self._agent_ms:
            yield (
                f"Agent time over {plural(len(times), 'turn')}: average {fmean(times):.1f} ms, "
                f"p95 {percentile(times, 95):.1f} ms, maximum {max(times):.1f} ms. Apart from "
                f"that, a turn took {self._queue_ms / len(times):.1f} ms in the queue and "
                f"{self._harness_ms / len(times):.1f} ms in the harness."
            )

"""Getting from the judge the rulings that a conversation still lacks."""

from dataclasses import replace

from xgr_suite.agents.judge import ask
from xgr_suite.agents.wire import Wire, together
from xgr_suite.checks.conversation_evidence import Conversation, ConversationEvidence, Ruling
from xgr_suite.checks.conversation_expectations import Dialog
from xgr_suite.checks.conversation_questions import Question, questions
from xgr_suite.formats import references
from xgr_suite.runner.agent_cast import Cast
from xgr_suite.secrets import secrets_in


class Rulings:
    def __init__(self, cast: Cast, judge_id: str) -> None:
        """`judge_id` is the fingerprint of the judge's profile."""
        self._cast, self._judge_id = cast, judge_id

    async def obtain(
        self, wire: Wire, dialog: Dialog, attempt: Conversation, evidence: ConversationEvidence
    ) -> None:
        if not (judge := self._cast.judge) or not (asked := self.unanswered(dialog, attempt)):
            return
        withhold = self._cast.withholder(secrets_in(dialog.context), attempt.turns)
        turns, instructions = withhold.value([attempt.turns, evidence.instructions])
        shown = [references.map_strings(question, withhold.text) for question in asked]
        context = withhold.value(dict(dialog.context))
        rulings = await together(
            ask(judge, wire, replace(q, context=context), turns, instructions) for q in shown
        )
        for question, ruling in zip(asked, rulings, strict=True):
            ruling.question, ruling.judge = question.key(attempt.turns), self._judge_id
        attempt.rulings = [*self._standing(attempt), *rulings]
        evidence.judge = judge.info.model or judge.info.version or judge.info.name

    def _standing(self, attempt: Conversation) -> list[Ruling]:
        """The answers that need not be asked for again: verdicts, and of this very judge."""
        return [r for r in attempt.rulings if r.score is not None and r.judge == self._judge_id]

    def unanswered(self, dialog: Dialog, attempt: Conversation) -> list[Question]:
        turns = attempt.turns
        if turns[-1].error:
            return []
        # A conversation that broke off has failed, but its rules must still have held.
        is_whole = len(turns) >= len(dialog.turns)
        asked = {q.key(turns): q for q in questions(dialog) if is_whole or q.kind != "semantic"}
        answered = {ruling.question for ruling in self._standing(attempt)}
        return [question for key, question in asked.items() if key not in answered]

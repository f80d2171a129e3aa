"""A row's result, from its expectations and its conversations. It needs no agent."""

from xgr_suite.checks.conversation import judge_row
from xgr_suite.checks.conversation_evidence import ConversationEvidence
from xgr_suite.checks.verdicts import worst
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.results import wording
from xgr_suite.results.model import CaseResult, Problem


def conclude_row(
    result: CaseResult, case: ConversationCase, evidence: ConversationEvidence
) -> None:
    attempts, expect = evidence.attempts, case.dialog.expect
    evidence.intents = [
        *(expect.disambiguation.intents if expect.disambiguation else expect.intent)
    ]
    result.conversation, result.notes = evidence, list(case.notes)
    try:
        result.checks = judge_row(case.dialog, case.trials, attempts)
    except XgrSuiteError as error:
        result.status, result.error = "error", Problem.of(error, str(case.file))
        return
    result.status = worst(check.status for check in result.checks)
    if all(attempt.turns[-1].error for attempt in attempts):
        message, _, remedy = attempts[0].turns[-1].error.partition("\n")
        result.error = Problem(
            message=message, place=f"profile {evidence.agent.name}", remedy=remedy
        )
        result.status, result.checks = "error", []
        for attempt in attempts:
            attempt.status = "error"
    if not case.trials.expected_failure:  # nothing else skips a check of a row
        excused = (check for check in result.checks if check.status == "skipped")
        result.notes += [f"not strict: {wording.shortfall(check)}" for check in excused]
    if evidence.is_flaky:
        passed = sum(attempt.status == "passed" for attempt in attempts)
        result.notes.append(f"flaky: {passed} of {len(attempts)} runs passed")
    if case.trials.expected_failure and result.status == "passed":
        result.notes.append(f"it failed, as expected: {case.trials.expected_failure}")

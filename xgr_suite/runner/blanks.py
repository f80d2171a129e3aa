"""Results that were not judged: of a case that has yet to run, or whose evidence is outdated."""

from xgr_suite.checks.conversation import bare_check
from xgr_suite.formats.cases import ConversationCase, Listing
from xgr_suite.results.model import CaseResult, Problem


def blank_result(case: Listing, error: Problem | None = None) -> CaseResult:
    """An error, until the case has been run and judged."""
    return CaseResult(
        id=case.id or case.title,
        title=case.title,
        file=case.file.as_posix(),
        number=case.number,
        status="error",
        duration_ms=0,
        checks=[],
        sessions=[],
        error=error,
        discipline=case.discipline if isinstance(case, ConversationCase) else "",
    )


def relisted(stored: CaseResult, case: Listing) -> CaseResult:
    """The stored result under the name and the position that its case has now."""
    blank = blank_result(case)
    names = ("id", "title", "file", "number", "discipline")
    return stored.model_copy(update={name: getattr(blank, name) for name in names})


def outdated(case: Listing, reason: str, stored: CaseResult | None = None) -> CaseResult:
    """Pending. It keeps the evidence, which serves again if the change is undone."""
    result = relisted(stored, case) if stored else blank_result(case)
    result.checks = [bare_check("evidence", "pending", f"{reason}; run it again")]
    result.status, result.plan_checks, result.causes = "pending", [], []
    result.fingerprint = ""
    return result

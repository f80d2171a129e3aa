"""The result that every case starts from: an error, until it has been run and judged."""

from xgr_suite.formats.cases import ConversationCase, Listing
from xgr_suite.results.model import CaseResult, Problem


def blank_result(case: Listing, error: Problem | None = None) -> CaseResult:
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

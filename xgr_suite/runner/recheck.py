"""Judging stored evidence again, against the tests as they are now. No chain is started."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from xgr_suite.formats.cases import BrokenCase, Case, ChainCase, ConversationCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.results.model import CaseResult, Problem, ResultBundle
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.agent_options import AgentOptions, Traffic, dialogs
from xgr_suite.runner.agent_runner import AgentRunner
from xgr_suite.runner.agent_verdicts import rechecked_row
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.chain_runner import conclude, redacted
from xgr_suite.runner.judging import undecided
from xgr_suite.runner.redaction import MASK
from xgr_suite.runner.subjects import stimulus
from xgr_suite.settings import Settings

_ON_VALUES = ("input", "api", "read", "output", "request")


def cases_to_recheck(bundle: ResultBundle, paths: Sequence[Path], settings: Settings) -> list[Case]:
    """The cases in `paths`, or else those of the run, read again from their files."""
    if paths:
        return load_cases(paths, settings)
    ran = dict.fromkeys((result.file, result.id) for result in bundle.cases)
    files = dict.fromkeys(Path(file) for file, _ in ran)
    cases = load_cases(list(files), settings)
    present = {(case.file.as_posix(), case.id) for case in cases}
    # A file in which a case was renamed is taken whole, so that the case does not vanish.
    renamed = {file for file, _ in ran.keys() - present}
    return [c for c in cases if (c.file.as_posix(), c.id) in ran or c.file.as_posix() in renamed]


def recheck(
    bundle: ResultBundle,
    cases: Sequence[Case],
    settings: Settings,
    password_file: Path | None = None,
    confirm_traffic: Callable[[Traffic], None] = lambda _: None,
) -> Iterator[CaseResult]:
    """A judge, if the settings name one, is asked what the stored run has no answer to."""
    # Positions rather than results, as a large run's cases stay on disk.
    by_file = {(result.file, result.id): n for n, result in enumerate(bundle.cases)}
    by_id = {name: n for (_, name), n in by_file.items()}
    found = [by_file.get((case.file.as_posix(), case.id), by_id.get(case.id)) for case in cases]
    pairs = list(zip(cases, found, strict=True))
    # The judge's answers are added to these, so they are held.
    talked = {n: bundle.cases[n] for case, n in pairs if n is not None and any(dialogs(case))}
    agents = AgentRunner(settings, AgentOptions(), password_file)
    agents.judge_later([(case, talked[n]) for case, n in pairs if n in talked], confirm_traffic)
    for case, n in pairs:
        stored = None if n is None else talked.get(n) or bundle.cases[n]
        if isinstance(case, BrokenCase):
            yield blank_result(case, Problem.of(case.error))
        elif stored is None:
            yield _without_evidence(case, "the stored run does not have this case")
        elif stored.status in ("error", "skipped"):
            yield stored
        elif isinstance(case, ConversationCase):
            reason = "what the user says has changed since the run"
            yield agents.redacted(
                case, rechecked_row(case, stored) or _without_evidence(case, reason)
            )
        else:
            yield agents.redacted(case, _chain_case(case, stored, settings))


def _chain_case(case: ChainCase, stored: CaseResult, settings: Settings) -> CaseResult:
    if stored.stimulus != stimulus(case):
        reason = "its bundles, contracts, mocks or actions have changed since the run"
        return _without_evidence(case, reason)
    listing = {"title": case.title, "file": case.file.as_posix(), "number": case.number}
    result = stored.model_copy(update=listing)
    book = AddressBook(result.addresses, case.variables | settings.variables)
    conclude(result, case, book, settings.strict_fidelity)
    failed = [check for check in result.checks if check.status == "failed"]
    masked = [check for check in failed if MASK in f"{check.actual} {check.reason}"]
    for check in [check for check in masked if check.kind in _ON_VALUES]:
        check.status, check.reason = "pending", "the stored value has a secret masked in it"
    if failed and all(check.status == "pending" for check in failed):
        result.status, result.causes = "pending", []
    return redacted(result, case, book)


def _without_evidence(case: Case, reason: str) -> CaseResult:
    result = blank_result(case)
    result.status = "pending"
    result.checks = [undecided("evidence", "pending", f"{reason}; run it again")]
    return result

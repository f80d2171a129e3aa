"""Where a result can hold secrets, and the result with those masked."""

from collections.abc import Iterable, Iterator

from xgr_suite.checks.conversation_evidence import Turn
from xgr_suite.checks.evidence import ChainEvidence
from xgr_suite.results.model import CaseResult
from xgr_suite.secrets import Masker, masker_of, secrets_in, secrets_in_request


def secrets_of_turns(turns: Iterable[Turn]) -> Iterator[str]:
    for turn in turns:
        said: list[object] = [
            turn.user,
            *turn.asides,
            turn.reply,
            turn.context,
            turn.trace,
            turn.error,
        ]
        if turn.sources or turn.options:
            said += [[[s.url, s.text] for s in turn.sources or ()], [o.value for o in turn.options]]
        yield from secrets_in(said)
        for call in turn.tools or ():
            yield from secrets_in([call.arguments, call.error])
            # What `get_password` returns is one, though it stands under no name.
            yield from secrets_in(call.result, "" if isinstance(call.result, dict) else call.name)


def secrets_of_evidence(evidence: ChainEvidence) -> Iterator[str]:
    """Those that came up as the case ran, such as a token that an API or a tool handed out."""
    for step in (step for session in evidence.sessions for step in session.steps):
        yield from secrets_in([step.input, step.output, step.api_saves, step.contract_saves])
        for request in step.requests:
            yield from secrets_in_request(request.url, request.headers, request.body)
    if isinstance(evidence, CaseResult) and evidence.conversation:
        for attempt in evidence.conversation.attempts:
            yield from secrets_of_turns(attempt.turns)


def masked(result: CaseResult, masker: Masker) -> CaseResult:
    if not masker:
        return result
    graphs = {key: masker.record(graph) for key, graph in result.graphs.items()}
    if (clean := masker.record(result)) is not result:
        clean.is_masked = True
        talks = (r.conversation.attempts if r.conversation else [] for r in (result, clean))
        for before, after in zip(*talks, strict=True):
            if before.turns != after.turns:
                for ruling in after.rulings:  # a digest of the reply would give a weak secret away
                    ruling.question = ""
    clean.graphs = graphs
    return clean


def without_own_secrets(result: CaseResult, known: Iterable[str] = ()) -> CaseResult:
    """With `known` masked, and whatever the result's own evidence shows to be secret."""
    return masked(result, masker_of(frozenset([*known, *secrets_of_evidence(result)])))

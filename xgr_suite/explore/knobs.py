"""What a search can turn: values in payloads and answers, the fate of API calls, and timing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from xgr_suite.checks.expectations import Assertion
from xgr_suite.checks.operators import ABSENT, holds
from xgr_suite.explore import values
from xgr_suite.explore.endpoints import Endpoint, value_at
from xgr_suite.explore.gauges import Panel
from xgr_suite.explore.subjects import STRANGER, Subject
from xgr_suite.formats import actions, references
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.mocks import Reply
from xgr_suite.formats.names import all_aliases
from xgr_suite.records import KeyPath
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.xdala.casts import XrcType
from xgr_suite.xdala.engine import TICK_SECONDS
from xgr_suite.xdala.rule import Rule
from xgr_suite.xdala.values import exact_number, span

Where: TypeAlias = tuple[str, str]
"""A session and one of its steps."""
Timing: TypeAlias = Literal["sent", "early", "too early", "late", "twice", "never"]

_LAGS = (TICK_SECONDS, 2 * TICK_SECONDS, 5 * TICK_SECONDS)
_UNKNOWN_WAIT = 365 * 86_400
_WAKE_UP_TIMINGS: dict[Timing, str] = {
    "never": "never comes",
    "early": "comes as soon as the step waits",
    "too early": "comes before the step waits",
    "late": "comes after the wait has run out",
    "twice": "comes twice",
}
_START_TIMINGS: dict[Timing, str] = {
    "early": "starts without waiting",
    "late": "starts after every timer has run out",
}
_FAILURES = {
    "answers HTTP 500": Reply(status=500),
    "times out": Reply(fault="timeout"),
    "cannot connect": Reply(fault="connection"),
    "answers {}": Reply(body={}),
    "answers with a page that is not JSON": Reply(text="<html>"),
}


class Option(NamedTuple):
    text: str
    effect: Any
    is_jitter: bool = False
    """A small delay, which should change no outcome."""


class Answer(NamedTuple):
    replies: Sequence[Reply] = ()
    """In turn. The last is repeated, unless the API then recovers."""
    recovers: bool = False
    delay_ms: int = 0


@dataclass(eq=False)
class Switch:
    """A choice among a few options, of which the earlier are the simpler."""

    label: str
    target: int | str | Endpoint
    """The position of an action, a step to hold back, or an API call."""
    options: list[Option]
    steps: list[Where]
    """Where it has its first effect."""


@dataclass(eq=False)
class Dial:
    """A typed value, in the payload of an action or in the answer of an API."""

    label: str
    target: int | Endpoint
    path: KeyPath
    kind: XrcType
    usual: Any
    feeds: frozenset[str]
    """The keys that it can reach."""
    default: Any = None
    is_pinned: bool = False
    """It may be left out, but not changed."""
    assumed: list[Assertion] = field(default_factory=list)
    notable: list[Any] = field(default_factory=list)
    """Always worth a try."""
    constants: list[Any] = field(default_factory=list)
    """From the expressions that it feeds."""
    compared: list[Any] = field(default_factory=list)
    """The constants of the extracts that read it, where no gauge can look."""

    def fit(self, value: Any) -> Any:
        """The value as this dial can take it, or None."""
        typed = None if self.is_pinned else values.as_type(value, self.kind)
        # XGR reads every number in an answer as a double, so APIs send large ones as text.
        if isinstance(self.target, Endpoint) and type(typed) is int and abs(typed) >= 2**53:
            typed = str(typed)
        return typed if typed not in (None, "") and self.allows(typed) else None

    def allows(self, value: Any) -> bool:
        return all(holds(bound.op, value, bound.value) for bound in self.assumed)

    def fitting(self, candidates: Sequence[Any]) -> list[Any]:
        fitted = (self.fit(value) for value in candidates if value is not None)
        return list(dict.fromkeys(value for value in fitted if value is not None))


Knob: TypeAlias = Switch | Dial
Variation: TypeAlias = dict[Knob, Any]
"""How one run differs from its subject: an option's position, or a dial's value."""


def find_knobs(
    subject: Subject, book: AddressBook, endpoints: list[Endpoint], panels: dict[Where, Panel]
) -> list[Knob]:
    dials = [*_payload_dials(subject), *_answer_dials(subject, endpoints)]
    for dial in dials:
        _stock(dial, subject.case, book, panels)
    return [*dials, *map(_fate, endpoints), *_timings(subject), *_lags(subject)]


def _payload_dials(subject: Subject) -> Iterator[Dial]:
    watched = set(_watched(subject.case))
    for index, action in enumerate(subject.case.actions):
        if not isinstance(action, actions.StartSession | actions.WakeUp):
            continue
        inputs = subject.rules.get((action.session, action.step_id), Rule()).payload
        label = f"{action.session} starts with" if len(subject.starts) > 1 else "it starts with"
        if isinstance(action, actions.WakeUp):
            label = f"{action.step_id} is woken with"
            given = {name: inputs[name] for name in action.payload if name in inputs}
            inputs = given | subject.awaited(action.session, action.step_id)
        for name, typed in inputs.items():
            usual = action.payload.get(name, ABSENT)
            is_pinned = subject.flow.is_wiring(name) or str(usual) in watched
            if not name.startswith("_"):
                feeds = subject.flow.reach([name])
                yield Dial(
                    label, index, (name,), typed.type, usual, feeds, typed.default, is_pinned
                )


def _watched(case: ChainCase) -> Iterator[str]:
    """The addresses at which invariants look. Paying another would break them for no reason."""
    for look in case.invariant_looks:
        if isinstance(look, actions.AssertState):
            yield from references.strings_in([look.to, look.arguments])


def _answer_dials(subject: Subject, endpoints: list[Endpoint]) -> Iterator[Dial]:
    for endpoint in endpoints:
        for path, leaf in endpoint.leaves.items():
            dial = Dial(
                f"{endpoint.label} answers with",
                endpoint,
                path,
                leaf.kind,
                value_at(endpoint.body, path),
                subject.flow.reach(leaf.aliases),
                is_pinned=any(map(subject.flow.is_wiring, leaf.aliases)),
            )
            dial.assumed = [bound for bound in subject.case.assumed if bound.field in leaf.aliases]
            dial.compared = dial.fitting(
                [n for c in leaf.constants for n in values.near(c, leaf.kind)]
            )
            yield dial


def _stock(dial: Dial, case: ChainCase, book: AddressBook, panels: dict[Where, Panel]) -> None:
    def around(constants: Sequence[Any]) -> list[Any]:
        resolved = book.resolve(list(constants))
        return [near for constant in resolved for near in values.near(constant, dial.kind)]

    if isinstance(dial.target, int):
        dial.assumed = [bound for bound in case.assumed if bound.field == dial.path[0]]
    dial.assumed = [b.model_copy(update={"value": book.resolve(b.value)}) for b in dial.assumed]
    stated = [a.value for a in (*dial.assumed, *_assertions(case)) if a.field in dial.feeds]
    candidates = [*dial.compared, *around(stated), *values.edges(dial.kind)]
    if dial.kind == "address":
        candidates += [STRANGER, *(book.resolve(references.actor(a)) for a in all_aliases(case))]
    misfits: list[Any] = [] if dial.usual is ABSENT else [ABSENT]
    if isinstance(dial.target, Endpoint):
        misfits += [0 if dial.kind == "string" else "n/a", None, []]
    dial.notable = [*dial.fitting(candidates), *filter(dial.allows, misfits)]
    for panel in panels.values():
        for names, constants in panel.constants:
            dial.constants += around(constants) if names & dial.feeds else []
    dial.constants = dial.fitting(dial.constants)
    if dial.assumed and not (dial.is_pinned or dial.constants or dial.notable):
        dial.notable = _within_assumptions(dial, case, book)


def _within_assumptions(dial: Dial, case: ChainCase, book: AddressBook) -> list[Any]:
    """A search that may try no value would pass without having looked."""
    bounds = [n for bound in dial.assumed if (n := exact_number(bound.value)) is not None]
    between = dial.fitting([float(min(bounds) + max(bounds)) / 2] if bounds else [])
    if not (between or dial.allows(book.resolve(dial.usual))):
        field = dial.assumed[0].field
        raise case.place.error(
            f"no {dial.kind} was found that meets what `assume` says of {field!r}",
            "Correct the condition, or give the scenario a value that meets it.",
        )
    return between


def _assertions(case: ChainCase) -> Iterator[Assertion]:
    for look in case.invariant_looks:
        if isinstance(look, actions.AssertSession):
            yield from (assertion for step in look.expect.steps for assertion in step.assertions)


def _fate(endpoint: Endpoint) -> Switch:
    options = [Option(text, Answer([reply])) for text, reply in _FAILURES.items()]
    options += [Option(f"{o.text}, once", o.effect._replace(recovers=True)) for o in options[:2]]
    for seconds in _LAGS:
        if (delay := seconds * 1000) < endpoint.timeout_ms:
            options.append(Option(f"takes {span(seconds)}", Answer(delay_ms=delay), True))
    return Switch(endpoint.label, endpoint, options, endpoint.callers)


def _timings(subject: Subject) -> Iterator[Switch]:
    for index, action in enumerate(subject.case.actions):
        timings: dict[Timing, str]
        if isinstance(action, actions.WakeUp):
            label, timings = f"the wake-up of {action.step_id}", _WAKE_UP_TIMINGS
            if index in subject.offered:
                timings = {"sent": "comes", "twice": timings["twice"]}
        elif isinstance(action, actions.StartSession) and action is not subject.starts[0]:
            label, timings = action.session, _START_TIMINGS
        else:
            continue
        options = [Option(text, timing) for timing, text in timings.items()]
        yield Switch(label, index, options, [(action.session, action.step_id)])


def longest_wait(subject: Subject, before: Sequence[str] | None = None) -> int:
    """Of the timers in all sessions, or of those that hold one of these steps."""
    waits = [
        values.number_of(fork.branch.wait_sec)
        for outline in subject.outlines.values()
        for fork in outline.forks
        if fork.branch.wait_sec and (before is None or set(before) & set(fork.edges.successors))
    ]
    return max((_UNKNOWN_WAIT if wait is None else int(wait) for wait in waits), default=0)


def _lags(subject: Subject) -> Iterator[Switch]:
    """Only a step that may run beside another, or that a wake-up waits for, can be too late."""
    racing: set[Where] = set(subject.rules) if len(subject.starts) > 1 else set()
    for session, outline in subject.outlines.items():
        for fork in (fork for fork in outline.forks if len(fork.edges.successors) > 1):
            ahead = map(outline.bundle.graph.reachable_from, fork.edges.successors)
            racing.update((session, step_id) for steps in ahead for step_id in steps)
    for step_id in dict.fromkeys(
        step for session, step in subject.rules if (session, step) in racing
    ):
        steps = [where for where in subject.rules if where[1] == step_id]
        options = [Option(f"runs {span(lag)} late", lag, is_jitter=True) for lag in _LAGS]
        branches = [
            subject.rules[where].branch(valid) for where in steps for valid in (True, False)
        ]
        woken = [wake_up.step_id for branch in branches for wake_up in branch.wake_ups]
        if wait := longest_wait(subject, woken):
            options.append(Option(f"runs {span(wait + _LAGS[1])} late", wait + _LAGS[1]))
        yield Switch(step_id, step_id, options, steps)

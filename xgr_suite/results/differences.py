"""How one case differs between two runs: in what it expects, what happened, and what it cost."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import Field

from xgr_suite.checks.conversation_evidence import Conversation, Turn
from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.sessions import outcome
from xgr_suite.checks.verdicts import Check
from xgr_suite.records import Json, Record
from xgr_suite.results import wording
from xgr_suite.results.agent_figures import latency, telling_attempt
from xgr_suite.results.model import CaseResult
from xgr_suite.results.pairing import Renaming, paired
from xgr_suite.xdala.values import show

ABSENT = "absent"
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")
# Calldata is billed by the byte, so new addresses and session ids move gas a little.
_REDEPLOYED_GAS_NOISE = 0.01
_TIME_NOISE, _LATENCY_NOISE_MS, _TICK_MS = 0.2, 50, 2000
_EXACT_KINDS = ("repeats", "wait", "action", "state", "event", "request")


class Difference(Record):
    subject: str
    before: str
    after: str


class Cost(Record):
    measure: Literal["gas", "latency", "process time"]
    """Latency is an agent's median turn. Process time is by the chain's clock. Both are in ms."""
    before: float
    after: float

    @property
    def worded(self) -> Difference:
        before, after = (
            f"{amount:,.0f}" if self.measure == "gas" else wording.span(amount / 1000)
            for amount in (self.before, self.after)
        )
        share = f" ({self.after / self.before - 1:+.1%})" if self.before else ""
        return Difference(subject=self.measure, before=before, after=after + share)


class Differences(Record):
    expectations: list[Difference] = Field(default_factory=list)
    """What the test asks for."""
    behaviour: list[Difference] = Field(default_factory=list)
    """What the process or the agent did."""
    replies: list[Difference] = Field(default_factory=list)
    """An agent's wording, which may differ at every run."""
    costs: list[Cost] = Field(default_factory=list)
    broken_checks: list[str] = Field(default_factory=list)
    """Those that passed, and now do not."""


def differences(old: CaseResult, new: CaseResult) -> Differences:
    return _Differ(old, new).found


class _StepPair(NamedTuple):
    order: tuple[bool, int]
    name: str
    before: StepRecord | None
    after: StepRecord | None


def _step_pairs(old: SessionRecord, new: SessionRecord) -> Iterator[_StepPair]:
    turns: Counter[str] = Counter()
    for before, after in paired(old.steps, new.steps, lambda step: step.step_id):
        if step := after or before:
            turns[step.step_id] += 1
            name = f"{new.name}: {step.step_id} #{turns[step.step_id]}"
            yield _StepPair((after is None, step.updated), name, before, after)


class _Differ:
    def __init__(self, old: CaseResult, new: CaseResult) -> None:
        self.old, self.new = old, new
        self.renaming = Renaming(old, new)
        self.found = Differences()
        self._values_told: set[tuple[str, str, str]] = set()
        if old.error or new.error:
            # A case that could not be run has no evidence that is worth comparing.
            self._value("error", old.error and old.error.message, new.error and new.error.message)
            return
        self._sessions()
        if (was := telling_attempt(old)) and (now := telling_attempt(new)):
            self._conversation(was, now)
        self._checks()
        self.found.costs += self._costs()

    def _did(self, subject: str, before: str, after: str) -> None:
        self.found.behaviour.append(Difference(subject=subject, before=before, after=after))

    def _value(self, subject: str, old: Any, new: Any, name: str = "") -> None:
        """A named value is handed from step to step, and is told where it first differs."""
        if self.renaming.same(old, new, name or subject):
            return
        before, after = (ABSENT if value is None else show(value) for value in (old, new))
        if (name or subject, before, after) not in self._values_told:
            self._values_told.add((name or subject, before, after))
            self._did(subject, before, after)

    def _sessions(self) -> None:
        steps: list[_StepPair] = []
        for old, new in paired(self.old.sessions, self.new.sessions, lambda session: session.name):
            if old and new:
                steps += _step_pairs(old, new)
            elif lone := old or new:
                self._did(lone.name, *("started" if s else ABSENT for s in (old, new)))
        # What differed first is the likeliest cause of the rest.
        for _, name, before, after in sorted(steps, key=lambda pair: pair.order):
            was, now = (outcome(step) if step else ABSENT for step in (before, after))
            if before and after:
                shown = [_documents(step, with_effects=was == now) for step in (before, after)]
                self._documents(name, *shown)
            if was != now:
                self._did(name, was, now)

    def _documents(self, name: str, olds: dict[str, Json], news: dict[str, Json]) -> None:
        for kind, new in news.items():
            old = olds.get(kind)
            if old is not None and not self.renaming.same(old, new):
                for field in old | new:
                    self._value(f"{name} {kind} {field}", old.get(field), new.get(field), field)

    def _conversation(self, old: Conversation, new: Conversation) -> None:
        self._value("turns", len(old.turns), len(new.turns))
        for number, (before, after) in enumerate(zip(old.turns, new.turns, strict=False), 1):
            name = f"turn {number}"
            if before.user != after.user and before.spoken_by == after.spoken_by == "script":
                asked = Difference(subject=f"{name} message", before=before.user, after=after.user)
                self.found.expectations.append(asked)
            if before.tools is not None and after.tools is not None:
                self._value(f"{name} tools", _tool_names(before), _tool_names(after))
                for was, now in paired(before.tools, after.tools, lambda call: call.name):
                    if was and now:
                        self._value(f"{name} {now.name} arguments", was.arguments, now.arguments)
            self._value(f"{name} agent", before.agent or None, after.agent or None)
            texts = ["\n".join(turn.texts) for turn in (before, after)]
            if not self.renaming.same(*texts):
                said = Difference(subject=f"{name} reply", before=texts[0], after=texts[1])
                self.found.replies.append(said)

    def _checks(self) -> None:
        unreached_before, unreached_now = _Unreached(self.old), _Unreached(self.new)
        for old, new in paired(
            self.old.checks,
            self.new.checks,
            lambda check: (check.session, check.label, check.operator, repr(check.expected)),
            lambda check: (check.session, _ADDRESS.sub("", check.label), check.operator),
            lambda check: (check.session, _ADDRESS.sub("", check.label)),
        ):
            if old and new:
                self._check(old, new)
            elif new and new not in unreached_before:
                self._lone_check(new, is_new=True)
            elif old and old not in unreached_now:
                self._lone_check(old, is_new=False)

    def _check(self, old: Check, new: Check) -> None:
        title = wording.title(new)
        if old.status == "passed" and new.status != "passed":
            self.found.broken_checks.append(title)
        # A refusal or a revert is checked for its reason only once it has happened.
        went_further = new.kind in ("action", "call") and old.operator != new.operator
        is_edited = old.operator != new.operator or not self.renaming.same(
            old.expected, new.expected
        )
        if is_edited and not (went_further or _is_unasked(old) or _is_unasked(new)):
            before, after = map(wording.expected, (old, new))
            self.found.expectations.append(Difference(subject=title, before=before, after=after))
        is_noisy = new.kind == "gas" or (
            self.new.conversation and not new.session and new.kind not in _EXACT_KINDS
        )
        if is_noisy:
            # The gas, time or reply behind it is told as a cost or as wording.
            if old.status != new.status and not is_edited:
                self._did(title, old.status, new.status)
            return
        # What a check saw of a step has been told with that step, and the count of attempts that
        # passed follows from the other checks, so an edit to them explains it.
        is_told = bool(old.pid or new.pid) and new.kind != "final"
        is_told |= new.kind == "repeats" and bool(self.found.expectations)
        if not is_told and not self.renaming.same(old.actual, new.actual):
            self._did(title, wording.actual(old), wording.actual(new))

    def _lone_check(self, check: Check, *, is_new: bool) -> None:
        is_unasked = _is_unasked(check)
        if check.status == "skipped":
            return
        sides = [ABSENT, check.status if is_unasked else wording.expected(check)]
        before, after = sides if is_new else reversed(sides)
        into = self.found.behaviour if is_unasked else self.found.expectations
        into.append(Difference(subject=wording.title(check), before=before, after=after))

    def _costs(self) -> Iterator[Cost]:
        before, after = _gas(self.old), _gas(self.new)
        noise = before * _REDEPLOYED_GAS_NOISE if self.renaming.is_redeployed else 0
        if before and after and abs(after - before) > noise:
            yield Cost(measure="gas", before=before, after=after)
        was, now = latency([self.old]), latency([self.new])
        if was and now and _is_beyond_noise(was.median_ms, now.median_ms, _LATENCY_NOISE_MS):
            yield Cost(measure="latency", before=was.median_ms, after=now.median_ms)
        before, after = _process_ms(self.old), _process_ms(self.new)
        if _is_beyond_noise(before, after, _TICK_MS):
            yield Cost(measure="process time", before=before, after=after)


class _Unreached:
    """The checks that a run may lack only because it never got to them."""

    def __init__(self, case: CaseResult) -> None:
        self._stopped = any(
            check.status == "skipped"
            or (check.status, check.kind) == ("pending", "repeats")
            or (check.status != "passed" and check.kind == "conversation")
            for check in case.checks
        )
        self._absent_steps = {
            (check.session, check.label.removesuffix(" exists"))
            for check in case.checks
            if check.kind == "timeline" and check.status == "failed" and check.actual is False
        }

    def __contains__(self, check: Check) -> bool:
        step = " ".join(check.label.split()[:2])
        is_missed = self._stopped or (check.session, step) in self._absent_steps
        return is_missed and not _is_unasked(check)


def _is_unasked(check: Check) -> bool:
    """Whether the run added it, to report a mishap, rather than the test's author."""
    return check.status != "passed" and (
        check.kind in ("conversation", "fidelity")
        or (check.kind == "action" and check.expected in (None, "accepted"))
        or check.label.endswith((" inner call", "session ends"))
    )


def _documents(step: StepRecord, *, with_effects: bool) -> dict[str, Json]:
    """Only what this network shows, so that a local run can be compared with a remote one.

    The effects of one branch say nothing new beside those of the other.
    """
    if step.valid is None or step.unreadable:
        return {}
    shown = {"input": step.input, "api": step.api_saves, "read": step.contract_saves}
    if step.output is None or not with_effects:
        return shown
    call = step.call.model_dump(exclude={"gas_limit"}, exclude_defaults=True) if step.call else {}
    requests = {request.name: f"{request.method} {request.url}" for request in step.requests}
    return shown | {"request": requests, "output": step.output, "call": call}


def _tool_names(turn: Turn) -> list[str]:
    return [call.name for call in turn.tools or ()]


def _gas(case: CaseResult) -> int:
    return sum(step.gas or 0 for session in case.sessions for step in session.steps)


def _process_ms(case: CaseResult) -> int:
    moments = [step.updated for session in case.sessions for step in session.steps]
    return (max(moments) - min(moments)) * 1000 if moments else 0


def _is_beyond_noise(before: float, after: float, least: float) -> bool:
    return abs(after - before) > max(before * _TIME_NOISE, least)

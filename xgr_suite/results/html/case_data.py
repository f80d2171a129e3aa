"""What the page's script is told about one case.

Every value is worded here and arrives as text, so the browser cannot round a 256-bit number.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from xgr_suite.checks.evidence import SessionRecord, StepRecord
from xgr_suite.checks.sessions import outcome
from xgr_suite.checks.verdicts import Check
from xgr_suite.records import Json
from xgr_suite.results import wording
from xgr_suite.results.explain import problem_lines, step_details
from xgr_suite.results.html.conversation_data import conversation_data
from xgr_suite.results.html.diagram import links_taken
from xgr_suite.results.html.texts import LONGEST_VALUE, filled
from xgr_suite.results.model import CaseResult
from xgr_suite.results.wording import printable
from xgr_suite.xdala.values import show

_MOST_PROCESSES = 120


def case_data(case: CaseResult) -> Json:
    notes = [f"inferred ({note.inference}): {note.detail}" for note in case.fidelity]
    return filled(
        place=printable(f"{case.file}, case {case.number}"),
        causes=[printable(cause, LONGEST_VALUE) for cause in case.causes],
        error=[line.plain.strip() for line in problem_lines(case.error)] if case.error else [],
        notes=[printable(note) for note in (*case.notes, *notes, case.halted) if note],
        checks=[_check(check) for check in case.checks],
        planChecks=[_check(check) for check in case.plan_checks],
        conversation=conversation_data(case),
        **_ChainView(case).data(),
    )


def _check(check: Check) -> list[str]:
    texts = (wording.title(check), wording.expected(check), wording.actual(check), check.reason)
    process = f"{check.session} {check.pid}" if check.pid else ""
    return [check.status, *(printable(text, LONGEST_VALUE) for text in texts), process]


class _ChainView:
    def __init__(self, case: CaseResult) -> None:
        self.case = case
        self.names = {
            address: reference.rpartition(":")[2].rstrip("}")
            for reference, address in reversed(case.addresses.items())
            if reference.startswith(("$actor", "$contract", "${addr"))
        }
        self.shown = [(session, self._worth_showing(session)) for session in case.sessions]
        steps = [step for _, shown in self.shown for step in shown]
        moments = {moment for step in steps for moment in _moments(step)}
        # Ticks are evenly spaced, or a wait of two days would squeeze the rest into a pixel.
        self.ticks = {moment: tick for tick, moment in enumerate(sorted(moments))}
        self.start = min(moments, default=0)

    def data(self) -> Json:
        return {
            "ticks": [f"+{wording.span(moment - self.start)}" for moment in self.ticks],
            "sessions": [self._session(session, steps) for session, steps in self.shown],
            "wakeUps": list(self._wake_ups()),
        }

    def _worth_showing(self, session: SessionRecord) -> list[StepRecord]:
        steps = session.steps
        if len(steps) <= _MOST_PROCESSES:
            return steps
        failed = (check for check in self.case.checks if check.status == "failed")
        blamed = {check.pid for check in failed if check.session == session.name}
        troubled = [step for step in steps if step.pid in blamed] + [s for s in steps if s.reason]
        third = _MOST_PROCESSES // 3
        kept = {step.pid for step in (*steps[:third], *troubled[:third], *steps[-third:])}
        return [step for step in steps if step.pid in kept]

    def _session(self, session: SessionRecord, steps: list[StepRecord]) -> Json:
        graph = self.case.graphs.get(session.graph)
        owner = self.names.get(session.owner, session.owner)
        about = f"session {session.session_id} of {owner}"
        if len(steps) < len(session.steps):
            about += f"; {len(steps)} of {len(session.steps):,} processes shown"
        runs = Counter(step.step_id for step in session.steps)
        return {
            "name": printable(session.name),
            "about": printable(about),
            "graph": session.graph,
            "links": sorted(link.key for link in links_taken(session, graph)) if graph else [],
            "visits": {step.step_id: [outcome(step), runs[step.step_id]] for step in session.steps},
            "steps": [self._step(session, step) for step in steps],
        }

    def _step(self, session: SessionRecord, step: StepRecord) -> Json:
        documents = {
            "Input": step.input,
            "API saves": step.api_saves,
            "Contract reads": step.contract_saves,
            "Output": step.output,
            "Inner call": step.call and step.call.model_dump(exclude_defaults=True),
        }
        tables = {
            "Rules": [[printable(rule.expression), show(rule.result)] for rule in step.rules],
            "Requests": [
                [printable(f"{r.method} {r.url}"), printable(r.error or str(r.status))]
                for r in step.requests
            ],
        } | {
            title: [[printable(name), self._value(value)] for name, value in document.items()]
            for title, document in documents.items()
            if document
        }
        return filled(
            key=f"{session.name} {step.pid}",
            pid=step.pid,
            name=step.step_id,
            outcome=outcome(step),
            span=[self.ticks[step.created or step.updated], self.ticks[step.updated]],
            gas=f"{step.gas:,} gas" if step.gas else "",
            tx=step.tx_hash,
            told=[printable(line) for line in (*step_details(step), step.unreadable) if line],
            tables=filled(**tables),
        )

    def _value(self, value: Any) -> str:
        name = self.names.get(value.lower()) if isinstance(value, str) else None
        return printable(f"{value} ({name})" if name else show(value), LONGEST_VALUE)

    def _wake_ups(self) -> Iterator[Json]:
        senders = {
            (sent.owner, sent.session_id, sent.step_id, sent.at, sent.caller, sent.sender): (
                f"{session.name} {step.pid}"
            )
            for session, steps in self.shown
            for step in steps
            for sent in step.wake_ups_sent
        }
        heard = set()
        for session, steps in self.shown:
            for step in steps:
                for got in step.wake_ups_received:
                    key = (got.owner, got.session_id, got.step_id, got.at, got.caller, got.sender)
                    heard.add(key)
                    is_woken = step.pid in got.woken
                    by = got.sender or f"RPC by {self.names.get(got.caller, got.caller)}"
                    yield filled(
                        source=senders.get(key),
                        target=f"{session.name} {step.pid}",
                        tick=self.ticks[got.at],
                        woken=is_woken,
                        about=printable(by if is_woken else f"{by}: {got.problem}"),
                    )
        for key, sender in senders.items():
            if key not in heard:
                about = printable(f"a wake-up of {key[2]} that reaches no process shown")
                yield {"source": sender, "tick": self.ticks[key[3]], "about": about}


def _moments(step: StepRecord) -> list[int]:
    wake_ups = (*step.wake_ups_sent, *step.wake_ups_received)
    return [step.created or step.updated, step.updated, *(attempt.at for attempt in wake_ups)]

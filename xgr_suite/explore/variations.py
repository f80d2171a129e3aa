"""From a variation to the case that plays it, and to words."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from xgr_suite.checks.operators import ABSENT
from xgr_suite.devnet.gateway import host_of
from xgr_suite.explore.endpoints import Endpoint, json_of, with_value
from xgr_suite.explore.knobs import (
    Answer,
    Dial,
    Knob,
    Option,
    Switch,
    Timing,
    Variation,
    longest_wait,
)
from xgr_suite.explore.subjects import FOR_EVER_MS, Subject
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase, Schedule
from xgr_suite.formats.mocks import Reply, Route
from xgr_suite.records import dotted
from xgr_suite.xdala.engine import TICK_SECONDS
from xgr_suite.xdala.world import HttpRequest


def varied(subject: Subject, variation: Variation, stop_after: int) -> ChainCase:
    case = subject.case
    moves, late = list(case.actions), dict(case.schedule.late)
    timings: dict[int, Timing] = dict.fromkeys(subject.offered, "never")
    chosen: dict[int, Timing] = {}
    for knob, value in variation.items():
        if isinstance(knob, Dial) and isinstance(knob.target, int):
            move = moves[knob.target]
            assert isinstance(move, actions.StartSession | actions.WakeUp)
            moves[knob.target] = replace(move, payload=with_value(move.payload, knob.path, value))
            timings.pop(knob.target, None)
        elif isinstance(knob, Switch) and isinstance(knob.target, int):
            chosen[knob.target] = knob.options[value].effect
        elif isinstance(knob, Switch) and isinstance(knob.target, str):
            late[knob.target] = knob.options[value].effect
    script: list[actions.Action] = []
    for index, move in enumerate(moves):
        _place(script, move, chosen.get(index) or timings.get(index, "sent"), subject)
    return replace(case, actions=script, schedule=Schedule(late, stop_after))


def _place(
    script: list[actions.Action], move: actions.Action, timing: Timing, subject: Subject
) -> None:
    if timing == "sent":
        script.append(move)
    elif isinstance(move, actions.StartSession):
        if timing == "late":
            seconds = longest_wait(subject) + 30 * TICK_SECONDS
            script.append(actions.AdvanceTime(place=move.place, seconds=seconds))
        while timing == "early" and isinstance(script[-1], _PAUSES):
            script.pop()
        script.append(move)
    elif isinstance(move, actions.WakeUp):
        _place_wake_up(script, move, timing)


_PAUSES = (actions.WaitForStep, actions.AdvanceTime, actions.AssertSession)


def _place_wake_up(script: list[actions.Action], wake_up: actions.WakeUp, timing: Timing) -> None:
    at_once = replace(wake_up, timeout_ms=0)
    if timing == "twice":
        script += [wake_up, replace(wake_up, timeout_ms=actions.DEFAULT_TIMEOUT_MS)]
    elif timing == "late":
        over = actions.WaitForStep(
            place=wake_up.place,
            session=wake_up.session,
            step_id=wake_up.step_id,
            status="done",
            timeout_ms=FOR_EVER_MS,
            optional=True,
        )
        script += [over, at_once]
    elif timing != "never":
        # No earlier than the last start, since its payload may name that session.
        last = max(n for n, move in enumerate(script) if isinstance(move, actions.StartSession))
        script.insert(last + 1, at_once if timing == "too early" else wake_up)


class Improviser:
    """Answers the API calls of one run, and keeps what it said so that mocks can say it again."""

    def __init__(self, endpoints: list[Endpoint], variation: Variation, down: set[str]) -> None:
        self._endpoints = endpoints
        self._variation = variation
        self._down = down
        self._turns: Counter[Endpoint] = Counter()
        self._given: dict[tuple[str, str, str], list[Reply]] = {}

    def __call__(self, request: HttpRequest, mocked: Reply | None) -> Reply:
        host = host_of(request.url)
        if mocked is None and host in self._down:
            mocked = Reply(fault="connection")
        endpoint = next((e for e in self._endpoints if e.is_asked_by(request)), None)
        reply = self._reply(endpoint, mocked) if endpoint else mocked or Reply(status=404)
        route = (request.method, host, urlsplit(request.url).path or "/")
        self._given.setdefault(route, []).append(reply)
        return reply

    def routes(self) -> list[Route]:
        routes = []
        for (method, host, path), replies in self._given.items():
            while len(replies) > 1 and replies[-1] == replies[-2]:
                replies.pop()
            routes.append(
                Route(method=method, host=host, path=path, mode="sequential", responses=replies)
            )
        return routes

    def _reply(self, endpoint: Endpoint, mocked: Reply | None) -> Reply:
        turn, answer = self._turns[endpoint], Answer()
        self._turns[endpoint] += 1
        reply = mocked or Reply(body=endpoint.body)
        for knob, value in self._variation.items():
            if knob.target is not endpoint:
                continue
            if isinstance(knob, Switch):
                answer = knob.options[value].effect
            elif (body := json_of(reply)) is None:
                reply = Reply(body=with_value(endpoint.body, knob.path, value))
            else:
                reply = reply.model_copy(update={"body": with_value(body, knob.path, value)})
        if answer.replies and (turn < len(answer.replies) or not answer.recovers):
            return answer.replies[min(turn, len(answer.replies) - 1)]
        return reply.model_copy(update={"delay_ms": answer.delay_ms}) if answer.delay_ms else reply


def variation_of(row: ChainCase, subject: Subject, knobs: list[Knob]) -> Variation:
    """Another row of the subject's table. Its mocks become options of their own."""
    variation: Variation = {}
    for knob in knobs:
        if isinstance(knob, Dial) and isinstance(knob.target, int):
            variation[knob] = vars(row.actions[knob.target])["payload"].get(knob.path[0], ABSENT)
        elif isinstance(knob, Switch) and isinstance(knob.target, Endpoint):
            routes = [r for r in row.mocks if r not in subject.case.mocks]
            if route := next(filter(knob.target.is_mocked_by, routes), None):
                if (answer := Answer(route.responses)) not in [o.effect for o in knob.options]:
                    knob.options.append(Option(f"answers as in {row.title!r}", answer))
                variation[knob] = [option.effect for option in knob.options].index(answer)
    return variation


def in_words(variation: Variation, shown: Callable[[Any], str]) -> Iterator[str]:
    phrases: dict[str, list[str]] = {}
    for knob, value in variation.items():
        parts = phrases.setdefault(knob.label, [])
        if isinstance(knob, Switch):
            parts.append(knob.options[value].text)
        else:
            name = dotted(knob.path)
            parts.append(f"no {name}" if value is ABSENT else f"{name} = {shown(value)}")
    return (f"{label} {', '.join(parts)}" for label, parts in phrases.items())

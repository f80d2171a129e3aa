"""`xgrsuite_*`: what our node offers beyond XGR's, so that a remote run loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from pydantic import TypeAdapter, ValidationError

from xgr_suite import __version__
from xgr_suite.devnet.host import EngineHost
from xgr_suite.devnet.params import Gatekeeper, Params, invalid
from xgr_suite.devnet.session_api import row_of
from xgr_suite.formats.mocks import Route
from xgr_suite.records import Json, first_problem
from xgr_suite.secrets import Masker
from xgr_suite.xdala.abi import signature
from xgr_suite.xdala.faults import EvaluationError
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.reasons import reasons_of

_ROUTES = TypeAdapter(list[Route])


class Timekeeper(Protocol):
    def jump_to(self, moment: int) -> None:
        """Moves the clock forward, running what falls due on the way."""

    def await_tick(self) -> None: ...


@dataclass
class SuiteApi:
    host: EngineHost
    gatekeeper: Gatekeeper
    preloaded: Json
    """The addresses of the bundles that the node deployed as it started."""

    def methods(self) -> dict[str, Callable[[Any], Any]]:
        return {
            "info": self._info,
            "useMocks": self._use_mocks,
            "processes": self._processes,
        }

    def time_methods(self, time: Timekeeper) -> dict[str, Callable[[Any], Any]]:
        return {
            "advanceTime": partial(self._advance_time, time),
            "advanceSessions": partial(self._advance_sessions, time),
        }

    def _info(self, _: Any) -> Json:
        return {"version": __version__, "now": self.host.clock(), "bundles": self.preloaded}

    def _advance_time(self, time: Timekeeper, given: Any) -> Json:
        time.jump_to(self.host.clock() + Params(given, ("seconds",)).number("seconds"))
        return {"now": self.host.clock()}

    def _advance_sessions(self, time: Timekeeper, given: Any) -> Json:
        """Lets these sessions' next step happen, skipping idle time up to the deadline.

        `seen` is the `changes` of the caller's last look. If more has happened since, the caller
        gets to see that first, so that a clock is never moved for something already there.
        """
        params = Params(given)
        keys = [
            SessionKey(p.address("owner"), p.number("sessionId"))
            for p in map(Params, params.listing("sessions"))
        ]
        sessions = list(filter(None, map(self.host.engine.sessions.get, keys)))
        live = [process for session in sessions for process in session.table.live.values()]
        due = min((process.due for process in live if not process.held_by_join), default=None)
        deadline = params.number("deadline", 0)
        moved = sum(session.table.changes for session in sessions) != params.number("seen", 0)
        if not moved and due is not None and (not deadline or due <= deadline):
            time.jump_to(due) if due > self.host.clock() else time.await_tick()
            moved = True
        elif not moved:
            time.jump_to(deadline)
        changes = sum(session.table.changes for session in sessions)
        return {"moved": moved, "changes": changes, "now": self.host.clock()}

    def _use_mocks(self, given: Any) -> bool:
        """For the signer's session of that id. Sessions in one `scope` share reply counters.

        `errors` are the signatures of custom errors, by which reverts are then decoded.
        """
        params = Params(given)
        owner = self.gatekeeper.permit(params, "xdalaPermit").signer
        if (scope := params.text("scope")) not in self.host.scopes:
            try:
                routes = _ROUTES.validate_python(params.listing("routes"))
                errors = [signature(str(text)) for text in params.listing("errors")]
            except ValidationError as error:
                raise invalid(f"routes{first_problem(error)}") from None
            except EvaluationError as error:
                raise invalid(f"errors: {error}") from None
            self.host.ledger.errors |= {declared.selector: declared for declared in errors}
            own = self.host.surroundings
            unreachable = [*own.unreachable, *map(str, params.listing("unreachable"))]
            self.host.scopes[scope] = self.host.gateway(
                replace(own, mocks=[*own.mocks, *routes], unreachable=unreachable)
            )
        self.host.gateways[SessionKey(owner, params.number("sessionId"))] = self.host.scopes[scope]
        return True

    def _processes(self, given: Any) -> list[Json]:
        """The signer's rows from an iteration on, with their history and, if asked, reasons."""
        params = Params(given)
        owner = self.gatekeeper.permit(params, "xdalaPermit").signer
        key = SessionKey(owner, params.number("sessionId"))
        session, now = self.host.engine.sessions.get(key), self.host.engine.now_in(key)
        # A run masks its own secrets once it has judged them. Any other client never saw them.
        is_masked = not params.flag("unmasked")
        masker = Masker(
            session.table.rows[0].payload.secrets.values() if session and is_masked else ()
        )
        rows = []
        for process in (
            session.table.rows[max(params.number("from", 1), 1) - 1 :] if session else ()
        ):
            row = row_of(process) | {"history": sorted(process.history), "held": process.held}
            row |= {"tick": process.tick, "waitingFor": process.waiting_for(now)}
            if params.flag("reasons"):
                reasons = reasons_of(process, now).model_dump(exclude_defaults=True)
                row["reasons"] = masker.value(reasons)
            rows.append(row)
        return rows

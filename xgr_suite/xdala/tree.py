"""How the process tree grows and shrinks: spawning, delivering, closing joins and aborting.

When a process is done, the order matters. It delivers first; a join that is now met closes;
children are created unless that join kills; only then is the join tested for being unfulfillable,
since the children may be what still leads to a producer.
"""

from collections.abc import Callable
from dataclasses import dataclass

from xgr_suite.xdala.agenda import Agenda
from xgr_suite.xdala.fidelity import FidelityNote
from xgr_suite.xdala.orchestration import Edges
from xgr_suite.xdala.payload import Payload
from xgr_suite.xdala.process import ProcessStatus
from xgr_suite.xdala.session import Join, Process, Session


@dataclass(slots=True)
class ProcessTree:
    agenda: Agenda
    clock: Callable[[], int]
    on_end: Callable[[Process], None]
    created: int = 0
    ticks: int = 0

    def plant(self, session: Session, step_id: str, payload: Payload) -> Process:
        root = self._create(session, step_id, payload, None, None, 0)
        self.agenda.schedule(root, root.due)
        return root

    def complete(self, process: Process, valid: bool, result: Payload, wait_sec: int) -> None:
        self._end(process, "done")
        group = process.group
        if group and not group.closed:
            group.offer(process, valid, result)
            if group.met:
                group.target.payload = group.merged()
                self._close(group)
                self.agenda.schedule(group.target, max(group.target.due, self.clock()))
        edges = process.session.graph.structure[process.step_id].edges(valid)
        if not (group and group.kills):
            self._spawn(process, edges, result, wait_sec)
        elif edges.successors:
            process.trace.remarks.append(
                f"{', '.join(edges.successors)} did not start: "
                f"the join to {group.target.step_id} had closed with `kill`"
            )
        self._give_up_if_unfulfillable(group)

    def abort(self, process: Process, cause: str = "") -> None:
        self._end(process, "aborted", cause)
        self._give_up_if_unfulfillable(process.group)

    def abort_session(self, session: Session, cause: str, blamed: Process | None = None) -> int:
        """Ends every live process. `blamed` is the one that asked, and has a cause of its own."""
        live = list(session.table.live.values())
        for process in live:
            self._end(process, "aborted", "" if process is blamed else cause)
        return len(live)

    def _spawn(self, parent: Process, edges: Edges, payload: Payload, wait_sec: int) -> None:
        session, group = parent.session, parent.group
        if edges.join:
            target = self._create(session, edges.join.joinid, payload, parent, group, wait_sec)
            group = target.awaits = Join(edges.join, target, closed=not edges.join.sources)
            target.join_from_group_id = group.id
            if edges.join.sources:
                target.history.add("waiting")
            else:
                detail = "the join lists no producers, so its target ran like a spawn"
                note = FidelityNote(inference="join-without-from", detail=detail)
                target.trace.fidelity.append(note)
            self.agenda.schedule(target, target.due)
        for step_id in edges.spawns:
            child = self._create(session, step_id, payload, parent, group, wait_sec)
            self.agenda.schedule(child, child.due)

    def _create(
        self,
        session: Session,
        step_id: str,
        payload: Payload,
        parent: Process | None,
        group: Join | None,
        wait_sec: int,
    ) -> Process:
        now = self.clock()
        process = Process(
            session=session,
            session_id=session.grant.session_id,
            iteration=len(session.table.rows) + 1,
            step_id=step_id,
            parent_pid=parent.pid if parent else "",
            payload=payload,
            created=now,
            updated=now,
            tick=self.ticks,
            due=now + wait_sec,
            group=group,
            join_group_id=group.id if group else "",
            history={"waiting"} if wait_sec else set(),
        )
        session.table.add(process)
        if group:
            group.enter(process)
        self.created += 1
        return process

    def _end(self, process: Process, status: ProcessStatus, cause: str = "") -> None:
        process.session.table.move(process, status, self.clock())
        process.in_flight, process.tick = None, self.ticks
        if cause:
            process.trace.causes.append(cause)
        if process.group:
            process.group.leave(process)
        self.on_end(process)

    def _close(self, join: Join) -> None:
        join.closed = True
        if not join.kills:
            return
        for member in [member for member in join.members.values() if member.status == "waiting"]:
            if member.due <= self.clock() and not member.held_by_join:
                detail = "it was due when the join closed; on XGR it may already be running"
                member.trace.fidelity.append(FidelityNote(inference="kill-race", detail=detail))
            self._end(member, "aborted", f"killed when the join to {join.target.step_id} closed")

    def _give_up_if_unfulfillable(self, join: Join | None) -> None:
        # A loop, not recursion: a join in a loop nests one level deeper at every turn.
        while join and not join.closed and join.is_unfulfillable():
            cause = f"its join can no longer be met: {join.shortfall()}"
            self._close(join)
            if join.target.status != "waiting":
                return
            self._end(join.target, "aborted", cause)
            join = join.target.group

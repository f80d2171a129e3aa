"""When a session that is expected to be left waiting has come far enough to be judged."""

from xgr_suite.checks.expectations import SessionExpectation
from xgr_suite.xdala.process import LIVE, ProcessTable, Row, finality


def rests_as_expected(table: ProcessTable[Row], expect: SessionExpectation) -> bool:
    """Only rows are consulted: going on cannot change the values of a step that has run."""
    live = table.live.values()
    if not live or not all(row.held or row.status == "running" for row in live):
        return False
    final = max(live, key=finality)
    if final.status not in (expect.final_statuses or LIVE):
        return False
    if expect.final_step not in ("", final.step_id):
        return False

    def has_got_to(step_id: str, occurrence: int, needs_receipt: bool) -> bool:
        rows = table.by_step.get(step_id, [])
        return len(rows) >= occurrence and not (
            needs_receipt and rows[occurrence - 1].status in LIVE
        )

    def is_reached(group: list[bool], mode: str) -> bool:
        return all(group) if mode == "allOf" else any(group)

    counts = {count.field: len(table.by_step.get(count.field, [])) for count in expect.counts}
    return all(count.holds_for(counts) for count in expect.counts) and all(
        is_reached(
            [
                not step.exist or has_got_to(step.step_id, step.occurrence, step.needs_end)
                for step in group.alternatives
            ],
            group.mode,
        )
        for group in expect.timeline
    )

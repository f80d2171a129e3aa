"""From the results of a run's cases to its one verdict, for `run`, `recheck` and `merge` alike."""

from collections import Counter
from collections.abc import Iterable, Mapping

from xgr_suite.checks.verdicts import Status, worst
from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.results.model import CaseResult, Gate, RunSummary
from xgr_suite.results.readiness import ReadinessMeter


class Tally:
    """Keeps only figures, so that a long run need not hold its results."""

    def __init__(self, campaigns: Mapping[str, Campaign]) -> None:
        self._counts: Counter[Status] = Counter()
        self._rows: Counter[Status] = Counter()
        self._forgivable = 0
        self._readiness = ReadinessMeter(campaigns)

    @classmethod
    def of(cls, results: Iterable[CaseResult]) -> "Tally":
        tally = cls({})
        for result in results:
            tally.add(result)
        return tally

    def __len__(self) -> int:
        return self._counts.total()

    def follow(self, campaigns: Mapping[str, Campaign]) -> None:
        """Holds the results of further files to their plans."""
        self._readiness.follow(campaigns)

    def add(self, result: CaseResult) -> None:
        self._counts[result.status] += 1
        self._rows[result.status] += result.is_row
        self._forgivable += result.is_forgivable
        self._readiness.add(result)

    def summary(
        self,
        duration_ms: float,
        min_pass_rate: float | None = None,
        interrupted: bool = False,
        not_run: int = 0,
    ) -> RunSummary:
        deciding, gate = Counter(self._counts), None
        ran = self._rows.total() - self._rows["skipped"]
        if interrupted or not_run:
            # Cases that were never reached might have failed, so no pass or rate can be claimed.
            deciding["pending"] += 1
        elif min_pass_rate is not None and ran:
            met = self._rows["passed"] * 100 >= min_pass_rate * ran
            actual = self._rows["passed"] * 10_000 // ran / 100
            gate = Gate(required=min_pass_rate, actual=actual, met=met)
            deciding -= Counter({"failed": self._forgivable * met})
        unmet = {
            f"{reading.gate} of {', '.join(readiness.files)}": status
            for readiness in self._readiness.read()
            for reading in readiness.gates
            if (status := reading.shortfall) and readiness.has_run
        }
        return RunSummary(
            status=worst([*deciding, *unmet.values()]),
            counts=self._counts,
            duration_ms=duration_ms,
            interrupted=interrupted,
            not_run=not_run,
            gate=gate,
            unmet_gates=unmet,
        )

"""What `explore` and `mutate` report. Neither holds a time, so one seed gives the same bytes."""

import json
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import Field, computed_field

from xgr_suite import __version__
from xgr_suite.checks.evidence import Graph
from xgr_suite.checks.faults import FaultKind
from xgr_suite.checks.values import portable
from xgr_suite.checks.verdicts import Status, verdict, worst
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import write_text
from xgr_suite.records import Record
from xgr_suite.results.model import CaseResult

NoteKind: TypeAlias = Literal[
    "gap",
    "idle-invariant",
    "starved-join",
    "lost-wake-up",
    "schedule-dependent",
    "never-ends",
    "unreached",
    "partial-invariant",
    "unconfirmed",
]
UNJUDGED_KINDS: tuple[NoteKind, ...] = ("gap", "idle-invariant")
FindingKind: TypeAlias = FaultKind | Literal["broken-invariant"] | NoteKind
MutationKind: TypeAlias = Literal[
    "flip-comparison",
    "move-boundary",
    "swap-logic",
    "drop-rule",
    "drop-effect",
    "weaken-join",
    "open-allow-list",
]


class Finding(Record):
    kind: FindingKind
    title: str
    process: str
    """The id of the bundle; empty for an invariant, which may span several."""
    step: str = ""
    detail: str
    file: str
    """The file that was explored."""
    changes: list[str] = Field(default_factory=list)
    """How the smallest run that shows it differs from that file."""
    result: CaseResult | None = None
    """That run on anvil. What never happened has none."""
    scenario: str = ""
    """For a fault, the text of a scenario that replays it."""
    saved: str = ""
    """Where that text was written."""


class Search(Record):
    title: str
    file: str
    runs: int
    processes: int
    is_cut_short: bool
    """It reached its limit while runs were still showing something new."""


class Exploration(Record):
    kind: Literal["xgr-suite.exploration"] = "xgr-suite.exploration"
    version: Literal[1] = 1
    tool: str = f"xgr-suite {__version__}"
    seed: int
    searches: list[Search] = Field(default_factory=list)
    branches: int = 0
    branches_reached: int = 0
    faults: list[Finding] = Field(default_factory=list)
    notes: list[Finding] = Field(default_factory=list)
    cover: list[str] = Field(default_factory=list)
    """The scenarios that were written to cover the branches."""
    graphs: dict[str, Graph] = Field(default_factory=dict)
    """By the key that a finding's sessions name."""
    interrupted: bool = False

    @property
    def runs(self) -> int:
        return sum(search.runs for search in self.searches)

    @property
    def unjudged(self) -> list[Finding]:
        """The notes on what the search could not judge. With any, it has not passed."""
        return [note for note in self.notes if note.kind in UNJUDGED_KINDS]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        if self.faults:
            return "failed"
        return "pending" if self.unjudged or self.interrupted else "passed"

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert` on it can fail."""
        return self.status == "passed"

    @property
    def exit_code(self) -> int:
        return 130 if self.interrupted else int(self.status != "passed")


class Mutant(Record):
    kind: MutationKind
    process: str
    step: str
    change: str
    place: str
    status: Literal["caught", "survived", "unreached"] = "survived"
    """`unreached` survives too: no test runs its step."""
    caught_by: str = ""
    """The title of the first case that noticed."""


class LeftOut(Record):
    title: str
    file: str
    reason: str
    status: Status = "skipped"
    """What it comes to as it is. `skipped` is a case that was not run."""


class Mutation(Record):
    kind: Literal["xgr-suite.mutation"] = "xgr-suite.mutation"
    version: Literal[1] = 1
    tool: str = f"xgr-suite {__version__}"
    cases: int
    left_out: list[LeftOut] = Field(default_factory=list)
    mutants: list[Mutant] = Field(default_factory=list)
    interrupted: bool = False

    @property
    def survivors(self) -> list[Mutant]:
        return [mutant for mutant in self.mutants if mutant.status != "caught"]

    @property
    def percent_caught(self) -> float:
        """Rounded down, so that 100 means all."""
        caught = len(self.mutants) - len(self.survivors)
        return caught * 1000 // len(self.mutants) / 10 if self.mutants else 0

    @property
    def failing(self) -> list[LeftOut]:
        """The cases that do not pass as they are. With any, no score is a pass."""
        return [case for case in self.left_out if case.status != "skipped"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        """`passed` only if the tests pass, and catch every mutant."""
        return self.status_at(100)

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert` on it can fail."""
        return self.status == "passed"

    def status_at(self, fail_under: float) -> Status:
        """As `status`, if this percentage of the mutants is enough."""
        is_whole = self.mutants and not self.interrupted
        score = verdict(self.percent_caught >= fail_under) if is_whole else "pending"
        return worst([score, *(case.status for case in self.failing)])

    def exit_code(self, fail_under: float = 100) -> int:
        codes = {"passed": 0, "error": 2}
        return 130 if self.interrupted else codes.get(self.status_at(fail_under), 1)


def report_text(report: Record) -> str:
    """As in a result bundle, an integer that a browser would round is written as text."""
    return json.dumps(portable(report.model_dump(mode="json")), indent=1) + "\n"


def write_report(report: Exploration | Mutation, path: Path) -> None:
    kind = FileKind.EXPLORATION if isinstance(report, Exploration) else FileKind.MUTATION
    write_text(path, report_text(report), kind)

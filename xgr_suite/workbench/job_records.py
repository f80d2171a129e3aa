"""What is asked of a job, and what it reports."""

from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import Field

from xgr_suite.checks.verdicts import Status
from xgr_suite.records import Json, Record, StrictRecord
from xgr_suite.results.agent_figures import telling_attempt
from xgr_suite.results.analysis import cause
from xgr_suite.results.model import CaseResult, Problem
from xgr_suite.results.wording import printable

State: TypeAlias = Literal[
    "running", "asking", "pausing", "stopping", "paused", "stopped", "done", "broken"
]
Order: TypeAlias = Literal["yes", "no", "pause", "stop"]


class _Request(StrictRecord, use_attribute_docstrings=True):
    paths: list[str] = Field(min_length=1)
    """Files or folders of the project."""
    mocks: list[str] = []


class ExplorationRequest(_Request):
    seed: int = Field(0, ge=0)
    runs: int | None = Field(None, ge=1)


class RunRequest(_Request):
    keyword: str = ""
    numbers: list[int] = []
    """Only these cases of each file, counted from 1."""
    network: str = ""
    agent: str = ""
    judge: str = ""
    concurrency: int | None = Field(None, ge=1, le=1000)
    repeat: int | None = Field(None, ge=1)
    probe: bool = False
    """Only the first chosen row, once."""


class Brief(Record):
    """All that a job's process is told at its start."""

    run: RunRequest | None = None
    exploration: ExplorationRequest | None = None
    out: Path
    password_file: Path | None


class Question(Record):
    title: str
    lines: list[str]
    agreement: str
    """The word for yes."""


class Outcome(Record):
    file: str
    number: int
    title: str
    status: Status
    cause: str
    reply: str
    """The beginning of the agent's last reply."""

    @classmethod
    def of(cls, case: CaseResult) -> "Outcome":
        attempt = telling_attempt(case) if case.conversation else None
        return cls(
            file=case.file,
            number=case.number,
            title=case.title,
            status=case.status,
            cause=printable(cause(case), 300),
            reply=printable(attempt.turns[-1].reply, 200) if attempt and attempt.turns else "",
        )


class Report(Record, use_attribute_docstrings=True):
    """A job's process sends one with the fields that have changed."""

    state: State = "running"
    total: int = 0
    outcomes: list[Outcome] = []
    """In the order of their arrival, from `since` on."""
    status: Status | None = None
    question: Question | None = None
    error: Problem | None = None
    activity: str = ""
    """How far a search has come."""
    sessions: list[Json] = []
    """On a remote network, how far the sessions of the running case have come."""


class Progress(Report, use_attribute_docstrings=True):
    id: str
    paths: list[str]
    counts: dict[Status, int]
    result: str
    """The result's file, which exists once the job has ended or paused."""
    is_stored: bool
    is_exploration: bool

"""`explore` from end to end: one search for each subject, and one list of what they found."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from types import FrameType
from typing import get_args

from xgr_suite.authoring.drafts import Drafts, slug
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.devnet.gateway import LOCAL_RPC, host_of
from xgr_suite.errors import BadInputError
from xgr_suite.explore import model
from xgr_suite.explore.covering import as_test, covering_trials
from xgr_suite.explore.findings import Examiner, finding_of
from xgr_suite.explore.model import Exploration, Finding
from xgr_suite.explore.search import Search
from xgr_suite.explore.subjects import Subject
from xgr_suite.explore.symptoms import Cause
from xgr_suite.explore.trials import Branch, Lab
from xgr_suite.explore.values import hypothesis_at_home
from xgr_suite.files import read_bytes
from xgr_suite.formats.bundles import Bundle
from xgr_suite.results.coverage import goals_of
from xgr_suite.runner.connection import open_chain
from xgr_suite.runner.recording import graph_of
from xgr_suite.settings import Settings


def offline(settings: Settings) -> Settings:
    """Thousands of runs with made-up values must reach no real host, whatever `run` may call."""
    outside = [name for name, target in settings.rpcs.items() if target != LOCAL_RPC]
    unreachable = [*settings.unreachable, *outside]
    return settings.model_copy(update={"allow_hosts": [], "unreachable": unreachable})


@contextmanager
def _noted_interrupts() -> Iterator[list[int]]:
    """The first Ctrl-C is only noted. Raised in Hypothesis's collector hook, it would be lost."""
    noted: list[int] = []

    def note(number: int, frame: FrameType | None) -> None:
        noted.append(number)
        if len(noted) > 1:
            signal.default_int_handler(number, frame)

    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with ExitStack() as undo:
        if is_usual and threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, note))
        yield noted


@dataclass
class _Reached:
    """What all searches together have seen of one bundle."""

    bundle: Bundle
    file: Path
    branches: set[tuple[str, str]] = field(default_factory=set)
    covered: set[tuple[str, str]] = field(default_factory=set)


@dataclass
class Explorer:
    settings: Settings
    seed: int = 0
    runs: int | None = None
    save: Path | None = None
    cover: Path | None = None
    link: bool = False
    password_file: Path | None = None
    on_progress: Callable[[str, int, int], None] = lambda *_: None
    """Told the subject's title, its runs and its faults so far."""

    def explore(self, subjects: Sequence[Subject]) -> Exploration:
        """Ctrl-C ends the search early; what it had found is still confirmed and saved."""
        if self.runs is not None and self.runs < 1:
            raise BadInputError(f"a search cannot make {self.runs} runs", remedy="Give 1 or more.")
        for folder in (self.save, self.cover):
            if folder and folder.exists() and not folder.is_dir():
                remedy = "Name a folder to write scenarios into."
                raise BadInputError("this is not a folder", place=str(folder), remedy=remedy)
        self._report = report = Exploration(seed=self.seed)
        self._findings: dict[Cause, Finding] = {}
        self._reached: dict[str, _Reached] = {}
        self._drafts = Drafts()
        self._idle: dict[str, Finding | None] = {}
        """By what an invariant says. None once any search has judged it."""
        settings, cases = offline(self.settings), [subject.case for subject in subjects]
        with ExitStack() as resources, hypothesis_at_home():
            runner = open_chain(cases, settings, NetworkChoice(), self.password_file, resources)
            for subject in subjects:
                if not report.interrupted:
                    self._search(Lab(subject, runner))
        for cause, finding in self._findings.items():
            is_fault = cause.is_fault and finding.kind == cause.kind
            (report.faults if is_fault else report.notes).append(finding)
            report.graphs |= finding.result.graphs if finding.result else {}
            if self.save and finding.scenario:
                name = f"{cause.kind}-{cause.step or cause.mark}"
                finding.saved = self._draft(self.save, name, finding.scenario)
        report.notes += filter(None, self._idle.values())
        for reached in self._reached.values():
            report.notes += self._unreached(reached)
        report.notes.sort(key=lambda note: get_args(model.NoteKind).index(note.kind))
        self._drafts.write()
        return report

    def _search(self, lab: Lab) -> None:
        subject, source = lab.subject, lab.subject.source
        search = Search(lab, self.seed, self.runs)

        def between_runs() -> None:
            self.on_progress(source.title, lab.runs, sum(cause.is_fault for cause in search.found))
            if interrupts:
                raise KeyboardInterrupt

        search.on_progress = between_runs
        try:
            with _noted_interrupts() as interrupts:
                search.go()
        except KeyboardInterrupt:
            self._report.interrupted = search.is_cut_short = True
            lab.runner.network.close()  # it may be in the middle of an exchange
            lab.resume()
        self._report.searches.append(
            model.Search(
                title=source.title,
                file=source.file.as_posix(),
                runs=lab.runs,
                processes=lab.processes,
                is_cut_short=search.is_cut_short,
            )
        )
        examiner = Examiner(lab)
        for cause, variation in search.found.items():
            if cause.kind == "never-ends" and cause not in lab.at_length(variation).symptoms:
                continue
            if cause.kind == "partial-invariant" and cause.mark not in search.judged:
                continue
            if cause not in self._findings or self._findings[cause].kind != cause.kind:
                folder = self.save or Path()
                self._findings[cause] = examiner.examine(cause, variation, folder, self.link)
        self._note_idle_invariants(search)
        for cause, detail in _blind_spots(lab, self.settings):
            self._findings.setdefault(cause, finding_of(cause, detail, source.file))
        for session, outline in subject.outlines.items():
            bundle = outline.bundle
            reached = self._reached.setdefault(bundle.fingerprint, _Reached(bundle, source.file))
            reached.branches.update(b[1:] for b in search.branches if b[0] == session)
        if self.cover:
            self._cover(search, examiner, self.cover)

    def _note_idle_invariants(self, search: Search) -> None:
        subject = search.lab.subject
        for invariant in subject.case.invariants:
            name, terms = invariant.name, repr(invariant.place.data)
            if name in search.judged:
                self._idle[terms] = None
            elif terms not in self._idle:
                detail = "its `if` held in no run"
                if (undecided := Cause("partial-invariant", mark=name)) in search.found:
                    trial = search.lab.run(search.found[undecided])
                    detail = Examiner(search.lab).detail(trial, undecided)
                cause = Cause("idle-invariant", mark=name)
                self._idle[terms] = finding_of(cause, detail, subject.source.file)

    def _cover(self, search: Search, examiner: Examiner, folder: Path) -> None:
        outlines = search.lab.subject.outlines
        reached = {name: self._reached[o.bundle.fingerprint] for name, o in outlines.items()}
        covered: set[Branch] = {(name, *b) for name in reached for b in reached[name].covered}
        process = next(iter(outlines.values())).bundle.id
        for trial in covering_trials(search, covered):
            changes = examiner.changes(trial)
            title = f"{process}: {'; '.join(changes) or 'the usual path'}"
            case = replace(as_test(trial), title=title)
            comment = (
                "Written by xgr-suite explore. It expects what happened; check that it should."
            )
            text, written = examiner.write(case, [comment], folder, link=True)
            if written and examiner.on_anvil(written).status == "passed":
                name = f"{process}-{len(self._report.cover) + 1}"
                self._report.cover.append(self._draft(folder, name, text))
                for session, *branch in trial.branches:
                    reached[session].covered.add((branch[0], branch[1]))
            else:
                cause = Cause("unconfirmed", process, mark="a covering scenario passes")
                self._findings[cause] = finding_of(cause, title, search.lab.subject.source.file)

    def _draft(self, folder: Path, name: str, text: str) -> str:
        """A file that is there with other text may have been edited, so the new one is numbered."""
        for number in count(1):
            path = folder / f"{slug(name)}{f'-{number}' if number > 1 else ''}.yaml"
            is_free = not path.exists() or read_bytes(path) == text.encode()
            if is_free and path not in self._drafts.texts:
                break
        return self._drafts.add(path, text).as_posix()

    def _unreached(self, reached: _Reached) -> Iterator[Finding]:
        steps = graph_of(reached.bundle)[1].steps
        ran = {step for step, ending in reached.branches if ending != "killed"}
        missed: dict[str, list[str]] = {"never ran": [], "never valid": [], "never invalid": []}
        for name, step in steps.items():
            endings = [goal.outcome for goal in goals_of(name, step) if goal.kind == "branches"]
            lacking = [e for e in endings if (name, e) not in reached.branches]
            # A step that cannot go two ways has the one branch.
            self._report.branches += len(endings) or 1
            self._report.branches_reached += (
                (len(endings) or 1) - len(lacking) if name in ran else 0
            )
            for words in (
                [f"never {ending}" for ending in lacking] if name in ran else ["never ran"]
            ):
                missed[words].append(name)
        if parts := [f"{words}: {', '.join(names)}" for words, names in missed.items() if names]:
            yield finding_of(Cause("unreached", reached.bundle.id), "; ".join(parts), reached.file)


def _blind_spots(lab: Lab, settings: Settings) -> Iterator[tuple[Cause, str]]:
    """Contracts that runs went on without, although the user has not said that they are down."""
    subject, declared = lab.subject, set(map(host_of, settings.unreachable))
    declared.update(() if subject.is_bare else map(host_of, subject.case.unreachable))
    sought = {name for name in lab.sought if host_of(name) not in declared}
    for rpc in sorted(sought & settings.rpcs.keys()):
        if settings.rpcs[rpc] != LOCAL_RPC:
            detail = (
                f"a search calls no real host, so reads through the rpc {rpc!r} failed. Map it to "
                f'"{LOCAL_RPC}", or search with it down: --unreachable {host_of(rpc)}'
            )
            yield Cause("gap", mark=rpc), detail
    if subject.is_bare and (missing := sorted(sought.intersection(subject.case.unreachable))):
        [plan] = subject.case.plans.values()
        names = ", ".join(contract.key for contract in plan.contracts)
        detail = (
            f"a bare bundle has no contracts{names and f' ({names})'}, so reads failed and calls "
            "did nothing. Explore a scenario that deploys them, or search without them: "
            + " ".join(f"--unreachable {address}" for address in missing)
        )
        yield Cause("gap", plan.bundle.id), detail

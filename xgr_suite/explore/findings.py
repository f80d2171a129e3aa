"""From what a search saw to what it reports: shrunk, written down, and run again on anvil."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xgr_suite.authoring.drafts import Drafts
from xgr_suite.checks.faults import FAULT_KINDS
from xgr_suite.errors import BadInputError
from xgr_suite.explore.knobs import Variation
from xgr_suite.explore.model import Finding, FindingKind
from xgr_suite.explore.saving import ReplayWriter, secrets_of_search
from xgr_suite.explore.shrinking import shrink
from xgr_suite.explore.symptoms import Cause, difference, symptoms_of
from xgr_suite.explore.trials import Lab, Trial, without_jitter
from xgr_suite.explore.variations import in_words
from xgr_suite.formats import yaml_data
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.documents import Place
from xgr_suite.formats.names import check_names
from xgr_suite.formats.yaml_scenarios import scenario_entries
from xgr_suite.results.model import CaseResult
from xgr_suite.secrets import Masker
from xgr_suite.xdala.values import is_address, show

_TITLES: dict[FindingKind, str] = {
    "hard-error": "hard error at {step}",
    "reverted-call": "the inner call of {step} reverts",
    "denied-wake-up": "a wake-up of {step} is denied",
    "repeated-effect": "the side effect of {step} happens twice",
    "broken-invariant": "the invariant {mark!r} is broken",
    "starved-join": "the join to {step} can starve",
    "lost-wake-up": "the wake-up of {mark} by {step} can be lost",
    "schedule-dependent": "what {step} does depends on the schedule",
    "never-ends": "a session may never end",
    "unreached": "some branches were never reached",
    "idle-invariant": "the invariant {mark!r} was judged in no run",
    "partial-invariant": "the invariant {mark!r} could not be judged in some runs",
    "gap": "some runs reached for what the test does not have",
    "unconfirmed": "anvil did not confirm that {mark}",
}


def finding_of(cause: Cause, detail: str, file: Path) -> Finding:
    return Finding(
        kind=cause.kind,
        title=_TITLES[cause.kind].format(**cause._asdict()),
        process=cause.process,
        step=cause.step,
        detail=detail,
        file=file.as_posix(),
    )


@dataclass
class Examiner:
    lab: Lab
    _obstacle: str = ""
    """Why the latest confirmation could not be run, if it could not."""

    @cached_property
    def _masker(self) -> Masker:
        return Masker(secrets_of_search(self.lab))

    def examine(self, cause: Cause, variation: Variation, folder: Path, link: bool) -> Finding:
        """`folder` is where its scenario would be saved."""
        lab, file = self.lab, self.lab.subject.source.file
        trial = shrink(lab, variation, lambda trial: cause in trial.symptoms)
        finding = finding_of(cause, self.detail(trial, cause), file)
        finding.changes = self.changes(trial)
        if cause.kind == "gap":
            return finding
        case = replace(
            trial.replay,
            title=finding.title[0].upper() + finding.title[1:],
            forbid=[kind for kind in FAULT_KINDS if kind == cause.kind],
            invariants=[i for i in trial.case.invariants if i.name == cause.mark],
        )
        if cause.is_fault:
            if link:  # once it is mended, the process will get to calls that this run did not
                usual = lab.runner.surroundings_of(lab.subject.case).mocks
                case.mocks = [*(route for route in usual if not route.digest), *case.mocks]
            comments = [f"Found by xgr-suite explore in {file.name}.", *finding.changes]
            text, written = self.write(case, comments, folder, link)
            if written and self._confirm(finding, cause, written, trial):
                finding.scenario = text
                return finding
        # A case that judges nothing would not be run to its end.
        if self._confirm(
            finding, cause, replace(case, forbid=case.forbid or ["hard-error"]), trial
        ):
            return finding
        doubt = finding_of(
            cause._replace(kind="unconfirmed", mark=finding.title), finding.detail, file
        )
        if cause.is_fault and self._obstacle:  # so anvil has not cleared it either
            doubt.kind, doubt.detail = "gap", f"{doubt.detail}; on anvil: {self._obstacle}"
        doubt.changes = finding.changes
        return doubt

    def detail(self, trial: Trial, cause: Cause) -> str:
        return self._masker.text(trial.symptoms[cause])

    def changes(self, trial: Trial) -> list[str]:
        def shown(value: Any) -> str:
            name = self.lab.book.name(value) if is_address(value) else ""
            return f"${name}" if name else show(value)

        return [self._masker.text(words) for words in in_words(trial.variation, shown)]

    def write(
        self, case: ChainCase, comments: list[str], folder: Path, link: bool
    ) -> tuple[str, ChainCase | None]:
        """Its text, and the case that `run` reads from that. Some exports do not fit into YAML."""
        settings, file = self.lab.runner.settings, folder / "finding.yaml"
        try:
            text = ReplayWriter(case, folder, Drafts(), self.lab, self._masker, link).text(comments)
            # Links are followed from the folder, which may not be there yet.
            copy = ReplayWriter(case, Path(), Drafts(), self.lab, self._masker, link)
            data = yaml_data.load(copy.text([]) if link else text, file)
            [(_, read)] = scenario_entries(Place(Path(file.name), data), settings)
            check_names(written := read(), settings.variables)
        except BadInputError:
            return "", None
        return text, written

    def on_anvil(self, case: ChainCase) -> CaseResult:
        result = self.lab.runner.run(case)
        self.lab.resume()
        result.file, result.duration_ms = self.lab.subject.source.file.as_posix(), 0
        return result

    def _confirm(self, finding: Finding, cause: Cause, case: ChainCase, trial: Trial) -> bool:
        result = self.on_anvil(case)
        self._obstacle = result.error.message if result.error else ""
        if result.error:
            return False
        if cause.kind == "schedule-dependent":
            steady = self.lab.run(without_jitter(trial.variation))
            symptoms = difference(case, self.on_anvil(steady.replay), result)
        else:
            invariants = [check for check in result.checks if check.kind == "invariant"]
            symptoms = symptoms_of(case, result, invariants)
        if cause in symptoms:
            finding.detail, finding.result = self._masker.text(symptoms[cause]), result
        return cause in symptoms

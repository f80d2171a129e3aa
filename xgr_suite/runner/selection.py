"""Choosing a run's cases, and noting in its result how they were chosen."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from os.path import realpath
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import BrokenCase, Case
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.secrecy import masker_of_run
from xgr_suite.results.model import Overrides, Scope
from xgr_suite.runner.agent_options import AgentOptions
from xgr_suite.secrets import Masker
from xgr_suite.settings import Settings, load_settings

_INIT = "Name a test file, or create examples with: xgr-suite init"
_LIST = "See the cases with: xgr-suite run --list"


@dataclass
class Selection:
    """The cases that some paths hold, and those of them that are to run."""

    loaded: list[Case]
    cases: list[Case]
    scope: Scope
    masker: Masker = field(repr=False)
    """Of the secrets of all that was loaded."""

    @classmethod
    def load(cls, paths: Sequence[Path], settings: Settings) -> "Selection":
        """With no paths, the project's `scenarios` folder, else the current one."""
        default = settings.root / "scenarios"
        paths = paths or [default if default.is_dir() else Path()]
        scope = Scope(paths=[path.as_posix() for path in paths])
        cases = load_cases(paths, settings, scope.notices.append)
        if not cases:
            raise BadInputError(
                "there are no plans or scenarios here",
                place=", ".join(map(str, paths)),
                remedy=" ".join(scope.notices[:5]) or _INIT,
            )
        return cls(cases, cases, scope, masker_of_run(cases, settings))

    def narrow(self, cases: list[Case], option: str) -> None:
        """`option` is what chose them, as the user would type it."""
        if len(cases) < len(self.cases):
            self.scope.filters.append(self.masker.text(option))
        self.cases = cases

    def filter(self, keyword: str = "", numbers: Sequence[range] = ()) -> "Selection":
        """To the cases with `keyword` in their title or id, at these positions in their files."""
        # A file that cannot be read might hold a wanted case, so no filter hides it.
        unread = [c for c in self.cases if isinstance(c, BrokenCase) and c.is_whole_file]
        last = max(case.number for case in self.cases)
        for span in numbers:
            if not unread and not (span and 1 <= span.start <= last):
                problem = f"there is no case {span.start}; the last is {last}"
                raise BadInputError(problem if span else "a range runs backwards", remedy=_LIST)

        def is_wanted(case: Case) -> bool:
            is_named = keyword.lower() in f"{case.title}\n{case.id}".lower()
            return is_named and (not numbers or any(case.number in span for span in numbers))

        chosen = [c for c in self.cases if is_wanted(c) or any(c is file for file in unread)]
        if not chosen:
            problem = f"none of the {len(self.cases)} cases matches the filter"
            raise BadInputError(problem, remedy=_LIST)
        ends = ((span.start, min(span.stop - 1, last)) for span in numbers)
        rows = ",".join("-".join(map(str, dict.fromkeys(pair))) for pair in ends)
        self.narrow(chosen, f"{keyword and f'-k {keyword}'} {rows and f'case {rows}'}".strip())
        return self

    def scope_of(self, cases: Sequence[Case]) -> Scope:
        """For a result that has `cases`. A resumed run may have more than it chose."""
        if len(cases) == len(self.cases):
            return self.scope
        real = cache(realpath)
        present = {(real(case.file), case.id) for case in cases}
        files = {case.file for case in self.loaded}
        more = dict.fromkeys(case.file.as_posix() for case in cases if case.file not in files)
        is_whole = all((real(case.file), case.id) in present for case in self.loaded)
        filters = [] if is_whole else self.scope.filters
        return self.scope.model_copy(
            update={"paths": [*self.scope.paths, *more], "filters": filters}
        )


def overrides_of(settings: Settings, options: AgentOptions) -> Overrides:
    """What a run was told beyond the project's own settings."""
    own = Settings()
    with suppress(BadInputError):
        own = load_settings(settings.root)
    limit, judge = settings.devnet.max_processes, settings.sheets.judge
    return Overrides(
        mocks=[path.as_posix() for path in settings.mocks if path not in own.mocks],
        allow_hosts=[host for host in settings.allow_hosts if host not in own.allow_hosts],
        unreachable=[name for name in settings.unreachable if name not in own.unreachable],
        max_processes=limit * (limit != own.devnet.max_processes),
        strict_fidelity=settings.strict_fidelity and not own.strict_fidelity,
        agent=options.agent,
        judge=judge * (judge != own.sheets.judge),
        trials=dict(options.trials),
    )


def as_it_ran(settings: Settings, overrides: Overrides) -> Settings:
    """The project's settings as they are now, with a stored run's options on top."""
    settings = settings.model_copy(deep=True)
    settings.mocks += map(Path, overrides.mocks)
    settings.allow_hosts += overrides.allow_hosts
    settings.unreachable += overrides.unreachable
    settings.devnet.max_processes = overrides.max_processes or settings.devnet.max_processes
    settings.strict_fidelity |= overrides.strict_fidelity
    if overrides.judge:  # one that was given by its URL cannot be asked again
        settings.sheets.judge = overrides.judge * (overrides.judge in settings.agents)
    return settings

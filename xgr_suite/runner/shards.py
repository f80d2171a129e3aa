"""Splitting a run over CI jobs, and putting the parts together again."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import Case
from xgr_suite.records import Json
from xgr_suite.results.model import RunHeader, RunSummary, Scope, Shard
from xgr_suite.results.store import Journal, read_result
from xgr_suite.results.tally import Tally
from xgr_suite.runner.fingerprints import READ_FILE, Fingerprints

_SAME = "Run every shard on the same files, with the same agent and options."


def take_shard(
    cases: Sequence[Case], spelling: str, prints: Fingerprints
) -> tuple[list[Case], Shard]:
    """Cases are dealt out in turn, so that slow files are shared."""
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", spelling)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInputError(f"{spelling!r} is not a shard", remedy="Write it as in 2/4, from 1.")
    index, count = int(match[1]), int(match[2])
    if count > len(cases):
        problem = f"{len(cases)} cases cannot fill {count} shards"
        raise BadInputError(problem, remedy="Use fewer shards.")
    shard = Shard(index=index, count=count, suite=prints.of_suite(cases))
    return list(cases[index - 1 :: count]), shard


def merge(paths: Sequence[Path], out: Path) -> RunSummary:
    """Shards must be all there, each once: a missing one would pass for a success."""
    headers: list[RunHeader] = []
    tally, rates = Tally({}), []
    duration_ms, interrupted, not_run = 0.0, False, 0
    read: dict[str, str] = {}
    seen: dict[tuple[str, str], Path] = {}
    with closing(Journal(out)) as journal:
        try:
            for path in paths:
                bundle = read_result(path)
                headers.append(RunHeader.model_validate(dict(bundle)))
                _require_fit(headers, path)
                shard = bundle.shard
                tally.follow(bundle.campaigns)
                for turn, case in enumerate(bundle.cases):
                    if (case.file, case.id) in seen:
                        problem = f"the case {case.title!r} is also in {seen[case.file, case.id]}"
                        raise BadInputError(problem, place=str(path), remedy="Merge each run once.")
                    seen[case.file, case.id] = path
                    for name, digest in case.inputs.items():
                        if name.startswith(READ_FILE) and read.setdefault(name, digest) != digest:
                            raise BadInputError(
                                f"the {name} differs from an earlier part's",
                                place=str(path),
                                remedy=_SAME,
                            )
                    journal.append(case, turn * shard.count + shard.index if shard else None)
                    tally.add(case)
                duration_ms = max(duration_ms, bundle.duration_ms)
                interrupted, not_run = interrupted or bundle.interrupted, not_run + bundle.not_run
                rates += [bundle.gate.required] if bundle.gate else []
            _require_all(headers)
        except BadInputError:
            journal.discard()
            raise
        summary = tally.summary(duration_ms, max(rates, default=None), interrupted, not_run)
        accounts = list(dict.fromkeys(a for header in headers for a in header.development_accounts))
        plans = {file: plan for header in headers for file, plan in header.campaigns.items()}
        whole: Json = {"shard": None, "development_accounts": accounts, "campaigns": plans}
        whole["scope"] = _joint_scope(headers)
        journal.finish(headers[0].model_copy(update=whole), summary)
    return summary


def _joint_scope(headers: list[RunHeader]) -> Scope | None:
    """Being a shard is no filter once all are there. Any other filter of a part stays."""
    if not (scopes := [header.scope for header in headers if header.scope]):
        return None
    joint = {
        key: list(dict.fromkeys(entry for scope in scopes for entry in getattr(scope, key)))
        for key in Scope.model_fields
    }
    joint["filters"] = [option for option in joint["filters"] if not option.startswith("--shard")]
    return Scope(**joint)


def _require_fit(headers: list[RunHeader], path: Path) -> None:
    first, last = (
        (h.network, h.shard and (h.shard.suite, h.shard.count, h.overrides))
        for h in (headers[0], headers[-1])
    )
    if first != last:
        problem = "this is not a part of the same run as the first result"
        raise BadInputError(
            problem,
            place=str(path),
            remedy=_SAME,
        )


def _require_all(headers: list[RunHeader]) -> None:
    if shard := headers[0].shard:
        present = {header.shard.index for header in headers if header.shard}
        if missing := sorted(set(range(1, shard.count + 1)) - present):
            listed = ", ".join(f"{index}/{shard.count}" for index in missing[:8])
            raise BadInputError(
                f"these shards are missing: {listed}", remedy="Name their results too."
            )

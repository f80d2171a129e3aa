"""`xgr-suite merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from xgr_suite.file_kinds import FileKind


def merge(
    results: Annotated[list[Path], Argument(metavar="RESULT...", help="One for each shard.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the whole; gzip for .gz.")],
) -> None:
    """Join the results of run --shard. Exits as the whole run would have."""
    from xgr_suite.files import require_outputs
    from xgr_suite.results.analysis import tally
    from xgr_suite.runner import shards

    require_outputs((out, FileKind.RESULT), inputs=results)
    summary = shards.merge(results, out)
    print(f"{tally(summary)}; written to {out}")
    raise Exit(summary.exit_code)

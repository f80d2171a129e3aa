"""`run --watch`."""

from collections.abc import Callable, Iterable
from pathlib import Path

import watchfiles

from xgr_suite.cli.terminal import err, show_error
from xgr_suite.errors import XgrSuiteError

_INPUTS = (".json", ".yaml", ".yml", ".sol", ".csv", ".tsv", ".xlsx", ".toml", ".txt", ".py")


def watch(run: Callable[[], int], paths: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Runs now, and again whenever an input changes, until Ctrl-C."""
    own = {path.resolve() for path in outputs}
    usual = watchfiles.DefaultFilter()

    def is_input(change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        is_ours = any(path == output or output in path.parents for output in own)
        return usual(change, name) and path.suffix.lower() in _INPUTS and not is_ours

    folders = {(path if path.is_dir() else path.parent).resolve() for path in paths}
    changes = watchfiles.watch(
        *filter(Path.is_dir, folders),
        watch_filter=is_input,
        rust_timeout=200,
        yield_on_timeout=True,
    )
    next(changes)  # starts the watcher, so that an edit during the first run is not missed
    while True:
        try:
            if run() == 130:
                raise KeyboardInterrupt
        except XgrSuiteError as error:
            show_error(error)
        err.print("\nWatching for changes. Ctrl-C stops.", style="dim")
        next(filter(None, changes))
        err.clear()

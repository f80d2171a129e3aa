"""Plain tables and lists for the terminal. Unlike rich's, they never wrap a cell to fit a pipe."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from xgr_suite.results.wording import printable


def columns(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Text]:
    """The first column holds names, and the others figures."""
    table = [list(heading), *([f"  {printable(row[0], 80)}", *row[1:]] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for number, (name, *figures) in enumerate(table):
        cells = [figure.rjust(width) for figure, width in zip(figures, widths[1:], strict=True)]
        padded = name + " " * (widths[0] - cell_len(name))
        yield Text("  ".join([padded, *cells]), "" if number else "bold")


def more(hidden: int, remedy: str) -> Iterator[Text]:
    """The last line of a list, if it was cut short."""
    if hidden > 0:
        yield Text(f"  … and {hidden:,} more; {remedy}", "dim")

"""Plain tables and lists for the terminal. Unlike rich's, they never wrap a cell to fit a pipe."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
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


def text_columns(
    heading: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]
) -> Iterator[Text]:
    """Words, set to the left. Each row comes with the style of its second cell."""
    table = [list(heading), *([printable(cell, 100) for cell in cells] for _, cells in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for style, cells in zip(["", *(style for style, _ in rows)], table, strict=True):
        first, second, *rest = map(set_cell_size, cells, widths)
        line = Text.assemble(f"  {first}  ", (second, style), "  ", "  ".join(rest))
        line.rstrip()
        line.stylize("" if style else "dim")
        yield line


def more(hidden: int, remedy: str) -> Iterator[Text]:
    """The last line of a list, if it was cut short."""
    if hidden > 0:
        yield Text(f"  … and {hidden:,} more; {remedy}", "dim")

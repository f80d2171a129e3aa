"""`xgr-suite agent enable`, `merge` and `clean`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import options
from xgr_suite.cli import studio_options as studio
from xgr_suite.cli.plan import Force, say
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind

_LISTED = 30


class Duplicates(StrEnum):
    IDENTICAL = "identical"
    FIRST = "first"
    LAST = "last"
    KEEP = "keep"
    REFUSE = "refuse"


def enable(
    suite: studio.Suite,
    rows: Annotated[
        list[str], Argument(metavar="ROW...", help="Ids, in which * is any text; titles; numbers.")
    ],
) -> None:
    """Switch rows on, such as drafts that you have reviewed."""
    from xgr_suite.results.wording import plural
    from xgr_suite.studio import enabling

    file = studio.suite_at(suite)
    say(f"Enabled {plural(len(enabling.enable(file, rows)), 'row')} in {file.sheet or suite}.")


def merge(
    sheets: Annotated[list[Path], Argument(metavar="SHEET...", help="CSV files and workbooks.")],
    out: Annotated[Path, Option(metavar="FILE", help="The new sheet; .csv or .xlsx.")],
    duplicates: Annotated[
        Duplicates,
        Option(
            metavar="POLICY",
            help="`identical` drops exact copies, and `keep` nothing. Of rows that say the same, "
            "`first` and `last` keep that one, and `refuse` stops.",
        ),
    ] = Duplicates.IDENTICAL,
    tag: Annotated[bool, Option("--tag", help="Note each row's origin in `sourceSheet`.")] = False,
    force: Force = False,
) -> None:
    """Join sheets into one, whatever each calls its columns."""
    from xgr_suite.results.exports import write_sheets
    from xgr_suite.results.wording import plural
    from xgr_suite.studio import merging
    from xgr_suite.studio.suites import require_new

    require_new(out, FileKind.SHEET, force, sheets)
    merged = merging.merge(sheets, options.settings_with(), duplicates.value, tag)
    write_sheets(out, [("Suite", merged.cells)], FileKind.SHEET)
    for line in merged.left_out[:_LISTED]:
        say(f"left out {line}")
    if (hidden := len(merged.left_out) - _LISTED) > 0:
        say(f"… and {hidden:,} more")
    say(f"Wrote {plural(len(merged.rows), 'row')} to {out}.")


def clean(
    suite: studio.Suite,
    apply: Annotated[
        str, Option(metavar="FIXES", help="Make these fixes: all, or numbers as in 1,3-5.")
    ] = "",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a copy, which a workbook needs.")
    ] = None,
    force: Force = False,
) -> None:
    """List a sheet's unreadable characters, and fix them.

    Exits 1 while one is left.
    """
    from xgr_suite.formats.sheets import sheet_behind
    from xgr_suite.results.wording import plural
    from xgr_suite.studio import cleaning
    from xgr_suite.studio.suites import require_new

    file = studio.suite_at(suite)
    if not file.sheet:
        problem = "this suite is not kept in a sheet"
        raise BadInputError(problem, place=str(suite), remedy="Name a CSV file or a workbook.")
    if out and not apply:
        raise BadInputError("there is nothing to write", remedy="Add --apply all.")
    if out:
        require_new(out, FileKind.SHEET, force)
    tables = [layout.table for layout in sheet_behind(suite, file.settings)]
    fixes = list(cleaning.fixes(tables))
    remedy = f"Nothing was changed. Give all, or numbers from 1 to {len(fixes)}."
    chosen = [fix for fix in studio.picked(fixes, apply, "fix", remedy) if fix.after != fix.before]
    if tables and (chosen or out):
        cleaning.apply(tables, chosen, out or file.sheet)
        say(f"Fixed {plural(len(chosen), 'cell')} in {out or file.sheet}.")
        # What is left is numbered as the next call will number it.
        tables = [layout.table for layout in sheet_behind(out or suite, file.settings)]
        fixes = list(cleaning.fixes(tables))
    for number, fix in enumerate(fixes, 1):
        say(f"{number:>3}  {fix.place}: {'; '.join(fix.problems)}")
        say(f"     {' → '.join(fix.excerpts)}")
    hint = " Pass --apply all, or numbers." * any(fix.after != fix.before for fix in fixes)
    say(f"{plural(len(fixes), 'cell')} to fix.{hint}")
    raise Exit(int(bool(fixes)))

"""`xgr-suite validate` and `schema`. It also adds `plan`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.cli import options, plan


def register(app: Typer) -> None:
    """Adds this module's commands."""
    app.command()(validate)
    app.command()(schema)
    app.add_typer(plan.app, name="plan")


def validate(
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="[PATH]...", help="Tests, bundles, mock files or folders.  [default: scenarios]"
        ),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if there is a warning.")] = False,
    xgr: Annotated[
        bool, Option("--xgr", help="Also warn of what only XGR's own tools ask of a bundle.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    mocks: options.Mocks = None,
) -> None:
    """Find faults in tests, bundles and mocks without running them."""
    import json
    from dataclasses import fields

    from rich.text import Text

    from xgr_suite.authoring import validation
    from xgr_suite.cli import terminal
    from xgr_suite.results.wording import plural, printable

    settings = options.settings_with(mocks=mocks)
    default = settings.root / "scenarios"
    report = validation.validate(paths or [default if default.is_dir() else Path()], settings, xgr)
    errors, warnings = report.count("error"), report.count("warning")
    if as_json:
        listed = [{f.name: str(getattr(x, f.name)) for f in fields(x)} for x in report.findings]
        print(json.dumps({"errors": errors, "warnings": warnings, "findings": listed}))
        raise Exit(report.exit_code(strict))
    for finding in report.findings:
        level = (finding.level, "bold red" if finding.level == "error" else "bold yellow")
        terminal.out.print(
            Text.assemble(level, f" [{finding.code}] {printable(str(finding.place))}")
        )
        for line in filter(None, (finding.message, finding.remedy)):
            terminal.out.print(f"  {printable(line)}")
        terminal.out.print()
    read = {"case": report.cases, "bundle": report.bundles, "mock file": report.mock_files}
    seen = ", ".join(plural(count, noun) for noun, count in read.items() if count) or "the files"
    terminal.out.print(f"{plural(errors, 'error')}, {plural(warnings, 'warning')} in {seen}")
    raise Exit(report.exit_code(strict))


def schema(
    name: Annotated[
        str, Argument(metavar="NAME", help="scenario, suite, mocks, settings or result.")
    ],
) -> None:
    """Print a JSON Schema for editors and other tools."""
    import json

    from xgr_suite.authoring.schemas import json_schema

    print(json.dumps(json_schema(name), indent=2))

"""`xgr-suite gas`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from xgr_suite.cli import options


def gas(
    path: Annotated[Path, Argument(metavar="FILE", help="A rule, bundle, plan or scenario.")],
    encrypted: Annotated[bool, Option("--encrypted", help="As if rules were encrypted.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Estimate the gas of each rule and branch."""
    import json

    from rich import box
    from rich.table import Table

    from xgr_suite.cli.terminal import out
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.gas_report import estimate_file
    from xgr_suite.xdala.values import coins

    rows = estimate_file(path, options.settings_with(), encrypted)
    if as_json:
        print(json.dumps({"branches": rows}, indent=2))
        return
    parts = {"validation": "validationGas", "calldata": "evmTxCalldata", "logs": "logGas"}
    table = Table("step", "rule", "branch", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in (*parts, "call", "total", "grant fee"):
        table.add_column(heading, justify="right")
    for row in rows:
        amounts = [
            *(row[key] for key in parts.values()),
            row["innerCalls"]["execution"],
            row["total"],
        ]
        fee = coins(int(row["grantValueWei"])) if row["encryptLogs"] else ""
        names = [
            printable(row[key]) if row["branch"] == "onValid" else "" for key in ("step", "rule")
        ]
        table.add_row(*names, row["branch"], *(f"{amount:,}" for amount in amounts), fee)
    out.width = out.width if out.is_terminal else 200
    out.print(table)

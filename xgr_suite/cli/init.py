"""`xgr-suite init`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from xgr_suite.file_kinds import FileKind

_SETTINGS = """\
# Every setting is optional; these are the defaults.
signers = "signers"
mocks = []
allow_hosts = []

[devnet]
max_processes = 20000

[solidity]
evm_version = "paris"
"""


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it.")] = Path(),
) -> None:
    """Create a project with examples. Files that exist are left alone."""
    from xgr_suite.files import read_text, write_text
    from xgr_suite.settings import SETTINGS_FILE
    from xgr_suite.shipped import SHIPPED

    files = {Path(SETTINGS_FILE): _SETTINGS}
    for example in ("bundles", "scenarios", "contracts/examples"):
        for path in sorted((SHIPPED / example).rglob("*.*")):
            if path.is_file() and "__pycache__" not in path.parts:
                files[path.relative_to(SHIPPED)] = read_text(path)
    for name, text in files.items():
        if os.path.lexists(folder / name):
            print(f"kept     {folder / name}")
        else:
            write_text(folder / name, text, FileKind.NONE)
            print(f"created  {folder / name}")
    print(f"\nNext: {'' if folder == Path() else f'cd {folder} && '}xgr-suite run")

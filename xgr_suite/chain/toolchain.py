"""Installing pinned npm packages into the user's cache, once, however many runs ask at a time."""

import os
import shutil
import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from xgr_suite.chain.warden import guarded
from xgr_suite.errors import ToolchainError
from xgr_suite.files import writing
from xgr_suite.shipped import SHIPPED

CACHE_VARIABLE = "XGR_SUITE_CACHE"


@cache
def pins() -> dict[str, Any]:
    return tomllib.loads((SHIPPED / "anvil" / "toolchain.toml").read_text())


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("xgr-suite")).absolute()


def npm_package(name: str, version: str, remedy: str) -> Path:
    """The installed package's folder. It exists only once the install is complete."""
    home = cache_folder() / "npm" / f"{name.rpartition('/')[2]}-{version}"
    if not home.is_dir():
        from filelock import FileLock

        with writing(home):
            home.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{home}.lock"):
                if not home.is_dir():
                    _install(f"{name}@{version}", home, remedy)
    return home / "node_modules" / name


def _install(package: str, home: Path, remedy: str) -> None:
    if (npm := shutil.which("npm")) is None:
        raise ToolchainError(f"cannot install {package}, because npm is not on PATH", remedy=remedy)
    print(f"Installing {package} (first run only)", file=sys.stderr)
    for leftover in home.parent.glob(f"{home.name}.partial-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    partial = Path(f"{home}.partial-{os.getpid()}")
    partial.mkdir()
    options = ["--prefix", str(partial), "--ignore-scripts", "--no-audit", "--no-fund"]
    try:
        with guarded(npm, "install", *options, package) as install:
            assert install.stdin and install.stdout
            try:
                said = install.stdout.read().decode(errors="replace").strip()
                install.wait()
            finally:
                install.stdin.close()
                install.wait()
        if install.returncode:
            complaint = next(
                (line for line in said.splitlines() if "error" in line.lower()), said[:200]
            )
            raise ToolchainError(f"npm could not install {package}: {complaint}", remedy=remedy)
        partial.rename(home)
    finally:
        shutil.rmtree(partial, ignore_errors=True)

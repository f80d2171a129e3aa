"""Finding a Solidity compiler that fits the pragmas, and running it on standard JSON."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import solcx
from packaging.version import Version
from solcx.exceptions import SolcError
from solcx.install import get_executable, select_pragma_version
from solcx.wrapper import get_solc_version

from xgr_suite.chain.toolchain import npm_package, pins
from xgr_suite.errors import BadInputError, ToolchainError
from xgr_suite.records import Json

_REMEDY = "Install Node.js with npm, or put a solc that fits the pragma on PATH."
_LAST_PATCHES = {5: 17, 6: 12, 7: 6, 8: 30}
_FIRST_WITH_PARIS = Version("0.8.18")
_COMPILE_SECONDS = 600
# solcjs prints other lines before its JSON, so its library is called and not its command.
_SOLCJS = (
    "process.stdout.write(require(process.argv[1]).compile(require('fs').readFileSync(0, 'utf8')))"
)


def run_solc(request: Json, pragmas: list[str]) -> Json:
    version, run = _compiler(pragmas)
    settings = dict(request["settings"])
    if version < _FIRST_WITH_PARIS:  # its own default is older than paris, so XGR runs it
        del settings["evmVersion"], settings["metadata"]
    return run(request | {"settings": settings})


def _compiler(pragmas: list[str]) -> tuple[Version, Callable[[Json], Json]]:
    native = {version: get_executable(version) for version in solcx.get_installed_solc_versions()}
    if on_path := shutil.which("solc"):
        native[get_solc_version(on_path)] = Path(on_path)
    if version := _newest_fitting(pragmas, list(native)):
        return version, partial(_native, native[version])
    version = _newest_fitting(pragmas, [Version(pins()["solc"])]) or _release_for(pragmas)
    try:
        return version, partial(_from_npm, npm_package("solc", str(version), _REMEDY))
    except ToolchainError as npm_error:
        try:
            solcx.install_solc(version)
        except Exception:  # py-solc-x lets the errors of its HTTP library through
            raise npm_error from None
        return version, partial(_native, get_executable(version))


def _release_for(pragmas: list[str]) -> Version:
    """A release that we know of, else one that a pragma names."""
    known = [
        f"0.{minor}.{patch}" for minor, last in _LAST_PATCHES.items() for patch in range(last + 1)
    ]
    named = re.findall(r"\d+\.\d+\.\d+", " ".join(pragmas))
    for candidates in (known, named):
        if version := _newest_fitting(pragmas, list(map(Version, candidates))):
            return version
    raise BadInputError(
        f"no Solidity version fits {' and '.join(pragmas)}", remedy="Make the pragmas agree."
    )


def _newest_fitting(pragmas: list[str], versions: list[Version]) -> Version | None:
    # py-solc-x reads neither `~` nor versions of two parts. Below 1.0, `~` means the same as `^`.
    ranges = [
        re.sub(r"(?<![\d.])(\d+\.\d+)(?![\d.])", r"\1.0", p).replace("~", "^") for p in pragmas
    ]
    fitting = [v for v in versions if all(select_pragma_version(r, [v]) for r in ranges)]
    return max(fitting, default=None)


def _native(binary: Path, request: Json) -> Json:
    try:
        return dict(solcx.compile_standard(request, solc_binary=binary))
    except SolcError as error:
        if error.error_dict is None:
            raise ToolchainError(f"{binary} failed: {error.message}", remedy=_REMEDY) from None
        return {"errors": error.error_dict}


def _from_npm(package: Path, request: Json) -> Json:
    try:
        done = subprocess.run(
            ["node", "-e", _SOLCJS, str(package)],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=_COMPILE_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        raise ToolchainError(
            f"node could not run the compiler in {package}", remedy=_REMEDY
        ) from None
    return dict(json.loads(done.stdout))

"""The files that a piece of the user's code is made of, found without running it."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from xgr_suite.checks.conversation_expectations import digest
from xgr_suite.errors import BadInputError
from xgr_suite.files import read_bytes


def file_of(function: str, root: Path) -> Path | None:
    """The source of `file.py:name` or `package.module:name`."""
    module = function.rpartition(":")[0]
    if module.endswith(".py"):
        return root / module
    return next(reversed(list(_modules(module, [str(root), *sys.path]))), None)


def scripts_of(command: Sequence[str], folder: Path) -> Iterator[Path]:
    """The files in `folder` that a command names, as in `python approve.py` or `-m approve`."""
    for before, word in zip(["", *command], command, strict=False):
        with suppress(OSError, ValueError):
            if before == "-m":
                yield from _modules(f"{word}.__main__", [str(folder)])
            elif not Path(word).is_absolute() and (folder / word).is_file():
                yield folder / word


def digest_of_files(path: Path) -> str:
    """Of a file, or of the files in a folder. One that is not there has a digest too."""
    found = []
    with suppress(OSError):
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            with suppress(BadInputError):
                content = read_bytes(file).replace(b"\r\n", b"\n") if file.is_file() else None
                found += [] if content is None else [file.name, hashlib.sha256(content).hexdigest()]
    return digest(found)


def with_imports(start: Path, root: Path) -> list[Path]:
    """That file, and the modules near it that it imports, directly or not."""
    start = start.resolve()
    top = start.parent
    while (top / "__init__.py").is_file() and top != top.parent:
        top = top.parent
    package = start.relative_to(top).parts[0]
    # Among installed packages, only the agent's own is followed.
    is_installed = top.name in ("site-packages", "dist-packages")
    near = [str(folder) for folder in (start.parent, root, *[top] * (not is_installed))]
    found = [start]
    for path in found:
        with suppress(BadInputError, SyntaxError, ValueError):
            for name, level in (
                _imports(ast.parse(read_bytes(path))) if path.suffix == ".py" else ()
            ):
                own = [str(top)] if name.partition(".")[0] == package else near
                above = [str(folder) for folder in path.parents[level - 1 : level]]
                named = map(Path.resolve, _modules(name, above if level else own))
                found += [module for module in named if module not in found]
    return found


def _imports(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield f"{node.module or ''}.{alias.name}".lstrip("."), node.level


def _modules(name: str, folders: list[str]) -> Iterator[Path]:
    """The files that importing `name` runs: its packages', then its own."""
    for part in name.split("."):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return
        yield from [Path(spec.origin)] if spec.origin else []
        folders = [str(Path(folder, part)) for folder in folders]

"""The files that a piece of the user's code is made of, found without running it."""

import ast
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.files import read_bytes

_DATA_FILE = re.compile(r"[\w./ -]{1,200}\.(?:py|txt|md|json|ya?ml|toml|csv|j2|jinja2?|prompt)")
_WRITES = re.compile(rb"""["'][wax]b?\+?["']|write|touch|unlink""")


def file_of(function: str, root: Path) -> Path | None:
    """The source of `file.py:name` or `package.module:name`."""
    module = function.rpartition(":")[0]
    if module.endswith(".py"):
        return root / module
    return next(reversed(list(_modules(module, [str(root), *sys.path]))), None)


def contents(start: Path, root: Path) -> list[bytes]:
    """Of that file, of the modules near it that it imports, and of the data files they name."""
    start = start.resolve()
    top = start.parent
    while (top / "__init__.py").is_file() and top != top.parent:
        top = top.parent
    package = start.relative_to(top).parts[0]
    # Among installed packages, only the agent's own is followed.
    is_installed = top.name in ("site-packages", "dist-packages")
    near = [str(folder) for folder in (start.parent, root, *[top] * (not is_installed))]
    queue, found = [start], []
    for path in queue:
        with suppress(BadInputError, SyntaxError, ValueError):
            found.append(source := read_bytes(path))
            for node in ast.walk(ast.parse(source)) if path.suffix == ".py" else ():
                named = list(_data_files(node, source, (path.parent, root)))
                for name, level in _imports(node):
                    own = [str(top)] if name.partition(".")[0] == package else near
                    above = [str(folder) for folder in path.parents[level - 1 : level]]
                    named += _modules(name, above if level else own)
                queue += dict.fromkeys(p for p in map(Path.resolve, named) if p not in queue)
    return found


def _imports(node: ast.AST) -> Iterator[tuple[str, int]]:
    if isinstance(node, ast.Import):
        yield from ((alias.name, 0) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield f"{node.module or ''}.{alias.name}".lstrip("."), node.level


def _modules(name: str, folders: list[str]) -> Iterator[Path]:
    """The files that importing `name` runs: its packages', then its own."""
    for part in name.split("."):
        with suppress(KeyError):  # a folder without __init__.py, inside a package
            if (spec := PathFinder.find_spec(part, folders)) is None:
                return
            yield from [Path(spec.origin)] if spec.origin else []
        folders = [str(Path(folder, part)) for folder in folders]


def _data_files(node: ast.AST, source: bytes, folders: tuple[Path, ...]) -> Iterator[Path]:
    name = node.value if isinstance(node, ast.Constant) else None
    if isinstance(node, ast.Constant) and isinstance(name, str) and _DATA_FILE.fullmatch(name):
        line = source.splitlines()[node.lineno - 1]
        for folder in folders if not _WRITES.search(line) else ():
            # As in `HERE / "prompts" / "system.md"`.
            places = [folder / name, *(sub / name for sub in sorted(folder.glob("[!.]*/")))]
            yield from filter(Path.is_file, places)

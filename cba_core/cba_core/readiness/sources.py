"""Digests of a user's Python, made without running any of it."""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path


def digest_of_source(source: str, folder: Path) -> str:
    """Of FILE.py or a module, with all that it imports from the folder. Empty if there is no such source."""
    own = [folder / source] if source.endswith(".py") else list(_files(source, folder))
    contents: dict[Path, bytes] = {}
    unread = own if any(path.is_file() for path in own) else _installed(source)
    for path in unread:
        if path.is_file() and path.resolve() not in contents:
            contents[path.resolve()] = content = path.read_bytes()
            unread += _imported(content, path, folder) if path.is_relative_to(folder) or path in own else ()
    return hashlib.sha256(b"\0".join(contents.values())).hexdigest()[:16] if contents else ""


def _files(module: str, root: Path) -> Iterator[Path]:
    """Those that importing the module might run."""
    for part in filter(None, module.split(".")):
        root /= part
        yield from (root.with_name(f"{root.name}.py"), root / "__init__.py")


def _installed(module: str) -> list[Path]:
    top = module.partition(".")[0]
    spec = find_spec(top) if top.isidentifier() and not module.endswith(".py") else None
    if spec is None or not spec.origin:
        return []
    origin = Path(spec.origin)
    return list(_files(module, origin.parents[1] if spec.submodule_search_locations else origin.parent))


def _imported(content: bytes, path: Path, folder: Path) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
                roots = path.parents[level - 1 : level] if level else (folder, path.parent)
                for alias in node.names:
                    yield from (file for root in roots for file in _files(f"{package}.{alias.name}", root))

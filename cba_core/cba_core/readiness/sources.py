"""Digests of a user's Python and data files, made without running any of it."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

_LIBRARIES = {"site-packages", "dist-packages"}
_LONGEST_PATH = 250


def digest_of_source(source: str, folder: Path) -> str:
    """Return a digest of a file or a module, and of all the user's own Python that it imports.

    The user's own is what lies in the folder, or in the module's package if that is no installed library.
    The digest is empty if there is no such source.
    """
    if len(source) > _LONGEST_PATH or not source.isprintable():
        return ""
    unread, roots = _found(source, folder)
    contents: dict[Path, bytes] = {}
    for path in unread:
        if path.is_file() and path.resolve() not in contents:
            contents[path.resolve()] = content = path.read_bytes()
            if roots and path.suffix == ".py":
                unread += _imported(content, path, roots)
    return hashlib.sha256(b"\0".join(contents.values())).hexdigest()[:16] if contents else ""


def _found(source: str, folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the source's own files, and the folders in which its imports are followed."""
    if (folder / source).is_file():
        return [folder / source], [folder]
    if not all(part.isidentifier() for part in source.split(".")) or source.endswith(".py"):
        return [], []
    if any(path.is_file() for path in _files(source, folder)):
        return list(_files(source, folder)), [folder]
    spec = find_spec(source.partition(".")[0]) if not source.startswith("__main__") else None
    if spec is None or not spec.origin:
        return [], []
    origin = Path(spec.origin)
    root = origin.parents[1] if spec.submodule_search_locations else origin.parent
    return list(_files(source, root)), [] if _LIBRARIES & set(root.parts) else [root]


def _files(module: str, root: Path) -> Iterator[Path]:
    """Yield the files that importing the module might run."""
    for part in filter(None, module.split(".")):
        root /= part
        yield from (root.with_name(f"{root.name}.py"), root / "__init__.py")


def _imported(content: bytes, path: Path, roots: list[Path]) -> Iterator[Path]:
    # What is imported by a computed name could be any module beside it.
    if re.search(rb"import_module|__import__|runpy|spec_from_file_location", content):
        yield from sorted(path.parent.glob("*.py"))
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = getattr(node, "module", None) or ""
                level = getattr(node, "level", 0)
                searched = path.parents[level - 1 : level] if level else (*roots, path.parent)
                for alias in node.names:
                    yield from (file for root in searched for file in _files(f"{package}.{alias.name}", root))

"""Parses an expression. The syntax is Python's, and any name may also be written between backticks."""

import ast
import keyword
import re
import unicodedata
from collections.abc import Mapping

from cba_core.errors import InputError
from cba_core.task.functions import CONSTANTS

LENGTH = 2000  # An expression has at most this many characters.

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?:[^`]|``)+`""")
_HINT = "A name with spaces or signs in it goes between backticks, as in `front left`"


def written(name: str) -> str:
    """Return a name as an expression has to write it."""
    # Python would read a letter and its accent as one letter.
    if (
        name.isidentifier()
        and unicodedata.is_normalized("NFKC", name)
        and not keyword.iskeyword(name)
        and name not in CONSTANTS
    ):
        return name
    return "`" + name.replace("`", "``") + "`"


class Syntax:
    """Holds the tree of an expression's `text`, and says where in the text a part of it is."""

    def __init__(self, text: str) -> None:
        if len(text) > LENGTH:
            raise InputError(f"{text[:30]!r}...: an expression has at most {LENGTH} characters")
        self.text = text.replace("\r", " ").replace("\n", " ").strip()
        try:
            self._bytes = self.text.encode()
            self.tree = ast.parse(_QUOTED.sub(_as_identifier, self.text), mode="eval").body
        except SyntaxError as error:
            raise InputError(
                f"{error.msg}, at character {error.offset or 1} of {self.text!r}. {_HINT}"
            ) from None
        except (ValueError, RecursionError, MemoryError):
            raise InputError(f"{self.text[:30]!r}... is not an expression") from None
        for node in ast.walk(self.tree):
            self._restore_name(node)

    def _restore_name(self, node: ast.AST) -> None:
        """Take each name from the text, since Python saw a stand-in for it, or changed letters such as µ."""
        if isinstance(node, ast.Name):
            node.id = _unquoted(self.source(node))
        elif isinstance(node, ast.Attribute):
            rest = self._bytes[node.value.end_col_offset : node.end_col_offset].decode()
            node.attr = _unquoted(rest.partition(".")[2].strip())

    def source(self, node: ast.expr) -> str:
        """Return a part of the expression as it was written."""
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    def replaced(self, parts: Mapping[ast.expr, str], within: ast.expr | None = None) -> str:
        """Return the whole text, or that `within` one node, with other texts in place of some parts."""
        text = self._bytes[: within.end_col_offset if within else None]
        for part in sorted(parts, key=lambda part: -part.col_offset):
            text = text[: part.col_offset] + parts[part].encode() + text[part.end_col_offset :]
        return text[within.col_offset if within else 0 :].decode()

    def is_constant(self, node: ast.Name) -> bool:
        """Return whether a name is one of the language's own, such as `true` or `pi`."""
        return self.source(node) in CONSTANTS

    def spells_bare(self, name: str, attribute: bool = False) -> bool:
        """Return whether a name stands in the text without backticks."""
        before = r"\." if attribute else r"(?<![\w.])"
        return re.search(rf"{before}{re.escape(name)}(?!\w)", _QUOTED.sub("''", self.text)) is not None

    def fault(self, node: ast.expr, problem: str) -> InputError:
        """Return the error for a problem with one part."""
        place = len(self._bytes[: node.col_offset].decode()) + 1
        return InputError(f"{problem} (at character {place} of {self.text!r})")


def _as_identifier(found: re.Match[str]) -> str:
    """Return a stand-in of as many bytes for a name in backticks, so that every part keeps its place."""
    if not found[0].startswith("`"):
        return found[0]
    neighbours = found.string[: found.start()][-1:] + found.string[found.end() :][:1]
    # Run together with a word, the stand-in would become part of that word.
    return found[0] if re.search(r"\w", neighbours) else "_" * len(found[0].encode())


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name

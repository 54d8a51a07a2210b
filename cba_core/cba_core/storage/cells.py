"""What the text of a CSV cell means."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_CONTROLS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|(?<=[^\r])\r(?!\n)")


@lru_cache(maxsize=1024)
def meaning(cell: str) -> str:
    """The same for every spelling: `Left` and `left`, or `0`, `0.0` and `-0.0`."""
    if NUMBER.fullmatch(cell):
        return repr(float(cell.replace(",", ".")) + 0.0).removesuffix(".0")
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def spelled(cell: str, words: Collection[str]) -> str:
    """The word that a cell means, or the cell itself if it means none of them."""
    return cell if cell in words else next((word for word in words if meaning(word) == meaning(cell)), cell)


def escaped(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. What a terminal would obey is lost."""
    if not isinstance(cell, str):
        return cell
    text = _CONTROLS.sub("\ufffd", cell)
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

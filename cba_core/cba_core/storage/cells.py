"""What the text of a CSV cell means."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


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
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

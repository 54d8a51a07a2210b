"""Words for an expression, which know where each of their numbers stands in it."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from cba_core.errors import InputError
from cba_core.kinds.digits import in_full, rounded
from cba_core.kinds.number import as_number
from cba_core.task.syntax import Syntax

_MARK = "\ufdd0"  # Unicode keeps this character for a program's own use.
_DIGITS = 4  # of a number that had to be converted, such as radians to degrees


@dataclass
class Figure:
    """A number as the screen shows it, which is `scale` times the one in the expression."""

    value: float
    scale: float
    places: set[ast.expr] = field(default_factory=set)

    @property
    def in_degrees(self) -> bool:
        return abs(self.scale) == math.degrees(1)

    @property
    def shown(self) -> str:
        value = self.value * self.scale
        return rounded(value, _DIGITS) if self.in_degrees else in_full(value)

    def written(self, shown: float) -> str:
        """Return the part of an expression that would be shown as some number."""
        if self.in_degrees:
            return f"radians({in_full(shown if self.scale > 0 else -shown)})"
        return in_full(shown / self.scale)


class Figures:
    """Collects the numbers of one expression while its words are put together."""

    def __init__(self) -> None:
        self._found: dict[object, Figure] = {}

    def mark(self, node: ast.expr, value: float, scale: float = 1, same_as: object = None) -> str:
        """Return what stands for a number in the words. Those that are the `same_as` each other change together."""
        key = same_as or node
        self._found.setdefault(key, Figure(value, scale)).places.add(node)
        return f"{_MARK}{list(self._found).index(key)}{_MARK}"

    def sentence(self, syntax: Syntax, words: str) -> "Sentence":
        parts = re.split(f"{_MARK}(\\d+){_MARK}", words)
        return Sentence(
            syntax, [int(x) if at % 2 else x for at, x in enumerate(parts)], [*self._found.values()]
        )


@dataclass(frozen=True)
class Sentence:
    """The words for an expression. Among its `parts`, a whole number is an index into its `figures`."""

    syntax: Syntax
    parts: Sequence[str | int]
    figures: Sequence[Figure]
    covers_unseen: bool = False  # It says what holds while a value is not seen.

    def __str__(self) -> str:
        return "".join(self.figures[x].shown if isinstance(x, int) else x for x in self.parts)

    def plain(self) -> dict[str, Sequence[str | int]]:
        """Return it as JSON values, for a front end that lets its numbers be changed."""
        return {"parts": list(self.parts), "numbers": [one.shown for one in self.figures]}

    def with_numbers(self, numbers: Sequence[str]) -> str:
        """Return the expression whose words have these numbers in place of its own."""
        if len(numbers) != len(self.figures):
            raise InputError(f"expected {len(self.figures)} numbers, got {len(numbers)}")
        return self.syntax.replaced(dict(self._changes(numbers)))

    def _changes(self, numbers: Sequence[str]) -> Iterator[tuple[ast.expr, str]]:
        powers = (one for one in ast.walk(self.syntax.tree) if isinstance(one, ast.BinOp))
        bases = {one.left for one in powers if isinstance(one.op, ast.Pow)}
        for figure, typed in zip(self.figures, numbers, strict=True):
            if not math.isfinite(number := as_number(typed.replace("\N{MINUS SIGN}", "-"))):
                raise InputError(f"Type a number in place of {figure.shown}, such as 12 or 0.5.")
            if number != float(figure.shown):
                new = figure.written(number)
                yield from ((node, f"({new})" if node in bases else new) for node in figure.places)

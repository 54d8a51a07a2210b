"""What only the whole of a CSV file can tell, gathered without keeping its rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, zip_longest

from cba_core.errors import InputError
from cba_core.storage.cells import NUMBER, meaning
from cba_core.storage.csv_layout import Row

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_BATCH_CELLS = 100_000
_MOST_WORDS = 100


def batches(rows: Iterator[Row], width: int) -> Iterator[list[Row]]:
    while batch := list(islice(rows, _BATCH_CELLS // width)):
        yield batch


class Survey:
    def __init__(self, width: int, rows: Iterator[Row]) -> None:
        self.size = 0
        self.decimal_commas = False
        self.last: Row = 0, []
        self._shortest = width
        self._words: list[set[str]] = [set() for _ in range(width)]  # the first few, of all rows but the last
        for batch in batches(rows, width):
            for line, cells in batch:
                if len(cells) > width:
                    raise InputError(f"line {line}: {len(cells)} cells, but the header has {width}")
                if not self.decimal_commas and "," in "".join(cells):
                    self.decimal_commas = any("," in cell and NUMBER.fullmatch(cell) for cell in cells)
            earlier = [cells for _, cells in (self.last, *batch[:-1]) if cells]
            for words, column in zip(self._words, zip_longest(*earlier, fillvalue=""), strict=False):
                words.update(column if len(words) <= _MOST_WORDS else ())
            self._shortest = min([self._shortest, *map(len, earlier)])
            self.size, self.last = self.size + len(batch), batch[-1]

    def filled(self, index: int) -> bool:
        return any(self._words[index]) or any(self.last[1][index : index + 1])

    def is_numeric(self, index: int) -> bool:
        """Return whether a column holds only numbers, as far as its first few and its last show."""
        return all(NUMBER.fullmatch(cell) for cell in (*self._words[index], *self.last[1][index : index + 1]))

    def ends_cut(self, action: int | None, actions: Collection[str], mid_line: bool) -> bool:
        """Whether the last row lacks cells that all others have, or stops within a word that they use."""
        cells = self.last[1]
        if self.size < 2:
            return False
        if mid_line and len(cells) < self._shortest:
            return True
        index, end = len(cells) - 1, meaning(cells[-1])
        words = {meaning(word) for word in (*self._words[index], *(actions if index == action else ()))}
        worded = index == action or (mid_line and "" not in words and len(words) <= _MOST_WORDS)
        if not worded or end in words or NUMBER.fullmatch(end):
            return False
        return any(word.startswith(end) for word in words)


def check_marks(header: Sequence[str], rows: Iterator[Row]) -> None:
    """In a file with decimal commas, refuse a column in which a mark could also group thousands."""
    grouped: dict[int, str] = {}
    decimal, pointed = set(), set()
    for _, cells in rows:
        for index, cell in enumerate(cells):
            if ("," in cell or "." in cell) and NUMBER.fullmatch(cell):
                if "." in cell:
                    pointed.add(index)
                if _THOUSANDS.fullmatch(cell):
                    grouped.setdefault(index, cell)
                else:
                    decimal.add(index)
    for index, cell in grouped.items():
        if index in pointed or index not in decimal:
            raise InputError(
                f"column {header[index]!r}: {cell!r} could have decimals or thousands; "
                "save the numbers with a decimal point and no separator"
            )

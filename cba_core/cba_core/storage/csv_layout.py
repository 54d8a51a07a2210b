"""Finds the delimiter and the header of a CSV file, from its first rows."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from cba_core.errors import InputError
from cba_core.storage.cells import NUMBER, meaning

Row = tuple[int, list[str]]  # the line on which it ends, and its cells

# In order of preference, since a comma may also be a decimal mark.
_DELIMITERS = "\t;,"
_SAMPLE_ROWS = 50


def split(content: bytes, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, each up to its last filled cell."""
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: not CSV: {error}") from None


def find_delimiter(content: bytes) -> str:
    """The one that splits the most rows alike."""
    start = content[: csv.field_size_limit() - 1].decode("utf-8-sig", errors="ignore")

    def agreeing(delimiter: str) -> int:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
        sample = islice(filter(any, reader), _SAMPLE_ROWS)
        return max(Counter(len(row) for row in sample if len(row) > 1).values(), default=0)

    return max(_DELIMITERS, key=agreeing)


def find_header(rows: Iterator[Row], expected: Collection[str]) -> Row:
    """The row with the most `expected` names, or else the last row of text above the numbers."""
    sample = [(line, cells) for line, cells in islice(rows, _SAMPLE_ROWS) if len(cells) > 1]
    if not sample:
        raise InputError(
            "expected a header row and at least two columns, split by commas, semicolons or tabs"
        )
    # The later half, where a long title has no say. A row may end early, with nothing in its last columns.
    later = [cells for _, cells in sample[len(sample) // 2 :]]
    width = sorted(map(len, later))[(len(later) - 1) // 2]
    wide = [(line, cells) for line, cells in sample if len(cells) >= width]
    numeric = [i for i in range(width) if 2 * sum(_is_number(cells, i) for cells in later) >= len(later)]
    known = {line: len(set(map(meaning, cells)) & set(expected)) for line, cells in wide}
    data = [line for line, cells in wide if _is_data(cells, numeric)]
    # One row of a title may look like data.
    texts = [(line, cells) for line, cells in wide if line not in data and sum(d < line for d in data) < 2]
    named = max(texts, key=lambda row: known[row[0]], default=None)
    if named and (known[named[0]] > sum(d < named[0] for d in data) or not data):
        return named
    if above := [(line, cells) for line, cells in texts if line < data[0]]:
        return above[-1]
    if narrow := [cells for line, cells in sample if line < data[0] and not _is_data(cells, numeric)]:
        raise InputError(
            f"line {data[0]}: {len(dict(wide)[data[0]])} cells, but the header has {len(narrow[-1])}"
        )
    raise InputError(f"line {data[0]}: expected a header row, got numbers; name the columns with --columns")


def _is_number(cells: Sequence[str], index: int) -> bool:
    return index < len(cells) and bool(NUMBER.fullmatch(cells[index]))


def _is_data(cells: Sequence[str], numeric: Sequence[int]) -> bool:
    # pandas numbers the columns that have no name.
    counted = cells[0] == "" and list(cells[1:]) == [str(number) for number in range(len(cells) - 1)]
    if counted or "action" in map(meaning, cells):
        return False
    return 2 * sum(_is_number(cells, index) for index in numeric) > len(numeric)

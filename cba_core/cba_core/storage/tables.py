"""CSV files as people save them, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.storage.user_files import read_limited

_DELIMITERS = ",;\t"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Table:
    """Cells are text. Numbers in them have a decimal point, whatever the file had."""

    columns: list[str]
    rows: list[list[str]]
    lines: list[int]  # the line of the file on which each row ends

    def find(self, name: str) -> int | None:
        folded = [column.casefold() for column in self.columns]
        return folded.index(name.casefold()) if name.casefold() in folded else None

    def index(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise InputError(unknown("column", name, self.columns))
        return index


def read_table(path: Path) -> Table:
    """Read a CSV file with a header row. A title above the header, and empty rows and columns, are left out."""
    with about(str(path)):
        text = _read_text(path)
        try:
            delimiter = max(_DELIMITERS, key=lambda candidate: _usual_width(_rows(text, candidate)))
            return _table(list(_rows(text, delimiter, strict=True)))
        except csv.Error as error:
            raise InputError(f"not a CSV file: {error}") from None


def _read_text(path: Path) -> str:
    try:
        text = read_limited(path, limits.DATA_FILE_BYTES).decode("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        raise InputError('not UTF-8 text; save it as "CSV UTF-8"') from None
    return text


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterable[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _usual_width(rows: Iterable[tuple[int, list[str]]]) -> tuple[bool, int, int]:
    """Ranks a delimiter. The right one splits the header too, which decimal commas do not."""
    widths = Counter(len(cells) for _, cells in islice(rows, _SAMPLE_ROWS) if len(cells) > 1)
    return (bool(widths), widths.total(), max(widths, default=0))


def _table(rows: list[tuple[int, list[str]]]) -> Table:
    widths = Counter(len(cells) for _, cells in rows[:_SAMPLE_ROWS] if len(cells) > 1)
    if not widths:
        raise InputError(
            "expected a header row and at least two columns, split by commas, semicolons or tabs"
        )
    usual = max(widths, key=lambda width: (widths[width], width))
    start = next(index for index, (_, cells) in enumerate(rows) if len(cells) >= usual)
    (line, header), body = rows[start], rows[start + 1 :]
    if any(_NUMBER.fullmatch(cell) for _, cells in rows[:start] for cell in cells[1:]):
        raise InputError(f"line {line}: {len(header)} cells, but the rows above it have fewer")
    if sum(bool(_NUMBER.fullmatch(cell)) for cell in header) > (len(header) - 1) / 2:
        raise InputError(f"line {line}: expected a header row with the names of the columns, got numbers")
    if len(header) > limits.COLUMNS:
        raise InputError(f"{len(header)} columns is past the limit of {limits.COLUMNS}")
    for line, cells in body:
        if len(cells) > len(header):
            raise InputError(f"line {line}: {len(cells)} cells, but the header has {len(header)}")
        cells.extend([""] * (len(header) - len(cells)))
    kept = [index for index, name in enumerate(header) if name or any(cells[index] for _, cells in body)]
    columns = [_unescaped(header[index]) for index in kept]
    if "" in columns:
        raise InputError(f"column {kept[columns.index('')] + 1} has values but no name")
    name, count = Counter(column.casefold() for column in columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"the column {name!r} appears twice")
    commas = any("," in cell and _NUMBER.fullmatch(cell) for _, cells in body for cell in cells)
    values = [
        _column(name, [cells[index] for _, cells in body], commas)
        for name, index in zip(columns, kept, strict=True)
    ]
    return Table(columns, [list(row) for row in zip(*values, strict=True)], [line for line, _ in body])


def _column(name: str, cells: list[str], decimal_commas: bool) -> list[str]:
    if not decimal_commas:
        return [_unescaped(cell) for cell in cells]
    marked = [cell for cell in cells if _NUMBER.fullmatch(cell) and ("," in cell or "." in cell)]
    grouped = [cell for cell in marked if _THOUSANDS.fullmatch(cell)]
    # A comma is a decimal mark if some cell in the column can only be read that way.
    if grouped and (grouped == marked or any("." in cell for cell in marked)):
        raise InputError(
            f"column {name!r}: {grouped[0]!r} could have decimals or thousands; "
            "save the numbers with a decimal point and no separator"
        )
    return [cell.replace(",", ".") if _NUMBER.fullmatch(cell) else _unescaped(cell) for cell in cells]


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes."""
    writer = csv.writer(file, lineterminator="\n")
    for row in chain([columns], rows):
        writer.writerow(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        )

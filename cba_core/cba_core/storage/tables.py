"""The one reader of logs: CSV as people save it, a row at a time. And CSV that is safe in a spreadsheet.

A byte order mark, CRLF, semicolons, tabs, decimal commas, empty rows, the order of columns and letter case
make no difference. A title, pandas' index column and a last row that is cut short are left out, with a note.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO, Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.storage.cells import NUMBER, escaped, meaning, spelled, unescaped
from cba_core.storage.csv_layout import Row, find_delimiter, find_header, split
from cba_core.storage.csv_survey import Survey, check_marks
from cba_core.storage.point_columns import PointColumns, Points, part_names
from cba_core.storage.user_files import read_log
from cba_core.task.action import Action
from cba_core.terminal.progress import tracked

# Columns about a demonstration carry a prefix, so that no feature's name can clash with them.
PREFIX = "cba."
_ACTION_COLUMNS = {"action", f"{PREFIX}action"}
_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?")


@dataclass(frozen=True)
class Layout:
    """What the user says about a file."""

    label: str | None = None  # the column of actions
    columns: Sequence[str] = ()  # the names, for a file with no header row


@dataclass(frozen=True)
class ImpliedAction:
    """The only action of a task. A file need give only its values."""

    action: Action

    @property
    def parameters(self) -> list[str]:
        return [one.name for one in self.action.parameters]

    def has_values_in(self, columns: Sequence[str]) -> bool:
        return set(map(meaning, self.parameters)) <= set(map(meaning, columns))

    def missing_values(self) -> InputError:
        return InputError(
            f"expected a column for each value of {self.action.name!r}: {', '.join(self.parameters)}; "
            "or name the column of its only value with --label"
        )

    def choice(self, cell: str) -> str:
        """Return the choice that a cell stands for. A bare number is the value of the only parameter."""
        is_value = len(self.parameters) == 1 and NUMBER.fullmatch(cell) and cell != self.action.name
        return f"{self.action.name}({self.parameters[0]}={cell})" if is_value else cell


@dataclass(frozen=True)
class Table:
    """Cells are text. Numbers in them have a decimal point, whatever the file had."""

    columns: list[str]
    action: int
    size: int
    rows: Callable[[], Iterator[Row]]
    notes: list[str] = field(default_factory=list)  # what was left out, for the user to hear

    def index(self, name: str) -> int:
        return _index(name, self.columns)


def _index(name: str, columns: Sequence[str]) -> int:
    if (column := spelled(name, columns)) not in columns:
        raise InputError(unknown("column", name, columns))
    return columns.index(column)


def read_table(
    path: Path,
    layout: Layout | None = None,
    features: Collection[str] = (),
    actions: Collection[str] = (),
    most: int | None = None,
    implied: ImpliedAction | None = None,
    points: Points | None = None,
) -> Table:
    """The actions are in the column that `layout` names, or else in `action`, or else in the last.

    With an `implied` action, the file needs no such column if it has one for each of the action's values.
    """
    with about(str(path)):
        try:
            return _table(
                read_log(path),
                layout or Layout(),
                features,
                actions,
                most,
                implied,
                points or {},
                f"Reading {path.name}",
            )
        except UnicodeError:
            raise InputError('not UTF-8 text; save it as "CSV UTF-8"') from None


def _table(
    content: bytes,
    layout: Layout,
    features: Collection[str],
    actions: Collection[str],
    most: int | None,
    implied: ImpliedAction | None,
    points: Points,
    doing: str,
) -> Table:
    delimiter, notes = find_delimiter(content), []
    if layout.columns:
        start = next((line - 1 for line, cells in split(content, delimiter) if len(cells) > 1), 0)
        header = list(layout.columns)
    else:
        expected = {
            meaning(name)
            for name in (
                *features,
                layout.label or "action",
                *(implied.parameters if implied else ()),
                *part_names(points),
            )
        }
        start, header = find_header(split(content, delimiter), expected)
        # numpy writes its header as a comment.
        header = [unescaped(name) for name in (header[0].removeprefix("# "), *header[1:])]
    if len(header) > limits.COLUMNS:
        raise InputError(f"{len(header)} columns is past the limit of {limits.COLUMNS}")
    first = next(split(content, delimiter), (start, []))[0]
    if first < start + bool(layout.columns):
        notes.append(f"The text above line {start + bool(layout.columns)} was taken as a title.")

    def body() -> Iterator[Row]:
        return dropwhile(lambda row: row[0] <= start, split(content, delimiter))

    survey = Survey(len(header), tracked(islice(body(), most and most + 1), doing))
    if most and survey.size > most:
        raise InputError(f"more rows than the limit of {most:,}")
    read = _kept(header, survey, notes)
    joined = PointColumns([header[index] for index in read], points)
    columns = joined.columns
    kept = [read[joined.place(column)] for column in range(len(columns))]
    added = [implied.action.name] if implied and _needs_no_action(columns, layout, features, implied) else []
    action = len(columns) if added else _action(columns, layout.label, features, implied)
    # The last column is only a guess, and a number there may be anything, such as a time.
    is_named = not added and bool(layout.label or meaning(columns[action]) in _ACTION_COLUMNS)
    if (
        implied
        and not (added or is_named)
        and survey.is_numeric(kept[action])
        and not NUMBER.fullmatch(implied.action.name)
    ):
        raise implied.missing_values()
    size = survey.size
    if survey.ends_cut(
        None if added else kept[action], actions, mid_line=not content.endswith((b"\n", b"\r"))
    ):
        notes.append(f"Line {survey.last[0]} was left out: it is cut short at {survey.last[1][-1]!r}.")
        size -= 1
    if survey.decimal_commas:
        check_marks(header, tracked(body(), doing, size))
    clean = _pointed if survey.decimal_commas else unescaped if b"'" in content else str

    def rows() -> Iterator[Row]:
        for line, cells in islice(body(), size):
            cells += [""] * (len(header) - len(cells))
            row = joined.row([clean(cells[index]) for index in read]) + added
            if implied and is_named:
                row[action] = implied.choice(row[action])
            yield line, row

    return Table([*columns, f"{PREFIX}action"] if added else columns, action, size, rows, notes)


def _needs_no_action(
    columns: Sequence[str], layout: Layout, features: Collection[str], implied: ImpliedAction
) -> bool:
    free = [name for name in columns if spelled(name, features) not in features]
    naming = {meaning(layout.label)} if layout.label else _ACTION_COLUMNS
    naming = naming - set(map(meaning, implied.parameters))
    is_named = bool(naming) if layout.label else bool(naming & set(map(meaning, free)))
    return implied.has_values_in(free) and not is_named


def _kept(header: list[str], survey: Survey, notes: list[str]) -> list[int]:
    kept: list[int] = []
    for index, name in enumerate(header):
        filled = survey.filled(index)
        if filled and not kept and _INDEX.fullmatch(name):
            notes.append(
                f"Column {index + 1} was left out: it has no name, like the index that pandas writes."
            )
        elif name:
            kept.append(index)
        elif filled:
            raise InputError(f"column {index + 1} has values but no name")
    if len(kept) < 2:
        raise InputError("expected at least two columns with names")
    name, count = Counter(header[index].casefold() for index in kept).most_common(1)[0]
    if count > 1:
        raise InputError(f"the column {name!r} appears twice")
    return kept


def _action(
    columns: Sequence[str], label: str | None, features: Collection[str], implied: ImpliedAction | None
) -> int:
    if label:
        return _index(label, columns)
    free = [name for name in columns if spelled(name, features) not in features]
    for name in (spelled(f"{PREFIX}action", free), spelled("action", free), columns[-1]):
        if name in free:
            return columns.index(name)
    if implied:
        raise implied.missing_values()
    raise InputError("expected a column named 'action', or the actions in the last column; see --label")


def _pointed(cell: str) -> str:
    return cell.replace(",", ".") if NUMBER.fullmatch(cell) else unescaped(cell)


def write_table(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(escaped, row) for row in chain([columns], rows))

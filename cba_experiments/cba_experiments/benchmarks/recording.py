"""Reads a log that has no task: its columns tell what the features and the actions are."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from cba_core import Feature, InputError, Task, limits
from cba_core.arrays import Array
from cba_core.errors import about
from cba_core.kinds.values import State
from cba_core.storage.cells import NUMBER, meaning
from cba_core.storage.csv_survey import batches
from cba_core.storage.tables import PREFIX, Layout, Table, read_table
from cba_core.terminal.progress import tracked

_CLOCK = re.compile(r"(\b|_)(t|ts|n?secs?|seconds|seq|idx?|index|frame|step|row|tick|date)(\b|_)|time|stamp")
_REMARKS = re.compile(r"(note|comment|remark)s?")
# Whatever its name, a column that rises on this many rows in a row does not do so by chance.
_RISING_ROWS = 20
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Recording:
    task: Task
    columns: Sequence[Array]  # each feature's values, and last the index of the action
    notes: Sequence[str]  # what was left out

    def __len__(self) -> int:
        return len(self.columns[-1])

    def steps(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[State, str]]:
        for *state, action in zip(*(column[start:stop] for column in self.columns), strict=True):
            yield tuple(map(float, state)), self.task.actions[int(action)]


def read_recording(
    path: Path, layout: Layout | None = None, ignore: Sequence[str] = (), keep: Sequence[str] = ()
) -> Recording:
    """Every column is a feature but the action's, clocks and remarks. `ignore` and `keep` overrule that."""
    table = read_table(path, layout)
    with about(str(path)):
        ignored = set(map(table.index, ignore))
        kept = set(map(table.index, keep))
        if clash := ignored & kept or {table.action} & (ignored | kept):
            raise InputError(
                f"column {table.columns[min(clash)]!r} has two roles; see --label, --ignore and --keep"
            )
        if not table.size:
            raise InputError("there are no rows below the header")
        sample = list(zip(*(cells for _, cells in islice(table.rows(), _SAMPLE_ROWS)), strict=True))
        columns = {}
        notes = list(table.notes)
        for index, name in enumerate(table.columns):
            if (
                index in ignored
                or index == table.action
                or (meaning(name).startswith(PREFIX) and index not in kept)
            ):
                continue
            if index not in kept and (why := _no_feature(name, sample[index])):
                notes.append(f"Column {name!r} was left out: {why}.")
            else:
                columns[index] = _Numbers(name) if _is_numeric(sample[index]) else _Words(name, table.size)
        actions = _Words(table.columns[table.action], table.size, actions=True)
        _fill(table, columns | {table.action: actions}, f"Loading {path.name}")
        # By name, since a learner's ties and random choices follow the order of its features.
        order = sorted(
            columns, key=lambda i: re.sub(r"\d+", lambda n: n[0].zfill(9), meaning(table.columns[i]))
        )
        features = {index: columns[index].finished() for index in order}
        for index, (feature, values) in list(features.items()):
            if index not in kept and not feature.codes and _only_grows(feature.name, values, len(features)):
                notes.append(
                    f"Column {feature.name!r} was left out: it only grows, like a clock; see --keep."
                )
                del features[index]
        if not features:
            raise InputError(" ".join(["no column is left to learn from.", *notes]))
        label, indices = actions.finished()
        task = Task([feature for feature, _ in features.values()], list(map(str, label.codes)))
    return Recording(task, [*(values for _, values in features.values()), indices], notes)


def _fill(table: Table, columns: Mapping[int, "_Numbers | _Words"], doing: str) -> None:
    for batch in batches(tracked(table.rows(), doing, table.size), len(table.columns)):
        lines, rows = zip(*batch, strict=True)
        cells = list(zip(*rows, strict=True))
        for index, column in columns.items():
            column.extend(lines, cells[index])


def _is_numeric(cells: Sequence[str]) -> bool:
    """A column that is mostly numbers is numeric, so a stray word in it is an error, not a category."""
    filled = list(filter(None, cells))
    return 2 * sum(bool(NUMBER.fullmatch(cell)) or meaning(cell) in ("nan", "inf") for cell in filled) >= len(
        filled
    )


def _no_feature(name: str, cells: Sequence[str]) -> str:
    if _REMARKS.fullmatch(meaning(name)) or (2 * cells.count("") >= len(cells) and not _is_numeric(cells)):
        return "it holds remarks"
    if not any(cells):
        return "it is empty"
    dated = all(re.search(r"\d[:/-]\d", cell) for cell in cells) and not _is_numeric(cells)
    return (
        "it holds times" if dated and (_CLOCK.search(meaning(name)) or list(cells) == sorted(cells)) else ""
    )


def _only_grows(name: str, values: Array, features: int) -> bool:
    """No later state is like an earlier one in such a column, so whatever it teaches is false."""
    rises = np.diff(values)
    if not rises.any() or (rises < 0).any():
        return False
    return bool(_CLOCK.search(meaning(name)) or (features > 1 and len(rises) >= _RISING_ROWS and rises.all()))


class _Numbers:
    def __init__(self, name: str) -> None:
        self._feature = Feature(name)
        self._parts: list[Array] = []

    def extend(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        values = []
        try:
            for cell in cells:
                values.append(self._feature.read(cell))
        except InputError as error:
            raise InputError(f"line {lines[len(values)]}: {error}") from None
        self._parts.append(np.array(values))

    def finished(self) -> tuple[Feature, Array]:
        parts = self._parts
        self._parts = []
        return self._feature, np.concatenate(parts)


class _Words:
    """Cells that mean the same are one word, in its commonest spelling."""

    def __init__(self, name: str, rows: int, actions: bool = False) -> None:
        self._name = name
        self._actions = actions
        self._most = limits.ACTIONS if actions else min(max(rows // 2, 10), _SAMPLE_ROWS)
        self._spellings: Counter[str] = Counter()
        self._codes: dict[str, int] = {}
        self._parts: list[Array] = []

    def extend(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        if "" in cells:
            raise InputError(f"line {lines[cells.index('')]}: {self._name}: the cell is empty")
        self._spellings.update(cells)
        codes = [self._codes.setdefault(meaning(cell), len(self._codes)) for cell in cells]
        if len(self._codes) > self._most:
            raise InputError(
                f"column {self._name!r}, taken as the actions (see --label), has more than {self._most} values"
                if self._actions
                else f"column {self._name!r} holds free text; leave it out with --ignore"
            )
        self._parts.append(np.array(codes, dtype=np.int16))

    def finished(self) -> tuple[Feature, Array]:
        spelling = {meaning(cell): cell for cell, _ in reversed(self._spellings.most_common())}
        words = [key if NUMBER.fullmatch(key) else spelling[key] for key in self._codes]
        # Sorted by meaning, so that letter case does not change the order.
        order = np.argsort(list(self._codes))
        feature = Feature(self._name, categories=[words[code] for code in order])
        return feature, np.argsort(order).astype(np.int16)[np.concatenate(self._parts)]

"""A recorded log as the teacher: it answers each request, and corrects each mistake."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cba_core import Feature, InputError, Learner, Task
from cba_core.errors import about
from cba_core.storage.import_export import PREFIX
from cba_core.storage.tables import Table, read_table
from cba_core.task import State


@dataclass(frozen=True)
class Recording:
    task: Task
    states: Sequence[State]
    actions: Sequence[str]


def read_recording(path: Path, label: str | None = None, ignore: Sequence[str] = ()) -> Recording:
    """Every column is a feature but the action's, which is the last unless `label` names another."""
    table = read_table(path)
    with about(str(path)):
        action = table.index(label) if label else len(table.columns) - 1
        skipped = {action, *map(table.index, ignore)}
        kept = [i for i, name in enumerate(table.columns) if i not in skipped and not name.startswith(PREFIX)]
        if not table.rows:
            raise InputError("there are no rows below the header")
        actions = _words(table, action)
        with about(f"column {table.columns[action]!r}, taken as the actions (see --label)"):
            Task([Feature("any")], sorted(set(actions)))
        features, columns = [], []
        for index in kept:
            feature, cells = _column(table, index)
            features.append(feature)
            columns.append(cells)
        task = Task(features, sorted(set(actions)))
        states = []
        for line, cells in zip(table.lines, zip(*columns, strict=True), strict=True):
            with about(f"line {line}"):
                states.append(task.check_state(cells))
    return Recording(task, states, actions)


def _column(table: Table, index: int) -> tuple[Feature, Sequence[str]]:
    """A column that is mostly numbers is numeric, so a stray word in it is an error, not a category."""
    cells = [row[index] for row in table.rows]
    filled = list(filter(None, cells))
    if sum(map(_is_number, filled)) >= len(filled) / 2:
        return Feature(table.columns[index]), cells
    words = _words(table, index)
    if len(set(words)) > max(len(words) / 2, 10):
        raise InputError(f"column {table.columns[index]!r} holds free text; leave it out with --ignore")
    return Feature(table.columns[index], categories=sorted(set(words))), words


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _words(table: Table, index: int) -> list[str]:
    """Words that differ only in letter case take their commonest spelling."""
    cells = [row[index] for row in table.rows]
    if "" in cells:
        raise InputError(f"line {table.lines[cells.index('')]}: {table.columns[index]}: the cell is empty")
    spelling = {word.casefold(): word for word, _ in reversed(Counter(cells).most_common())}
    return [spelling[cell.casefold()] for cell in cells]


def replay(learner: Learner, steps: Iterable[tuple[State, str]]) -> dict[str, Any]:
    total = answers = corrections = 0
    for state, action in steps:
        total += 1
        decision = learner.decide(state)
        if decision.ask:
            answers += 1
            learner.demonstrate(state, action)
        elif decision.action != action:
            corrections += 1
            learner.correct(state, action)
    return {
        "demonstrations": answers,
        "corrections": corrections,
        "inputs": answers + corrections,
        "steps": total,
        "autonomy": (total - answers) / total,
        "wrong_autonomous": corrections / max(total - answers, 1),
    }


def accuracy(learner: Learner, states: Sequence[State], actions: Sequence[str]) -> float:
    return sum(a == b for a, b in zip(learner.predict(states), actions, strict=True)) / len(actions)


def replay_file(path: str, seed: int, method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    recording = read_recording(Path(path))
    learner = Learner(recording.task, method, seed, options=options)
    return replay(learner, zip(recording.states, recording.actions, strict=True))

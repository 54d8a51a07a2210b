"""Carries demonstrations over to a task whose features or actions have changed."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cba_core.errors import InputError, unknown
from cba_core.kinds.values import UNRECORDED
from cba_core.storage.cells import NUMBER, meaning, spelled
from cba_core.storage.compatibility import changed_scale
from cba_core.storage.exporting import capacity_column
from cba_core.task import Task
from cba_core.task.action import as_text, split
from cba_core.task.feature import Feature

_FUNCTIONS = {
    "__builtins__": {},
    "abs": abs,
    "min": min,
    "max": max,
    "round": round,
    UNRECORDED: UNRECORDED,
} | {name: value for name, value in vars(math).items() if not name.startswith("_")}


class Conversion:
    """`rename` maps old names to new. `derive` gives a feature as a Python expression of the old features."""

    def __init__(self, tasks: Collection[Task], rename: Mapping[str, str], derive: Mapping[str, Any]) -> None:
        features = {name for task in tasks for name in task.names}
        actions = {action for task in tasks for action in task.actions}
        rename = {old: str(new) for old, new in rename.items()}
        for new in rename.values():
            if new not in features | actions:
                raise InputError(f"rename: {unknown('feature or action', new, sorted(features | actions))}")
        self._features = {old: new for old, new in rename.items() if new in features}
        self._actions = {old: new for old, new in rename.items() if new in actions}
        self._unused = set(rename)
        self.added: set[str] = set()  # the features that a taught task has gained
        self._derived = {}
        for name, expression in derive.items():
            if name not in features:
                raise InputError(f"derive: {unknown('feature', name, sorted(features))}")
            try:
                self._derived[name] = compile(str(expression).strip(), name, "eval")
            except SyntaxError as error:
                raise InputError(f"derive: {name}: {error.msg} in {expression!r}") from None
        self.old_features = (features - set(self._features.values())) | set(self._features)
        self.old_actions = actions | set(self._actions)
        self.reads = {name for code in self._derived.values() for name in code.co_names}

    def column(self, name: str) -> str:
        """What a column is called in the new task."""
        if (old := spelled(name, self._features)) in self._features:
            self._unused.discard(old)
            return self._features[old]
        capacities = {capacity_column(old): capacity_column(new) for old, new in self._features.items()}
        return capacities.get(name, name)

    def action(self, cell: str) -> str:
        if self._actions and (parts := split(cell))[1]:
            return as_text(self.action(parts[0]), parts[1])
        old = spelled(cell, self._actions) if self._actions else cell
        if old in self._actions:
            self._unused.discard(old)
        return self._actions.get(old, cell)

    def check_used(self) -> None:
        if self._unused:
            raise InputError(f"rename: it has no feature or demonstrated action named {min(self._unused)!r}")

    def derived(self, columns: Sequence[str], row: Sequence[str]) -> dict[str, str]:
        values, cells = dict(zip(columns, row, strict=True)) if self._derived else {}, {}
        named = {name: float(cell) if NUMBER.fullmatch(cell) else cell for name, cell in values.items()}
        for name, code in self._derived.items():
            try:
                # The user's own words, from the command line or a session file, which may name Python anyway.
                value = eval(code, _FUNCTIONS, named)
            except Exception as error:
                raise InputError(f"derive: {name}: {error}") from None
            cells[name] = str(int(value) if isinstance(value, bool) else value)
        return cells

    def plan(self, task: Task, columns: Collection[str], taught: Task | None) -> dict[str, tuple[str, int]]:
        """Refuse what cannot be carried over. Returns each feature that is whether an old count reached a number."""
        old = [self._renamed(feature) for feature in taught.features] if taught else []
        reached = {}
        for new in task.features:
            if new.name in self._derived:
                continue
            same = next((feature for feature in old if meaning(feature.name) == meaning(new.name)), None)
            if same and (change := changed_scale(same, new)):
                raise InputError(
                    f"taught for another task: {change}. Say what its values become, as in "
                    f'--derive "{new.name}={new.name}/100", or "{new.name}={new.name}" if they mean the same'
                )
            if same or (not taught and new.name in columns):
                continue
            count = next((feature for feature in old if _follows_from(new, feature)), None)
            # A feature that has gone may be this one under another name, so only a task that kept all has grown.
            if count is None and old and {feature.name for feature in old} <= {*task.names, *self.reads}:
                self.added.add(new.name)
                continue
            if count is None or new.compute is None:
                raise InputError(
                    f"{'it was not taught with' if taught else 'no column for'} the feature {new.name!r}; it has "
                    f"{', '.join([feature.name for feature in old] or columns)}. See --rename and --derive; "
                    f'for a new feature, --derive "{new.name}={UNRECORDED}"'
                )
            reached[new.name] = (
                count.name,
                1 if new.compute.op == "any" else count.capacity or new.capacity or 0,
            )
        return reached

    def _renamed(self, feature: Feature) -> Feature:
        compute = feature.compute and replace(feature.compute, of=self.column(feature.compute.of))
        return replace(feature, name=self.column(feature.name), compute=compute)


def _follows_from(new: Feature, old: Feature) -> bool:
    """`any` and `full` can be computed from a count of the same teammates."""
    rule = new.compute
    return rule is not None and rule.op in ("any", "full") and replace(rule, op="count") == old.compute

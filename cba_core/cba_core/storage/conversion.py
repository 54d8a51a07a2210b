"""Carries demonstrations over to a task whose features or actions have changed."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cba_core.errors import InputError, about, unknown
from cba_core.kinds import units
from cba_core.kinds.digits import in_full
from cba_core.kinds.number import finite
from cba_core.kinds.point import AXES, Point
from cba_core.kinds.values import UNRECORDED
from cba_core.storage.cells import meaning, spelled
from cba_core.storage.compatibility import changed_scale
from cba_core.storage.deriving import check_derivation, derived_cell
from cba_core.storage.exporting import UNITS, UNSEEN, capacity_column, units_of
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.expressions import Expression, written
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter
from cba_core.task.statements import Rule, Statement


class Conversion:
    """Turns rows that were recorded for another task into rows for some of `tasks`.

    `rename` maps old names to new. `derive` gives a feature as an expression of the old features, or a
    parameter, such as `drive.steer`, as an expression of its action's old values.
    """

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
        self._derived: dict[str, Expression] = {}
        self._derived_values: dict[str, Expression] = {}
        self._declared = {feature.name: feature for task in tasks for feature in task.features}
        parameters = {
            f"{a}.{one.name}" for task in tasks for a, own in task.parameters.items() for one in own
        }
        for name, text in derive.items():
            if name not in features | parameters:
                raise InputError(f"derive: {unknown('feature', name, sorted(features | parameters))}")
            with about(f"derive: {name}"):
                derived = self._derived if name in features else self._derived_values
                derived[name] = Expression(str(text))
        self.old_features = (features - set(self._features.values())) | set(self._features)
        self.old_actions = actions | set(self._actions)
        derivations = *self._derived.values(), *self._derived_values.values()
        self.reads = {name for expression in derivations for name in expression.names}

    def column(self, name: str) -> str:
        """Return what a column is called in the new task."""
        if (old := spelled(name, self._features)) in self._features:
            self._unused.discard(old)
            return self._features[old]
        capacities = {capacity_column(old): capacity_column(new) for old, new in self._features.items()}
        return capacities.get(name, name)

    def action(self, cell: str) -> str:
        if self._actions and cell not in self._actions and (choice := Choice.parse(cell)).values:
            return Choice(self.action(choice.action), choice.values)
        old = spelled(cell, self._actions) if self._actions else cell
        if old in self._actions:
            self._unused.discard(old)
        return self._actions.get(old, cell)

    def check_used(self) -> None:
        if self._unused:
            raise InputError(f"rename: it has no feature or demonstrated action named {min(self._unused)!r}")

    def carried(
        self, columns: Sequence[str], row: Sequence[str], choice: str, task: Task, taught: Task | None
    ) -> tuple[str, dict[str, str]]:
        """Return a row's choice for a task, and the cells of its derived features."""
        cells = dict(zip(columns, row, strict=True))
        old_units = {name: str(unit) for name, unit in _declared_in(UNITS, cells.get(UNITS, "")).items()}
        if old_units and not taught:
            self._check_units(old_units, task)
        if not taught:
            self._check_unseen(_declared_in(UNSEEN, cells.get(UNSEEN, "")), task)
        choice = self._with_columns(choice, cells, task) if self._derived_values else choice
        derived = self.derived(columns, row, taught)
        for name in {one.of for own in task.parameters.values() for one in own if one.of} & derived.keys():
            if name in cells and len(json.loads(derived[name])) != len(json.loads(cells[name])):
                raise InputError(f"derive: {name}: it drops objects, so the actions would name other ones")
        return self._choice(choice, old_units, task, taught), derived

    def _with_columns(self, cell: str, cells: Mapping[str, str], task: Task) -> str:
        """Return a choice with the values that its row has in columns of their own."""
        name = self.action(cell) or task.actions[0]
        own = {key: one for key, one in self._derived_values.items() if key.rpartition(".")[0] == name}
        if not own:
            return cell
        wanted = {used for one in own.values() for used in one.names}
        wanted |= {one.name for one in task.parameters[name] if f"{name}.{one.name}" not in own}
        found = {
            key: text for key in wanted for column, text in cells.items() if meaning(column) == meaning(key)
        }
        return Choice(cell or name, {key: finite(text.replace(",", ".")) for key, text in found.items()})

    def _check_unseen(self, markers: Mapping[str, Any], task: Task) -> None:
        """A marker that has changed would be read as a measurement."""
        old_names = {new: old for old, new in self._features.items()}
        for new in task.features if markers else ():
            name = old_names.get(new.name, new.name)
            pairs = [(name, new), *((f"{name}.{one.name}", one) for one in new.each or ())]
            for key, one in pairs:
                if markers.get(key, one.unseen) != one.unseen and new.name not in self._derived:
                    raise InputError(
                        f"taught for another task: {markers[key]} stood for a {key!r} that was not seen. "
                        f"Keep that 'unseen' value, or convert it with --derive '{new.name}={written(name)}'"
                    )

    def derived(
        self, columns: Sequence[str], row: Sequence[str], taught: Task | None = None
    ) -> dict[str, str]:
        """Return the cells of the features that are derived from a row."""
        old = dict(zip(columns, row, strict=True)) if self._derived else {}
        markers = _declared_in(UNSEEN, old.get(UNSEEN, ""))
        cells = {}
        for name, expression in self._derived.items():
            with about(f"derive: {name}"):
                cells[name] = derived_cell(expression, old, self._declared[name], taught, markers)
        return cells

    def _check_units(self, old_units: Mapping[str, str], task: Task) -> None:
        """Refuse a feature or an attribute that a CSV file has in another unit."""
        old_names = {new: old for old, new in self._features.items()}
        for new in task.features:
            name = old_names.get(new.name, new.name)
            pairs = [(name, new), *((f"{name}.{one.name}", one) for one in new.each or ())]
            same = all(
                not one.kind.unit or units.factor(old_units.get(key, one.kind.unit), one.kind.unit) == 1
                for key, one in pairs
            )
            if not same and new.name not in self._derived:
                each = new.each and [replace(one, unit=old_units.get(key, "")) for key, one in pairs[1:]]
                raise _other_scale(replace(new, unit=old_units.get(name, ""), each=each), new, name)

    def _choice(self, cell: str, old_units: Mapping[str, str], task: Task, taught: Task | None) -> str:
        choice = self.action(cell)
        if not task.parameters or not (old_units or taught or self._derived_values):
            return choice
        if choice in task.actions:
            return choice
        name, values = (parsed := Choice.parse(choice)).action, parsed.values
        if not values or name not in task.parameters:
            return choice
        old_name = Choice.parse(cell).action
        # A stored value may have been rounded past a limit, and its own task brings it back.
        old = taught.choice(cell).values if taught and not taught.names_objects else values
        new = {} if any(key.startswith(f"{name}.") for key in self._derived_values) else dict(old)
        for parameter in task.parameters[name]:
            key = f"{name}.{parameter.name}"
            if key in self._derived_values:
                with about(f"derive: {key}"):
                    new[parameter.name] = parameter.kind.chosen(self._derived_values[key](old))
            elif parameter.name in old:
                unit = old_units.get(f"{old_name}.{parameter.name}", "")
                before = taught.action(old_name) if taught else None
                new[parameter.name] = _value(old[parameter.name], unit, before, parameter, key)
        return Choice(name, new)

    def check_carries(self, said: Statement, task: Task, taught: Task) -> None:
        """Refuse a statement whose names or numbers would mean something else in the new task."""
        for name in sorted(taught.names_in(said.text)):
            if name in self._features or (
                name in self._derived and self._derived[name].text != written(name)
            ):
                raise InputError(f"{name!r} has been converted")
        if isinstance(said, Rule) and said.do:
            choice = self._choice(said.do, units_of(taught), task, taught)
            if choice != said.do and Choice.parse(choice) != Choice.parse(said.do):
                raise InputError(f"its choice is now written {choice}")

    def plan(self, task: Task, columns: Collection[str], taught: Task | None) -> dict[str, tuple[str, int]]:
        """Refuse what cannot be carried over. Return each feature that is whether an old count reached a number."""
        old = [self._renamed(feature) for feature in taught.features] if taught else []
        reached = {}
        for new in task.features:
            if new.name in self._derived:
                with about(f"derive: {new.name}"):
                    if taught:
                        check_derivation(self._derived[new.name], taught)
                continue
            same = next((feature for feature in old if meaning(feature.name) == meaning(new.name)), None)
            if same and changed_scale(same, new):
                old_names = {after: before for before, after in self._features.items()}
                raise _other_scale(same, new, old_names.get(same.name, same.name))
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


@lru_cache(64)
def _declared_in(column: str, cell: str) -> dict[str, Any]:
    try:
        return dict(json.loads(cell or "{}").items())
    except (json.JSONDecodeError, RecursionError, AttributeError):
        raise InputError(f"{column}: expected values by name, as JSON, got {cell!r:.60}") from None


def _value(value: Any, unit: str, before: Action | None, new: Parameter, key: str) -> Any:
    """Return a parameter's value in its new unit, or refuse one that may be on another scale."""
    old = next((one for one in before.parameters if one.name == new.name), None) if before else None
    try:
        if (
            old
            and new.is_number
            and not (old.unit and new.unit)
            and (old.low, old.high) != (new.low, new.high)
        ):
            then, now = (one.kind.feature.range_text for one in (old, new))
            raise InputError(f"the range of {new.name!r} was {then} and is now {now}")
        return new.kind.converted(value, unit) if new.is_number or new.point else value
    except InputError as error:
        raise InputError(
            f"taught for another task: {error}. Say what its values become, as in "
            f'--derive "{key}={new.name}/100", or "{key}={new.name}" if they mean the same'
        ) from None


def _other_scale(old: Feature, new: Feature, old_name: str) -> InputError:
    """Return the error for a feature whose values have to be converted, with the expression that would do it."""
    name = written(old_name)
    before = {one.name: one for one in old.each or ()}
    parts = [_scaled(f"o.{written(one.name)}", before.get(one.name, one), one) for one in new.each or ()]
    formula = f"[[{', '.join(parts)}] for o in {name}]" if parts else _scaled(name, old, new)
    if isinstance(new.kind, Point):
        scaled = (_scaled(f"{name}.{x}", old, new) if x in AXES else f"{name}.{x}" for x in new.kind.parts)
        formula = f"[{', '.join(scaled)}]"
    return InputError(
        f"taught for another task: {changed_scale(old, new)}. "
        f"Say what its values become, as in --derive '{new.name}={formula}'"
        + (", which keeps them as they are" if formula == name else "")
    )


def _scaled(value: str, old: Feature, new: Feature) -> str:
    factor = units.factor(old.kind.unit, new.kind.unit)
    return value if factor in (None, 1) else f"{value}*{in_full(factor or 1)}"


def _follows_from(new: Feature, old: Feature) -> bool:
    """`any` and `full` can be computed from a count of the same teammates."""
    rule = new.compute
    return rule is not None and rule.op in ("any", "full") and replace(rule, op="count") == old.compute

"""A task is data: what a robot senses, what it shares, and what it can do."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.computed import EXPRESSION, Computed
from cba_core.kinds.listed import Listed
from cba_core.kinds.member import Member
from cba_core.kinds.objects import Objects
from cba_core.kinds.possible import Anything, Possible, Record
from cba_core.kinds.values import State
from cba_core.task.action import Action, with_keys
from cba_core.task.checking import NOT_REMEMBERED, Scope, check_condition, check_number, check_value, implies
from cba_core.task.choice import Choice
from cba_core.task.effort import seconds_at_most
from cba_core.task.expressions import Expression, FirstFormatNames, Names
from cba_core.task.feature import Feature
from cba_core.task.formats import FIRST_FORMAT, FORMAT, upgraded
from cba_core.task.given_states import as_state, lists_in, state_rows
from cba_core.task.groups import Group, find_groups
from cba_core.task.parameter import Parameter
from cba_core.task.remembering import (
    MemoryChecker,
    check_mirrored,
    definitions_without_past,
    in_doubt,
    with_calls_of,
)
from cba_core.task.statements import Definition, Rule, Statement
from cba_core.task.symmetry import Symmetry
from cba_core.task.words.task_words import Words

_NO_MEANING = ("goal", "keys", "labels", "format")


@dataclass(frozen=True)
class Task:
    """What a robot senses, what it can do, and what is known beforehand.

    Args:
        features: What the robot senses.
        actions: What it can do, each as a name or an `Action`.
        name: What its policy is called.
        keys, labels, parameters: By action, the teacher's key, a few words on what it does, and its values.
        symmetries: The changes of state under which the right answer changes in a known way.
        coast: The action that teleoperation sends while no key is pressed.
        goal: What the teacher is to teach, in a sentence or two.
        define: Further features, each by an expression.
        rules: Where the robot is to take an action, or never to take it.
        keep_going: Whether it goes on with its best guess while it asks, because it cannot stand still.
    """

    features: Sequence[Feature]
    actions: Sequence[Any]  # each given as a name or an Action, and kept as its name
    name: str = "task"
    keys: Mapping[str, str] = field(default_factory=dict)  # action to key; the rest get free keys
    symmetries: Sequence[Symmetry] = ()
    coast: str | None = None  # what real-time teleoperation sends while no key is pressed
    goal: str = ""  # what the teacher is to teach, in a sentence or two
    labels: Mapping[str, str] = field(default_factory=dict)  # what each action does
    parameters: Mapping[str, Sequence[Parameter]] = field(default_factory=dict)  # of each action that has any
    define: Mapping[str, str] = field(default_factory=dict)  # further features, each by an expression
    rules: Sequence[Rule] = ()
    keep_going: bool = False  # it cannot stand still, so it goes on with its best guess while it asks
    format: int = field(default=FORMAT, compare=False, repr=False)  # in which it was first stored
    # These expressions were accepted when they were stored, so stricter checks do not refuse them now.
    accepted: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    if TYPE_CHECKING:
        _scope: dict[str, Possible] = field(init=False)  # what each name in an expression can be
        _faults: dict[Statement, str] = field(init=False)

    def __post_init__(self) -> None:
        if any(isinstance(listed, str | set | frozenset) for listed in (self.features, self.actions)):
            raise InputError("expected the features and the actions as lists")
        given = [action if isinstance(action, Action) else Action(action) for action in self.actions]
        self._set(features=tuple(self.features), symmetries=tuple(self.symmetries))
        self._set(actions=tuple(action.name for action in given))
        limits.check_names("feature", self.names, limits.FEATURES)
        texts = [*self.define.values(), *(rule.when for rule in self.rules if isinstance(rule, Rule))]
        self._set(features=with_calls_of(self.features, (text for text in texts if isinstance(text, str))))
        del vars(self)["names"]
        limits.check_name("task", self.name)
        limits.check_names("feature", self.names, limits.FEATURES)
        limits.check_names("action", self.actions, limits.ACTIONS)
        for action in (*self.keys, *self.labels, *self.parameters):
            self.check_name(action)
        keyed = with_keys([replace(action, key=self.keys.get(action.name, action.key)) for action in given])
        self._set(
            keys={action.name: action.key for action in keyed},
            labels={action.name: action.label for action in given if action.label} | dict(self.labels),
            define=dict(self.define),
            rules=tuple(self.rules),
        )
        declared = {action.name: action.parameters or self.parameters.get(action.name) for action in given}
        self._set(features=MemoryChecker(self.features, declared, self.define).checked())
        features = dict(zip(self.names, self.features, strict=True))
        self._set(
            parameters={a: tuple(one.among(features) for one in own) for a, own in declared.items() if own}
        )
        self._set(coast=None if self.coast is None else self.check_action(self.coast))
        if self.symmetries:
            self._check_symmetries(features)
        self._check_statements()

    def _check_symmetries(self, features: Mapping[str, Feature]) -> None:
        if self.points_at_things:
            raise InputError(
                "a task whose actions take places, objects or categories cannot declare symmetries"
            )
        # Only a range that is the same on both sides can be mirrored.
        signed = [
            f"{a}.{one.name}" for a, own in self.parameters.items() for one in own if one.low == -one.high
        ]
        for symmetry in self.symmetries:
            symmetry.check(features, self.actions, signed)
            check_mirrored(symmetry, self.features)

    @cached_property
    def points_at_things(self) -> bool:
        """Whether any action takes a place, an object or a category."""
        return any(not one.is_number for own in self.parameters.values() for one in own)

    @cached_property
    def names_objects(self) -> bool:
        """Whether any action takes an object of a list."""
        return any(one.of for own in self.parameters.values() for one in own)

    def _set(self, **fields: Any) -> None:
        vars(self).update(fields)

    def _check_statements(self) -> None:
        if len(self.define) + len(self.rules) > limits.STATEMENTS:
            raise InputError(f"a task has at most {limits.STATEMENTS} rules and defined features")
        self._set(_scope={feature.name: feature.kind.possible() for feature in self.features}, _faults={})
        self._scope.update({group.name: group.possible() for group in self.groups})
        for definition in self.definitions:
            with about(f"define: {definition.name}"):
                if definition.name in self.names:
                    raise InputError("the task has a feature of that name already")
                self._scope[definition.name] = (
                    self._checked(definition, check_number, self._scope) or Anything()
                )
        for rule in self.rules:
            if not isinstance(rule, Rule):
                raise InputError(f"rules: expected a Rule, got {rule!r:.60}")
            with about("rules"):
                if rule.never:
                    self._checked(rule, check_condition, self._scope_of(self.check_name(rule.never)))
                    continue
                self._checked(rule, check_condition, self._scope)
                if any(one.of for one in self.action(rule.do).parameters):
                    raise InputError(
                        f"a rule cannot say which object {rule.do!r} is to take; teach that instead"
                    )
                (self.choice if rule.when in self.accepted else self.check_action)(rule.do)
        self._check_effort()

    def _check_effort(self) -> None:
        """Refuse statements that a robot could not keep up with, unless all of them were accepted before."""
        said: list[Statement] = [*self.definitions, *self.rules]
        if all(one.text in self.accepted for one in said):
            return
        # A definition is worked out twice: as a `never` rule reads it, and as a `do` rule does.
        seconds = [2 * seconds_at_most(one.text, self._scope) for one in self.definitions]
        seconds += [seconds_at_most(one.text, self._scope_of(one.never)) for one in self.rules]
        if sum(seconds) > limits.STATEMENT_SECONDS:
            rounded_up = math.ceil(sum(seconds) * 100) / 100
            raise InputError(
                f"with full lists, the rules and defined features could take up to {rounded_up:.2f} s in each "
                f"decision, which is over the limit of {limits.STATEMENT_SECONDS:.2f} s. Give the lists a lower "
                f"'most', or use fewer loops within loops. The slowest is “{said[seconds.index(max(seconds))]}”"
            )

    @cached_property
    def groups(self) -> list[Group]:
        """The like things that its symmetries declare."""
        return find_groups(self.features, self.symmetries)

    @property
    def known_names(self) -> frozenset[str]:
        """All that an expression may use: its features, groups and definitions."""
        return frozenset(self._scope)

    def names_in(self, text: str) -> set[str]:
        """Return the names that an expression uses, with the features of each group among them."""
        names = Expression(text).names
        return {*names, *(name for group in self.groups if group.name in names for name in group.names)}

    @cached_property
    def words(self) -> Words:
        """Says its rules and conditions as a teacher reads them."""
        defined = {name: getattr(self._scope[name], "unit", "") for name in self.define}
        return Words(self.features, self.groups, defined, self.parameters, self.describe)

    def _scope_of(self, action: str) -> Scope:
        """Return what a `never` rule can speak of. A feature outranks a value of the same name."""
        values = self._value_scope(action)
        return {action: Record(values), **values, **self._scope} if values else self._scope

    def _value_scope(self, action: str) -> dict[str, Possible]:
        return {one.name: one.kind.possible() for one in self.parameters.get(action, ())}

    @cached_property
    def value_rules(self) -> tuple[Rule, ...]:
        """The `never` rules that speak of their action's values, and so forbid only some of its choices."""
        return tuple(rule for rule in self.rules if not Expression(rule.when).names <= self._scope.keys())

    @cached_property
    def state_rules(self) -> tuple[Rule, ...]:
        """The rules that speak of the state alone."""
        return tuple(rule for rule in self.rules if rule not in self.value_rules)

    def _checked(
        self, said: Statement, check: Callable[[str, Scope], Possible | None], scope: Scope
    ) -> Possible | None:
        """Return what a check gives. The fault of a statement that was accepted before is only noted."""
        try:
            return check(said.text, scope)
        except InputError as error:
            if said.text not in self.accepted:
                raise
            Expression(said.text).check(scope)
            self._faults[said] = str(error)
            return None

    @property
    def faults(self) -> Mapping[Statement, str]:
        """The stored statements that would be refused if they were written now, each with the reason."""
        return self._faults

    def check_condition(self, text: str, untyped: Iterable[str] = ()) -> None:
        """Refuse a condition that cannot mean what it seems to. It may also use the `untyped` names."""
        check_condition(text, dict.fromkeys(untyped, Anything()) | self._scope)

    def check_value(self, text: str, action: str) -> Possible:
        """Refuse an unsound expression over the state and an action's values, and return what it can give."""
        return check_value(text, {**self._scope, **self._value_scope(action)})

    def remembering(self, texts: Iterable[str]) -> Task:
        """Return the task with a feature for each memory in some expressions, such as those that end an episode."""
        features = with_calls_of(self.features, texts)
        return self if features == self.features else replace(self, features=features)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def sensed(self) -> tuple[Feature, ...]:
        """The features that the body reports."""
        return tuple(feature.as_sensed for feature in self.features if feature.compute is None)

    @cached_property
    def shared(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features if feature.source == "shared")

    @cached_property
    def not_numbers(self) -> tuple[int, ...]:
        """The places in a state whose values are more than a number."""
        return tuple(at for at, feature in enumerate(self.features) if not feature.kind.numeric)

    @cached_property
    def heavy(self) -> bool:
        """Whether its states are large, and slow to learn from."""
        return any(feature.kind.heavy for feature in self.features)

    def restricted(self, names: Collection[str], actions: Collection[str]) -> Task:
        """Return the task as it would have been with only these of its features and actions."""
        gone = set(self.actions) - set(actions)
        symmetries = (
            symmetry.restricted(names, gone | (set(self.names) - set(names))) for symmetry in self.symmetries
        )
        features = [feature for feature in self.features if feature.name in names]
        looks_back = any(feature.looks_back for feature in features)
        return Task(
            features,
            [self._actions[action] for action in self.actions if action not in gone],
            self.name,
            symmetries=[symmetry for symmetry in symmetries if symmetry != Symmetry()],
            define=definitions_without_past(features, self.define) if looks_back else {},
            accepted=self.accepted,
        )

    def index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(unknown("feature", name, self.names))
        return self.names.index(name)

    @cached_property
    def _actions(self) -> dict[str, Action]:
        return {
            name: Action(name, self.parameters.get(name, ()), self.keys[name], self.labels.get(name, ""))
            for name in self.actions
        }

    def choice(self, text: str) -> Choice:
        """Return the choice that some stored or received text stands for, or refuse it."""
        if isinstance(text, Choice):
            return text
        parsed = self.parse(text)
        if parsed.action in self._actions and not (parsed.values or parsed.action in self.parameters):
            return parsed
        return self.action(parsed).choice(parsed.values, stored=True)

    def parse(self, text: str) -> Choice:
        """Read a choice without checking it. An action's name comes first, since it may look like a choice."""
        return text if isinstance(text, Choice) else self._bare_choices.get(text) or Choice.parse(text)

    @cached_property
    def _bare_choices(self) -> dict[str, Choice]:
        return {name: Choice(name) for name in self.actions}

    def action(self, choice: str) -> Action:
        """Return the action that a choice, or a bare name, is of."""
        return self._actions.get(choice) or self._actions[self.check_name(self.parse(choice).action)]

    def place(self, choice: str) -> int:
        """Return the index of a choice's action among the task's."""
        return self.actions.index(self.action(choice).name)

    def describe(self, choice: str) -> str:
        """Return a choice as a person reads it, with the digits that each tolerance needs."""
        parsed = self.parse(choice)
        return (
            self._actions[parsed.action].describe(parsed.values) if parsed.action in self._actions else choice
        )

    def check_name(self, action: object) -> str:
        if not isinstance(action, str) or action not in self.actions:
            raise InputError(unknown("action", action, self.actions))
        return str(action)

    def check_action(
        self, choice: object, values: Mapping[str, Any] | None = None, state: Any = None
    ) -> Choice:
        """Return a choice that is newly given, or refuse it.

        Args:
            choice: The action's name, or the whole choice as text.
            values: The action's values, if they are not in the text.
            state: The state as it was given. An object may then be named by its index, and has to be there.
        """
        lists = lists_in(self.features, state) if self.names_objects and state is not None else None
        if values is not None or not isinstance(choice, str):
            return self._actions[self.check_name(choice)].choice(
                {} if values is None else values, lists=lists
            )
        return self.action(choice).choice(self.parse(choice).values, lists=lists)

    def values_given(self, choice: Choice, state: Any) -> dict[str, Any]:
        """Return a choice's values as a program gets them. An object is its index in the state as it was given."""
        lists = lists_in(self.features, state) if self.names_objects else {}
        return self.action(choice).given(choice.values, lists)

    def choice_given(self, choice: Choice, state: Any) -> Choice:
        """Return a choice as a program gets it, with its `values_given`."""
        return Choice(choice.action, self.values_given(choice, state)) if self.names_objects else choice

    def values_for_body(self, choice: Choice, reading: Mapping[str, Any]) -> dict[str, Any]:
        """Return a choice's values as a body gets them.

        An object is its index in a reading, which has nothing remembered, or None if it is no longer there.
        """
        values = {}
        for one in self.action(choice).parameters:
            value = choice.values[one.name]
            if not (one.of and (listed := self.features[self.index(one.of)]).compute is None):
                values[one.name] = one.given(value, {})
                continue
            [row] = listed.sensed_part((value,))
            lists = lists_in([listed.as_sensed], {one.of: reading[one.of]})
            values[one.name] = one.among({one.of: listed.as_sensed}).given(row, lists)
        return values

    def choice_for_body(self, choice: Choice, reading: Mapping[str, Any]) -> Choice:
        """Return a choice with its `values_for_body`, given the reading on which it was made."""
        if not self.names_objects:
            return choice
        indices = {name: x for name, x in self.values_for_body(choice, reading).items() if type(x) is int}
        return Choice(choice.action, {**choice.values, **indices})

    @cached_property
    def samples(self) -> tuple[Choice, ...]:
        """A choice of each action, with its values in the middle of their ranges."""
        actions = self._actions.values()
        return tuple(a.choice({one.name: one.sample for one in a.parameters}) for a in actions)

    def samples_in(self, state: State) -> Sequence[Choice]:
        """Return the `samples` that can be taken in a state, each with the first object of any list that it needs."""
        if not self.names_objects:
            return self.samples
        lists = lists_in(self.features, state)
        return [
            action.choice({one.name: 0 if one.of else one.sample for one in action.parameters}, lists=lists)
            for action in self._actions.values()
            if all(lists[one.of] for one in action.parameters if one.of)
        ]

    def agree(self, wanted: str, done: str | None, share: float = 1) -> bool:
        """Return whether two choices count as the same, to within a `share` of each tolerance."""
        action = self.action(wanted)
        if not (action.parameters and done):
            return wanted == done
        return action.agrees(self.parse(wanted), self.parse(done), share)

    def accepts(self, acceptable: Iterable[str], done: str | None) -> bool:
        return any(self.agree(wanted, done) for wanted in acceptable)

    def check_state(self, state: Any) -> State:
        return as_state(self.features, state)

    def check_states(self, rows: Any) -> list[State]:
        """Return the states in a list, an array or a DataFrame."""
        return list(map(self.check_state, state_rows(rows)))

    def pick(self, reading: Mapping[str, Any]) -> list[tuple[Feature, Any]]:
        """Return each sensed feature with its value, from a body's named readings."""
        try:
            return [(feature, reading[feature.name]) for feature in self.sensed]
        except KeyError as missing:
            got = ", ".join(map(str, dict(reading)))
            raise InputError(f"expected the feature {missing}, got {got}") from None

    def check_reading(self, reading: Mapping[str, Any]) -> State:
        return tuple([feature.encode(value) for feature, value in self.pick(reading)])

    def state_from(self, other: Task, state: State) -> State:
        """Return a state of a task that has these features too, perhaps in another order."""
        return tuple(feature.arranged(state[other.index(feature.name)]) for feature in self.features)

    def named(self, state: State) -> dict[str, Any]:
        """Return a state by name, with its categories as they were declared."""
        return {f.name: f.decode(value) for f, value in zip(self.features, state, strict=True)}

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        return tuple(Definition(*item) for item in self.define.items())

    def known(self, state: State) -> dict[str, Any]:
        """Return a state as expressions get it: with the defined features, and NaN for what is not seen."""
        names = {f.name: f.known(value) for f, value in zip(self.features, state, strict=True)}
        if self.format == FIRST_FORMAT:
            names = FirstFormatNames({n: x.by_value() if type(x) is Listed else x for n, x in names.items()})
        for group in self.groups:
            names[group.name] = group.known(names)
        for name, value in self._derived:
            names[name] = value(names)
        return names

    @cached_property
    def _derived(self) -> list[tuple[str, Callable[[Names], Any]]]:
        """The definitions and the features that are computed from the state alone, each after those that it uses."""
        computed = [
            (one.name, partial(in_doubt, one, expression))
            for one in self.features
            if one.compute and one.compute.op == EXPRESSION
            if not (expression := Expression(one.compute.of)).memories
        ]
        early = definitions_without_past(self.features, self.define) if computed else {}
        return [
            *((one.name, one.value) for one in self.definitions if one.name in early),
            *computed,
            *((one.name, one.value) for one in self.definitions if one.name not in early),
        ]

    def forbids(self, state: State, choice: str) -> Rule | None:
        """Return the rule against a choice, if any. Against an action's bare name, no rule on values holds."""
        name = self.action(choice).name
        if all(rule.never != name for rule in self.rules):
            return None
        names = self.known(state)
        barring = (rule for rule in self.state_rules if rule.never == name and rule.applies(names))
        return next(barring, None) or self.forbids_values(names, self.parse(choice))

    def always_forbids(self, command: Rule) -> Rule | None:
        """Return a rule that forbids a `do` rule's action wherever that rule applies, if one is known to."""
        action = self.action(command.do).name
        barring = (rule for rule in self.state_rules if rule.never == action and rule not in self.faults)
        return next((rule for rule in barring if implies(command.when, rule.when, self._scope)), None)

    def forbids_values(self, names: Mapping[str, Any], choice: Choice) -> Rule | None:
        """Return the rule against a choice's values, in a state as `known` returns it."""
        rules = [rule for rule in self.value_rules if rule.never == choice.action]
        if not (rules and choice.values):
            return None
        names = self.with_values(names, choice)
        return next((rule for rule in rules if rule.applies(names)), None)

    def with_values(self, names: Mapping[str, Any], choice: Choice) -> dict[str, Any]:
        """Return a state, as `known` gives it, together with the values of a choice."""
        values = {one.name: one.known(choice.values[one.name]) for one in self.parameters[choice.action]}
        return self.with_known_values(names, choice.action, values)

    def with_known_values(
        self, names: Mapping[str, Any], action: str, values: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the same for values as expressions get them. A feature outranks a value of the same name."""
        values = dict(values)
        for one in self.parameters.get(action, ()):
            if isinstance(one.kind, Member) and one.name in values and type(names[str(one.of)]) is Listed:
                values[one.name] = one.kind.among(values[one.name], names[str(one.of)])
        merged = {action: values, **values, **names}
        return FirstFormatNames(merged) if self.format == FIRST_FORMAT else merged

    def told(self, said: tuple[Statement, ...]) -> Task:
        """Return the task with what a teacher has stated since.

        A newer rule comes first, unless it was adopted, and a newer definition replaces an older.
        """
        if not said:
            return self
        key = tuple((one, one.stored) for one in said)
        if key not in self._told:
            self._told[key] = self._with_statements(said)
        return self._told[key]

    def _with_statements(self, said: tuple[Statement, ...]) -> Task:
        stored = tuple(one for one in said if one.stored)
        accepted = self.accepted | {one.text for one in (*self.rules, *self.definitions, *stored)}
        accepted -= {one.text for one in said if not one.stored}
        define = {one.name: one.expression for one in said if isinstance(one, Definition)}
        new = [one for one in said if isinstance(one, Rule)]
        rules = [
            *(one for one in new[::-1] if not one.adopted),
            *self.rules,
            *(one for one in new if one.adopted),
        ]
        told = replace(self, define={**self.define, **define}, rules=rules, accepted=accepted)
        if told.features != self.features:
            [*_, call] = (call for one in said for call in Expression(one.text).memories)
            raise InputError(f"{call.key} {NOT_REMEMBERED}")
        # A new definition must not take the sense out of a statement that uses it.
        changed = {one.name for one in said if isinstance(one, Definition) and not one.stored}
        for one, fault in told.faults.items():
            if changed & Expression(one.text).names:
                raise InputError(f"“{one}” would make no sense: {fault}")
        return told

    @cached_property
    def _told(self) -> dict[tuple[tuple[Statement, bool], ...], Task]:
        return {}

    def assemble(self, own: Mapping[str, Any], teammates: Sequence[Mapping[str, float]] = ()) -> State:
        """Build a state from the body's readings and what the live teammates have shared, with no past."""
        return tuple(
            self._compute(feature, feature.compute, teammates) if feature.compute else _widened(feature, own)
            for feature in self.features
        )

    def _compute(self, feature: Feature, rule: Computed, teammates: Sequence[Mapping[str, float]]) -> Any:
        if isinstance(kind := feature.kind, Objects):
            sharing = (told for told in teammates if told.keys() >= set(kind.names))
            return kind.nearest_first(tuple(told[name] for name in kind.names) for told in sharing)[
                : kind.most
            ]
        if rule.remembers:
            return float(feature.high or 0) if rule.op == "since" else 0.0
        wanted = rule.equals
        if isinstance(wanted, str):
            wanted = self.features[self.index(rule.of)].encode(wanted)
        return rule.over([told[rule.of] for told in teammates if rule.of in told], wanted, feature.capacity)

    def meaning(self) -> dict[str, Any]:
        """Return all that can change what a robot does, as plain data. Labels, keys and the goal cannot."""
        data = {key: value for key, value in self.to_dict().items() if key not in _NO_MEANING}
        data["features"] = [feature.kind.meaning() for feature in self.features]
        data["actions"] = [[a.name, [one.meaning() for one in a.parameters]] for a in self._actions.values()]
        data["define"] = list(self.define.items())
        data["symmetries"] = [{**one, "things": None} for one in data["symmetries"]]
        return _plain(data)

    def to_dict(self) -> dict[str, Any]:
        """Return the task as plain data, which `from_dict` takes back."""
        data = _plain(asdict(self) | {"accepted": None})
        del data["accepted"]
        data["rules"] = [
            {"when": rule.when, "do": rule.do, "never": rule.never}
            | ({"adopted": True} if rule.adopted else {})
            for rule in self.rules
        ]
        parameters = data.pop("parameters")
        data["actions"] = [
            {"name": a, "parameters": parameters[a]} if a in parameters else a for a in self.actions
        ]
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Task:
        """Return a task that any version has stored, with the meaning that it had then."""
        texts = [*data.get("define", {}).values(), *(rule["when"] for rule in data.get("rules", ()))]
        return cls.from_description(upgraded(data) | {"accepted": frozenset(texts)})

    @classmethod
    def from_description(cls, data: Mapping[str, Any]) -> Task:
        """Return a task that is written in the words of a session file."""
        features = list(map(Feature.from_dict, data["features"]))
        symmetries = [Symmetry(**item) for item in data.get("symmetries", ())]
        actions = [
            Action(**{**one, "parameters": [Parameter(**item) for item in one.get("parameters", ())]})
            if isinstance(one, Mapping)
            else one
            for one in data["actions"]
        ]
        rules = [Rule(**item) for item in data.get("rules", ())]
        return cls(
            **{**data, "features": features, "symmetries": symmetries, "actions": actions, "rules": rules}
        )


def _widened(feature: Feature, reading: Mapping[str, Any]) -> Any:
    """Return a sensed value. A list gets a zero for each attribute that is remembered."""
    value = reading[feature.name]
    if feature.as_sensed is feature or not isinstance(value, tuple):
        return value
    each = feature.each or ()
    return tuple(tuple(0.0 if one.remembers else next(row) for one in each) for row in map(iter, value))


def _plain(data: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = json.loads(json.dumps(data, default=lambda number: number.item()))
    return plain

"""Gives a task a feature for all that its expressions remember, and checks those features.

A lesson holds a state and no past. So whatever a rule, a definition or an episode remembers has to be in the state.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cba_core.errors import InputError, about, unknown
from cba_core.kinds.computed import EXPRESSION, NOTHING_YET, OUTCOMES, Computed
from cba_core.kinds.number import Number
from cba_core.kinds.possible import Anything, Items, Possible, Record, Scalar
from cba_core.task.checking import check_condition, check_number, check_value
from cba_core.task.doubt import Unsure
from cba_core.task.expressions import Expression, Names, written
from cba_core.task.feature import Feature
from cba_core.task.functions import Between, between, is_missing
from cba_core.task.memory_calls import IT, MemoryCall, Recall
from cba_core.task.parameter import Parameter
from cba_core.task.symmetry import Symmetry

_TRUTH = Scalar.one_of(0, 1)
_COUNT = Scalar(0, math.inf, whole=True)


def with_calls_of(features: Sequence[Feature], texts: Iterable[str]) -> tuple[Feature, ...]:
    """Return the features, and one more feature or attribute for each memory in the expressions."""
    named = {feature.name: feature for feature in features}
    for text in texts:
        try:
            calls = Expression(text).memories
        except InputError:
            continue  # The check of its statement says where the fault is.
        for call in calls:
            added = Feature(call.key, compute=Computed(EXPRESSION, call.key))
            listed = named.get(call.of_list)
            if not call.variable:
                named.setdefault(call.key, added)
            elif listed and listed.each and call.key not in (one.name for one in listed.each):
                named[listed.name] = replace(listed, each=(*listed.each, added))
    return tuple(named.values())


def definitions_without_past(features: Sequence[Feature], define: Mapping[str, str]) -> dict[str, str]:
    """Return the definitions that a memory may use, since they remember nothing themselves."""
    usable: dict[str, str] = {}
    present = {feature.name for feature in features if not feature.remembers}
    for name, text in define.items():
        with suppress(InputError, TypeError):
            expression = Expression(text)
            if not expression.memories and expression.names <= present | usable.keys():
                usable[name] = text
    return usable


def expression_of(feature: Feature, features: Mapping[str, Feature]) -> Expression:
    """Return what a feature remembers as an expression, also if it was declared by an `op`."""
    rule = feature.compute
    assert rule
    if rule.op == EXPRESSION:
        return Expression(rule.of)
    if rule.op == Recall.SINCE:
        return Expression(f"since({_condition(rule, features[rule.of])})")
    return Expression(f"{rule.op}({_as_number(features[rule.of]) if rule.of else ''})")


def _as_number(feature: Feature) -> str:
    """Return a feature's number in a state, which for a word is its place among the categories."""
    name = written(feature.name)
    if any(isinstance(category, str) for category in feature.codes):
        pairs = ", ".join(f"[{name} != {word!r}, {code}]" for word, code in feature.codes.items())
        return f"pick([{pairs}]) if seen({name}) else {name}"
    return name


def _condition(rule: Computed, of: Feature) -> str:
    name = written(of.name)
    if rule.equals is not None:
        wanted = of.read(rule.equals)
        return f"not seen({name})" if wanted == of.unseen else f"{name} == {of.decode(wanted)!r}"
    number = f"({_as_number(of)})"
    bounds = [f"{number} {sign} {x!r}" for sign, x in ((">", rule.above), ("<", rule.below)) if x is not None]
    return " and ".join(bounds) or (f"{number} != 0" if of.unseen is None else f"seen({name})")


def in_doubt(feature: Feature, expression: Expression, names: Names) -> Any:
    """Return a computed feature's value, which is `Unsure` if its expression rests on a missing one."""
    value = names[feature.name]
    try:
        known = expression.known_value(names)
    except InputError:
        known = math.nan
    if is_missing(value) or not is_missing(known):
        return value
    ends = (known.low, known.high) if type(known) is Between else (-math.inf, math.inf)
    # A state holds a number within its feature's range, so the ends are held there too.
    low, high = map(feature.kind.held, ends) if type(feature.kind) is Number else ends
    return Unsure.of(value, between(low, high))


def calls_in(expression: Expression, of_list: str = "") -> Iterator[MemoryCall]:
    """Yield an expression's memories, each after those within it. `it` is an object of the list `of_list`."""
    for call in expression.memories:
        listed = call.of_list or (of_list if call.variable else "")
        if call.argument:
            yield from calls_in(Expression(call.argument), listed)
        yield replace(call, of_list=listed, variable=call.variable and IT)


def recalls_in(feature: Feature) -> set[str]:
    """Return the names of the functions by which a feature remembers."""
    rule = feature.compute
    if rule is None or rule.op != EXPRESSION:
        return {rule.op} if rule and rule.remembers else set()
    return {str(call.function) for call in calls_in(Expression(rule.of))}


def check_mirrored(symmetry: Symmetry, features: Iterable[Feature]) -> None:
    """Refuse a symmetry that swaps actions, and would leave a memory of one of them as it is."""
    swapped = {action for pair in symmetry.actions for action in pair}
    named = {*(name for pair in symmetry.features for name in pair), *symmetry.negate, *symmetry.values}
    for feature in features:
        if swapped and feature.compute and feature.compute.op == EXPRESSION and feature.name not in named:
            calls = list(calls_in(Expression(feature.compute.of)))
            words = {*feature.codes, *re.findall(r"""['"]([^'"]+)['"]""", feature.compute.of)}
            if swapped & words and any(call.action or call.function is Recall.LAST_ACTION for call in calls):
                raise InputError(
                    f"a symmetry swaps an action that {feature.name!r} remembers; "
                    "say under its 'features' or 'values' what becomes of that memory"
                )


class MemoryChecker:
    """Checks what a task's features remember, and gives them the categories that follow from that."""

    def __init__(
        self,
        features: Sequence[Feature],
        actions: Mapping[str, Sequence[Parameter] | None],
        define: Mapping[str, str],
    ) -> None:
        self._features = {feature.name: feature for feature in features}
        self._actions = actions
        self._define = define
        self._scope: dict[str, Possible] = {}

    def checked(self) -> tuple[Feature, ...]:
        """Return the features, or refuse one whose memory makes no sense."""
        features = tuple(self._features.values())
        if not any(feature.looks_back for feature in features):
            return features
        self._scope = {one.name: one.as_sensed.kind.possible() for one in features if not one.remembers}
        for name, text in definitions_without_past(features, self._define).items():
            self._scope[name] = Anything()
            with suppress(InputError):
                self._scope[name] = check_number(text, self._scope)
        return tuple(map(self._feature, features))

    def _feature(self, feature: Feature) -> Feature:
        if not feature.looks_back:
            return feature
        with about(f"feature {feature.name!r}: compute"):
            if feature.each:
                each = [self._expression(one, feature.name) if one.remembers else one for one in feature.each]
                return replace(feature, each=each)
            assert feature.compute
            return self._expression(feature) if feature.compute.op == EXPRESSION else self._op(feature)

    def _op(self, feature: Feature) -> Feature:
        rule = feature.compute
        assert rule
        if not rule.of:
            return replace(feature, categories=self._action_words if rule.op == "last_action" else OUTCOMES)
        if rule.of not in self._features:
            raise InputError(unknown("feature", rule.of, self._features))
        of = self._features[rule.of]
        if of.compute or not of.kind.numeric:
            raise InputError(f"of: expected a number that the body reports, got {of.name!r}")
        expression_of(feature, self._features)
        return feature

    @property
    def _action_words(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((NOTHING_YET, *sorted(self._actions))))

    def _expression(self, feature: Feature, of_list: str = "") -> Feature:
        expression = expression_of(feature, self._features)
        scope = dict(self._scope)
        for call in calls_in(expression, of_list):
            self._add(call, scope)
        remembered = {name for name, other in self._features.items() if other.remembers} | {*self._define}
        if nested := sorted((expression.names & remembered) - scope.keys()):
            raise InputError(f"{nested[0]!r} remembers something itself; write its expression out here")
        value = check_value(expression.text, _with_object(scope, of_list))
        if isinstance(value, Scalar) and value.words:
            known_order = (words for words in (self._action_words, OUTCOMES) if {*words} == value.options)
            return replace(feature, categories=next(known_order, value.words))
        check_number(expression.text, _with_object(scope, of_list))
        undeclared = feature.categories is None and feature.range == (None, None)
        if undeclared and isinstance(value, Scalar) and value.options and value.options <= {0, 1}:
            return replace(feature, categories=(0, 1), words=("no", "yes"))
        return feature

    def _add(self, call: MemoryCall, scope: dict[str, Possible]) -> None:
        """Check one call, and put what it can give in the scope."""
        if not call.variable:
            scope[call.key] = self._possible(call, scope)
            return
        listed = scope.get(call.of_list)
        if not (isinstance(listed, Items) and isinstance(listed.item, Record)):
            raise InputError(f"{call.key}: only an attribute of a list's objects can speak of `{IT}`")
        self._features[call.of_list].identity()
        attributes = {**listed.item.attributes, call.key: self._possible(call, scope)}
        scope[call.of_list] = replace(listed, item=Record(attributes))

    def _possible(self, call: MemoryCall, scope: Mapping[str, Possible]) -> Scalar:
        if call.action:
            self._check_action(call)
        elif call.function is Recall.CHANGE:
            return Scalar(unit=check_number(call.argument, _with_object(scope, call.of_list)).unit)
        elif call.argument:
            check_condition(call.argument, _with_object(scope, call.of_list))
        return {
            Recall.TIMES: _COUNT,
            Recall.SINCE: Scalar(0, math.inf, unit="s"),
            Recall.LAST_ACTION: Scalar.one_of(*self._action_words),
            Recall.LAST_OUTCOME: Scalar.one_of(*OUTCOMES),
        }.get(call.function, _TRUTH)

    def _check_action(self, call: MemoryCall) -> None:
        if call.action not in self._actions:
            raise InputError(f"{call.key}: {unknown('action', call.action, self._actions)}")
        parameters = self._actions[call.action] or ()
        if call.variable and not any(one.of == call.of_list for one in parameters):
            raise InputError(f"{call.key}: {call.action} takes no object of {call.of_list}")
        words = [str(word) for one in parameters for word in one.categories or ()]
        if call.word is not None and call.word not in words:
            raise InputError(f"{call.key}: {unknown(f'category of {call.action}', call.word, words)}")


def _with_object(scope: Mapping[str, Possible], of_list: str) -> Mapping[str, Possible]:
    listed = scope.get(of_list)
    return {**scope, IT: listed.item} if isinstance(listed, Items) else scope

"""Checks an expression against what its names can be, and refuses one that cannot mean what it seems to."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from cba_core.errors import InputError, unknown
from cba_core.kinds import units
from cba_core.kinds.digits import in_full
from cba_core.kinds.possible import Anything, Items, Opaque, Possible, Record, Scalar, either
from cba_core.kinds.values import Word
from cba_core.task import ranges
from cba_core.task.expressions import Expression
from cba_core.task.functions import CONSTANTS, FORMULAS, MANY
from cba_core.task.logic import Logic
from cba_core.task.memory_calls import RECALLS, is_key
from cba_core.task.syntax import written

Scope = Mapping[str, Possible]
_TRUTH = Scalar.one_of(0, 1)
_ANY_NUMBER = Scalar(missing=True)
_ANY_LIST = Items(Anything(), 0, MANY**3)
_NEAR = 0.01  # A limit of an angle's range may be written this roughly.
NOT_REMEMBERED = (
    "is not among what this task remembers. Add a feature with that as its 'compute' to the task in the "
    "session file, and resume with the same --out"
)
_CHAINS = ({ast.Lt, ast.LtE}, {ast.Gt, ast.GtE}, {ast.Eq})


def check_condition(text: str, scope: Scope) -> None:
    """Refuse a condition that is unsound, or whose outcome no state can change. `true` and `false` may stand."""
    _Checker(text, scope).condition()


def check_number(text: str, scope: Scope) -> Scalar:
    """Refuse an expression that is unsound or gives no number, and return what it can give."""
    return _Checker(text, scope).number()


def check_value(text: str, scope: Scope) -> Possible:
    """Refuse an expression that is unsound, and return what it can give."""
    return _Checker(text, scope).value()


def implies(one: str, other: str, scope: Scope) -> bool:
    """Return True only if a condition is known to hold wherever the first one does."""
    try:
        check_value(f"({one}) and not ({other})", scope)
    except InputError as error:
        return isinstance(error, _NeverHolds)
    return False


class _NeverHolds(InputError):
    pass


class _Checker:
    """Works out what each node can be, with one method for each kind of node that the language has."""

    def __init__(self, text: str, scope: Scope) -> None:
        self._expression = Expression(text)
        self._syntax = self._expression.syntax
        self._scope = dict(scope)
        self._possible: dict[ast.expr, Possible] = {}
        self._logic = Logic(self._possible)
        self._may_fail = False  # Something in it cannot be worked out in some states.
        self._refuse_ambiguous_names()

    def value(self) -> Possible:
        return self._of(self._syntax.tree)

    def number(self) -> Scalar:
        tree = self._syntax.tree
        value = self._of(tree)
        if isinstance(value, Scalar) and value.words:
            problem = f"it gives a word, but has to give a number; compare it, as in == {value.words[0]!r}"
            raise self._syntax.fault(tree, problem)
        result = self._number(tree)
        unsure = any(
            isinstance(one, Scalar) and (one.missing or one.unsure) for one in self._possible.values()
        )
        return replace(result, missing=result.missing or self._may_fail, unsure=unsure)

    def condition(self) -> None:
        tree = self._syntax.tree
        if self._syntax.source(tree) in ("true", "false", "True", "False"):
            self._of(tree)
            return
        self._truth(tree)
        if not self._logic.can_be(True, tree):
            raise self._never(tree)
        if not self._logic.can_be(False, tree):
            raise self._fault(tree, f"always holds{self._because(tree)}. If you mean that, write true")

    # Names

    def _refuse_ambiguous_names(self) -> None:
        for name, value in self._scope.items():
            self._refuse_bare(name, attribute=False)
            if isinstance(value, Items) and isinstance(value.item, Record):
                for inner in value.item.attributes:
                    self._refuse_bare(inner, attribute=True)

    def _refuse_bare(self, name: str, attribute: bool) -> None:
        # Digits alone are a number, and a word of Python that has parsed is being used as one.
        plain = name.isdecimal() or (
            name.isidentifier() and (attribute or name not in (*CONSTANTS, "True", "False"))
        )
        if not (plain or is_key(name)) and self._syntax.spells_bare(name, attribute):
            raise InputError(
                f"{name!r} is ambiguous in {self._syntax.text!r}. For the {'attribute' if attribute else 'feature'} "
                f"of that name, write {written(name)}, with the backticks. For anything else, write it another way, "
                "as with spaces around a sign"
            )

    def _constant(self, node: ast.Constant) -> Possible:
        assert isinstance(node.value, int | float | str)
        return Scalar.one_of(node.value if isinstance(node.value, str) else float(node.value))

    def _name(self, node: ast.Name) -> Possible:
        if self._syntax.is_constant(node):
            return Scalar.one_of(CONSTANTS[node.id])
        if node.id not in self._scope:
            words = [word for one in self._possible.values() if isinstance(one, Scalar) for word in one.words]
            if node.id in words:
                raise self._fault(node, f"is a word, so write it in quotes: {node.id!r}")
            raise self._syntax.fault(node, unknown("name", node.id, map(written, self._scope)))
        value = self._scope[node.id]
        if isinstance(value, Opaque):
            raise self._fault(node, f"is {value.noun}, which an expression cannot use")
        return value

    # What a part has to be

    def _of(self, node: ast.expr) -> Possible:
        if node not in self._possible:
            try:
                self._possible[node] = getattr(self, f"_{type(node).__name__.lower()}")(node)
            except InputError:
                raise
            except (ArithmeticError, ValueError) as error:
                raise self._fault(node, f"can never be worked out: {error}") from None
        return self._possible[node]

    def _number(self, node: ast.expr, value: Possible | None = None) -> Scalar:
        value = value or self._of(node)
        if isinstance(value, Anything):
            return _ANY_NUMBER
        if not isinstance(value, Scalar) or value.words:
            raise self._syntax.fault(
                node, f"expected a number, but {self._syntax.source(node)} gives {_noun(value)}"
            )
        return value

    def _truth(self, node: ast.expr, value: Possible | None = None) -> None:
        value = value or self._of(node)
        if isinstance(value, Items):
            raise self._fault(node, "gives a list, not true or false; use any(...), all(...) or len(...) > 0")
        if isinstance(value, Record):
            raise self._fault(node, "gives an object, not true or false; compare one of its attributes")
        if isinstance(value, Scalar) and value.words:
            raise self._fault(node, "is a word, not true or false; compare it with == or in")

    def _items(self, node: ast.expr) -> Items:
        value = self._of(node)
        if isinstance(value, Anything):
            return _ANY_LIST
        if not isinstance(value, Items):
            raise self._syntax.fault(
                node, f"expected a list, but {self._syntax.source(node)} gives {_noun(value)}"
            )
        return value

    def _same_unit(self, node: ast.expr, values: Sequence[Scalar]) -> None:
        for one, other in pairwise(value.unit for value in values if value.unit):
            if units.are_other_temperatures(one, other):
                raise self._fault(node, f"mixes {one} with {other}")
            if units.factor(one, other) not in (None, 1):
                times = in_full(units.factor(other, one) or 1)
                raise self._fault(node, f"mixes {one} with {other}; multiply what is in {other} by {times}")

    # Lists and objects

    def _attribute(self, node: ast.Attribute) -> Possible:
        return self._part_named(node.value, node.attr)

    def _part_named(self, node: ast.expr, name: str) -> Possible:
        owner = self._of(node)
        if isinstance(owner, Anything):
            return owner
        if not isinstance(owner, Record):
            raise self._fault(node, f"gives {_noun(owner)}, which has no part named {name!r}")
        if name not in owner.attributes:
            raise self._syntax.fault(node, unknown("name", name, map(written, owner.attributes)))
        return owner.attributes[name]

    def _subscript(self, node: ast.Subscript) -> Possible:
        key = self._of(node.slice)
        if isinstance(self._of(node.value), Anything):
            return Anything()
        if isinstance(key, Scalar) and key.words:
            return reduce(either, [self._part_named(node.value, word) for word in key.words])
        items = self._items(node.value)
        if not items.ordered:
            raise self._fault(
                node, "takes objects by their order, but the list has none; give it a 'position'"
            )
        if isinstance(node.slice, ast.Slice):
            return self._sliced(node, node.slice, items)
        index = self._number(node.slice)
        if (
            replace(index, whole=True).within(-items.most, items.most - 1).is_empty
            or float(index.only or 0) % 1
        ):
            raise self._fault(node, f"is never there: the list has at most {items.most}, counted from 0")
        self._may_fail |= not -items.least <= index.low <= index.high < items.least
        return items.parts[int(index.only)] if items.parts and index.only is not None else items.item

    def _slice(self, node: ast.Slice) -> Possible:
        for end in filter(None, (node.lower, node.upper, node.step)):
            self._number(end)
        return Anything()

    def _sliced(self, node: ast.expr, ends: ast.Slice, items: Items) -> Items:
        given = (ends.lower, ends.upper, ends.step)
        known = [None if end is None else self._number(end).only for end in given]
        if any(end is not None and value is None for end, value in zip(given, known, strict=True)):
            return Items(items.item, 0, items.most)
        start, stop, step = (None if value is None else int(value) for value in known)
        cut = slice(start, stop, step)
        lengths = [
            len(range(length)[cut]) for length in (*range(items.least, min(items.most, MANY)), items.most)
        ]
        if not max(lengths):
            raise self._fault(node, f"is always empty: the list has at most {items.most}")
        return Items(items.item, min(lengths), max(lengths))

    def _list(self, node: ast.List | ast.Tuple) -> Possible:
        parts = tuple(map(self._of, node.elts))
        return Items(reduce(either, parts) if parts else Anything(), len(parts), len(parts), parts)

    _tuple = _list

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> Possible:
        outer = dict(self._scope)
        least = most = 1
        ordered = True
        for loop in node.generators:
            assert isinstance(loop.target, ast.Name)
            items = self._items(loop.iter)
            self._scope[loop.target.id] = items.item
            least *= 0 if loop.ifs else items.least
            most *= items.most
            ordered &= items.ordered
            for at, condition in enumerate(loop.ifs):
                self._truth(condition)
                if not self._logic.can_be(True, condition, loop.ifs[:at]):
                    raise self._never(condition)
        item = self._of(node.elt)
        self._scope = outer
        return Items(item, least, most, ordered=ordered)

    _listcomp = _generatorexp

    # Arithmetic and logic

    def _unaryop(self, node: ast.UnaryOp) -> Possible:
        if isinstance(node.op, ast.Not):
            self._truth(node.operand)
            return self._outcomes(node)
        value = self._number(node.operand)
        return ranges.negated(value) if isinstance(node.op, ast.USub) else value

    def _binop(self, node: ast.BinOp) -> Possible:
        left = self._number(node.left)
        right = self._number(node.right)
        if isinstance(node.op, ast.Add | ast.Sub):
            self._same_unit(node, [left, right])
            for angle, offset in ((left, right.only), (right, left.only)):
                if angle.period and offset is not None and abs(float(offset)) > angle.period + _NEAR:
                    turn = f"{in_full(angle.period)} {angle.unit}".strip()
                    raise self._fault(node, f"turns an angle by over a whole turn, which is {turn}")
        elif not isinstance(node.op, ast.Mult):
            self._may_fail |= right.only is None or isinstance(node.op, ast.Pow)
        return ranges.arithmetic(type(node.op), left, right)

    def _boolop(self, node: ast.BoolOp) -> Possible:
        for part in node.values:
            self._truth(part)
            if isinstance(part, ast.Constant) and not isinstance(part.value, bool):
                raise self._fault(
                    part, "is a number, not true or false; to allow several values, use in [...]"
                )
        return self._outcomes(node)

    def _ifexp(self, node: ast.IfExp) -> Possible:
        self._truth(node.test)
        return either(self._of(node.body), self._of(node.orelse))

    def _outcomes(self, node: ast.expr) -> Scalar:
        """Return the truths that a condition can have. One that is never true is a mistake wherever it stands."""
        if not self._logic.can_be(True, node):
            raise self._never(node)
        return _TRUTH if self._logic.can_be(False, node) else Scalar.one_of(1)

    # Comparisons

    def _compare(self, node: ast.Compare) -> Possible:
        ops = list(map(type, node.ops))
        if len(ops) > 1 and not any(set(ops) <= chain for chain in _CHAINS):
            raise self._fault(node, "chains comparisons that do not run one way; join them with 'and'")
        for op, (left, right) in zip(ops, pairwise([node.left, *node.comparators]), strict=True):
            one = self._of(left)
            if op in (ast.In, ast.NotIn):
                items = self._items(right)
                for part in items.parts or [items.item]:
                    self._check_equality(node, (left, one), (right, part))
            elif op in (ast.Eq, ast.NotEq):
                self._check_equality(node, (left, one), (right, self._of(right)))
            elif op in (ast.Lt, ast.LtE):
                self._check_order(node, left, right, strict=op is ast.Lt)
            else:
                self._check_order(node, right, left, strict=op is ast.Gt)
        return self._outcomes(node)

    def _check_equality(self, node: ast.expr, *sides: tuple[ast.expr, Possible]) -> None:
        (_, one), (_, other) = sides
        if isinstance(one, Anything) or isinstance(other, Anything):
            self._check_spelling(node, one, other)
            self._check_spelling(node, other, one)
            return
        if isinstance(one, Items) and isinstance(other, Items) and one.most and other.most:
            paired = one.parts and len(one.parts) == len(other.parts)
            for parts in zip(one.parts, other.parts, strict=True) if paired else [(one.item, other.item)]:
                self._check_equality(node, (sides[0][0], parts[0]), (sides[1][0], parts[1]))
        if type(one) is not type(other):
            raise self._fault(node, f"compares {_noun(one)} with {_noun(other)}")
        if isinstance(one, Record) and isinstance(other, Record) and "" != one.of != other.of != "":
            raise self._fault(
                node,
                f"compares an object of {written(one.of)} with one of {written(other.of)}, and no object is in "
                "two lists. Compare one of their attributes, such as an id, or leave the comparison out",
            )
        if not (isinstance(one, Scalar) and isinstance(other, Scalar)):
            return
        self._same_unit(node, [one, other])
        # The side that was written out is the one to doubt, so the other comes first.
        if one.only is not None and isinstance(sides[0][0], ast.Constant | ast.UnaryOp):
            sides = sides[::-1]
            one, other = other, one
        subject = sides[0][0]
        if one.unseen is not None and other.only == one.unseen:
            raise self._unseen(subject, one.unseen)
        if ranges.satisfying(ast.Eq, one, other):
            return
        if one.options is not None and other.only is not None and bool(one.words) == bool(other.words):
            name = f"value of {self._syntax.source(subject)}"
            raise self._syntax.fault(
                node, unknown(name, _shown(other.only), sorted(map(_shown, one.options)))
            )
        raise self._fault(node, f"compares values that are never equal: {_extent(one)}, and {_extent(other)}")

    def _check_spelling(self, node: ast.expr, value: Possible, literal: Possible) -> None:
        if not (isinstance(value, Anything) and value.spelling and isinstance(literal, Scalar)):
            return
        for word in literal.words:
            try:
                held = value.spelling(word)
            except InputError as error:
                raise self._fault(node, f"compares with a value that there cannot be: {error}") from None
            if held != word:
                raise self._fault(node, f"never finds {word!r}, which is held as {held!r}")

    def _check_order(self, node: ast.expr, lesser: ast.expr, greater: ast.expr, strict: bool) -> None:
        low = self._number(lesser)
        high = self._number(greater)
        self._same_unit(node, [low, high])
        for subject, value, bound, side in ((lesser, low, high.only, 1), (greater, high, low.only, -1)):
            if value.turned:
                source = self._syntax.source(subject)
                raise self._fault(
                    node,
                    f"does not say which way round {source} goes. For how far the angle is off, write "
                    f"abs({source}). For which side it is on, compare the angle itself",
                )
            if (
                bound is not None
                and value.period
                and not value.low - _NEAR <= float(bound) <= value.high + _NEAR
            ):
                raise self._fault(
                    node,
                    f"compares an angle, which is {_extent(value)}, with a number outside that. "
                    f"To ask whether it is near 0, write abs({self._syntax.source(subject)}) < ...",
                )
            if value.unseen is None or isinstance(value.unseen, str) or bound is None:
                continue
            passes = side * float(value.unseen) < side * float(bound) or (
                not strict and bound == value.unseen
            )
            seen_passes = ranges.satisfying(ast.Lt if strict else ast.LtE, low, high) is not None
            # With no range to go by, `x < 0` is how people ask for a marker of -1.
            below_zero = (
                value.unseen == -1 and side > 0 and float(bound) <= 0 and not -math.inf < value.low < -1
            )
            if passes and (bound == value.unseen or below_zero or not seen_passes):
                raise self._unseen(subject, value.unseen)

    # Functions

    def _call(self, node: ast.Call) -> Possible:
        assert isinstance(node.func, ast.Name)
        if node.func.id in RECALLS:
            return self._memory(node)
        if node.func.id in FORMULAS:
            return self._formula(node, node.func.id)
        if node.func.id in ("min", "max"):
            return self._extreme(node, node.func.id)
        if node.func.id in ("any", "all"):
            return self._quantified(node, node.func.id)
        if node.func.id == "distance":
            return self._distance(node)
        result: Possible = getattr(self, f"_call_{node.func.id}")(node.args[0])
        return result

    def _memory(self, node: ast.Call) -> Possible:
        """Its arguments were checked with the feature that holds its value."""
        call = self._expression.memory_at(node)
        owner = self._scope.get(call.variable) if call.variable else Record(self._scope)
        if not (isinstance(owner, Record) and call.key in owner.attributes):
            raise self._fault(node, NOT_REMEMBERED)
        return owner.attributes[call.key]

    def _formula(self, node: ast.Call, name: str) -> Scalar:
        values = list(map(self._number, node.args))
        if name in ("hypot", "atan2"):
            self._same_unit(node, values)
        if name in ("sin", "cos", "tan") and units.factor(values[0].unit, "rad") not in (None, 1):
            raise self._fault(node, f"takes radians, but gets {values[0].unit}; use radians(...)")
        self._may_fail |= name not in ("abs", "hypot")
        return ranges.formula(name, values)

    def _distance(self, node: ast.Call) -> Scalar:
        values = [self._number(one, self._part_named(one, axis)) for one in node.args for axis in "xy"]
        self._same_unit(node, values)
        return Scalar(0, math.inf, missing=any(one.missing for one in values), unit=values[0].unit)

    def _extreme(self, node: ast.Call, name: str) -> Scalar:
        if len(node.args) > 1:
            values = list(map(self._number, node.args))
            self._same_unit(node, values)
            return ranges.extreme(name, values, may_be_empty=False)
        items = self._items(node.args[0])
        return ranges.extreme(name, [self._number(node.args[0], items.item)], may_be_empty=not items.least)

    def _quantified(self, node: ast.Call, name: str) -> Scalar:
        listed = node.args[0]
        items = self._items(listed)
        if not isinstance(listed, ast.GeneratorExp | ast.ListComp):
            self._truth(listed, items.item)
            return _TRUTH
        self._truth(listed.elt)
        given = [condition for loop in listed.generators for condition in loop.ifs]
        if not self._logic.can_be(True, listed.elt, given):
            raise self._never(listed.elt if not given else node)
        if self._logic.can_be(False, listed.elt, given) or (name == "any" and not items.least):
            return _TRUTH
        return Scalar.one_of(1)

    def _call_len(self, node: ast.expr) -> Scalar:
        items = self._items(node)
        return Scalar(items.least, items.most, whole=True)

    def _call_sum(self, node: ast.expr) -> Scalar:
        items = self._items(node)
        item = self._number(node, items.item)
        loop = node if isinstance(node, ast.GeneratorExp | ast.ListComp) else None
        guarded = loop and (isinstance(loop.elt, ast.IfExp) or any(one.ifs for one in loop.generators))
        if loop and isinstance(items.item, Scalar) and item.missing and not guarded:
            problem = "may not be seen, and one such would leave the sum with no value. Add: if seen(...)"
            raise self._fault(loop.elt, problem)
        total = ranges.arithmetic(ast.Mult, Scalar(items.least, items.most), item)
        whole = item.options is not None and not any(float(option) % 1 for option in item.options)
        return Scalar(total.low, total.high, whole=whole, missing=item.missing, unit=item.unit)

    def _call_pick(self, node: ast.expr) -> Possible:
        pair = self._items(node).item
        if isinstance(pair, Anything):
            return pair
        if not isinstance(pair, Items) or len(pair.parts) != 2:
            raise self._fault(node, "has to give pairs, as in pick([car.x, car.speed] for car in cars)")
        self._number(node, pair.parts[0])
        picked = pair.parts[1]
        return replace(picked, missing=True) if isinstance(picked, Scalar) else picked

    def _call_holds(self, node: ast.expr) -> Scalar:
        failed_before = self._may_fail
        self._truth(node)
        self._may_fail = failed_before
        return _TRUTH

    def _call_seen(self, node: ast.expr) -> Scalar:
        failed_before, self._may_fail = self._may_fail, False
        value = self._of(node)
        may_fail, self._may_fail = self._may_fail, failed_before
        if isinstance(value, Items):
            raise self._fault(node, "is a list, which is always there; use len(...) > 0")
        certain = isinstance(value, Scalar) and not value.missing and not may_fail
        return Scalar.one_of(1) if certain else _TRUTH

    # Messages

    def _fault(self, node: ast.expr, problem: str) -> InputError:
        return self._syntax.fault(node, f"{self._syntax.source(node)} {problem}")

    def _never(self, node: ast.expr) -> InputError:
        return _NeverHolds(str(self._fault(node, f"can never hold{self._because(node)}")))

    def _unseen(self, node: ast.expr, marker: Word) -> InputError:
        name = self._syntax.source(node)
        problem = f"is never {_shown(marker)} here, since that stands for 'not seen'. Write: not seen({name})"
        return self._fault(node, problem)

    def _because(self, node: ast.expr) -> str:
        """Return what is declared of the values that a condition compares."""
        if isinstance(node, ast.UnaryOp):
            return self._because(node.operand)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "seen":
            return f", since {self._syntax.source(node.args[0])} has no 'unseen' value"
        sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node]
        facts = [
            f"{self._syntax.source(side)} is {_extent(value)}"
            for side in sides
            if isinstance(value := self._possible.get(side), Scalar) and value.only is None
        ]
        return f", since {' and '.join(facts)}" if facts else ""


def _shown(value: Word) -> str:
    return value if isinstance(value, str) else in_full(value)


def _noun(value: Possible) -> str:
    if isinstance(value, Scalar):
        return "a word" if value.words else "a number"
    return "a list" if isinstance(value, Items) else "an object"


def _extent(value: Scalar) -> str:
    if value.declared:
        return f"a number from {value.declared}"
    if value.options is None:
        return f"a number from {in_full(value.low)} to {in_full(value.high)} {value.unit}".strip()
    return " or ".join(sorted(repr(x) if isinstance(x, str) else in_full(x) for x in value.options))

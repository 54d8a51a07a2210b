"""The one expression language of session files: Python's syntax, of which only a small part is allowed.

An expression is parsed and never run as code, so one from a stranger's file can do nothing but give a value.
`checking.py` says whether it makes sense for a task, and this module works out its value.
"""

import ast
import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from types import ModuleType
from typing import Any

import numpy as np

from cba_core.errors import InputError, unknown
from cba_core.task import doubt, functions
from cba_core.task.at_once import REDUCERS, AtOnce, FaultyObject, Names, NotAtOnce, Part
from cba_core.task.doubt import Gathered, Unsure
from cba_core.task.functions import ARITHMETIC, CONSTANTS, FAULTS, is_missing, truth
from cba_core.task.memory_calls import RECALLS, MemoryCall
from cba_core.task.syntax import Syntax, written

__all__ = ["Expression", "FirstFormatNames", "Names", "written"]

DEPTH = 24  # Parts may lie this deep within each other.
LOOPS = 2  # Loops may lie this deep within each other, which bounds the time of an evaluation.
_SKIPPED = ""  # Under this, which is no name, an outermost loop may be told how many objects to leave out.


class FirstFormatNames(dict[str, object]):
    """A state of a task in the first stored format, whose statements go on meaning what they did."""


@dataclass(frozen=True)
class Expression:
    """An expression's `text`, whose syntax is checked when it is made.

    Call it with a mapping of names to get its value. Where it cannot be worked out, as for a division by
    zero or an index past the end of a list, it raises InputError.
    """

    text: str

    def __post_init__(self) -> None:
        _compiled(self.text, False)

    @property
    def names(self) -> frozenset[str]:
        """The names that the caller must supply."""
        return frozenset(_compiled(self.text, False).names)

    @property
    def memories(self) -> tuple[MemoryCall, ...]:
        """Its calls that look into the past. The caller supplies each by its key, among the names or in its object."""
        return tuple(_compiled(self.text, False).memories.values())

    def memory_at(self, node: ast.Call) -> MemoryCall:
        """Return the memory that a node of its tree stands for."""
        return _compiled(self.text, False).memories[node]

    def is_at_once(self, node: ast.AST) -> bool:
        """Return whether a node of its tree is a loop that is worked out for all objects at once."""
        return node in _compiled(self.text, False).at_once

    @property
    def syntax(self) -> Syntax:
        """The parsed tree of the expression."""
        return _compiled(self.text, False).syntax

    def check(self, known: Collection[str]) -> None:
        """Refuse a name that is not known. `Task.check_condition` checks much more, where there is a task."""
        for name, node in _compiled(self.text, False).names.items():
            if name not in known:
                raise self.syntax.fault(node, unknown("name", name, known))

    def __call__(self, names: Names) -> Any:
        return self._two_valued(names).value(names)

    def known_value(self, names: Names) -> Any:
        """Return its value, which is NaN wherever that rests on a missing value."""
        return _compiled(self.text, True).value(names)

    def holds(self, names: Names) -> bool:
        """Return whether it is shown to be true. While `x` is missing, neither `x < 1` nor `not x < 1` is."""
        return _compiled(self.text, True).truth(names)

    def may_hold(self, names: Names) -> bool:
        """Return whether it is true if a missing value is less than, equal to and greater than nothing."""
        return self._two_valued(names).truth(names)

    def _two_valued(self, names: Names) -> "_Compiled":
        return (_first_format if type(names) is FirstFormatNames else _compiled)(self.text, False)


class _Compiled:
    """Turns each node that is allowed into a function of the names.

    If it is `three_valued`, it uses the functions of `doubt.py`, to which a missing value might be anything.
    """

    def __init__(self, text: str, three_valued: bool) -> None:
        self.syntax = Syntax(text)
        self.names: dict[str, ast.expr] = {}
        self.memories: dict[ast.Call, MemoryCall] = {}
        self.at_once: set[ast.Call] = set()
        self._parts: dict[ast.expr, Part] = {}
        self._three_valued = three_valued
        self._loops: list[
            tuple[str, ast.expr]
        ] = []  # Each loop around the node in hand has a name and a list.
        self._takers: dict[ast.expr, str] = {}  # For a list, this names what is done with it.
        self._depth = 0
        self.value = self._part(self.syntax.tree)

    def truth(self, names: Names) -> bool:
        value = self.value(names)
        try:
            return bool(truth(value))
        except FAULTS as error:
            raise self.syntax.fault(self.syntax.tree, str(error)) from None

    @property
    def _logic(self) -> ModuleType:
        return doubt if self._three_valued else functions

    def _part(self, node: ast.expr) -> Part:
        make = getattr(self, f"_{type(node).__name__.lower()}", None)
        if make is None:
            raise self._forbidden(node)
        if self._depth >= DEPTH:
            raise self.syntax.fault(node, f"nested more than {DEPTH} deep")
        self._depth += 1
        part: Part = make(node)
        self._depth -= 1
        self._parts[node] = part if isinstance(node, ast.Constant | ast.Name) else self._located(node, part)
        return self._parts[node]

    def _located(self, node: ast.expr, part: Part) -> Part:
        def located(names: Names) -> Any:
            try:
                return part(names)
            except InputError:
                raise
            except FAULTS as error:
                raise self.syntax.fault(node, str(error)) from None

        return located

    def _forbidden(self, node: ast.expr, advice: str = "") -> InputError:
        return self.syntax.fault(
            node, f"{self.syntax.source(node)!r} is not allowed{advice and '. '}{advice}"
        )

    def _constant(self, node: ast.Constant) -> Part:
        value = node.value
        if not isinstance(value, int | float | str):
            raise self._forbidden(node)
        return lambda _: value

    def _name(self, node: ast.Name) -> Part:
        name = node.id
        if self.syntax.is_constant(node):
            constant = CONSTANTS[name]
            # A stored task may have a feature named `pi`, from before that was a constant.
            return lambda names: constant if isinstance(constant, bool) else names.get(name, constant)
        if name not in dict(self._loops):
            self.names.setdefault(name, node)
        three_valued = self._three_valued

        def look_up(names: Names) -> Any:
            try:
                value = names[name]
            except KeyError:
                raise self.syntax.fault(node, unknown("name", name, map(str, names))) from None
            if type(value) is Unsure:
                return value.known if three_valued else value.value
            return value

        return look_up

    def _attribute(self, node: ast.Attribute) -> Part:
        owner = self._part(node.value)
        return lambda names: _item(owner(names), node.attr)

    def _subscript(self, node: ast.Subscript) -> Part:
        owner = self._part(node.value)
        key = self._part(node.slice)
        return lambda names: _item(owner(names), key(names))

    def _slice(self, node: ast.Slice) -> Part:
        ends = [end and self._part(end) for end in (node.lower, node.upper, node.step)]
        return lambda names: slice(*(end and int(end(names)) for end in ends))

    def _list(self, node: ast.List | ast.Tuple) -> Part:
        items = list(map(self._part, node.elts))
        return lambda names: [item(names) for item in items]

    _tuple = _list

    def _unaryop(self, node: ast.UnaryOp) -> Part:
        if type(node.op) not in functions.UNARY:
            raise self._forbidden(node)
        operand = self._part(node.operand)
        apply = self._logic.UNARY[type(node.op)]
        return lambda names: apply(operand(names))

    def _binop(self, node: ast.BinOp) -> Part:
        if type(node.op) not in ARITHMETIC:
            raise self._forbidden(node)
        left = self._part(node.left)
        right = self._part(node.right)
        apply = self._logic.operation(type(node.op))
        return lambda names: apply(left(names), right(names))

    def _boolop(self, node: ast.BoolOp) -> Part:
        combine = self._logic.FUNCTIONS["all" if isinstance(node.op, ast.And) else "any"]
        parts = list(map(self._part, node.values))
        return lambda names: combine(part(names) for part in parts)

    def _ifexp(self, node: ast.IfExp) -> Part:
        test, then, otherwise = map(self._part, (node.test, node.body, node.orelse))
        three_valued = self._three_valued

        def choose(names: Names) -> Any:
            if truth(value := test(names)):
                return then(names)
            return math.nan if three_valued and is_missing(value) else otherwise(names)

        return choose

    def _compare(self, node: ast.Compare) -> Part:
        for op, operand in zip(node.ops, node.comparators, strict=True):
            if isinstance(op, ast.Is):
                raise self._forbidden(node, "Write == in place of 'is'")
            if isinstance(op, ast.IsNot):
                raise self._forbidden(node, "Write != in place of 'is not'")
            if isinstance(op, ast.In | ast.NotIn):
                self._takers[operand] = "in"
        parts = list(map(self._part, [node.left, *node.comparators]))
        tests = [self._comparison(type(op)) for op in node.ops]
        if len(tests) == 1:
            test, left, right = tests[0], *parts
            return lambda names: test(left(names), right(names))
        combine = self._logic.FUNCTIONS["all"]

        def chain(names: Names) -> Any:
            pairs = pairwise([part(names) for part in parts])
            return combine(test(*pair) for test, pair in zip(tests, pairs, strict=True))

        return chain

    def _comparison(self, op: type) -> Callable[[Any, Any], Any]:
        test: Callable[[Any, Any], Any] = self._logic.comparison(op)
        return test

    def _call(self, node: ast.Call) -> Part:
        if not isinstance(node.func, ast.Name) or node.keywords:
            raise self._forbidden(node)
        name = node.func.id
        if name in RECALLS:
            return self._memory(node)
        if name == "holds" and len(node.args) == 1:
            return self._holds(node.args[0])
        if name not in functions.FUNCTIONS:
            raise self.syntax.fault(node, unknown("function", name, [*functions.FUNCTIONS, *sorted(RECALLS)]))
        least, most = functions.arity(name)
        if not least <= len(node.args) <= most:
            raise self.syntax.fault(node, f"{name} takes {'one value' if least == 1 else 'two values'}")
        first = node.args[0]
        self._takers[first] = name
        function = self._logic.FUNCTIONS[name]
        arguments = list(map(self._part, node.args))
        if name == "seen":
            return lambda names: function(_value_or_missing(arguments[0], names))

        def call(names: Names) -> Any:
            return function(*[argument(names) for argument in arguments])

        if name in REDUCERS and isinstance(first, ast.GeneratorExp | ast.ListComp) and len(arguments) == 1:
            with suppress(NotAtOnce):
                at_once = AtOnce(node, self._three_valued, self._parts, self.memories)
                self.at_once.add(node)
                return _quickest(at_once, call)
        return call

    def _holds(self, condition: ast.expr) -> Part:
        """Work a condition out as a `do` rule would, so that it is false wherever it is not shown to be true."""
        around, self._three_valued = self._three_valued, True
        part = self._part(condition)
        self._three_valued = around
        return lambda names: truth(_value_or_missing(part, names))

    def _memory(self, node: ast.Call) -> Part:
        call = self.memories[node] = MemoryCall.read(self.syntax, node, dict(self._loops))
        if call.variable:
            if call.variable not in dict(self._loops):
                self.names.setdefault(call.variable, node)
            return lambda names: _item(names[call.variable], call.key)
        self.names.setdefault(call.key, node)
        return lambda names: _item(names, call.key)

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> Part:
        outer = len(self._loops)
        loops = list(map(self._loop, node.generators))
        element = self._part(node.elt)
        del self._loops[outer:]
        passes = self._logic.FUNCTIONS["all"]
        taker = self._takers.get(node)
        of_truths = doubt.is_condition(node.elt)
        three_valued = self._three_valued

        def gather(scope: dict[str, Any], depth: int, values: list[Any], perhaps: list[Any]) -> None:
            name, items, conditions = loops[depth]
            for item in islice(items(scope), scope.pop(_SKIPPED, 0), None):
                scope[name] = item
                passed = passes(condition(scope) for condition in conditions) if conditions else True
                # `pick` chooses among the objects that are known to pass.
                if passed is False or (passed is not True and taker == "pick"):
                    continue
                into = values if passed is True else perhaps
                if depth + 1 == len(loops):
                    into.append(element(scope))
                else:
                    gather(dict(scope), depth + 1, into, perhaps)

        def gathered(names: Names) -> list[Any]:
            values: list[Any] = []
            perhaps: list[Any] = []
            gather(dict(names), 0, values, perhaps)
            if perhaps and taker not in (*REDUCERS, "in"):
                raise ValueError("which objects are in the list rests on a value that is not seen")
            return Gathered(values, perhaps, of_truths) if three_valued else values

        return gathered

    _listcomp = _generatorexp

    def _loop(self, loop: ast.comprehension) -> tuple[str, Part, list[Part]]:
        if not isinstance(loop.target, ast.Name) or loop.is_async:
            raise self._forbidden(loop.target)
        if len(self._loops) >= LOOPS:
            raise self.syntax.fault(loop.target, f"more than {LOOPS} loops within each other")
        # A list that loops have built would multiply the work of this one.
        if any(isinstance(part, ast.comprehension) for part in ast.walk(loop.iter)):
            raise self._forbidden(
                loop.iter,
                "A loop cannot go over a list that another loop makes. Go over the whole list, and put the "
                "condition at the end, as in any(car.x < 1 for car in cars if car.y > 0)",
            )
        items = self._part(loop.iter)
        self._loops.append((loop.target.id, loop.iter))
        return loop.target.id, items, list(map(self._part, loop.ifs))


class _FirstFormat(_Compiled):
    """Compares as Python does, to which an unseen value in a list is equal to another."""

    def _comparison(self, op: type) -> Callable[[Any, Any], Any]:
        if self._three_valued:
            return super()._comparison(op)
        return lambda one, other: bool(functions.COMPARISONS[op](one, other))


_compiled = lru_cache(8192)(_Compiled)
_first_format = lru_cache(8192)(_FirstFormat)


def _quickest(at_once: AtOnce, one_by_one: Part) -> Part:
    def value(names: Names) -> Any:
        try:
            return at_once(names)
        except FaultyObject as faulty:
            # This raises the fault, with its place in the text, without going through the objects before it.
            one_by_one({**names, _SKIPPED: faulty.place})
        except (InputError, *FAULTS):
            pass
        return one_by_one(names)

    return value


def _value_or_missing(part: Part, names: Names) -> Any:
    try:
        return part(names)
    except InputError:
        return math.nan


def _item(owner: Any, key: Any) -> Any:
    """Return a part of a mapping by name, or of a list by place. No attribute of a Python object can be reached."""
    if isinstance(key, str) and isinstance(owner, dict) and key in owner:
        return owner[key]
    if not isinstance(owner, list | np.ndarray) and isinstance(owner, Mapping):
        if key not in owner:
            raise LookupError(unknown("name", key, map(str, owner)))
        return owner[key]
    if isinstance(key, str):
        raise TypeError(f"{owner!r:.40} has no part named {key!r}")
    return owner[key if isinstance(key, slice) else int(key)]

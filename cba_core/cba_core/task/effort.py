"""Estimates how long an expression takes when every list is full, from its text alone.

A measurement would depend on the computer and its load, and so accept a task on one day and refuse it on the next.
"""

import ast
import math
from collections.abc import Mapping
from typing import NamedTuple

from cba_core import limits
from cba_core.kinds.possible import Anything, Items, Possible, Record, Scalar
from cba_core.task.at_once import EXACT, REDUCERS, is_between_objects
from cba_core.task.doubt import is_condition
from cba_core.task.expressions import Expression

# Seconds on a small computer, for one node with single values and with arrays.
_NODE = 5e-7
_ARRAY_NODE = 4e-6
_ROW, _ROW_IN_DOUBT = 6e-6, 1.2e-5  # for reducing one row of an array
# The same for each item of an array.
_BY_NUMPY = 2e-9
_COUNTED = 2e-8
_THREE_VALUED = 2e-8  # for a condition that may be neither true nor false
_BY_PYTHON = 2e-7
_BY_SLOW_PYTHON = 1e-6  # for angles, and for the functions below
_IN_DOUBT = 3e-6  # for a number of which only the ends are known
_PER_OPERAND = 1e-7  # of a function, or in the list after `in`
_WRITTEN_IN_PYTHON = ("min", "max", "floor", "ceil", "round")
_Loop = ast.GeneratorExp | ast.ListComp
_Scope = Mapping[str, Possible]


class _Cost(NamedTuple):
    """The time of a node with its parts, and what its value means for the time of the node that takes it."""

    seconds: float
    per_item: float = 0.0  # what that node takes at least, since the value is no plain number
    missing: bool = False


def seconds_at_most(text: str, scope: _Scope) -> float:
    """Return about the longest that an expression over the names in `scope` can take."""
    expression = Expression(text)
    return _Estimate(expression).of(expression.syntax.tree, scope, None).seconds


class _Estimate:
    """Follows the way in which each node is worked out.

    Inside a loop that is worked out at once, `arrays` has the list of each variable. Elsewhere it is None.
    """

    def __init__(self, expression: Expression) -> None:
        self._expression = expression

    def of(self, node: ast.expr, scope: _Scope, arrays: Mapping[str, Items] | None) -> _Cost:
        if arrays and not _uses(node, arrays):
            arrays = None
        if isinstance(node, ast.Name | ast.Attribute | ast.Constant):
            owner = self.of(node.value, scope, arrays).seconds if isinstance(node, ast.Attribute) else _NODE
            return _of_value(_possible(node, scope))._replace(seconds=owner)
        if arrays is None and self._expression.is_at_once(node) and not _may_seek_missing(node, scope):
            arrays = {}
        if isinstance(node, _Loop):
            return self._loop(node, "", scope, arrays)
        match node:
            case ast.Call(func=ast.Name(id=name), args=[loop]) if isinstance(loop, _Loop):
                parts = [self._loop(loop, name, scope, arrays)]
            case ast.Call(args=args):
                parts = [self.of(one, scope, arrays) for one in args]
            case _:
                inside = (one for one in ast.iter_child_nodes(node) if isinstance(one, ast.expr))
                parts = [self.of(one, scope, arrays) for one in inside]
        per_item = max((part.per_item for part in parts), default=0.0)
        missing = any(part.missing for part in parts)
        if missing and is_condition(node):
            per_item = max(per_item, _THREE_VALUED)
        own = _own_seconds(node, per_item, scope, arrays)
        return _result(node, _Cost(own + sum(part.seconds for part in parts), per_item, missing), scope)

    def _loop(self, node: _Loop, taker: str, scope: _Scope, arrays: Mapping[str, Items] | None) -> _Cost:
        """Return the cost of a loop, with that of going through its values in the function `taker`."""
        rows = _items(node, arrays) if arrays else 0
        seconds, times, missing = 0.0, 1, False
        for loop in node.generators:
            assert isinstance(loop.target, ast.Name)
            listed = _list_in(loop.iter, scope)
            seconds += times * self.of(loop.iter, scope, None).seconds
            scope = {**scope, loop.target.id: listed.item}
            if arrays is None:
                times *= listed.most
            else:
                arrays = {**arrays, loop.target.id: listed}
            tests = [self.of(test, scope, arrays) for test in loop.ifs]
            seconds += times * sum(test.seconds for test in tests)
            missing |= any(test.missing for test in tests)
        element = self.of(node.elt, scope, arrays)
        missing |= element.missing
        seconds += times * (element.seconds + _NODE)
        if arrays is not None:
            per_item = _COUNTED if taker == "len" else max(element.per_item, _BY_NUMPY)
            per_item += _BY_PYTHON * (taker == "sum")
            seconds += 2 * _ARRAY_NODE + per_item * math.prod(one.most for one in arrays.values())
            # An inner loop hands each row to Python, unless it only joins plain truths.
            if missing or not (taker in ("any", "all") and is_condition(node.elt)):
                seconds += (rows + 1) * (_ROW_IN_DOUBT if missing else _ROW)
        return _Cost(seconds, element.per_item, missing)


def _uses(node: ast.expr, arrays: Mapping[str, Items]) -> set[str]:
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name)} & arrays.keys()


def _items(node: ast.expr, arrays: Mapping[str, Items]) -> int:
    """Return how many items a node's array has."""
    return math.prod(arrays[name].most for name in _uses(node, arrays))


def _possible(node: ast.expr, scope: _Scope) -> Possible:
    match node:
        case ast.Constant(value=value):
            return Scalar.one_of(value) if isinstance(value, str) else Scalar()
        case ast.Name(id=name):
            return scope.get(name, Scalar())
        case ast.Attribute(value=owner, attr=name) if isinstance(whole := _possible(owner, scope), Record):
            return whole.attributes.get(name, Anything())
        case ast.Subscript(value=owner, slice=key) if isinstance(whole := _possible(owner, scope), Items):
            return whole if isinstance(key, ast.Slice) else whole.item
        case ast.List(elts=parts) | ast.Tuple(elts=parts):
            return Items(Scalar(), len(parts), len(parts))
    return Anything()


def _list_in(node: ast.expr, scope: _Scope) -> Items:
    if isinstance(node, _Loop):
        return Items(Anything(), 0, math.prod(_list_in(loop.iter, scope).most for loop in node.generators))
    listed = _possible(node, scope)
    return listed if isinstance(listed, Items) else Items(Anything(), 0, limits.OBJECTS)


def _of_value(value: Possible) -> _Cost:
    if isinstance(value, Items):
        return _of_value(value.item)
    if isinstance(value, Record):
        return _Cost(_NODE, _BY_PYTHON, any(_of_value(one).missing for one in value.attributes.values()))
    if not isinstance(value, Scalar):
        return _Cost(_NODE, _BY_PYTHON, missing=True)
    per_item = _BY_SLOW_PYTHON if value.period else _BY_PYTHON if value.words else 0.0
    is_number = value.options is None
    return _Cost(_NODE, _IN_DOUBT if value.unsure and is_number else per_item, value.missing or value.unsure)


def _may_seek_missing(call: ast.expr, scope: _Scope) -> bool:
    """Return whether a loop may look in a list that has a missing value, which sends it through Python."""
    for node in ast.walk(call):
        if isinstance(node, ast.Compare) and isinstance(node.ops[-1], ast.In | ast.NotIn):
            among = node.comparators[-1]
            parts = among.elts if isinstance(among, ast.List | ast.Tuple) else [getattr(among, "elt", among)]
            values = (_possible(getattr(part, "operand", part), scope) for part in parts)
            if any(not isinstance(one, Items) and _of_value(one).missing for one in values):
                return True
    return False


def _result(node: ast.expr, cost: _Cost, scope: _Scope) -> _Cost:
    """Return a node's cost, given one that says what its parts are like."""
    match node:
        case _ if is_condition(node):
            return _Cost(cost.seconds, missing=cost.missing)
        case (
            ast.Call(func=ast.Name(id="seen" | "holds"))
            | ast.Call(func=ast.Name(id="len"), args=[ast.Name()])
        ):
            return _Cost(cost.seconds)
        case ast.Call(func=ast.Name(id=name)) if name in REDUCERS:
            return _Cost(cost.seconds, _IN_DOUBT if cost.missing else 0.0, cost.missing)
        case ast.Call(func=ast.Name(id="distance")):
            return _Cost(cost.seconds, missing=cost.missing)
        case ast.Call(func=ast.Name(id="pick")):
            return cost._replace(missing=True)
    return cost


def _own_seconds(node: ast.expr, per_item: float, scope: _Scope, arrays: Mapping[str, Items] | None) -> float:
    """Return the time of a node without its parts, if it takes at least `per_item` for each of their values."""
    searched = 0.0
    if isinstance(node, ast.Compare) and isinstance(node.ops[-1], ast.In | ast.NotIn):
        searched = _list_in(node.comparators[-1], scope).most * max(per_item, _PER_OPERAND)
    if arrays is None:
        return _NODE + searched + (per_item if per_item == _IN_DOUBT else 0)
    if isinstance(node, ast.Compare) and is_between_objects(node, arrays):
        lists = {getattr(arrays[name].item, "of", "") for name in _uses(node, arrays)}
        per_item *= len(lists) > 1
    per_step = _ARRAY_NODE + _items(node, arrays) * (max(_item_seconds(node), per_item) + searched)
    return _steps(node) * per_step


def _steps(node: ast.expr) -> int:
    """Return how many operations on arrays a node takes. A chain has an `and` between each two comparisons."""
    if isinstance(node, ast.Compare):
        return 2 * len(node.ops) - 1
    return len(node.values) if isinstance(node, ast.BoolOp) else 1


def _item_seconds(node: ast.expr) -> float:
    """Return the time of a node for each item, if its values are plain numbers."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_]) if name in ("abs", *REDUCERS):
            return _BY_NUMPY
        case ast.Call(func=ast.Name(id=name), args=args):
            call = _BY_SLOW_PYTHON if name in _WRITTEN_IN_PYTHON else _BY_PYTHON
            return call + len(args[2:]) * _PER_OPERAND
        case ast.Compare(ops=[*_, ast.In() | ast.NotIn()]):
            return 2 * _BY_PYTHON
        case ast.BinOp(op=op) if not isinstance(op, EXACT):
            return 2 * _BY_PYTHON
    return _BY_NUMPY

"""Estimates how long an expression takes when every list is full, from its text alone.

A measurement would depend on the computer and its load, and so accept a task on one day and refuse it on the next.
"""

import ast
import math
from collections.abc import Mapping

from cba_core import limits
from cba_core.kinds.possible import Items, Possible, Record, Scalar
from cba_core.task.at_once import EXACT, REDUCERS
from cba_core.task.expressions import Expression

# Seconds on a small computer: for one node, and in a loop that is worked out at once, for each item besides.
_NODE = 5e-7
_BY_NUMPY = 1e-9
_BY_PYTHON = 2e-7
_BY_SLOW_PYTHON = 1e-6  # for angles, and for the functions below
_PER_OPERAND = 1e-7  # of a function, or in the list after `in`
_WRITTEN_IN_PYTHON = ("min", "max", "floor", "ceil", "round")
_Loops = Mapping[str, Items | None]  # by variable: its list, if that is one of the task's


def seconds_at_most(text: str, scope: Mapping[str, Possible]) -> float:
    """Return about the longest that an expression over the names in `scope` can take."""
    expression = Expression(text)

    def seconds(node: ast.AST, at_once: _Loops | None) -> float:
        if at_once is None and expression.is_at_once(node):
            at_once = {}
        if not isinstance(node, ast.GeneratorExp | ast.ListComp):
            parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
            return _own_seconds(node, at_once or {}, scope) + sum(seconds(part, at_once) for part in parts)
        total, times = 0.0, 1
        for loop in node.generators:
            assert isinstance(loop.target, ast.Name)
            listed = _list_in(loop.iter, scope)
            if at_once is None:
                times *= _most(listed)
            else:
                at_once = {**at_once, loop.target.id: listed}
            total += times * sum(seconds(test, at_once) for test in loop.ifs)
        return total + times * seconds(node.elt, at_once)

    return seconds(expression.syntax.tree, None)


def _list_in(node: ast.expr, scope: Mapping[str, Possible]) -> Items | None:
    if isinstance(node, ast.List | ast.Tuple):
        return Items(Scalar(), len(node.elts), len(node.elts))
    if isinstance(node, ast.Subscript):
        return _list_in(node.value, scope)
    listed = scope.get(node.id) if isinstance(node, ast.Name) else None
    return listed if isinstance(listed, Items) else None


def _most(listed: Items | None) -> int:
    return listed.most if listed else limits.OBJECTS


def _own_seconds(node: ast.AST, loops: _Loops, scope: Mapping[str, Possible]) -> float:
    """Return the time of a node without its parts, inside `loops` that are worked out at once."""
    if not loops or isinstance(node, ast.Name | ast.Attribute | ast.Constant):
        return _NODE
    inside = list(ast.walk(node))
    used = {one.id for one in inside if isinstance(one, ast.Name)} & loops.keys()
    items = math.prod(_most(loops[name]) for name in used)
    if isinstance(node, ast.BoolOp):
        return _NODE + items * _BY_NUMPY
    read = [_attribute(one, loops) for one in inside if isinstance(one, ast.Attribute)]
    if any(one.period for one in read):
        return _NODE + items * _BY_SLOW_PYTHON
    return _NODE + items * max(
        _item_seconds(node, scope), _BY_PYTHON if any(one.words for one in read) else 0
    )


def _attribute(node: ast.Attribute, loops: _Loops) -> Scalar:
    listed = loops.get(node.value.id) if isinstance(node.value, ast.Name) else None
    value = listed.item.attributes.get(node.attr) if listed and isinstance(listed.item, Record) else None
    return value if isinstance(value, Scalar) else Scalar()


def _item_seconds(node: ast.AST, scope: Mapping[str, Possible]) -> float:
    """Return the time of a node for each item, if its values are plain numbers."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_]) if name in ("abs", *REDUCERS):
            return _BY_NUMPY
        case ast.Call(func=ast.Name(id=name), args=args):
            call = _BY_SLOW_PYTHON if name in _WRITTEN_IN_PYTHON else _BY_PYTHON
            return call + len(args[2:]) * _PER_OPERAND
        case ast.Compare(ops=[*_, ast.In() | ast.NotIn()], comparators=[*_, among]):
            return 2 * _BY_PYTHON + _most(_list_in(among, scope)) * _PER_OPERAND
        # One divisor of 0 sends the whole division through Python.
        case ast.BinOp(op=ast.Div(), right=divisor) if not isinstance(divisor, ast.Constant):
            return 3 * _BY_PYTHON
        case ast.BinOp(op=op) if not isinstance(op, EXACT):
            return 2 * _BY_PYTHON
        case ast.UnaryOp(op=ast.UAdd()):
            return _BY_PYTHON
    return _BY_NUMPY

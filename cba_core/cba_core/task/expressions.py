"""The one expression language of session files: Python's syntax, of which only a small part is allowed.

An expression is parsed and never run as code, so one from a stranger's file can do nothing but give a value.
NaN stands for a value that is missing: it is false, and so is every comparison with it but `!=`.
"""

import ast
import math
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from cba_core.errors import InputError, unknown

LENGTH, DEPTH = 1000, 24  # characters, and parts within parts
LOOPS = 2  # one within another, which bounds the time of an evaluation

Names = Mapping[str, Any]
_Part = Callable[[Names], Any]
_PLAIN = (float, int, np.number)  # asking for these first is many times faster


def _truth(value: Any) -> bool:
    if isinstance(value, str):
        raise TypeError(f"{value!r} is a word, not true or false; compare it with ==")
    return bool(value) and value == value


def _number(value: Any) -> float:
    if not isinstance(value, _PLAIN) and isinstance(value, str | Collection) and getattr(value, "ndim", True):
        raise TypeError(f"expected a number, got {value!r:.40}")
    return float(value)


def _extreme(pick: Callable[..., float], of_none: float) -> Callable[..., float]:
    """Of a list, or of several numbers. Nothing is nearer than the nearest of no cars."""

    def extreme(*values: Any) -> float:
        numbers = map(_number, values[0] if len(values) == 1 else values)
        return pick((x for x in numbers if not math.isnan(x)), default=of_none)

    return extreme


def _pick(pairs: Iterable[Any]) -> Any:
    """Of pairs such as `[distance, speed]`, the second item of that whose first is least."""
    known = [(order, value) for first, value in pairs if not math.isnan(order := _number(first))]
    return min(known, key=operator.itemgetter(0), default=(0, math.nan))[1]


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda value: abs(_number(value)),
    "min": _extreme(min, math.inf),
    "max": _extreme(max, -math.inf),
    "pick": _pick,
    "len": len,
    "hypot": lambda *values: math.hypot(*map(_number, values)),
    "atan2": lambda *values: math.atan2(*map(_number, values)),
    "sin": lambda value: math.sin(_number(value)),
    "cos": lambda value: math.cos(_number(value)),
    "sum": lambda values: sum(map(_number, values)),
    "any": lambda values: any(map(_truth, values)),
    "all": lambda values: all(map(_truth, values)),
}
_CONSTANTS = {"true": True, "false": False}  # as YAML spells them
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
_UNARY: dict[type, Callable[[Any], Any]] = {
    ast.Not: lambda value: not _truth(value),
    ast.USub: lambda value: -_number(value),
    ast.UAdd: _number,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, among: item in among,
    ast.NotIn: lambda item, among: item not in among,
}


@dataclass(frozen=True)
class Expression:
    """Checked when it is made. Call it with a mapping of names to get its value."""

    text: str

    def __post_init__(self) -> None:
        _compiled(self.text)

    @property
    def names(self) -> frozenset[str]:
        """Those that the caller must supply."""
        return frozenset(_compiled(self.text).names)

    def check(self, known: Collection[str], words: Mapping[str, Collection[Any]] | None = None) -> None:
        """Refuse a name that is not `known`, and a comparison with a word that is not among a name's `words`."""
        compiled = _compiled(self.text)
        for name, node in compiled.names.items():
            if name not in known:
                raise compiled.fault(node, unknown("name", name, known))
        for name, word in compiled.compared:
            if words is not None and name in words and word.value not in words[name]:
                raise compiled.fault(word, unknown(f"value of {name}", word.value, map(str, words[name])))

    def rehearse(self, sample: Names) -> None:
        """Try every branch on sample values, to find a misspelt attribute or a word that is used as a number."""
        _Compiled(self.text, rehearsal=True).value(sample)

    def __call__(self, names: Names) -> Any:
        return _compiled(self.text).value(names)

    def holds(self, names: Names) -> bool:
        return bool(_compiled(self.text).truth(names))


class _Compiled:
    """Each node that is allowed becomes a function of the names."""

    def __init__(self, text: str, rehearsal: bool = False) -> None:
        self._rehearsal = rehearsal
        if len(text) > LENGTH:
            raise InputError(f"{text[:30]!r}...: an expression has at most {LENGTH} characters")
        self.text = text.replace("\r", " ").replace("\n", " ").strip()
        self.names: dict[str, ast.expr] = {}
        self.compared: list[tuple[str, ast.Constant]] = []
        self._bound: list[str] = []  # by the loops around the node in hand
        self._depth = 0
        try:
            tree = ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            raise InputError(f"{error.msg}, at character {error.offset or 1} of {self.text!r}") from None
        except (ValueError, RecursionError, MemoryError):
            raise InputError(f"{self.text[:30]!r}... is not an expression") from None
        self.value = self._part(tree)
        self.truth = self._located(tree, lambda names: _truth(self.value(names)))

    def fault(self, node: ast.expr, problem: str) -> InputError:
        place = len(self.text.encode()[: node.col_offset].decode()) + 1
        return InputError(f"{problem} (at character {place} of {self.text!r})")

    def _part(self, node: ast.expr) -> _Part:
        make = getattr(self, f"_{type(node).__name__.lower()}", None)
        if make is None:
            raise self._forbidden(node)
        if self._depth >= DEPTH:
            raise self.fault(node, f"nested more than {DEPTH} deep")
        self._depth += 1
        part = make(node)
        self._depth -= 1
        return part if isinstance(node, ast.Constant) else self._located(node, part)

    def _located(self, node: ast.expr, part: _Part) -> _Part:
        def located(names: Names) -> Any:
            try:
                return part(names)
            except InputError:
                raise
            except (TypeError, ValueError, ArithmeticError, LookupError) as error:
                # These depend on the values, which a rehearsal has made up.
                if self._rehearsal and isinstance(error, ArithmeticError | ValueError):
                    return math.nan
                raise self.fault(node, str(error)) from None

        return located

    def _forbidden(self, node: ast.expr) -> InputError:
        return self.fault(node, f"{ast.get_source_segment(self.text, node)!r} is not allowed")

    def _constant(self, node: ast.Constant) -> _Part:
        if not isinstance(node.value, int | float | str):
            raise self._forbidden(node)
        return lambda _: node.value

    def _name(self, node: ast.Name) -> _Part:
        if node.id in _CONSTANTS:
            return lambda _: _CONSTANTS[node.id]
        if node.id not in self._bound:
            self.names.setdefault(node.id, node)
        return lambda names: _item(names, node.id)

    def _attribute(self, node: ast.Attribute) -> _Part:
        owner = self._part(node.value)
        return lambda names: _item(owner(names), node.attr)

    def _subscript(self, node: ast.Subscript) -> _Part:
        owner, key = self._part(node.value), self._part(node.slice)
        if self._rehearsal:  # a sample list has one item
            return lambda names: _item(owner(names), 0 if isinstance(at := key(names), int | float) else at)
        return lambda names: _item(owner(names), key(names))

    def _slice(self, node: ast.Slice) -> _Part:
        ends = [end and self._part(end) for end in (node.lower, node.upper, node.step)]
        return lambda names: slice(*(end and int(end(names)) for end in ends))

    def _list(self, node: ast.List | ast.Tuple) -> _Part:
        items = list(map(self._part, node.elts))
        return lambda names: [item(names) for item in items]

    _tuple = _list

    def _unaryop(self, node: ast.UnaryOp) -> _Part:
        if type(node.op) not in _UNARY:
            raise self._forbidden(node)
        apply, operand = _UNARY[type(node.op)], self._part(node.operand)
        return lambda names: apply(operand(names))

    def _binop(self, node: ast.BinOp) -> _Part:
        if type(node.op) not in _ARITHMETIC:
            raise self._forbidden(node)
        apply, left, right = _ARITHMETIC[type(node.op)], self._part(node.left), self._part(node.right)
        return lambda names: apply(_number(left(names)), _number(right(names)))

    def _boolop(self, node: ast.BoolOp) -> _Part:
        combine, parts = all if isinstance(node.op, ast.And) else any, list(map(self._part, node.values))
        gather: Callable[[Iterable[bool]], Iterable[bool]] = list if self._rehearsal else iter
        return lambda names: combine(gather(_truth(part(names)) for part in parts))

    def _ifexp(self, node: ast.IfExp) -> _Part:
        test, then, otherwise = map(self._part, (node.test, node.body, node.orelse))
        if self._rehearsal:
            return lambda names: [part(names) for part in (test, otherwise, then)][-1]
        return lambda names: then(names) if _truth(test(names)) else otherwise(names)

    def _compare(self, node: ast.Compare) -> _Part:
        if any(type(op) not in _COMPARISONS for op in node.ops):
            raise self._forbidden(node)
        sides = [node.left, *node.comparators]
        parts, tests = list(map(self._part, sides)), [_COMPARISONS[type(op)] for op in node.ops]
        items = [item for side in sides for item in getattr(side, "elts", [side])]
        named = [side.id for side in sides if isinstance(side, ast.Name) and side.id not in self._bound]
        words = [item for item in items if isinstance(item, ast.Constant)]
        if len(named) == 1 and all(type(op) in (ast.Eq, ast.NotEq, ast.In, ast.NotIn) for op in node.ops):
            self.compared += [(named[0], word) for word in words]

        def compare(names: Names) -> bool:
            values = [part(names) for part in parts]
            return all(test(a, b) for test, a, b in zip(tests, values, values[1:], strict=False))

        return compare

    def _call(self, node: ast.Call) -> _Part:
        if not isinstance(node.func, ast.Name) or node.keywords:
            raise self._forbidden(node)
        name = node.func.id
        if name not in FUNCTIONS:
            raise self.fault(node, unknown("function", name, FUNCTIONS))
        if not node.args or (len(node.args) > 1 and name not in ("min", "max", "hypot", "atan2")):
            raise self.fault(node, f"{name} takes one value")
        function, arguments = FUNCTIONS[name], list(map(self._part, node.args))
        return lambda names: function(*(argument(names) for argument in arguments))

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> _Part:
        loops, outer = [], len(self._bound)
        for loop in node.generators:
            if not isinstance(loop.target, ast.Name) or loop.is_async:
                raise self._forbidden(loop.target)
            if len(self._bound) >= LOOPS:
                raise self.fault(loop.target, f"more than {LOOPS} loops within each other")
            # A list that loops have built would multiply the work of this one.
            if any(isinstance(part, ast.comprehension) for part in ast.walk(loop.iter)):
                raise self._forbidden(loop.iter)
            items = self._part(loop.iter)
            self._bound.append(loop.target.id)
            loops.append((loop.target.id, items, list(map(self._condition, loop.ifs))))
        element = self._part(node.elt)
        del self._bound[outer:]

        def value(names: Names) -> list[Any]:
            scopes: Iterable[Names] = [names]
            for loop in loops:
                scopes = list(_each(scopes, *loop))
            return [element(scope) for scope in scopes]

        return value

    _listcomp = _generatorexp

    def _condition(self, node: ast.expr) -> _Part:
        part = self._part(node)
        return (lambda names: _truth(part(names)) or True) if self._rehearsal else part


_compiled = cache(_Compiled)


def _each(scopes: Iterable[Names], name: str, items: _Part, conditions: list[_Part]) -> Iterator[Names]:
    for scope in scopes:
        for inner in ({**scope, name: item} for item in items(scope)):
            if all(_truth(condition(inner)) for condition in conditions):
                yield inner


def _item(owner: Any, key: Any) -> Any:
    """Of a mapping by name, or of a list by place. No attribute of a Python object can be reached."""
    if isinstance(key, str) and isinstance(owner, dict) and key in owner:
        return owner[key]
    if not isinstance(owner, list | np.ndarray) and isinstance(owner, Mapping):
        if key not in owner:
            raise LookupError(unknown("name", key, map(str, owner)))
        return owner[key]
    if isinstance(key, str):
        raise TypeError(f"{owner!r:.40} has no part named {key!r}")
    return owner[key if isinstance(key, slice) else int(key)]

"""Works out a loop over a list for all of its objects at once, as arrays with an axis for each loop.

This is only a quicker way to the same value. numpy does what it rounds exactly as Python does, and all else is
left to the functions of `functions.py`. After any fault, the caller goes through the objects one by one.
"""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import product
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.listed import Columns, Listed, packed
from cba_core.task import functions
from cba_core.task.functions import COMPARISONS, FAULTS, FORMULAS
from cba_core.task.memory_calls import MemoryCall

Names = Mapping[str, Any]
Part = Callable[[Names], Any]
REDUCERS = ("any", "all", "sum", "min", "max", "len")
EXACT = (ast.Add, ast.Sub, ast.Mult, ast.Div)  # numpy rounds these as Python does
_FEWEST = 12  # items, below which arrays cost more than they save
_FLOAT, _BOOL = np.dtype(float), np.dtype(bool)
_TRUTHS = (False, True, math.nan)


class NotAtOnce(ValueError):
    """Says that a loop has to go through its objects one by one."""


class _Scope:
    """Holds what one evaluation has found so far."""

    __slots__ = ("guards", "loops", "missing", "names")

    def __init__(self, names: Names) -> None:
        self.names = names
        self.loops: list[Columns] = []
        # Each gives the items that come as far as the part in hand. A fault in any other does not count.
        self.guards: list[Callable[[], Any]] = []
        self.missing = False  # Some value may be NaN.


_ArrayPart = Callable[[_Scope], Any]


class AtOnce:
    """Turns a call of one of the `REDUCERS` on a loop into a function of the names, or raises `NotAtOnce`.

    `parts` works out each of its nodes for single values, which serves those that are the same for all objects.
    """

    def __init__(
        self,
        call: ast.Call,
        three_valued: bool,
        parts: Mapping[ast.expr, Part],
        memories: Mapping[ast.Call, MemoryCall],
    ) -> None:
        self._three_valued = three_valued
        self._functions = functions.THREE_VALUED_FUNCTIONS if three_valued else functions.FUNCTIONS
        self._parts = parts
        self._memories = memories
        self._variables: list[str] = []
        self._depth = sum(isinstance(node, ast.comprehension) for node in ast.walk(call))
        self._value = self._call(call)

    def __call__(self, names: Names) -> Any:
        return self._value(_Scope(names))

    def _part(self, node: ast.expr) -> _ArrayPart:
        if isinstance(node, ast.Constant):
            constant = node.value
            return lambda _: constant
        if not any(isinstance(one, ast.Name) and one.id in self._variables for one in ast.walk(node)):
            return partial(_shared, self._parts[node])
        if (make := getattr(self, f"_{type(node).__name__.lower()}", None)) is None:
            raise NotAtOnce
        part: _ArrayPart = make(node)
        return part

    def _axis(self, node: ast.expr) -> int:
        """Return the axis of the loop whose variable a node is."""
        if not (isinstance(node, ast.Name) and node.id in self._variables):
            raise NotAtOnce
        return self._variables.index(node.id)

    def _name(self, node: ast.Name) -> _ArrayPart:
        axis = self._axis(node)
        return lambda scope: scope.loops[axis].objects

    def _column(self, owner: ast.expr, name: str) -> _ArrayPart:
        axis = self._axis(owner)
        return lambda scope: scope.loops[axis].attributes[name]

    def _attribute(self, node: ast.Attribute) -> _ArrayPart:
        return self._column(node.value, node.attr)

    def _unaryop(self, node: ast.UnaryOp) -> _ArrayPart:
        operand = self._part(node.operand)
        if isinstance(node.op, ast.Not):
            opposite = functions.not_known if self._three_valued else functions.not_true
            return lambda scope: _logical(opposite, np.logical_not, scope, operand(scope))
        if isinstance(node.op, ast.USub):
            return lambda scope: _numeric(functions.negate, np.negative, scope, operand(scope))
        return lambda scope: _each(functions.number, scope, operand(scope))

    def _binop(self, node: ast.BinOp) -> _ArrayPart:
        left = self._part(node.left)
        right = self._part(node.right)
        function = functions.operation(type(node.op))
        if not isinstance(node.op, EXACT):
            return lambda scope: _each(function, scope, left(scope), right(scope))
        exact = functions.ARITHMETIC[type(node.op)]
        divides = isinstance(node.op, ast.Div)

        def apply(scope: _Scope) -> Any:
            one, other = left(scope), right(scope)
            if _are_floats(one, other) and (not divides or np.all(other)):
                return exact(one, other)
            return _each(function, scope, one, other)

        return apply

    def _compare(self, node: ast.Compare) -> _ArrayPart:
        first, *others = map(self._part, [node.left, *node.comparators])
        links = list(zip(map(self._comparison, node.ops), others, strict=True))
        if len(links) == 1:
            [(test, second)] = links
            return lambda scope: test(scope, first(scope), second(scope))
        both = self._joining("all")

        def chain(scope: _Scope) -> Any:
            one, result = first(scope), None
            for test, part in links:
                link = test(scope, one, one := part(scope))
                result = link if result is None else both(scope, result, link)
            return result

        return chain

    def _comparison(self, op: ast.cmpop) -> Callable[[_Scope, Any, Any], Any]:
        three_valued = self._three_valued
        function = functions.comparison(type(op), three_valued)
        if isinstance(op, ast.In | ast.NotIn):
            return partial(_among, function)
        exact = COMPARISONS[type(op)]

        def compare(scope: _Scope, one: Any, other: Any) -> Any:
            if not _are_floats(one, other):
                return _each(function, scope, one, other)
            if three_valued and scope.missing and np.any(unknown := functions.either_missing(one, other)):
                return np.where(unknown, math.nan, exact(one, other))
            return exact(one, other)

        return compare

    def _joining(self, name: str) -> Callable[[_Scope, Any, Any], Any]:
        """Return `any` or `all` for two values."""
        function = self._functions[name]
        return partial(_logical, _of_two(function), operator.and_ if name == "all" else operator.or_)

    def _boolop(self, node: ast.BoolOp) -> _ArrayPart:
        return self._joined("all" if isinstance(node.op, ast.And) else "any", node.values)

    def _joined(self, name: str, nodes: Sequence[ast.expr]) -> _ArrayPart:
        first, *others = map(self._part, nodes)
        join = self._joining(name)
        settled = name == "any"

        def joined(scope: _Scope) -> Any:
            result = first(scope)
            for part in others:
                # NaN may let through more items than need be.
                scope.guards.append(partial(operator.ne, _codes(scope, result), settled))
                result = join(scope, result, part(scope))
                scope.guards.pop()
            return result

        return joined

    def _ifexp(self, node: ast.IfExp) -> _ArrayPart:
        test, then, otherwise = map(self._part, (node.test, node.body, node.orelse))
        three_valued = self._three_valued

        def choose(scope: _Scope) -> Any:
            codes = _codes(scope, test(scope))
            scope.guards.append(lambda: codes == 1)
            one = then(scope)
            scope.guards[-1] = lambda: codes != 1
            other = otherwise(scope)
            scope.guards.pop()
            if not _are_floats(one, other):
                one, other = _objects(one), _objects(other)
            chosen = np.where(codes == 1, one, other)
            return np.where(codes == 2, math.nan, chosen) if three_valued else chosen

        return choose

    def _call(self, node: ast.Call) -> _ArrayPart:
        assert isinstance(node.func, ast.Name)
        name = node.func.id
        if memory := self._memories.get(node):
            return self._column(ast.Name(memory.variable), memory.key)
        if (
            name in REDUCERS
            and isinstance(node.args[0], ast.GeneratorExp | ast.ListComp)
            and not node.args[1:]
        ):
            return self._reduced(name, node.args[0])
        if name == "distance":
            return self._distance(*node.args)
        if name not in (*FORMULAS, "min", "max", "seen"):
            raise NotAtOnce
        function = self._functions[name]
        parts = list(map(self._part, node.args))
        if name == "abs":
            return lambda scope: _numeric(function, np.abs, scope, parts[0](scope))

        def call(scope: _Scope) -> Any:
            values = [part(scope) for part in parts]
            if name in FORMULAS and _are_floats(*values):
                return _each(FORMULAS[name].function, scope, *values, pack=_floats)
            return _each(function, scope, *values)

        return call

    def _distance(self, *nodes: ast.expr) -> _ArrayPart:
        def place(node: ast.expr) -> _ArrayPart:
            if not (isinstance(node, ast.Name) and node.id in self._variables):
                return self._part(node)
            axis = self._axis(node)
            return lambda scope: scope.loops[axis].attributes

        one, other = map(place, nodes)
        return lambda scope: _each(
            math.hypot, scope, *functions.offsets(one(scope), other(scope)), pack=_floats
        )

    def _reduced(self, name: str, node: ast.GeneratorExp | ast.ListComp) -> _ArrayPart:
        outer = len(self._variables)
        loops = list(map(self._loop, node.generators))
        element = self._part(node.elt)
        del self._variables[outer:]
        keeps_doubt = self._three_valued and name in functions.KEEPING_DOUBT
        reducer = partial(_reduce, name, self._functions[name], by_row=outer > 0)
        depth = self._depth

        def reduced(scope: _Scope) -> Any:
            passed: Any = True
            doubtful: Any = False
            scope.guards.append(lambda: passed)
            for axis, (items, condition) in enumerate(loops, outer):
                listed = items(scope.names)
                if type(listed) is not Listed or not listed or (not axis and len(listed) ** depth < _FEWEST):
                    raise NotAtOnce
                scope.loops.append(listed.by_axis[axis])
                scope.missing |= listed.has_missing
                if condition:
                    codes = _codes(scope, condition(scope))
                    if keeps_doubt and codes.dtype is not _BOOL:
                        doubtful = doubtful | (passed & (codes == 2))
                    passed = _both(passed, codes if codes.dtype is _BOOL else codes == 1)
            values = element(scope)
            if doubtful is not False:
                values, passed = np.where(doubtful, math.nan, _array(values)), passed | doubtful
            result = reducer(scope, _array(values), passed)
            scope.guards.pop()
            del scope.loops[outer:]
            return result

        if outer:
            return reduced

        def outermost(scope: _Scope) -> Any:
            with np.errstate(over="raise", invalid="raise", divide="raise", under="ignore"):
                return reduced(scope)

        return outermost

    def _loop(self, loop: ast.comprehension) -> tuple[Part, _ArrayPart | None]:
        assert isinstance(loop.target, ast.Name)
        if not isinstance(loop.iter, ast.Name) or {loop.iter.id, loop.target.id} & {*self._variables}:
            raise NotAtOnce
        items = self._parts[loop.iter]
        self._variables.append(loop.target.id)
        if len(loop.ifs) > 1:
            return items, self._joined("all", loop.ifs)
        return items, self._part(loop.ifs[0]) if loop.ifs else None


def _shared(part: Part, scope: _Scope) -> Any:
    """Return a value that is the same for all objects."""
    value = part(scope.names)
    if isinstance(value, np.ndarray):
        raise NotAtOnce  # It is a list, and would be taken for a value of each object.
    scope.missing |= functions.is_missing(value)
    return value


def _are_floats(*values: Any) -> bool:
    for value in values:
        kind = type(value)
        if not (value.dtype is _FLOAT if kind is np.ndarray else kind is float or kind is int):
            return False
    return True


def _array(value: Any) -> Array:
    return value if type(value) is np.ndarray else packed([value])[None]


def _objects(value: Any) -> Array:
    return _array(value).astype(object)


def _both(one: Any, other: Any) -> Any:
    return other if one is True else one & other


def _floats(values: Iterable[float]) -> Array:
    return np.fromiter(values, float)


def _each(
    function: Callable[..., Any], scope: _Scope, *values: Any, pack: Callable[[Iterable[Any]], Array] = packed
) -> Array:
    """Apply a function of single values to every item or, if that fails, to those that the guards let through."""
    arrays = list(map(_array, values))
    try:
        shape = np.broadcast(*arrays).shape
        result = pack(map(function, *[_spread(one, shape).ravel().tolist() for one in arrays])).reshape(shape)
    except FAULTS:
        live, *arrays = np.broadcast_arrays(reduce(_both, (guard() for guard in scope.guards)), *arrays)
        some = pack(map(function, *[one[live].tolist() for one in arrays]))
        result = np.zeros(live.shape, some.dtype)
        result[live] = some
    kind = result.dtype.char
    scope.missing |= kind == "O" or (kind == "d" and math.isnan(np.maximum.reduce(result, None)))
    return result


def _spread(array: Array, shape: tuple[int, ...]) -> Array:
    """Return an array with its items repeated to fill a shape. This is several times quicker than `broadcast_to`."""
    if array.shape == shape:
        return array
    spread = np.empty(shape, array.dtype)
    spread[...] = array
    return spread


def _among(function: Callable[[Any, Any], Any], scope: _Scope, item: Any, among: Any) -> Array:
    # Python finds a NaN in a list by its identity, which an array does not keep.
    if type(among) is np.ndarray or any(map(functions.is_missing, among)):
        raise NotAtOnce
    return _each(function, scope, item, among)


def _numeric(function: Callable[[Any], Any], exact: np.ufunc, scope: _Scope, value: Any) -> Any:
    return exact(value) if _are_floats(value) else _each(function, scope, value)


def _codes(scope: _Scope, value: Any) -> Array:
    """Return the place of each item's truth in `_TRUTHS`."""
    if type(value) is not np.ndarray:
        value = _array(value)
    if value.dtype is _BOOL:
        return value
    if value.dtype is _FLOAT:
        return np.add(value != 0, value != value, dtype=np.intp)
    return _each(functions.truth, scope, value) + 2 * _each(functions.is_missing, scope, value)


def _logical(function: Callable[..., Any], exact: Callable[..., Any], scope: _Scope, *values: Any) -> Any:
    """Apply a function of truths. Where one is missing, the function's own table says what follows."""
    if getattr(values[0], "dtype", None) is _BOOL is getattr(values[-1], "dtype", None):
        return exact(*values)
    scope.missing = True
    return _table(function, len(values))[tuple(_codes(scope, value).astype(np.intp) for value in values)]


@cache
def _table(function: Callable[..., Any], count: int) -> Array:
    return packed([function(*truths) for truths in product(_TRUTHS, repeat=count)]).reshape([3] * count)


@cache
def _of_two(function: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda one, other: function((one, other))


def _reduce(
    name: str, function: Callable[[Any], Any], scope: _Scope, values: Array, passed: Any, by_row: bool
) -> Any:
    """Apply one of the `REDUCERS` to the values that have passed: to all of them, or to each row."""
    if values.dtype is _BOOL and name in ("any", "all"):
        # No list is empty, so it does not matter along which axes the values are repeated.
        if passed is not True:
            values = values & passed if name == "any" else values | ~passed
        join = np.logical_or if name == "any" else np.logical_and
        return join.reduce(values, 1, keepdims=True) if by_row else bool(join.reduce(values, None))
    shape = len(scope.loops[0].objects), scope.loops[-1].objects.shape[1]
    values, passed = _spread(values, shape), _spread(_array(passed), shape)
    if not by_row:
        return function(_deciding(name, values[passed]))
    scope.missing = True
    return packed([function(_deciding(name, row[own])) for row, own in zip(values, passed, strict=True)])[
        :, None
    ]


def _deciding(name: str, values: Array) -> list[Any]:
    """Return as few of the values as give a reducer the same result."""
    if values.dtype.char == "O" or name == "len" or len(values) < _FEWEST:
        return values.tolist()
    if name == "sum":
        return values[values != 0].tolist()
    if name in ("any", "all"):
        values = np.abs(values)
    # One that is missing spreads to `max`, and is left out by `fmin` and `fmax`.
    return [float(np.fmin.reduce(values)), float(np.fmax.reduce(values)), float(values.max())]

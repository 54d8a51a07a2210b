"""Works out a loop over a list for all of its objects at once, as arrays with an axis for each loop.

This is only a quicker way to the same value. numpy does what it rounds exactly as Python does, and all else is
left to the functions of single values. After a fault, the caller goes through the objects one by one.
"""

import ast
import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from itertools import product
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.kinds.listed import Columns, Listed, packed
from cba_core.task import doubt, functions
from cba_core.task.doubt import Gathered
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


class FaultyObject(NotAtOnce):
    """Gives the `place` of the first object in the outermost loop for which a value cannot be worked out."""

    def __init__(self, place: int) -> None:
        super().__init__(place)
        self.place = place


class _Scope:
    """Holds what one evaluation has found so far."""

    __slots__ = ("faulty", "guards", "loops", "missing", "names")

    def __init__(self, names: Names) -> None:
        self.names = names
        self.loops: list[Columns] = []
        # Each gives the items that come as far as the part in hand. A fault in any other does not count.
        self.guards: list[Callable[[], Any]] = []
        self.missing = False  # Some value may be NaN.
        self.faulty: int | None = None  # From this object of the outermost loop on, no value counts.

    def note_missing(self, *_: object) -> None:
        self.missing = True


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
        self._logic = doubt if three_valued else functions
        self._functions = self._logic.FUNCTIONS
        self._parts = parts
        self._memories = memories
        self._variables: list[str] = []
        self._lists: list[
            Part
        ] = []  # The outermost loop goes over the first, and an inner one over each other.
        self._value = self._call(call)

    def __call__(self, names: Names) -> Any:
        outer, *inner = (len(listed(names)) for listed in self._lists)
        if outer * max([1, *inner]) < _FEWEST:
            raise NotAtOnce
        scope = _Scope(names)
        # Like Python, give infinity for what is too large, and NaN for infinity less infinity.
        with np.errstate(all="ignore", invalid="call", call=scope.note_missing):
            value = self._value(scope)
        if scope.faulty is not None:
            raise FaultyObject(scope.faulty)
        return value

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

    def _number(self, node: ast.expr) -> _ArrayPart:
        """Return a part that gives 0 and 1 for truths, so that numpy can do sums with them."""
        part = self._part(node)
        if isinstance(node, ast.BinOp) or (isinstance(node, ast.Constant) and type(node.value) is not bool):
            return part  # It never gives a truth.

        def number(scope: _Scope) -> Any:
            value = part(scope)
            return value + 0.0 if type(value) is bool or getattr(value, "dtype", None) is _BOOL else value

        return number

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
        function = self._logic.UNARY[type(node.op)]
        if isinstance(node.op, ast.Not):
            operand = self._part(node.operand)
            return lambda scope: _logical(function, np.logical_not, scope, operand(scope))
        exact = np.negative if isinstance(node.op, ast.USub) else np.positive
        operand = self._number(node.operand)
        return lambda scope: _numeric(function, exact, scope, operand(scope))

    def _binop(self, node: ast.BinOp) -> _ArrayPart:
        left = self._number(node.left)
        right = self._number(node.right)
        function = self._logic.operation(type(node.op))
        if not isinstance(node.op, EXACT):
            return lambda scope: _each(function, scope, left(scope), right(scope))
        exact = functions.ARITHMETIC[type(node.op)]
        divides = isinstance(node.op, ast.Div)

        def apply(scope: _Scope) -> Any:
            one, other = left(scope), right(scope)
            if not _are_floats(one, other):
                return _each(function, scope, one, other)
            if divides and not np.all(other):
                _note_fault(scope, _live(scope, np.equal(other, 0)))
            return exact(one, other)

        return apply

    def _compare(self, node: ast.Compare) -> _ArrayPart:
        if is_between_objects(node, self._variables):
            return self._sameness(node)
        first, *others = map(self._number, [node.left, *node.comparators])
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

    def _sameness(self, node: ast.Compare) -> _ArrayPart:
        axes = list(map(self._axis, [node.left, *node.comparators]))
        test = COMPARISONS[type(node.ops[0])]

        def compare(scope: _Scope) -> Any:
            one, other = (scope.loops[axis] for axis in axes)
            if one.of == other.of:
                return test(one.places, other.places)
            return _each(test, scope, one.objects, other.objects)

        return compare

    def _comparison(self, op: ast.cmpop) -> Callable[[_Scope, Any, Any], Any]:
        three_valued = self._three_valued
        function = self._logic.comparison(type(op))
        if isinstance(op, ast.In | ast.NotIn):
            return partial(_among, function)
        exact = COMPARISONS[type(op)]

        def compare(scope: _Scope, one: Any, other: Any) -> Any:
            if not _are_floats(one, other):
                return _each(function, scope, one, other)
            if three_valued and scope.missing and np.any(unknown := (one != one) | (other != other)):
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
        settles = (1,) if name == "any" else (0,) if self._three_valued else (0, 2)

        def joined(scope: _Scope) -> Any:
            result = first(scope)
            for part in others:
                scope.guards.append(partial(np.isin, _codes(scope, result), settles, invert=True))
                result = join(scope, result, part(scope))
                scope.guards.pop()
            return result

        return joined

    def _ifexp(self, node: ast.IfExp) -> _ArrayPart:
        test = self._part(node.test)
        then, otherwise = map(self._number, (node.body, node.orelse))
        three_valued = self._three_valued

        def choose(scope: _Scope) -> Any:
            codes = _codes(scope, test(scope))
            scope.guards.append(lambda: codes == 1)
            one = then(scope)
            scope.guards[-1] = lambda: codes == 0 if three_valued else codes != 1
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
        parts = list(map(self._number, node.args))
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
        function = self._functions[name]
        of_truths = doubt.is_condition(node.elt)
        three_valued = self._three_valued

        def of_lists(values: list[Any], perhaps: list[Any]) -> Any:
            return function(Gathered(values, perhaps, of_truths) if three_valued else values)

        def over_objects(scope: _Scope) -> Any:
            reached: Any = (
                True  # These items may pass every `if`, and those that are `doubtful` may also not.
            )
            doubtful: Any = False
            scope.guards.append(lambda: reached)
            for axis, (items, condition) in enumerate(loops, outer):
                listed = items(scope.names)
                if type(listed) is not Listed:
                    raise NotAtOnce
                if not listed:
                    return _array(of_lists([], [])) if outer else of_lists([], [])
                scope.loops.append(listed.by_axis[axis])
                scope.missing |= listed.has_missing
                if condition:
                    codes = _codes(scope, condition(scope))
                    if codes.dtype is not _BOOL and three_valued:
                        doubtful = doubtful | (codes == 2)
                        codes = codes != 0
                    reached = _both(reached, codes if codes.dtype is _BOOL else codes == 1)
            return _reduce(name, of_lists, scope, _array(element(scope)), reached, doubtful, by_row=outer > 0)

        def reduced(scope: _Scope) -> Any:
            result = over_objects(scope)
            scope.guards.pop()
            del scope.loops[outer:]
            return result

        return reduced

    def _loop(self, loop: ast.comprehension) -> tuple[Part, _ArrayPart | None]:
        assert isinstance(loop.target, ast.Name)
        if not isinstance(loop.iter, ast.Name) or {loop.iter.id, loop.target.id} & {*self._variables}:
            raise NotAtOnce
        items = self._parts[loop.iter]
        self._lists.append(items)
        self._variables.append(loop.target.id)
        if len(loop.ifs) > 1:
            return items, self._joined("all", loop.ifs)
        return items, self._part(loop.ifs[0]) if loop.ifs else None


def is_between_objects(node: ast.Compare, variables: Collection[str]) -> bool:
    """Return whether a comparison asks only if the variables of two loops are the same object."""
    match node:
        case ast.Compare(
            left=ast.Name(id=one), ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Name(id=other)]
        ):
            return one in variables and other in variables
    return False


def _shared(part: Part, scope: _Scope) -> Any:
    """Return a value that is the same for all objects."""
    try:
        value = part(scope.names)
    except InputError:
        _note_fault(scope, _live(scope, True))
        return 0.0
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


def _live(scope: _Scope, among: Any) -> Array:
    """Return which of some items come as far as the part in hand."""
    live = np.atleast_2d(reduce(_both, (guard() for guard in scope.guards), among))
    return live if scope.faulty is None else live & (np.arange(len(live)) < scope.faulty)[:, None]


def _note_fault(scope: _Scope, faulty: Array) -> None:
    if faulty.any():
        scope.faulty = int(faulty.any(axis=1).argmax())


def _each(
    function: Callable[..., Any], scope: _Scope, *values: Any, pack: Callable[[Iterable[Any]], Array] = packed
) -> Array:
    """Apply a function of single values to every item or, if that fails, to those that the guards let through."""
    arrays = list(map(_array, values))
    shape = np.broadcast(*arrays).shape
    result: Array
    try:
        result = pack(map(function, *[_spread(one, shape).ravel().tolist() for one in arrays])).reshape(shape)
    except FAULTS:
        live = _live(scope, np.ones(shape, bool))
        done: list[Any] = []
        with suppress(*FAULTS):
            done.extend(map(function, *[_spread(one, live.shape)[live].tolist() for one in arrays]))
        some, places = pack(done), np.flatnonzero(live)[: len(done)]
        result = np.zeros(live.shape, some.dtype)
        result.flat[places] = some
        live.flat[places] = False  # The first that is left, if any, is the one that failed.
        _note_fault(scope, live)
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
    # The first stored format finds a NaN in a list by its identity, which an array does not keep.
    if not isinstance(among, list) or any(map(functions.is_missing, among)):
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
    return np.where(
        _each(functions.truth, scope, value), 1, 2 * _each(functions.is_missing, scope, value)
    ).astype(np.intp)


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
    name: str,
    of_lists: Callable[[list[Any], list[Any]], Any],
    scope: _Scope,
    values: Array,
    reached: Any,
    doubtful: Any,
    by_row: bool,
) -> Any:
    """Apply one of the `REDUCERS` to the values that were reached: to all of them, or to each row."""
    if values.dtype is _BOOL and name in ("any", "all") and doubtful is False:
        # No list is empty, so it does not matter along which axes the values are repeated.
        if reached is not True:
            values = values & reached if name == "any" else values | ~reached
        join = np.logical_or if name == "any" else np.logical_and
        return join.reduce(values, 1, keepdims=True) if by_row else bool(join.reduce(values, None))
    shape = len(scope.loops[0].objects), scope.loops[-1].objects.shape[1]
    values, reached = _spread(values, shape), _spread(_array(reached), shape)
    sure, perhaps = (reached, None) if doubtful is False else (reached & ~doubtful, reached & doubtful)

    def over(at: Any) -> Any:
        own = values[at]
        return of_lists(
            _deciding(name, own[sure[at]]), [] if perhaps is None else _deciding(name, own[perhaps[at]])
        )

    if not by_row:
        return over(...)
    scope.missing = True
    return packed(map(over, range(len(values))))[:, None]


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

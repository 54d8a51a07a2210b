"""Finds out whether conditions can be true, or false, together."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from cba_core.kinds.possible import Items, Possible, Record, Scalar
from cba_core.task.ranges import OPPOSITE, satisfying

# What the conditions so far have left of each value, by the text of its tree. None means that they contradict.
Facts = Mapping[str, Scalar]
_ZERO = Scalar.one_of(0)


class Logic:
    """Reasons from `possible`, which says what each node of an expression can be on its own."""

    def __init__(self, possible: Mapping[ast.expr, Possible]) -> None:
        self._possible = possible

    def can_be(self, wanted: bool, node: ast.expr, given: Sequence[ast.expr] = ()) -> bool:
        """Return False only if a condition cannot have some truth while the `given` ones hold."""
        facts = self._assume_each(given, True, {})
        return facts is not None and self._assume(node, wanted, facts) is not None

    def _assume_each(self, nodes: Sequence[ast.expr], wanted: bool, facts: Facts) -> Facts | None:
        for node in nodes:
            if (narrowed := self._assume(node, wanted, facts)) is None:
                return None
            facts = narrowed
        return facts

    def _assume(self, node: ast.expr, wanted: bool, facts: Facts) -> Facts | None:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self._assume(node.operand, not wanted, facts)
        if isinstance(node, ast.BoolOp):
            if isinstance(node.op, ast.And) == wanted:
                return self._assume_each(node.values, wanted, facts)
            return _one_of([self._assume(part, wanted, facts) for part in node.values], facts)
        if isinstance(node, ast.Compare):
            return self._assume_chain(node, wanted, facts)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "seen":
            return self._assume_seen(node.args[0], wanted, facts) if self._can(node, wanted) else None
        value = self._value(node, facts)
        if not isinstance(value, Scalar) or (value.missing and not wanted):
            return facts
        pair = satisfying(ast.NotEq if wanted else ast.Eq, value, _ZERO)
        return pair and {**facts, ast.dump(node): pair[0]}

    def _can(self, node: ast.expr, wanted: bool) -> bool:
        value = self._possible[node]
        return not isinstance(value, Scalar) or value.allows(wanted)

    def _assume_seen(self, node: ast.expr, wanted: bool, facts: Facts) -> Facts | None:
        value = self._value(node, facts)
        if not isinstance(value, Scalar):
            return facts
        if wanted:
            return None if value.is_empty else {**facts, ast.dump(node): replace(value, missing=False)}
        if ast.dump(node) in facts and not value.missing:
            return None
        return {**facts, ast.dump(node): replace(Scalar.one_of(), missing=True)}

    def _assume_chain(self, node: ast.Compare, wanted: bool, facts: Facts) -> Facts | None:
        links = list(zip(map(type, node.ops), pairwise([node.left, *node.comparators]), strict=True))
        if not wanted:
            return _one_of([self._assume_link(op, *sides, False, facts) for op, sides in links], facts)
        for op, sides in links:
            if (narrowed := self._assume_link(op, *sides, True, facts)) is None:
                return None
            facts = narrowed
        return facts

    def _assume_link(
        self, op: type, left: ast.expr, right: ast.expr, wanted: bool, facts: Facts
    ) -> Facts | None:
        one = self._value(left, facts)
        other = self._value(right, facts)
        if isinstance(one, Record) and isinstance(left, ast.Name) and ast.dump(left) == ast.dump(right):
            return facts if wanted == (op is ast.Eq) else None
        if not isinstance(one, Scalar):
            return facts
        missing = one.missing or (isinstance(other, Scalar) and other.missing)
        # A missing value passes `!=` and `not in`, and fails every other comparison.
        if missing and wanted == (op in (ast.NotEq, ast.NotIn)):
            return facts
        op = op if wanted else OPPOSITE[op]
        if op in (ast.In, ast.NotIn):
            rest = _listed(one, other, op is ast.In)
            return None if rest.is_empty else {**facts, ast.dump(left): rest}
        if not isinstance(other, Scalar):
            return facts
        if ast.dump(left) == ast.dump(right) and op in (ast.Lt, ast.Gt, ast.NotEq):
            return None
        pair = satisfying(op, one, other)
        return pair and {**facts, ast.dump(left): pair[0], ast.dump(right): pair[1]}

    def _value(self, node: ast.expr, facts: Facts) -> Possible:
        return facts.get(ast.dump(node), self._possible[node]) if facts else self._possible[node]


def _one_of(outcomes: Sequence[Facts | None], before: Facts) -> Facts | None:
    """Return what is known if at least one of several conditions came out as wanted."""
    open_ = [facts for facts in outcomes if facts is not None]
    if not open_:
        return None
    return open_[0] if len(open_) == 1 else before


def _listed(value: Scalar, among: Possible, inside: bool) -> Scalar:
    """Return what is left of a value if it is inside a list, or outside it."""
    if not isinstance(among, Items):
        return value
    if inside:
        if not among.most:
            return Scalar.one_of()
        pair = satisfying(ast.Eq, value, among.item) if isinstance(among.item, Scalar) else (value, value)
        return pair[0] if pair else Scalar.one_of()
    for part in among.parts:
        if isinstance(part, Scalar) and part.only is not None and not part.missing:
            value = value.without(part.only)
    return value

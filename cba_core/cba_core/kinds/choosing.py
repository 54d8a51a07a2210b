"""Finds the kind that a declaration describes, for features, attributes and parameters alike."""

from cba_core import plugins
from cba_core.errors import InputError
from cba_core.kinds.angle import Angle, looks_like_joint, whole_turn
from cba_core.kinds.category import Category
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.kind import Kind
from cba_core.kinds.number import Number
from cba_core.kinds.objects import Objects
from cba_core.kinds.point import Point
from cba_core.kinds.view import View


def kind_of(declared: Declaration) -> Kind:
    """Return the kind of a declaration's values. Raise InputError if it contradicts itself."""
    if (
        sum(
            (bool(declared.type), bool(declared.image), declared.each is not None, declared.point is not None)
        )
        > 1
    ):
        raise InputError("expected only one of 'type', 'image', 'each' and 'point'")
    if declared.orientation is not None and declared.point is None:
        raise InputError("only a point has an orientation; add 'point: 2' or 'point: 3'")
    kind = _class_of(declared)(declared)
    if declared.wraps and not kind.period:
        raise InputError("only a number with no categories can wrap")
    if declared.tolerance is not None and not (kind.continuous or declared.point):
        raise InputError("only a measured number or a point has a tolerance")
    return kind


def _class_of(declared: Declaration) -> type[Kind]:
    if declared.type:
        own: type[Kind] = plugins.load("kind", declared.type)
        return own
    if declared.image:
        return View
    if declared.each is not None:
        return Objects
    if declared.point is not None:
        return Point
    if declared.categories is not None:
        return Category
    if declared.wraps is None:
        wraps = whole_turn(declared) and not (declared.is_count or looks_like_joint(declared))
        return Angle if wraps else Number
    return Angle if declared.wraps else Number

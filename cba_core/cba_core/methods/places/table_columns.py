"""Lays out what a selection may go by: an object's attributes, its distances, and how it compares with the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from cba_core.kinds import units
from cba_core.kinds.objects import IDENTITIES, Objects
from cba_core.methods.objects.lists import Listing, find_lists
from cba_core.methods.places.anchors import Anchor
from cba_core.methods.places.selector import Comparison, Table
from cba_core.methods.schema import Schema
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter

_MOST_POINTS, _MOST_COMPARISONS, _MOST_CATEGORIES = 4, 8, 16
_DERIVED, _BY_NAME = 0.3, 0.1  # how likely a teacher is to go by such a column, against an attribute
_YES_OR_NO = (0, 1)


class Role(Enum):
    VALUE = auto()
    DISTANCE = auto()  # from the robot or from another thing
    FLAG = auto()  # it is 1 for the objects that its label describes
    CONSTANT = auto()  # to order by it is to take any object


class Column(NamedTuple):
    """Describes a column of a `Table`. Its weight says how likely a teacher is to go by it."""

    feature: Feature
    role: Role = Role.VALUE
    weight: float = 1.0


def table_of(schema: Schema, column: int, earlier: Sequence[Parameter]) -> tuple[Table, list[Column]]:
    """Return the table for a list, and its columns. The `earlier` parameters name objects before this one."""
    kind = schema.columns[column].kind
    assert isinstance(kind, Objects)
    lists, listings = find_lists(schema)
    sources = [at for at, source in enumerate(lists.sources) if source.place == column]
    # A placed list may be seen from the robot too. An unplaced one has the same rows in each of its sources.
    sources = sources if kind.placing else sources[:1]
    unit = (kind.attributes[kind.axes[0]].unit if kind.axes else "") or "m"
    own = Anchor.of(column, schema.columns[column], unit)
    points = _points(schema, earlier, unit) if own else ()
    flags = _flags(kind)
    comparisons = list(_comparisons(schema, kind, earlier))[:_MOST_COMPARISONS]

    columns: list[Column] = []
    for source in sources:
        has_the_distance = source == sources[0] and not points
        columns += _listed(
            listings[source], has_the_distance, None if source == sources[-1] else kind.placing
        )
    for at, code in flags:
        attribute = kind.attributes[at]
        columns.append(_flag(f"{attribute.title} {attribute.describe(code)}"))
    columns += [
        Column(Feature("distance", unit=unit, label=f"the {one.title}"), Role.DISTANCE) for one in points
    ]
    columns += [described for _, described in comparisons]
    columns.append(Column(Feature("any"), Role.CONSTANT))
    compared = tuple(one for one, _ in comparisons)
    return Table(column, lists, tuple(sources), flags, own, points, compared), columns


def _listed(listing: Listing, has_the_distance: bool, only: Sequence[int] | None) -> Iterator[Column]:
    """Yield the columns of one source. Of its attributes `only` some may be new, if another source has them too."""
    for at, feature in enumerate(listing.attributes):
        if at == listing.own and listing.placed and has_the_distance:
            yield Column(replace(feature, label="the robot"), Role.DISTANCE)
        elif at >= listing.own:
            yield Column(feature, weight=_DERIVED)
        elif (only is not None and at not in only) or _has_unordered_categories(feature):
            yield Column(feature, weight=0)
        else:
            yield Column(feature, weight=_BY_NAME if feature.name in IDENTITIES else 1)


def _has_unordered_categories(feature: Feature) -> bool:
    return len(feature.codes) > 2 and any(isinstance(word, str) for word in feature.codes)


def _flag(label: str) -> Column:
    return Column(Feature("flag", categories=_YES_OR_NO, label=label), Role.FLAG)


def _flags(kind: Objects) -> tuple[tuple[int, float], ...]:
    """Return an attribute and a code for each category that one threshold could not pick out."""
    return tuple(
        (at, code)
        for at, attribute in enumerate(kind.attributes)
        if 2 < len(attribute.codes) <= _MOST_CATEGORIES
        for code in attribute.codes.values()
    )


def _points(schema: Schema, earlier: Sequence[Parameter], unit: str) -> tuple[Anchor, ...]:
    """Return the things from which an object's distance may matter."""
    anchors = Anchor.all_of(schema.columns, unit)
    points = [one for one in anchors if not one.listed]
    return (*Anchor.named_by(earlier, anchors), *points)[:_MOST_POINTS]


def _comparisons(
    schema: Schema, kind: Objects, earlier: Sequence[Parameter]
) -> Iterator[tuple[Comparison, Column]]:
    """Yield a comparison for each attribute and each other number that is of the same sort."""
    others = [(at, "", one, one.title) for at, one in enumerate(schema.columns) if one.kind.numeric]
    for parameter in earlier:
        attributes = schema.columns[schema.names.index(parameter.of or "")].each or ()
        others += [(at, parameter.name, one, f"the {parameter.name}") for at, one in enumerate(attributes)]
    for place, attribute in enumerate(kind.attributes):
        for at, owner, other, title in others:
            if codes := _shared_codes(attribute, other):
                yield Comparison(place, at, owner, codes), _flag(f"the same {attribute.title} as {title}")
            elif _are_alike(attribute, other) and not (attribute.codes or other.codes or place in kind.axes):
                difference = Feature(
                    "difference", unit=attribute.unit, label=f"{attribute.title} minus {title}"
                )
                yield Comparison(place, at, owner), Column(difference)


def _are_alike(attribute: Feature, other: Feature) -> bool:
    same_unit = bool(attribute.unit) and units.factor(attribute.unit, other.unit) == 1
    return same_unit or attribute.name in other.name.split("_")


def _shared_codes(attribute: Feature, other: Feature) -> tuple[tuple[float, float], ...]:
    """Return the two codes of each category that both have. Any two flags share 0 and 1, which says nothing."""
    shared = [word for word in attribute.codes if word in other.codes]
    if len(shared) < 2 or (set(shared) == set(_YES_OR_NO) and not _are_alike(attribute, other)):
        return ()
    return tuple((other.codes[word], attribute.codes[word]) for word in shared)

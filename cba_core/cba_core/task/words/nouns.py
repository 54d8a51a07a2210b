"""What the names of a task, and the parts of an expression, are called in a sentence."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from cba_core.kinds.declaration import Declaration
from cba_core.kinds.member import Member
from cba_core.kinds.objects import DISTANCES, Objects, origin_of, placing
from cba_core.kinds.point import AXES, YAW, Point
from cba_core.task.feature import Feature
from cba_core.task.groups import Group
from cba_core.task.parameter import Parameter

NUMBER = Feature("number")  # of which nothing is declared
_ENDINGS = (("people", "person"), ("ies", "y"), ("(x|ch|sh|ss)es", r"\1"), ("(?<=[^s])s", ""))


class Gap(Enum):
    """A way in which two things can be apart."""

    STRAIGHT = auto()
    FROM_ABOVE = auto()
    IN_HEIGHT = auto()


@dataclass(frozen=True, eq=False)
class Things:
    """A list of objects.

    Args:
        noun, plural: What one and several of them are called.
        position: The attributes that say how far off one is.
        origin: The features that say where the robot is, if the position is not measured from the robot.
        owner: An attribute that is true for at most one of them.
        ordered: Whether the nearest comes first.
    """

    noun: str
    plural: str
    attributes: Mapping[str, Feature]
    position: Sequence[str] = ()
    origin: Sequence[str] = ()
    owner: str = ""
    ordered: bool = False

    @property
    def may_be_hidden(self) -> bool:
        """Whether an object stays in the list while it is not seen."""
        return any(self.attributes[name].unseen is not None for name in self.position)

    def one(self, words: str, sort: str = "") -> "Thing":
        return Thing(words, self.attributes, self, sort=sort)


@dataclass(frozen=True)
class Thing:
    """One object or point. If it is picked from a list, there may be no object of its `sort`."""

    words: str
    attributes: Mapping[str, Feature] = field(compare=False)
    among: Things | None = field(default=None, compare=False)
    sort: str = ""
    tolerance: float = 0.0


@dataclass(frozen=True)
class Noun:
    """One number or word.

    Args:
        words: What it is called, without its owner.
        feature: How its values are shown.
        owner: The thing that has it.
        gap, other: How it measures from the owner to another thing, if it does.
        is_distance: Whether it says how far the owner is from the robot.
        size_of: What it is the absolute value of.
        is_compound: Whether its words need brackets inside a sum or a product.
        if_true, if_false: What to say where it stands as a condition. A part of it, such as `info.x`, follows them.
    """

    words: str
    feature: Feature = NUMBER
    owner: Thing | None = None
    gap: Gap | None = None
    other: Thing | None = None
    is_distance: bool = False
    size_of: "Noun | None" = None
    is_compound: bool = False
    if_true: str = ""
    if_false: str = ""

    @property
    def in_full(self) -> str:
        if not self.owner:
            return self.words
        if self.other and self.gap is Gap.IN_HEIGHT:
            return f"the height of {self.owner.words} above {self.other.words}"
        if self.other:
            across = " seen from above" if self.gap is Gap.FROM_ABOVE else ""
            return f"the distance{across} from {self.owner.words} to {self.other.words}"
        return f"the {self.words} of {self.owner.words}"


Meaning = Noun | Thing | Things
Vocabulary = Mapping[str, Meaning]


def vocabulary(features: Sequence[Feature], groups: Iterable[Group]) -> dict[str, Meaning]:
    """Return what each name of a task stands for."""
    return {one.name: _meaning(one, features) for one in features} | {one.name: _group(one) for one in groups}


def values_of(action: str, parameters: Iterable[Parameter]) -> dict[str, Meaning]:
    """Return what the values of an action stand for, in a rule that speaks of them."""
    meanings: dict[str, Meaning] = {}
    for one in parameters:
        title = one.label or one.name
        if isinstance(one.kind, Member):
            meanings[one.name] = _things(one.kind.objects, ()).one(f"the {title} to {action}")
        elif isinstance(one.kind, Point):
            meanings[one.name] = point(f"the {one.label or 'place'} to {action}", one.kind)
        else:
            meanings[one.name] = Noun(f"the {title} to {action} with", _as_feature(one.kind.feature))
    return meanings | {f"{action}.{name}": meaning for name, meaning in meanings.items()}


def point(words: str, kind: Point) -> Thing:
    parts = {axis: Feature(axis, unit=kind.unit) for axis in AXES[: kind.size]}
    turned = {YAW: Feature(YAW, unit="rad")} if kind.orientation else {}
    return Thing(words, parts | turned, tolerance=kind.within)


def attribute(thing: Thing, name: str) -> Noun:
    """Return one attribute of a thing. A group's label, such as "Distance to it", loses its last words."""
    feature = thing.attributes[name]
    label = re.sub(r" (to|of) it$", "", feature.label)
    words = re.sub(r"^[A-Z](?![A-Z0-9])", lambda first: first[0].lower(), label) or name
    among = thing.among
    is_position = among and list(among.position) == [name] and not among.origin
    is_distance = bool(is_position) and (name.casefold() in DISTANCES or feature.low == 0)
    return Noun(words, feature, thing, is_distance=is_distance)


def singular(plural: str) -> str:
    """Return what one object of a list is called."""
    for ending, one in _ENDINGS:
        if (found := re.sub(f"{ending}$", one, plural)) != plural:
            return found
    return plural


def title_of(feature: Declaration) -> str:
    """Return what a sentence calls a feature."""
    return f"“{feature.label}”" if feature.label else feature.name


def _meaning(feature: Feature, features: Sequence[Feature]) -> Meaning:
    if isinstance(feature.kind, Objects):
        return _things(feature.kind, features)
    if isinstance(feature.kind, Point):
        return point(f"the {feature.title}", feature.kind)
    return Noun(title_of(feature), feature)


def _things(kind: Objects, features: Sequence[Feature]) -> Things:
    plural = kind.feature.title.lower()
    origin = [features[at].name for at in origin_of(kind, features)]
    return Things(
        singular(plural),
        plural,
        {one.name: _as_feature(one) for one in kind.attributes},
        [kind.names[at] for at in kind.placing],
        origin,
        ordered=bool(kind.placing) and not origin,
    )


def _group(group: Group) -> Things:
    attributes = {one.name: one for one in group.attributes}
    position = [group.attributes[at].name for at in placing(group.attributes)]
    owner = group.owner
    if owner:
        attributes[owner.name] = Feature(owner.name, label=owner.label)
    plural = group.name.replace("_", " ")
    return Things(singular(plural), plural, attributes, position, owner=owner.name if owner else "")


def _as_feature(declared: Declaration) -> Feature:
    return declared if isinstance(declared, Feature) else replace(NUMBER, **vars(declared))

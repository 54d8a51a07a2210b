"""A task is data: what a robot senses, what it shares, and what it can do."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.values import UNRECORDED, Picture, Unrecorded

State = tuple[float, ...]
Value = float | str

SOURCES = ("private", "shared", "computed")
MEMORIES = ("last_action", "last_outcome", "change", "since")
OPERATIONS = ("count", "any", "full", "min", "max", *MEMORIES)
NOTHING_YET = "none"
OUTCOMES = (NOTHING_YET, "done", "blocked", "failed", "cancelled")
# Front ends keep the other letters for their own commands.
ACTION_KEYS = "1234567890wasdefgijklmobvyz"


@dataclass(frozen=True)
class Computed:
    """A value worked out from one shared feature of the live teammates, or from the robot's own past.

    `count`, `any` and `full` look at teammates whose value is `equals` (by default, not zero); `full` is 1
    when the count has reached the feature's capacity. `min` and `max` give `default` with no teammate.
    `change` is since the last action began. `since` is the seconds since the robot's own value was `equals`,
    or `above` and `below` those bounds (by default, seen, or else not zero).
    """

    op: str
    of: str = ""
    equals: Value | None = None
    default: float = 0.0
    above: float | None = None
    below: float | None = None


@dataclass(frozen=True)
class Feature:
    """One number in a state. Categories that are words are stored as their index."""

    name: str
    low: float | None = None
    high: float | None = None
    categories: Sequence[Value] | None = None
    unit: str = ""
    source: str = "private"
    unseen: float | None = None  # the value that stands for "not seen"
    compute: Computed | None = None
    capacity: int | None = None  # the count at which there is no room for this robot
    label: str = ""  # what a teacher is shown in place of the name
    image: bool = False  # its value is a Picture
    encoder: str = ""  # of its pictures: a model on the hub, or a folder; empty for the default

    def __post_init__(self) -> None:
        _check_name("feature", self.name)
        if self.categories is not None:
            object.__setattr__(self, "categories", tuple(self.categories))
        if self.compute is not None:
            object.__setattr__(self, "source", "computed")
        if problem := self._problem():
            raise InputError(f"feature {self.name!r}: {problem}")

    def _problem(self) -> str:
        if self.source not in SOURCES:
            return unknown("source", self.source, SOURCES)
        if any(x is not None and not math.isfinite(x) for x in (self.low, self.high, self.unseen)):
            return "low, high and unseen must be finite"
        if self.low is not None and self.high is not None and self.low > self.high:
            return f"low ({self.low}) is above high ({self.high})"
        if self.categories is not None and not 0 < len(set(self.categories)) == len(self.categories):
            return "categories must be a list of different values"
        if self.encoder and not self.image:
            return "only a picture has an encoder; add 'image: true'"
        numeric = (self.low, self.high, self.categories, self.unseen, self.capacity)
        if self.image and (self.source != "private" or any(x is not None for x in numeric)):
            return "a picture is private, and has no range, categories, 'unseen' or capacity"
        if self.compute is None:
            return "a computed feature needs 'compute'" if self.source == "computed" else ""
        if self.compute.op not in OPERATIONS:
            return unknown("op", self.compute.op, OPERATIONS)
        op = self.compute.op
        if bool(self.compute.of) == op.startswith("last_"):
            return f"op {op!r} {'takes no' if self.compute.of else 'needs'} 'of'"
        if op != "since" and (self.compute.above, self.compute.below) != (None, None):
            return "'above' and 'below' are for op 'since'"
        if op == "since" and self.high is None:
            return "op 'since' needs a 'high', which is its value after longer, or never"
        return "op 'full' needs a capacity" if op == "full" and self.capacity is None else ""

    @property
    def remembers(self) -> bool:
        return self.compute is not None and self.compute.op in MEMORIES

    @property
    def stand_in(self) -> Unrecorded:
        """For a state from before the task had this feature."""
        likely = (*self.codes.values(), self.unseen, self.low, self.high, 0.0)
        return Unrecorded(next(x for x in likely if x is not None))

    @property
    def range(self) -> tuple[float | None, float | None]:
        return self.low, self.high

    @property
    def range_text(self) -> str:
        low, high = ("unbounded" if bound is None else f"{bound:.15g}" for bound in self.range)
        return f"{low} to {high} {self.unit}".strip()

    @property
    def is_count(self) -> bool:
        return self.compute is not None and self.compute.op == "count"

    @cached_property
    def codes(self) -> dict[Value, float]:
        """The number that stands for each category; empty for a continuous feature."""
        categories = self.categories or ()
        worded = any(isinstance(category, str) for category in categories)
        return {category: float(index if worded else category) for index, category in enumerate(categories)}

    def encode(self, value: Any) -> float:
        """The number for a value in a state, where a float is that number already."""
        if self.image or not isinstance(value, float) or type(value) is Unrecorded:
            return self.read(value)
        valid = value in self.codes.values() if self.codes else abs(value) <= limits.MAGNITUDE
        return float(value) if valid else self.read(value)

    def read(self, value: Any) -> float:
        """The number for a value as a person gives it: a category by its name, never by its place."""
        if isinstance(value, str) and value in self.codes:
            return self.codes[value]
        if isinstance(value, Unrecorded) or (isinstance(value, str) and value == UNRECORDED):
            return self.stand_in
        if self.image:
            with about(self.name):
                return value if isinstance(value, Picture) else Picture.of(value)
        number = _number(value)
        if self.codes:
            for category, code in self.codes.items():
                if _number(category) == number:
                    return code
            raise InputError(f"{self.name}: {unknown('category', value, map(str, self.codes))}")
        if not abs(number) <= limits.MAGNITUDE:
            raise InputError(f"{self.name}: expected a finite number, got {value!r}")
        return number

    def decode(self, number: float) -> Value:
        if isinstance(number, Unrecorded):
            return UNRECORDED
        return next((category for category, code in self.codes.items() if code == number), number)

    def write(self, number: float) -> Value:
        """The value for a file, which `read` takes back."""
        return number.uri if isinstance(number, Picture) else self.decode(number)

    def describe(self, number: float) -> str:
        """The value as a person reads it."""
        if self.image or isinstance(number, Unrecorded):
            return UNRECORDED if isinstance(number, Unrecorded) else "a picture"
        if number == self.unseen:
            return "not seen"
        value = self.decode(number)
        if isinstance(value, str):
            return value
        if self.unit == "rad":
            return f"{round(math.degrees(value))}°"
        text = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
        if self.capacity is not None and self.is_count:
            return f"{text} of {self.capacity}"
        return f"{text} {self.unit}".strip()


@dataclass(frozen=True)
class Symmetry:
    """A change of state under which the teacher's answer changes in a known way.

    `features` and `actions` list the pairs that trade places, `negate` the features that change sign, and
    `values` the pairs of values that trade places within a feature.
    """

    features: Sequence[Sequence[str]] = ()
    negate: Sequence[str] = ()
    values: Mapping[str, Sequence[Sequence[Value]]] = field(default_factory=dict)
    actions: Sequence[Sequence[str]] = ()

    def __post_init__(self) -> None:
        # Equal however it was written, in Python or in a file.
        for key in ("features", "actions"):
            object.__setattr__(self, key, tuple(map(tuple, getattr(self, key))))
        object.__setattr__(self, "negate", tuple(self.negate))
        object.__setattr__(self, "values", {name: tuple(map(tuple, p)) for name, p in self.values.items()})


@dataclass(frozen=True)
class Task:
    features: Sequence[Feature]
    actions: Sequence[str]
    name: str = "task"
    keys: Mapping[str, str] = field(default_factory=dict)  # action to key; the rest get free keys
    symmetries: Sequence[Symmetry] = ()
    coast: str | None = None  # what real-time teleoperation sends while no key is pressed
    goal: str = ""  # what the teacher is to teach, in a sentence or two
    labels: Mapping[str, str] = field(default_factory=dict)  # what each action does

    def __post_init__(self) -> None:
        if any(isinstance(listed, str | set | frozenset) for listed in (self.features, self.actions)):
            raise InputError("expected the features and the actions as lists")
        object.__setattr__(self, "features", tuple(self.features))
        object.__setattr__(self, "actions", tuple(self.actions))
        object.__setattr__(self, "symmetries", tuple(self.symmetries))
        _check_name("task", self.name)
        _check_names("feature", self.names, limits.FEATURES)
        _check_names("action", self.actions, limits.ACTIONS)
        object.__setattr__(self, "features", tuple(map(self._with_memory, self.features)))
        object.__setattr__(self, "keys", self._complete_keys())
        for action in self.labels:
            self.check_action(action)
        if self.coast is not None:
            self.check_action(self.coast)
        for symmetry in self.symmetries:
            self._check_symmetry(symmetry)

    def _with_memory(self, feature: Feature) -> Feature:
        """The categories of what is remembered follow from the task."""
        rule = feature.compute
        if rule is None or not feature.remembers:
            return feature
        if not rule.of:
            actions = tuple(dict.fromkeys((NOTHING_YET, *sorted(self.actions))))
            return replace(feature, categories=actions if rule.op == "last_action" else OUTCOMES)
        with about(f"feature {feature.name!r}: compute"):
            of = self.features[self.index(rule.of)]
            if of.compute or of.image:
                raise InputError(f"of: expected a number that the body reports, got {of.name!r}")
            if rule.equals is not None:
                of.read(rule.equals)
        return feature

    def _complete_keys(self) -> dict[str, str]:
        for action, key in self.keys.items():
            self.check_action(action)
            if len(key) != 1 or key not in ACTION_KEYS + " ":
                raise InputError(f"key {key!r} of {action!r}: expected a space or one of {ACTION_KEYS}")
        if len(set(self.keys.values())) < len(self.keys):
            raise InputError("two actions have the same key")
        free = (key for key in ACTION_KEYS if key not in self.keys.values())
        return {action: self.keys.get(action) or next(free) for action in self.actions}

    def _check_symmetry(self, symmetry: Symmetry) -> None:
        for name in (*(name for pair in symmetry.features for name in pair), *symmetry.negate):
            self.index(name)
        if self.pictures:
            raise InputError("a task with a picture cannot declare symmetries")
        for feature in self.features:
            last = feature.compute and feature.compute.op == "last_action"
            if last and set(map(frozenset, symmetry.values.get(feature.name, ()))) != set(
                map(frozenset, symmetry.actions)
            ):
                raise InputError(f"a symmetry must list its actions under values.{feature.name} too")
        for name, pairs in symmetry.values.items():
            for value in (value for pair in pairs for value in pair):
                self.features[self.index(name)].encode(value)
        for action in (action for pair in symmetry.actions for action in pair):
            self.check_action(action)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def sensed(self) -> tuple[Feature, ...]:
        """The features that the body reports."""
        return tuple(feature for feature in self.features if feature.compute is None)

    @cached_property
    def pictures(self) -> tuple[int, ...]:
        """Their places in a state."""
        return tuple(index for index, feature in enumerate(self.features) if feature.image)

    @cached_property
    def shared(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features if feature.source == "shared")

    def restricted(self, names: Collection[str], actions: Collection[str]) -> Task:
        """As it would have been with only these of its features and actions."""
        features = [feature for feature in self.features if feature.name in names]
        gone = set(self.actions) - set(actions)
        symmetries = [
            Symmetry(
                [pair for pair in s.features if set(pair) <= set(names)],
                [name for name in s.negate if name in names],
                {n: [p for p in pairs if gone.isdisjoint(p)] for n, pairs in s.values.items() if n in names},
                [pair for pair in s.actions if gone.isdisjoint(pair)],
            )
            for s in self.symmetries
        ]
        kept = [action for action in self.actions if action not in gone]
        return Task(features, kept, self.name, symmetries=[s for s in symmetries if s != Symmetry()])

    def index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(unknown("feature", name, self.names))
        return self.names.index(name)

    def check_action(self, action: object) -> str:
        if not isinstance(action, str) or action not in self.actions:
            raise InputError(unknown("action", action, self.actions))
        return str(action)

    def check_state(self, state: Any) -> State:
        """Values that have names (a dict, a pandas row, a named tuple) are taken by name, others in order."""
        if type(state) not in (tuple, list):
            record = getattr(getattr(state, "dtype", None), "names", None)
            listed = isinstance(state, Iterable) and getattr(state, "ndim", 1) == 1
            if isinstance(state, str | bytes | set | frozenset) or not (listed or record):
                raise InputError(f"expected a state as a list or a dict of values, got {state!r}")
            keys = state.keys() if hasattr(state, "keys") else record or getattr(state, "_fields", ())
            labels, values = (
                list(map(str, keys)),
                list(state.values() if isinstance(state, Mapping) else state),
            )
            if isinstance(state, Mapping) or self._are_names(labels, state):
                return tuple(f.read(values[_place(f.name, labels)]) for f in self.features)
            state = values
        if len(state) != len(self.features):
            raise InputError(
                f"expected a state of {len(self.features)} values ({', '.join(self.names)}), got {len(state)}"
            )
        return tuple([feature.encode(value) for feature, value in zip(self.features, state, strict=True)])

    def check_states(self, rows: Any) -> list[State]:
        """The states in a list, an array or a DataFrame."""
        if hasattr(rows, "iterrows"):
            rows = (row for _, row in rows.astype(object).iterrows())
        if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
            raise InputError(f"expected a list of states, got {rows!r}")
        return [self.check_state(row) for row in rows]

    def _are_names(self, labels: Sequence[str], state: Any) -> bool:
        """pandas numbers the values that were given no names, and a tuple's fields may be its own affair."""
        if not set(labels).isdisjoint(self.names):
            return True
        return not isinstance(state, tuple) and list(labels) != [str(place) for place in range(len(labels))]

    def pick(self, reading: Mapping[str, Any]) -> list[tuple[Feature, Any]]:
        """Each sensed feature with its value, from a body's named readings."""
        try:
            return [(feature, reading[feature.name]) for feature in self.sensed]
        except KeyError as missing:
            got = ", ".join(map(str, dict(reading)))
            raise InputError(f"expected the feature {missing}, got {got}") from None

    def check_reading(self, reading: Mapping[str, Any]) -> State:
        return tuple([feature.encode(value) for feature, value in self.pick(reading)])

    def named(self, state: State) -> dict[str, Value]:
        """A state by name, with its categories as they were declared."""
        return {f.name: f.decode(number) for f, number in zip(self.features, state, strict=True)}

    def assemble(self, own: Mapping[str, float], teammates: Sequence[Mapping[str, float]] = ()) -> State:
        """Build a state from the body's readings and what the live teammates have shared, with no past."""
        return tuple(
            self._compute(feature, feature.compute, teammates) if feature.compute else own[feature.name]
            for feature in self.features
        )

    def _compute(self, feature: Feature, rule: Computed, teammates: Sequence[Mapping[str, float]]) -> float:
        if rule.op in MEMORIES:
            return float(feature.high or 0) if rule.op == "since" else 0.0
        values = [shared[rule.of] for shared in teammates if rule.of in shared]
        if rule.op in ("min", "max"):
            return float((min if rule.op == "min" else max)(values, default=rule.default))
        wanted = rule.equals
        if isinstance(wanted, str):
            wanted = self.features[self.index(rule.of)].encode(wanted)
        count = len(values) - values.count(0) if wanted is None else values.count(wanted)
        if rule.op == "count":
            return float(count)
        return float(count >= (1 if rule.op == "any" else feature.capacity or 0))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, which `from_dict` and a session file's `task:` take back."""
        data: dict[str, Any] = json.loads(json.dumps(asdict(self), default=lambda number: number.item()))
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Task:
        features = [
            Feature(**{**item, "compute": Computed(**item["compute"]) if item.get("compute") else None})
            for item in data["features"]
        ]
        symmetries = [Symmetry(**item) for item in data.get("symmetries", ())]
        return cls(**{**data, "features": features, "symmetries": symmetries})


def _number(value: Any) -> float:
    try:
        return math.nan if getattr(value, "ndim", 0) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _place(name: str, labels: list[str]) -> int:
    if labels.count(name) != 1:
        raise InputError(f"expected one value named {name!r}, got {', '.join(labels) or 'none'}")
    return labels.index(name)


def _check_name(kind: str, name: object) -> None:
    if not isinstance(name, str) or not name or name != name.strip() or not name.isprintable():
        raise InputError(f"{kind} name {name!r}: expected printable text with no space at either end")
    if len(name) > limits.NAME_LENGTH:
        raise InputError(f"{kind} name {name[:20]!r}...: longer than {limits.NAME_LENGTH} characters")


def _check_names(kind: str, names: Sequence[str], limit: int) -> None:
    if not 1 <= len(names) <= limit:
        raise InputError(f"a task needs 1 to {limit} {kind}s, got {len(names)}")
    for name in names:
        _check_name(kind, name)
    # CSV files are matched without regard to case, so names must differ by more than that.
    name, count = Counter(name.casefold() for name in names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{kind} {name!r} is listed twice")

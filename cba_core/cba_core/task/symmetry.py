"""Situations that a task declares to be alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from cba_core.errors import InputError, unknown
from cba_core.kinds.values import Word
from cba_core.task.feature import Feature
from cba_core.task.syntax import written


@dataclass(frozen=True)
class Symmetry:
    """A change of state under which the teacher's answer changes in a known way.

    Args:
        features: The pairs of features that trade places.
        negate: What changes sign: a feature, an attribute such as `cars.y`, or a parameter such as `drive.steer`.
        values: By feature, the pairs of its values that trade places.
        actions: The pairs of actions that trade places.
        things: What the swapped features are of, in the plural, such as `beacons`. Rules get a list of that name.
    """

    features: Sequence[Sequence[str]] = ()
    negate: Sequence[str] = ()
    values: Mapping[str, Sequence[Sequence[Word]]] = field(default_factory=dict)
    actions: Sequence[Sequence[str]] = ()
    things: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        # Equal however it was written, in Python or in a file.
        for key in ("features", "actions"):
            object.__setattr__(self, key, tuple(map(tuple, getattr(self, key))))
        object.__setattr__(self, "negate", tuple(self.negate))
        object.__setattr__(self, "values", {name: tuple(map(tuple, p)) for name, p in self.values.items()})

    @property
    def only_swaps(self) -> bool:
        """Whether it does nothing but swap the features of two like things, and a value that names one of them."""
        return bool(self.features) and not (self.negate or self.actions) and len(self.values) <= 1

    def check(
        self, features: Mapping[str, Feature], actions: Sequence[str], parameters: Sequence[str]
    ) -> None:
        if self.things and not self.only_swaps:
            raise InputError(
                f"things: only a symmetry that does nothing but swap features can name {self.things!r}"
            )
        if self.things and (written(self.things) != self.things or self.things in features):
            raise InputError(f"things: expected one word that is no feature's name, got {self.things!r}")
        plain = [name for name, feature in features.items() if feature.each is None]
        attributes = [f"{name}.{one.name}" for name, f in features.items() for one in f.each or ()]
        attributes += parameters
        for name in (*(name for pair in self.features for name in pair), *self.negate, *self.values):
            if name not in plain and not (name in attributes and name in self.negate):
                raise InputError(unknown("feature", name, [*plain, *attributes]))
        for name, feature in features.items():
            if not feature.kind.numeric and feature.each is None:
                raise InputError(f"a task with a {feature.kind_name} cannot declare symmetries")
            last, pairs = feature.compute and feature.compute.op == "last_action", self.values.get(name, ())
            if last and set(map(frozenset, pairs)) != set(map(frozenset, self.actions)):
                raise InputError(f"a symmetry must list its actions under values.{name} too")
            for value in (value for pair in pairs for value in pair):
                feature.encode(value)
        for action in (action for pair in self.actions for action in pair):
            if action not in actions:
                raise InputError(unknown("action", action, actions))

    def restricted(self, names: Collection[str], gone: set[str]) -> "Symmetry":
        """Return it with only these features, and without the actions that are `gone`, which may name lists too."""
        return Symmetry(
            [pair for pair in self.features if set(pair) <= set(names)],
            [
                name
                for name in self.negate
                if name in names or ("." in name and name.rpartition(".")[0] not in gone)
            ],
            {n: [p for p in pairs if gone.isdisjoint(p)] for n, pairs in self.values.items() if n in names},
            [pair for pair in self.actions if gone.isdisjoint(pair)],
            self.things if set(names) & {name for pair in self.features for name in pair} else "",
        )

"""Every class that a frozen file may hold, under the tag by which the file names it.

A tag never changes, so a class may be renamed or moved freely. To rename, add or drop a field, append an upgrade to
the class's row, which raises its version. To compute something else from the same fields, add a new tag.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cba_core.kinds.computed import Computed
from cba_core.kinds.kind import FixedColumns
from cba_core.methods import circles, columns, examples, gated, grid
from cba_core.methods.baselines import fitted as baselines
from cba_core.methods.baselines import fitted_regression as regression
from cba_core.methods.default import encoding, familiarity, folding, loops
from cba_core.methods.default import fitted as default
from cba_core.methods.default.committee import fitted as committee
from cba_core.methods.default.committee import fitted_moves
from cba_core.methods.growth import fitted as growth
from cba_core.methods.objects import fitted as objects
from cba_core.methods.places import anchors, readings, relations, selector, targets
from cba_core.methods.places import fitted as places
from cba_core.methods.sight import fitted as sight
from cba_core.methods.stated import fitted as stated
from cba_core.methods.values import fitted as values
from cba_core.methods.values import headway
from cba_core.task.action import Action
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter
from cba_core.vision.components import PrincipalComponents
from cba_core.vision.embeddings import Embeddings

Fields = dict[str, Any]
Upgrade = Callable[[Fields], Fields]


@dataclass(frozen=True)
class Stored:
    """Says how one class is stored.

    Args:
        tag: What a file calls it.
        cls: The class. It keeps each argument of its constructor as an attribute of the same name.
        old_name: What files up to format 5 called it. They hold its version 1.
        upgrades: The first turns the fields of version 1 into those of version 2, and so on.
    """

    tag: str
    cls: type
    old_name: str = ""
    upgrades: tuple[Upgrade, ...] = ()

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.cls).parameters)


def _renamed(**new_names: str) -> Upgrade:
    return lambda fields: {new_names.get(name, name): value for name, value in fields.items()}


def _source_without_angles(fields: Fields) -> Fields:
    return fields | {"angles": ()}


def _mode_without_angles_or_evidence(fields: Fields) -> Fields:
    return fields | {"periods": (0.0,) * len(fields["names"]), "evidence": None}


def _without_wild_readings(fields: Fields) -> Fields:
    return fields | {"usual": ()}


STORED = (
    Stored("gated", gated.GatedModel, "GatedModel"),
    Stored("standardiser", examples.Standardiser, "Standardiser", (_without_wild_readings,)),
    # The steps of the chain
    Stored("rules", stated.RuleModel, "Ruled"),
    Stored("growth", growth.GrowthModel, "Grown", (_renamed(after="model"),)),
    Stored("places", places.PlaceModel),
    Stored("places.option", places.Option),
    Stored("places.survey", places.Survey),
    Stored("places.pointer", places.Pointer),
    Stored("places.targets", targets.Targets),
    Stored("places.anchor", anchors.Anchor),
    Stored("places.readings", readings.Readings),
    Stored("places.relations", relations.Relations),
    Stored("places.selector", selector.Selector),
    Stored("places.table", selector.Table),
    Stored("places.comparison", selector.Comparison),
    Stored("objects", objects.TermModel, "InTerms"),
    Stored("objects.source", objects.Source, "Source", (_source_without_angles,)),
    Stored("objects.lists", objects.Lists, "Lists"),
    Stored("objects.selection", objects.Selection, "Selection"),
    Stored("objects.term", objects.Term, "Term"),
    Stored("objects.terms", objects.Terms, "Terms"),
    Stored("angles", circles.AngleModel),
    Stored("angles.circle", circles.Circle),
    Stored("angles.circles", circles.Circles),
    Stored("columns", columns.ColumnModel),
    Stored("columns.expansion", columns.Expansion),
    Stored("columns.fixed", FixedColumns),
    Stored("columns.components", PrincipalComponents),
    Stored("values", values.ValueModel, "Valued"),
    Stored("values.kernel", values.Kernel, "Kernel"),
    Stored("values.process", values.GaussianProcess, "Curve"),
    Stored("values.mode", values.Mode, "Mode", (_mode_without_angles_or_evidence,)),
    Stored("values.evidence", values.Evidence),
    Stored("values.headway", headway.HeadwayCheck),
    Stored("pictures.embeddings", Embeddings, "Album"),
    Stored("pictures.lessons", sight.PictureLessons, "Seen", (_renamed(albums="embeddings"),)),
    Stored("pictures.classifier", sight.PictureClassifier, "Sight", (_renamed(seen="shown"),)),
    Stored("pictures.gate", sight.PictureGate, "Wariness", (_renamed(seen="shown"),)),
    # The default method
    Stored("default.folding", folding.Folding, "Folding"),
    Stored("default.encoding", encoding.Encoding, "Encoding", (_without_wild_readings,)),
    Stored("default.predictor", default.CommitteePredictor, "Recalling"),
    Stored("default.familiarity", familiarity.Familiarity, "Familiarity"),
    Stored("default.loops", loops.LoopDetector, "Circling"),
    Stored("default.gate", default.FittedDoubtGate, "Doubt"),
    Stored("committee", committee.Committee, "Committee"),
    Stored("committee.vote", committee.Vote, "Vote"),
    Stored("committee.derived", committee.DerivedColumns, "DerivedColumns"),
    Stored("committee.depth", committee.Depth, "Depth"),
    Stored("committee.trees", committee.TreeAverage, "TreeAverage"),
    Stored("committee.polynomial", committee.Polynomial, "Polynomial"),
    Stored("committee.bumps", committee.Bumps, "Bumps"),
    Stored("committee.boundaries", committee.Boundaries, "Boundaries"),
    Stored("grid", grid.Grid),
    Stored("grid.scores", fitted_moves.MoveScores),
    Stored("grid.vote", fitted_moves.GridVote),
    # The baselines
    Stored("standardised", baselines.StandardisedPredictor, "Standardised"),
    Stored("svm", baselines.PairwiseSvm, "Duels"),
    Stored("trees", baselines.Trees, "Trees", (_renamed(shares="values"),)),
    Stored("gmm", baselines.Mixtures, "Mixtures"),
    Stored("gmm.mixture", baselines.Mixture, "Mixture"),
    Stored("gate.distance", baselines.DistanceGate, "NearAndSure"),
    Stored("gate.confidence", baselines.ConfidenceGate, "Threshold"),
    Stored("bins", regression.BinModel),
    Stored("regression", regression.RegressionModel),
    Stored("regression.process", regression.ProcessRegressor),
    Stored("regression.trees", regression.TreeRegressor),
    Stored("regression.network", regression.NetworkRegressor),
    # The parts of a task that a model may hold
    Stored("task.feature", Feature),
    Stored("task.computed", Computed),
    Stored("task.action", Action),
    Stored("task.parameter", Parameter),
)

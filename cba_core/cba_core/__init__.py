"""Confidence-Based Autonomy: act alone while confident, ask when not, accept corrections."""

from cba_core.errors import InputError
from cba_core.kinds.computed import Computed
from cba_core.learner import Learner
from cba_core.method import Decision
from cba_core.symmetry import Symmetry
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter
from cba_core.task.statements import Rule

__all__ = [
    "Action",
    "Classifier",
    "Computed",
    "Decision",
    "Feature",
    "FrozenJob",
    "InputError",
    "Learner",
    "Parameter",
    "Rule",
    "Symmetry",
    "Task",
]


def __getattr__(name: str) -> type:
    """`Classifier` needs scikit-learn, which a robot that only runs a policy need not load."""
    if name == "FrozenJob":
        from cba_core.job import FrozenJob

        return FrozenJob
    if name != "Classifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cba_core.methods.default.classifier import Classifier

    return Classifier

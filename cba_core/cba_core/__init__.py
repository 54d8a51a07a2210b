"""Confidence-Based Autonomy: act alone while confident, ask when not, accept corrections."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cba_core.errors import InputError
    from cba_core.job import FrozenJob
    from cba_core.kinds.computed import Computed
    from cba_core.learner import Learner
    from cba_core.method import Decision
    from cba_core.methods.default.classifier import Classifier
    from cba_core.symmetry import Symmetry
    from cba_core.task import Task
    from cba_core.task.action import Action
    from cba_core.task.feature import Feature
    from cba_core.task.parameter import Parameter
    from cba_core.task.statements import Rule

_MODULES = {
    "Action": "task.action",
    "Classifier": "methods.default.classifier",
    "Computed": "kinds.computed",
    "Decision": "method",
    "Feature": "task.feature",
    "FrozenJob": "job",
    "InputError": "errors",
    "Learner": "learner",
    "Parameter": "task.parameter",
    "Rule": "task.statements",
    "Symmetry": "symmetry",
    "Task": "task",
}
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
    """Import a name when it is first used. `cba --help` needs no numpy, and a deployed robot no scikit-learn."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found: type = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return [*globals(), *__all__]

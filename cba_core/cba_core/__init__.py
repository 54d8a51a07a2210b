"""Confidence-Based Autonomy: act alone while confident, ask when not, accept corrections."""

from cba_core.errors import InputError
from cba_core.learner import Learner
from cba_core.method import Decision
from cba_core.task import Computed, Feature, Symmetry, Task

__all__ = ["Computed", "Decision", "Feature", "InputError", "Learner", "Symmetry", "Task"]

"""Confidence-Based Autonomy: act alone while confident, ask when not, accept corrections."""

from cba_core.errors import InputError
from cba_core.task import Computed, Feature, Symmetry, Task

__all__ = ["Computed", "Feature", "InputError", "Symmetry", "Task"]

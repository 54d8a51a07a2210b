"""The public name of `task/symmetry.py`."""

from cba_core.task.symmetry import Symmetry

__all__ = ["Symmetry"]

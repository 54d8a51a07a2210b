"""Ball sorting: two humanoids sort coloured balls into bins, and share the work by passing."""

from cba_sim.sorting.domain import Sorting

__all__ = ["Sorting"]

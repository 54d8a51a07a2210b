"""The figures of a benchmark: what each is called, and how it is summed up over seeds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from cba_core.terminal.sheet import Sheet, count, duration, share

Results = Sequence[Mapping[str, Any]]


# What each key of a result is called, and how it is written.
FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "inputs": ("Inputs", count),
    "demonstrations": ("Answers", count),
    "corrections": ("Corrections", count),
    "inputs_per_robot": ("Inputs per robot", count),
    "success": ("Success", share),
    "success_alone": ("Success alone", share),
    "asked": ("Asked", share),
    "agreement": ("Agreement", share),
    "teacher_seconds": ("Teacher's time", duration),
    "watching_seconds": ("Time spent watching", duration),
    "steps": ("Steps", count),
    "autonomy": ("Autonomy", share),
    "wrong_autonomous": ("Wrong when alone", share),
    "wrong_steps": ("Wrong steps", count),
    "training_time": ("Training time", duration),
    "longest_busy": ("Longest busy period", duration),
    "several_waiting": ("Several requests open", duration),
    "mean_wait": ("Mean wait", duration),
    "share_waiting": ("Time spent waiting", share),
    "inputs_to_clean_episode": ("Inputs to a clean episode", count),
    "accuracy": ("Accuracy on held-out rows", share),
}


def values(results: Results, key: str) -> list[float]:
    return [result[key] for result in results if result.get(key) is not None]


def median(results: Results, key: str) -> float:
    return float(np.median(values(results, key) or [np.nan]))


def quartiles(results: Results, key: str) -> str:
    low, middle, high = map(count, np.percentile(values(results, key), [25, 50, 75]))
    return f"{middle} ({low} to {high})"


def with_failures(results: Results, key: str, reached: str, word: str) -> str:
    """Return the quartiles, and how many of the runs never `reached` their goal."""
    failed = sum(not result[reached] for result in results)
    return f"{quartiles(results, key)}; {failed} {word}" if failed else quartiles(results, key)


def typical(results: Results, key: str) -> str:
    return FIGURES[key][1](median(results, key)) if values(results, key) else "-"


def spread(results: Results, key: str) -> str:
    """Return the median, and the quartiles if there are several results."""
    known = values(results, key)
    write = FIGURES[key][1]
    if len(known) < 2:
        return typical(results, key)
    low, high = np.percentile(known, [25, 75])
    return f"{typical(results, key)} ({write(low)} to {write(high)})"


def comparison(title: str, groups: Mapping[str, Results], note: str = "") -> Sheet:
    """Return a column for each group, and a row for each figure that any of them has."""
    keys = [key for key in FIGURES if any(values(results, key) for results in groups.values())]
    rows = [[FIGURES[key][0], *(spread(results, key) for results in groups.values())] for key in keys]
    return Sheet(title, ["", *groups], rows, note)


def stream_cost(runs: Results) -> str:
    return f"{typical(runs, 'inputs')}, {typical(runs, 'wrong_autonomous')}"

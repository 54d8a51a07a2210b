"""Whether a policy is ready to run alone: at least 90% of its episodes succeed, with 95% confidence.

The bound is a betting confidence sequence (Waudby-Smith and Ramdas, 2023), which holds however often it is
looked at. The risk is shared out among all the policies that a session passes through.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.methods.examples import shown_actions
from cba_core.storage.log import Log
from cba_core.task import Task

TARGET, RISK = 0.9, 0.05
_STAKES = np.array([0.4, 0.7, 0.95])[:, None, None]  # shares of the wealth that three bettors stake
_MEANS = np.arange(1, 100)[:, None] / 100
_EARLY = 10  # half of the risk goes to the policies of this many first inputs


@dataclass(frozen=True)
class Readiness:
    ready: bool = False
    success: float = 0.0  # the mean of the episodes
    bound: float = 0.0
    episodes: int = 0
    source: str = "unaided"  # or simulated
    missing: Sequence[str] = ()
    revision: int | None = None  # of the log that a trial tested

    @property
    def summary(self) -> str:
        verdict = "Ready" if self.ready else "Not ready"
        if not self.episodes:
            return f"{verdict}: it has finished no episode alone."
        evidence = f"{self.success:.0%} success in {self.episodes} {self.source} episodes"
        return f"{verdict}: {evidence}, so at least {self.bound:.0%} alone."


def lower_bound(outcomes: Sequence[float], revision: int) -> float:
    """On the mean success of the policy that was taught up to `revision`."""
    risk = RISK * _EARLY / ((revision + _EARLY) * (revision + _EARLY + 1))
    gains = np.log1p(_STAKES * (np.clip(outcomes, 0, 1) / _MEANS - 1)).sum(axis=2)
    wealth = np.logaddexp.reduce(gains, axis=0) - np.log(len(_STAKES))
    return float(_MEANS[wealth >= -np.log(risk)].max(initial=0))


def still_needed(outcomes: Sequence[float], revision: int) -> int:
    """How many more episodes it takes, if they all succeed."""
    return bisect_left(
        range(1000), TARGET, key=lambda more: lower_bound([*outcomes, *[1.0] * more], revision)
    )


def judge(outcomes: Sequence[float], revision: int, source: str) -> Readiness:
    bound = lower_bound(outcomes, revision)
    return Readiness(bound >= TARGET, float(np.mean(outcomes or [0])), bound, len(outcomes), source)


def overall(
    log: Log, tasks: Mapping[str, Task], unaided: Mapping[int, Sequence[float]], trial: Readiness | None
) -> Readiness:
    """The verdict of the simulator's `trial`, or else of the `unaided` episodes since the last surprise."""
    since = log.last_surprise
    # The first of them only shows that the surprises have ended.
    best = trial or judge(unaided.get(since, ())[1:], since, "unaided")
    missing = list(best.missing)
    if not best.ready and not trial:
        missing.append("More episodes with no correction, and no answer but the one that it suggests.")
    for name, task in tasks.items():
        shown = shown_actions(task, log.lessons(name))
        if never := [action for action in task.actions if action not in shown]:
            missing.append(f"Never shown{f' to {name}' * (len(tasks) > 1)}: {', '.join(never)}.")
    return replace(best, missing=missing)

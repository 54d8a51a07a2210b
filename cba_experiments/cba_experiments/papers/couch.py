"""The couch, from the imitation paper: teleoperation, confident execution and Q-learning."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cba_core.config.session_file import merged
from cba_core.enums import Phase, SettingKey
from cba_core.sim.offline import OfflineSession
from cba_core.terminal.sheet import Sheet, count
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.papers import ARMS, DEFAULT, PERSON, PUBLISHED, SCRIPT, Finding, Outcome, Verdict
from cba_experiments.papers.rules import (
    PLAIN_EM,
    bounded,
    finished,
    needed_nobody,
    paper_session,
    run_all,
    teach_until,
)
from cba_experiments.reports.figures import median, spread
from cba_experiments.reports.page import Section, chart
from cba_sim.couch.q_learning import q_learning

WINDOW = 15
ACCURACY = 0.8
LED = "Teleoperation"
CONFIDENT = "Teleoperation, then requests"
TOLD = ("Q-learning", "told the couch's pose")
SENSING = ("Q-learning", "from the sensors")
SMOOTH = "smoothed Gaussians"  # the paper does not say how it keeps a Gaussian from collapsing
_SETTINGS = {
    "method": "gmm",
    # With no corrections a confident mistake stays for ever. Lower thresholds failed on the tuning seeds.
    "method_options": PLAIN_EM | {"threshold": 0.99},
    "phases": {"start": "teleoperation", "window": WINDOW},
    "script": {"corrections": False, "budget": 400},
}
_PUBLISHED = {LED: "156", CONFIDENT: "86", "Q-learning": "58,370"}
_TRIALS = 30
_MOST_TRIPS = 60


class _LetGoTogether(OfflineSession):
    """Teleoperation ends when both models predict well enough. A session's own rule frees each robot alone."""

    def step(self, examine: bool = True) -> None:
        super().step(examine)
        members = self.teaching.members.values()
        predicts = all(member.inputs >= WINDOW and member.accuracy >= ACCURACY for member in members)
        if predicts and self.teaching.log.phase() == Phase.TELEOPERATION:
            self.recorder.configure("", "", SettingKey.PHASE, Phase.CONFIDENT)


def _all_predicted(offline: OfflineSession, before: int) -> bool:
    trip = offline.teaching.log.standing()[before:]
    return offline.teaching.results[-1][1] >= 1 and all(entry.action == entry.predicted for entry in trip)


def carry(method: str, arm: str, seed: int, **changes: Any) -> Result:
    kind, rule = (OfflineSession, _all_predicted) if method == LED else (_LetGoTogether, needed_nobody)
    result = teach_until(
        kind(paper_session("couch", seed, arm, merged(_SETTINGS, changes))), rule, _MOST_TRIPS
    )
    return result | {"steps": result["inputs_per_robot"]}


def reproduce(lab: OverSeeds) -> Outcome:
    methods = LED, CONFIDENT
    runs = run_all(
        lab,
        {(method, arm): partial(carry, method, arm) for arm in (SCRIPT, DEFAULT) for method in methods}
        | {
            (method, SMOOTH): partial(carry, method, SCRIPT, method_options={"smoothing": 0.03})
            for method in methods
        }
        | {TOLD: partial(q_learning)},
        {(method, PERSON): partial(carry, method, PERSON) for method in methods}
        | {SENSING: partial(q_learning, told_pose=False)},
    )
    rows = [
        [
            *key,
            spread(some, "steps"),
            f"{sum(r['converged'] for r in some)} of {len(some)}",
            _PUBLISHED[key[0]],
        ]
        for key, some in runs.items()
    ]
    note = "Inputs per agent, or steps of Q-learning: median and quartiles. An unfinished run counts as it stands."
    sheet = Sheet("Couch", ["Method", "", "Cost", "Finished", "Published"], rows, note)

    def requests(axes: Axes) -> None:
        for arm in ARMS:
            courses = [
                np.pad(run["requests_by_episode"], (0, _TRIALS))[:_TRIALS] for run in runs[CONFIDENT, arm]
            ]
            axes.plot(np.arange(1, _TRIALS + 1), np.mean(courses, axis=0), marker="o", label=arm)
        # Teleoperation filled the first trip and ended in the second, and 14 trials had requests.
        axes.plot([1, 16], [78, 0], label="published", **PUBLISHED)
        axes.set_xlabel("trip")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()

    def against(dear: tuple[str, str], times: float, arm: str) -> Verdict:
        sides = runs[CONFIDENT, arm], runs[dear]
        costs = [median(some, "steps") for some in sides]
        measured = " against ".join(
            bounded(count(cost), some) for cost, some in zip(costs, sides, strict=True)
        )
        return measured, finished(sides[0]) and costs[1] >= times * costs[0]

    findings = [
        Finding.of(
            "Confident execution needs about half of teleoperation's demonstrations (0.65 or less)",
            "86 against 156",
            lambda arm: against((LED, arm), 1 / 0.65, arm),
            [SMOOTH],
        ),
        Finding.of(
            "It needs hundreds of times fewer steps than Q-learning (200 or more)",
            "86 against 58,370",
            partial(against, TOLD, 200),
            [SMOOTH],
        ),
    ]
    caption = "Both agents, the opening teleoperation included; mean over seeds."
    return Section("Couch", [chart("Requests per trip", caption, requests)], [sheet]), findings

"""Beacon homing, from the scalability paper: an SVM with corrections, for fleets of one to seven."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cba_core.sim.offline import OfflineSession
from cba_core.terminal.sheet import Sheet, count, duration, share
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.tuning import tuned
from cba_experiments.papers import ARMS, DEFAULT, PERSON, PUBLISHED, SCRIPT, Finding, Outcome, Verdict
from cba_experiments.papers.rules import (
    MOST_EPISODES,
    bounded,
    finished,
    needed_nobody,
    paper_session,
    run_all,
    teach_until,
)
from cba_experiments.reports.figures import FIGURES, median, typical
from cba_experiments.reports.page import Chart, Section, chart
from cba_experiments.reports.session_report import shares

FLEETS = (1, 3, 5, 7)
COMMON = "7, common"
_WORK: dict[Hashable, dict[str, Any]] = {
    **{size: {"robots": size, "policy": "individual"} for size in FLEETS},
    COMMON: {"robots": 7, "policy": "common"},
}
_KEYS = ("episodes", "training_time", "longest_busy", "several_waiting", "mean_wait", "autonomy")
# The paper does not state its rule for asking. SCRIPT has the automatic thresholds of another article.
FIXED, UNFAMILIAR = "asks under a fixed confidence", "asks only when unfamiliar"
_GATES: dict[str, dict[str, Any]] = {
    FIXED: {"gate": "agreement", "agreement": 0.6},
    UNFAMILIAR: {"gate": "unfamiliar"},
}
_PERSONS_EPISODES = 30  # its fleets do not finish in 100 either, and would take a quarter of the time
# The paper's suggestions, tried under the reading with which every fleet finishes.
FULL, STAGGERED = "yes or no in place of counts", "one more robot in each episode"
_SUGGESTED: dict[tuple[str, Hashable], dict[str, Any]] = {
    **{(FULL, size): {"options": {"occupy": "near", "crowding": "full"}} for size in FLEETS[1:]},
    (STAGGERED, 7): {"stagger": 1},
}
_PUBLISHED_ROWS = [
    ["published", "7, individual", "about 300", "-", "-", "95 min", "3.5 min", "over 13 min", "12 s", "-"],
    ["published", COMMON, "44", "-", "-", "23 min", "-", "-", "1.2 s", "-"],
]
# For each chart: its unit, the size of that, and the published values by robots and for the common policy.
_GROWTH: dict[str, tuple[str, int, dict[int, float], float | None]] = {
    "inputs_per_robot": ("", 1, {7: 300 / 7}, 44 / 7),
    "inputs": ("", 1, {7: 300}, 44),
    "training_time": ("minutes", 60, {7: 95}, 23),
    "longest_busy": ("minutes", 60, {7: 3.5}, None),
    "several_waiting": ("minutes", 60, {5: 3, 7: 13}, None),
    "mean_wait": ("seconds", 1, {1: 2, 7: 12}, 1.2),
}

Runs = Mapping[tuple[str, Hashable], list[Result]]


def home(arm: str, seed: int, episodes: int = MOST_EPISODES, **settings: Any) -> Result:
    options = tuned("svm", "beacon") | _GATES.get(arm, {"gate": "automatic"})
    paper = {"method": "svm", "method_options": options, "options": {"occupy": "near"}}
    offline = OfflineSession(paper_session("beacon", seed, arm, paper | settings))
    return teach_until(offline, needed_nobody, episodes)


def reproduce(lab: OverSeeds) -> Outcome:
    runs = run_all(
        lab,
        {
            (arm, work): partial(home, arm, **_WORK[work])
            for arm in (SCRIPT, *_GATES, DEFAULT)
            for work in _WORK
        }
        | {key: partial(home, UNFAMILIAR, **_WORK[key[1]], **_SUGGESTED[key]) for key in _SUGGESTED},
        {(PERSON, work): partial(home, PERSON, episodes=_PERSONS_EPISODES, **_WORK[work]) for work in _WORK},
    )
    rows = [
        [
            arm,
            COMMON if work == COMMON else f"{work}, individual",
            typical(some, "inputs"),
            f"{sum(run['converged'] for run in some)} of {len(some)}",
            count(median(some, "episodes")),
            *(typical(some, key) for key in _KEYS[1:]),
        ]
        for (arm, work), some in runs.items()
    ]
    columns = ["", "Robots", "Inputs", "Finished", "Episodes", *(FIGURES[key][0] for key in _KEYS[1:])]
    note = (
        f"Medians. A run is given up after {MOST_EPISODES} episodes, the person's after {_PERSONS_EPISODES}."
    )
    sheet = Sheet("Beacon homing, taught to a clean episode", columns, rows + _PUBLISHED_ROWS, note)
    return Section("Beacon homing", _charts(runs), [sheet, _waits(runs)]), _findings(runs)


def _waits(runs: Runs) -> Sheet:
    """The paper does not say how it counts a request that the answer to another robot settles."""
    rows = [
        [
            arm,
            str(work),
            share(median(some := runs[arm, work], "freed")),
            typical(some, "mean_wait"),
            duration(median(some, "answered_wait")),
            duration(float(np.median([run["answered_wait"] * (1 - run["freed"]) for run in some]))),
        ]
        for arm in (SCRIPT, *_GATES, DEFAULT)
        for work in (7, COMMON)
    ]
    columns = [
        "",
        "Robots",
        "Not answered",
        "Those counted until freed",
        "Those left out",
        "Those counted as 0",
    ]
    return Sheet("The mean wait, counted in three ways", columns, rows, "Medians.")


def _findings(runs: Runs) -> list[Finding]:
    def cost(arm: str, work: Hashable) -> str:
        return bounded(count(median(runs[arm, work], "cost")), runs[arm, work])

    def linear(arm: str) -> Verdict:
        costs = [median(runs[arm, size], "cost") for size in FLEETS]
        power = float(np.polyfit(np.log(FLEETS), np.log(costs), 1)[0])
        holds = 0.7 <= power <= 1.3 and all(finished(runs[arm, size]) for size in FLEETS)
        return f"{', '.join(cost(arm, size) for size in FLEETS)}: power {power:.2f}", holds

    def cheaper(arm: str) -> Verdict:
        ratio = median(runs[arm, 7], "cost") / median(runs[arm, COMMON], "cost")
        return f"{cost(arm, 7)} to {cost(arm, COMMON)}", ratio >= 3 and finished(runs[arm, COMMON])

    def sooner(arm: str) -> Verdict:
        waits = [median(runs[arm, work], "mean_wait") for work in (7, COMMON)]
        return " to ".join(map(duration, waits)), waits[0] >= 3 * waits[1]

    return [
        Finding.of(
            "Individual cost grows about linearly with the fleet (a power from 0.7 to 1.3)",
            "nearly linear, to about 300",
            linear,
            list(_GATES),
        ),
        Finding.of(
            "A common policy cuts inputs several times over (3 or more)", "300 to 44", cheaper, list(_GATES)
        ),
        Finding.of(
            "A common policy cuts the mean wait several times over (3 or more)",
            "12 s to 1.2 s",
            sooner,
            list(_GATES),
        ),
    ]


def _charts(runs: Runs) -> list[Chart]:
    def growth(key: str, axes: Axes) -> None:
        unit, scale, published, common = _GROWTH[key]
        for arm in (*ARMS, *_GATES):
            medians = [median(runs[arm, size], key) / scale for size in FLEETS]
            [line] = axes.plot(FLEETS, medians, marker="o", label=arm)
            axes.plot(7.3, median(runs[arm, COMMON], key) / scale, "s", color=line.get_color())
        axes.plot(list(published), list(published.values()), label="published", **PUBLISHED)
        if common:
            axes.plot(7.3, common, **PUBLISHED)
        axes.set(xlabel="robots", ylabel=unit, xticks=FLEETS, ylim=(0, None))
        axes.legend()

    def course(key: str, axes: Axes) -> None:
        for arm in ARMS:
            curves = [
                np.interp(np.linspace(0, 1, 10), np.linspace(0, 1, len(run[key])), run[key])
                for run in runs[arm, 5]
            ]
            shares(axes, np.arange(5, 100, 10), np.mean(curves, axis=0), "% of training", arm)
        if key == "autonomy_by_tenth":
            axes.axhspan(0.8, 0.95, color="black", alpha=0.1, label="published, after the first burst")
        axes.legend()

    def simultaneous(axes: Axes) -> None:
        for place, size in enumerate(FLEETS):
            seconds = [
                np.pad(run["time_by_queue_length"], (0, size))[1 : size + 1] for run in runs[SCRIPT, size]
            ]
            label = f"{size} robots" if size > 1 else "1 robot"
            axes.bar(
                np.arange(1, size + 1) + 0.2 * (place - 1.5), np.mean(seconds, axis=0) / 60, 0.2, label=label
            )
        axes.set(xlabel="requests open at once", ylabel="minutes")
        axes.legend()

    five = "Five robots; mean over seeds."
    medians = "Medians. The marks on the right are for a common policy."
    return [
        chart("Autonomy", five, partial(course, "autonomy_by_tenth")),
        *(chart(FIGURES[key][0], medians, partial(growth, key)) for key in _GROWTH),
        chart("Simultaneous requests", "Scripted teacher; mean over seeds.", simultaneous),
        chart("Time spent waiting", five, partial(course, "waiting_by_tenth")),
    ]

"""Beacon homing, from the scalability paper: an SVM with corrections, for fleets of one to seven."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from cba_experiments.benchmarks.lab import Lab
from cba_experiments.benchmarks.targets import cost
from cba_experiments.benchmarks.teaching import teach
from cba_experiments.benchmarks.tuning import tuned
from cba_experiments.papers import Finding, Outcome
from cba_experiments.reports.page import Chart, Section, chart
from cba_experiments.reports.session_report import shares
from cba_experiments.reports.sheet import FIGURES, Results, Sheet, count, duration, median, typical, values

FLEETS = (1, 3, 5, 7)
_KEYS = ("demonstrations", "training_time", "longest_busy", "several_waiting", "mean_wait", "autonomy")
_PUBLISHED = [
    ["Published: 7, individual", "-", "about 300", "95 min", "3.5 min", "over 13 min", "12 s", "-"],
    ["Published: 7, common", "-", "44", "23 min", "-", "-", "1.2 s", "-"],
]


def reproduce(lab: Lab) -> Outcome:
    run = partial(
        teach, "beacon", method="svm", method_options=tuned("svm", "beacon"), policy="individual", robots=7
    )
    results = lab.run(
        {f"{size}, individual": partial(run, robots=size) for size in FLEETS}
        | {
            "7, common": partial(run, policy="common"),
            "7, individual, staggered": partial(run, stagger=2),
            '7, individual, "full" features': partial(run, options={"crowding": "full"}),
        }
    )
    fleets = {size: results[f"{size}, individual"] for size in FLEETS}
    common = results["7, common"]
    rows = [[name, cost(runs), *(typical(runs, key) for key in _KEYS)] for name, runs in results.items()]
    note = "Medians, with quartiles for inputs. Staggered: one more robot joins every second episode."
    columns = ["Robots", "Inputs", *(FIGURES[key][0] for key in _KEYS)]
    sheet = Sheet("Beacon homing, taught to success", columns, rows + _PUBLISHED, note)
    return Section("Beacon homing", _charts(fleets, common), [sheet]), _findings(fleets, common)


def _findings(fleets: Mapping[int, Results], common: Results) -> list[Finding]:
    costs = [median(runs, "cost") for runs in fleets.values()]
    power = float(np.polyfit(np.log(FLEETS), np.log(costs), 1)[0])
    fewer = costs[-1] / median(common, "cost")
    waits = [median(runs, "mean_wait") for runs in (fleets[7], common)]
    return [
        Finding(
            "Individual cost grows about linearly with the fleet (a power from 0.7 to 1.3)",
            "nearly linear, to about 300",
            f"{', '.join(map(count, costs))} inputs: power {power:.2f}",
            0.7 <= power <= 1.3,
        ),
        Finding(
            "A common policy cuts inputs several times over (3 or more)",
            "300 to 44",
            f"{count(costs[-1])} to {count(median(common, 'cost'))}",
            fewer >= 3,
        ),
        Finding(
            "A common policy cuts the mean wait several times over (3 or more)",
            "12 s to 1.2 s",
            " to ".join(map(duration, waits)),
            waits[0] >= 3 * waits[1],
        ),
    ]


def _charts(fleets: Mapping[int, Results], common: Results) -> list[Chart]:
    def growth(key: str, unit: str, scale: float, axes: Axes) -> None:
        for name, groups in (("individual", fleets), ("common", {7: common})):
            low, middle, high = (
                np.array([np.percentile(values(r, key), [25, 50, 75]) for r in groups.values()]).T / scale
            )
            axes.errorbar(
                list(groups), middle, [middle - low, high - middle], marker="o", capsize=3, label=name
            )
        axes.set(xlabel="robots", ylabel=unit, xticks=FLEETS, ylim=(0, None))
        axes.legend()

    def course(key: str, axes: Axes) -> None:
        for size, runs in fleets.items():
            curves = [
                np.interp(np.linspace(0, 1, 10), np.linspace(0, 1, len(run[key])), run[key]) for run in runs
            ]
            shares(
                axes,
                np.arange(5, 100, 10),
                np.mean(curves, axis=0),
                "% of training",
                f"{size} robot{'s' * (size > 1)}",
            )
        axes.legend(ncols=2)

    def simultaneous(axes: Axes) -> None:
        for place, (size, runs) in enumerate(fleets.items()):
            seconds = np.mean(
                [np.pad(run["time_by_queue_length"], (0, size))[1 : size + 1] for run in runs], axis=0
            )
            label = f"{size} robot{'s' * (size > 1)}"
            axes.bar(np.arange(1, size + 1) + 0.2 * (place - 1.5), seconds / 60, 0.2, label=label)
        axes.set(xlabel="requests open at once", ylabel="minutes")
        axes.legend()

    units = {"inputs_per_robot": ("", 1), "inputs": ("", 1), "training_time": ("minutes", 60)}
    units |= {"longest_busy": ("seconds", 1), "mean_wait": ("seconds", 1)}
    return [
        chart("Autonomy", "Individual policies; mean over seeds.", partial(course, "autonomy_by_tenth")),
        *(
            chart(FIGURES[key][0], "Median and quartiles.", partial(growth, key, *unit))
            for key, unit in units.items()
        ),
        chart("Simultaneous requests", "Individual policies; mean over seeds.", simultaneous),
        chart(
            "Time spent waiting", "Individual policies; mean over seeds.", partial(course, "waiting_by_tenth")
        ),
    ]

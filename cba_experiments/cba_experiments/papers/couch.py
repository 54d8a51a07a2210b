"""The couch, from the imitation paper: teleoperation, confident execution and Q-learning."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cba_experiments.benchmarks.lab import Lab
from cba_experiments.benchmarks.teaching import teach
from cba_experiments.benchmarks.tuning import tuned
from cba_experiments.papers import Finding, Outcome
from cba_experiments.reports.page import Section, chart
from cba_experiments.reports.sheet import Sheet, count, median, spread
from cba_sim.couch.q_learning import q_learning

_OPENING = {"start": "teleoperation", "window": 15, "accuracy": 0.8}
# With no corrections a confident mistake stays for ever. Lower thresholds failed on the tuning seeds.
_WARY = {"threshold": 0.99}
_PUBLISHED = ("156", "86", "-", "58,370", "-")


def reproduce(lab: Lab) -> Outcome:
    run = partial(teach, "couch", method="gmm", method_options=tuned("gmm", "couch"))
    results = lab.run(
        {
            "Teleoperation": partial(run, baseline="teleoperation"),
            "Teleoperation, then requests": partial(
                run, baseline="requests", phases=_OPENING, method_options=_WARY
            ),
            "Requests and corrections from the start": run,
            "Q-learning, told the couch's pose": partial(q_learning),
            "Q-learning, from the sensors": partial(q_learning, told_pose=False),
        }
    )
    costs = {
        name: [{"steps": r["cost"] / 2 if "cost" in r else r["steps"]} for r in runs]
        for name, runs in results.items()
    }
    rows = [
        [name, spread(costs[name], "steps"), f"{sum(r['converged'] for r in runs)} of {len(runs)}", published]
        for (name, runs), published in zip(results.items(), _PUBLISHED, strict=True)
    ]
    note = "Inputs per agent, or steps of Q-learning: median and quartiles. Failures count at their budget."
    sheet = Sheet("Couch, taught to success", ["Method", "Cost", "Succeeded", "Published"], rows, note)

    def requests(axes: Axes) -> None:
        courses = [run["requests_by_episode"] for run in results["Teleoperation, then requests"]]
        longest = min(max(map(len, courses)), 20)
        means = np.mean([np.pad(course, (0, longest))[:longest] for course in courses], axis=0)
        axes.bar(np.arange(1, longest + 1), means, 0.7)
        axes.set_xlabel("trial")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    led, confident, _, trial_and_error, _ = (median(runs, "steps") for runs in costs.values())
    findings = [
        Finding(
            "Confident execution needs about half of teleoperation's demonstrations (0.65 or less)",
            "86 against 156",
            f"{count(confident)} against {count(led)}",
            confident <= 0.65 * led,
        ),
        Finding(
            "Q-learning needs hundreds of times more steps (200 or more)",
            "58,370 against 86",
            f"{count(trial_and_error)} against {count(confident)}",
            trial_and_error >= 200 * confident,
        ),
    ]
    caption = "Both agents, the opening teleoperation included; mean over seeds."
    return Section("Couch", [chart("Requests per trial", caption, requests)], [sheet]), findings

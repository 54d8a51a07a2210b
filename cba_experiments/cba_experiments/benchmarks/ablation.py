"""What each part of the default method is worth."""

from functools import partial
from statistics import geometric_mean
from typing import Any

from cba_core.methods.default.committee import MEMBERS
from cba_experiments.benchmarks.lab import Lab, Result
from cba_experiments.benchmarks.rules import RULES, STEPS, replay_rule
from cba_experiments.benchmarks.teaching import teach
from cba_experiments.reports.sheet import Sheet, median, stream_cost

# `cba measure targets` shows what declarations are worth.
DOMAINS = ("driving", "couch", "sorting")
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    **{f"no {left}": {"members": [m for m in MEMBERS if m != left]} for left in MEMBERS},
    "no derived columns": {"derive": False},
    "fixed gate": {"adapt": False},
}


def ablation(lab: Lab) -> list[Sheet]:
    experiments: dict[tuple[str, str], partial[Result]] = {}
    for name, options in VARIANTS.items():
        experiments |= {(name, r): partial(replay_rule, r, method="default", options=options) for r in RULES}
        experiments |= {(name, d): partial(teach, d, method_options=options) for d in DOMAINS}
    results = lab.run(experiments)
    tasks = (*RULES, *DOMAINS)

    def overall(name: str) -> float:
        return geometric_mean(median(results[name, task], "inputs") for task in tasks)

    rows = [
        [
            name,
            *(stream_cost(results[name, task]) for task in tasks),
            f"{overall(name) / overall('default'):.2f}",
        ]
        for name in VARIANTS
    ]
    note = (
        f"Inputs, and share of autonomous steps wrong: medians of {len(lab.seeds)} seeds. "
        f"Rules are streams of {STEPS} states; domains are taught to success."
    )
    return [Sheet("Ablation", ["", *tasks, "Inputs over default's"], rows, note)]

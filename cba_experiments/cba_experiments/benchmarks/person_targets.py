"""The default method under the modelled person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from cba_core.config.packaged import open_session
from cba_core.errors import InputError
from cba_core.terminal.sheet import Sheet, count, share
from cba_experiments.benchmarks.over_seeds import OverSeeds
from cba_experiments.benchmarks.person import (
    always_looks_right,
    rule_changed,
    to_ready,
    to_success,
    with_no_simulator,
)
from cba_experiments.benchmarks.replay import replay_file
from cba_experiments.benchmarks.targets import by_domain
from cba_experiments.benchmarks.tuning import DOMAINS, RIVAL_UNDER_PERSON
from cba_experiments.reports.figures import Results, median, quartiles, stream_cost, with_failures

Sessions = Mapping[str, tuple[str, Mapping[str, Any]]]  # by domain: the session, and changes to it
Row = list[str]

SWAPS = {"beacon": ["Left", "Right"], "couch": ["left", "right"], "sorting": ["red_bin", "blue_bin"]}
AUTONOMIES = (0.25, 0.5, 1.0)


def person_targets(lab: OverSeeds, files: Sequence[Path], logs: Sequence[Path]) -> list[Sheet]:
    sessions = sessions_of(files)
    rows, costs = until_ready(lab, sessions)
    rows += [*habits(lab), *(own_driving(lab, log) for log in logs)]
    note = f"Medians of {len(lab.seeds)} seeds from {lab.seeds.start}. Beacon has 7 robots."
    return [
        Sheet("With the modelled person", ["Work", "Measured"], rows, note),
        costs,
    ]


def sessions_of(files: Sequence[Path]) -> Sessions:
    own: Sessions = {open_session(str(file)).domain: (str(file), {}) for file in files}
    if unknown := own.keys() - RIVAL_UNDER_PERSON.keys():
        raise InputError(
            f"no baseline has been tuned for the domain {min(unknown)!r}; use cba bench --person"
        )
    return {domain: (domain, changes) for domain, changes in DOMAINS.items()} | dict(own)


def until_ready(lab: OverSeeds, sessions: Sessions) -> tuple[list[Row], Sheet]:
    runs = lab.run(
        {(d, "default"): partial(to_ready, name, **changes) for d, (name, changes) in sessions.items()}
        | {
            (d, "live"): partial(with_no_simulator, name, **changes)
            for d, (name, changes) in sessions.items()
        }
        | {
            (d, "rival"): partial(to_success, name, **changes, **RIVAL_UNDER_PERSON[d])
            for d, (name, changes) in sessions.items()
        }
    )
    ours, rivals = ({d: runs[d, who] for d in sessions} for who in ("default", "rival"))
    every = [run for own in ours.values() for run in own]
    alone = [run["success_alone"] for run in every if run["ready"]]
    false = sum(success < 0.9 for success in alone)
    beacon = median(ours.get("beacon", ()), "seconds.ready")
    late = {d: median(own, "seconds.ready") / median(own, "seconds.alone") for d, own in ours.items()}
    cost = {
        d: median(own, "seconds.success") / median(rivals[d], "seconds.success") for d, own in ours.items()
    }
    mean = geometric_mean(cost.values())
    rows = [
        ['"Ready"', (f"{len(alone)} of {len(every)}; {false} false")],
        [
            'Teacher seconds until "ready", and over those to a hidden test of success alone',
            (f"{count(beacon)}; {by_domain(late)}"),
        ],
        ["A ready policy, alone for 100 episodes", (f"{share(min(alone, default=0))} at worst")],
        ["Teacher seconds to success, over the best baseline's", (f"{mean:.2f} ({by_domain(cost)})")],
    ]
    costs = [
        *attention('until "ready"', list(ours.values())),
        *attention("the same with no simulator", [runs[d, "live"] for d in sessions]),
        ["default, to success", *(_cost(own) for own in ours.values())],
        ["best baseline", *(f"{RIVAL_UNDER_PERSON[d]['method']}: {_cost(own)}" for d, own in rivals.items())],
    ]
    return rows, Sheet("Teacher seconds", ["", *sessions], costs, "Median (quartiles); share of steps wrong.")


def attention(title: str, by_task: Sequence[Results]) -> list[Row]:
    """Return the seconds of inputs, and those for which the teacher only watched.

    A run that never got there is said.
    """
    return [
        [
            f"{title}: inputs",
            *(with_failures(runs, "seconds.ready", "ready", "never ready") for runs in by_task),
        ],
        [f"{title}: watching", *(quartiles(runs, "watching.ready") for runs in by_task)],
    ]


def _cost(runs: Results) -> str:
    return f"{quartiles(runs, 'seconds.success')}; {share(median(runs, 'wrong_autonomous'))}"


def habits(lab: OverSeeds) -> list[Row]:
    habit = {"function": f"{always_looks_right.__module__}:{always_looks_right.__name__}"}
    looks_right = partial(to_success, "beacon", **DOMAINS["beacon"], script=habit)
    runs = lab.run(
        {
            ("silent", d): partial(to_success, d, **own, script={"corrections": False})
            for d, own in DOMAINS.items()
        }
        | {("changed", d): partial(rule_changed, d, swap, **DOMAINS[d]) for d, swap in SWAPS.items()}
        | {("habit", "declared"): looks_right}
        | {("habit", "not"): partial(looks_right, method_options={"declarations": False})}
    )
    silent, changed = (
        [run for key, own in runs.items() if key[0] == k for run in own] for k in ("silent", "changed")
    )
    again = {d: median(runs["changed", d], "ratio") for d in SWAPS}
    declared = runs["habit", "declared"]
    ratio = median(declared, "inputs.success") / median(runs["habit", "not"], "inputs.success")
    return [
        ["A teacher who never corrects", (_reached(silent))],
        [
            "A habit that breaks a symmetry: inputs over those with nothing declared",
            (f"{_reached(declared)}; {ratio:.2f}"),
        ],
        ["A changed rule: inputs over those of the first", (f"{_reached(changed)}; {by_domain(again)}")],
    ]


def _reached(runs: Results) -> str:
    return f"{sum(run['converged'] for run in runs)} of {len(runs)}"


def own_driving(lab: OverSeeds, log: Path) -> Row:
    """One seed, since the log is the same for all. A baseline's inputs are interpolated between its settings."""
    replay = partial(replay_file, str(log), options={})
    tried = {
        (m, a): partial(replay, method=m, autonomy=a) for m in ("svm", "gmm", "ensemble") for a in AUTONOMIES
    }
    runs = replace(lab, seeds=lab.seeds[:1]).run(
        tried | {("default", 0.5): partial(replay, method="default")}
    )
    (ours,), theirs = runs.pop(("default", 0.5)), {}
    for method in dict.fromkeys(method for method, _ in tried):
        curve = sorted(
            (run["wrong_autonomous"], run["inputs"]) for a in AUTONOMIES for run in runs[method, a]
        )
        theirs[method] = float(np.interp(ours["wrong_autonomous"], *np.array(curve).T))
    unexplained = any("cannot explain" in note for note in ours["notes"])
    others = ", ".join(f"{method} {count(inputs)}" for method, inputs in theirs.items())
    return [
        f"{log.name}, replayed",
        (
            f"{stream_cost([ours])} wrong; {others}"
            + "; it says that the features cannot explain it" * unexplained
        ),
    ]

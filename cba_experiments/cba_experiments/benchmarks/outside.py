"""What teaching costs the modelled person on simulators that others wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from cba_core.config.yaml_file import read_yaml
from cba_core.errors import about
from cba_core.kinds.values import State
from cba_core.method import Lesson, Model, Wrapper, with_states
from cba_core.methods.chain import make_method
from cba_core.task import Task
from cba_core.terminal.sheet import Sheet, share
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.person import to_ready, to_success
from cba_experiments.benchmarks.tuning import RIVAL_OUTSIDE
from cba_experiments.reports.figures import Results, median, values, with_failures

STATEMENT_SECONDS = 20
BUDGET = 400
# The hidden tests are slow in these simulators, so they are made less often than usual.
SETTINGS: dict[str, Any] = {"script": {"budget": BUDGET, "growth": 1.2}}


def outside(lab: OverSeeds, folder: Path) -> list[Sheet]:
    with about(str(file := folder / "measure" / "help.yaml")):
        helps = read_yaml(file)
    runs = lab.run(
        {(name, who): run for name in helps for who, run in ways(folder, name, helps[name]).items()}
    )
    for name, help_ in helps.items():
        for run in runs[name, "stated"]:
            run["seconds.success"] += STATEMENT_SECONDS * sum(map(len, help_["stated"].values()))

    def row(title: str, who: str, key: str) -> list[str]:
        reached = "ready" if key.endswith("ready") else "converged"
        return [title, *(with_failures(runs[name, who], key, reached, "failed") for name in helps)]

    rows = [
        row("Input time until the policy succeeds", "default", "seconds.success"),
        row("The same, for the best baseline", "rival", "seconds.success"),
        row("The same, with half of the rule stated", "stated", "seconds.success"),
        row("Inputs until the policy succeeds", "default", "inputs.success"),
        row("The same, on features made by hand", "by_hand", "inputs.success"),
        row("The same, with half of the rule stated", "stated", "inputs.success"),
        row('Input time until "ready"', "default", "seconds.ready"),
        row("Watching time until then", "default", "watching.ready"),
        ["Worst success of a ready policy, alone", *(_worst(runs[name, "default"]) for name in helps)],
    ]
    ratio = geometric_mean(
        median(runs[name, "default"], "seconds.success") / median(runs[name, "rival"], "seconds.success")
        for name in helps
    )
    note = (
        f"Medians (quartiles) of {len(lab.seeds)} seeds from {lab.seeds.start}; times are in seconds. A run that "
        f"fails counts at {BUDGET} inputs. The input time is {ratio:.2f} of the best baseline's (geometric mean)."
    )
    return [Sheet("Simulators that others wrote", ["", *helps], rows, note)]


def ways(folder: Path, name: str, help_: Mapping[str, Any]) -> dict[str, partial[Result]]:
    file = str(folder / f"{name}.yaml")
    by_hand = help_["by_hand"]
    taught = partial(to_success, file, **SETTINGS)
    return {
        "default": partial(to_ready, file, **SETTINGS),
        "rival": partial(taught, **RIVAL_OUTSIDE[name]),
        "stated": partial(taught, task=help_["stated"]),
        "by_hand": partial(
            taught,
            task={"define": by_hand["define"]},
            method=f"{__name__}:{Only.__name__}",
            method_options={"features": by_hand["features"]},
        ),
    }


def _worst(runs: Results) -> str:
    alone = values(runs, "success_alone")
    return share(min(alone)) if alone else "-"


class Only:
    """The default method, shown only some of the features."""

    def __init__(self, task: Task, seed: int, features: Sequence[str] = ()) -> None:
        self._places = tuple(sorted(map(task.index, features)))
        self._method = make_method("default", task.restricted(features, task.actions), seed)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return _Narrowed(self._places, self._method.fit(with_states(lessons, partial(_only, self._places))))


def _only(places: Sequence[int], states: Sequence[State]) -> list[State]:
    return [tuple(state[at] for at in places) for state in states]


@dataclass(frozen=True, eq=False)
class _Narrowed(Wrapper):
    places: tuple[int, ...]
    model: Model

    def convert(self, states: Sequence[State]) -> list[State]:
        return _only(self.places, states)

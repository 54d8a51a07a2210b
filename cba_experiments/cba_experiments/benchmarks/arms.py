"""What it costs the modelled person to teach Meta-World's 50 tasks by pointing, and in two other ways."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from cba_core.config.session import Session
from cba_core.kinds.values import State
from cba_core.method import Model
from cba_core.sim.evaluation import evaluate
from cba_core.sim.stopping_rule import REPORTING_STREAM
from cba_core.task.choice import Choice
from cba_core.terminal.sheet import Sheet, count, share
from cba_experiments.benchmarks.cloning import cloned
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.person import to_ready_only
from cba_experiments.benchmarks.plain_places import PlainPlaces
from cba_experiments.benchmarks.teaching import scripted_session
from cba_experiments.reports.figures import Results, median, values

BUDGET = 60
_ANSWER_SECONDS = 5  # A run that is given up counts as if it had spent its budget on answers.
_CHECKED = 20  # further episodes, on which a ready policy is scored as deployed


def arms(lab: OverSeeds, session: Path, only: Sequence[str] = ()) -> list[Sheet]:
    """The baselines are slow, so they get only the first seed."""
    from metaworld.env_dict import ALL_V3_ENVIRONMENTS, MT10_V3

    names = [name.removesuffix("-v3") for name in ALL_V3_ENVIRONMENTS]
    names = [name for name in names if name in only or not only]
    file = str(session)
    pointed = lab.run({name: partial(taught, file, name) for name in names})
    first = replace(lab, seeds=lab.seeds[:1])
    plain = first.run({name: partial(taught, file, name, plain=True) for name in names})
    clones = first.run({name: partial(cloned, file, name) for name in names})
    experts = first.run({name: partial(expert_alone, file, name) for name in names})
    rows = [
        [
            name + " *" * (f"{name}-v3" in MT10_V3),
            f"{sum(run['ready'] for run in pointed[name])} of {len(pointed[name])}",
            *(count(median(pointed[name], key)) for key in ("inputs", "seconds")),
            share(min(alone)) if (alone := values(pointed[name], "success_alone")) else "-",
            share(experts[name][0]["success"]),
            count(plain[name][0]["seconds"]) if plain[name][0]["ready"] else "not ready",
            share(clones[name][0]["success"]),
        ]
        for name in names
    ]
    columns = [
        "Task",
        "Ready",
        "Inputs",
        "Seconds",
        "Worst success alone",
        "Success of the teacher",
        "Seconds as plain values",
        "Success of a clone",
    ]
    return [Sheet("Meta-World", columns, rows, _note(pointed, plain, clones))]


def taught(file: str, name: str, seed: int, plain: bool = False) -> Result:
    """Teach one task until it is ready."""
    settings = _settings(name)
    if plain:
        settings["method"] = f"{PlainPlaces.__module__}:{PlainPlaces.__name__}"
    run = to_ready_only(file, seed, 0 if plain else _CHECKED, **settings)
    seconds = run["seconds.ready"] if run["ready"] else max(run["seconds.ready"], BUDGET * _ANSWER_SECONDS)
    return {
        "ready": run["ready"],
        "inputs": run["inputs.ready"],
        "seconds": seconds,
        "success_alone": run.get("success_alone"),
    }


def expert_alone(file: str, name: str, seed: int) -> Result:
    """Return how often the task succeeds when its scripted teacher decides every step, with no slips."""
    session = scripted_session(file, seed, "", _settings(name))
    assert session.simulation
    models = {robot: _Expert(session, robot) for robot in session.simulation.robots}
    return {"success": evaluate(session.simulation, models, seed, REPORTING_STREAM, _CHECKED)}


@dataclass(frozen=True, eq=False)
class _Expert(Model):
    session: Session
    robot: str

    def predict(self, states: Sequence[State]) -> list[Choice]:
        task = self.session.tasks[self.robot]
        return [task.choice(self.session.acceptable(self.robot, state)[0]) for state in states]


def _settings(name: str) -> dict[str, Any]:
    return {
        "options": {"make": {"env_name": f"{name}-v3"}},
        "script": {"function": f"teachers.py:{name.replace('-', '_')}", "budget": BUDGET},
    }


def _note(
    pointed: dict[str, list[Result]], plain: dict[str, list[Result]], clones: dict[str, list[Result]]
) -> str:
    runs: Results = [run for own in pointed.values() for run in own]
    mostly = sum(2 * sum(run["ready"] for run in own) > len(own) for own in pointed.values())
    always = sum(all(run["ready"] for run in own) for own in pointed.values())
    seconds = {name: median(own, "seconds") for name, own in pointed.items()}
    over_plain = geometric_mean(seconds[name] / own[0]["seconds"] for name, own in plain.items())
    cloning = {
        name: own[0]["seconds"] if own[0]["works"] else BUDGET * _ANSWER_SECONDS
        for name, own in clones.items()
    }
    over_cloning = geometric_mean(seconds[name] / cloning[name] for name in clones)
    demonstrating = median([own[0] for own in clones.values()], "seconds")
    return (
        f"* Tuned on. {mostly} of {len(pointed)} tasks became ready on most seeds, and {always} on all. "
        f"The median run took {median(runs, 'inputs'):g} inputs and {median(runs, 'seconds'):g} s. "
        f"As plain values, {sum(own[0]['ready'] for own in plain.values())} became ready, and pointing took "
        f"{over_plain:.2f} of the seconds (geometric mean). {sum(own[0]['works'] for own in clones.values())} clones "
        f"succeeded 90% of the time, their demonstrations took a median of {demonstrating:.0f} s, and pointing "
        f"took {over_cloning:.2f} of their seconds. A failure counts at {BUDGET} answers."
    )

"""What it costs the modelled person to teach actions with real values, on simulators that others wrote."""

from functools import partial
from pathlib import Path

from cba_core.errors import InputError
from cba_core.terminal.sheet import Sheet
from cba_experiments.benchmarks.outside import BUDGET, SETTINGS
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.person import to_success
from cba_experiments.benchmarks.tuning import RIVALS_WITH_VALUES
from cba_experiments.reports.figures import with_failures

_METHODS = {"default": {}, **RIVALS_WITH_VALUES}


def control(lab: OverSeeds, folder: Path) -> list[Sheet]:
    """Return the inputs that each method needs for each session file in a folder."""
    if not (files := sorted(folder.glob("*.yaml"))):
        raise InputError(f"{folder}: there is no session file in it. Give examples/control as --tasks")
    runs = lab.run({(file, name): run for file in files for name, run in methods(file).items()})
    rows = [
        [
            file.stem,
            *(with_failures(runs[file, name], "inputs.success", "converged", "failed") for name in _METHODS),
        ]
        for file in files
    ]
    note = (
        f"Inputs until the policy succeeds: medians (quartiles) of {len(lab.seeds)} seeds from {lab.seeds.start}. "
        f"A run that fails counts at {BUDGET} inputs."
    )
    return [Sheet("Actions with values", ["", *_METHODS], rows, note)]


def methods(file: Path) -> dict[str, partial[Result]]:
    return {name: partial(to_success, str(file), **SETTINGS, **changes) for name, changes in _METHODS.items()}

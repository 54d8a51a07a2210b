"""Runs experiments over seeds, in parallel, with a progress bar."""

import hashlib
import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Result = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)
Command = TypeVar("Command", bound=Callable[..., Any])


@dataclass(frozen=True)
class Lab:
    seeds: range
    jobs: int = -1
    cache: Path | None = None

    def run(self, experiments: Mapping[Key, partial[Result]]) -> dict[Key, list[Result]]:
        """Call each experiment with each seed."""
        trials = [(key, seed) for seed in self.seeds for key in experiments]
        calls = (delayed(_trial)(experiments[key], seed, self.cache) for key, seed in trials)
        workers = Parallel(1 if len(trials) == 1 else self.jobs, return_as="generator", batch_size=1)
        results: dict[Key, list[Result]] = {key: [] for key in experiments}
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            for result, (key, _) in zip(
                progress.track(workers(calls), len(trials), description="Runs"), trials, strict=True
            ):
                results[key].append(result)
        return results


def _trial(experiment: partial[Result], seed: int, cache: Path | None) -> Result:
    if cache is None:
        return experiment(seed=seed)
    name = json.dumps([experiment.func.__name__, experiment.args, experiment.keywords, seed], sort_keys=True)
    file = cache / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".part")
        draft.write_text(json.dumps({"trial": name, "result": experiment(seed=seed)}))
        draft.replace(file)
    result: Result = json.loads(file.read_text())["result"]
    return result


def seed_options(command: Command) -> Command:
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON."),
        click.option(
            "--jobs", type=click.IntRange(1), help="Processes to use; by default, one for each core."
        ),
        click.option("--first-seed", type=click.IntRange(0), default=0),
        click.option("--seeds", type=click.IntRange(1), default=10, help="How many seeds."),
    ):
        command = option(command)
    return command


cache_option = click.option(
    "--cache",
    type=click.Path(path_type=Path, file_okay=False),
    help="Keep each run's result in this folder, and reuse those there. Empty it when the code changes.",
)

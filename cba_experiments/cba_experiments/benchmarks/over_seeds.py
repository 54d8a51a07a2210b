"""Runs experiments over seeds, in parallel, and keeps their results if asked."""

import hashlib
import json
import shutil
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from joblib import Parallel, delayed

from cba_core.plugins.user_code import users_faults
from cba_core.terminal.progress import tracked

Result = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)
Command = TypeVar("Command", bound=Callable[..., Any])


@dataclass(frozen=True)
class OverSeeds:
    seeds: range
    jobs: int = -1
    cache: Path | None = None
    keep_sessions: bool = False  # gives each experiment a `folder` in the cache

    def has(self, experiment: partial[Result], seed: int) -> bool:
        return self.cache is not None and (self.cache / f"{_name(experiment, seed)[1]}.json").exists()

    def run(self, experiments: Mapping[Key, partial[Result]]) -> dict[Key, list[Result]]:
        """Call each experiment with each seed."""
        trials = [(key, seed) for seed in self.seeds for key in experiments]
        calls = (
            delayed(_trial)(experiments[key], seed, self.cache, self.keep_sessions) for key, seed in trials
        )
        workers = Parallel(1 if len(trials) == 1 else self.jobs, return_as="generator", batch_size=1)
        results: dict[Key, list[Result]] = {key: [] for key in experiments}
        finished = tracked(workers(calls), "Done", len(trials), "runs")
        for result, (key, _) in zip(finished, trials, strict=True):
            results[key].append(result)
        return results


def _name(experiment: partial[Result], seed: int) -> tuple[str, str]:
    name = json.dumps([experiment.func.__name__, experiment.args, experiment.keywords, seed], sort_keys=True)
    return name, hashlib.sha256(name.encode()).hexdigest()[:24]


@users_faults()
def _trial(experiment: partial[Result], seed: int, cache: Path | None, keep_session: bool) -> Result:
    if cache is None:
        return experiment(seed=seed)
    name, key = _name(experiment, seed)
    file = cache / f"{key}.json"
    folder = cache / key
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # All that can be there is the beginning of this same run.
        shutil.rmtree(folder, ignore_errors=True)
        made = experiment(seed=seed, **({"folder": folder} if keep_session else {}))
        draft = file.with_suffix(".part")
        draft.write_text(
            json.dumps({"trial": name, "result": made | ({"folder": key} if folder.exists() else {})})
        )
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

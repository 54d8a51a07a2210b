"""`cba replay`."""

import json
from pathlib import Path

import click
from rich.console import Console
from rich.progress import track

from cba_core import InputError, Learner
from cba_core.method import DEFAULT_AUTONOMY
from cba_experiments.benchmarks.recording import accuracy, read_recording, replay
from cba_experiments.reports.sheet import comparison, show


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--label", metavar="COLUMN", help="The column of actions, if it is not the last.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that is no feature; repeatable.")
@click.option("--method", default="default", help="The learning method.")
@click.option("--autonomy", default=DEFAULT_AUTONOMY, help="From 0 (ask readily) to 1 (hardly ever).")
@click.option("--seed", default=0)
@click.option(
    "--holdout", default=0.0, help="Share of rows, at the end, kept back to test the frozen policy."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    file: Path,
    label: str | None,
    ignore: tuple[str, ...],
    method: str,
    autonomy: float,
    seed: int,
    holdout: float,
    as_json: bool,
) -> None:
    """Stream a recorded log past a learner, in order, with the log as the teacher."""
    if not 0 <= holdout < 1:
        raise InputError(f"--holdout: expected a share from 0 to below 1, got {holdout}")
    recording = read_recording(file, label, ignore)
    states, actions = recording.states, recording.actions
    taught = max(round(len(states) * (1 - holdout)), 1)
    learner = Learner(recording.task, method, seed, autonomy)
    console = Console(stderr=True)
    steps = list(zip(states, actions, strict=True))[:taught]
    figures = replay(
        learner, track(steps, "Replaying", console=console, transient=True, disable=not console.is_terminal)
    )
    if taught < len(states):
        figures["accuracy"] = accuracy(learner, states[taught:], actions[taught:])
    if as_json:
        click.echo(json.dumps(figures))
    else:
        show([comparison(file.name, {method: [figures]})])

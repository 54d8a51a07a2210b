"""`cba replay`."""

import json
from pathlib import Path

import click

from cba_bringup.options import layout_options, say
from cba_core import InputError, Learner
from cba_core.config.session_file import with_references
from cba_core.method import DEFAULT_AUTONOMY
from cba_core.progress import tracked
from cba_core.storage.tables import Layout
from cba_experiments.benchmarks.recording import read_recording
from cba_experiments.benchmarks.replay import accuracy, replay
from cba_experiments.reports.sheet import comparison, show


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@layout_options
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that is no feature; repeatable.")
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="A feature that looks like a clock or a remark."
)
@click.option("--method", default="default", help="The learning method.")
@click.option("--autonomy", default=DEFAULT_AUTONOMY, help="From 0 (ask readily) to 1 (hardly ever).")
@click.option("--seed", default=0)
@click.option("--step-seconds", default=0.0, help="The time from one row to the next, if it is known.")
@click.option(
    "--holdout", default=0.0, help="Share of rows, at the end, kept back to test the frozen policy."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    file: Path,
    label: str | None,
    columns: tuple[str, ...],
    ignore: tuple[str, ...],
    keep: tuple[str, ...],
    method: str,
    autonomy: float,
    seed: int,
    step_seconds: float,
    holdout: float,
    as_json: bool,
) -> None:
    """Stream a recorded log past a learner, in order, with the log as the teacher."""
    if not 0 <= holdout < 1:
        raise InputError(f"--holdout: expected a share from 0 to below 1, got {holdout}")
    recording = read_recording(file, Layout(label, columns), ignore, keep)
    say(recording.notes)
    rows = len(recording)
    taught = max(round(rows * (1 - holdout)), 1)
    if holdout and taught == rows:
        raise InputError(f"--holdout: {holdout} of {rows} rows keeps none back")
    learner = Learner(
        recording.task,
        with_references({"method": method}, Path())["method"],
        seed,
        autonomy,
        step_seconds=step_seconds,
    )
    figures = replay(learner, tracked(recording.steps(0, taught), "Replaying", taught))
    if holdout:
        figures["accuracy"] = accuracy(learner, tracked(recording.steps(taught), "Testing", rows - taught))
    if as_json:
        click.echo(json.dumps(figures))
    else:
        notes = figures.pop("notes", [])
        show([comparison(file.name, {method: [figures]})])
        say(notes)

"""`cba replay`."""

import json
from pathlib import Path

import click

from cba_bringup.bag_options import bag_in, bag_options
from cba_bringup.options import layout_options, refuse_unused, say
from cba_core import InputError, Learner
from cba_core.config.packaged import open_session
from cba_core.config.session_file import with_references
from cba_core.method import DEFAULT_AUTONOMY
from cba_core.storage.bags import Bag, Recorded, read_bag
from cba_core.storage.compatibility import drivers_of
from cba_core.storage.tables import Layout
from cba_core.terminal.progress import tracked
from cba_core.terminal.sheet import show
from cba_experiments.benchmarks.recording import read_recording
from cba_experiments.benchmarks.replay import accuracy, replay
from cba_experiments.reports.figures import comparison


def _read_bag(bag: Bag, session: str | None) -> Recorded:
    if session is None:
        raise InputError(
            f"{bag.path}: this is a ROS bag; name the --session whose features and primitives apply"
        )
    loaded = open_session(session)
    return read_bag(bag, loaded.policies, loaded.robot_policies, drivers_of(loaded))


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@layout_options
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column that is no feature; repeatable.")
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="A feature that looks like a clock or a remark."
)
@click.option("--session", help="For a bag: the session file whose features and primitives apply.")
@bag_options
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
    session: str | None,
    robot: str,
    remap: dict[str, str] | None,
    every: float,
    clock_offset: float | None,
    method: str,
    autonomy: float,
    seed: int,
    step_seconds: float,
    holdout: float,
    as_json: bool,
) -> None:
    """Stream a CSV log or a bag past a learner, in order, with the log as the teacher."""
    if not 0 <= holdout < 1:
        raise InputError(f"--holdout: expected a share from 0 to below 1, got {holdout}")
    bag = bag_in(file, robot, remap, every, clock_offset)
    if bag is None and file.exists():
        refuse_unused(f"{file} is not a bag", "--session")
    recording = _read_bag(bag, session) if bag else read_recording(file, Layout(label, columns), ignore, keep)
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
        click.echo(json.dumps(figures | (dict(recording.counts) if isinstance(recording, Recorded) else {})))
    else:
        notes = figures.pop("notes", [])
        show([comparison(file.name, {method: [figures]})])
        say(notes)

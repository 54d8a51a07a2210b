"""`cba measure`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from cba_bringup.options import refuse_unused
from cba_core.terminal.sheet import show
from cba_experiments.benchmarks.arms import arms
from cba_experiments.benchmarks.control import control
from cba_experiments.benchmarks.outside import outside
from cba_experiments.benchmarks.over_seeds import OverSeeds, cache_option, seed_options
from cba_experiments.benchmarks.person_targets import person_targets
from cba_experiments.benchmarks.sizes import sizes
from cba_experiments.benchmarks.speed import speed
from cba_experiments.benchmarks.targets import targets


@click.command()
@click.argument(
    "what",
    type=click.Choice(["arms", "control", "outside", "person", "targets", "speed", "sizes"]),
    default="targets",
)
@click.option(
    "--log", "logs", multiple=True, type=click.Path(path_type=Path), help="A CSV log to replay as well."
)
@click.option(
    "--session",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    help="For person: the wall follower's file.",
)
@click.option(
    "--tasks",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="For arms, control and outside: a checkout's folder metaworld, control or outside in examples.",
)
@seed_options
@cache_option
def command(
    what: str,
    logs: tuple[Path, ...],
    files: tuple[Path, ...],
    tasks: Path | None,
    seeds: int,
    first_seed: int,
    jobs: int | None,
    as_json: bool,
    cache: Path | None,
) -> None:
    """Measure the default method, and print the tables of the docs.

    \b
    arms      its cost to the modelled person, who points, on Meta-World
    control   its cost to the modelled person, for actions with values
    outside   its cost to the modelled person, on simulators that others wrote
    person    its cost to the modelled person, and to people with habits
    targets   its cost to the exact script, against the published methods, DAgger and an ensemble
    speed     the time of a decision and of a refit
    sizes     the time of decisions, answers and explanations at the limits
    """
    if what != "person":
        refuse_unused("it is for cba measure person", "--session")
    if what not in ("arms", "control", "outside"):
        refuse_unused("it is for cba measure arms, control and outside", "--tasks")
    else:
        refuse_unused(f"no log is replayed for cba measure {what}", "--log")
    if what in ("speed", "sizes"):
        refuse_unused(
            "speed is timed afresh, in one process and on one seed", "--log", "--seeds", "--jobs", "--cache"
        )
    lab = OverSeeds(range(first_seed, first_seed + seeds), jobs or -1, cache)
    given, replayed = ([path.resolve() for path in paths] for paths in (files, logs))
    sheets = {
        "arms": partial(arms, lab, (tasks or Path("examples/metaworld")).resolve() / "session.yaml"),
        "control": partial(control, lab, (tasks or Path("examples/control")).resolve()),
        "outside": partial(outside, lab, (tasks or Path("examples/outside")).resolve()),
        "person": partial(person_targets, lab, given, replayed),
        "targets": partial(targets, lab, replayed),
        "speed": partial(speed, first_seed),
        "sizes": partial(sizes, first_seed),
    }[what]()
    if as_json:
        click.echo(json.dumps({"tables": [asdict(sheet) for sheet in sheets]}))
    else:
        show(sheets)

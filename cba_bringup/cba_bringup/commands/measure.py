"""`cba measure`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from cba_bringup.options import refuse_unused
from cba_experiments.benchmarks.lab import Lab, cache_option, seed_options
from cba_experiments.benchmarks.speed import speed
from cba_experiments.benchmarks.targets import targets
from cba_experiments.reports.sheet import show


@click.command()
@click.argument("what", type=click.Choice(["targets", "speed"]), default="targets")
@click.option(
    "--log", "logs", multiple=True, type=click.Path(path_type=Path), help="A CSV log to replay for targets."
)
@seed_options
@cache_option
def command(
    what: str,
    logs: tuple[Path, ...],
    seeds: int,
    first_seed: int,
    jobs: int | None,
    as_json: bool,
    cache: Path | None,
) -> None:
    """Measure the default method, and print the tables of the docs.

    \b
    targets   its teaching cost against the published methods, DAgger and an ensemble
    speed     the time of a decision and of a refit
    """
    if what != "targets":
        refuse_unused("only targets replays logs", "--log")
    if what == "speed":
        refuse_unused("speed is timed afresh, in one process and on one seed", "--seeds", "--jobs", "--cache")
    lab = Lab(range(first_seed, first_seed + seeds), jobs or -1, cache)
    sheets = speed(first_seed) if what == "speed" else targets(lab, [log.resolve() for log in logs])
    if as_json:
        click.echo(json.dumps({"tables": [asdict(sheet) for sheet in sheets]}))
    else:
        show(sheets)

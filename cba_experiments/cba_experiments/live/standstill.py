"""Time from a fault to a robot's standstill, for each protocol, on the emulators.

Each trial runs in a live session while the robot turns on the spot. The clock starts just before the fault is
caused, and stops when the emulator last sets the robot's speed to zero, so braking is not included.
"""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import click

from cba_experiments.rigs.emulated import FAULTS, KINDS, live_rig
from cba_experiments.rigs.processes import own_domain

PROTOCOLS = {"qrio1": "qrio", "qrio2": "qrio", "twist": "base", "stamped": "base"}


@click.command()
@click.option("--trials", type=click.IntRange(1), default=5, show_default=True)
@click.option("--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, help="By default, all.")
def main(trials: int, kinds: tuple[str, ...]) -> None:
    """Print the longest time of each fault, in seconds."""
    longest: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for kind in kinds or KINDS:
        with (
            own_domain() as domain,
            tempfile.TemporaryDirectory() as folder,
            live_rig(kind, domain, Path(folder), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as rig,
        ):
            for fault in FAULTS * trials:
                for robot, seconds in rig.strike(fault).items():
                    click.echo(f"{robot}, {fault}: {seconds:.3f}", err=True)
                    times = longest[PROTOCOLS.get(robot, robot)]
                    times[fault] = max(times[fault], seconds)
    click.echo(f"| Fault | {' | '.join(longest)} |\n|---|{'---|' * len(longest)}")
    for fault in FAULTS:
        click.echo(f"| {fault} | {' | '.join(f'{times[fault]:.2f}' for times in longest.values())} |")


if __name__ == "__main__":
    main()

"""How well a policy that was taught in simulation does through each driver, on its emulator.

The modelled person teaches until "ready". The policy is then frozen and never asks.
An episode is scored on the robots' true positions, not on what they report.
"""

import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import click
import numpy as np

from cba_experiments.benchmarks.teaching import teach
from cba_experiments.rigs.emulated import WALL_FOLLOWING, play_episodes
from cba_experiments.rigs.processes import CBA, own_domain

SESSIONS = {"tekkotsu": "beacon", "urbi": "beacon", "qrio": "sorting", "base": WALL_FOLLOWING}


@click.command()
@click.option("--episodes", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--driver", "drivers", type=click.Choice(list(SESSIONS)), multiple=True, help="By default, all."
)
@click.option("--seed", "seeds", type=int, multiple=True, default=[0], help="Teach and try once for each.")
@click.option("--speed", default=2.0, show_default=True, help="Delays of the network grow with it.")
def main(episodes: int, seeds: tuple[int, ...], speed: float, drivers: tuple[str, ...]) -> None:
    """Print the success in simulation and through the bridge."""
    for driver, seed in product(drivers or SESSIONS, seeds):
        with own_domain() as domain, tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            session = SESSIONS[driver]
            taught = teach(str(session), seed, folder=folder / "sim", script={"person": True})
            subprocess.run(
                [CBA, "freeze", folder / "sim", folder / "policy.json"], check=True, stdout=sys.stderr
            )
            frozen = ("--frozen", folder / "policy.json", "--when-unsure", "act")
            body = ("--body", "emulator", "--driver", driver)
            scores = play_episodes(
                domain, folder / "out", episodes, session, *frozen, *body, "--seed", seed, speed=speed
            )
        click.echo(
            f"{driver}, seed {seed}: {taught['inputs']} inputs, {taught['success']:.2f} in simulation, "
            f"{np.mean(scores):.2f} through the bridge"
        )


if __name__ == "__main__":
    main()

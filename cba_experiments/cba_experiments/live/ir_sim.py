"""The wall follower on a base in ir-sim, in real time. Everything is measured on the base's true motion.

python -m cba_experiments.live.ir_sim teach policy.json
python -m cba_experiments.live.ir_sim laps policy.json
sudo unshare --net python -m cba_experiments.live.ir_sim faults policy.json
"""

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from cba_experiments.rigs.ir_sim import FAULTS, FaultRun, Session, base_in
from cba_experiments.rigs.processes import CBA, own_domain


@click.group()
def main() -> None:
    pass


@contextmanager
def session_in(room: str, changes: dict[str, Any]) -> Iterator[Session]:
    with ExitStack() as stack:
        domain, folder = (
            stack.enter_context(own_domain()),
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
        )
        stack.enter_context(base_in(room, domain))
        yield Session(stack, domain, folder, room, changes)


@main.command()
@click.argument("policy")
@click.option("--laps", default=3, show_default=True)
@click.option("--seed", default=0, show_default=True)
def teach(policy: str, laps: int, seed: int) -> None:
    """Let the example's scripted teacher answer and correct for some laps of room.yaml, and freeze the policy."""
    with session_in(
        "room.yaml", {"teacher": "scripted", "seed": seed, "script": {"evaluate": False}}
    ) as session:
        figures = session.drive(laps)
        subprocess.run([CBA, "freeze", session.out, policy], check=True, stdout=sys.stderr)
    click.echo(json.dumps(figures))


@main.command()
@click.argument("policy", type=click.Path(exists=True, resolve_path=True))
@click.option("--laps", "count", default=20, show_default=True)
@click.option("--when-unsure", type=click.Choice(["act", "stop"]), default="act", show_default=True)
def laps(policy: str, count: int, when_unsure: str) -> None:
    """Run the frozen policy round hall.yaml, in which it was not taught."""
    with session_in(
        "hall.yaml", {"teacher": "none", "frozen": policy, "when_unsure": when_unsure}
    ) as session:
        click.echo(json.dumps(session.drive(count)))


@main.command()
@click.argument("policy", type=click.Path(exists=True, resolve_path=True))
@click.option("--faults", "count", default=200, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--only", type=click.Choice(FAULTS), multiple=True, default=FAULTS)
def faults(policy: str, count: int, seed: int, only: tuple[str, ...]) -> None:
    """Strike the moving base, which has a host of its own, and time each standstill."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    seconds: dict[str, list[float]] = {fault: [] for fault in only}
    with ExitStack() as stack:
        run = FaultRun(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())), policy, seed)
        for number in range(count):
            fault = only[number % len(only)]
            seconds[fault].append(run.strike(fault))
            click.echo(f"{number + 1}, {fault}: {seconds[fault][-1]:.3f}", err=True)
    click.echo("| Fault | Trials | Longest | Over 0.5 s |\n|---|---|---|---|")
    for fault, times in seconds.items():
        click.echo(
            f"| {fault} | {len(times)} | {max(times, default=0):.2f} | {sum(t > 0.5 for t in times)} |"
        )


if __name__ == "__main__":
    main()

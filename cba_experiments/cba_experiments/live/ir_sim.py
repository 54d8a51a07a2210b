"""The wall follower on a base in ir-sim, in real time. Everything is measured on the base's true motion.

python -m cba_experiments.live.ir_sim teach policy.json
python -m cba_experiments.live.ir_sim ready
python -m cba_experiments.live.ir_sim laps policy.json
sudo unshare --net python -m cba_experiments.live.ir_sim faults policy.json
"""

import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click
from std_srvs.srv import Trigger

from cba_core.storage.entries.evidence import EpisodeMark
from cba_core.storage.store import Store
from cba_experiments.rigs.ir_sim import EPISODE, FAULTS, FaultRun, Session, base_in, write_session
from cba_experiments.rigs.processes import CBA, own_domain, probe, read_log, started
from cba_msgs import msg, srv


@click.group()
def main() -> None:
    pass


@contextmanager
def session_in(room: str, changes: dict[str, Any]) -> Iterator[Session]:
    with ExitStack() as stack:
        domain = stack.enter_context(own_domain())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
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
@click.option("--robots", default=3, show_default=True)
@click.option("--seed", default=0, show_default=True)
def ready(robots: int, seed: int) -> None:
    """Let the modelled person teach bases from nothing until the session says "ready", with no simulator of ours."""
    names = [f"/base{number}" for number in range(robots)]
    put_back = 0
    changes = {
        "teacher": "scripted",
        "seed": seed,
        "script": {"person": True, "begins_tests": True},
        "episode": EPISODE,
    }
    with ExitStack() as stack:
        domain = stack.enter_context(own_domain())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in names:
            stack.enter_context(base_in("room.yaml", domain, name))
        command = write_session(folder, changes | {"robots": robots, "addresses": names})
        session = stack.enter_context(started(domain, *command, stdout=sys.stderr))
        hand = stack.enter_context(probe(domain))
        fleets = hand.heard(msg.Fleet, "teacher/fleet")
        controls = hand.heard(msg.Control, "teacher/control")
        while session.poll() is None:
            due = time.monotonic() + 1.5
            hand.until(lambda due=due: time.monotonic() > due)  # type: ignore[misc]
            if controls and controls[-1].repositioning:
                put_back += all(hand.call(Trigger, f"{name}/put_back").success for name in names)
                hand.call(srv.Command, "teacher/resume")
            elif fleets and any("release" in robot.hold for robot in fleets[-1].robots):
                hand.call(srv.Command, "teacher/release")
        marks = sum(isinstance(entry, EpisodeMark) for entry in read_log(folder / "out").entries)
        with Store.read(folder / "out") as store:
            tests = [
                [ending["why"] for ending in test["endings"]]
                for test in store.get("tests", {}).get("newest", ())
            ]
            click.echo(
                json.dumps(store.get("result", {}) | {"put_back": put_back, "marks": marks, "tests": tests})
            )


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

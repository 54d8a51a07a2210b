"""What it costs the scripted teacher to make the two arms of examples/arm ready, on ROS."""

import json
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click
from std_msgs.msg import UInt8

from cba_core.storage.store import Store
from cba_experiments.rigs.processes import CBA, EXAMPLES, own_domain, probe, started
from cba_msgs import msg, srv

_WORKING = 0  # the state of a batch that can be sorted


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True)
@click.option("--speed", default=10, show_default=True, help="Of the arms, against real time.")
@click.option("--minutes", default=15.0, show_default=True, help="After which it gives up.")
@click.option("--out", type=click.Path(path_type=Path), help="A new folder in which to keep the session.")
def main(seed: int, speed: int, minutes: float, out: Path | None) -> None:
    example = EXAMPLES / "arm"
    with ExitStack() as stack:
        domain = stack.enter_context(own_domain())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        out = out or folder / "out"
        printed = folder / "arms.txt"
        arms = sys.executable, example / "arms.py", "--speed", speed, "--seed", seed
        stack.enter_context(started(domain, *arms, stdout=stack.enter_context(printed.open("w"))))
        run = CBA, "run", example / "session.yaml", "--teacher", "scripted", "--seed", seed, "--out", out
        session = stack.enter_context(started(domain, *run, stdout=sys.stderr))
        hand = stack.enter_context(probe(domain, "/arms"))
        fleets = hand.heard(msg.Fleet, "teacher/fleet")
        controls = hand.heard(msg.Control, "teacher/control")
        batches = hand.heard(UInt8, "/batch", 1)
        give_up_at = time.monotonic() + 60 * minutes
        while session.poll() is None and time.monotonic() < give_up_at:
            due = time.monotonic() + 0.5
            hand.until(lambda due=due: time.monotonic() > due)  # type: ignore[misc]
            # These are the two keys that a person would press: P once a new batch is dealt, and R.
            if controls and controls[-1].repositioning and batches and batches[-1].data == _WORKING:
                hand.call(srv.Command, "teacher/resume")
            elif fleets and any("release" in robot.hold for robot in fleets[-1].robots):
                hand.call(srv.Command, "teacher/release")
        endings = Counter(line for line in printed.read_text().splitlines() if line.startswith("The batch"))
        with Store.read(out) as store:
            unfinished = {"ready": False, "inputs": fleets[-1].demonstrations + fleets[-1].corrections}
            tests = len(store.get("tests", {}).get("newest", ()))
            click.echo(json.dumps(store.get("result", unfinished) | {"tests": tests, "batches": endings}))


if __name__ == "__main__":
    main()

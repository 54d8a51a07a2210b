"""Teaches a session while its nodes are killed and paused and its network fails, then audits it.

As root, from the tests folder:  unshare --net ../.venv/bin/python -m faults.run --faults 200
"""

import asyncio
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from cba_core.storage.store import Store
from cba_experiments.rigs.network import Trouble
from faults.audit import MotionAudit, audit_inputs
from faults.cluster import Cluster
from faults.witness import Witness

RECOVERY_SECONDS = 90
FAILURES = ("lost", "duplicated", "misplaced", "unwanted_motions")


class FaultRun:
    def __init__(self, cluster, seed):
        self.cluster, self.rng = cluster, random.Random(seed)
        self.witness = Witness(cluster, random.Random(seed + 1))
        self.view = self.witness.client.view
        self.faults, self.holds = Counter(), []

    async def until(self, what, condition):
        deadline = time.monotonic() + RECOVERY_SECONDS
        while not condition():
            self.cluster.check_alive()
            if time.monotonic() > deadline:
                raise RuntimeError(
                    f"waited in vain until {what}: {self.view.control}, {self.witness.statuses}"
                )
            await asyncio.sleep(0.05)

    async def insist(self, verb, **fields):
        deadline = time.monotonic() + RECOVERY_SECONDS
        while not (await self.witness.send(verb, **fields))["accepted"]:
            self.cluster.check_alive()
            assert time.monotonic() < deadline, f"{verb} was never accepted"
            await asyncio.sleep(0.2)

    async def goes_on(self):
        """The session has recovered when an input is accepted and every robot's body takes a new goal."""
        bodies, given = self.witness.bodies, len(self.witness.attempts)
        before = {robot: body.last_decision for robot, body in bodies.items()}

        def moved(robot):
            return robot in bodies and bodies[robot].last_decision not in ("", before.get(robot))

        await self.until("every robot moves", lambda: all(map(moved, self.cluster.session.names)))
        await self.until(
            "an input is accepted", lambda: any(a.accepted for a in self.witness.attempts[given:])
        )

    async def kill(self, names):
        for name in names:
            self.faults[f"kill {name}"] += 1
            self.cluster.kill(name)
            await asyncio.sleep(self.rng.uniform(0, 0.3))
        if "teacher" not in names and self.rng.random() < 0.3:
            dead = {robot for name in names for robot in self.cluster.robots_of(name)}
            await self.until("the dead are offline", lambda: not any(self.view.robot(r).online for r in dead))
            await self.until(
                "their requests are gone", lambda: not dead & {i.request.robot for i in self.view.queue}
            )
        for name in self.rng.sample(names, len(names)):
            self.cluster.start(name)

    async def kill_some(self):
        await self.kill(self.rng.sample(list(self.cluster.nodes), self.rng.choice([1, 1, 2, 3])))

    async def kill_while_stopped(self):
        await self.insist("stop_all")
        await self.until(
            "the bodies have heard", lambda: all(body.held for body in self.witness.bodies.values())
        )
        start = time.time()
        await self.kill(["teacher", *self.rng.sample([n for n in self.cluster.nodes if n != "teacher"], 1)])
        await self.until("the teacher node is gone", lambda: not self.view.connected)
        await self.until(
            "all are back", lambda: self.view.connected and all(r.online for r in self.view.fleet.robots)
        )
        await asyncio.sleep(2)
        self.holds.append((start, time.time()))
        await self.insist("release")

    async def pause(self):
        self.faults["pause"] += 1
        process = self.cluster.processes[self.rng.choice(list(self.cluster.nodes))]
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(self.rng.uniform(0.3, 4.5))
        process.send_signal(signal.SIGCONT)

    async def trouble(self, kind, trouble):
        self.faults[kind] += 1
        host = self.rng.choice(list(self.cluster.nodes))
        self.cluster.network.trouble[host] = trouble
        await asyncio.sleep(self.rng.uniform(1, 4.5))
        self.cluster.network.trouble.pop(host, None)

    def rounds(self):
        """Each round has a fault of a process and one of the network, and all kinds come up in turn."""
        troubles = {"loss": Trouble(loss=0.3), "delay": Trouble(delay=0.5), "partition": Trouble(loss=1.0)}
        while True:
            processes = [self.kill_some, self.pause, self.kill_some]
            self.rng.shuffle(processes)
            for fault, (kind, trouble) in zip(
                processes, self.rng.sample(list(troubles.items()), 3), strict=True
            ):
                yield fault(), self.trouble(kind, trouble)
            yield (self.kill_while_stopped(),)

    async def run(self, faults):
        for name in self.cluster.nodes:
            self.cluster.start(name)
        teaching = asyncio.create_task(self.witness.teach())
        teaching.add_done_callback(lambda task: task.cancelled() or task.result())  # shows why it died
        # One robot asks at every step, so that there is always an input in flight when a fault strikes.
        await self.insist("configure", robot="robot2", key="phase", value="teleoperation")
        await self.goes_on()
        refusal = await asyncio.to_thread(self.cluster.namesake)
        assert "is running on this network" in refusal.stderr, refusal
        rounds = self.rounds()
        while self.faults.total() < faults or not self.holds:
            await asyncio.gather(*next(rounds))
            await self.goes_on()
            print(f"{self.faults.total()} faults, {len(self.witness.attempts)} inputs sent", file=sys.stderr)
        teaching.cancel()
        await self.until("every learner has the whole log", self.caught_up)

    def caught_up(self):
        with Store.read(self.cluster.out) as store:
            return {status.revision for status in self.witness.statuses.values()} == {len(store.entries())}

    def audit(self):
        with Store.read(self.cluster.out) as store:
            entries, walls = store.entries(), store.wall_times()
        motions = [json.loads(line) for line in self.cluster.motions.read_text().splitlines()]
        steps = dict(self.witness.steps)
        unwanted = MotionAudit(self.cluster.session, entries, walls, steps).unwanted(motions, self.holds)
        return audit_inputs(self.witness.attempts, entries) | {
            "faults": self.faults.total(),
            "by_kind": dict(self.faults),
            "motions": len(motions),
            "motions_with_no_decision_heard": sum(motion["decision_id"] not in steps for motion in motions),
            "unwanted_motions": len(unwanted),
            "reasons": dict(Counter(reason.split(": ")[1] for reason in unwanted)),
            "examples": unwanted[:5],
        }


@click.command()
@click.option("--faults", default=200)
@click.option("--seed", default=0)
@click.option("--broken", default="", help="Faults to build into the nodes, from broken.py, with commas.")
@click.option(
    "--folder", type=click.Path(path_type=Path), help="Where to keep the session and the nodes' logs."
)
def main(faults, seed, broken, folder):
    folder = folder or Path(tempfile.mkdtemp(prefix="cba-faults-"))
    folder.mkdir(exist_ok=True)
    cluster = Cluster(folder, broken)
    os.environ.update(cluster.environment)
    run, stalled = FaultRun(cluster, seed), ""
    try:
        asyncio.run(run.run(faults))
    except RuntimeError as error:
        stalled = str(error)
    finally:
        cluster.kill_all()
    result = run.audit() | {"stalled": stalled}
    print(json.dumps(result), flush=True)
    # The witness's threads are still spinning.
    os._exit(1 if stalled or any(result[key] for key in FAILURES) else 0)


if __name__ == "__main__":
    main()

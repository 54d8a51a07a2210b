"""Return on human effort (Hoque and others, Fleet-DAgger, 2022) for each order of the queue, in beacon homing.

It is teachers / robots * reward / (1 + the teachers' time, in hundreds of steps), after a fixed time. The reward
is the number of robots that have parked, over all episodes, and a step is one tick. Each figure is a mean over
seeds, then its difference from the first order's on the same seeds, then the standard error of that difference.
"""

import json
from collections.abc import Sequence

import click
import numpy as np
from scipy.stats import sem

from cba_core.arrays import squared_distances
from cba_core.method import NO_CONTEXT, Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.default.encoding import encoding
from cba_core.methods.schema import Schema
from cba_core.records import Request
from cba_core.sim.offline import OfflineSession
from cba_core.sim.scripted_teacher import Errand, ScriptedTeacher
from cba_experiments.benchmarks.teaching import scripted_session

ORDERS = ("fifo", "random", "alike", "freeing")
CANDIDATES = 4


class Colleagues(ScriptedTeacher):
    """Several scripted teachers, each of whom picks among the requests that no other has taken."""

    def __init__(self, offline: OfflineSession, teachers: int, order: str) -> None:
        session = offline.teaching.session
        super().__init__(offline.teaching, offline.recorder, np.random.default_rng([session.seed, 3]))
        self._errands: list[Errand | None] = [None] * teachers
        self._pick = getattr(self, order)
        self._task = session.policies["beacon"]
        self._method = make_method(session.method, self._task, session.seed)

    def attend(self) -> None:
        steps = self._steps
        for teacher, errand in enumerate(self._errands):
            self._errand, self._steps = errand, [seen for seen in steps if not self._taken(seen[0].id)]
            super().attend()
            self._errands[teacher] = self._errand

    def _taken(self, ref: str) -> bool:
        return any(errand and errand.ref == ref for errand in self._errands)

    def _answer(self, request: Request) -> None:
        if free := [one for one in self._teaching.ordered() or [request] if not self._taken(one.id)]:
            super()._answer(self._pick(free) if len(free) > 1 else free[0])

    def fifo(self, requests: Sequence[Request]) -> Request:
        return requests[0]

    def random(self, requests: Sequence[Request]) -> Request:
        return requests[int(self._rng.integers(len(requests)))]

    def alike(self, requests: Sequence[Request]) -> Request:
        """Return the state that most other waiting robots are near."""
        points = encoding(Schema.of(self._task))([request.state for request in requests])[0]
        points = (points - points.mean(axis=0)) / points.std(axis=0).clip(1e-9)
        return requests[np.exp(-squared_distances(points, points) / 2).sum(axis=1).argmax()]

    def freeing(self, requests: Sequence[Request]) -> Request:
        """Put first the request, among a few, that would free the most robots if its suggestion were the answer."""
        lessons = self._teaching.log.lessons("beacon", self._task)
        states = [request.state for request in requests]

        def still_asking(request: Request) -> int:
            model = self._method.fit([*lessons, Lesson(request.state, self._task.choice(request.suggestion))])
            decisions = model.decide_all(states, self._teaching.session.autonomy, [NO_CONTEXT] * len(states))
            return sum(decision.ask for decision in decisions)

        candidates = [one for one in requests[:: -(-len(requests) // CANDIDATES)] if one.suggestion]
        return min(candidates, key=still_asking, default=requests[0])


def run(order: str, robots: int, teachers: int, seconds: float, seed: int) -> list[float]:
    session = scripted_session("beacon", seed, "", {"robots": robots})
    offline = OfflineSession(session)
    teaching = offline.teaching
    offline.teacher = Colleagues(offline, teachers, order)
    while teaching.timeline.time < seconds:
        offline.step(examine=False)
    assert offline.simulation.world and session.simulation
    reward = robots * (sum(success for _, success in teaching.results) + offline.simulation.world.success)
    effort = teaching.log.inputs * session.script.seconds / session.simulation.tick / 100
    waiting = teaching.timeline.tally.waited / robots
    return [teachers / robots * reward / (1 + effort), reward, teaching.log.inputs, waiting]


@click.command(help=__doc__)
@click.option("--robots", default=100, show_default=True)
@click.option("--teachers", multiple=True, default=(1, 3), show_default=True)
@click.option(
    "--order", "orders", multiple=True, type=click.Choice(ORDERS), default=ORDERS, show_default=True
)
@click.option("--seconds", default=120.0, show_default=True)
@click.option("--seeds", type=click.IntRange(2), default=30, show_default=True)
@click.option("--first-seed", default=0)
def main(
    robots: int, teachers: Sequence[int], orders: Sequence[str], seconds: float, seeds: int, first_seed: int
) -> None:
    chosen = range(first_seed, first_seed + seeds)
    for count in teachers:
        runs = np.array([[run(order, robots, count, seconds, seed) for seed in chosen] for order in orders])
        for order, own, gains in zip(orders, runs, runs - runs[0], strict=True):
            columns = np.round([own.mean(axis=0), gains.mean(axis=0), sem(gains)], 3).T.tolist()
            figures = dict(zip(("return", "parked", "inputs", "seconds_waiting"), columns, strict=True))
            click.echo(json.dumps({"teachers": count, "order": order, **figures}))


if __name__ == "__main__":
    main()

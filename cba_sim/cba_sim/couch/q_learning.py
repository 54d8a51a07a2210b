"""The imitation paper's baseline: each carrier learns by trial and error, with a reward only on delivery.

As in the paper, the update is the one for non-deterministic worlds, and joint actions that have no effect are
left out. The hallway looks the same all along, which defeats Q-learning, so by default the carriers are told
where they are. Otherwise they get the learners' features, without the noise.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import cache
from itertools import product
from random import Random
from typing import Any

from cba_sim.couch.house import ACTIONS, FRONT, REAR, START, Joint, Situation, after
from cba_sim.couch.world import ALLOWED

MOST_STEPS = 300_000
EPISODE_STEPS = 2000

_view = cache(Situation.view)


@cache
def _effective(now: Situation) -> list[Joint]:
    return [joint for joint in product(ACTIONS, ACTIONS) if after(now, joint) != now]


class _Carrier:
    def __init__(self, end: int, told_pose: bool) -> None:
        self._sees: Callable[[Situation], Hashable] = (
            (lambda now: now) if told_pose else lambda now: _view(now, end)
        )
        self._values: dict[Hashable, dict[str, float]] = defaultdict(lambda: dict.fromkeys(ACTIONS, 0.0))
        self._visits: Counter[tuple[Hashable, str]] = Counter()

    def values(self, now: Situation) -> dict[str, float]:
        return self._values[self._sees(now)]

    def learn(self, now: Situation, action: str, worth: float, decay: float) -> None:
        visit = self._sees(now), action
        self._visits[visit] += 1
        values = self.values(now)
        values[action] += (worth - values[action]) / (1 + self._visits[visit]) ** decay


def q_learning(
    seed: int,
    told_pose: bool = True,
    exploration: float = 0.2,
    discount: float = 0.9,
    decay: float = 0.6,
    most_steps: int = MOST_STEPS,
) -> dict[str, Any]:
    """The steps taken until the greedy policy delivers in time. The rate of learning is visits ** -decay."""
    random, carriers = Random(seed), (_Carrier(FRONT, told_pose), _Carrier(REAR, told_pose))
    steps = episodes = 0
    converged = False
    while steps < most_steps and not converged:
        now, deadline = START, min(steps + EPISODE_STEPS, most_steps)
        while not now.delivered and steps < deadline:
            joint = random.choice(
                _effective(now) if random.random() < exploration else _greedy(carriers, now)
            )
            following = after(now, joint)
            for carrier, action in zip(carriers, joint, strict=True):
                worth = 1.0 if following.delivered else discount * max(carrier.values(following).values())
                carrier.learn(now, action, worth, decay)
            now, steps = following, steps + 1
        episodes += 1
        converged = _delivers(carriers)
    return {"steps": steps, "episodes": episodes, "success": float(converged), "converged": converged}


def _greedy(carriers: tuple[_Carrier, _Carrier], now: Situation) -> list[Joint]:
    front, rear = (carrier.values(now) for carrier in carriers)
    worths = {joint: front[joint[FRONT]] + rear[joint[REAR]] for joint in _effective(now)}
    best = max(worths.values())
    return [joint for joint, worth in worths.items() if worth == best]


def _delivers(carriers: tuple[_Carrier, _Carrier]) -> bool:
    now = START
    for _ in range(ALLOWED):
        now = after(now, _greedy(carriers, now)[0])
        if now.delivered:
            return True
    return False

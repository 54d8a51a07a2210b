"""What "free or blocked" costs to teach by camera, against uncertainty sampling by logistic regression.

A scripted driver visits 15 rendered rooms. Both learners may ask, and are corrected when wrong; each is an input.
They are tested on 15 other rooms. The regression runs on the encoder's plain numbers, and on the contrasts that the
default method makes of them. Rooms 0 to 29 were used for tuning; `--tune --first-room 0` repeats the baselines'.
"""

import argparse
import runpy
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_sample_images
from sklearn.linear_model import LogisticRegression

from cba_core import Decision, Feature, Learner, Task
from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.vision.embeddings import Embeddings
from cba_core.vision.encoder import DEFAULT, load_encoder
from cba_core.vision.picture import Picture

_ROOM = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "camera" / "room.py"))
NEAR = _ROOM["NEAR"]
Room = _ROOM["Room"]
acceptable = _ROOM["acceptable"]
Seen = Sequence[tuple[Picture, float]]  # each with the metres that are clear ahead
ROOMS = 30
VISITS = 5
STEPS = 10
BUDGET = 60
MOST = 100
TUNED = {"contrasts": (1000, 0.55), "plain numbers": (10000, 0.55)}  # C, and the chance at which it acts
GRID = list(product((1, 10, 100, 1000, 10000), (0.55, 0.6, 0.75, 0.9)))


def visits(seed: int) -> Iterator[tuple[Picture, float]]:
    room = Room(seed)
    for _ in range(VISITS):
        room.place()
        for _ in range(STEPS):
            yield Picture.of(room.picture()), (clear := room.clear())
            room.move(*((0.3, 0) if clear > NEAR else (0, 0.6)), room.rng.uniform(0.7, 1.3))
    room.close()


class Logistic:
    """`rows` are the numbers for each picture."""

    def __init__(self, rows: Mapping[Picture, Array], c: float, sure: float) -> None:
        self._rows = rows
        self._c = c
        self._sure = sure
        self._shown: list[Array] = []
        self._actions: list[str] = []
        self._model: Any = None

    def demonstrate(self, state: Sequence[Picture], action: str) -> None:
        self._shown.append(self._rows[state[0]])
        self._actions.append(action)
        if len(set(self._actions)) > 1:
            self._model = LogisticRegression(C=self._c, max_iter=1000).fit(self._shown, self._actions)

    correct = demonstrate

    def decide(self, state: Sequence[Picture]) -> Decision:
        if self._model is None:
            return Decision(None, 0, True, Reason.UNTAUGHT)
        (chances,) = self._model.predict_proba([self._rows[state[0]]])
        return Decision(
            self._model.classes_[chances.argmax()], chances.max(), chances.max() < self._sure, Reason.TORN
        )

    def predict(self, states: Sequence[Sequence[Picture]]) -> Sequence[str | None]:
        return (
            self._model.predict([self._rows[s[0]] for s in states]) if self._model else [None] * len(states)
        )


def teach(learner: Learner | Logistic, seen: Seen, seed: int, budget: int) -> tuple[Any, ...]:
    """Inputs until 95% right; the share right at the budget, and with no margin; the share wrong while alone."""
    rng = np.random.default_rng(seed)
    rooms = rng.permutation(np.arange(len(seen)).reshape(ROOMS, VISITS, STEPS))
    stream = rng.permutation(rooms[: ROOMS // 2].reshape(-1, STEPS)).ravel()
    test = [seen[index] for index in rooms[ROOMS // 2 :].ravel()]

    def right() -> Array:
        guesses = learner.predict([[picture] for picture, _ in test])
        ranks = [
            (guess in acceptable(clear), guess == acceptable(clear)[0])
            for guess, (_, clear) in zip(guesses, test, strict=True)
        ]
        return np.mean(ranks, axis=0)

    inputs = 0
    reached = np.inf
    at_budget = None
    alone: list[bool] = []
    for picture, clear in (seen[index] for index in stream):
        decision = learner.decide([picture])
        wanted = acceptable(clear)
        alone += [] if decision.ask else [decision.action not in wanted]
        if decision.ask or alone[-1]:
            (learner.demonstrate if decision.ask else learner.correct)([picture], wanted[0])
            inputs += 1
            reached = inputs if reached > inputs and right()[0] >= 0.95 else reached
            at_budget = right() if inputs == budget else at_budget
        if inputs >= (MOST if reached > inputs else budget):
            break
    return reached, *(right() if at_budget is None else at_budget), np.mean(alone or 0), min(inputs, BUDGET)


def report(name: str, learners: Sequence[Learner | Logistic], seen: Seen, budget: int = BUDGET) -> None:
    results = np.array([teach(learner, seen, seed, budget) for seed, learner in enumerate(learners)])
    reached, right, strictly, wrong, given = np.median(results, axis=0)
    within = (results[:, 0] <= BUDGET).sum()
    print(
        f"{name}: 95% after {reached:g} inputs (within {BUDGET} in {within} of {len(results)}); "
        f"after {given:g}, {right:.1%} right ({strictly:.1%} with no margin); {wrong:.1%} wrong while alone",
        flush=True,
    )


def scenes(room: int) -> dict[str, list[Array]]:
    """Pictures of each kind that no learner was shown."""
    rng = np.random.default_rng(0)
    new = [p.pixels for n in range(4) for p, _ in list(visits(room + n))[::10]]
    corners = list(product((0, 90, 180), (0, 160, 320)))
    return {
        "new rooms": new,
        "photographs": [x[a : a + 240, b : b + 320] for x in load_sample_images().images for a, b in corners],
        "a covered or dazzled lens": [rng.integers(x, x + 6, (240, 320, 3)) for x in (0, 20, 120, 250)],
        "lights out": [pixels // 10 for pixels in new],
        "upside down": [pixels[::-1, ::-1] for pixels in new],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=DEFAULT)
    parser.add_argument("--first-room", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tune", action="store_true")
    given = parser.parse_args()
    seen = [step for room in range(ROOMS) for step in visits(given.first_room + room)]
    load_encoder(given.encoder)
    pictures = [picture for picture, _ in seen]
    began = time.process_time()
    album = Embeddings.of(given.encoder, [picture.uri for picture in pictures])
    print(f"{given.encoder}: {(time.process_time() - began) / len(seen) * 1000:.0f} ms of CPU for a picture")
    plain = album.numbers.reshape(len(seen), -1)
    plain = (plain - plain.mean(axis=0)) / np.linalg.norm(plain.std(axis=0))
    for name, numbers in ("contrasts", album.vectors), ("plain numbers", plain):
        # A rotation into as many columns as there are pictures changes nothing for the regression but its speed.
        rows = dict(zip(pictures, np.asarray(np.linalg.qr(numbers.T, mode="r")).T.astype(float), strict=True))
        for c, sure in GRID if given.tune else [TUNED[name]]:
            learners: list[Any] = [Logistic(rows, c, sure) for _ in range(given.seeds)]
            report(f"logistic on {name}, C {c}, sure at {sure}", learners, seen, 0 if given.tune else BUDGET)
    if given.tune:
        return
    task = Task([Feature("view", image=True, encoder=given.encoder)], ["forward", "turn"])
    report("default", learners := [Learner(task) for _ in range(given.seeds)], seen)
    for kind, views in scenes(given.first_room + ROOMS).items():
        asked = [learner.decide([view]).ask for view in map(Picture.of, views) for learner in learners]
        print(f"It asks about {np.mean(asked):.0%} of {kind}")


if __name__ == "__main__":
    main()

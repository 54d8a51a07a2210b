"""Any other method on a task with pictures: it gets each picture as a few principal components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.method import NO_CONTEXT, Context, Decision, Lesson, Method, Model
from cba_core.methods.examples import Array
from cba_core.methods.gated import UNFAMILIAR
from cba_core.methods.sight.fitted import Album, Seen
from cba_core.methods.sight.model import Seeing, thinned
from cba_core.robot.policy import decide_all
from cba_core.task import Feature, State, Task

COMPONENTS = 12


def vectors(album: Album) -> Array:
    """All that the default method knows of each picture, in one row."""
    cells = album.cells.reshape(len(album.cells), -1) / album.cells.shape[1] ** 0.5
    return np.hstack([cells, *album.wholes])


class Projected:
    def __init__(self, task: Task, build: Callable[[Task], Method]) -> None:
        others = [replace(f, compute=None, source="private") for f in task.features if not f.image]
        parts = [Feature(f"{task.names[column]}.{n}") for column in task.pictures for n in range(COMPONENTS)]
        self._seeing, self._method = Seeing(task), build(Task([*others, *parts], task.actions, task.name))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        lessons = thinned(lessons)
        seen = self._seeing.seen(lessons)
        projection = _Projection(seen, [_axes(vectors(album)) for album in seen.albums])
        states = projection([lesson.state for lesson in lessons])
        return _Model(
            projection, self._method.fit([replace(x, state=s) for x, s in zip(lessons, states, strict=True)])
        )


def _axes(rows: Array) -> Array:
    rows = (rows - rows.mean(axis=0)).astype(float)
    sizes, mixes = np.linalg.eigh(rows @ rows.T)
    best = [index for index in np.argsort(-sizes)[:COMPONENTS] if sizes[index] > 1e-8]
    return np.pad(rows.T @ mixes[:, best] / np.sqrt(sizes[best]), [(0, 0), (0, COMPONENTS - len(best))])


@dataclass(frozen=True)
class _Projection:
    seen: Seen
    axes: list[Array]

    def __call__(self, states: Sequence[State]) -> list[State]:
        parts = (
            vectors(album) @ axes for album, axes in zip(self.seen.albums_of(states), self.axes, strict=True)
        )
        return list(map(tuple, np.hstack([np.array(states)[:, self.seen.others], *parts]).tolist()))


@dataclass(frozen=True)
class _Model:
    projection: _Projection
    model: Model

    @property
    def notes(self) -> tuple[str, ...]:
        return getattr(self.model, "notes", ())

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        """The components cannot show what no lesson had, so another scene is told apart here."""
        gaps = self.projection.seen.gaps(states)
        decisions = decide_all(
            self.model, self.projection(states), autonomy, [replace(c, recent=()) for c in contexts]
        )
        return [
            replace(d, ask=True, reason=UNFAMILIAR) if gap > 1 else d
            for d, gap in zip(decisions, gaps, strict=True)
        ]

    def decide(self, state: State, autonomy: float) -> Decision:
        return self.decide_all([state], autonomy, [NO_CONTEXT])[0]

    def predict(self, states: Sequence[State]) -> list[str]:
        return self.model.predict(self.projection(states))

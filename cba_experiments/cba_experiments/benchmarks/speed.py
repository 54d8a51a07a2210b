"""How long decisions and refits take, in CPU time, beside scikit-learn's own calls."""

import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from cba_core.kinds.values import State
from cba_core.method import DEFAULT_AUTONOMY, Lesson, Model
from cba_core.methods.chain import make_method
from cba_core.sim.evaluation import play
from cba_core.task.choice import Choice
from cba_core.terminal.sheet import Sheet
from cba_sim.beacon import Beacon

SIZES = (100, 1000, 10_000, 50_000)
_DECISIONS = 300


class _Recorder(Model):
    """The scripted teacher in the place of a model, keeping every state with its answer."""

    def __init__(self, domain: Beacon) -> None:
        self.lessons: list[Lesson] = []
        self._domain = domain

    def predict(self, states: Sequence[State]) -> list[Choice]:
        lessons = [Lesson(state, Choice(self._domain.acceptable("", state)[0])) for state in states]
        self.lessons += lessons
        return [lesson.action for lesson in lessons]


def milliseconds(call: Callable[[Any], object], arguments: Iterable[Any]) -> float:
    """Return the median CPU time of a call, over some arguments."""
    times = []
    for argument in arguments:
        start = time.process_time()
        call(argument)
        times.append(time.process_time() - start)
    return 1000 * median(times)


def speed(seed: int, sizes: Sequence[int] = SIZES) -> list[Sheet]:
    domain = Beacon([f"robot{number}" for number in range(7)])
    rng = np.random.default_rng(seed)
    recorder = _Recorder(domain)
    task = domain.task("")
    while len(recorder.lessons) < max(sizes) + _DECISIONS:
        next(play(domain, dict.fromkeys(domain.robots, recorder), [domain.evaluation_world(rng)]))
    shuffled = [recorder.lessons[index] for index in rng.permutation(len(recorder.lessons))]
    states = [lesson.state for lesson in shuffled[:_DECISIONS]]
    lessons = shuffled[_DECISIONS:]

    def deciding(method: str, size: int) -> float:
        model = make_method(method, task, seed).fit(lessons[:size])
        return milliseconds(lambda state: model.decide(state, DEFAULT_AUTONOMY), states)

    def plain(estimator: Any, size: int) -> float:
        estimator.fit(
            [lesson.state for lesson in lessons[:size]], [lesson.action for lesson in lessons[:size]]
        )
        return milliseconds(estimator.predict_proba, np.array(states)[:50, None])

    size = min(1000, max(sizes))
    ours = {name: deciding(name, size) for name in ("default", "ensemble", "svm", "gmm")}
    references = {
        "default, against a random forest of 100 trees (scikit-learn's default)": (
            "default",
            RandomForestClassifier(),
        ),
        "default, against a random forest of 10 trees": ("default", RandomForestClassifier(10)),
        "ensemble, against the same 30 extra trees": ("ensemble", ExtraTreesClassifier(30)),
    }
    theirs = {label: (ours[name], plain(estimator, size)) for label, (name, estimator) in references.items()}
    decisions = [[label, f"{a:.2f} ms", f"{b:.2f} ms", f"{a / b:.2f}"] for label, (a, b) in theirs.items()]
    decisions += [[name, f"{ours[name]:.2f} ms", "-", "-"] for name in ("svm", "gmm")]

    method = make_method("default", task, seed)
    refits = []
    for n in sizes:
        refit = milliseconds(method.fit, [lessons[:n]] * 3)
        tracemalloc.start()
        method.fit(lessons[:n])
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        refits.append([f"{n:,}", f"{refit:.0f} ms", f"{peak:.1f} MiB", f"{deciding('default', n):.2f} ms"])
    note = "Median CPU time on states of beacon homing with 7 robots."
    return [
        Sheet(
            f"One decision, after {size:,} demonstrations",
            ["", "decide", "predict_proba", "Ratio"],
            decisions,
            note,
        ),
        Sheet(
            "The default method as it grows",
            ["Demonstrations", "Refit", "Peak memory", "Decision"],
            refits,
            note,
        ),
    ]

"""How long decisions, answers and explanations take at the largest sizes that cba accepts, in CPU time."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from cba_core import Action, Feature, InputError, Learner, Parameter, Rule, Task, limits
from cba_core.errors import Failure
from cba_core.explain import questions
from cba_core.methods.examples import milestone
from cba_core.storage.entries.lessons import Demonstration
from cba_core.storage.store import Store
from cba_core.terminal.progress import tracked
from cba_core.terminal.sheet import Sheet
from cba_experiments.benchmarks.speed import milliseconds

_CBA = (sys.executable, "-m", "cba_bringup.cli")
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
_SCRIPT = Path(__file__).parents[3] / "bin" / "cba"  # Only a checkout has it.
_ATTRIBUTES = ("x", "y", "speed", "size")
_ACTIONS = ("go", "left", "right", "brake")
_FIELD = 50.0  # Each number lies this far from 0 at most.
_ANSWERS = 6  # within which a search takes effect
_LESSONS = 50  # of a session that is explained


@dataclass(frozen=True)
class _Job:
    """Holds a task, a way to draw its states, and its teacher's answer to each."""

    task: Task
    state: Callable[[], list[Any]]
    answer: Callable[[list[Any]], str]

    def taught(self, lessons: int) -> Learner:
        learner = Learner(self.task)
        for _ in range(lessons):
            self.teach(learner)
        return learner

    def teach(self, learner: Learner) -> None:
        state = self.state()
        learner.demonstrate(state, self.answer(state))


def _traffic(rng: np.random.Generator, objects: int, lists: int = 1, rules: Sequence[Rule] = ()) -> _Job:
    """Return a job with full lists, whose teacher goes by the nearest object ahead in each."""
    each = [Feature(name, -_FIELD, _FIELD) for name in _ATTRIBUTES]
    listed = [Feature(name, each=each, most=objects) for name in ("cars", "bikes", "people")[:lists]]

    def answer(state: list[Any]) -> str:
        ahead = [
            min((row for row in rows if row[0] > 0), key=lambda row: np.hypot(*row[:2]), default=[0] * 4)
            for rows in state[1:]
        ]
        if ahead[-1][2] < -_FIELD / 2:
            return "brake"
        return "go" if state[0] < -_FIELD / 2 else "left" if ahead[0][1] < 0 else "right"

    return _Job(
        Task([Feature("own_speed", -_FIELD, _FIELD), *listed], _ACTIONS, rules=rules),
        lambda: [rng.uniform(-_FIELD, _FIELD), *rng.uniform(-_FIELD, _FIELD, (lists, objects, 4)).tolist()],
        answer,
    )


def _pair_rules(count: int) -> list[Rule]:
    """Return rules on pairs of objects. They hardly ever hold, so every pair has to be looked at."""
    conditions = (
        "any(abs(a.x - b.x) < {0} and a.speed > b.speed + 99 for a in cars for b in cars)",
        "any(0 < hypot(a.x - b.x, a.y - b.y) < {0} / 100 for a in cars for b in cars)",
        "any(a.size > 0 and all(b.y < a.y - {0} for b in cars if b.x != a.x) and a.y < 0 for a in cars)",
        "sum(1 for a in cars for b in cars if 0 < a.x - b.x < {0} / 100 and a.y > b.y) > 40",
    )
    return [Rule(conditions[at % 4].format(1 + at / 100), do="brake") for at in range(count)]


def _plain(rng: np.random.Generator, features: int, values: int = 0, rules: Sequence[Rule] = ()) -> _Job:
    """Return a job with numbers alone. Each of its `values` follows two of them."""
    parameters = [Parameter(f"v{at}", low=-1, high=1, tolerance=0.1) for at in range(values)]

    def answer(state: list[Any]) -> str:
        if not values or state[0] > _FIELD / 2:
            return _ACTIONS[(state[0] > 0) + 2 * (state[1] > state[2])]
        given = (f"v{at}={(state[at] - state[at + 1]) / 2 / _FIELD:.3f}" for at in range(values))
        return f"drive({', '.join(given)})"

    actions = [*_ACTIONS, *([Action("drive", parameters=parameters)] if values else [])]
    return _Job(
        Task([Feature(f"f{at}", -_FIELD, _FIELD) for at in range(features)], actions, rules=rules),
        lambda: rng.uniform(-_FIELD, _FIELD, features).tolist(),
        answer,
    )


def _decision(rng: np.random.Generator, rules: int, objects: int) -> str:
    try:
        job = _traffic(rng, objects, rules=_pair_rules(rules))
    except InputError:
        return "refused"
    learner = job.taught(8)
    return f"{milliseconds(learner.decide, [job.state() for _ in range(21)]):.1f} ms"


def _answer(job: _Job, learner: Learner) -> float:
    """Return the CPU milliseconds of this thread, from an answer to the next decision."""
    start = time.thread_time()
    job.teach(learner)
    learner.decide(job.state())
    return 1000 * (time.thread_time() - start)


def _answers_under_rules(rng: np.random.Generator, lessons: int) -> str:
    rules = [Rule(f"f{at % 8} > 49 and f{(at + 1) % 8} < {at}", do="brake") for at in range(20)]
    job = _plain(rng, 8, rules=rules)
    learner = job.taught(lessons)
    learner.decide(job.state())
    return f"{median(_answer(job, learner) for _ in range(3)):.0f} ms"


def _slowest_answer(rng: np.random.Generator, lessons: int, lists: int) -> str:
    """Teach from just before a search for terms until it has taken effect, and let it end between two answers."""
    job = _traffic(rng, 10, lists)
    learner = job.taught(milestone(lessons) - 1)
    learner.decide(job.state())
    others = set(threading.enumerate())
    times = []
    start = time.process_time()
    for _ in range(_ANSWERS):
        times.append(_answer(job, learner))
        for search in set(threading.enumerate()) - others:
            search.join()
    behind = time.process_time() - start - sum(times) / 1000
    return f"{max(times):.0f} ms, and {max(behind, 0):.1f} s behind"


def _command(*words: str | Path) -> str:
    # A child's peak memory begins at that of its parent, so a small process stands between.
    done = subprocess.run([sys.executable, "-ISc", _MEASURE, *words], capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, words))} has failed: {done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split())
    return f"{seconds:.1f} s, {kilobytes / 1024:.0f} MB"


def _store(job: _Job, folder: Path) -> None:
    name = job.task.name
    with Store.write(folder) as store:
        store.set_tasks({name: job.task})
        recipe = {"policy": "common", "method": "default", "method_options": {}, "seed": 0}
        store.set(robots={"robot": name}, recipe=recipe)
        for number, one in enumerate(job.taught(_LESSONS).lessons, 1):
            entry = Demonstration(policy=name, ref=str(number), state=one.state, action=one.action)
            store.append(replace(entry, revision=number, input_id=str(number)))


def _explanation(job: _Job) -> str:
    with TemporaryDirectory() as folder:
        _store(job, Path(folder))
        return _command(*_CBA, "explain", folder)


def _learned(job: _Job) -> str:
    """The console keeps a process for such questions, so this leaves out the start of Python."""
    with TemporaryDirectory() as folder:
        _store(job, Path(folder))
        return f"{milliseconds(partial(questions.rules, frozen=''), [folder]) / 1000:.1f} s"


def _works(rng: np.random.Generator) -> Iterator[tuple[str, Callable[[], str]]]:
    most = limits.STATEMENTS
    for rules, objects in ((1, limits.OBJECTS), (most, 10), (most, limits.OBJECTS)):
        title = f"A decision with {rules} two-loop rule{'s' if rules > 1 else ''} over {objects} objects"
        yield title, partial(_decision, rng, rules, objects)
    for lessons in (19_000, 21_000):
        yield f"An answer with 20 rules, at {lessons:,} lessons", partial(_answers_under_rules, rng, lessons)
    for lessons, lists in ((20, 1), (50, 1), (200, 3), (1000, 1)):
        title = f"The slowest answer around a search for terms, at about {lessons:,} lessons of {10 * lists} objects"
        yield title, partial(_slowest_answer, rng, lessons, lists)
    yield f"“Learned”, at {_LESSONS} lessons of 10 objects", partial(_learned, _traffic(rng, 10))
    for title, job in (
        ("10 objects", _traffic(rng, 10)),
        ("256 features and 16 values", _plain(rng, limits.FEATURES, limits.PARAMETERS)),
        ("three lists of 100 objects", _traffic(rng, limits.OBJECTS, 3)),
    ):
        yield f"cba explain, at {_LESSONS} lessons of {title}", partial(_explanation, job)
    if _SCRIPT.exists():
        yield "bin/cba --help", partial(_command, _SCRIPT, "--help")


def sizes(seed: int) -> list[Sheet]:
    """Return the time of each piece of work, on random states that `seed` names."""
    works = list(_works(np.random.default_rng(seed)))
    rows = [[title, work()] for title, work in tracked(works, "Timing", len(works))]
    return [Sheet("At the limits", ["Work", "CPU time"], rows, "Commands include the start of Python.")]

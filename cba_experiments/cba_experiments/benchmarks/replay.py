"""A recorded log as the teacher: it answers each request, and corrects each mistake."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from cba_core import Learner
from cba_core.kinds.values import State
from cba_experiments.benchmarks.recording import read_recording


def replay(learner: Learner, steps: Iterable[tuple[State, str]]) -> dict[str, Any]:
    total = answers = corrections = 0
    for state, action in steps:
        total += 1
        decision = learner.decide(state)
        if decision.ask:
            answers += 1
            learner.demonstrate(state, action)
        elif not learner.task.agree(action, decision.choice):
            corrections += 1
            learner.correct(state, action)
    return {
        "demonstrations": answers,
        "corrections": corrections,
        "inputs": answers + corrections,
        "steps": total,
        "autonomy": (total - answers) / total,
        "wrong_autonomous": corrections / max(total - answers, 1),
        "ready": False,  # that takes episodes, and a log has none
        "notes": list(learner.model.notes if learner.model else ()),
    }


def accuracy(learner: Learner, steps: Iterator[tuple[State, str]]) -> float:
    right = total = 0
    while batch := list(islice(steps, 1000)):
        predicted = learner.predict([state for state, _ in batch])
        right += sum(guess == action for guess, (_, action) in zip(predicted, batch, strict=True))
        total += len(batch)
    return right / total


def replay_file(
    path: str, seed: int, method: str, options: Mapping[str, Any], **settings: Any
) -> dict[str, Any]:
    recording = read_recording(Path(path))
    learner = Learner(recording.task, method, seed, options=options, **settings)
    return replay(learner, recording.steps())

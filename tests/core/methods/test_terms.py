"""What the search for terms finds about objects, judged by the policy that results."""

import math

import numpy as np
import pytest

from cba_core import Feature, Learner, Task
from cba_core.explain.rules import distil
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.objects.thresholds import spacing
from cba_core.storage.plain_data import from_plain, to_plain

XY = [Feature("x"), Feature("y")]


def spots(rng, count):
    return rng.uniform(-5, 5, (count, 2)).tolist()


def side(x, y):
    return ("east" if x > 0 else "west") if abs(x) > abs(y) else "north" if y > 0 else "south"


def lanes(rng):
    cars = [[rng.uniform(-40, 80), 3.5 * rng.integers(-1, 2) + rng.normal(0, 0.2)] for _ in range(5)]

    def free(lane, behind):
        return not any(abs(y - 3.5 * lane) < 1.75 and behind < x < 30 for x, y in cars)

    return [cars], "on" if free(0, 0) else "left" if free(-1, -30) else "right" if free(1, -30) else "brake"


def squares(rng):
    walls = (rng.integers(-2, 3, (8, 2)) / 2).tolist()
    return [walls], "ahead" if [0.5, 0] not in walls else "left" if [0, 0.5] not in walls else "right"


def fallback(rng):
    marks, others = spots(rng, 3), spots(rng, 2)

    def room(mark):
        return min(math.dist(mark, other) for other in others)

    own = [mark for mark in marks if math.hypot(*mark) < room(mark)]
    return [marks, others], side(*(min(own, key=lambda x: math.hypot(*x)) if own else max(marks, key=room)))


def crowd(rng):
    people = spots(rng, 6)
    return [people], "stop" if sum(math.hypot(*one) < 3.5 for one in people) > 2 else "go"


def taught(draw, count):
    rng = np.random.default_rng(0)
    drawn = [draw(rng) for _ in range(count + 500)]
    lists = [Feature(name, each=XY) for name in ("things", "others")[: len(drawn[0][0])]]
    task = Task(lists, sorted({action for _, action in drawn}))
    lessons = [Lesson(task.check_state(state), action) for state, action in drawn]
    return task, make_method("default", task, 0).fit(lessons[:count]), lessons[count:]


@pytest.mark.parametrize(("draw", "count"), [(lanes, 70), (squares, 50), (fallback, 100), (crowd, 70)])
def test_it_finds_what_the_teacher_looks_at(draw, count):
    task, model, later = taught(draw, count)
    states = [one.state for one in later]
    chosen = model.predict(states)
    assert np.mean(np.array(chosen) == [one.action for one in later]) > 0.9
    assert from_plain(to_plain(model)).predict(states) == chosen
    rules = distil(task, states, chosen, model)
    assert rules.fidelity > 0.9 and len(rules.sentences) <= 8
    for rule in filter(None, rules.adoptable):
        there = [x for state, x in zip(states, chosen, strict=True) if rule.applies(task.known(state))]
        assert there.count(rule.do) > 0.8 * len(there) > 0


def test_a_slanted_boundary_is_told_as_scores():
    task = Task([Feature("x"), Feature("y", unit="m"), Feature("speed", unit="m/s")], ["a", "b", "c"])
    states = task.check_states(np.random.default_rng(0).uniform(-1, 1, (2000, 3)))
    rules = distil(task, states, ["abc"[np.argmax([x - v / 2, y - v, 0.2])] for x, y, v in states])
    assert rules.sentences[0] == "Take the action with the highest score." and rules.fidelity > 0.97


@pytest.mark.parametrize("width", [0.5, 1, 3.5])
def test_lanes_are_found_only_where_there_are_some(width):
    rng = np.random.default_rng(0)
    assert spacing(width * (rng.integers(-2, 3, 60) + rng.normal(0, 0.05, 60))) == pytest.approx(width, 0.05)
    assert not any(spacing(rng.uniform(-width, width, count)) for count in (1, 5, 30, 300))


@pytest.mark.parametrize("seed", range(24))
def test_any_lists_can_be_learned_from(seed):
    rng = np.random.default_rng(seed)
    kinds = [*XY, Feature("distance", unseen=1), Feature("kind", categories=[-1, 0, 1]), Feature("size")]
    lists = [[one for one in kinds if rng.random() < 0.6] or XY for _ in range(rng.integers(1, 3))]
    learner = Learner(Task([Feature(f"list{at}", each=own) for at, own in enumerate(lists)], ["a", "b", "c"]))
    most, spread = rng.integers(4), rng.integers(2)

    def state():
        return [
            rng.integers(-spread, spread + 1, (rng.integers(most + 1), len(own))).tolist() for own in lists
        ]

    for _ in range(rng.choice([1, 3, 30])):
        learner.demonstrate(state(), "abc"[rng.integers(3)])
    assert set(learner.predict([state() for _ in range(10)])) <= {one.action for one in learner.lessons}

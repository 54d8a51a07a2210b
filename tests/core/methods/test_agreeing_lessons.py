"""A policy is never sure of what its own lessons are against."""

import numpy as np
import pytest

from cba_core import Action, Feature, Learner, Parameter, Task
from cba_core.method import Lesson, Model
from cba_core.methods.chain import make_method
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema
from cba_core.methods.thinning import ThinningStep
from cba_core.storage.plain_data import from_plain, to_plain

PLANE = [Feature("x", 0, 1), Feature("y", 0, 1)]


def put(tolerance=0.1):
    return Action("put", [Parameter("at", -1, 1, tolerance)])


def fitted(task, states, values):
    lessons = [Lesson(tuple(s), f"put(at={value})") for s, value in zip(states.tolist(), values, strict=True)]
    return from_plain(to_plain(make_method("default", task, 0).fit(lessons)))


@pytest.mark.parametrize(("count", "tolerance"), [(5, 0.1), (5, 0.2), (9, 0.05)])
def test_it_chooses_one_of_several_good_slots_and_never_between_them(count, tolerance):
    rng, slots = np.random.default_rng(0), np.linspace(-0.8, 0.8, count)
    values = rng.choice(slots, 60) + rng.normal(0, tolerance / 10, 60)
    model = fitted(Task(PLANE, [put(tolerance)]), rng.random((60, 2)), values)
    decisions = [model.decide(tuple(state), 0.5) for state in rng.random((150, 2)).tolist()]
    assert max(np.abs(slots - decision.parameters["at"]).min() for decision in decisions) < 0.7 * tolerance


def test_a_small_region_of_many_lessons_is_not_lost():
    states = np.random.default_rng(0).random((2000, 2))
    inside = np.hypot(*(states - 0.3).T) < 0.07
    model = fitted(Task(PLANE, [put()]), states, np.where(inside, -0.8, 0.5 * states[:, 0]))
    decisions = [model.decide(tuple(state), 0.5) for state in states[inside].tolist()]
    assert [one for one in decisions if not one.ask and abs(one.parameters["at"] + 0.8) > 0.1] == []
    assert not model.decide((0.8, 0.8), 0.5).ask


def test_answers_that_merely_scatter_do_not_overrule_the_curve():
    rng = np.random.default_rng(0)
    states, others = rng.random((80, 2)), rng.random((150, 2))
    model = fitted(Task(PLANE, [put()]), states, 0.4 * states[:, 0] + rng.normal(0, 0.2, 80))
    decisions = [model.decide(tuple(state), 0.5) for state in others.tolist()]
    errors = np.abs([decision.parameters["at"] for decision in decisions] - 0.4 * others[:, 0])
    assert np.mean(errors > 0.2) < 0.05
    assert np.mean([decision.ask for decision in decisions]) < 0.05


class NearestLesson(Step, Model):
    def fit(self, lessons):
        self.lessons = lessons
        return self

    def predict(self, states):
        shown = np.array([lesson.state[0] for lesson in self.lessons])
        return [self.lessons[np.abs(shown - x).argmin()].action for (x,) in states]


def test_thinning_keeps_the_lessons_that_it_would_get_wrong():
    lessons = [Lesson((float(n),), "a" if n < 1500 and not 701 <= n <= 703 else "b") for n in range(3000)]
    rest = Pipeline((("nearest", NearestLesson),), Settings("default", 0, {}))
    model = ThinningStep(Schema.of(Task([Feature("n")], ["a", "b"])), rest).fit(lessons)
    assert model.predict([(702.0,)]) == ["b"]
    assert len(model.lessons) < 600


def test_an_action_can_have_several_ways_in_a_task_with_the_most_actions():
    plain = [f"plain{n}" for n in range(26)]
    learner, rng = Learner(Task(PLANE, [*plain, put()])), np.random.default_rng(0)
    for x, y in rng.random((24, 2)):
        learner.demonstrate([x, y], "put", {"at": rng.choice([-0.7, 0.7])})
    assert abs(learner.decide([0.5, 0.5]).parameters["at"]) == pytest.approx(0.7, abs=0.1)

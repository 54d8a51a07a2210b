"""A few readings from a failing sensor do not spoil what is learned from the real ones."""

import numpy as np
import pytest

from cba_core import Action, Feature, Parameter, Task
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.wild_readings import tamed, usual_spans
from cba_core.storage.plain_data import from_plain, to_plain

WILD = [[65535.0], [65535.0, 1e9, 1e30, -1e30], [65535.0] * 40]
SHOWN, FRESH = np.random.default_rng(0).random((2, 40, 2)).tolist()


def frozen(actions, answer, wild, answer_if_wild):
    task = Task([Feature("gap"), Feature("other")], actions)
    # They come last, after the settings of the curves have been chosen.
    examples = [(tuple(one), answer(one[0])) for one in SHOWN] + [((x, 0.5), answer_if_wild) for x in wild]
    lessons = [Lesson(state, task.choice(action)) for state, action in examples]
    return from_plain(to_plain(make_method("default", task, 0).fit(lessons)))


@pytest.mark.parametrize("wild", WILD)
def test_a_threshold_is_learned_and_so_is_the_answer_to_a_failure(wild):
    model = frozen(["wait", "go"], lambda gap: "go" if gap > 0.5 else "wait", wild, "wait")
    clear = [tuple(one) for one in FRESH if abs(one[0] - 0.5) > 0.05]
    assert model.predict(clear) == ["go" if gap > 0.5 else "wait" for gap, _ in clear]
    assert model.predict([(65535.0, 0.5)]) == ["wait"]
    asks = {gap: model.decide((gap, 0.5), 0.5).ask for gap in (0.9, 5.0, 50.0, 65535.0)}
    assert asks == {0.9: False, 5.0: True, 50.0: True, 65535.0: False}


@pytest.mark.parametrize("wild", [*WILD, [200.0], [65535.0, 1e30]])
def test_a_value_is_learned(wild):
    go = Action("go", [Parameter("speed", 0, 1, 0.05)])
    model = frozen([go], lambda gap: f"go(speed={0.1 + 0.8 * gap})", wild, "go(speed=0)")
    decisions = [model.decide(tuple(one), 0.5) for one in FRESH]
    assert sum(one.ask for one in decisions) < 5
    speeds = [one.parameters["speed"] for one in decisions]
    assert speeds == pytest.approx([0.1 + 0.8 * gap for gap, _ in FRESH], abs=0.05)


@pytest.mark.parametrize(
    ("readings", "declared"),
    [
        ([0, 1, 2, 3, 65535], 70000),
        ([0, 1e-6, 2e-6, 3e-6, 900], 0),
        ([0, 2000, 4000, 9000, 65535], 0),
        ([0, 1e9], 0),
    ],
)
def test_readings_that_may_be_real_are_not_wild(readings, declared):
    assert usual_spans(np.array([readings], dtype=float).T, np.array([declared])) == ()


def test_tamed_readings_are_finite_and_keep_their_order():
    points = np.array([[-1e30, 0, 1e-300, 2e-300, 3e-300, 65535, 1e30]]).T
    spans = usual_spans(points, np.zeros(1))
    assert spans == ((0, 0, 3e-300),)
    assert np.isfinite(drawn_in := tamed(points, spans)[:, 0]).all()
    assert (np.diff(drawn_in) > 0).all()

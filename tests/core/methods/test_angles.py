"""The learners take the ends of an angle's range to meet."""

import math

import numpy as np
import pytest

from cba_core import Action, Feature, Parameter, Task
from cba_core.kinds.angle import short_way
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.storage.plain_data import from_plain, to_plain
from cba_core.symmetry import Symmetry

HEADING = Feature("heading", -180, 180, unit="deg")


def frozen(task, examples):
    lessons = [Lesson(task.check_state(state), action) for state, action in examples]
    return from_plain(to_plain(make_method("default", task, 0).fit(lessons)))


@pytest.mark.parametrize(("low", "high", "unit"), [(-math.pi, math.pi, "rad"), (0, 360, "deg")])
def test_a_heading_as_a_value_is_right_across_the_ends_of_its_range(low, high, unit):
    to = Parameter("to", low, high, (high - low) / 36, unit)
    task = Task([Feature("x", -1, 1), Feature("y", -1, 1)], [Action("face", [to])])

    def wanted(x, y):
        return to.held(math.atan2(y, x) / math.tau * (high - low))

    shown, unseen = np.random.default_rng(0).uniform(-1, 1, (2, 100, 2)).tolist()
    model = frozen(task, [(state, f"face(to={wanted(*state)})") for state in shown])
    sure = [(state, one) for state in unseen if not (one := model.decide(tuple(state), 0.5)).ask]
    errors = [abs(short_way(one.parameters["to"] - wanted(*state), high - low)) for state, one in sure]
    assert len(sure) > 70
    assert max(errors) < 2 * to.tolerance


@pytest.mark.parametrize("in_a_list", [False, True])
def test_lessons_on_one_side_of_the_seam_teach_the_other(in_a_list):
    def state(heading):
        return [[[1.0, 0.0, heading]]] if in_a_list else [heading]

    feature = Feature("cars", each=[Feature("x"), Feature("y"), HEADING]) if in_a_list else HEADING
    task = Task([feature], ["yield", "go"])
    examples = [(state(heading), "yield") for heading in range(140, 181, 5)]
    examples += [(state(heading), "go") for heading in range(-110, 111, 10)]
    model = frozen(task, examples)
    decisions = [model.decide(task.check_state(state(heading)), 0.5) for heading in (-178, 530, 360)]
    assert [(one.action, one.ask) for one in decisions] == [("yield", False), ("yield", False), ("go", False)]


def test_an_unseen_angle_is_no_direction():
    task = Task([Feature("bearing", -180, 180, unit="deg", unseen=720)], ["search", "go"])
    model = frozen(task, [([720], "search")] * 3 + [([bearing], "go") for bearing in range(-180, 180, 40)])
    assert model.predict([(720.0,), (0.0,)]) == ["search", "go"]


def test_an_angle_can_be_mirrored():
    task = Task(
        [HEADING], ["left", "right"], symmetries=[Symmetry(negate=["heading"], actions=[["left", "right"]])]
    )
    model = frozen(task, [([heading], "left") for heading in range(20, 170, 20)])
    assert model.predict([(-90.0,), (90.0,)]) == ["right", "left"]

"""On a grid, a lesson about one move teaches the other three, unless the teacher's rule is of another kind."""

import numpy as np
import pytest

from cba_core import Action, Feature, Learner, Parameter, Task
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.default.committee import vote
from cba_core.storage.plain_data import from_plain, to_plain

MOVES = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
XY = [Feature("x"), Feature("y")]
TASK = Task(
    [
        Feature("goal", each=XY, most=1),
        Feature("walls", each=XY, most=4),
        Feature("loaded", categories=[0, 1]),
        Feature("battery", low=0, high=100),
    ],
    [*MOVES, "wait", "dock"],
)


def ranked(goal, walls):
    free = [name for name, move in MOVES.items() if move not in walls]
    return sorted(free, key=lambda name: -np.dot(MOVES[name], goal))


def round_walls(goal, walls, loaded, battery):
    return "wait" if abs(goal[0]) + abs(goal[1]) == 1 else ranked(goal, walls)[0]


def away_when_loaded(goal, walls, loaded, battery):
    return ranked(np.multiply(goal, -1 if loaded else 1), ())[0]


def docks_when_low(goal, walls, loaded, battery):
    return "dock" if battery < 15 else round_walls(goal, walls, loaded, battery)


def by_bands(goal, walls, loaded, battery):
    return "wait" if goal[1] > 2 else "right" if goal[0] > 2 else "left" if goal[0] < -3 else "down"


def drawn(teacher, count, square=1.0):
    rng = np.random.default_rng(0)
    lessons = []
    while len(lessons) < count:
        goal, *walls = map(tuple, [rng.integers(-5, 6, 2), *rng.integers(-1, 2, (3, 2))])
        loaded = int(rng.random() < 0.3)
        battery = rng.uniform(0, 100)
        if (0, 0) not in (goal, *walls):
            state = [
                np.multiply([goal], square).tolist(),
                np.multiply(walls, square).tolist(),
                loaded,
                battery,
            ]
            lessons.append(Lesson(TASK.check_state(state), TASK.parse(teacher(goal, walls, loaded, battery))))
    return lessons


def share_right(teacher, count, square=1.0):
    lessons = drawn(teacher, count + 300, square)
    model = make_method("default", TASK, 0).fit(lessons[:count])
    return np.mean(
        np.array(model.predict([one.state for one in lessons[count:]]))
        == [one.action for one in lessons[count:]]
    )


@pytest.mark.parametrize(("teacher", "square"), [(round_walls, 1.0), (away_when_loaded, 0.3)])
def test_shared_weights_make_fewer_mistakes_than_the_duels(monkeypatch, teacher, square):
    shared = share_right(teacher, 50, square)
    monkeypatch.setattr(vote, "fit_moves", lambda *_: (None, -np.inf))
    assert 1 - shared < 0.75 * (1 - share_right(teacher, 50, square))


def test_a_rule_that_treats_each_move_differently_is_still_learned():
    assert share_right(by_bands, 50) > 0.95


@pytest.fixture(scope="module")
def learner():
    learner = Learner(TASK)
    for lesson in drawn(round_walls, 450):
        learner.demonstrate(lesson.state, lesson.action)
    return learner


def test_it_goes_round_a_wall_after_more_lessons_than_it_is_fitted_to(learner):
    decision = learner.decide([[[4, 1]], [[1, 0]], 0, 50])
    assert (decision.action, decision.ask) == ("up", False)


def test_it_asks_about_a_goal_that_is_far_beyond_its_lessons(learner):
    assert learner.decide([[[400, 1]], [[1, 0]], 0, 50]).ask


@pytest.mark.parametrize(
    ("goal", "walls"), [([], [[1, 0]]), ([[0, 0]], [[1, 0]]), ([[3, 0]], [[1, 0], [-1, 0], [0, 1], [0, -1]])]
)
def test_it_asks_where_no_choice_is_like_one_that_it_was_shown(learner, goal, walls):
    assert learner.decide([goal, walls, 0, 50]).ask


def test_a_rule_on_a_plain_number_holds_beside_the_scores():
    lessons = drawn(docks_when_low, 160)
    model = make_method("default", TASK, 0).fit(lessons[:60])
    assert "grid.vote" in str(to_plain(model))
    assert set(model.predict([(*one.state[:-1], 2.0) for one in lessons[60:]])) == {"dock"}


def test_a_value_of_another_action_does_not_spoil_the_moves():
    wait = Action("wait", parameters=[Parameter("seconds", low=0, high=1)])
    learner = Learner(Task(TASK.features, [*MOVES, wait]))
    lessons = drawn(round_walls, 150)
    for lesson in lessons[:50]:
        learner.demonstrate(
            lesson.state, lesson.action, {"seconds": 0.3} if lesson.action == "wait" else None
        )
    right = [learner.decide(one.state).action == one.action for one in lessons[50:]]
    assert np.mean(right) > 0.9


def test_the_scores_are_stored():
    lessons = drawn(round_walls, 100)
    model = make_method("default", TASK, 0).fit(lessons[:30])
    plain = to_plain(model)
    states = [one.state for one in lessons]
    assert "grid.vote" in str(plain)
    assert from_plain(plain).predict(states) == model.predict(states)


def test_diagonal_moves_are_left_to_the_duels():
    moves = MOVES | {f"{x} {y}": (x, y) for x in (-1, 1) for y in (-1, 1)}
    task = Task(TASK.features, list(moves))

    def straightest(state):
        return max(moves, key=lambda name: np.dot(moves[name], state[0][0]) / np.hypot(*moves[name]))

    lessons = [Lesson(one.state, task.parse(straightest(one.state))) for one in drawn(round_walls, 40)]
    assert "grid.vote" not in str(to_plain(make_method("default", task, 0).fit(lessons)))
